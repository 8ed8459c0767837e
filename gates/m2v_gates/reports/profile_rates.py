"""The rates under a profile, among the cases that need no device address.

No translation can do without `bufferDeviceAddress` where a shader follows a pointer that it has
loaded. A case *needs an address* if it has no module under the profile, and under the default
profile only in the tier `psb` or `bda`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from typing import Final

from m2v_gates.measure.records import CaseRecord
from m2v_gates.outcomes import ADDRESS_TIERS, FailureKind
from m2v_gates.reports import summaries
from m2v_gates.reports.rates import RateTable, share
from m2v_gates.reports.summaries import CauseGroup
from m2v_gates.suites.run import GateRun

_FEATURE: Final = re.compile(r"VK_\w+|[a-z]+[A-Z]\w*")
"""How Vulkan spells the name of an extension or a feature."""


@dataclass(frozen=True)
class ProfileRate:
    """The cases of one source."""

    source: str
    total: int
    need_address: int
    valid: int
    """Of the others, those that have a module as they are."""
    valid_with_constants: int
    """Those that have one only under the function constants that `exec` would choose."""
    fail_anyway: int
    """Those that have none, and none under the default profile either."""


def _has_module(record: CaseRecord) -> bool:
    results = record.result, record.baked and record.baked.result
    return any(result and not result.failed for result in results)


def _needs_address(record: CaseRecord) -> bool:
    lifted = record.unrestricted
    return bool(lifted and lifted.outcome in ADDRESS_TIERS) and not _has_module(record)


def profile_rates(records: Iterable[CaseRecord]) -> list[ProfileRate]:
    rows = []
    measured = (record for record in records if record.result)
    for (source,), members in summaries.group_by(measured, lambda record: (record.source,)):
        valid = sum(bool(each.result and not each.result.failed) for each in members)
        lifted = (each.unrestricted for each in members if not _has_module(each))
        rows.append(
            ProfileRate(
                source,
                len(members),
                sum(map(_needs_address, members)),
                valid,
                sum(map(_has_module, members)) - valid,
                sum(bool(each and isinstance(each.outcome, FailureKind)) for each in lifted),
            )
        )
    return rows


def table(records: Iterable[CaseRecord]) -> RateTable:
    rows: list[Sequence[object]] = [
        (
            rate.source,
            rate.total,
            rate.need_address,
            *share(rate.valid, rate.total - rate.need_address),
            *share(rate.valid + rate.valid_with_constants, rate.total - rate.need_address),
            rate.fail_anyway,
        )
        for rate in profile_rates(records)
    ]
    shares = "valid of the others", "rate", "given constants", "rate"
    return RateTable(("source", "cases", "need an address", *shares, "fail anyway"), rows, 1)


def failure_groups(records: Iterable[CaseRecord]) -> list[CauseGroup]:
    """As `summaries.failure_groups`, without the cases that need an address. Where a refusal
    names a feature that the profile lacks, each feature is a cause of its own."""
    return summaries.failure_groups(map(_by_feature, filterfalse(_needs_address, records)))


def _by_feature(record: CaseRecord) -> CaseRecord:
    result, lifted = record.result, record.unrestricted
    if result and lifted and not lifted.failed and (name := _FEATURE.match(result.detail)):
        return replace(record, result=replace(result, cause=f"{result.cause}: {name[0]}"))
    return record


def failures(run: GateRun) -> tuple[str, list[CauseGroup]]:
    """A run's failures by cause, with their title. The cases that need an address are left out."""
    left_out = any(map(_needs_address, run.records))
    title = "Failures by cause" + ", where no address is needed" * left_out
    return title, failure_groups(run.records)
