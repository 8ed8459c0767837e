"""What a gate is: a pure function from records and baselines to findings."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.corpus.profiles import driver_tool, profile_of, profile_of_tool
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.findings import Violation


@dataclass(frozen=True)
class Drivers:
    """The driver of this run, and that of the baselines."""

    now: str = ""
    recorded: str = ""
    by_profile: Mapping[str, Drivers] = field(default_factory=dict)
    """Those of the cases under each profile."""

    @staticmethod
    def named_in(now: Mapping[str, str], recorded: Mapping[str, str]) -> Drivers:
        """From the tools of a run and those of the baselines."""

        def pair(tool: str) -> tuple[str, str]:
            return now.get(tool, ""), recorded.get(tool, "")

        names = filter(None, map(profile_of_tool, {*now, *recorded}))
        return Drivers(*pair("driver"), {name: Drivers(*pair(driver_tool(name))) for name in names})

    def of(self, case_id: str) -> Drivers:
        return self.by_profile.get(profile_of(case_id), self)


@dataclass(frozen=True)
class Gate:
    name: str
    judge_case: Callable[[CaseRecord, Baseline, Drivers], Iterable[Violation]]
    """Judges one case. A case that has no baseline gets an empty one."""
    judge_whole: Callable[[Sequence[CaseRecord]], Iterable[Violation]] = lambda records: ()
    """Judges all the cases together. It is called only when none was filtered out."""
