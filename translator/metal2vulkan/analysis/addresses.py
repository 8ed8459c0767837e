"""Finds the buffers whose real addresses a result depends on.

A host may bind one buffer to two arguments, or two overlapping ranges of it. llama.cpp marks an
absent tensor in that way:

    mask = src1 != src0 ? src1 : nullptr

A descriptor does not tell a module where its buffer lies, so such buffers must be reached by
address. Pointers into one argument compare by their offsets, and need none.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.types import CONSTANT
from metal2vulkan.ir.values import Const, Param, Value
from metal2vulkan.options import TransformOptions

_SAME_OBJECT: Final = (ops.GetElementPtr, ops.AddrSpaceCast, ops.PtrToInt)
"""Their result lies in the object of their first operand."""


def may_overlap(root: Root, options: TransformOptions) -> bool:
    """Whether the bytes of a buffer may be written through another argument.

    Apple's compiler marks nearly every buffer as free of that, yet hosts do work in place.
    """
    return options.in_place or not isinstance(root.source, Param) or root.source.may_alias


def overlapping_buffers(
    pointers: PointerFacts, located: frozenset[Root], options: TransformOptions
) -> set[Root]:
    """The buffers whose bytes a store to any other of them may change. A shader that asks where a
    buffer is `located` expects that, whatever the compiler promises."""
    return {
        root
        for root in pointers.roots
        if root.kind in (RootKind.Buffer, RootKind.Address)
        if root in located or may_overlap(root, options)
        if root.space != CONSTANT or options.in_place
    }


def find_located_buffers(
    function: Function, pointers: PointerFacts, options: TransformOptions
) -> frozenset[Root]:
    """The buffers that are compared with another buffer, or with an address from the host."""
    located: set[Root] = set()
    for instr, operands in _relations(function, pointers):
        sides = [_buffers(pointers, operand) for operand in operands]
        buffers = set[Root]().union(*sides)
        if any(_is_plain_number(operand, pointers) for operand in operands):
            located |= buffers
        elif len(buffers) > 1 and not options.distinct_buffers and not _one_object(operands):
            if isinstance(instr, ops.Call):  # The order of the buffers says which way to copy.
                matters = all(any(may_overlap(root, options) for root in side) for side in sides)
            else:  # An integer may hold bits of both, as `(a ^ b) == 0` does.
                matters = all(sides) or not operands[0].type.holds_pointer
            if matters:
                located |= buffers
    return frozenset(located)


def _relations(
    function: Function, pointers: PointerFacts
) -> Iterator[tuple[ops.Instr, Sequence[Value]]]:
    """Each instruction that makes a plain value of where its operands point, with those."""
    facts = pointers.facts.keys()
    for block in function.blocks:
        for instr in block.body:
            if type(instr) is ops.IntCompare:
                if not facts.isdisjoint(instr.args):
                    yield instr, instr.args
            elif type(instr) is ops.IntBinary:
                if instr.op is ops.IntOp.Sub and all(arg in facts for arg in instr.args):
                    yield instr, instr.args
            elif type(instr) is ops.Call and instr.callee.effects.overlaps:
                yield instr, instr.args[:2]
        if type(block.end) is ops.Switch and block.end.args[0] in facts:
            yield block.end, block.end.args


def _buffers(pointers: PointerFacts, value: Value) -> set[Root]:
    return {root for root in pointers.roots_of(value) if root.kind is RootKind.Buffer}


def _is_plain_number(value: Value, pointers: PointerFacts) -> bool:
    """Whether it is a number that no pointer gave, which the host may have made of an address."""
    return pointers.fact(value) is None and not isinstance(value, Const)


def _one_object(operands: Sequence[Value]) -> bool:
    """Whether all are offsets from one pointer, whichever buffer that has at run time."""
    seen: set[Value] = set()
    bases: set[Value] = set()
    pending = list(operands)
    while pending and len(bases) < 2:
        if (value := pending.pop()) not in seen:
            seen.add(value)
            if isinstance(value, _SAME_OBJECT):
                pending.append(value.args[0])
            elif isinstance(value, ops.Phi):
                pending += value.args
            else:
                bases.add(value)
    return len(bases) == 1 and next(iter(bases)).type.is_pointer
