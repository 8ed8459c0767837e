"""Turns primitives into quads of threads, and interpolates values for them."""

from __future__ import annotations

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.graphics.scene import POINT_SIZE, SAMPLE_POSITIONS, FragmentDraw
from m2v_gates.reference.scalars import Mask

INTERPOLATION_ERROR: Final = 2.0**-18
"""As a share of the largest value at a corner, or at the pixel."""

_ANYWHERE: Final = 2.0**10
"""The error of a value whose location Metal does not fix: enough to make it unstable."""


class Interpolated(NamedTuple):
    """(thread, lane) arrays."""

    values: NDArray[Any]
    error: NDArray[np.float64] = np.zeros(0)
    """Empty if the values are exact."""


class Raster:
    """The threads of a draw, four in a row for each quad. Fields have a row for each thread."""

    def __init__(self, draw: FragmentDraw, per_sample: bool) -> None:
        self.draw = draw
        self.per_sample = per_sample and draw.samples > 1
        width, height = draw.size
        clip = draw.positions.astype(np.float64)
        self.inverse_w = 1 / clip[..., 3:]
        self.depths = clip[..., 2:3] * self.inverse_w
        corners = (clip[..., :2] * self.inverse_w * (1, -1) + 1) * (width / 2, height / 2)
        self.corners = np.rint(corners)
        self.is_point = corners.shape[1] == 1
        self.offsets = np.array(SAMPLE_POSITIONS[draw.samples]) / 16
        self._find_quads()

    def _find_quads(self) -> None:
        reach = POINT_SIZE // 2 * self.is_point
        low = (self.corners.min(axis=1).astype(np.int64) - reach) // 2
        columns, rows = ((self.corners.max(axis=1) + reach + 1) // 2 - low).max(axis=0).astype(int)
        passes = self.draw.samples if self.per_sample else 1
        grid = np.indices((len(low), rows, columns, passes, 2, 2)).reshape(6, -1)
        self.primitive, row, column, self.sample, down, right = grid
        self.x = 2 * (low[self.primitive, 0] + column) + right
        self.y = 2 * (low[self.primitive, 1] + row) + down
        self.covered: Mask = np.stack([self._inside(at) for at in self.offsets], axis=1)
        """(thread, sample): the samples that a thread shades."""
        self.whole: Mask = np.asarray(self.covered.all(axis=1))
        if self.per_sample:
            self.covered &= np.arange(passes) == self.sample[:, None]
        kept = self.covered.reshape(-1, 4 * self.draw.samples).any(axis=1).repeat(4)
        for name in ("primitive", "sample", "x", "y", "covered", "whole"):
            setattr(self, name, getattr(self, name)[kept])
        self.layer = self.draw.layers[self.primitive]

    def _from_corners(self, offset: Any) -> NDArray[np.float64]:
        """(thread, corner, axis): from each corner to a place in the thread's pixel."""
        place = np.stack([self.x, self.y], axis=1) + offset
        return np.asarray(place[:, None] - self.corners[self.primitive])

    def _areas(self, offset: Any) -> NDArray[np.float64]:
        """Of the triangle that a place makes with each side. Clockwise is positive."""
        arms = self._from_corners(offset)
        first, second = np.roll(arms, -1, axis=1), np.roll(arms, -2, axis=1)
        return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])

    def weights(self, offset: Any, perspective: bool) -> NDArray[np.float64]:
        """(thread, corner): barycentric coordinates."""
        if self.is_point:
            return np.ones((len(self.x), 1))
        weights = self._areas(offset) * (self.inverse_w[self.primitive, :, 0] if perspective else 1)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _inside(self, offset: Any) -> Mask:
        if self.is_point:
            return np.asarray(
                (np.abs(self._from_corners(offset)) < POINT_SIZE / 2).all(axis=(1, 2))
            )
        weights = self.weights(offset, False)
        assert weights.all(), "a sample lies on an edge"
        return np.asarray((weights > 0).all(axis=1))

    @property
    def clockwise(self) -> Mask:
        """A point always faces the front."""
        return np.asarray(self._areas(0).sum(axis=1) > 0 if not self.is_point else self.x >= 0)

    @property
    def point_coordinates(self) -> Interpolated:
        values = self._from_corners(0.5)[:, 0] / POINT_SIZE + 0.5
        return Interpolated(values, np.full(values.shape, INTERPOLATION_ERROR))

    def at(self, values: NDArray[Any], offset: Any, perspective: bool = False) -> Interpolated:
        """(primitive, corner, lane) values at a place in each thread's pixel."""
        corners = values[self.primitive].astype(np.float64)
        result = np.einsum("tc,tcl->tl", self.weights(offset, perspective), corners)
        size = np.maximum(np.abs(corners).max(axis=1), np.abs(result))
        return Interpolated(result, size * INTERPOLATION_ERROR)

    def interpolate(self, values: NDArray[Any], place: str, perspective: bool) -> Interpolated:
        """`place` is `center`, `centroid` or `sample`."""
        centre, error = self.at(values, 0.5, perspective)
        if self.per_sample:
            own = self.at(values, self.offsets[self.sample], perspective)
            # Vulkan lets a thread that shades one sample take every value there.
            between = (centre + own.values) / 2, error + np.abs(centre - own.values) / 2
            return own if place == "sample" else Interpolated(*between)
        if place == "centroid" and self.draw.samples > 1:
            error = np.where(self.whole[:, None], error, _ANYWHERE)
        return Interpolated(centre, error)
