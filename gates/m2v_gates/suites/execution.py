"""execution: no module computes something else than its AIR, and what matched still matches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines
from m2v_gates.executions import DEFAULT, is_strict, variant
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.excuses import added_needs, is_at_device_limit, is_beyond_device, known_fault
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate
from m2v_gates.verdicts import TIMEOUTS, Status, describe_run


def _judge(record: CaseRecord, baseline: Baseline, drivers: Drivers) -> Iterator[Violation]:
    excused: dict[Status, str] = {}
    for name, verdict in record.executions.items():
        detail = f"{verdict.reason}: {verdict.detail}".removesuffix(": ")
        is_late = verdict.reason in TIMEOUTS
        if evidence := known_fault(record, name, drivers):
            # What ran out of time may be the expected failure, so the others need not show it.
            excused[Status.Mismatch if is_late else verdict.status] = evidence
        if verdict.status is Status.Mismatch:
            if not evidence:
                lines = "\n".join([detail, *describe_run(verdict)])
                yield Violation(FindingKind.Mismatch, lines, name)
        elif verdict.status is Status.Inconclusive and name in baseline.matches and not is_late:
            if is_at_device_limit(record, name, baseline):
                detail = f"{detail}\n{added_needs(record, name, baseline)}".rstrip()
            if not is_beyond_device(record, name, baseline, drivers):
                yield Violation(FindingKind.NoLongerMatches, detail, name)
    if excused and Status.Mismatch not in excused:
        passes = Status.Match in excused
        kind = FindingKind.ExpectedFailurePasses if passes else FindingKind.ExpectedFailureDiffers
        yield Violation(kind, f"expected a mismatch: {min(excused.values())}")


def strict_floor(baselines: Baselines, simd: str | None) -> Baselines:
    """The strict executor's recorded matches, under the names that `exec` gives its executions."""

    def matches(baseline: Baseline) -> tuple[str, ...]:
        variants = tuple(variant(name) for name in baseline.matches if is_strict(name))
        return (DEFAULT,) if simd in variants else variants

    cases = {case: replace(each, matches=matches(each)) for case, each in baselines.cases.items()}
    return replace(baselines, cases=cases)


def why_no_match(record: CaseRecord) -> str:
    """Say why no execution of a case matched. Empty if one did."""
    verdicts = record.executions.values()
    if any(verdict.status is Status.Match for verdict in verdicts):
        return ""
    return "; ".join(sorted({f"{v.status}: {v.reason}" for v in verdicts})) or "not executed"


EXECUTION: Final = Gate("execution", _judge)
