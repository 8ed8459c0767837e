"""primary-validity: every case that is recorded as primary-valid still is.

The recorded outcomes are the floor: a set of cases, and not a percentage. So this gate also holds
each case to its recorded input, and to what the manifest expects of it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import FailureKind, Outcome
from m2v_gates.suites.findings import FindingKind, Violation
from m2v_gates.suites.gate import Drivers, Gate
from metal2vulkan.options import Tier

_FAULTY_OUTCOMES: Final[dict[Outcome, FindingKind]] = {
    FailureKind.Invalid: FindingKind.Invalid,
    FailureKind.Crashed: FindingKind.Crashed,
    FailureKind.TimedOut: FindingKind.TimedOut,
}
"""The outcomes that fail this gate whatever is recorded, unless the corpus expects them."""


def _judge(record: CaseRecord, baseline: Baseline, _: Drivers) -> Iterator[Violation]:
    if (result := record.result) is None:
        return
    if not baseline.input:
        yield Violation(FindingKind.MissingBaseline, "the floor does not list this case")
    elif baseline.input != record.input:
        yield Violation(
            FindingKind.InputChanged, "its AIR, options or sidecar differ from the recorded ones"
        )
    now = f"{result.outcome}: {result.message or '; '.join(result.attempts)}".removesuffix(": ")
    expect = record.expect
    if baseline.outcome is Tier.Primary and result.outcome is not Tier.Primary:
        yield Violation(FindingKind.NoLongerPrimary, now)
    elif not (expect and expect.outcome) and result.outcome in _FAULTY_OUTCOMES:
        yield Violation(_FAULTY_OUTCOMES[result.outcome], result.message)
    if expect and expect.outcome:
        if expect.outcome == result.outcome and expect.message in result.message:
            return
        kind = FindingKind.ExpectedAnotherTier
        if isinstance(expect.outcome, FailureKind):
            kind = (
                FindingKind.ExpectedFailureDiffers
                if result.failed
                else FindingKind.ExpectedFailurePasses
            )
        yield Violation(
            kind, f"expected {expect.outcome} {expect.message}".strip() + f", got {now}"
        )


def _judge_whole(records: Sequence[CaseRecord]) -> Iterator[Violation]:
    if all(record.result is None or record.result.failed for record in records):
        yield Violation(FindingKind.NothingTranslated, "an empty floor holds nothing up")


FLOOR: Final = Gate("primary-validity", _judge, _judge_whole)
