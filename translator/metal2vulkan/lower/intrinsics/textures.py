"""Every operation on every shape of texture."""

from __future__ import annotations

from typing import Final

from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.context import Context, Handler
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.lower.textures import calls, sampling, texels

_QUERIES: Final = ("get_array_size", "get_num_mip_levels", "get_num_samples", "is_null")


def _handle(cx: Context, instr: Instr) -> LoweredPointer:
    """A null texture, or the sampler that reads take and do not need."""
    return cx.memory.origin(instr)


_OPERATIONS: Final[dict[str, Handler]] = {
    **dict.fromkeys(calls.SAMPLES, sampling.sample),
    **dict.fromkeys(calls.GATHERS, sampling.gather),
    **dict.fromkeys(calls.LOD_QUERIES, sampling.level_of_detail),
    **dict.fromkeys((*calls.SIZES, *_QUERIES), texels.query),
    **dict.fromkeys(texels.ATOMICS, texels.atomic),
    "read": texels.read,
    "write": texels.write,
    "fence": texels.fence,
    "get_null": _handle,
}

TABLE: Final[dict[str, Handler]] = {
    f"air.{operation}_{family}_{shape}{suffix}": handler
    for operation, handler in _OPERATIONS.items()
    for family in ("texture", "depth")
    for shape in calls.SHAPES
    for suffix in (("", "_grad") if operation in calls.SAMPLES else ("",))
} | {"air.get_read_sampler": _handle}
