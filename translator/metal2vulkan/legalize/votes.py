"""A vote of the whole threadgroup, which Vulkan has no instruction for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Final

from metal2vulkan.spirv.names import (
    BuiltIn,
    ExecutionModel,
    MemorySemantics,
    Op,
    Scope,
    StorageClass,
)
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import THREADGROUP_ALIGNMENT
from metal2vulkan.spv.nodes import BOOL, U32, Constant, Node, Statement, Ty, Var

_COMMON_LIMITS: Final = (16384, 32768)
"""Bytes of threadgroup memory: the least that a Vulkan device has, and all that Metal has."""
_MAX_THREADS: Final = 1024
"""In one of Metal's threadgroups."""


class Votes(ABC):
    def __init__(self, b: Builder) -> None:
        self.b = b

    @abstractmethod
    def anyone(self, condition: Node) -> Node:
        """Whether `condition` holds in any thread of the threadgroup. All of them must ask."""

    def preparation(self) -> list[Statement]:
        """What must run before the first vote."""
        return []

    def _barrier(self) -> None:
        self.b.control_barrier(Scope.Workgroup, Scope.Workgroup, MemorySemantics.WorkgroupMemory)


def votes_for(b: Builder) -> Votes:
    """Votes by a counter, unless its word would take the kernel past a device's limit."""
    if b.module.model == ExecutionModel.Fragment:
        return _QuadVotes(b)
    sizes = b.module.threadgroup_bytes
    if sum(size + -size % THREADGROUP_ALIGNMENT for size in sizes.values()) in _COMMON_LIMITS:
        for variable in sizes:
            array = variable.type.args[1]
            assert isinstance(array, Ty)
            cell, length = array.args
            if (
                isinstance(cell, Ty)
                and isinstance(length, Constant)
                and length.bits >= _MAX_THREADS
            ):
                return _BorrowingVotes(b, variable, cell)
    return _CountedVotes(b)


class _QuadVotes(Votes):
    """In a fragment function, the threads that run together are those of one quad."""

    def anyone(self, condition: Node) -> Node:
        b = self.b
        for direction in (0, 1):  # Along the row, then down the column.
            operands = b.u32(Scope.Subgroup), condition, b.u32(direction)
            other = b.op(Op.GroupNonUniformQuadSwap, BOOL, *operands)
            condition = b.binary(Op.LogicalOr, condition, other)
        return condition


class _CountedVotes(Votes):
    """Each thread in favour adds one to a counter in threadgroup memory. The answer is whether the
    counter has changed since the last vote. Resetting it instead would take a third barrier."""

    def __init__(self, b: Builder) -> None:
        super().__init__(b)
        self.counter: Node | None = None
        self.last_count = Var(U32)

    def anyone(self, condition: Node) -> Node:
        b = self.b
        if self.counter is None:
            self.counter = b.module.variable(StorageClass.Workgroup, U32)
            b.module.threadgroup_bytes[self.counter] = U32.size
        self._barrier()
        vote = b.select(condition, b.u32(1), 0)
        b.effect(Op.AtomicIAdd, self.counter, b.u32(Scope.Workgroup), b.u32(0), vote, ty=U32)
        self._barrier()
        before, now = b.get(self.last_count), b.load(self.counter)
        b.set(self.last_count, now)
        return b.compare(Op.INotEqual, now, before)

    def preparation(self) -> list[Statement]:
        b = self.b
        statements: list[Statement] = []
        if self.counter is not None:
            with b.inside(statements):
                b.effect(Op.AtomicStore, self.counter, b.u32(Scope.Workgroup), b.u32(0), b.u32(0))
                b.set(self.last_count, b.u32(0))
        return statements


class _BorrowingVotes(Votes):
    """Each thread puts its vote in one cell of the kernel's own `array`, reads the cells until it
    finds one in favour, and puts back what its cell held. Cells may be floats, which have no
    atomics, so the threads cannot share one."""

    def __init__(self, b: Builder, array: Node, cell: Ty) -> None:
        super().__init__(b)
        self.array = array
        self.cell = cell

    def anyone(self, condition: Node) -> Node:
        b, cell = self.b, self.cell
        assert b.module.workgroup_size is not None
        width, height, depth = b.lanes(b.module.workgroup_size)
        own = b.element(
            self.array, cell, b.load(b.module.builtin(BuiltIn.LocalInvocationIndex, U32))
        )
        self._barrier()
        saved = b.load(own)
        b.store(own, b.select(condition, b.const(cell, 1), 0))
        self._barrier()
        found = b.var(b.bits(BOOL, 0))
        with b.count(b.u32(0), b.mul(b.mul(width, height), depth)) as thread:
            vote = b.lane(b.load(b.element(self.array, cell, thread)), 0)
            is_in_favour = b.compare(Op.FOrdEqual if cell.is_float else Op.IEqual, vote, 1)
            b.set(found, is_in_favour)
            b.break_if(is_in_favour)
        self._barrier()
        b.store(own, saved)
        self._barrier()
        return b.get(found)
