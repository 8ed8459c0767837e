"""Joins what two branches recorded of one case, so that it asks for all that either did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from m2v_gates.baselines.ledger import Baseline, MatchNeeds
from m2v_gates.outcomes import OUTCOMES, RETRY_TIERS


def strongest(baselines: Sequence[Baseline]) -> Baseline:
    """The best outcome, and every match and forced tier. Digests and texts are the first one's."""
    return reduce(_stronger, baselines)


def least_needs(one: MatchNeeds, other: MatchNeeds) -> MatchNeeds:
    """What both needed for a match. A device that lacks only anything else has no excuse."""
    if one.simd != other.simd:
        return one if one.simd else other
    needs = {
        name: min(n, other.needs[name]) for name, n in one.needs.items() if name in other.needs
    }
    return MatchNeeds(one.simd, needs, one.is_of_other_driver or other.is_of_other_driver)


def _stronger(one: Baseline, other: Baseline) -> Baseline:
    outcomes = (each.outcome for each in (one, other) if each.outcome)
    on_driver = (each.on_driver for each in (one, other) if each.on_driver)
    needs = {**other.needs, **one.needs}
    for name in one.needs.keys() & other.needs.keys():
        needs[name] = least_needs(one.needs[name], other.needs[name])
    forced = {*one.forced, *other.forced}
    return replace(
        one if one.spirv or not other.spirv else other,
        input=one.input or other.input,
        outcome=min(outcomes, key=OUTCOMES.index, default=None),
        matches=tuple(sorted({*one.matches, *other.matches})),
        forced=tuple(tier.value for tier in RETRY_TIERS if tier in forced),
        needs=needs,
        excuses={**other.excuses, **one.excuses},
        on_driver=max(on_driver, key=lambda each: each.rank, default=None),
    )
