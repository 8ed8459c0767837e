"""What a gate is: a pure function from records and baselines to findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord


@dataclass(frozen=True)
class Violation:
    kind: str
    """A few words that are the same for every fault of its sort."""
    detail: str = ""
    execution: str = ""
    """The execution in which it showed: `default` or a forced tier."""


@dataclass(frozen=True)
class Finding:
    """A reason for red."""

    gate: str
    case: str
    """Empty when it concerns the whole run."""
    kind: str
    detail: str = ""
    command: str = ""
    """Reproduces it."""


@dataclass(frozen=True)
class Drivers:
    """The driver of this run, and that of the baselines."""

    now: str = ""
    recorded: str = ""


@dataclass(frozen=True)
class Gate:
    name: str
    judge_case: Callable[[CaseRecord, Baseline, Drivers], Iterable[Violation]]
    """A case that has no baseline gets an empty one."""
    judge_whole: Callable[[Sequence[CaseRecord]], Iterable[Violation]] = lambda records: ()
    """Called only when no case was filtered out."""
