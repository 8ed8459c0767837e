"""What two revisions make of one corpus: gains, losses, tier moves, sizes and time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from m2v_gates.diffs.revision_job import Build
from m2v_gates.diffs.timing import TimeChange
from m2v_gates.outcomes import slipped
from m2v_gates.storage import digest
from metal2vulkan.spirv import parse


@dataclass(frozen=True)
class BuildSummary:
    """One case at one revision."""

    outcome: str
    cause: str
    instructions: int
    """Of the shipped module. Zero when there is none."""
    spirv: str
    seconds: float

    @staticmethod
    def of(build: Build) -> BuildSummary:
        count = len(parse(build.shipped).instructions) if build.shipped else 0
        return BuildSummary(build.outcome, build.cause, count, digest(build.shipped), build.seconds)

    def __str__(self) -> str:
        return f"{self.outcome}: {self.cause}" if self.cause else self.outcome


@dataclass
class SourceComparison:
    """How one source's cases changed between two revisions.

    A pair holds the old and the new figure. A list holds each case's id, old state and new state.
    """

    name: str
    cases: int = 0
    translated: tuple[int, int] = (0, 0)
    changed: int = 0
    instructions: tuple[int, int] = (0, 0)
    seconds: tuple[float, float] = (0.0, 0.0)
    """Like `changed` and `instructions`, of the cases that both revisions translate. It is one run
    each, so only `time` can say whether they differ."""
    time: TimeChange | None = None
    gained: list[tuple[str, str, str]] = field(default_factory=list)
    lost: list[tuple[str, str, str]] = field(default_factory=list)
    earlier: list[tuple[str, str, str]] = field(default_factory=list)
    later: list[tuple[str, str, str]] = field(default_factory=list)
    fails_differently: list[tuple[str, str, str]] = field(default_factory=list)
    helped: list[tuple[str, int, int]] = field(default_factory=list)
    hurt: list[tuple[str, int, int]] = field(default_factory=list)

    def add(self, case: str, old: BuildSummary, new: BuildSummary) -> None:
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


def compare(
    old: Mapping[str, BuildSummary], new: Mapping[str, BuildSummary]
) -> list[SourceComparison]:
    sources: dict[str, SourceComparison] = {}
    for case in sorted(old):
        name = case.partition("/")[0]
        sources.setdefault(name, SourceComparison(name)).add(case, old[case], new[case])
    return list(sources.values())
