"""The handlers that work on registers alone: lane by lane, or across a subgroup.

An `operation` takes the bits of its operands and then their width, and returns bits.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, native
from m2v_gates.reference.runtime.state import I64
from m2v_gates.strict.machine.state import (
    ACTIVE,
    MAX_LANES,
    STRICT,
    Column,
    arbitrary,
    field,
    ones,
    operation,
    register,
    takes,
    undefined_result,
)
from m2v_gates.strict.machine.tangles import has_several, path
from m2v_gates.strict.rules import Freedom
from metal2vulkan.spirv.names import GroupOperation

_TOTALS: Final = NativeArray[int]("i8", MAX_LANES)
"""Of each cluster, so far."""
_STARTED: Final = NativeArray[int]("i8", MAX_LANES)
_CLUSTERS: Final = NativeArray[int]("i8", MAX_LANES)
"""For each active lane, a number that it shares with the lanes that it is combined with."""


@native
def unary() -> None:
    results = register(Column.Result)
    a = register(Column.A)
    width = field(Column.Width)
    mask = ones(field(Column.ResultWidth))
    for n in range(STRICT.count):
        at = 8 * ACTIVE[n]
        STRICT.lane = at >> 3
        I64[results + at] = operation(I64[a + at], width) & mask


@native
def binary() -> None:
    results = register(Column.Result)
    a = register(Column.A)
    b = register(Column.B)
    width = field(Column.Width)
    mask = ones(field(Column.ResultWidth))
    for n in range(STRICT.count):
        at = 8 * ACTIVE[n]
        STRICT.lane = at >> 3
        I64[results + at] = operation(I64[a + at], I64[b + at], width) & mask


@native
def ternary() -> None:
    results = register(Column.Result)
    a = register(Column.A)
    b = register(Column.B)
    c = register(Column.C)
    width = field(Column.Width)
    mask = ones(field(Column.ResultWidth))
    for n in range(STRICT.count):
        at = 8 * ACTIVE[n]
        STRICT.lane = at >> 3
        I64[results + at] = operation(I64[a + at], I64[b + at], I64[c + at], width) & mask


@native
def undefined_value() -> None:
    """OpUndef."""
    for n in range(STRICT.count):
        STRICT.lane = ACTIVE[n]
        value = arbitrary(0) if takes(Freedom.Uninitialized) else 0
        I64[register(Column.Result) + 8 * STRICT.lane] = value & ones(field(Column.ResultWidth))


@native
def shuffle() -> None:
    """Gives each lane register A of the lane that its register B names."""
    results = register(Column.Result)
    values = register(Column.A)
    sources = register(Column.B)
    may_be_apart = has_several()
    for n in range(STRICT.count):
        at = 8 * ACTIVE[n]
        STRICT.lane = ACTIVE[n]
        source = I64[sources + at]
        if 0 <= source < STRICT.lanes and STRICT.mask >> source & 1:
            I64[results + at] = I64[values + 8 * source]
            if may_be_apart and path(source) != path(STRICT.lane) and takes(Freedom.Apart):
                I64[results + at] = arbitrary(0) & ones(field(Column.ResultWidth))
        else:
            value = arbitrary(0) if takes(Freedom.InactiveLane) else 0
            I64[results + at] = value & ones(field(Column.ResultWidth))


@native
def _find_clusters(size: int) -> None:
    """Fills `_CLUSTERS`. Where the lanes of a cluster are in several tangles, each is its own."""
    for n in range(STRICT.count):
        _CLUSTERS[ACTIVE[n]] = ACTIVE[n] // size
    if has_several():
        for n in range(STRICT.count):
            STRICT.lane = ACTIVE[n]
            for m in range(n + 1):
                other = ACTIVE[m]
                if other // size == STRICT.lane // size and (
                    path(other) == path(STRICT.lane) or not takes(Freedom.Apart)
                ):
                    _CLUSTERS[STRICT.lane] = other
                    break


@native
def combine() -> None:
    """Reduces or scans register A over the active lanes, with `operation`.

    B is the `GroupOperation`, C the size of a cluster or 0, and D the bits of the identity.
    """
    results = register(Column.Result)
    values = register(Column.A)
    width = field(Column.Width)
    how = field(Column.B)
    size = field(Column.C) or STRICT.lanes
    is_scan = how in (GroupOperation.InclusiveScan, GroupOperation.ExclusiveScan)
    _find_clusters(size)
    for n in range(STRICT.count):
        _STARTED[_CLUSTERS[ACTIVE[n]]] = False
    for n in range(STRICT.count):
        # A reduction may take its terms in any order. A scan goes up.
        lane = ACTIVE[STRICT.count - 1 - n if is_scan and STRICT.backward else n]
        STRICT.lane = lane
        cluster = _CLUSTERS[lane]
        before = _TOTALS[cluster] if _STARTED[cluster] else field(Column.D)
        total = I64[values + 8 * lane]
        if _STARTED[cluster]:
            total = operation(before, total, width) & ones(width)
        _TOTALS[cluster] = total
        _STARTED[cluster] = True
        I64[results + 8 * lane] = before if how == GroupOperation.ExclusiveScan else total
    if not is_scan:
        for n in range(STRICT.count):
            total = _TOTALS[_CLUSTERS[ACTIVE[n]]]
            if size > STRICT.lanes:
                total = undefined_result(total) & ones(width)
            I64[results + 8 * ACTIVE[n]] = total
