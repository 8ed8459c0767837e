"""Lays out the frames of recursive calls, as `runtime.calls` uses them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from m2v_gates.reference.runtime import memory
from m2v_gates.reference.runtime.memory import Space, pointer_to
from m2v_gates.reference.runtime.state import MAX_OBJECTS, STATE


def describe_frames(sizes: Sequence[int], depth: int) -> None:
    """Adds `depth` frames, with variables of these sizes, behind all objects and thread memory.

    It adds fewer if there are no numbers left for their objects.
    """
    first, count = STATE.objects, len(sizes)
    depth = min(depth, (MAX_OBJECTS - first) // count) if count else depth
    starts = np.cumsum([0, *(size + -size % 16 for size in sizes)])
    STATE.max_call_depth = depth
    STATE.first_frame_object, STATE.frame_objects = first, count
    STATE.frames, STATE.frame_bytes = STATE.private_stride, int(starts[-1])
    if count:
        rows, step = slice(first, first + depth * count), pointer_to(1) - pointer_to(0)
        frames = STATE.frames + STATE.frame_bytes * np.arange(depth)
        memory.BASE.array[rows] = pointer_to(first) + step * np.arange(depth * count)
        memory.DATA.array[rows] = (frames[:, None] + starts[:-1]).reshape(-1)
        memory.SIZE.array[rows] = np.tile(sizes, depth)
        memory.SPACE.array[rows], memory.DEFINED.array[rows] = Space.Thread, 0
        STATE.objects = rows.stop
        STATE.private_stride += depth * STATE.frame_bytes
