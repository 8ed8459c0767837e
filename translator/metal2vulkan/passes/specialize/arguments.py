"""Decides which arguments exist, and in which slots."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.shader import Enabled
from metal2vulkan.ir.types import THREADGROUP
from metal2vulkan.meta import BUFFER_ROLES, Argument, Symbol

_ADVICE: Final = "give the function constants that decide it"


def enabled(
    arguments: Iterable[Argument], value_of: Callable[[Symbol], int | None]
) -> tuple[Enabled, ...]:
    """The arguments that are not turned off, with their slots. `value_of` gives what the static
    initializer leaves in a global, if that is known."""
    result = []
    for argument in arguments:
        is_on = value_of(argument.predicate) if argument.predicate else 1
        if is_on == 0:
            continue
        operand = argument.slot_operand
        slot = value_of(operand) if isinstance(operand, Symbol) else operand
        if isinstance(operand, Symbol) and slot is None:
            detail = f"{argument.name or argument.role}; {_ADVICE}"
            raise UnsupportedError("slot computed from function constants", detail)
        result.append(Enabled(argument, slot if isinstance(slot, int) else None, is_on is None))
    return tuple(result)


def check_slots(inputs: Iterable[Enabled], function: Function) -> None:
    """Refuses two resources in one slot, which Metal allows when they exclude each other."""
    taken: dict[str, list[tuple[int, Argument]]] = {}
    for argument, slot, _ in inputs:
        if argument.role in ("air.texture", "air.sampler"):
            table = argument.role[4:]
        elif argument.role in BUFFER_ROLES or argument.role.endswith("acceleration_structure"):
            shared = function.params[argument.position].type.space == THREADGROUP
            table = "threadgroup" if shared else "buffer"
        else:
            continue
        if slot is None or slot < 0:
            raise UnsupportedError("resource without a slot", argument.name)
        for start, other in taken.setdefault(table, []):
            if start < slot + argument.slots and slot < start + other.slots:
                detail = f"{other.name} and {argument.name} are both {table}({slot}); {_ADVICE}"
                raise UnsupportedError("shared slot", detail)
        taken[table].append((slot, argument))
