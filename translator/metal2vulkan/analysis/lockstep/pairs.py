"""Picks the pairs of accesses whose order may matter from one lane to another."""

from __future__ import annotations

from functools import cache
from typing import Final

from metal2vulkan.analysis.lockstep.accesses import Accesses, LaneAccess, members
from metal2vulkan.analysis.lockstep.lanes import LaneValues
from metal2vulkan.analysis.lockstep.overlap import Footprint, LaneOverlaps, Overlap
from metal2vulkan.ir.ops import Call, Instr, Load, Store
from metal2vulkan.ir.values import Value, bits_of

_MAX_QUESTIONS: Final = 20_000
"""Past so many different pairs, the rest are kept in order without a look at their addresses."""


def pairs_in_order(accesses: Accesses, lanes: LaneValues, is_aware: bool) -> dict[int, int]:
    """For an access, the earlier ones that all lanes must have finished.

    Those are all that another lane may overlap, with one exception. Unless the kernel `is_aware` of
    simdgroups, two stores are taken to fill different cells if both go by rows and columns that
    cannot be worked out here. That is how a transform or a tiled copy stores, and each meeting
    would stop a whole threadgroup.
    """
    overlaps, arriving = LaneOverlaps(lanes), accesses.reaching()
    block_of = lanes.flow.block_of
    shapes: dict[object, int] = {}
    answers: dict[tuple[int, int, int], Overlap] = {}

    @cache
    def describe(number: int) -> tuple[Footprint, int] | None:
        """Its footprint, and a number that it shares with the others of an unrolled loop."""
        access = accesses[number]
        if not (size := _size(access.instr)):
            return None
        footprint = overlaps.footprint(access.pointer, size, access.block)
        leaves = any(arriving[after] >> number & 1 for after in access.block.successors)
        shape = frozenset(footprint.address.factors.items()), size, access.block, leaves
        return footprint, shapes.setdefault(shape, len(shapes))

    def matters(first: int, second: int) -> bool:
        def is_kept(value: Value) -> bool:
            return value not in block_of or not arriving[block_of[value]] >> first & 1

        both = accesses[first], accesses[second]
        if _commute(*both, lanes):
            return False
        if not (one := describe(first)) or not (other := describe(second)):
            return True
        a, b = one[0], other[0]
        question = one[1], other[1], a.address.constant - b.address.constant
        if question not in answers:
            answers[question] = overlaps.between(a, b, is_kept)
        overlap = answers[question]
        if overlap is Overlap.Unknown and not is_aware and all(access.writes for access in both):
            return not all(lanes.is_tiled(access.pointer) for access in both)
        return overlap is not Overlap.Never

    kept = accesses.pairs()
    for second, firsts in kept.items():
        if len(answers) >= _MAX_QUESTIONS:
            break
        kept[second] = sum(1 << first for first in members(firsts) if matters(first, second))
    return {second: firsts for second, firsts in kept.items() if firsts}


def _commute(first: LaneAccess, second: LaneAccess, lanes: LaneValues) -> bool:
    """Whether both store zero, or are atomics whose order leaves no trace or is open anyway."""
    a, b = first.instr, second.instr
    if type(a) is Store and type(b) is Store:
        return bits_of(a.args[0]) == 0 == bits_of(b.args[0])
    if type(a) is Call and type(b) is Call and a.callee.effects.atomic:
        is_alike = a.callee.intrinsic is b.callee.intrinsic and a.callee.effects.commutes
        return is_alike and (a is b or lanes.users.keys().isdisjoint((a, b)))
    return False


def _size(instr: Instr) -> int | None:
    """None for a copy or a fill of unknown length."""
    if not isinstance(instr, Call):
        return (instr if isinstance(instr, Load) else instr.args[0]).type.size
    if instr.callee.effects.transfer is not None:
        return bits_of(instr.args[2])
    return max(value.type.size for value in (instr, *instr.args) if not value.type.is_pointer)
