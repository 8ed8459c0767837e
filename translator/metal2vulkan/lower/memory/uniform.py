"""Uniform buffers, which hold the same bytes as the storage buffers that they stand in for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, NamedTuple

from metal2vulkan.lower.memory.cells import Cells
from metal2vulkan.lower.memory.pointers import LoweredPointer, cell_index, moved
from metal2vulkan.spirv.names import Decoration, Op, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U32, Node, vec

VECTOR: Final = vec(U32, 4)
"""Without a feature, a uniform buffer is laid out by std140, where an array's stride is a multiple
of 16 bytes. So an array of these is the one form that has no gaps."""


class DescriptorPlan(NamedTuple):
    """The bindings that are no storage buffers, since the device has too few of those."""

    uniform: Mapping[int, int] = {}
    """The bytes of each uniform buffer, by binding. Each is a multiple of 16."""
    dropped: frozenset[int] = frozenset()
    """The bindings of unused buffers that are not declared at all."""


class UniformCells(Cells):
    """The words of a uniform buffer of `size` bytes, which this declares."""

    def __init__(self, b: Builder, size: int, descriptor_set: int, binding: int) -> None:
        super().__init__(b, U32, None)
        module = b.module
        length, stride = b.u32(size // VECTOR.size), (Decoration.ArrayStride, VECTOR.size)
        array = module.type(Op.TypeArray, VECTOR, length, decorations=(stride,))
        self.variable = module.buffer(StorageClass.Uniform, array, descriptor_set, binding)
        module.uniform.add(self.variable)
        module.kept.append(self.variable)

    def at(self, pointer: LoweredPointer, count: int) -> list[Node]:
        return [self._word_at(moved(pointer, n * U32.size)) for n in range(count)]

    def _word_at(self, pointer: LoweredPointer) -> Node:
        b = self.b
        if pointer.index is None or pointer.scale % VECTOR.size == 0:
            lane: Node = b.u32(pointer.offset % VECTOR.size // U32.size)
        else:
            lane = b.binary(Op.BitwiseAnd, cell_index(b, pointer, U32.size), VECTOR.lanes - 1)
        return b.element(self.variable, U32, b.u32(0), cell_index(b, pointer, VECTOR.size), lane)
