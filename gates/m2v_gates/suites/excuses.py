"""What lets a case pass the execution gate without a match: the device, or a driver's fault."""

from __future__ import annotations

from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines
from m2v_gates.executions import STRICT_EXECUTOR, is_strict
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.gate import Drivers
from m2v_gates.verdicts import VerdictReason

_BEFORE_THE_DRIVER: Final = frozenset(
    {
        VerdictReason.BadSidecar,
        VerdictReason.BadRecipe,
        VerdictReason.Contradicted,
        VerdictReason.WrongReflection,
    }
)
"""The mismatches that are found before a driver sees the module."""


def _ran_on_driver(record: CaseRecord, execution: str) -> bool:
    """No excuse applies to the strict executor."""
    device = record.executions[execution].extra.get("device")
    return not is_strict(execution) and device != STRICT_EXECUTOR


def known_fault(record: CaseRecord, execution: str, drivers: Drivers) -> str:
    """The evidence that the driver is at fault in an execution, if the corpus gives any."""
    expect, reason = record.expect, record.executions[execution].reason
    if not _ran_on_driver(record, execution) or reason in _BEFORE_THE_DRIVER:
        return ""
    return expect.mismatch if expect and expect.driver in drivers.of(record.id).now else ""


def is_beyond_device(
    record: CaseRecord, execution: str, baseline: Baseline, drivers: Drivers
) -> bool:
    """Whether a recorded match cannot be repeated here only because the device is another."""
    match, drivers = baseline.needs.get(execution), drivers.of(record.id)
    return (
        is_at_device_limit(record, execution, baseline)
        and (drivers.now != drivers.recorded or bool(match and match.is_of_other_driver))
        and not added_needs(record, execution, baseline)
    )


def is_at_device_limit(record: CaseRecord, execution: str, baseline: Baseline) -> bool:
    """Whether the device lacks something for an execution that is recorded as a match."""
    is_limit = record.executions[execution].reason is VerdictReason.DeviceLimit
    return is_limit and _ran_on_driver(record, execution) and execution in baseline.matches


def added_needs(record: CaseRecord, execution: str, baseline: Baseline) -> str:
    """Say why the modules may need more of a device than when they matched. Empty if they do not.

    Baselines from before needs were recorded vouch only for a module with the same reflection.
    """
    if record.input != baseline.input:
        return "the input is not the one that matched"
    match = baseline.needs.get(execution)
    if match is None and has_recorded_reflection(record, baseline):
        return ""
    by_mode = record.executions[execution].extra.get("needs", {})
    if match is None or match.simd is None or match.simd not in by_mode:
        return "what the match needed is not recorded: refresh on a device that runs it"
    added = [
        name if amount == 1 else f"{name} {amount} (it was {match.needs.get(name, 0)})"
        for name, amount in by_mode[match.simd].items()
        if amount > match.needs.get(name, 0)
    ]
    return f"it needs more than when it matched: {', '.join(added)}" if added else ""


def lacks_needs(record: CaseRecord, baselines: Baselines) -> bool:
    """Whether a match is over a device limit, and only the reflection can vouch for its needs."""
    baseline = baselines.cases.get(record.id, Baseline())
    unlisted = record.executions.keys() - baseline.needs.keys()
    return any(is_at_device_limit(record, name, baseline) for name in unlisted)


def has_recorded_reflection(record: CaseRecord, baseline: Baseline) -> bool:
    """Whether the reflection is the recorded one; for an outside translator, the bytes."""
    if (result := record.result) is None:
        return False
    if result.reflection:
        return result.reflection == baseline.reflection
    return result.fingerprint == baseline.spirv
