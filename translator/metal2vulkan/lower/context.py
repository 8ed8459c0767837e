"""What every lowering function works with."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, Final, Protocol, TypeAlias

from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Instr, Value
from metal2vulkan.lower.constants import lower_constant
from metal2vulkan.lower.memory.model import Memory
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.lower.program import Program
from metal2vulkan.lower.values import Data, Lowered
from metal2vulkan.meta import Argument
from metal2vulkan.options import Tier
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import Node

if TYPE_CHECKING:
    from metal2vulkan.lower.simd.lanes import Lanes
    from metal2vulkan.lower.threads import Threads

_SIMD_CALLS: Final = ("air.simd", "air.quad", "air.wait_simdgroup")

Handler: TypeAlias = "Callable[[Context, Instr], Lowered | None]"
"""Lowers one instruction, or one call of an intrinsic, and gives its result."""


class Interface(Protocol):
    """What is particular to one stage."""

    def input(self, argument: Argument, type: Type) -> Lowered:
        """An enabled parameter that is no buffer, texture or sampler."""

    def output(self, value: Data) -> None:
        """Called where the entry point returns `value`."""

    def finish(self) -> dict[str, Any]:
        """Called last. Gives the stage's fields of the reflection."""


class _Values(dict[Value, Lowered]):
    """Lowers constants and globals when they are first asked for."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def __missing__(self, value: Value) -> Lowered:
        lowered = self[value] = lower_constant(self.memory, value)
        return lowered


class Context:
    def __init__(self, program: Program, tier: Tier) -> None:
        self.program = program
        self.options = program.options
        self.fast_math = program.fast_math
        self.module = ModuleTree()
        self.b = Builder(self.module)
        self.prologue = self.b.body
        """The statements that run first. What is computed there can be used anywhere."""
        self.memory = Memory(self.b, program, tier)
        self.values: dict[Value, Any] = _Values(self.memory)
        """The `Lowered` form of each value."""
        self.families: dict[str, Any] = {}
        """What a family of intrinsics keeps between calls, under its own name."""

    def node(self, value: Value) -> Node:
        """An operand that is a scalar or a short vector."""
        lowered = self.values[value]
        assert isinstance(lowered, Node)
        return lowered

    def nodes(self, instr: Instr) -> list[Node]:
        """All operands, which are scalars or short vectors."""
        return [self.node(arg) for arg in instr.args]

    def pointer(self, value: Value) -> LoweredPointer:
        lowered = self.values[value]
        assert isinstance(lowered, LoweredPointer)
        return lowered

    def data(self, value: Value) -> Data:
        """Any operand; a pointer as its 64 bits."""
        lowered: Lowered = self.values[value]
        return self.memory.encode(lowered) if isinstance(lowered, LoweredPointer) else lowered

    @cached_property
    def threads(self) -> Threads:
        from metal2vulkan.lower.threads import Threads

        return Threads(self)

    @property
    def uses_lanes(self) -> bool:
        """Whether the shader has a simdgroup or quad operation."""
        calls = self.program.pointers.calls
        return any(name.startswith(_SIMD_CALLS) and "is_helper" not in name for name in calls)

    @cached_property
    def lanes(self) -> Lanes:
        from metal2vulkan.lower.simd.modes import lanes_for

        return lanes_for(self)
