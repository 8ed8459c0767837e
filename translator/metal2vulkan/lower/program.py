"""An entry point after the steps that all tiers share."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from metal2vulkan.ir.interface import Enabled
from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Function
from metal2vulkan.meta import ConstantDeclaration, EntryPoint
from metal2vulkan.options import Stage, TransformOptions

if TYPE_CHECKING:
    from metal2vulkan.analysis.pointers.solver import PointerFacts
    from metal2vulkan.ir.tree import Tree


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
