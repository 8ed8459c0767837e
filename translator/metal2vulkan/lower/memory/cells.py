"""An array of cells of one type, through which values of any type are loaded and stored."""

from __future__ import annotations

from math import gcd
from typing import Final

from metal2vulkan.lower.memory.pointers import LoweredPointer, byte_offset, cell_index, moved
from metal2vulkan.spirv.names import Capability, Decoration, MemoryAccess, Op, StorageClass
from metal2vulkan.spv.bits import join, split
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U32, UINT, Constant, Node, Ty

ROW: Final = 1 << 14
"""Cells in one row of a table that is too long for one `OpConstantComposite`."""


def shift_in_word(b: Builder, pointer: LoweredPointer) -> Node:
    """The bit of its word at which `pointer` starts."""
    if pointer.index is None or pointer.scale % 4 == 0:
        return b.u32(pointer.offset % 4 * 8)
    return b.mul(b.binary(Op.BitwiseAnd, b.resize(byte_offset(b, pointer), U32), 3), 8)


class Cells:
    """Splits each access into those of whole cells. An access to part of a cell takes shifts and
    masks, and occurs only where cells are 32-bit words."""

    def __init__(self, b: Builder, cell: Ty, scope: int | None) -> None:
        self.b = b
        self.cell = cell
        self.scope = scope
        """Of the threads that share it; None for one thread's own."""
        self.states_alignment = False
        self.is_volatile = False
        """Whether a driver must make each access, and may not reuse an earlier one's value."""
        self.may_change = scope is not None
        """Whether another thread may write it."""

    def at(self, pointer: LoweredPointer, count: int) -> list[Node]:
        """Pointers to the cell that `pointer` lies in, and to those after it."""
        raise NotImplementedError

    @property
    def operands(self) -> tuple[int, ...]:
        """The memory operands of a load or a store."""
        mask = MemoryAccess.Volatile if self.is_volatile else 0
        if self.states_alignment:
            return mask | MemoryAccess.Aligned, self.cell.size
        return (mask,) if mask else ()

    def _read(self, cell: Node) -> Node:
        return self.b.op(Op.Load, self.cell, cell, *self.operands)

    def _write(self, cell: Node, value: Node) -> None:
        self.b.effect(Op.Store, cell, value, *self.operands)

    def load(self, pointer: LoweredPointer, ty: Ty, align: int) -> Node:
        b, unit = self.b, self.cell.size
        if ty is self.cell and align >= unit:
            return self._read(self.at(pointer, 1)[0])
        piece = gcd(align, ty.size, unit)
        if piece == unit:
            return join(b, [self._read(cell) for cell in self.at(pointer, ty.size // unit)], ty)
        parts = []
        for start in range(0, ty.size, piece):
            place = moved(pointer, start)
            word = self._load_word(place)
            parts.append(
                b.resize(
                    b.binary(Op.ShiftRightLogical, word, shift_in_word(b, place)), UINT[8 * piece]
                )
            )
        return join(b, parts, ty)

    def store(self, pointer: LoweredPointer, value: Node, align: int) -> None:
        ty, unit = value.type, self.cell.size
        if ty is self.cell and align >= unit:
            self._write(self.at(pointer, 1)[0], value)
            return
        piece = gcd(align, ty.size, unit)
        if piece == unit:
            parts = split(self.b, value, self.cell)
            for cell, part in zip(self.at(pointer, len(parts)), parts, strict=True):
                self._write(cell, part)
            return
        for n, part in enumerate(split(self.b, value, UINT[8 * piece])):
            self._store_in_word(moved(pointer, n * piece), part)

    def _load_word(self, pointer: LoweredPointer) -> Node:
        """The word around a byte or two. Other threads may be storing to the rest of it, and only
        an atomic load does not race with them."""
        b, cell = self.b, self.at(pointer, 1)[0]
        if self.scope is None or not self.may_change or pointer.is_fixed:
            return self._read(cell)
        return b.op(Op.AtomicLoad, U32, cell, b.u32(self.scope), b.u32(0))

    def _store_in_word(self, pointer: LoweredPointer, part: Node) -> None:
        """Stores a byte or two, and leaves the rest of their word as it is."""
        b = self.b
        cell = self.at(pointer, 1)[0]
        shift, mask = shift_in_word(b, pointer), (1 << part.type.bits) - 1
        bits = b.binary(Op.ShiftLeftLogical, b.resize(part, U32), shift)
        if isinstance(shift, Constant):
            others: Node = b.u32(~(mask << shift.bits))
        else:
            others = b.op(Op.Not, U32, b.binary(Op.ShiftLeftLogical, b.u32(mask), shift))
        if self.scope is None:
            kept = b.binary(Op.BitwiseAnd, self._read(cell), others)
            self._write(cell, b.binary(Op.BitwiseOr, kept, bits))
            return
        # Other threads own the other bytes. Only bits that change are cleared, so threads that
        # all store one value never show another in between.
        order = b.u32(self.scope), b.u32(0)
        b.effect(Op.AtomicAnd, cell, *order, b.binary(Op.BitwiseOr, others, bits), ty=U32)
        b.effect(Op.AtomicOr, cell, *order, bits, ty=U32)


class ArrayCells(Cells):
    """Cells in a variable. The indices `path` lead from the variable to the array."""

    def __init__(
        self,
        b: Builder,
        cell: Ty,
        scope: int | None,
        variable: Node,
        *path: Node,
        rows: bool = False,
    ) -> None:
        super().__init__(b, cell, scope)
        self.variable = variable
        self.path = path
        self.rows = rows
        storage = variable.args[0]
        assert isinstance(storage, int)
        self.pointer_type = b.module.pointer(storage, cell)

    def at(self, pointer: LoweredPointer, count: int) -> list[Node]:
        b = self.b
        first = cell_index(b, pointer, self.cell.size)
        cells = []
        for n in range(count):
            index = b.add(first, n) if n else first
            steps = (
                [b.binary(op, index, ROW) for op in (Op.UDiv, Op.UMod)] if self.rows else [index]
            )
            cells.append(b.op(Op.AccessChain, self.pointer_type, self.variable, *self.path, *steps))
        return cells


class AddressCells(Cells):
    """Cells anywhere in device memory, reached by address."""

    def __init__(self, b: Builder, cell: Ty, scope: int, coherent: bool) -> None:
        super().__init__(b, cell, scope)
        self.states_alignment = True
        self.pointer_type = b.module.pointer(StorageClass.PhysicalStorageBuffer, cell)
        self.coherent_type: Ty | None = None
        """A pointer to a struct of one cell. An address has no variable that could be `Coherent`,
        but a member can be."""
        if coherent:
            members = (0, Decoration.Offset, 0), (0, Decoration.Coherent)
            block = b.module.type(
                Op.TypeStruct, cell, decorations=((Decoration.Block,),), members=members
            )
            self.coherent_type = b.module.pointer(StorageClass.PhysicalStorageBuffer, block)
        self.masks = False
        """Whether pointers may lie inside a cell."""
        b.module.require(Capability.PhysicalStorageBufferAddresses, self.pointer_type)

    def at(self, pointer: LoweredPointer, count: int) -> list[Node]:
        b, size = self.b, self.cell.size
        address = byte_offset(b, pointer)
        if self.masks:
            address = b.binary(Op.BitwiseAnd, address, -size)
        return [self._cell_at(b.add(address, n * size), pointer.is_fixed) for n in range(count)]

    def _cell_at(self, address: Node, is_fixed: bool) -> Node:
        b = self.b
        if self.coherent_type and not is_fixed:
            block = b.op(Op.ConvertUToPtr, self.coherent_type, address)
            return b.element(block, self.cell, b.u32(0))
        cell = b.op(Op.ConvertUToPtr, self.pointer_type, address)
        if is_fixed:
            b.module.uniform.add(cell)
        return cell
