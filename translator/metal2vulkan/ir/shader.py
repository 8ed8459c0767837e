"""An entry point's function, together with what the module says about it."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.ir.function import Function
from metal2vulkan.ir.values import Global, Value
from metal2vulkan.meta import Argument, ConstantDeclaration, EntryPoint
from metal2vulkan.reflect import Alternative


class Shader(NamedTuple):
    """A fresh copy of all that one entry point needs, for the passes to change."""

    entry: EntryPoint
    function: Function
    """The module's static initializers, if it has any, and then the entry point."""
    has_initializer: bool
    globals: dict[str, Global]
    """Those that the function or the interface names."""
    constants: dict[Global, ConstantDeclaration]
    """The function constants, by the global through which the host's value arrives."""
    callees: dict[str, Function]
    """The recursive functions that it calls, directly or not, by name."""


class Enabled(NamedTuple):
    """An input or output that the function constants do not turn off."""

    argument: Argument
    slot: int | None
    """Its `air.location_index` or render target."""
    optional: bool
    """A function constant that is not baked may still turn it off."""


class SlotSharer(NamedTuple):
    """An input or output whose slot others take when the function constants turn it off."""

    enabled: Enabled
    reflected: Alternative
    rivals: tuple[Enabled, ...]
    """The others that have one of its slots."""
    is_on: Value
    """An `i1` that the function computes before anything else."""

    @property
    def is_first(self) -> bool:
        """Whether it is declared before its rivals."""
        position = self.enabled.argument.position
        return all(position < rival.argument.position for rival in self.rivals)


class SharedSlots(NamedTuple):
    """The inputs and outputs that share a slot, by their positions."""

    inputs: dict[int, SlotSharer]
    outputs: dict[int, SlotSharer]
