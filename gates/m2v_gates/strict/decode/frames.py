"""The state of the decoder: what belongs to the whole program, and to one call of a function."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from m2v_gates.reference.runtime.native import NativeSource
from m2v_gates.strict.decode.constants import Globals
from m2v_gates.strict.decode.index import ModuleIndex, Numbered, Words
from m2v_gates.strict.decode.layouts import TypeLayout
from m2v_gates.strict.decode.rows import RowTable
from m2v_gates.strict.images.requests import ImageUses
from m2v_gates.strict.machine import integers
from metal2vulkan.spirv.names import Op

Registers: TypeAlias = tuple[int, ...]
"""Of the scalars of one value."""


class PointerValue(NamedTuple):
    """A pointer, of which the part that is known beforehand has not been added to its register."""

    register: int
    pointee: TypeLayout
    root: int | None = None
    """The variable that it points into, if that is known."""
    offset: int = 0
    flags: int = 0


@dataclass
class Traffic:
    """How the program accesses a variable."""

    is_written: bool = False
    narrowest: int = 8
    """The bytes of the narrowest access."""

    def merged(self, other: Traffic) -> Traffic:
        return Traffic(self.is_written or other.is_written, min(self.narrowest, other.narrowest))


@dataclass
class Decoding:
    """One program in the making."""

    index: ModuleIndex
    globals: Globals
    uniform_scope: int | None
    """The scope in which flow must be uniform for lanes to reconverge. None if they always do, or
    if the module cannot tell."""
    rows: RowTable = field(default_factory=RowTable)
    traffic: dict[int | None, Traffic] = field(default_factory=dict)
    """By variable. None stands for accesses through pointers whose variable is not known."""
    escaped: set[int] = field(default_factory=set)
    """The variables that such pointers may point into."""
    used: dict[int, None] = field(default_factory=dict)
    """The global variables that the code names."""
    undefined: dict[int, Registers] = field(default_factory=dict)
    """The registers of each global `OpUndef` that the code names."""
    products: dict[int, tuple[int, int]] = field(default_factory=dict)
    """The factors of each register that holds a product which may be contracted."""
    own_bytes: int = 0
    tables: bytearray = field(default_factory=bytearray)
    synchronizes: bool = False
    images: ImageUses = field(default_factory=ImageUses)


class CallFrame:
    """The values of one call of a function."""

    def __init__(self, decoding: Decoding, instance: int) -> None:
        self.decoding = decoding
        self.rows = decoding.rows
        self.globals = decoding.globals
        self.types = decoding.globals.types
        self.decorations = decoding.index.decorations
        self.instance = instance
        """The register that tells apart the iterations of the loops around this point."""
        self.pending_acquires: list[tuple[int, int]] = []
        """The kinds and the scope of each memory barrier directly before this point."""
        self.values: dict[int, Registers] = {}
        self.pointers: dict[int, PointerValue] = {}
        self.type_ids: dict[int, int] = {}

    def define(self, words: Words, registers: Iterable[int]) -> None:
        """Gives the result of the instruction with these words its registers."""
        self.values[words[1]] = tuple(registers)
        self.type_ids[words[1]] = words[0]

    def define_pointer(self, words: Words, pointer: PointerValue) -> None:
        self.pointers[words[1]] = pointer
        self.type_ids[words[1]] = words[0]

    def type_id(self, value: int) -> int:
        return self.type_ids.get(value) or self.globals.type_ids[value]

    def layout(self, value: int) -> TypeLayout:
        return self.types.layouts[self.type_id(value)]

    def is_pointer(self, value: int) -> bool:
        return self.layout(value).opcode == Op.TypePointer

    def value(self, value: int) -> Registers:
        if (known := self.values.get(value)) is not None:
            return known
        if value in self.globals.constants:
            self.values[value] = tuple(map(self.rows.constant, self.globals.constants[value]))
            return self.values[value]
        declared = self.globals.declarations.get(value)
        if declared and declared.opcode != Op.Variable:
            return self._partly_undefined(declared)
        pointer = self.pointer(value)
        if pointer.root is not None:
            self.decoding.escaped.add(pointer.root)
        return (self.whole(pointer),)

    def scalar(self, value: int) -> int:
        return self.value(value)[0]

    def _partly_undefined(self, declared: Numbered) -> Registers:
        _, opcode, words = declared
        if opcode != Op.Undef:
            return tuple(register for part in words[2:] for register in self.value(part))
        if words[1] not in self.decoding.undefined:
            count = self.layout(words[1]).count
            self.decoding.undefined[words[1]] = tuple(self.rows.fresh() for _ in range(count))
        return self.decoding.undefined[words[1]]

    def pointer(self, value: int) -> PointerValue:
        if (known := self.pointers.get(value)) is not None:
            return known
        pointee = self.types.pointee(self.type_id(value))
        declared = self.globals.declarations.get(value)
        if declared and declared.opcode == Op.Variable:
            self.decoding.used[value] = None
            return PointerValue(self.rows.constant(0, value), pointee, value)
        return PointerValue(self.scalar(value), pointee)

    def flagged(self, register: int, flags: int) -> int:
        """The register of a pointer with more flags."""
        if not flags:
            return register
        if fixed := self.rows.fixed.get(register):
            return self.rows.constant(fixed.bits | flags, fixed.variable)
        return self.rows.apply(integers.bit_or, 64, register, self.rows.constant(flags))

    def whole(self, pointer: PointerValue) -> int:
        """The register of a pointer with its offset and its flags."""
        register = self.flagged(pointer.register, pointer.flags)
        if not pointer.offset:
            return register
        return self.rows.apply(integers.add, 64, register, self.rows.constant(pointer.offset))

    def columns(self, values: Iterable[int]) -> Iterator[Registers]:
        """The operands of each component of an operation. A scalar goes with every component."""
        operands = [self.value(value) for value in values]
        count = max(map(len, operands))
        return zip(*(each * (count // len(each)) for each in operands), strict=True)

    def each(self, operation: NativeSource, words: Words, values: Words) -> None:
        """Defines a result as an operation on each component of some values."""
        width, to = self.layout(values[0]).width, self.types.layouts[words[0]].width
        apply = self.rows.apply
        self.define(words, [apply(operation, width, *each, to=to) for each in self.columns(values)])


Decode: TypeAlias = Callable[[CallFrame, Words], None]
"""Adds the rows of one instruction, given its words."""
