"""Textures and samplers for an argument: made up, with whatever a sidecar says about them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from m2v_gates.inputs.sidecar import extent_of, integer_of, list_of, table_of
from m2v_gates.reference import images
from m2v_gates.reference.images import HostSampler, HostTexture, PixelFormat
from m2v_gates.reference.launch import LaunchError
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import DTYPES, element_of, integer_dtype, is_integer, is_unsigned

WIDTH, HEIGHT, LAYERS, LEVELS, SAMPLES = 15, 9, 3, 3, 4
"""Sides differ, so that a swap shows. They are odd, so that 0.5 is not on the edge of a texel."""

_TYPE: Final = re.compile(r"(texture|depth)_?(buffer|[123]d|cube)(_ms)?(_array)?<(\w+)")
_MOST_TEXELS: Final = 1 << 20
_FILTERS: Final[tuple[tuple[images.Filter, images.Filter, images.MipFilter], ...]] = (
    ("linear", "linear", "linear"),
    ("nearest", "nearest", "nearest"),
    ("linear", "nearest", "none"),
    ("nearest", "linear", "nearest"),
)
"""Magnification, minification and mip filters, by style."""
NEAREST: Final = 1
"""The style that blends nothing, and so has the tightest tolerances."""
_SAMPLER_WORDS: Final[dict[str, tuple[str, ...]]] = {
    **dict.fromkeys(("s_address", "t_address", "r_address"), images.ADDRESS_MODES),
    **dict.fromkeys(("mag_filter", "min_filter"), images.FILTERS),
    "mip_filter": images.MIP_FILTERS,
    "compare_func": images.COMPARISONS,
    "border_color": images.BORDERS,
}


class DeclaredTexture(NamedTuple):
    shape: str
    depth: bool
    element: str

    @classmethod
    def parse(cls, type_name: str) -> DeclaredTexture:
        match = _TYPE.search(type_name)
        element = element_of(match[5]) if match else None
        if not match or not element or DTYPES[element].itemsize > 4:
            raise Inconclusive(Reason.Unsupported, f"a texture of type {type_name}")
        return cls("".join(match.groups("")[1:4]), match[1] == "depth", element)

    @property
    def numeric(self) -> images.Numeric:
        if not is_integer(self.element):
            return "sfloat"
        return "uint" if is_unsigned(self.element) else "sint"


def random_lanes(
    element: str, shape: tuple[int, ...], generator: np.random.Generator, wide: bool = True
) -> NDArray[Any]:
    """32-bit lanes that `element` holds exactly. Floats go from 0 to 1, and often are just that."""
    if element[0] not in "iu":
        return (np.clip(generator.integers(-12, 269, shape), 0, 256) / 256).astype(np.float32)
    limits = np.iinfo(integer_dtype(element))
    low, high = (limits.min, limits.max) if wide else (0, LAYERS - 1)
    return generator.integers(low, high, shape, endpoint=True).astype(f"{element[0]}4")


def _level_shapes(shape: str, table: Mapping[str, Any], where: str) -> list[tuple[int, ...]]:
    axes = {"1": 1, "b": 1, "3": 3}.get(shape[0], 2)
    usual = (WIDTH, WIDTH if "cube" in shape else HEIGHT, LAYERS)[:axes]
    size = extent_of(table.get("size", list(usual)), f"{where}.size")
    layers = integer_of(
        table.get("layers", LAYERS if "array" in shape else 1), f"{where}.layers", 1
    )
    most = 1 if axes == 1 or "_ms" in shape else max(size).bit_length()
    levels = integer_of(table.get("levels", min(most, LEVELS)), f"{where}.levels", 1)
    fits = math.prod(size[axes:]) == 1 and levels <= most and (layers == 1 or "array" in shape)
    if not fits or ("cube" in shape and size[0] != size[1]):
        raise LaunchError(f"{where}: a {shape} texture cannot have that size, layers or levels")
    if math.prod(size) * layers > _MOST_TEXELS:
        raise LaunchError(f"{where}: a texture has at most {_MOST_TEXELS} texels")
    layers *= 6 if "cube" in shape else 1
    samples = SAMPLES if "_ms" in shape else 1
    return [(layers, *(max(1, n >> level) for n in size[::-1]), samples) for level in range(levels)]


def _format(type: DeclaredTexture, named: Any, channels: int, where: str) -> PixelFormat:
    if named is None:
        return PixelFormat(type.numeric, 32, 1 if type.depth else channels)
    format = PixelFormat.parse(str(named))
    if (
        not format
        or format.seen != PixelFormat(type.numeric).seen
        or (type.depth and format.channels > 1)
    ):
        raise LaunchError(f"{where}: the texture cannot have the format {named}")
    return format


def make_texture(
    type: DeclaredTexture, table: Any, channels: int, generator: np.random.Generator, where: str
) -> HostTexture:
    table = table_of(table, where, {"size", "layers", "levels", "format", "values"})
    format = _format(type, table.get("format"), channels, where)
    shapes = [(*shape, format.channels) for shape in _level_shapes(type.shape, table, where)]
    element = type.element
    if element[0] in "iu":
        element = f"{element[0]}{min(format.bits, int(element[1:]))}"
    wide = generator.random() < 0.7
    levels = [random_lanes(element, shape, generator, wide) for shape in shapes]
    if "values" in table:
        values = list_of(table["values"], f"{where}.values")
        if len(values) != levels[0].size or not all(isinstance(v, int | float) for v in values):
            raise LaunchError(f"{where}.values must be the {levels[0].size} numbers of level 0")
        levels[0] = np.array(values).reshape(shapes[0]).astype(format.seen)
    return HostTexture(type.shape, tuple(format.unpack(format.pack(x)) for x in levels), format)


def make_sampler(
    style: int, integers: bool, table: Any, generator: np.random.Generator, where: str
) -> HostSampler:
    """Integer textures take no linear filter, and in Vulkan another kind of border."""
    modes = images.ADDRESS_MODES[integers:]
    s, t, r = (modes[n] for n in generator.integers(len(modes), size=3))
    filters = _FILTERS[NEAREST if integers else style % len(_FILTERS)]
    compare = images.COMPARISONS[generator.integers(1, 5)]
    sampler = HostSampler(s, t, r, *filters, compare, images.BORDERS[generator.integers(3)])
    for key, word in table_of(table, where, set(_SAMPLER_WORDS)).items():
        if word not in _SAMPLER_WORDS[key]:
            raise LaunchError(f"{where}.{key} must be one of {', '.join(_SAMPLER_WORDS[key])}")
    return replace(sampler, **table)


def pixel_sampler(sampler: HostSampler, filter: images.Filter) -> HostSampler:
    """The nearest thing that Metal allows with pixel coordinates."""
    modes = (sampler.s_address, sampler.t_address, sampler.r_address)
    s, t, r = (mode if mode.startswith("clamp") else "clamp_to_edge" for mode in modes)
    return HostSampler(
        s, t, r, filter, filter, "none", sampler.compare_func, sampler.border_color, True
    )
