"""Follows a value that has no one right answer to every output that depends on it.

In most perturbed runs such a value is `TAINTED`, a NaN with a payload of its own. Being a float, it
passes through memory, selects and other lanes unchanged. An operation with a tainted operand has a
tainted result, even one such as `min` that would drop any other NaN.

An integer or a boolean has no room for the mark. Where a tainted float becomes one, as in a
comparison or an index, two things happen:

- The result is 0 in some runs and 1 in others, so that both sides of a branch are taken.
- The thread is *in doubt* from there on. All that it stores in buffers and textures, or returns, is
  spoiled, and so is unstable. Atomics are spared, since other threads may take indices from them.
"""

from __future__ import annotations

import struct
from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, inline, native
from m2v_gates.reference.runtime.state import MAX_THREADS, STATE, U8, scramble

TAINTED_BITS: Final = 0x7FFAA << 44
"""Of a double. The payload is short enough for a half and a bfloat."""
TAINTED: Final[float] = struct.unpack("<d", struct.pack("<q", TAINTED_BITS))[0]


class Taint(NativeStruct):
    operand: int
    """Whether the operation in progress has read a tainted float."""


TAINT: Final = Taint()
_DOUBTED_IN: Final = NativeArray[int]("i8", MAX_THREADS)
"""For each thread, the `STATE.group_start` of the threadgroup in which it was last in doubt."""
_GUESSES: Final = NativeArray[int]("i8", MAX_THREADS)
"""How many results each thread in doubt has had from `guess`."""


@inline
def run_taints() -> bool:
    """Whether this run uses `TAINTED`. One seed in four uses large numbers instead, which also
    reach through a cast to bits and through a minimum over lanes."""
    return STATE.direction != 0 and STATE.seed & 3 != 3


@inline
def is_in_doubt(thread: int) -> bool:
    return _DOUBTED_IN[thread] == STATE.group_start


@native
def guess() -> int:
    """Puts the thread in doubt, and gives 0 or 1 for an integer that has no one right value.

    With seed 0 all of a run's guesses are the same. Threads that have guessed equally often agree,
    so they still reach the same barriers.
    """
    count = _GUESSES[STATE.thread] + 1 if is_in_doubt(STATE.thread) else 0
    _GUESSES[STATE.thread] = count
    _DOUBTED_IN[STATE.thread] = STATE.group_start
    flip = scramble((count << 8) + STATE.seed) & 1 if STATE.seed else 0
    return (STATE.direction > 0) != flip


@inline
def start_operation() -> None:
    TAINT.operand = 0


@inline
def float_result(x: float) -> float:
    """What the operation in progress gives in place of `x`."""
    return TAINTED if TAINT.operand else x


@inline
def integer_result(x: int) -> int:
    return guess() if TAINT.operand else x


@native
def spoil(address: int, size: int) -> None:
    """Replaces the bytes that a thread in doubt is about to store.

    Half of the runs set every bit, which makes a float a NaN. The others invert every bit.
    """
    for byte in range(size):
        U8[address + byte] = 255 if STATE.direction > 0 else U8[address + byte] ^ 255
