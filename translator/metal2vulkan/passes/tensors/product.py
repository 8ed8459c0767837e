"""The loop of multiplications that a matrix product and a convolution share.

    for k in range(depth):
        sums[row][quad] += left(row, k) * right(k, quad)      for each row and quad of the thread

The sums stay in registers, in single precision or as 32-bit integers, and are rounded once at the
end. The loop is not unrolled: real kernels hold dozens of products.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from metal2vulkan.ir.builder import Integer
from metal2vulkan.ir.ops import Unroll
from metal2vulkan.ir.types import FLOAT, I32, vector
from metal2vulkan.ir.values import Const, Value
from metal2vulkan.passes.tensors.cooperative import Cooperative
from metal2vulkan.passes.tensors.elements import Element, convert
from metal2vulkan.passes.tensors.layouts import QUAD, CellLayout
from metal2vulkan.passes.tensors.views import BoundedView, Offset

Factor: TypeAlias = Callable[[Value], list[Value]]
"""For one k, a vector of four for each of the thread's rows (one value four times) or for each of
its quads, in the type of the sums."""


class Destination(NamedTuple):
    tensor: Cooperative
    storage: Value
    memory: BoundedView | None
    """Where the result goes, if not into `storage` for good."""


class Accumulators:
    """The cells of the result that this thread works out."""

    def __init__(self, destination: Destination, accumulates: bool) -> None:
        self._destination = destination
        tensor, storage, memory = destination
        layout = tensor.layout
        self.b = layout.call.b
        self.element = Element(I32 if tensor.element.is_integer else FLOAT)
        self._quads = [(row, quad) for row in range(layout.rows) for quad in range(layout.quads)]
        self.values: list[Value] = [Const(vector(self.element.type, QUAD), 0)] * len(self._quads)
        if accumulates:
            if memory:
                tensor.load(storage, memory, tensor.element)
            old = [tensor.load_quad(storage, row, quad) for row, quad in self._quads]
            self.values = [convert(self.b, cells, tensor.element, self.element) for cells in old]

    def repeat(self, trips: Integer, body: Callable[[Value], None]) -> None:
        """Runs `body(i)` for each i below `trips`. The body may add to the sums."""

        def trip(index: Value, values: list[Value]) -> list[Value]:
            self.values = values
            body(index)
            return self.values

        self.values = self.b.count(trips, trip, self.values, Unroll.Never)

    def add_products(self, depth: Integer, left: Factor, right: Factor) -> None:
        def step(k: Value) -> None:
            rows, quads = left(k), right(k)
            self.values = [
                self._multiply_add(rows[row], quads[quad], total)
                for (row, quad), total in zip(self._quads, self.values, strict=True)
            ]

        self.repeat(depth, step)

    def _multiply_add(self, left: Value, right: Value, total: Value) -> Value:
        if self.element.is_integer:
            return self.b.add(self.b.mul(left, right), total)
        return self.b.call("llvm.fmuladd", total.type, left, right, total)

    def finish(self) -> None:
        tensor, storage, memory = self._destination
        for (row, quad), total in zip(self._quads, self.values, strict=True):
            cells = convert(self.b, total, self.element, tensor.element)
            tensor.store_quad(cells, storage, row, quad)
        if memory:
            tensor.store(storage, memory, tensor.element)


class Stored(NamedTuple):
    """A factor that lies in memory. Every thread loads what it needs."""

    memory: BoundedView
    element: Element

    def rows(
        self, sums: Accumulators, places: Sequence[Offset], axis: int, first: int = 0
    ) -> Factor:
        """`places` has one for each row. k, which counts from `first`, runs along `axis`."""

        def fetch(k: Value) -> list[Value]:
            cells = self._load(sums, places, axis, sums.b.add(k, first))
            return [sums.b.splat(cell, 0, QUAD) for cell in cells]

        return fetch

    def quads(
        self, sums: Accumulators, places: Sequence[Offset], axis: int, first: int = 0
    ) -> Factor:
        """The same, with a place for each cell of each quad."""

        def fetch(k: Value) -> list[Value]:
            cells = self._load(sums, places, axis, sums.b.add(k, first))
            return [sums.b.vector(cells[n : n + QUAD]) for n in range(0, len(cells), QUAD)]

        return fetch

    def row_places(
        self, layout: CellLayout, indices: Callable[[Value], dict[int, Value]]
    ) -> list[Offset]:
        """`indices` takes a row of the result, and gives the indices that go with it here."""
        rows = [layout.row(row) for row in range(layout.rows)]
        return [self._place(indices(row), row, layout.height) for row in rows]

    def column_places(self, layout: CellLayout, axis: int) -> list[Offset]:
        columns = [layout.column(q, cell) for q in range(layout.quads) for cell in range(QUAD)]
        return [self._place({axis: column}, column, layout.width) for column in columns]

    def _place(self, indices: dict[int, Value], index: Value, length: int) -> Offset:
        """Nothing is loaded for a row or a column past the end of the result: other threads may be
        writing there."""
        b = self.memory.b
        offset, is_inside = self.memory.place(indices)
        return Offset(offset, b.all_of([is_inside, b.is_index(index, length)]))

    def _load(
        self, sums: Accumulators, places: Sequence[Offset], axis: int, k: Value
    ) -> list[Value]:
        along = self.memory.place({axis: k})
        cells = [self.memory.load(place, along) for place in places]
        return [convert(sums.b, cell, self.element, sums.element) for cell in cells]
