"""Types, as the scalars that they consist of and where those lie in memory.

A type has the layout that its decorations give it. Without them, each part follows the one before
at the next multiple of its scalars' size.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, NamedTuple

from m2v_gates.strict.decode.index import Decorations, ModuleIndex, Words
from m2v_gates.strict.machine.memory import COHERENT, NON_READABLE, NON_WRITABLE
from m2v_gates.strict.rules import NotModelled
from metal2vulkan.spirv import opname
from metal2vulkan.spirv.names import Decoration, Op

_ACCESS_FLAGS: Final[Mapping[int, int]] = {
    Decoration.Coherent: COHERENT,
    Decoration.NonWritable: NON_WRITABLE,
    Decoration.NonReadable: NON_READABLE,
}
"""`Volatile` is not here: it speaks of one invocation's accesses, and makes none coherent."""


def access_flags(decorations: Decorations) -> int:
    """The bits that the decorations of a variable or a member set in a pointer to it."""
    return sum({_ACCESS_FLAGS.get(decoration, 0) for decoration in decorations})


def round_up(size: int, multiple: int) -> int:
    return size + -size % multiple


class Leaf(NamedTuple):
    """One scalar of a type."""

    offset: int
    width: int
    """In bits. A bool has 1, and takes a byte."""
    flags: int
    """The `access_flags` of the members that it lies in."""


class TypePart(NamedTuple):
    """A member or an element."""

    layout: TypeLayout
    offset: int
    first: int
    """The number of its first scalar."""
    flags: int = 0


@dataclass(frozen=True, eq=False)
class TypeLayout:
    opcode: int
    size: int = 0
    alignment: int = 1
    count: int = 0
    """Of its scalars."""
    width: int = 0
    """Of its scalars, unless it is a struct."""
    is_float: bool = False
    element: TypeLayout | None = None
    """Of a vector, a matrix or an array."""
    length: int = 0
    """0 for a runtime array."""
    stride: int = 0
    members: tuple[TypePart, ...] = ()
    is_signed: bool = False
    is_opaque: bool = False
    """Its scalars are handles of images or samplers."""
    image: Words = ()
    """The operands of the `OpTypeImage` that it is or holds."""

    def part(self, index: int) -> TypePart:
        if self.element is None:
            return self.members[index]
        return TypePart(self.element, index * self.stride, index * self.element.count)

    def select(self, path: Iterable[int]) -> slice:
        """The scalars of the part that some indices lead to."""
        layout, first = self, 0
        for index in path:
            part = layout.part(index)
            layout, first = part.layout, first + part.first
        return slice(first, first + layout.count)

    @cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        if self.element is None and self.opcode != Op.TypeStruct:
            return (Leaf(0, self.width, 0),) * self.count
        return tuple(
            Leaf(part.offset + offset, width, part.flags | flags)
            for part in map(self.part, range(self.length or len(self.members)))
            for offset, width, flags in part.layout.leaves
        )


def _scalar(opcode: int, width: int) -> TypeLayout:
    size = -(-width // 8)
    return TypeLayout(opcode, size, size, 1, width, opcode == Op.TypeFloat)


def _repeated(opcode: int, element: TypeLayout, length: int, stride: int) -> TypeLayout:
    return replace(
        element,
        opcode=opcode,
        size=length * stride,
        count=length * element.count,
        element=element,
        length=length,
        stride=stride,
        members=(),
    )


def _with_matrix_stride(layout: TypeLayout, stride: int, is_row_major: bool) -> TypeLayout:
    """A matrix, or an array of them, as the member that holds it lays it out."""
    assert layout.element
    if layout.opcode != Op.TypeMatrix:
        return replace(layout, element=_with_matrix_stride(layout.element, stride, is_row_major))
    column = layout.element
    if not is_row_major:
        return replace(layout, stride=stride, size=stride * layout.length)
    rows = replace(column, stride=stride)
    return replace(layout, element=rows, stride=column.stride, size=stride * column.length)


class TypeTable:
    """The types of a module, by id."""

    def __init__(self, index: ModuleIndex, number: Callable[[int], int]) -> None:
        """`number` gives the value of a constant."""
        self._index = index
        self._number = number
        self.layouts: dict[int, TypeLayout] = {}
        self.pointees: dict[int, int] = {}
        """The id of what each pointer type points to."""

    def add(self, opcode: int, words: Words) -> None:
        self.layouts[words[0]] = self._layout(opcode, words)
        if opcode == Op.TypePointer:
            self.pointees[words[0]] = words[2]

    def pointee(self, pointer_type: int) -> TypeLayout:
        return self.layouts[self.pointees[pointer_type]]

    def array_stride(self, type_id: int, element: TypeLayout) -> int:
        return self._index.decorations[type_id].get(Decoration.ArrayStride, (element.size,))[0]

    def _layout(self, opcode: int, words: Words) -> TypeLayout:
        match opcode:
            case Op.TypeVoid:
                return TypeLayout(opcode)
            case Op.TypeBool:
                return _scalar(opcode, 1)
            case Op.TypeFloat if len(words) > 2:
                raise NotModelled("a float type that is not one of IEEE 754")
            case Op.TypeInt | Op.TypeFloat:
                return replace(_scalar(opcode, words[1]), is_signed=words[2:] == (1,))
            case Op.TypePointer | Op.TypeForwardPointer:
                return _scalar(Op.TypePointer, 64)
            case Op.TypeImage | Op.TypeSampler:
                return replace(_scalar(opcode, 64), is_opaque=True, image=words[1:])
            case Op.TypeSampledImage:
                return _repeated(opcode, self.layouts[words[1]], 2, 8)
            case Op.TypeVector | Op.TypeMatrix:
                element = self.layouts[words[1]]
                return _repeated(opcode, element, words[2], element.size)
            case Op.TypeArray | Op.TypeRuntimeArray:
                element = self.layouts[words[1]]
                length = self._number(words[2]) if opcode == Op.TypeArray else 0
                return _repeated(opcode, element, length, self.array_stride(words[0], element))
            case Op.TypeStruct:
                return self._struct(words[0], words[1:])
        raise NotModelled(opname(opcode))

    def _struct(self, struct: int, member_types: Words) -> TypeLayout:
        members = []
        end, count, alignment = 0, 0, 1
        for number, member_type in enumerate(member_types):
            layout = self.layouts[member_type]
            decorations = self._index.member_decorations[struct, number]
            if stride := decorations.get(Decoration.MatrixStride):
                layout = _with_matrix_stride(layout, stride[0], Decoration.RowMajor in decorations)
            (offset,) = decorations.get(Decoration.Offset, (round_up(end, layout.alignment),))
            members.append(TypePart(layout, offset, count, access_flags(decorations)))
            end = max(end, offset + layout.size)
            count += layout.count
            alignment = max(alignment, layout.alignment)
        size = round_up(end, alignment)
        return TypeLayout(Op.TypeStruct, size, alignment, count, members=tuple(members))
