"""The passes of this folder, in order."""

from __future__ import annotations

from collections.abc import Mapping

from metal2vulkan.errors import InputError
from metal2vulkan.ir.interface import Enabled
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.meta import ConstantDeclaration, EntryPoint, Symbol
from metal2vulkan.options import ConstantValue
from metal2vulkan.passes.specialize.arguments import check_slots, enabled
from metal2vulkan.passes.specialize.constants import bind_constants
from metal2vulkan.passes.specialize.fold import fold, resolve
from metal2vulkan.passes.specialize.initializer import forward_stores, splice
from metal2vulkan.read.module import Unit


def specialize(
    unit: Unit,
    entry: EntryPoint,
    constants: tuple[ConstantDeclaration, ...],
    given: Mapping[int, ConstantValue],
) -> tuple[tuple[Enabled, ...], tuple[Enabled, ...]]:
    """Changes `unit.function`, and gives the inputs and outputs that remain."""
    function = unit.function
    if sorted(a.position for a in entry.inputs) != list(range(len(function.params))):
        detail = f"it does not describe each of the {len(function.params)} parameters once"
        raise InputError("malformed metadata", f"{entry.name}: {detail}")
    splice(function, unit.initializers, unit.prelude)
    final: dict[Global, Value | None] = {}
    replaced: dict[Value, Value] = {}
    if constants or unit.initializers:
        declared = {unit.globals[constant.symbol.name]: constant for constant in constants}
        replaced = bind_constants(function, declared, given)
        pruned = True
        while pruned:  # A branch less can make a store unconditional.
            loads, stored = forward_stores(function)
            final = {variable: value for variable, value in final.items() if value} | stored
            replaced.update(loads)
            pruned = fold(function, replaced)

    def value_of(symbol: Symbol) -> int | None:
        variable = unit.globals[symbol.name]
        value = final.get(variable, variable.initializer)
        value = value and resolve(value, replaced)
        return (bits_of(value) or 0) if isinstance(value, Const) else None

    inputs = enabled(entry.inputs, value_of)
    check_slots(inputs, function)
    return inputs, enabled(entry.outputs, value_of)
