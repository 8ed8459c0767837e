"""Takes the fields of objects on the stack out of memory.

    store %extent, %view + 24
    ...                            ->      ... %extent ...
    ... load %view + 24 ...

LLVM has done this for most objects. This serves the variables that a pass adds, and the views of
tensors, whose addresses went into calls.
"""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Alloca, Call, GetElementPtr, Instr, Load, Phi, Store
from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Const, Value, bits_of


class _Field(NamedTuple):
    owner: Value
    offset: int
    size: int
    type: Type | None
    """None for the bytes that a copy, a fill or a volatile access touches."""

    def overlaps(self, other: _Field) -> bool:
        return self.offset < other.offset + other.size and other.offset < self.offset + self.size


def promote_fields(function: Function) -> None:
    """A field stays in memory if it overlaps another, or if its object is indexed by a variable or
    its address escapes. The phis that this adds may be trivial: `fold` removes those."""
    fields = _find_fields(function)
    if not fields:
        return
    predecessors = function.predecessors()
    stored: dict[tuple[Block, _Field], Value] = {}
    """What each block leaves in a field that it writes."""
    replacements: dict[Value, Value] = {}
    unknown: list[tuple[Instr, Block]] = []
    for block in function.blocks:
        for instr in block.body:
            if (field := fields.get(instr)) is None:
                continue
            if type(instr) is Store:
                stored[block, field] = instr.args[0]
            elif (block, field) in stored:
                replacements[instr] = stored[block, field]
            else:
                unknown.append((instr, block))
        block.body = [instr for instr in block.body if instr not in fields]

    entering: dict[tuple[Block, _Field], Value] = {}
    unfilled: list[tuple[Phi, _Field]] = []

    def on_entry(block: Block, field: _Field) -> Value:
        assert field.type is not None
        while len(sources := predecessors[block]) == 1:
            block = sources[0]
            if (block, field) in stored:
                return stored[block, field]
        if not sources:
            return Const(field.type, None)
        if (block, field) not in entering:
            phi = entering[block, field] = Phi(field.type, [], list(dict.fromkeys(sources)))
            block.phis.append(phi)
            unfilled.append((phi, field))
        return entering[block, field]

    for load, block in unknown:
        replacements[load] = on_entry(block, fields[load])
    while unfilled:
        phi, field = unfilled.pop()
        phi.args = [
            stored.get((source, field)) or on_entry(source, field) for source in phi.sources
        ]
    function.replace(replacements)


def base_and_offset(pointer: Value) -> tuple[Value, int]:
    """`pointer` as another one plus a constant number of bytes."""
    offset = 0
    while type(pointer) is GetElementPtr and not pointer.scales:
        offset += pointer.offset
        pointer = pointer.args[0]
    return pointer, offset


def _find_fields(function: Function) -> dict[Instr, _Field]:
    """The field of each load and store that can go."""
    accesses: dict[Instr, _Field] = {}
    touched: dict[Value, set[_Field]] = {}
    escaped: set[Value] = set()
    for instr in function.instructions():
        if type(instr) is GetElementPtr and not instr.scales:
            continue
        for position, arg in enumerate(instr.args):
            owner, offset = base_and_offset(arg)
            if type(owner) is not Alloca:
                continue
            field = _accessed(instr, position, owner, offset)
            if field is None:
                escaped.add(owner)
                continue
            touched.setdefault(owner, set()).add(field)
            if field.type:
                accesses[instr] = field
    apart = {
        field
        for owner, fields in touched.items()
        if owner not in escaped
        for field in fields
        if not any(field.overlaps(other) for other in fields if other != field)
    }
    return {instr: field for instr, field in accesses.items() if field in apart}


def _accessed(instr: Instr, position: int, owner: Value, offset: int) -> _Field | None:
    """The bytes that `instr` accesses through its operand at `position`, if that is all it does."""
    if type(instr) is Load or (type(instr) is Store and position == 1):
        held = instr.type if type(instr) is Load else instr.args[0].type
        return _Field(owner, offset, held.size, None if instr.is_volatile else held)
    if type(instr) is Call and instr.callee.effects.transfer in (Transfer.Copy, Transfer.Fill):
        length = bits_of(instr.args[2])
        return None if length is None else _Field(owner, offset, length, None)
    return None
