"""Draws: the vertices or primitives that a vertex or a fragment function is run on."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.launch import Launch
from m2v_gates.reference.scalars import Int64s, Numbers

Attachment: TypeAlias = int | str
"""A colour index, `depth`, `stencil` or `SECOND_SOURCE`."""

SUBTEXEL_BITS: Final = 8
"""The precision of a position between texels."""
SECOND_SOURCE: Final = "second source"
"""Stands for an attachment that takes colour 0 at index 1."""
POINT_SIZE: Final = 4
SAMPLE_POSITIONS: Final = {
    1: [(8, 8)],
    2: [(12, 12), (4, 4)],
    4: [(6, 2), (14, 6), (2, 10), (10, 14)],
    8: [(9, 5), (7, 11), (13, 9), (5, 3), (3, 13), (1, 7), (11, 15), (15, 1)],
}
"""In sixteenths of a pixel. Metal's defaults are Vulkan's standard ones."""


@dataclass(frozen=True, eq=False, kw_only=True)
class VertexDraw(Launch):
    """An indexed draw. Its `threads` and `threadgroup` mean nothing."""

    attributes: Mapping[int, Numbers]
    """A row of 32-bit lanes for each vertex id."""
    indices: Int64s
    base_vertex: int = 0
    instances: int = 1
    base_instance: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class FragmentDraw(Launch):
    """Triangles or points that do not overlap. Its `threads` and `threadgroup` mean nothing."""

    size: tuple[int, int]
    positions: NDArray[np.float32]
    """(primitive, corner, lane), in clip space. Corners lie on the corners of pixels."""
    varyings: Mapping[str, Numbers]
    """The value at each (primitive, corner, lane), by the input's tag."""
    layers: NDArray[np.int32]
    viewports: NDArray[np.int32]
    """For each primitive. All viewports are the whole frame."""
    samples: int = 1
    attachments: Mapping[Attachment, Numbers] = field(default_factory=dict)
    """What each holds before the draw, indexed by (layer, y, x, sample, channel)."""
    depth_test: bool = False
    """Whether a fragment must be nearer than the attachment before the function runs."""
