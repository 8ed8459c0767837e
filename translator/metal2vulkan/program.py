"""An entry point after the steps that all tiers share."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Function
from metal2vulkan.meta import Argument, ConstantDeclaration, EntryPoint
from metal2vulkan.options import Stage, TransformOptions

if TYPE_CHECKING:
    from metal2vulkan.memory.analysis import PointerFacts
    from metal2vulkan.structure.tree import Tree


class Enabled(NamedTuple):
    """An input or output that the function constants do not turn off."""

    argument: Argument
    slot: int | None
    """Its `air.location_index` or render target."""
    optional: bool
    """A function constant that is not baked may still turn it off."""


class Program(NamedTuple):
    entry: EntryPoint
    stage: Stage
    options: TransformOptions
    fast_math: bool
    function: Function
    inputs: tuple[Enabled, ...]
    outputs: tuple[Enabled, ...]
    constants: dict[int, tuple[ConstantDeclaration, Type]]
    """The function constants, by index."""
    static_samplers: tuple[str, ...]
    """The globals of the module's constexpr samplers, in order."""
    tree: Tree
    pointers: PointerFacts
