"""Barriers and fences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.values import Instr, bits_of
from metal2vulkan.options import SimdMode, Stage
from metal2vulkan.spirv.names import MemorySemantics, Op, Scope
from metal2vulkan.spv.builder import Builder

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_FLAGS: Final = {
    1: MemorySemantics.UniformMemory,
    2: MemorySemantics.WorkgroupMemory,
    4: MemorySemantics.ImageMemory,
}
_WITHIN_THREADGROUP: Final = (1, 4)
_THREAD_SCOPE: Final = 0


def memories(cx: Context, instr: Instr) -> int:
    """The kinds of memory that the flags name; all of them if the flags are not constant."""
    flags = bits_of(instr.args[0])
    kinds = sum(kind for flag, kind in _FLAGS.items() if flags is None or flags & flag)
    return kinds if cx.program.stage is Stage.Kernel else kinds & ~MemorySemantics.WorkgroupMemory


def control_barrier(b: Builder, execution: int, memory: int, kinds: int) -> None:
    semantics = kinds | MemorySemantics.AcquireRelease if kinds else 0
    b.effect(Op.ControlBarrier, b.u32(execution), b.u32(memory), b.u32(semantics))


def _threadgroup(cx: Context, instr: Instr) -> None:
    if cx.program.stage is not Stage.Kernel:
        raise UnsupportedError("threadgroup barrier outside a kernel")
    # Apple's compiler moves no access across a barrier, whatever its flags. Drivers do move them
    # across one that names no memory.
    kinds = memories(cx, instr) or MemorySemantics.WorkgroupMemory | MemorySemantics.UniformMemory
    scope = Scope.Device if bits_of(instr.args[-1]) == 2 else Scope.Workgroup
    if cx.uses_lanes and cx.options.simd is SimdMode.Emulate:
        cx.lanes.barrier(kinds, scope)
    else:
        control_barrier(cx.b, Scope.Workgroup, scope, kinds)


def _simdgroup(cx: Context, instr: Instr) -> None:
    """Its scope operand says "threadgroup" in AIR 2.6, yet only the simdgroup waits. Lanes run in
    lockstep on Apple's GPUs, and kernels count on that to order threadgroup memory whatever the
    flags say."""
    shared = MemorySemantics.WorkgroupMemory if cx.program.stage is Stage.Kernel else 0
    scope = Scope.Device if bits_of(instr.args[-1]) == 2 else Scope.Subgroup
    cx.lanes.barrier(memories(cx, instr) | shared, scope)


def _fence(cx: Context, instr: Instr) -> None:
    _, order, scope = (bits_of(arg) for arg in instr.args)
    kinds = memories(cx, instr)
    if kinds and order != 0 and scope != _THREAD_SCOPE:
        in_kernel = cx.program.stage is Stage.Kernel
        reach = Scope.Workgroup if scope in _WITHIN_THREADGROUP and in_kernel else Scope.Device
        semantics = kinds | MemorySemantics.AcquireRelease
        cx.b.effect(Op.MemoryBarrier, cx.b.u32(reach), cx.b.u32(semantics))


TABLE: Final[dict[str, Handler]] = {
    "air.wg.barrier": _threadgroup,
    "air.simdgroup.barrier": _simdgroup,
    "air.atomic.fence": _fence,
}
