"""retry-tier: no case slips to a later tier, and each tier, forced, validates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import RETRY_TIERS, FailureKind, Outcome, slipped
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate

_WHEN_FORCED: Final[dict[Outcome, FindingKind]] = {
    FailureKind.Invalid: FindingKind.InvalidWhenForced,
    FailureKind.Crashed: FindingKind.CrashedWhenForced,
    FailureKind.TimedOut: FindingKind.TimedOutWhenForced,
}
"""A forced tier may refuse a case, but may not fail in any of these ways."""


def _judge(record: CaseRecord, baseline: Baseline, _: Drivers) -> Iterator[Violation]:
    result = record.result
    # A primary-valid case that now fails is left to the gate primary-validity.
    if result and slipped(baseline.outcome, result.outcome):  # noqa: SIM102
        if baseline.outcome in RETRY_TIERS or not result.failed:
            why = result.message or "; ".join(result.attempts)
            yield Violation(
                FindingKind.Slipped, f"from {baseline.outcome} to {result.outcome}: {why}"
            )
    for tier, forced in record.forced.items():
        if forced.outcome in _WHEN_FORCED:
            yield Violation(_WHEN_FORCED[forced.outcome], f"{tier}: {forced.message}")
        elif forced.failed and tier in baseline.forced:
            yield Violation(FindingKind.TierRefuses, f"{tier}: {forced.message}")


def _judge_whole(records: Sequence[CaseRecord]) -> Iterator[Violation]:
    results = (r for record in records for r in (record.result, *record.forced.values()) if r)
    exercised = {result.outcome for result in results}
    for tier in RETRY_TIERS:
        if tier not in exercised:
            yield Violation(FindingKind.TierNotExercised, f"no case has a valid module in {tier}")


RETRY_TIER: Final = Gate("retry-tier", _judge, _judge_whole)
