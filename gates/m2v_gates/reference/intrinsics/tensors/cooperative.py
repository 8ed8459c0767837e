"""Cooperative tensors. The storage of one is just the thread's slots, side by side.

Each call on one of `matmul2d` starts with the same nine operands:

    INTS[0]     the role
    INTS[1:4]   m, n and k
    INTS[4:6]   whether the left and the right operand are transposed
    INTS[6:8]   relaxed precision, and the mode
    INTS[8]     the storage, except in `data_size`

Among those that follow are the type codes of the three roles, in order.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.rules import INTS, CallSignature, Constants, rule, unsupported
from m2v_gates.reference.intrinsics.tensors.elements import (
    CODES,
    ELEMENT,
    load_bits,
    sign_extended,
    size_of,
    store_element,
)
from m2v_gates.reference.intrinsics.tensors.layouts import (
    NO_CELL,
    TILE,
    cell_in,
    coordinate_of,
    in_destination,
    meet,
    set_image,
    set_matrix,
)
from m2v_gates.reference.intrinsics.tensors.views import DESTINATION, open_view
from m2v_gates.reference.runtime.memory import fill, move
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE, Event, RunFault, halt, undefined
from m2v_gates.reference.runtime.threads import LANES, own_lane

_MATRIX: Final = "__tensorops_impl_matmul2d_op_cooperative_tensor_"
_IMAGE: Final = "__tensorops_impl_conv2d_cooperative_destination_"
_ALL_SLOTS: Final = 0xFFFF
"""The slot -1, which stands for the whole storage."""
_LOAD_OPERAND_BYTES: Final = 16 * 8
_SAVED_OPERANDS: Final = NativeArray[int]("u1", LANES * _LOAD_OPERAND_BYTES)
"""The operands of each lane's `load`, since other lanes overwrite `INTS` while it waits."""
_BAD_VIEW: Final = unsupported("a cooperative tensor and a view that differ in type or rank")


@native
def _describe(threads: int) -> None:
    """Sets the tile from the operands of a call."""
    role = INTS[0]
    is_transposed = role != DESTINATION and INTS[4 + role] != 0
    set_matrix(role, INTS[1], INTS[2], sign_extended(INTS[3], 4), is_transposed, threads)


@inline
def _code(first: int) -> int:
    """The type of a call's tensor. The three codes start at operand `first`."""
    return INTS[first + INTS[0]]


@inline
def _slot_pointer(storage: int, slot: int, code: int) -> int:
    return storage if slot == _ALL_SLOTS else storage + slot * size_of(code)


@native
def _write_coordinates(slot: int, target: int, index_code: int, rank: int) -> None:
    """Of a slot with no cell they are undefined. But those of a convolution lie beyond any image,
    since kernels test only them."""
    cell = cell_in(STATE.thread, slot)
    for dimension in range(rank):
        if cell != NO_CELL:
            value = coordinate_of(cell, dimension)
        else:
            value = undefined(Event.Range) if rank == 2 else 1 << 8 * size_of(index_code) - 2
        store_element(target + dimension * size_of(index_code), value, index_code)


@rule(_MATRIX + "data_size", flat=True)
@inline
def matrix_size() -> None:
    _describe(INTS[11])
    INTS[0] = TILE.slots * size_of(_code(8))


@rule(_MATRIX + "init", flat=True)
@inline
def clear_matrix() -> None:
    _describe(INTS[12])
    fill(INTS[8], 0, TILE.slots * size_of(_code(9)))


@rule(_MATRIX + "get_element_pointer", flat=True)
@inline
def matrix_slot() -> None:
    INTS[0] = _slot_pointer(INTS[8], INTS[9], _code(10))


@rule(_MATRIX + "num_elements", flat=True)
@inline
def matrix_slots() -> None:
    _describe(INTS[11])
    INTS[0] = TILE.slots


@rule(_MATRIX + "is_valid_element", flat=True)
@inline
def holds_cell() -> None:
    _describe(INTS[13])
    INTS[0] = cell_in(STATE.thread, INTS[9]) != NO_CELL


@rule(_MATRIX + "get_coordinate", flat=True)
@inline
def matrix_coordinates() -> None:
    _describe(INTS[12])
    _write_coordinates(INTS[9], INTS[10], INTS[11], 2)


def _named_type(_: CallSignature, match: re.Match[str]) -> Constants:
    return {"code": CODES[match[1]]}


@native
def _open(code: int, first_code: int, rank: int) -> None:
    """Sets the tile and opens the view of a load or a store, which is operand 9."""
    if code != _code(first_code) or rank != 2:
        halt(RunFault.Unsupported, _BAD_VIEW, 0)
    _describe(INTS[first_code + 3])
    open_view(DESTINATION, INTS[9], INTS[10], rank, size_of(code))


@rule(f"{_MATRIX}load_(?:dv|tg)_({ELEMENT})", flat=True, converges=True, derive=_named_type)
@native
def load(code: int) -> None:
    """A cell outside the view is zero."""
    kept = _SAVED_OPERANDS.address + own_lane() * _LOAD_OPERAND_BYTES
    move(kept, INTS.address, _LOAD_OPERAND_BYTES)
    meet(INTS[15])
    move(INTS.address, kept, _LOAD_OPERAND_BYTES)
    _open(code, 12, INTS[11])
    for slot in range(TILE.slots):
        cell = cell_in(STATE.thread, slot)
        pointer = 0 if cell == NO_CELL else in_destination(cell)
        bits = load_bits(pointer, size_of(code)) if pointer else 0
        store_element(_slot_pointer(INTS[8], slot, code), bits, code)


@rule(f"{_MATRIX}store_(?:dv|tg)_({ELEMENT})", flat=True, converges=True, derive=_named_type)
@native
def store(code: int) -> None:
    """A cell outside the view is dropped."""
    _open(code, 11, 2)
    for slot in range(TILE.slots):
        cell = cell_in(STATE.thread, slot)
        pointer = 0 if cell == NO_CELL else in_destination(cell)
        if pointer:
            bits = load_bits(_slot_pointer(INTS[8], slot, code), size_of(code))
            store_element(pointer, bits, code)
    meet(TILE.threads)


@rule(_IMAGE + "data_size")
@native
def image_size(descriptor: int, code: int, left: int, right: int, threads: int) -> int:
    set_image(descriptor, threads)
    return TILE.slots * size_of(code)


@rule(_IMAGE + "tensor_init")
@inline
def clear_image(storage: int, descriptor: int, code: int, _: int, __: int, threads: int) -> None:
    fill(storage, 0, image_size(descriptor, code, 0, 0, threads))


@rule(_IMAGE + "tensor_dest(?:or|ro)y")
@inline
def destroy_image() -> None:
    """It owns nothing."""


@rule(_IMAGE + "tensor_elements")
@inline
def image_slot(storage: int, slot: int, code: int) -> int:
    return _slot_pointer(storage, slot, code)


@rule(_IMAGE + "tensor_num_elements", flat=True)
@inline
def image_slots() -> None:
    set_image(INTS[0], INTS[5])
    INTS[0] = TILE.slots


@rule(_IMAGE + "tensor_get_coordinate", flat=True)
@inline
def image_coordinates() -> None:
    set_image(INTS[0], INTS[9])
    _write_coordinates(INTS[2], INTS[4], INTS[5], 4)
