"""The functions of `matmul2d`: C = A B or C += A B, with A of m by k and B of k by n."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Final, NamedTuple

from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir.builder import Integer
from metal2vulkan.ir.intrinsics.table import MEET
from metal2vulkan.ir.ops import Relation
from metal2vulkan.ir.types import FLOAT, I8, I16, VOID
from metal2vulkan.ir.values import Value
from metal2vulkan.options import TensorLayout
from metal2vulkan.passes.tensors.calls import Expander, TensorCall
from metal2vulkan.passes.tensors.cooperative import Cooperative, slot_count, slot_pointer
from metal2vulkan.passes.tensors.elements import Element, element_by_name
from metal2vulkan.passes.tensors.layouts import (
    BLOCK,
    CellLayout,
    GridLayout,
    LaneLayout,
    take_threads,
)
from metal2vulkan.passes.tensors.product import Accumulators, Destination, Factor, Stored
from metal2vulkan.passes.tensors.registers import Held
from metal2vulkan.passes.tensors.views import take_memory

_RANK: Final = 2
_FROM_THE_VIEWS: Final = (-1, 0, (1 << 31) - 1)
"""The values of k with which the tensors in memory decide it. SDKs have differed in this."""


class Role(IntEnum):
    Left = 0
    Right = 1
    Destination = 2


class Matmul(NamedTuple):
    """The descriptor."""

    m: int
    n: int
    k: int
    transpose_left: int
    transpose_right: int
    relaxed_precision: int
    """Allows less precision. All products here have full precision."""
    accumulates: int

    def checked(self, call: TensorCall) -> Matmul:
        if min(self.m, self.n) < 1 or self.k < -1 or self.accumulates not in (0, 1):
            call.refuse(f"a product of {self.m} by {self.n} by {self.k}, mode {self.accumulates}")
        return self

    def is_transposed(self, role: Role) -> bool:
        return bool((self.transpose_left, self.transpose_right, False)[role])

    def is_swapped(self, role: Role, call: TensorCall) -> bool:
        """Whether an operand's layout covers its transpose. Under `apple9` transposing changes how
        the operand lies in memory, but not which lane holds a cell."""
        return self.is_transposed(role) and call.layout is TensorLayout.Apple10

    def tensor(self, call: TensorCall, role: Role, element: Element, threads: int) -> Cooperative:
        height, width = ((self.m, self.k), (self.k, self.n), (self.m, self.n))[role]
        if role is not Role.Destination and self.k in _FROM_THE_VIEWS:
            call.refuse("a factor in registers needs a constant k")
        if role is not Role.Destination and threads != SIMD_WIDTH:
            call.refuse("a factor in registers needs an operation of one simdgroup")
        if self.is_swapped(role, call):
            height, width = width, height
        layout: CellLayout
        if threads == SIMD_WIDTH:
            layout = LaneLayout(call, height, width)
        else:
            layout = GridLayout(call, height, width, threads)
        if self.is_transposed(role) == self.is_swapped(role, call):
            return Cooperative(layout, element, lambda row, column: (column, row))
        return Cooperative(layout, element, lambda row, column: (row, column))


class _Operand(NamedTuple):
    """What the first eight operands of a cooperative tensor's function say."""

    call: TensorCall
    role: Role
    matmul: Matmul

    def take_element(self) -> Element:
        """Reads the types of all three operands of the product, and gives this one's."""
        return [self.call.element() for _ in Role][self.role]

    def take_tensor(self) -> Cooperative:
        """Reads those types and the number of threads."""
        return self.tensor(self.take_element(), take_threads(self.call))

    def tensor(self, element: Element, threads: int) -> Cooperative:
        return self.matmul.tensor(self.call, self.role, element, threads)


def _is_first_release(call: TensorCall) -> bool:
    """In macOS 26.0 only the destination could be cooperative. Its functions take no role, and its
    loads and stores do not repeat its type."""
    return "_cooperative_destination_" in call.symbol


def _take_operand(call: TensorCall) -> _Operand:
    role = Role.Destination if _is_first_release(call) else call.number("role")
    if role not in range(len(Role)):
        call.refuse(f"an operand with the role {role}")
    sizes = [call.number("descriptor") for _ in range(3)]
    flags = [call.number("descriptor", I8) for _ in range(3)]
    matmul = Matmul._make([*sizes, *flags, call.number("descriptor")])
    return _Operand(call, Role(role), matmul.checked(call))


def _initialize(call: TensorCall) -> None:
    operand, storage = _take_operand(call), call.pointer()
    operand.take_tensor().clear(storage)


def _slot_pointer(call: TensorCall) -> Value:
    operand, storage, slot = _take_operand(call), call.pointer(), call.take(I16)
    return slot_pointer(call, storage, slot, operand.take_element().type)


def _slot_count(call: TensorCall) -> Value:
    operand, *_ = _take_operand(call), call.pointer(), call.element(), call.element()
    return slot_count(operand.tensor(Element(FLOAT), take_threads(call)).layout)


def _is_valid(call: TensorCall) -> Value:
    operand, _, slot = _take_operand(call), call.pointer(), call.take(I16)
    return operand.take_tensor().is_valid(slot)


def _coordinates(call: TensorCall) -> None:
    operand, _, slot, target = _take_operand(call), call.pointer(), call.take(I16), call.pointer()
    index, threads = call.element(), take_threads(call)
    operand.tensor(operand.take_element(), threads).write_coordinates(slot, target, index)


@contextmanager
def _in_step(layout: CellLayout) -> Iterator[None]:
    """Like any simdgroup function, an operation of one simdgroup orders memory among its lanes."""
    if isinstance(layout, LaneLayout):
        layout.call.b.call(MEET, VOID)
    yield
    if isinstance(layout, LaneLayout):
        layout.call.b.call(MEET, VOID)


def _transfer(call: TensorCall, verb: str, space: str, type_name: str) -> None:
    operand, storage, stored = _take_operand(call), call.pointer(), element_by_name(type_name)
    memory = take_memory(call, _RANK, space, stored.type)
    if verb == "load" and (rank := call.number("rank")) != _RANK:
        call.refuse(f"a tensor of rank {rank}")
    if _is_first_release(call):
        call.element(), call.element()
        tensor = operand.tensor(stored, take_threads(call))
    else:
        tensor = operand.take_tensor()
    with _in_step(tensor.layout):
        (tensor.load if verb == "load" else tensor.store)(storage, memory, stored)


def take_stored(call: TensorCall, rank: int, name: str) -> Stored | Value:
    """Reads the operand that a function's name calls `name`: `dv_f16` is in memory, and for `f16`
    this gives the storage of a cooperative tensor."""
    space, _, type_name = name.rpartition("_")
    if not space:
        return call.pointer()
    element = element_by_name(type_name)
    return Stored(take_memory(call, rank, space, element.type), element)


def destination_of(tensor: Cooperative, operand: Stored | Value) -> Destination:
    if isinstance(operand, Stored):
        return Destination(tensor, tensor.allocate(), operand.memory)
    return Destination(tensor, operand, None)


def _run(call: TensorCall, scope: str | None, *names: str) -> None:
    matmul = Matmul._make(call.descriptor("<3i3Bxi")).checked(call)
    operands = [take_stored(call, _RANK, name) for name in names]
    threads = 1 if scope == "single_thread_" else take_threads(call)

    def tensor(role: Role) -> Cooperative:
        element = element_by_name(names[role].rpartition("_")[2])
        return matmul.tensor(call, role, element, threads)

    def factor(role: Role) -> Stored | Held:
        if isinstance(operand := operands[role], Stored):
            return operand
        held = tensor(role)
        assert isinstance(held.layout, LaneLayout)
        return Held(held, held.layout, operand, matmul.is_swapped(role, call))

    destination = destination_of(tensor(Role.Destination), operands[Role.Destination])
    left, right = factor(Role.Left), factor(Role.Right)
    with _in_step(destination.tensor.layout):
        _multiply(matmul, left, right, destination)


def _multiply(matmul: Matmul, left: Stored | Held, right: Stored | Held, to: Destination) -> None:
    layout = to.tensor.layout
    sums = Accumulators(to, bool(matmul.accumulates))
    # In memory, axis 0 runs along a row.
    left_axis = int(matmul.is_transposed(Role.Left))
    right_axis = int(not matmul.is_transposed(Role.Right))

    def rows(block: int) -> Factor:
        if isinstance(left, Stored):
            places = left.row_places(layout, lambda row: {1 - left_axis: row})
            return left.rows(sums, places, left_axis, block * BLOCK)
        assert isinstance(layout, LaneLayout)
        return left.rows(sums, layout, block)

    def quads(block: int) -> Factor:
        if isinstance(right, Stored):
            places = right.column_places(layout, 1 - right_axis)
            return right.quads(sums, places, right_axis, block * BLOCK)
        assert isinstance(layout, LaneLayout)
        return right.quads(sums, layout, block)

    if isinstance(left, Stored) and isinstance(right, Stored):
        depth: Integer = matmul.k
        if matmul.k in _FROM_THE_VIEWS:
            first, second = left.memory.length(left_axis), right.memory.length(right_axis)
            depth = sums.b.select(sums.b.compare(first, Relation.Less, second, True), first, second)
        sums.add_products(depth, rows(0), quads(0))
    else:
        for block, start in enumerate(range(0, matmul.k, BLOCK)):
            sums.add_products(min(BLOCK, matmul.k - start), rows(block), quads(block))
    sums.finish()


OPERAND_NAME: Final = r"((?:dv_|tg_)?[a-z]+\d*)"
_PREFIX: Final = "__tensorops_impl_matmul2d_op_"
_OF_TENSOR: Final = _PREFIX + "cooperative_(?:tensor|destination|destination_tensor)_"
EXPANDERS: Final[dict[str, Expander]] = {
    _OF_TENSOR + "data_size": lambda call: _take_operand(call).take_tensor().size(),
    _OF_TENSOR + "init": _initialize,
    _OF_TENSOR + "get_element_pointer": _slot_pointer,
    _OF_TENSOR + "num_elements": _slot_count,
    _OF_TENSOR + "is_valid_element": _is_valid,
    _OF_TENSOR + "get_coordinate": _coordinates,
    _OF_TENSOR + r"(load|store)_(dv|tg)_(\w+)": _transfer,
    _PREFIX + "run_(cooperative_|single_thread_)?" + "_".join([OPERAND_NAME] * 3): _run,
}
