"""Metal's `dispatchThreads` as Vulkan dispatches."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from itertools import product
from typing import Final, NamedTuple

from metal2vulkan.errors import OptionError

PUSH_CONSTANTS: Final = {
    "threads_per_grid": 0,
    "first_threadgroup": 16,
    "threads_per_threadgroup": 32,
}
"""The byte offset of each. All are three u32."""


class Dispatch(NamedTuple):
    """One `vkCmdDispatch` of a module that was translated with `dispatch_threads`."""

    local_size: tuple[int, ...]
    """For specialization constants 65536 to 65538 of its pipeline."""
    group_count: tuple[int, ...]
    push_constants: bytes


def plan_dispatches(threads: Sequence[int], threadgroup: Sequence[int]) -> list[Dispatch]:
    """Covers a grid of `threads` exactly, in up to eight dispatches.

    Where the grid does not divide evenly, the last threadgroups of an axis really are smaller, as
    in Metal. Masking off surplus threads instead would break their barriers. The dispatches are
    independent of each other. Missing dimensions are 1.
    """
    grid, size = _extent("threads", threads, 0), _extent("threadgroup", threadgroup, 1)
    axes = []
    for total, nominal in zip(grid, size, strict=True):
        whole, rest = divmod(total, nominal)
        axes.append([(nominal, whole, 0)] * (whole > 0) + [(rest, 1, whole)] * (rest > 0))
    dispatches = []
    for region in product(*axes):
        local_size, group_count, first = zip(*region, strict=True)
        constants = struct.pack("<3I4x3I4x3I", *grid, *first, *size)
        dispatches.append(Dispatch(local_size, group_count, constants))
    return dispatches


def _extent(name: str, given: Sequence[int], least: int) -> tuple[int, ...]:
    if not 1 <= len(given) <= 3 or not all(n == int(n) and least <= n < 1 << 32 for n in given):
        detail = f"{name} must be one to three integers from {least} up, not {tuple(given)}"
        raise OptionError("bad dispatch", detail)
    return (*map(int, given), 1, 1)[:3]
