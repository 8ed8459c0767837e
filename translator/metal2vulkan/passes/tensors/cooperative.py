"""Cooperative tensors. Each thread keeps its slots as an array, in an object on its stack."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, NamedTuple

from metal2vulkan.ir.ops import Alloca, Unroll
from metal2vulkan.ir.types import I16, I32, I64, Type, array, vector
from metal2vulkan.ir.values import Const, Value, bits_of
from metal2vulkan.passes.tensors.calls import TensorCall
from metal2vulkan.passes.tensors.elements import Element, convert
from metal2vulkan.passes.tensors.layouts import QUAD, CellLayout
from metal2vulkan.passes.tensors.views import BoundedView, Offset

_WHOLE: Final = 0xFFFF
"""The slot whose pointer is the one that an operation takes."""


class Cooperative(NamedTuple):
    layout: CellLayout
    element: Element
    coordinates: Callable[[Value, Value], Sequence[Value]]
    """From a row and a column of the layout to the tensor's indices, innermost first."""

    def size(self) -> Value:
        return Const(I64, self.layout.slots * self.element.type.size)

    def allocate(self) -> Value:
        return self.layout.call.b.put(Alloca(array(self.element.type, self.layout.slots)))

    def load_quad(self, storage: Value, row: int, quad: int) -> Value:
        type = vector(self.element.type, QUAD)
        return self.layout.call.b.load(type, storage, self.layout.position(row, quad) * type.size)

    def store_quad(self, cells: Value, storage: Value, row: int, quad: int) -> None:
        self.layout.call.b.store(cells, storage, self.layout.position(row, quad) * cells.type.size)

    def clear(self, storage: Value) -> None:
        zeros = Const(vector(self.element.type, QUAD), 0)
        for position in range(self.layout.slots // QUAD):
            self.layout.call.b.store(zeros, storage, position * zeros.type.size)

    def is_valid(self, slot: Value) -> Value:
        b, layout = self.layout.call.b, self.layout
        number = b.resize(slot, I32, False)
        return b.all_of([b.is_index(number, layout.slots), layout.holds(*layout.cell(number))])

    def write_coordinates(self, slot: Value, target: Value, index: Element) -> None:
        """Some kernels never ask whether a slot is valid, and only compare its coordinates with the
        size of their output. So a slot with no cell lies far outside any tensor."""
        b, layout = self.layout.call.b, self.layout
        if not index.is_integer:
            layout.call.refuse("coordinates that are not integers")
        row, column = layout.cell(b.resize(slot, I32, False))
        is_valid, far = layout.holds(row, column), 1 << index.type.bits - 2
        for n, coordinate in enumerate(self.coordinates(row, column)):
            value = b.select(is_valid, b.resize(coordinate, index.type, False), far)
            b.store(value, target, n * index.type.size)

    def load(self, storage: Value, memory: BoundedView, stored: Element) -> None:
        """Fills the slots from `memory`, whose elements are of the type `stored`."""
        b = memory.b

        def copy(address: Value, place: Offset) -> None:
            b.store(convert(b, memory.load(place), stored, self.element), address)

        self._for_each_slot(storage, memory, copy)

    def store(self, storage: Value, memory: BoundedView, stored: Element) -> None:
        b = memory.b

        def copy(address: Value, place: Offset) -> None:
            value = b.load(self.element.type, address)
            memory.store(convert(b, value, self.element, stored), place)

        self._for_each_slot(storage, memory, copy)

    def _for_each_slot(
        self, storage: Value, memory: BoundedView, action: Callable[[Value, Offset], None]
    ) -> None:
        b, layout = memory.b, self.layout

        def visit(slot: Value, _: list[Value]) -> list[Value]:
            row, column = layout.cell(slot)
            valid = Offset(Const(I64, 0), layout.holds(row, column))
            place = memory.place(dict(enumerate(self.coordinates(row, column))), valid)
            action(b.element(storage, slot, self.element.type.size), place)
            return []

        b.count(layout.slots, visit, (), Unroll.Full)


def slot_pointer(call: TensorCall, storage: Value, slot: Value, type: Type) -> Value:
    if bits_of(slot) == _WHOLE:
        return storage
    return call.b.element(storage, slot, type.size)


def slot_count(layout: CellLayout) -> Value:
    return Const(I16, layout.slots)
