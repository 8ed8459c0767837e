"""The instructions that move values to and from memory, whichever class they have."""

from __future__ import annotations

from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Call, Instr, Load, Store
from metal2vulkan.ir.types import VOID
from metal2vulkan.ir.values import Value


def is_copy(instr: Instr) -> bool:
    return type(instr) is Call and instr.callee.effects.transfer is Transfer.Copy


def read_pointer(instr: Instr) -> Value | None:
    """The pointer of a load, or of an atomic operation that gives the old value."""
    if type(instr) is Call:
        effects = instr.callee.effects
        is_read = effects.atomic and effects.accesses and instr.type is not VOID
        return instr.args[0] if is_read else None
    return instr.args[0] if type(instr) is Load else None


def stored_value(instr: Instr) -> tuple[Value, Value] | None:
    """The value and the pointer of a store, or of an atomic operation that writes."""
    if type(instr) is Store:
        return instr.args[0], instr.args[1]
    if type(instr) is Call and instr.callee.effects.atomic:
        for pointer, writes, content in instr.callee.effects.accesses[:1]:
            if writes and isinstance(content, int):
                return instr.args[content], instr.args[pointer]
    return None
