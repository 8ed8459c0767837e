"""What a gate is: a pure function from records and baselines to findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.findings import Violation


@dataclass(frozen=True)
class Drivers:
    """The driver of this run, and that of the baselines."""

    now: str = ""
    recorded: str = ""


@dataclass(frozen=True)
class Gate:
    name: str
    judge_case: Callable[[CaseRecord, Baseline, Drivers], Iterable[Violation]]
    """Judges one case. A case that has no baseline gets an empty one."""
    judge_whole: Callable[[Sequence[CaseRecord]], Iterable[Violation]] = lambda records: ()
    """Judges all the cases together. It is called only when none was filtered out."""
