"""Turns primitives into quads of threads, and interpolates values for them."""

from __future__ import annotations

from typing import Final, Literal, NamedTuple, TypeAlias

import numpy as np

from m2v_gates.reference.graphics.scene import POINT_SIZE, SAMPLE_POSITIONS, FragmentDraw
from m2v_gates.reference.scalars import Doubles, Mask, Numbers

INTERPOLATION_ERROR: Final = 2.0**-18
"""As a share of the largest magnitude at a corner or at the pixel."""


Place: TypeAlias = Literal["center", "centroid", "sample"]
"""Where in its pixel an input is interpolated."""
PixelOffset: TypeAlias = float | tuple[int, int] | Doubles
"""From a pixel's top left corner: the same along both axes, an (x, y), or one for each thread."""


class Interpolated(NamedTuple):
    """The value of an input, and its error bound, indexed by (thread, lane)."""

    values: Numbers
    error: Doubles = np.zeros(0)
    """Empty if the values are exact. Infinite where Metal does not say where a value is taken."""


class Raster:
    """The fragment threads of a draw. Each four in a row are a quad.

    `primitive`, `sample`, `x`, `y`, `layer`, `covered` and `whole` have a row for each thread.
    `corners`, `depths` and `inverse_w` have one for each primitive, and `offsets` for each sample.
    """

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
        """Makes a thread for each pixel around each primitive, and keeps the quads that cover a
        sample."""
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
        """Whether the primitive covers every sample of the thread's pixel."""
        if self.per_sample:
            self.covered &= np.arange(passes) == self.sample[:, None]
        kept = self.covered.reshape(-1, 4 * self.draw.samples).any(axis=1).repeat(4)
        self.primitive, self.sample = self.primitive[kept], self.sample[kept]
        self.x, self.y = self.x[kept], self.y[kept]
        self.covered, self.whole = self.covered[kept], self.whole[kept]
        self.layer = self.draw.layers[self.primitive]

    def _from_corners(self, offset: PixelOffset) -> Doubles:
        """(thread, corner, axis): from each corner to a place in the thread's pixel."""
        place = np.stack([self.x, self.y], axis=1) + offset
        return np.asarray(place[:, None] - self.corners[self.primitive])

    def _areas(self, offset: PixelOffset) -> Doubles:
        """Twice the signed area of the triangle of a place and each side. Clockwise is above 0."""
        arms = self._from_corners(offset)
        first, second = np.roll(arms, -1, axis=1), np.roll(arms, -2, axis=1)
        return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])

    def weights(self, offset: PixelOffset, perspective: bool) -> Doubles:
        """The barycentric coordinates of a place in each thread's pixel, as (thread, corner)."""
        if self.is_point:
            return np.ones((len(self.x), 1))
        weights = self._areas(offset) * (self.inverse_w[self.primitive, :, 0] if perspective else 1)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def _inside(self, offset: PixelOffset) -> Mask:
        if self.is_point:
            return np.asarray(
                (np.abs(self._from_corners(offset)) < POINT_SIZE / 2).all(axis=(1, 2))
            )
        weights = self.weights(offset, False)
        assert weights.all(), "a sample lies on an edge"
        return np.asarray((weights > 0).all(axis=1))

    def samples_in_quads_of(self, threads: Mask) -> Mask:
        """(layer, y, x, sample): what the quads that have any of these threads shade."""
        chosen = threads.reshape(-1, 4).any(axis=1).repeat(4)
        thread, sample = np.nonzero(self.covered & chosen[:, None])
        width, height = self.draw.size
        image = np.zeros((1 + self.draw.layers.max(), height, width, self.draw.samples), np.bool_)
        image[self.layer[thread], self.y[thread], self.x[thread], sample] = True
        return image

    @property
    def clockwise(self) -> Mask:
        """Whether each thread's primitive faces the front. A point always does."""
        return np.asarray(self._areas(0).sum(axis=1) > 0 if not self.is_point else self.x >= 0)

    @property
    def point_coordinates(self) -> Interpolated:
        values = self._from_corners(0.5)[:, 0] / POINT_SIZE + 0.5
        return Interpolated(values, np.full(values.shape, INTERPOLATION_ERROR))

    def at(self, values: Numbers, offset: PixelOffset, perspective: bool = False) -> Interpolated:
        """Interpolates (primitive, corner, lane) values at an offset in each thread's pixel."""
        corners = values[self.primitive].astype(np.float64)
        result = np.einsum("tc,tcl->tl", self.weights(offset, perspective), corners)
        size = np.maximum(np.abs(corners).max(axis=1), np.abs(result))
        return Interpolated(result, size * INTERPOLATION_ERROR)

    def interpolate(self, values: Numbers, place: Place, perspective: bool) -> Interpolated:
        """As `at`, for a place that Metal names. The error covers wherever a GPU may take that."""
        centre, error = self.at(values, 0.5, perspective)
        if self.per_sample:
            own = self.at(values, self.offsets[self.sample], perspective)
            # Vulkan lets a thread that shades one sample take every value there.
            between = (centre + own.values) / 2, error + np.abs(centre - own.values) / 2
            return own if place == "sample" else Interpolated(*between)
        if place == "centroid" and self.draw.samples > 1:
            error = np.where(self.whole[:, None], error, np.inf)
        return Interpolated(centre, error)
