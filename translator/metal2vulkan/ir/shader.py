"""An entry point's function, together with what the module says about it."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.ir.function import Function
from metal2vulkan.ir.values import Global
from metal2vulkan.meta import Argument, ConstantDeclaration, EntryPoint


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


class Enabled(NamedTuple):
    """An input or output that the function constants do not turn off."""

    argument: Argument
    slot: int | None
    """Its `air.location_index` or render target."""
    optional: bool
    """A function constant that is not baked may still turn it off."""
