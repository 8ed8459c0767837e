"""The comparison of two revisions as Markdown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from m2v_gates.diffs.comparison import SourceComparison
from m2v_gates.diffs.timing import TimeChange
from m2v_gates.reports.markdown import code, table

_SHOWN: Final = 20


def to_markdown(
    sources: Sequence[SourceComparison], revision: str, validator: str, partial: bool
) -> str:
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
            _time(s.time),
        )
        for s in sources
    )
    moves = ("gained", "lost", "earlier tier", "later tier")
    parts = [
        f"### {code(revision)} against the working tree{' (partial: filtered)' * partial}",
        table(("source", "cases", "translated", *moves), outcomes, 1),
        "Of the cases that both translate:",
        table(("source", "changed", "instructions", "helped", "hurt", "CPU time"), costs, 1),
        *_timing_method(sources),
        *_lists(sources),
        f"Both were validated by {code(validator)}. Nothing was executed.",
    ]
    return "\n\n".join(parts) + "\n"


def _trend(old: float, new: float, style: str) -> str:
    return f"{old:{style}} → {new:{style}}" + (f" ({new / old - 1:+.1%})" if old else "")


def _time(time: TimeChange | None) -> str:
    if time is None:
        return "not measured"
    if time.change is None:
        return f"within noise (±{time.noise:.1%})"
    return f"{time.change:+.1%} (noise ±{time.noise:.1%})"


def _timing_method(sources: Sequence[SourceComparison]) -> Iterator[str]:
    if times := [source.time for source in sources if source.time]:
        cases, repeats = sum(time.cases for time in times), len(times[0].seconds)
        yield (
            f"CPU time is that of {cases} of these cases, in {repeats} interleaved repeats. "
            "The noise is how far it can differ by chance."
        )


def _lists(sources: Sequence[SourceComparison]) -> Iterator[str]:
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
