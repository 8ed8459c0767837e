"""Chooses the implementation of a simdgroup mode."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.lower.simd.lanes import Lanes
from metal2vulkan.lower.simd.subgroups import SubgroupLanes
from metal2vulkan.options import SimdMode, Stage

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def lanes_for(cx: Context) -> Lanes:
    if cx.options.simd is not SimdMode.Emulate:
        return SubgroupLanes(cx)
    if cx.program.stage is not Stage.Kernel:
        detail = "emulation needs threadgroup memory; use native or cluster32"
        raise UnsupportedError("emulated simdgroups outside a kernel", detail)
    from metal2vulkan.lower.simd.emulated import EmulatedLanes

    return EmulatedLanes(cx)
