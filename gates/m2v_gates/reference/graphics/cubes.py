"""The faces of a cube, in the order +x, -x, +y, -y, +z, -z."""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, inline, native

S_AXIS, T_AXIS, MAJOR = range(3)

_BASES: Final = NativeArray[float]("f8", 6 * 9)
"""For each face, the directions of its s and t axes and of its centre."""
_BASES.array[:] = [
    *(0, 0, -1, 0, -1, 0, 1, 0, 0),
    *(0, 0, 1, 0, -1, 0, -1, 0, 0),
    *(1, 0, 0, 0, 0, 1, 0, 1, 0),
    *(1, 0, 0, 0, 0, -1, 0, -1, 0),
    *(1, 0, 0, 0, -1, 0, 0, 0, 1),
    *(-1, 0, 0, 0, -1, 0, 0, 0, -1),
]


@native
def along(face: int, axis: int, x: float, y: float, z: float) -> float:
    """The component of a direction along one axis of a face."""
    at = 9 * face + 3 * axis
    return _BASES[at] * x + _BASES[at + 1] * y + _BASES[at + 2] * z


@native
def face_of(x: float, y: float, z: float) -> int:
    """The face that a direction points at. Ties go to z, and then to y."""
    if abs(z) >= abs(x) and abs(z) >= abs(y):
        return 4 + (z < 0)
    return 2 + (y < 0) if abs(y) >= abs(x) else x < 0


@inline
def project(face: int, axis: int, x: float, y: float, z: float) -> float:
    """The s or t coordinate, from 0 to 1, at which a direction meets a face."""
    return (along(face, axis, x, y, z) / along(face, MAJOR, x, y, z) + 1) / 2


@inline
def direction(face: int, lane: int, s: float, t: float) -> float:
    """One lane of the direction that `project` takes to (s, t)."""
    at = 9 * face + lane
    return _BASES[at] * (2 * s - 1) + _BASES[at + 3] * (2 * t - 1) + _BASES[at + 6]
