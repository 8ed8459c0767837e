"""Decides whether the simdgroups that wait at threadgroup barriers may go on together.

Apple's GPUs count arrivals, and real kernels rely on that where simdgroups take different arms of a
branch that each have barriers. So simdgroups may wait at different barriers, as long as each of
those is always reached by the same simdgroups. If one arm has a barrier more than another, some
simdgroups reach the next common barrier before the others, and that is a fault.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE

WAITING_AT: Final = NativeArray[int]("i8", 64)
"""A number for the barrier at which each simdgroup waits."""

_RECORDS: Final = 1 << 18
_GROUP: Final = NativeArray[int]("i8", _RECORDS)
"""For each barrier, the `STATE.group_start` of the threadgroup that reached it last."""
_FIRST_WAITERS: Final = NativeArray[int]("i8", _RECORDS)
"""The simdgroups of that threadgroup that were the first to wait there, a bit each."""
_HISTORY: Final = NativeArray[int]("u1", _RECORDS)
_OTHER_WAITERS: Final = 1
"""Another set of simdgroups has waited there since."""
_RIVAL: Final = 2
"""Some simdgroups waited there while others waited elsewhere."""


@inline
def _record(barrier: int, waiters: int, has_rival: bool) -> bool:
    """Says whether the barrier's history is still sound."""
    at = barrier % _RECORDS
    if _GROUP[at] != STATE.group_start:
        _GROUP[at] = STATE.group_start
        _FIRST_WAITERS[at] = waiters
        _HISTORY[at] = 0
    _HISTORY[at] |= _OTHER_WAITERS * (waiters != _FIRST_WAITERS[at]) | _RIVAL * has_rival
    return _HISTORY[at] != _OTHER_WAITERS | _RIVAL


@native
def may_release(waiting: int) -> bool:
    """`waiting` has a bit for each simdgroup that has not returned."""
    left = waiting
    first = 0
    while left:
        while not left >> first & 1:
            first += 1
        waiters = 0
        other = first
        while left >> other:
            waiters |= (left >> other & (WAITING_AT[other] == WAITING_AT[first])) << other
            other += 1
        if not _record(WAITING_AT[first], waiters, waiters != waiting):
            return False
        left &= ~waiters
    return True
