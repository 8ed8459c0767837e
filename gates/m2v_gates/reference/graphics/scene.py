"""What a function reads besides buffers: textures, samplers, vertices and primitives."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.launch import Launch

Key: TypeAlias = int | tuple[int, int]
"""A texture's or sampler's slot, or the slot of its argument buffer and its offset there."""

NUMERICS: Final = ("sfloat", "unorm", "snorm", "uint", "sint")
ADDRESS_MODES: Final = ("clamp_to_border", "clamp_to_edge", "repeat", "mirrored_repeat")
FILTERS: Final = ("nearest", "linear")
MIP_FILTERS: Final = ("none", "nearest", "linear")
COMPARISONS: Final = (
    *("none", "less", "less_equal", "greater", "greater_equal"),
    *("equal", "not_equal", "always", "never"),
)
BORDERS: Final = ("transparent_black", "opaque_black", "opaque_white")
"""Each of these is in the order of its field in a constexpr sampler."""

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


class Format(NamedTuple):
    """A pixel format whose channels have one size."""

    numeric: str
    bits: int = 32
    channels: int = 4

    @classmethod
    def parse(cls, name: str) -> Format | None:
        match = re.fullmatch(r"r(8|16|32)(g\1(b\1a\1)?)?_(\w+)", name)
        if (
            not match
            or match[4] not in NUMERICS
            or name.endswith(("8_sfloat", "32_unorm", "32_snorm"))
        ):
            return None
        return cls(match[4], int(match[1]), 4 if match[3] else 2 if match[2] else 1)

    @classmethod
    def of(cls, values: NDArray[Any]) -> Format:
        """The one that holds 32-bit lanes as they are."""
        return cls(
            {"f": "sfloat", "u": "uint", "i": "sint"}[values.dtype.kind], 32, values.shape[-1]
        )

    def __str__(self) -> str:
        return "".join(f"{c}{self.bits}" for c in "rgba"[: self.channels]) + f"_{self.numeric}"

    @property
    def stored(self) -> np.dtype[Any]:
        kind = "f" if self.numeric == "sfloat" else self.numeric[0].replace("s", "i")
        return np.dtype(f"{kind}{self.bits // 8}")

    @property
    def seen(self) -> np.dtype[Any]:
        """The 32-bit type in which shaders see a channel."""
        return np.dtype(f"{self.stored.kind if self.numeric.endswith('int') else 'f'}4")

    def pack(self, values: NDArray[Any]) -> NDArray[Any]:
        if self.numeric.endswith("norm"):
            least = -1 if self.numeric == "snorm" else 0
            values = np.rint(np.clip(values, least, 1) * np.iinfo(self.stored).max)
        return values.astype(self.stored)

    def unpack(self, stored: NDArray[Any]) -> NDArray[Any]:
        if self.numeric.endswith("norm"):
            stored = np.maximum(stored / np.iinfo(self.stored).max, -1)
        return stored.astype(self.seen)


@dataclass(frozen=True, eq=False)
class Texture:
    shape: str
    """`2d`, `cube_array`, `2d_ms`, `buffer`..."""
    levels: tuple[NDArray[Any], ...]
    """Each is (layer, z, y, x, sample, channel), as shaders see it. A cube is six layers."""
    format: Format


@dataclass(frozen=True)
class Sampler:
    """A sampler that the host binds, in the words of the Metal Shading Language."""

    s_address: str = "clamp_to_edge"
    t_address: str = "clamp_to_edge"
    r_address: str = "clamp_to_edge"
    mag_filter: str = "nearest"
    min_filter: str = "nearest"
    mip_filter: str = "none"
    compare_func: str = "none"
    border_color: str = "transparent_black"
    pixel_coordinates: bool = False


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
