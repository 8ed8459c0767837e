"""What a whole simdgroup does together: 8x8 matrices and asynchronous copies.

Each lane holds two neighbouring cells of one row of a matrix. `_row` and `_column` say which.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.rules import INTS, REALS, CallSignature, Constants, rule
from m2v_gates.reference.runtime.floats import F32, TERMS, bits_of, from_bits, total
from m2v_gates.reference.runtime.memory import (
    FORMAT_SHIFT,
    bits_at,
    copy,
    fill,
    move,
    read,
    store_bits,
)
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE
from m2v_gates.reference.runtime.threads import (
    LANES,
    exchange,
    exchange_with_all,
    offer,
    offered,
    own_lane,
)

_MATRIX: Final = r"air\.simdgroup_matrix_8x8_"
_EVENT: Final = 1
"""What a copy returns to wait on. Copies finish at once, so any number but 0 will do."""
_COPY_OPERAND_BYTES: Final = 15 * 8
_SAVED_OPERANDS: Final = NativeArray[int]("u1", LANES * _COPY_OPERAND_BYTES)
"""The operands of each lane's `copy_tile`, since other lanes overwrite `INTS` while it waits."""


@inline
def _row() -> int:
    """The row of this lane's two cells."""
    return own_lane() >> 1 & 3 | own_lane() >> 2 & 4


@inline
def _column() -> int:
    """The column of the first of this lane's two cells."""
    return own_lane() << 1 & 2 | own_lane() >> 1 & 4


@inline
def _cell(word: int, row: int, column: int) -> float:
    """A cell of the matrix whose cells each lane offered in `word` and the word after it."""
    lane = column >> 1 & 1 | (row & 3) << 1 | (column & 4) << 1 | (row & 4) << 2
    return from_bits(offered(lane, word + (column & 1)))


@rule(_MATRIX + "init_filled", flat=True, raw=True, diagonal=False)
@rule(_MATRIX + "init_diag", flat=True, raw=True, diagonal=True)
@inline
def initialize(diagonal: bool) -> None:
    value = INTS[0]
    for cell in range(2):
        INTS[cell] = 0 if diagonal and _row() != _column() + cell else value


@rule(_MATRIX + "multiply", flat=True, converges=True, accumulate=False)
@rule(_MATRIX + "multiply_accumulate", flat=True, converges=True, accumulate=True)
@inline
def multiply(accumulate: bool, fmt: int) -> None:
    """Each lane offers its cells of A and B, and computes its own two cells of A * B + C."""
    for word in range(4):
        offer(word, bits_of(REALS[word]))
    left = REALS[4] if accumulate else 0.0
    right = REALS[5] if accumulate else 0.0
    exchange_with_all()
    for cell in range(2):
        for k in range(8):
            TERMS[k] = _cell(0, _row(), k) * _cell(2, k, _column() + cell)
        TERMS[8] = right if cell else left
        REALS[cell] = total(9, fmt)


def _addressing(call: CallSignature, _: re.Match[str]) -> Constants:
    """Which operands a load or a store has: strides along both axes, or a flag that transposes."""
    return {"strided": call.operands[-1] != "i1"}


@inline
def _cell_pointer(at: int, cell: int, size: int, strided: bool) -> int:
    """The pointer to one of this lane's cells in memory. The matrix's is operand `at`.

    With `strided`, operands `at` + 3 to 6 are the column and row strides and then the origin's
    column and row. Without, `at` + 1 to 4 are the row stride, the origin's column and row, and
    whether to transpose.
    """
    row = _row()
    column = _column() + cell
    if strided:
        index = (row + INTS[at + 6]) * INTS[at + 4] + (column + INTS[at + 5]) * INTS[at + 3]
    else:
        down = column if INTS[at + 4] else row
        across = row if INTS[at + 4] else column
        index = (INTS[at + 3] + down) * INTS[at + 1] + INTS[at + 2] + across
    return INTS[at] + size * index


@rule(_MATRIX + "load", flat=True, raw=True, converges=True, derive=_addressing)
@inline
def load(strided: bool, fmt: int) -> None:
    size = 4 if fmt == F32 else 2
    first = _cell_pointer(0, 0, size, strided)
    second = _cell_pointer(0, 1, size, strided)
    exchange_with_all()
    INTS[0] = bits_at(read(first, size, size), size)
    INTS[1] = bits_at(read(second, size, size), size)


@rule(_MATRIX + "store", flat=True, raw=True, converges=True, derive=_addressing)
@inline
def store(strided: bool, fmt: int) -> None:
    size = 4 if fmt == F32 else 2
    for cell in range(2):
        store_bits(_cell_pointer(2, cell, size, strided), size, INTS[cell], fmt << FORMAT_SHIFT)
    exchange_with_all()


@inline
def _is_first_active() -> bool:
    """Waits for the other lanes, and says whether this is the first of those that came."""
    exchange()
    return STATE.active & (1 << own_lane()) - 1 == 0


@rule(r"air\.simdgroup_async_copy_1d", converges=True)
@native
def copy_row(size: int, align: int, target: int, source: int, count: int) -> int:
    """The first active lane copies for all."""
    if _is_first_active():
        copy(target, source, size * count)
    return _EVENT


@rule(r"air\.simdgroup_async_copy_2d", flat=True, converges=True)
@native
def copy_tile() -> None:
    """Copies a rectangle. The first active lane does it for all.

    INTS[0]      the size of an element
    INTS[2:7]    the target: pointer, row stride, column stride, width, height
    INTS[7:12]   the source, likewise
    INTS[12:14]  x and y of the target's first element in the source
    INTS[14]     whether to repeat the source's edge beyond it, in place of zeros
    """
    kept = _SAVED_OPERANDS.address + own_lane() * _COPY_OPERAND_BYTES
    move(kept, INTS.address, _COPY_OPERAND_BYTES)
    if _is_first_active():
        move(INTS.address, kept, _COPY_OPERAND_BYTES)
        for y in range(INTS[6]):
            for x in range(INTS[5]):
                _copy_element(x, y, INTS[0])
    INTS[0] = _EVENT


@inline
def _copy_element(x: int, y: int, size: int) -> None:
    target = INTS[2] + (y * INTS[3] + x * INTS[4]) * size
    x += INTS[12]
    y += INTS[13]
    if INTS[14]:
        x = max(0, min(x, INTS[10] - 1))
        y = max(0, min(y, INTS[11] - 1))
    if 0 <= x < INTS[10] and 0 <= y < INTS[11]:
        copy(target, INTS[7] + (y * INTS[8] + x * INTS[9]) * size, size)
    else:
        fill(target, 0, size)


@rule(r"air\.is_null_simdgroup_event")
@inline
def is_null(event: int) -> bool:
    return event == 0
