"""The product of two matrices, whose operands one lane gathers for its whole simdgroup.

Each lane then sums its own cells of the destination. No other simdgroup runs meanwhile, and no lane
starts the next product before all have finished this one, so one copy of the operands is enough.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.intrinsics.rules import unsupported
from m2v_gates.reference.intrinsics.tensors.elements import (
    bits_for,
    format_of,
    load_bits,
    size_of,
    store_element,
    value_of,
)
from m2v_gates.reference.intrinsics.tensors.layouts import NO_CELL, TILE, cell_in, in_destination
from m2v_gates.reference.intrinsics.tensors.views import LEFT
from m2v_gates.reference.runtime.floats import (
    MAX_TERMS,
    TERMS,
    bits_of,
    finite,
    from_bits,
    total,
    unspecified,
)
from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, inline, native
from m2v_gates.reference.runtime.state import STATE, RunFault, halt
from m2v_gates.reference.runtime.threads import spend

_MAX_FACTORS: Final = 1 << 22
_FACTORS: Final = NativeArray[float]("f8", _MAX_FACTORS)
"""The rows of the left operand, and then the columns of the right one."""
_OUTSIDE_BITS: Final = 0x7FF8_0000_0000_0001
"""Of the factor that stands for a cell outside its view: a NaN that no element converts to."""
_TERMS_PER_BLOCK: Final = 16
"""So many products take about as long as a block of instructions, and cost as much fuel."""
_TOO_LARGE: Final = unsupported(f"a tensor product with more than {_MAX_FACTORS} operands")
_TOO_LONG: Final = unsupported(f"a tensor product with sums of {MAX_TERMS} terms or more")


class GatheredProduct(NativeStruct):
    rows: int
    depth: int
    """How many terms each sum has."""
    clock: int
    """When the operands were gathered."""


PRODUCT: Final = GatheredProduct()


@native
def start_product(depth: int) -> bool:
    """Starts a product into the tile, and says whether this thread is to gather its operands."""
    if depth >= MAX_TERMS:
        halt(RunFault.Unsupported, _TOO_LONG, 0)
    if (TILE.rows + TILE.columns) * depth > _MAX_FACTORS:
        halt(RunFault.Unsupported, _TOO_LARGE, 0)
    spend(TILE.slots * depth // _TERMS_PER_BLOCK)
    if TILE.threads != 1 and PRODUCT.clock == STATE.clock:
        return False
    PRODUCT.clock = STATE.clock if TILE.threads != 1 else 0
    PRODUCT.rows = TILE.rows
    PRODUCT.depth = depth
    return True


@inline
def set_factor(role: int, line: int, term: int, x: float) -> None:
    """`line` is a row of the left operand, or a column of the right one."""
    _FACTORS[(line if role == LEFT else PRODUCT.rows + line) * PRODUCT.depth + term] = x


@native
def load_factor(role: int, line: int, term: int, pointer: int, code: int) -> None:
    """As `set_factor`, from memory. A null pointer stands for a cell outside the view."""
    x = value_of(load_bits(pointer, size_of(code)), code) if pointer else from_bits(_OUTSIDE_BITS)
    set_factor(role, line, term, x)


@inline
def _is_outside(x: float) -> bool:
    return bits_of(x) == _OUTSIDE_BITS


@native
def _sum(cell: int, start: float, code: int) -> float:
    """One cell of the product, added to `start` in any order.

    A cell outside its view counts as zero. Whether that is multiplied at all is open, so times an
    infinity or a NaN it gives an unspecified sum.
    """
    depth = PRODUCT.depth
    row = cell // TILE.columns * depth
    column = (PRODUCT.rows + cell % TILE.columns) * depth
    TERMS[0] = start
    count = 1
    is_open = False
    for term in range(depth):
        x = _FACTORS[row + term]
        y = _FACTORS[column + term]
        if not (_is_outside(x) or _is_outside(y)):
            TERMS[count] = x * y
            count += 1
        elif not (_is_outside(x) and _is_outside(y)):
            is_open = is_open or not (finite(x) or finite(y))
    if format_of(code):
        result = total(count, format_of(code))
        return unspecified(result) if is_open else result
    for term in range(1, count):
        start += TERMS[term]
    return start


@native
def finish_product(storage: int, code: int, accumulates: bool) -> None:
    """Computes this thread's cells: in its storage, or without one in the open destination."""
    size = size_of(code)
    for slot in range(TILE.slots):
        cell = cell_in(STATE.thread, slot)
        if cell == NO_CELL:
            continue
        pointer = storage + slot * size if storage else in_destination(cell)
        if pointer:
            start = value_of(load_bits(pointer, size), code) if accumulates else -0.0
            store_element(pointer, bits_for(_sum(cell, start, code), code), code)
