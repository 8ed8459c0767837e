"""Decides which arguments exist, and in which slots."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from metal2vulkan.analysis.deciding import Deciders
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.shader import Enabled
from metal2vulkan.meta import Argument, Symbol

ValueOf = Callable[[Symbol], int | None]
"""Gives what the static initializer leaves in a global, if that is known."""


def _is_on(argument: Argument, value_of: ValueOf) -> int | None:
    return value_of(argument.predicate) if argument.predicate else 1


def refuse_open_slots(arguments: Iterable[Argument], value_of: ValueOf, deciders: Deciders) -> None:
    """Refuses a slot that depends on an open constant: no specialization can move a binding."""
    computed = [
        (argument, slot)
        for argument in arguments
        if isinstance(slot := argument.slot_operand, Symbol)
        and _is_on(argument, value_of) != 0
        and value_of(slot) is None
    ]
    if computed:
        names = ", ".join(argument.name or argument.role for argument, _ in computed)
        error = UnsupportedError("slot computed from function constants", names)
        raise deciders.blame_globals(error, [slot for _, slot in computed])


def enabled(arguments: Iterable[Argument], value_of: ValueOf) -> tuple[Enabled, ...]:
    """The arguments that are not turned off, with their slots."""
    result = []
    for argument in arguments:
        if (is_on := _is_on(argument, value_of)) != 0:
            operand = argument.slot_operand
            slot = value_of(operand) if isinstance(operand, Symbol) else operand
            result.append(Enabled(argument, slot if isinstance(slot, int) else None, is_on is None))
    return tuple(result)
