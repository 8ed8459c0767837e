"""primary-validity: every case that is recorded as primary-valid still is.

The floor is a set of cases, so this gate also holds each case to its recorded input and to what
the manifest expects of it.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.measure.records import CaseRecord
from m2v_gates.suites.gate import Drivers, Gate, Violation
from metal2vulkan.options import Tier


def _judge(record: CaseRecord, baseline: Baseline, _: Drivers) -> Iterator[Violation]:
    if (result := record.result) is None:
        return
    if not baseline.input:
        yield Violation("missing baseline", "the floor does not list this case")
    elif baseline.input != record.input:
        yield Violation(
            "input changed", "its AIR, options or sidecar differ from the recorded ones"
        )
    now = f"{result.outcome}: {result.message or '; '.join(result.attempts)}".removesuffix(": ")
    expect = record.expect
    if baseline.outcome == Tier.Primary != result.outcome:
        yield Violation("no longer primary-valid", now)
    elif not (expect and expect.outcome) and result.failed and result.outcome != "refused":
        yield Violation(result.outcome, result.message)
    if expect and expect.outcome:
        if expect.outcome == result.outcome and expect.message in result.message:
            return
        kind = "expected another tier"
        if expect.outcome not in list(Tier):
            kind = f"expected failure {'fails differently' if result.failed else 'passes'}"
        yield Violation(
            kind, f"expected {expect.outcome} {expect.message}".strip() + f", got {now}"
        )


def _judge_whole(records: Sequence[CaseRecord]) -> Iterator[Violation]:
    if all(record.result is None or record.result.failed for record in records):
        yield Violation("no case is translated", "an empty floor holds nothing up")


FLOOR: Final = Gate("primary-validity", _judge, _judge_whole)
