"""Finds how far into each constant buffer a function reads, where that has a bound.

A uniform buffer has a fixed length, so only such a buffer can become one.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from metal2vulkan.analysis.pointers.facts import Fact, PointerFacts
from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Call, Load, Store
from metal2vulkan.ir.types import CONSTANT
from metal2vulkan.ir.values import Value, bits_of
from metal2vulkan.meta import Field


class ReadExtent(NamedTuple):
    size: int
    """No read ends past this byte."""
    is_declared: bool = False
    """Some offset varies, so the bound is the size of the argument's type."""


def find_read_extents(function: Function, pointers: PointerFacts) -> dict[Root, ReadExtent]:
    """The extent of each buffer in the constant address space that has one.

        constant Params &p;    p.rows, p.strides[i]     sizeof(Params)
        constant int *shape;   shape[0], shape[2]       12 bytes
        constant int *shape;   shape[i]                 none

    A buffer that is written, or that an intrinsic other than a copy accesses, has none.
    """
    buffers = (r for r in pointers.roots if r.kind is RootKind.Buffer and r.space == CONSTANT)
    extents = dict.fromkeys(buffers, ReadExtent(0))
    for pointer, size in _accesses(function):
        fact = pointers.of(pointer)
        for root in fact.roots & extents.keys():
            known, read = extents.pop(root), None if size is None else _extent(root, fact, size)
            if read is not None:
                is_declared = known.is_declared or read.is_declared
                extents[root] = ReadExtent(max(known.size, read.size), is_declared)
    return extents


def _accesses(function: Function) -> Iterator[tuple[Value, int | None]]:
    """Each pointer that memory is accessed through. A plain read comes with its bytes."""
    for instr in function.instructions():
        if isinstance(instr, Load):
            yield instr.args[0], instr.type.size
        elif isinstance(instr, Store):
            yield instr.args[1], None
        elif isinstance(instr, Call):
            effects = instr.callee.effects
            yield from ((instr.args[access.pointer], None) for access in effects.accesses)
            if effects.transfer is Transfer.Copy:
                yield instr.args[0], None
                yield instr.args[1], bits_of(instr.args[2])
            elif effects.transfer is not None:
                yield from ((arg, None) for arg in instr.args if arg.type.is_pointer)


def _extent(root: Root, fact: Fact, size: int) -> ReadExtent | None:
    """That of one read of `size` bytes.

    A varying offset stays within an object that is passed by reference. Programs do index past
    one on purpose, as in `(&first)[i]` or through a last member `data[1]`, so those have no bound.
    """
    if fact.stride == 0:
        return ReadExtent(fact.offset + size) if fact.offset >= 0 else None
    declared = root.argument.number("air.buffer_size") if root.argument else None
    if root.argument is None or declared is None or _ends_in_open_array(root.argument.fields):
        return None
    # The offset is one that the read can have. An array that it indexes has room for a second.
    is_inside = max(fact.offset, fact.offset % fact.stride + fact.stride) + size <= declared
    return ReadExtent(declared, is_declared=True) if is_inside else None


def _ends_in_open_array(fields: Sequence[Field]) -> bool:
    """Whether the last member is an array of one element, C's idiom for one of any length."""
    return bool(fields) and (fields[-1].array_length == 1 or _ends_in_open_array(fields[-1].fields))
