"""The levels of detail that a device may give a sampling operation.

The rules are those of "Scale Factor Operation, LOD Operation and Image Level(s) Selection" in the
Vulkan specification. A step of one pixel moves a sample by (u, v, w) texels, and a device may take
any length for that step from max(|u|, |v|, |w|) to sqrt(2) * (|u| + |v| + |w|). So a level that
comes from derivatives is a range: half a level wide at best, and 1.5 for a diagonal step in 2D.
"""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.graphics.cubes import MAJOR, along, face_of, project
from m2v_gates.reference.graphics.operands import OPERAND, load_places
from m2v_gates.reference.graphics.quads import QUAD, is_quad_whole
from m2v_gates.reference.graphics.samplers import biased
from m2v_gates.reference.graphics.texels import size_along
from m2v_gates.reference.intrinsics.rules import INTS, REALS
from m2v_gates.reference.runtime.floats import bits_of, finite, from_bits
from m2v_gates.reference.runtime.memory import move
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE
from m2v_gates.reference.runtime.threads import exchange, offer, offered, own_lane

LOD_ERROR: Final = 1 / 16
"""The error of a level of detail that is derived or is not a whole number. Vulkan promises four
`mipmapPrecisionBits`."""

LOWEST, HIGHEST = range(2)
LOD: Final = NativeArray[float]("f8", 2)
"""The ends of the range that `find_lod` last found."""

_SHORTEST_STEP: Final = 2.0**-40
_ROOT_TWO: Final = math.sqrt(2)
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
def _across_face(face: int, axis: int, start: int) -> float:
    """As `_on_face`, but as the difference between the step's ends. NaN if it leaves the face."""
    x = _POINT[0] + _STEPS[start]
    y = _POINT[1] + _STEPS[start + 1]
    z = _POINT[2] + _STEPS[start + 2]
    change = project(face, axis, x, y, z) - project(face, axis, _POINT[0], _POINT[1], _POINT[2])
    return change if face_of(x, y, z) == face else math.nan


@native
def _include_lengths(by_difference: bool) -> None:
    """Widens `LOD` by the levels that `_STEPS` may give: log2 of the longer step, in texels."""
    face = face_of(_POINT[0], _POINT[1], _POINT[2])
    shortest = _SHORTEST_STEP
    longest = _SHORTEST_STEP
    for side in range(2):
        total = 0.0
        for axis in range(OPERAND.axes):
            step = _on_face(face, axis, 3 * side) if OPERAND.cube else _STEPS[3 * side + axis]
            step = _across_face(face, axis, 3 * side) if by_difference else step
            texels = abs(step) * size_along(axis, 0) if finite(step) else math.inf
            shortest = max(shortest, texels)
            total += texels
        longest = max(longest, _ROOT_TWO * total)
    LOD[LOWEST] = min(LOD[LOWEST], math.log2(shortest) - LOD_ERROR)
    LOD[HIGHEST] = max(LOD[HIGHEST], math.log2(longest) + LOD_ERROR)


@inline
def _include_steps() -> None:
    """Widens `LOD` by `_STEPS`.

    For a cube with gradients or a minimum level, NVIDIA's driver takes differences on the face
    where Vulkan has derivatives. A sample that would show this gets no answer.
    """
    _include_lengths(False)
    if OPERAND.cube:
        _include_lengths(True)


@inline
def _offered_coordinate(lane: int, axis: int) -> float:
    return from_bits(offered(lane, axis))


@native
def _include_quad() -> bool:
    """Widens `LOD` by the quad's coordinates. False if it has diverged or spans faces of a cube.

    The derivatives may be fine or coarse, so those of any one thread may stand for all four.
    """
    if not is_quad_whole():
        return False
    first = face_of(_offered_coordinate(0, 0), _offered_coordinate(0, 1), _offered_coordinate(0, 2))
    for lane in range(QUAD):
        for axis in range(3):
            _POINT[axis] = _offered_coordinate(lane, axis)
            _STEPS[axis] = _offered_coordinate(lane | 1, axis) - _offered_coordinate(lane & 2, axis)
            _STEPS[3 + axis] = _offered_coordinate(lane | 2, axis) - _offered_coordinate(
                lane & 1, axis
            )
        if OPERAND.cube and face_of(_POINT[0], _POINT[1], _POINT[2]) != first:
            return False
        _include_steps()
    return True


@native
def _include_gradients() -> bool:
    lanes = OPERAND.axes + OPERAND.cube
    for axis in range(lanes):
        _POINT[axis] = REALS[OPERAND.coordinate + axis]
        _STEPS[axis] = REALS[OPERAND.gradients + axis]
        _STEPS[3 + axis] = REALS[OPERAND.gradients + lanes + axis]
    _include_steps()
    return True


@inline
def is_derived() -> bool:
    """Whether the call's level of detail comes from gradients, or from those of its quad."""
    return OPERAND.gradients != 0 or (STATE.helpers != 0 and _is_implicit())


@native
def find_lod() -> None:
    """Sets `LOD` for the call, with every bias and no clamp.

    Where nothing says what the level is, the range is infinite.
    """
    given = biased(REALS[OPERAND.level] if OPERAND.level else 0.0)
    LOD[LOWEST] = math.inf
    LOD[HIGHEST] = -math.inf
    is_known = True
    if not is_derived():
        LOD[HIGHEST] = 0.0 if given == math.floor(given) else LOD_ERROR
        LOD[LOWEST] = -LOD[HIGHEST]
    else:
        is_known = _include_gradients() if OPERAND.gradients else _include_quad()
    is_known = is_known and given == given and finite(LOD[HIGHEST])
    LOD[LOWEST] = LOD[LOWEST] + given if is_known else -math.inf
    LOD[HIGHEST] = LOD[HIGHEST] + given if is_known else math.inf
