"""Counts the calls of recursive functions that each thread is in, and gives each its variables.

The variables of all recursive functions make up a *frame*. A thread has one frame for each depth,
and each variable in each frame is an object of its own, so that its bounds are checked.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.memory import BASE
from m2v_gates.reference.runtime.native import NativeArray, native
from m2v_gates.reference.runtime.state import MAX_THREADS, STATE, RunFault, fill_undefined, halt

MAX_CALL_DEPTH: Final = 256
CALL_DEPTH: Final = NativeArray[int]("i8", MAX_THREADS)
"""How many calls of recursive functions each thread is in."""


@native
def enter_call() -> None:
    """Starts a recursive function with a fresh frame, or halts the run if that is too deep."""
    depth = CALL_DEPTH[STATE.thread]
    if depth == STATE.max_call_depth:
        halt(RunFault.TooDeep, 0, depth)
    fill_undefined(STATE.private + STATE.frames + depth * STATE.frame_bytes, STATE.frame_bytes)
    CALL_DEPTH[STATE.thread] = depth + 1


@native
def leave_call() -> None:
    CALL_DEPTH[STATE.thread] = CALL_DEPTH[STATE.thread] - 1


@native
def frame_variable(index: int) -> int:
    """The pointer to a variable of the running call."""
    depth = CALL_DEPTH[STATE.thread] - 1
    return BASE[STATE.first_frame_object + depth * STATE.frame_objects + index]
