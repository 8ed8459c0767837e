"""Runs the passes of this folder until they change nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from metal2vulkan.analysis.deciding import Deciders
from metal2vulkan.ir.function import resolve
from metal2vulkan.ir.shader import Enabled, Shader, SharedSlots
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.meta import Symbol
from metal2vulkan.options import TransformOptions
from metal2vulkan.passes.specialize.arguments import enabled, refuse_open_slots
from metal2vulkan.passes.specialize.constants import bind_constants
from metal2vulkan.passes.specialize.empty_loops import decide_empty_loops
from metal2vulkan.passes.specialize.fold import fold
from metal2vulkan.passes.specialize.forward import forward_stores
from metal2vulkan.passes.specialize.slots import share_slots


class Specialized(NamedTuple):
    """What remains of the interface once the given constants are folded."""

    inputs: tuple[Enabled, ...]
    outputs: tuple[Enabled, ...]
    shared: SharedSlots
    deciders: Deciders


def specialize(
    shader: Shader, options: TransformOptions, check: Callable[[str], None]
) -> Specialized:
    """Rewrites the function for the constants that `options` gives.

    `check` is called with the name of each pass that has run.
    """
    has_values = shader.constants or shader.has_initializer
    final = _propagate(shader, options, check) if has_values else {}
    if decide_empty_loops(shader.function):
        replacements = fold(shader.function).replacements
        final = {name: value and resolve(value, replacements) for name, value in final.items()}
        check("empty loops")

    def content(symbol: Symbol) -> Value:
        variable = shader.globals[symbol.name]
        return final.get(variable, variable.initializer) or variable

    def value_of(symbol: Symbol) -> int | None:
        value = content(symbol)
        return (bits_of(value) or 0) if isinstance(value, Const) else None

    entry, deciders = shader.entry, Deciders(shader, content)
    refuse_open_slots((*entry.inputs, *entry.outputs), value_of, deciders)
    inputs, outputs = enabled(entry.inputs, value_of), enabled(entry.outputs, value_of)
    shared = share_slots(shader, inputs, outputs, options, deciders)
    return Specialized(inputs, outputs, shared, deciders)


def _propagate(
    shader: Shader, options: TransformOptions, check: Callable[[str], None]
) -> dict[Global, Value | None]:
    """Returns what the initializer leaves in each global, with None for what is not known."""
    bind_constants(shader, options)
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
