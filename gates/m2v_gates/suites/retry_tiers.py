"""retry-tier: no case slips to a later tier, and each tier, forced, validates."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from m2v_gates.baselines.ledger import Baseline, slipped
from m2v_gates.corpus.cases import RETRY_TIERS
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.gate import Drivers, Gate, Violation


def _judge(record: CaseRecord, baseline: Baseline, _: Drivers) -> Iterator[Violation]:
    result = record.result
    # The floor reports a primary-valid case that now fails.
    if result and slipped(baseline.outcome, result.outcome):  # noqa: SIM102
        if baseline.outcome in RETRY_TIERS or not result.failed:
            why = result.message or "; ".join(result.attempts)
            yield Violation("slipped", f"from {baseline.outcome} to {result.outcome}: {why}")
    for tier, forced in record.forced.items():
        if forced.failed and forced.outcome != "refused":
            yield Violation(f"{forced.outcome} when forced", f"{tier}: {forced.message}")
        elif forced.failed and tier in baseline.forced:
            yield Violation("a tier no longer accepts it", f"{tier}: {forced.message}")


def _judge_whole(records: Sequence[CaseRecord]) -> Iterator[Violation]:
    results = (r for record in records for r in (record.result, *record.forced.values()) if r)
    exercised = {result.outcome for result in results}
    for tier in RETRY_TIERS:
        if tier not in exercised:
            yield Violation("tier not exercised", f"no case has a valid module in {tier}")


RETRY_TIER: Final = Gate("retry-tier", _judge, _judge_whole)
