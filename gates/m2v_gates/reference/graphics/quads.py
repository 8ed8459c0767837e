"""Derivatives, discards and sample queries.

Fragment threads run in quads of 2 by 2 pixels, whose top row is lanes 0 and 1. A *helper* is a
thread that runs only so that its quad has derivatives: its stores have no effect.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.intrinsics.rules import INTS, REALS, rule
from m2v_gates.reference.runtime.floats import (
    F32,
    bits_of,
    from_bits,
    ulp,
    unspecified,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, inline, native
from m2v_gates.reference.runtime.state import STATE, U8
from m2v_gates.reference.runtime.taint import is_in_doubt
from m2v_gates.reference.runtime.threads import exchange, offer, offered, own_lane

QUAD: Final = 4


class RenderPass(NativeStruct):
    samples: int


PASS: Final = RenderPass()
POSITIONS: Final = NativeArray[float]("f8", 16)
"""The x and y of each sample within its pixel."""


@native
def is_quad_whole() -> bool:
    """Whether all four threads surely take part in this call. Otherwise it has no derivatives."""
    sure = 0
    for lane in range(QUAD):
        sure += 0 if is_in_doubt(lane) else STATE.active >> lane & 1
    return sure == QUAD


@inline
def _difference(lane: int, step: int) -> float:
    """The difference of the offered values across the quad, at a lane.

    It is along the lane's row if `step` is 1, and down its column if it is 2.
    """
    if not is_quad_whole():
        return unspecified(0.0)
    after = from_bits(offered(lane | step, 0))
    before = from_bits(offered(lane & ~step, 0))
    if after == before:
        return 0.0
    return within(after - before, ulp(max(abs(after), abs(before)), F32))


@rule(r"air\.dfdx", converges=True, step=1)
@rule(r"air\.dfdy", converges=True, step=2)
@native
def derivative(x: float, step: int) -> float:
    offer(0, bits_of(x))
    exchange()
    return _difference(own_lane(), step)


@rule(r"air\.fwidth", converges=True)
@native
def fwidth(x: float, fmt: int) -> float:
    return within_ulps(abs(derivative(x, 1)) + abs(_difference(own_lane(), 2)), 1.0, fmt)


@rule(r"air\.discard_fragment")
@inline
def discard() -> None:
    """Turns the thread into a helper. One in doubt goes on, so that its outputs are unstable."""
    if STATE.helpers and not is_in_doubt(STATE.thread):
        U8[STATE.helpers + STATE.first_thread + STATE.thread] = 1


@rule(r"air\.(?:simd|quad)_is_helper_thread")
@inline
def is_helper() -> bool:
    return STATE.helpers != 0 and U8[STATE.helpers + STATE.first_thread + STATE.thread] != 0


@rule(r"air\.get_num_samples")
@inline
def sample_count() -> int:
    return PASS.samples


@rule(r"air\.get_sample_position", flat=True)
@inline
def sample_position() -> None:
    for axis in range(2):
        known = 0 <= INTS[0] < PASS.samples
        REALS[axis] = POSITIONS[2 * INTS[0] + axis] if known else unspecified(0.0)
