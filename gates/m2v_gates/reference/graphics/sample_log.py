"""What became of the samples whose level of detail is derived, to guide the search for inputs."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.graphics.texels import TEXTURE
from m2v_gates.reference.runtime.memory import OBJECT_SHIFT
from m2v_gates.reference.runtime.native import NativeArray, inline
from m2v_gates.reference.runtime.state import MAX_OBJECTS, shift_right

_LOWEST_LOD: Final = -3
_BINS_IN_A_LEVEL: Final = 4

ANSWERED: Final = NativeArray[int]("u1", 6 * _BINS_IN_A_LEVEL)
"""For each quarter of a level of detail from -3 to 3, whether a sample there had an answer. The
first and the last also stand for all beyond them."""
OPEN: Final = NativeArray[int]("u1", MAX_OBJECTS)
"""For the object that holds a texture's texels, whether a sample of it had no answer because a
device may choose among its mip levels."""

_LAST_BIN: Final = len(ANSWERED.array) - 1


def clear() -> None:
    ANSWERED.array[:] = OPEN.array[:] = 0


@inline
def log_answered(lod: float) -> None:
    place = math.floor((lod - _LOWEST_LOD) * _BINS_IN_A_LEVEL)
    ANSWERED[int(min(max(place, 0.0), _LAST_BIN))] = 1


@inline
def log_open() -> None:
    OPEN[shift_right(TEXTURE.texels, OBJECT_SHIFT)] = 1
