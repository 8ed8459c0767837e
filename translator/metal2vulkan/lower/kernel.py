"""The interface of a compute kernel."""

from __future__ import annotations

from dataclasses import replace

from metal2vulkan.dispatch import PUSH_CONSTANTS
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.types import Type
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.values import Data, Lowered
from metal2vulkan.meta import Argument
from metal2vulkan.reflect import PushConstant, ShaderReflection
from metal2vulkan.spirv.names import BuiltIn, Decoration, ExecutionMode


class KernelInterface:
    def __init__(self, cx: Context) -> None:
        self.cx = cx
        # LocalSizeId would oblige every host to enable maintenance4.
        size = cx.threads.size()
        cx.module.decorate(size, Decoration.BuiltIn, BuiltIn.WorkgroupSize)
        cx.module.kept.append(size)
        cx.module.modes.append([ExecutionMode.LocalSize, *cx.options.kernel_local_size])
        if cx.options.dispatch_threads:
            cx.threads.pushed("threads_per_grid")  # Hosts push them whatever the kernel reads.

    def input(self, argument: Argument, type: Type) -> Lowered:
        return self.cx.threads.builtin(argument, type)

    def output(self, value: Data) -> None:
        raise UnsupportedError("kernel that returns a value")

    def finish(self) -> None:
        """A kernel ends with its last statement."""

    def reflect(self, reflection: ShaderReflection) -> ShaderReflection:
        options = self.cx.options
        limit = self.cx.program.entry.extras.get("air.max_work_group_size") or [None]
        pushed = PUSH_CONSTANTS.items() if options.dispatch_threads else ()
        return replace(
            reflection,
            local_size=options.kernel_local_size,
            max_threads_per_threadgroup=limit[0] if isinstance(limit[0], int) else None,
            push_constants=tuple(PushConstant(name, offset, 12) for name, offset in pushed),
        )
