"""`interpolant<T>` inputs, which a fragment function interpolates itself.

Such an argument is a pointer to the thread's row of `planes`.
"""

from __future__ import annotations

import math
import re
from typing import Final

import numpy as np

from m2v_gates.reference.graphics.quads import PASS, POSITIONS
from m2v_gates.reference.graphics.raster import INTERPOLATION_ERROR, Raster
from m2v_gates.reference.intrinsics.rules import INTS, REALS, CallSignature, Constants, rule
from m2v_gates.reference.runtime.floats import from_bits, unspecified, within
from m2v_gates.reference.runtime.memory import read
from m2v_gates.reference.runtime.native import inline, native
from m2v_gates.reference.runtime.state import I64
from m2v_gates.reference.scalars import Doubles, Numbers
from m2v_gates.reference.syntax import VectorShape

_PLACES: Final = ("center", "centroid", "sample", "offset")
_CENTER, _CENTROID, _SAMPLE, _OFFSET = range(4)
_OFFSET_STEPS: Final = 16
"""An offset is rounded to a grid of so many steps a pixel."""

# The doubles of a thread: for each corner its weight at the pixel's top left and the steps of that
# in x and y, its 1 / w, and four lanes; then whether the primitive covers the whole pixel.
_CORNER: Final = 8
_WHOLE: Final = 3 * _CORNER
_BYTES: Final = 8 * (_WHOLE + 1)


def planes(raster: Raster, values: Numbers) -> Doubles:
    """For each thread, a row of doubles from which `interpolate` finds the value anywhere."""
    origin = raster.weights(0, False)
    rows = np.zeros((len(origin), 3, _CORNER))
    steps = [raster.weights(step, False) - origin for step in ((1, 0), (0, 1))]
    corners = origin.shape[1]
    rows[:, :corners, :3] = np.stack([origin, *steps], axis=2)
    rows[:, :corners, 3:4] = raster.inverse_w[raster.primitive]
    rows[:, :corners, 4 : 4 + values.shape[2]] = values[raster.primitive]
    return np.hstack([rows.reshape(len(rows), -1), raster.whole[:, None]])


def _constants(call: CallSignature, match: re.Match[str]) -> Constants:
    count = VectorShape.of(call.result).lanes
    return {"place": _PLACES.index(match[1]), "perspective": not match[2], "count": count}


@inline
def _double(address: int, index: int) -> float:
    return from_bits(I64[address + 8 * index])


@inline
def _along(place: int, axis: int) -> float:
    """Where in the pixel to interpolate, from 0 to 1 along an axis. NaN if that is undefined."""
    if place == _SAMPLE:
        return POSITIONS[2 * INTS[1] + axis] if INTS[1] < PASS.samples else math.nan
    if place != _OFFSET:
        return 0.5
    steps = REALS[1 + axis] * _OFFSET_STEPS
    if not 0 <= steps < _OFFSET_STEPS:
        return math.nan
    return (steps if steps == math.floor(steps) else within(steps, 0.5)) / _OFFSET_STEPS


@rule(rf"air\.interpolate_({'|'.join(_PLACES)})_(no_)?perspective", flat=True, derive=_constants)
@native
def interpolate(place: int, perspective: bool, count: int) -> None:
    address = read(INTS[0], _BYTES, 8)
    x = _along(place, 0)
    y = _along(place, 1)
    # Metal does not say where the centroid of a partly covered pixel is.
    anywhere = place == _CENTROID and PASS.samples > 1 and _double(address, _WHOLE) == 0
    for lane in range(count):
        total = 0.0
        weights = 0.0
        size = 0.0
        for corner in range(3):
            at = address + 8 * _CORNER * corner
            weight = _double(at, 0) + x * _double(at, 1) + y * _double(at, 2)
            weight *= _double(at, 3) if perspective else 1.0
            total += weight * _double(at, 4 + lane)
            weights += weight
            size = max(size, abs(_double(at, 4 + lane)))
        value = within(total / weights, size * INTERPOLATION_ERROR / 2)
        REALS[lane] = unspecified(0.0) if anywhere or value != value else value
