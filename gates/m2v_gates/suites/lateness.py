"""Work that ran out of time, also when it ran alone. It is neither a pass nor a regression.

A clock measures the machine as much as the case. So the gates never see such work, and a run that
needed it has no verdict, unless something else has failed.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Final

from m2v_gates.measure.records import CaseRecord, TranslationResult
from m2v_gates.outcomes import FailureKind
from m2v_gates.suites import DETERMINISM, EXECUTION, RETRY_TIER
from m2v_gates.suites.excuses import known_fault
from m2v_gates.suites.findings import Finding, FindingKind, Violation
from m2v_gates.suites.gate import Drivers
from m2v_gates.suites.run import OUT_OF_TIME, GateRun
from m2v_gates.verdicts import TIMEOUTS, Status, VerdictReason

REMEDY: Final = (
    "Raise --timeout, or use a quieter machine. A translation that is late at any limit hangs."
)
_SHOWN_CASES: Final = 30


def _expects_hang(record: CaseRecord) -> bool:
    return record.expect is not None and record.expect.outcome is FailureKind.TimedOut


def _is_late(record: CaseRecord, result: TranslationResult | None) -> bool:
    """Whether a translation of a case ran out of time, and the corpus does not expect that."""
    return bool(result and result.outcome is FailureKind.TimedOut) and not _expects_hang(record)


def without_late_translations(record: CaseRecord) -> CaseRecord:
    """The record as the gates see it, in which what ran out of time was never measured."""
    if _is_late(record, record.result):
        return replace(record, result=None, repeat=None, forced={}, executions={})
    return replace(
        record,
        repeat=None if _is_late(record, record.repeat) else record.repeat,
        forced={tier: each for tier, each in record.forced.items() if not _is_late(record, each)},
    )


def _late_parts(gate: str, record: CaseRecord, drivers: Drivers) -> Iterator[tuple[str, str]]:
    """Yield what a gate needed of a case and did not get in time, each with its execution."""
    if record.result and _is_late(record, record.result):
        yield f"the translation gave {record.result.cause}", ""
        return
    if gate == DETERMINISM.name and record.repeat and _is_late(record, record.repeat):
        yield f"the second translation gave {record.repeat.cause}", ""
    for forced in record.forced.values() if gate in (RETRY_TIER.name, EXECUTION.name) else ():
        if _is_late(record, forced):
            yield f"forcing the tiers gave {forced.cause}", ""
            break
    for name, verdict in record.executions.items() if gate == EXECUTION.name else ():
        is_late = verdict.status is Status.Inconclusive and verdict.reason in TIMEOUTS
        is_on_device = verdict.reason is VerdictReason.TimeoutOnDevice
        is_expected = known_fault(record, name, drivers) if is_on_device else _expects_hang(record)
        if is_late and not is_expected:
            yield f"{verdict.reason}: {verdict.detail}".partition("\n")[0], name


def late_in_case(run: GateRun, gate: str, record: CaseRecord, drivers: Drivers) -> list[Finding]:
    """What one gate could not judge of one case."""
    return [
        run.finding(gate, record, Violation(FindingKind.OutOfTime, detail, execution))
        for detail, execution in _late_parts(gate, record, drivers)
    ]


def report_late_work(run: GateRun) -> None:
    """Make `run.out_of_time` the run's error, or only a note if a regression gives a verdict."""
    run.notes = [note for note in run.notes if not note.startswith(OUT_OF_TIME)]
    if run.out_of_time and run.findings:
        run.notes.append(_describe(run.out_of_time))
    elif run.out_of_time:
        run.error = _describe(run.out_of_time)


def _describe(late: list[Finding]) -> str:
    details: dict[str, dict[str, None]] = {}
    for finding in late:
        details.setdefault(finding.case, {})[finding.detail] = None
    lines = [f"  {case}: {'; '.join(each)}" for case, each in details.items()]
    if len(lines) > _SHOWN_CASES:
        lines[_SHOWN_CASES:] = [f"  and {len(lines) - _SHOWN_CASES} more (see --json)"]
    return "\n".join([f"{OUT_OF_TIME}:", *lines, REMEDY])
