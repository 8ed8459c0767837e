"""execution: no module computes something else than its AIR, and what matched still matches."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate
from m2v_gates.verdicts import Status, Verdict, VerdictReason


def known_fault(record: CaseRecord, drivers: Drivers) -> str:
    """The evidence that this driver runs the case wrongly, if the corpus gives any."""
    expect = record.expect
    return expect.mismatch if expect and expect.driver in drivers.now else ""


def is_beyond_device(verdict: Verdict, drivers: Drivers) -> bool:
    """Whether a recorded match cannot be repeated here only because the device is another."""
    is_limit = verdict.status is Status.Inconclusive and verdict.reason is VerdictReason.DeviceLimit
    return is_limit and drivers.now != drivers.recorded


def _judge(record: CaseRecord, baseline: Baseline, drivers: Drivers) -> Iterator[Violation]:
    excused = known_fault(record, drivers)
    for name, verdict in record.executions.items():
        detail = f"{verdict.reason}: {verdict.detail}".removesuffix(": ")
        if verdict.status is Status.Mismatch:
            if not excused:
                yield Violation(FindingKind.Mismatch, detail, name)
        elif verdict.status is Status.Inconclusive and name in baseline.matches:  # noqa: SIM102
            if not is_beyond_device(verdict, drivers):
                yield Violation(FindingKind.NoLongerMatches, detail, name)
    statuses = {verdict.status for verdict in record.executions.values()}
    if excused and statuses and Status.Mismatch not in statuses:
        passes = Status.Match in statuses
        kind = FindingKind.ExpectedFailurePasses if passes else FindingKind.ExpectedFailureDiffers
        yield Violation(kind, f"expected a mismatch: {excused}")


EXECUTION: Final = Gate("execution", _judge)
