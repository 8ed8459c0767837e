"""What a function reads besides buffers: textures, samplers, vertices and primitives."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.launch import Launch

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

    attributes: Mapping[int, NDArray[Any]]
    """A row of 32-bit lanes for each vertex id."""
    indices: NDArray[np.int64]
    base_vertex: int = 0
    instances: int = 1
    base_instance: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class FragmentDraw(Launch):
    """Triangles or points that do not overlap. Its `threads` and `threadgroup` mean nothing."""

    size: tuple[int, int]
    positions: NDArray[np.float32]
    """(primitive, corner, lane), in clip space. Corners lie on the corners of pixels."""
    varyings: Mapping[str, NDArray[Any]]
    """Likewise, by tag."""
    layers: NDArray[np.int32]
    viewports: NDArray[np.int32]
    """For each primitive. All viewports are the whole frame."""
    samples: int = 1
    attachments: Mapping[int | str, NDArray[Any]] = field(default_factory=dict)
    """(layer, y, x, sample, channel), by colour index, `depth` or `stencil`."""
    depth_test: bool = False
    """A fragment must be nearer than the attachment, before the function runs."""
