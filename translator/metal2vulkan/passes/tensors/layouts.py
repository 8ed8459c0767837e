"""Which thread holds which cells of a cooperative tensor.

In every layout a thread has some rows, and the same columns in each of them. Its columns come in
*quads* of four, and a quad of one row fills four slots in a row. So slot `4 * g + j` is cell j of
the quad whose `position` is g.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Final

from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.errors import LimitError
from metal2vulkan.ir.builder import Integer, as_value
from metal2vulkan.ir.types import integer
from metal2vulkan.ir.values import Value
from metal2vulkan.limits import MAX_TENSOR_SLOTS
from metal2vulkan.options import TensorLayout
from metal2vulkan.passes.tensors.calls import Expander, TensorCall

QUAD: Final = 4
BLOCK: Final = 16
"""The height and the width of the blocks that Apple's layouts cut a tensor into."""
HALF_BLOCK: Final = 8
_LANE: Final = "air.thread_index_in_simdgroup"


def _ceiling(n: int, unit: int) -> int:
    return -(-n // unit)


class CellLayout(ABC):
    def __init__(self, call: TensorCall, height: int, width: int, rows: int, quads: int) -> None:
        self.call = call
        self.height, self.width = height, width
        self.rows = rows
        """How many rows a thread has."""
        self.quads = quads
        """How many quads it has in each."""
        self.slots = rows * quads * QUAD
        if self.slots > MAX_TENSOR_SLOTS:
            detail = f"a thread would hold more than {MAX_TENSOR_SLOTS} cells"
            raise LimitError("cooperative tensor too large", detail)

    @abstractmethod
    def row(self, row: Integer) -> Value:
        """Where in the tensor one of this thread's rows lies. It may be past the end."""

    @abstractmethod
    def column(self, quad: Integer, cell: Integer) -> Value:
        """The same for a column."""

    @abstractmethod
    def position(self, row: int, quad: int) -> int: ...

    @abstractmethod
    def row_and_quad(self, position: Value) -> tuple[Value, Value]:
        """The inverse of `position`."""

    def cell(self, slot: Value) -> tuple[Value, Value]:
        """The row and the column of the tensor that a slot holds."""
        b = self.call.b
        row, quad = self.row_and_quad(b.quotient(slot, QUAD))
        return self.row(row), self.column(quad, b.remainder(slot, QUAD))

    def holds(self, row: Value, column: Value) -> Value:
        b = self.call.b
        return b.all_of([b.is_index(row, self.height), b.is_index(column, self.width)])


class LaneLayout(CellLayout):
    """Apple's two layouts for one simdgroup, on which kernels rely.

    The lanes form a grid of 8 by 4. With the bits of a lane's number written `edcba`, its grid row
    r is `ecb` and its grid column q is `da`. Of each 16 by 16 block it has rows r and r + 8, and:

    | layout | columns | order of the quads |
    |---|---|---|
    | `apple10` | 4q, 4q + 1, 4q + 2, 4q + 3 | block by block |
    | `apple9` | 2q, 2q + 1, 2q + 8, 2q + 9 | the upper rows of all blocks, then the lower ones |
    """

    def __init__(self, call: TensorCall, height: int, width: int) -> None:
        super().__init__(call, height, width, 2 * _ceiling(height, BLOCK), _ceiling(width, BLOCK))
        self._in_pairs = call.layout is TensorLayout.Apple9
        self._blocks = self.rows // 2 * self.quads
        self._own: tuple[Value, Value] | None = None

    def grid_place(self) -> tuple[Value, Value]:
        """This lane's grid row and grid column."""
        if self._own is None:
            b, lane = self.call.b, self.call.builtin(_LANE)
            low, high = b.quotient(lane, 2), b.quotient(lane, 4)
            row = b.add(b.mask(low, 3), b.mask(high, 4))
            self._own = row, b.add(b.mask(lane, 1), b.mask(high, 2))
        return self._own

    def lane_at(self, grid_row: Value, grid_column: Value) -> Value:
        b = self.call.b
        low = b.add(b.mask(grid_column, 1), b.mul(b.mask(grid_row, 3), 2))
        return b.add(low, b.mul(b.add(b.mask(grid_column, 2), b.mask(grid_row, 4)), 4))

    def holder(self, column: Value) -> tuple[Value, Value]:
        """The grid column of the lanes that have a column of the tensor, and its cell in a quad."""
        b = self.call.b
        if self._in_pairs:
            cell = b.add(b.mask(column, 1), b.mask(b.quotient(column, 4), 2))
            return b.mask(b.quotient(column, 2), 3), cell
        return b.mask(b.quotient(column, QUAD), 3), b.remainder(column, QUAD)

    def row(self, row: Integer) -> Value:
        b = self.call.b
        return b.add(self.grid_place()[0], b.mul(as_value(row), HALF_BLOCK))

    def column(self, quad: Integer, cell: Integer) -> Value:
        b, within = self.call.b, as_value(cell)
        if self._in_pairs:
            within = b.add(b.mask(within, 1), b.mul(b.mask(within, 2), 4))
        first = b.mul(self.grid_place()[1], 2 if self._in_pairs else QUAD)
        return b.add(first, b.add(b.mul(as_value(quad), BLOCK), within))

    def position(self, row: int, quad: int) -> int:
        block, half = row // 2 * self.quads + quad, row % 2
        return half * self._blocks + block if self._in_pairs else 2 * block + half

    def row_and_quad(self, position: Value) -> tuple[Value, Value]:
        b = self.call.b
        if self._in_pairs:
            half, block = b.quotient(position, self._blocks), b.remainder(position, self._blocks)
        else:
            block, half = b.quotient(position, 2), b.remainder(position, 2)
        return b.add(b.mul(b.quotient(block, self.quads), 2), half), b.remainder(block, self.quads)


class GridLayout(CellLayout):
    """Our own layout, for where a kernel has to ask for coordinates.

    The threads form a grid, which is laid over the tensor's quads again and again. Its shape is the
    one that gives a thread the fewest slots, and then the fewest factors to load.
    """

    def __init__(self, call: TensorCall, height: int, width: int, threads: int) -> None:
        def share(across: int) -> tuple[int, int]:
            return _ceiling(height, threads // across), _ceiling(width, QUAD * across)

        def cost(across: int) -> tuple[int, int]:
            rows, quads = share(across)
            return rows * quads, rows + QUAD * quads

        self._across = min((n for n in range(1, threads + 1) if threads % n == 0), key=cost)
        self._down = threads // self._across
        super().__init__(call, height, width, *share(self._across))

    def _thread(self) -> Value:
        if self._across == self._down == 1:
            return as_value(0)
        thread = self.call.builtin("air.thread_index_in_threadgroup")
        return self.call.b.remainder(thread, self._across * self._down)

    def row(self, row: Integer) -> Value:
        b = self.call.b
        return b.add(b.quotient(self._thread(), self._across), b.mul(as_value(row), self._down))

    def column(self, quad: Integer, cell: Integer) -> Value:
        b = self.call.b
        own = b.add(b.remainder(self._thread(), self._across), b.mul(as_value(quad), self._across))
        return b.add(b.mul(own, QUAD), cell)

    def position(self, row: int, quad: int) -> int:
        return row * self.quads + quad

    def row_and_quad(self, position: Value) -> tuple[Value, Value]:
        b = self.call.b
        return b.quotient(position, self.quads), b.remainder(position, self.quads)


def take_threads(call: TensorCall) -> int:
    """Reads how many threads share the operation: one, or some whole simdgroups."""
    threads = call.number("number of threads")
    if threads != 1 and threads not in range(SIMD_WIDTH, SIMD_WIDTH * SIMD_WIDTH + 1, SIMD_WIDTH):
        call.refuse(f"an operation of {threads} threads")
    return threads


def _lane(call: TensorCall, bits: str) -> Value:
    """Kernels ask for this to find their own cells, in helpers that are not given the argument."""
    return call.b.resize(call.builtin(_LANE), integer(int(bits)), False)


EXPANDERS: Final[dict[str, Expander]] = {r"air\.get_thread_index_in_simdgroup\.i(16|32)": _lane}
