"""What two revisions make of one corpus: gains, losses, tier moves, sizes and time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from m2v_gates.baselines.ledger import slipped
from m2v_gates.diffs.foreign import Build
from m2v_gates.reports.markdown import code, table
from m2v_gates.storage import digest
from metal2vulkan.spirv import parse

_SHOWN: Final = 20


@dataclass(frozen=True)
class Side:
    """One case at one revision."""

    outcome: str
    cause: str
    instructions: int
    """Of the shipped module. Zero when there is none."""
    spirv: str
    seconds: float

    @staticmethod
    def of(build: Build) -> Side:
        count = len(parse(build.shipped).instructions) if build.shipped else 0
        return Side(build.outcome, build.cause, count, digest(build.shipped), build.seconds)

    def __str__(self) -> str:
        return f"{self.outcome}: {self.cause}" if self.cause else self.outcome


@dataclass
class Source:
    """Pairs hold the old and the new figure. Each list has a case's id, old state and new state."""

    name: str
    cases: int = 0
    translated: tuple[int, int] = (0, 0)
    changed: int = 0
    instructions: tuple[int, int] = (0, 0)
    seconds: tuple[float, float] = (0.0, 0.0)
    """Like `changed` and `instructions`, of the cases that both revisions translate."""
    gained: list[tuple[str, str, str]] = field(default_factory=list)
    lost: list[tuple[str, str, str]] = field(default_factory=list)
    earlier: list[tuple[str, str, str]] = field(default_factory=list)
    later: list[tuple[str, str, str]] = field(default_factory=list)
    fails_differently: list[tuple[str, str, str]] = field(default_factory=list)
    helped: list[tuple[str, int, int]] = field(default_factory=list)
    hurt: list[tuple[str, int, int]] = field(default_factory=list)

    def add(self, case: str, old: Side, new: Side) -> None:
        had, has = bool(old.instructions), bool(new.instructions)
        self.cases += 1
        self.translated = self.translated[0] + had, self.translated[1] + has
        move = case, str(old), str(new)
        if had != has:
            (self.gained if has else self.lost).append(move)
        elif not has:
            self.fails_differently += [move] * (str(old) != str(new))
        else:
            if old.outcome != new.outcome:
                (self.later if slipped(old.outcome, new.outcome) else self.earlier).append(move)
            before, after = old.instructions, new.instructions
            if before != after:
                (self.helped if after < before else self.hurt).append((case, before, after))
            self.changed += old.spirv != new.spirv
            self.instructions = self.instructions[0] + before, self.instructions[1] + after
            self.seconds = self.seconds[0] + old.seconds, self.seconds[1] + new.seconds


def compare(old: Mapping[str, Side], new: Mapping[str, Side]) -> list[Source]:
    sources: dict[str, Source] = {}
    for case in sorted(old):
        name = case.partition("/")[0]
        sources.setdefault(name, Source(name)).add(case, old[case], new[case])
    return list(sources.values())


def to_markdown(sources: Sequence[Source], revision: str, validator: str, partial: bool) -> str:
    outcomes = (
        (
            code(s.name),
            s.cases,
            "{} → {}".format(*s.translated),
            *map(len, (s.gained, s.lost, s.earlier, s.later)),
        )
        for s in sources
    )
    costs = (
        (
            code(s.name),
            s.changed,
            _trend(*s.instructions, ",.0f"),
            len(s.helped),
            len(s.hurt),
            _trend(*s.seconds, ".2f"),
        )
        for s in sources
    )
    moves = ("gained", "lost", "earlier tier", "later tier")
    parts = [
        f"### {code(revision)} against the working tree{' (partial: filtered)' * partial}",
        table(("source", "cases", "translated", *moves), outcomes, 1),
        "Of the cases that both translate:",
        table(("source", "changed", "instructions", "helped", "hurt", "CPU time (s)"), costs, 1),
        *_lists(sources),
        f"Both were validated by {code(validator)}. Nothing was executed.",
    ]
    return "\n\n".join(parts) + "\n"


def _trend(old: float, new: float, style: str) -> str:
    return f"{old:{style}} → {new:{style}}" + (f" ({new / old - 1:+.1%})" if old else "")


def _lists(sources: Sequence[Source]) -> Iterator[str]:
    for title, name in (
        ("Lost", "lost"),
        ("Moved to a later tier", "later"),
        ("Gained", "gained"),
        ("Moved to an earlier tier", "earlier"),
        ("Failing in another way", "fails_differently"),
        ("Hurt", "hurt"),
        ("Helped", "helped"),
    ):
        rows = [row for source in sources for row in getattr(source, name)]
        if name in ("hurt", "helped"):
            rows.sort(key=lambda row: -abs(row[2] / row[1] - 1))
            header: Sequence[str] = ("case", "instructions")
            cells = [[code(case), _trend(old, new, ",.0f")] for case, old, new in rows[:_SHOWN]]
        else:
            header, cells = ("case", "was", "is"), [list(map(code, row)) for row in rows[:_SHOWN]]
        if rows:
            yield f"#### {title} ({len(rows)}{f', the first {_SHOWN}' * (len(rows) > _SHOWN)})"
            yield table(header, cells, len(header))
