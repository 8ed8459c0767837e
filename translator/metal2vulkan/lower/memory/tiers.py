"""What each tier means: which roots are addresses, which share an arena, which are words."""

from __future__ import annotations

from typing import Final, NamedTuple

from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.analysis.uses import Uses
from metal2vulkan.errors import TierError, UnsupportedError
from metal2vulkan.options import Tier, TransformOptions

MAX_ROOTS: Final = 8
"""An access branches over its pointer's roots. Past this many, a later tier does better."""

_NARROW_STORAGE: Final = ("storageBuffer8BitAccess", "storageBuffer16BitAccess")
_NOWHERE: Final = (RootKind.Null, RootKind.Disabled)


class Plan(NamedTuple):
    words: bool
    """Buffers are accessed as 32-bit words."""
    arena: bool
    """All threadgroup memory is one array of words."""
    addressed: frozenset[Root]
    """The buffers that are reached through the address table."""


def plan_tier(facts: PointerFacts, uses: Uses, tier: Tier, options: TransformOptions) -> Plan:
    """How `tier` holds this shader's memory. Raises `TierError` if it needs a later tier."""
    # The sets of objects that one pointer chooses among.
    merges = {
        fact.roots
        for value, fact in facts.facts.items()
        if len(fact.roots) > 1 and value.type.is_pointer
    }
    merges = {frozenset(r for r in roots if r.kind not in _NOWHERE) for roots in merges}
    reason = uses.needs_addresses
    if any(facts.address in roots for roots in merges):
        reason = "a pointer is loaded from a buffer or made from an integer"
    if options.large_buffers and any(root.kind is RootKind.Buffer for root in facts.roots):
        reason = reason or "buffers may be large"
    if reason and tier is not Tier.Bda:
        raise TierError("needs device addresses", reason)
    too_many = {
        kind
        for kind in (RootKind.Threadgroup, RootKind.Buffer)
        if any(sum(root.kind is kind for root in roots) > MAX_ROOTS for roots in merges)
    }
    physical = tier in (Tier.Psb, Tier.Bda)
    if uses.located and not physical:
        raise TierError("needs device addresses", "the result depends on where a buffer lies")
    if RootKind.Buffer in too_many and not physical:
        raise TierError(f"a device pointer has more than {MAX_ROOTS} possible roots")
    if RootKind.Threadgroup in too_many and tier in (Tier.Primary, Tier.Raw):
        raise TierError(f"a threadgroup pointer has more than {MAX_ROOTS} possible roots")
    if not physical:
        return Plan(tier is not Tier.Primary, tier is Tier.RawThreadgroup, frozenset())
    if tier is Tier.Bda:
        wanted = set(facts.roots)
    else:
        wanted = {root for roots in merges if len(roots) > 1 for root in roots} | uses.located
    logical = _tied_to_descriptors(merges)
    if not logical.isdisjoint({facts.address, *uses.located}) or (
        uses.needs_addresses and any(root.kind is RootKind.Buffer for root in logical)
    ):
        hint = "if no two arguments share a buffer, give distinct_buffers" if uses.located else ""
        raise UnsupportedError(
            "pointer that is either a device address or into a constant table", hint
        )
    return Plan(
        any(feature in options.excluded_features for feature in _NARROW_STORAGE),
        RootKind.Threadgroup in too_many,
        frozenset(root for root in wanted - logical if root.kind is RootKind.Buffer),
    )


def _tied_to_descriptors(merges: set[frozenset[Root]]) -> set[Root]:
    """The roots that share a pointer, however indirectly, with one that has no address."""
    has_address = (RootKind.Buffer, RootKind.Address)
    tied = {root for roots in merges for root in roots if root.kind not in has_address}
    while grown := [roots for roots in merges if not tied.isdisjoint(roots) and not roots <= tied]:
        tied.update(*grown)
    return tied
