"""The level of detail of a sampling operation."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.graphics.cubes import MAJOR, along, face_of
from m2v_gates.reference.graphics.operands import OPERAND, load_places
from m2v_gates.reference.graphics.quads import QUAD
from m2v_gates.reference.graphics.samplers import SAMPLER, biased
from m2v_gates.reference.graphics.texels import size_along
from m2v_gates.reference.intrinsics.rules import INTS, REALS
from m2v_gates.reference.runtime.floats import bits_of, from_bits
from m2v_gates.reference.runtime.memory import move
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE
from m2v_gates.reference.runtime.threads import exchange, offer, offered, own_lane

LOD_ERROR: Final = 1 / 16
"""The error, in levels, of a level of detail that is computed or is not a whole number."""

LOD_UNCERTAINTY: Final = NativeArray[float]("f8", 1)
"""How far a GPU's level of detail may be from the last that `level_of_detail` gave."""

_SMALLEST_SQUARE: Final = 2.0**-80
_CELL_BYTES: Final = 8 * 32
_SAVED: Final = NativeArray[int]("u1", QUAD * 2 * _CELL_BYTES)
"""Each lane's `INTS` and `REALS`, which other lanes overwrite while it waits."""
_POINT: Final = NativeArray[float]("f8", 3)
"""The coordinates at which the level of detail is wanted."""
_STEPS: Final = NativeArray[float]("f8", 6)
"""How `_POINT` changes from one pixel to the next: in x, and then in y."""


@inline
def _is_implicit() -> bool:
    """Whether the call takes its level of detail from the coordinates of its quad."""
    return not OPERAND.gradients and not (OPERAND.explicit and INTS[OPERAND.explicit])


@native
def share_coordinates(places: int) -> None:
    """Exchanges coordinates within the quad, if this is a fragment with an implicit level."""
    load_places(places)
    if not STATE.helpers or not _is_implicit():
        return
    for axis in range(3):
        offer(
            axis,
            bits_of(
                REALS[OPERAND.coordinate + axis] if axis < OPERAND.axes + OPERAND.cube else 0.0
            ),
        )
    saved = _SAVED.address + own_lane() * 2 * _CELL_BYTES
    move(saved, INTS.address, _CELL_BYTES)
    move(saved + _CELL_BYTES, REALS.address, _CELL_BYTES)
    exchange()
    move(INTS.address, saved, _CELL_BYTES)
    move(REALS.address, saved + _CELL_BYTES, _CELL_BYTES)


@inline
def _on_face(face: int, axis: int, start: int) -> float:
    """How a step of the direction moves a coordinate on a cube's face, by the quotient rule."""
    major = along(face, MAJOR, _POINT[0], _POINT[1], _POINT[2])
    minor = along(face, axis, _POINT[0], _POINT[1], _POINT[2])
    major_step = along(face, MAJOR, _STEPS[start], _STEPS[start + 1], _STEPS[start + 2])
    minor_step = along(face, axis, _STEPS[start], _STEPS[start + 1], _STEPS[start + 2])
    return (minor_step * major - minor * major_step) / (2 * major * major)


@native
def _from_steps() -> float:
    """The level of detail of `_STEPS`: log2 of the longer step, in texels."""
    face = face_of(_POINT[0], _POINT[1], _POINT[2])
    longest = _SMALLEST_SQUARE
    for side in range(2):
        square = 0.0
        for axis in range(OPERAND.axes):
            step = _on_face(face, axis, 3 * side) if OPERAND.cube else _STEPS[3 * side + axis]
            square += step * step * size_along(axis, 0) * size_along(axis, 0)
        longest = max(square, longest)
    return math.log2(longest) / 2


@inline
def _offered_coordinate(lane: int, axis: int) -> float:
    return from_bits(offered(lane, axis))


@native
def _from_quad() -> float:
    """The level of detail from the quad's coordinates. NaN if it has diverged or spans faces.

    A GPU may take the differences at any one thread for the whole quad. So this is the middle of
    the four threads' levels, and half their range is added to `LOD_UNCERTAINTY`.
    """
    if STATE.active & 15 != 15:
        return math.nan
    low = math.inf
    high = -math.inf
    first = face_of(_offered_coordinate(0, 0), _offered_coordinate(0, 1), _offered_coordinate(0, 2))
    for lane in range(QUAD):
        for axis in range(3):
            _POINT[axis] = _offered_coordinate(lane, axis)
            _STEPS[axis] = _offered_coordinate(lane | 1, axis) - _offered_coordinate(lane & 2, axis)
            _STEPS[3 + axis] = _offered_coordinate(lane | 2, axis) - _offered_coordinate(
                lane & 1, axis
            )
        lod = _from_steps()
        if lod != lod or (OPERAND.cube and face_of(_POINT[0], _POINT[1], _POINT[2]) != first):
            return math.nan
        low = min(low, lod)
        high = max(high, lod)
    LOD_UNCERTAINTY[0] += (high - low) / 2
    return (low + high) / 2


@native
def level_of_detail() -> float:
    """The call's level of detail, with every bias and no clamp. NaN where it is undefined."""
    lod = REALS[OPERAND.level] if OPERAND.level else 0.0
    if not OPERAND.gradients and not (STATE.helpers and _is_implicit()):
        lod = biased(lod)
        LOD_UNCERTAINTY[0] = 0.0 if lod == math.floor(lod) else LOD_ERROR
        return lod
    LOD_UNCERTAINTY[0] = LOD_ERROR
    if SAMPLER.anisotropic:
        return math.nan
    if not OPERAND.gradients:
        return biased(lod + _from_quad())
    lanes = OPERAND.axes + OPERAND.cube
    for axis in range(lanes):
        _POINT[axis] = REALS[OPERAND.coordinate + axis]
        _STEPS[axis] = REALS[OPERAND.gradients + axis]
        _STEPS[3 + axis] = REALS[OPERAND.gradients + lanes + axis]
    return biased(_from_steps())
