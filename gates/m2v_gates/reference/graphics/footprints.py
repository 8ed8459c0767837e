"""Where a sample lies, and its footprint: the block of texels that a filter reads."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.graphics.cubes import S_AXIS, T_AXIS, direction, face_of, project
from m2v_gates.reference.graphics.operands import (
    OPERAND,
    offset_along,
    unsigned_operand,
)
from m2v_gates.reference.graphics.samplers import (
    COMPARES,
    SAMPLER,
    SAMPLES,
    holds,
    load_sampler,
    wrap,
)
from m2v_gates.reference.graphics.scene import SUBTEXEL_BITS
from m2v_gates.reference.graphics.texels import (
    TEXEL,
    TEXTURE,
    fetch,
    fill_missing_channels,
    size_along,
    texel_at,
)
from m2v_gates.reference.intrinsics.rules import INTS, REALS
from m2v_gates.reference.runtime.floats import F32, is_tainted, ulp, within
from m2v_gates.reference.runtime.native import NativeArray, native

POSITION_ERROR: Final = 2.0**-SUBTEXEL_BITS
"""In texels: a position is cut to that many fractional bits."""

_FARTHEST: Final = 2.0**20
"""At a coordinate beyond this, a float is too coarse to say where a sample is."""
_COORDINATES: Final = NativeArray[float]("f8", 3)
"""On the layer or face: normalized, unless the sampler takes pixels."""
_FIRST: Final = NativeArray[int]("i8", 3)
"""The first texel of the footprint."""
FRACTIONS: Final = NativeArray[float]("f8", 3)
"""How far the position lies from there toward the next texel, along each axis."""


@native
def locate() -> int:
    """Sets `_COORDINATES`, and returns the layer: -1 if the result is undefined."""
    if not load_sampler(INTS[OPERAND.sampler], COMPARES if OPERAND.reference else SAMPLES):
        return -1
    for axis in range(OPERAND.axes + OPERAND.cube):
        _COORDINATES[axis] = REALS[OPERAND.coordinate + axis]
    layer = unsigned_operand(OPERAND.layer)
    if OPERAND.cube:
        x = _COORDINATES[0]
        y = _COORDINATES[1]
        z = _COORDINATES[2]
        face = face_of(x, y, z)
        _COORDINATES[0] = project(face, S_AXIS, x, y, z)
        _COORDINATES[1] = project(face, T_AXIS, x, y, z)
        layer = 6 * layer + face
    for axis in range(OPERAND.axes):
        if not abs(_COORDINATES[axis]) < _FARTHEST:
            return -1
    if OPERAND.reference and is_tainted(REALS[OPERAND.reference]):
        return -1
    return layer if layer < TEXTURE.layers else -1


@native
def find_footprint(level: int, linear: bool, smooth: bool) -> bool:
    """Sets `_FIRST` and `FRACTIONS` for a mip level.

    `smooth` says that the result does not jump where the footprint moves to the next texel. If it
    does jump, this returns False for a position so near the jump that GPUs differ.
    """
    for axis in range(3):
        _FIRST[axis] = 0
        FRACTIONS[axis] = 0.0
    for axis in range(OPERAND.axes):
        size = size_along(axis, level)
        position = _COORDINATES[axis] * (1 if SAMPLER.pixels else size)
        error = POSITION_ERROR + 4 * ulp(position, F32)
        if SAMPLER.pixels and position / POSITION_ERROR == math.floor(position / POSITION_ERROR):
            error = 0.0
        position += offset_along(axis) - (0.5 if linear else 0.0)
        before = math.floor(position - error)
        if smooth:
            position = within(position, error / 2)
        elif before != math.floor(position + error) and (
            linear or OPERAND.cube or wrap(before, size, axis) != wrap(before + 1, size, axis)
        ):
            return False
        _FIRST[axis] = math.floor(position)
        FRACTIONS[axis] = position - _FIRST[axis] if linear else 0.0
    return True


@native
def _beyond_face(level: int, layer: int, column: int, row: int) -> int:
    """The pointer to a texel off a cube face's edge, on the next face. 0 past a corner."""
    size = size_along(0, level)
    if not 0 <= column < size and not 0 <= row < size:
        return 0
    s = (column + 0.5) / size
    t = (row + 0.5) / size
    x = direction(layer % 6, 0, s, t)
    y = direction(layer % 6, 1, s, t)
    z = direction(layer % 6, 2, s, t)
    face = face_of(x, y, z)
    column = int(project(face, S_AXIS, x, y, z) * size)
    row = int(project(face, T_AXIS, x, y, z) * size)
    return texel_at(level, layer - layer % 6 + face, column, row, 0, 0)


@native
def tap(level: int, layer: int, corner: int) -> bool:
    """Sets `TEXEL` to one texel of the footprint. `corner` has a bit for each axis.

    False past the corner of a cube, where there is no texel.
    """
    x = _FIRST[0] + (corner & 1)
    y = _FIRST[1] + (corner >> 1 & 1)
    z = _FIRST[2] + (corner >> 2)
    if OPERAND.cube:
        pointer = texel_at(level, layer, x, y, 0, 0) or _beyond_face(level, layer, x, y)
        if not pointer:
            return False
        fetch(pointer)
    else:
        x = wrap(x, size_along(0, level), 0)
        y = wrap(y, size_along(1, level), 1)
        z = wrap(z, size_along(2, level), 2)
        if min(x, min(y, z)) >= 0:
            fetch(texel_at(level, layer, x, y, z, 0))
        else:
            for channel in range(4):
                TEXEL[channel] = SAMPLER.border >= (1 if channel == 3 else 2)
            fill_missing_channels()
    if OPERAND.reference:
        TEXEL[0] = holds(REALS[OPERAND.reference], TEXEL[0])
    return True
