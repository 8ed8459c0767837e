"""Finds by trial the function constants that remove a refusal which has no one place as its cause.

`analysis.deciding` covers those that come from an argument or an instruction.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from metal2vulkan.errors import DecidingConstant, TranslationError
from metal2vulkan.meta import ConstantDeclaration
from metal2vulkan.options import ConstantValue, TransformOptions


def constants_that_help(
    declared: Iterable[ConstantDeclaration],
    options: TransformOptions,
    attempt: Callable[[TransformOptions], object],
) -> list[DecidingConstant]:
    """Gives every open constant 0, or else 1. If `attempt` then succeeds, returns those of them
    that it cannot do without."""
    given = dict(options.constants)
    undecided = [constant for constant in declared if constant.number not in given]

    def succeeds(constants: list[ConstantDeclaration], number: int) -> bool:
        values = {constant.number: _filled(constant, number) for constant in constants}
        try:
            attempt(replace(options, constants=given | values))
        except TranslationError:
            return False
        return True

    for number in (0, 1):
        if undecided and succeeds(undecided, number):
            needed = undecided
            for constant in undecided:
                others = [other for other in needed if other is not constant]
                needed = others if others and succeeds(others, number) else needed
            return [DecidingConstant(constant.number, constant.name) for constant in needed]
    return []


def _filled(constant: ConstantDeclaration, number: int) -> ConstantValue:
    lanes = constant.type_name[-1:]
    return (number,) * int(lanes) if lanes in ("2", "3", "4") else number
