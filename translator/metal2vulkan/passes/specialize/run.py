"""Runs the passes of this folder until they change nothing."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from metal2vulkan.ir.function import resolve
from metal2vulkan.ir.shader import Enabled, Shader
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.meta import Symbol
from metal2vulkan.options import ConstantValue
from metal2vulkan.passes.specialize.arguments import check_slots, enabled
from metal2vulkan.passes.specialize.constants import bind_constants
from metal2vulkan.passes.specialize.empty_loops import decide_empty_loops
from metal2vulkan.passes.specialize.fold import fold
from metal2vulkan.passes.specialize.forward import forward_stores


def specialize(
    shader: Shader, given: Mapping[int, ConstantValue], check: Callable[[str], None]
) -> tuple[tuple[Enabled, ...], tuple[Enabled, ...]]:
    """Rewrites the function for the `given` constants. Returns the inputs and outputs that remain.

    `check` is called with the name of each pass that has run.
    """
    final = _propagate(shader, given, check) if shader.constants or shader.has_initializer else {}
    if decide_empty_loops(shader.function):
        replacements = fold(shader.function).replacements
        final = {name: value and resolve(value, replacements) for name, value in final.items()}
        check("empty loops")

    def value_of(symbol: Symbol) -> int | None:
        variable = shader.globals[symbol.name]
        value = final.get(variable, variable.initializer)
        return (bits_of(value) or 0) if isinstance(value, Const) else None

    inputs = enabled(shader.entry.inputs, value_of)
    check_slots(inputs, shader.function)
    return inputs, enabled(shader.entry.outputs, value_of)


def _propagate(
    shader: Shader, given: Mapping[int, ConstantValue], check: Callable[[str], None]
) -> dict[Global, Value | None]:
    """Returns what the initializer leaves in each global, with None for what is not known."""
    bind_constants(shader, given)
    check("bind constants")
    final: dict[Global, Value | None] = {}
    while True:
        # A global that stayed in memory is looked at again, so only known values carry over.
        known = {variable: value for variable, value in final.items() if value}
        stored = known | forward_stores(shader.function)
        check("forward stores")
        replacements, pruned = fold(shader.function)
        check("fold")
        final = {name: value and resolve(value, replacements) for name, value in stored.items()}
        if not pruned:  # Only a branch less can make another store unconditional.
            return final
