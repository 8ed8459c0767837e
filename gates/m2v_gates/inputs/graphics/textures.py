"""Textures and samplers for an argument: made up, with whatever a sidecar says about them."""

from __future__ import annotations

import math
import re
from typing import Final, NamedTuple, TypeVar

import numpy as np

from m2v_gates.inputs.graphics.restraints import Restraint
from m2v_gates.inputs.sidecar import TomlTable, extent_of, integer_of, list_of, table_of
from m2v_gates.reference import images
from m2v_gates.reference.images import HostSampler, HostTexture, PixelFormat
from m2v_gates.reference.launch import LaunchError
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import (
    DTYPES,
    Numbers,
    bits_in,
    element_of,
    integer_dtype,
    is_integer,
    is_unsigned,
)

WIDTH, HEIGHT, LAYERS, LEVELS, SAMPLES = 15, 9, 3, 3, 4
"""The size of a made-up texture. Sides differ, so that a swap shows. They are odd, so that 0.5 is
not on the edge of a texel."""

_TYPE: Final = re.compile(r"(texture|depth)_?(buffer|[123]d|cube)(_ms)?(_array)?<(\w+)")
_AXES: Final = {"buffer": 1, "1d": 1, "2d": 2, "cube": 2, "3d": 3}
_MAX_TEXELS: Final = 1 << 20
_FILTER_SETS: Final[tuple[tuple[images.Filter, images.Filter, images.MipFilter], ...]] = (
    ("linear", "linear", "linear"),
    ("nearest", "nearest", "nearest"),
    ("linear", "nearest", "none"),
    ("nearest", "linear", "nearest"),
)
"""Magnification, minification and mip filters."""
TRILINEAR: Final = 0
NEAREST: Final = 1
"""The set of filters that blends nothing, and so has the tightest tolerances."""
_SAMPLER_KEYS: Final = {
    *("s_address", "t_address", "r_address", "mag_filter", "min_filter", "mip_filter"),
    *("compare_func", "border_color"),
}

Word = TypeVar("Word", bound=str)


class TextureExtents(NamedTuple):
    """The size of a made-up texture, as far as its shape has each part."""

    size: tuple[int, int, int] = (WIDTH, HEIGHT, LAYERS)
    layers: int = LAYERS
    levels: int = LEVELS


class TextureContents(NamedTuple):
    """How a made-up texture differs from noise."""

    solid: range = range(0)
    """The mip levels that all hold one colour, which differs from layer to layer."""
    restraint: Restraint = Restraint.Free


SMALL_EXTENTS: Final = (
    TextureExtents((7, 5, 2), 2, 1),
    TextureExtents((3, 2, 2), 2, 2),
    TextureExtents((1, 1, 1), 2, 1),
)
"""For accesses out of bounds. The first has fewer levels than its size allows. The others end in a
level of one texel, which is also the size that any further level would have. Arrays have two
layers, since Mesa 22's lavapipe ignores the index into an array of one."""


class DeclaredTexture(NamedTuple):
    """What the Metal type of a texture argument says, as `texture2d_array<float>` does."""

    dimension: str
    """`buffer`, `1d`, `2d`, `3d` or `cube`."""
    multisampled: bool
    array: bool
    depth: bool
    element: str

    @classmethod
    def parse(cls, type_name: str) -> DeclaredTexture:
        match = _TYPE.search(type_name)
        element = element_of(match[5]) if match else None
        if not match or not element or DTYPES[element].itemsize > 4:
            raise Inconclusive(Reason.Unsupported, f"a texture of type {type_name}")
        return cls(match[2], bool(match[3]), bool(match[4]), match[1] == "depth", element)

    @property
    def shape(self) -> str:
        """As `HostTexture` spells it."""
        return self.dimension + "_ms" * self.multisampled + "_array" * self.array

    @property
    def numeric(self) -> images.Numeric:
        if not is_integer(self.element):
            return "sfloat"
        return "uint" if is_unsigned(self.element) else "sint"


def random_lanes(
    element: str, shape: tuple[int, ...], generator: np.random.Generator, whole_range: bool = True
) -> Numbers:
    """Random 32-bit values that the type `element` holds exactly.

    Floats lie from 0 to 1, and some are exactly 0 or 1. Integers span their type with
    `whole_range`, and are otherwise small enough to name a layer.
    """
    if not is_integer(element):
        return (np.clip(generator.integers(-12, 269, shape), 0, 256) / 256).astype(np.float32)
    limits = np.iinfo(integer_dtype(element))
    low, high = (limits.min, limits.max) if whole_range else (0, LAYERS - 1)
    return generator.integers(low, high, shape, endpoint=True).astype(f"{element[0]}4")


def _level_shapes(
    type: DeclaredTexture, table: TomlTable, extents: TextureExtents, where: str
) -> list[tuple[int, ...]]:
    """The (layers, depth, height, width, samples) of each mip level."""
    axes, cube = _AXES[type.dimension], type.dimension == "cube"
    usual = (extents.size[0],) * 2 if cube else extents.size[:axes]
    size = extent_of(table.get("size", list(usual)), f"{where}.size")
    layers = integer_of(
        table.get("layers", extents.layers if type.array else 1), f"{where}.layers", 1
    )
    most = 1 if axes == 1 or type.multisampled else max(size).bit_length()
    levels = integer_of(table.get("levels", min(most, extents.levels)), f"{where}.levels", 1)
    fits = math.prod(size[axes:]) == 1 and levels <= most and (layers == 1 or type.array)
    if not fits or (cube and size[0] != size[1]):
        raise LaunchError(
            f"{where}: a {type.shape} texture cannot have that size, layers or levels"
        )
    if math.prod(size) * layers > _MAX_TEXELS:
        raise LaunchError(f"{where}: a texture has at most {_MAX_TEXELS} texels")
    layers *= 6 if cube else 1
    samples = SAMPLES if type.multisampled else 1
    return [(layers, *(max(1, n >> level) for n in size[::-1]), samples) for level in range(levels)]


def _format(type: DeclaredTexture, named: object, channels: int, where: str) -> PixelFormat:
    """The named format, which must suit the type. With no name, one of 32-bit channels."""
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
    type: DeclaredTexture,
    table: TomlTable,
    extents: TextureExtents,
    channels: int,
    generator: np.random.Generator,
    where: str,
    contents: TextureContents = TextureContents(),  # noqa: B008 (it is immutable)
) -> HostTexture:
    """A texture as its sidecar table says, with random texels where that gives none."""
    table_of(table, where, {"size", "layers", "levels", "format", "values"})
    format = _format(type, table.get("format"), channels, where)
    shapes = [(*shape, format.channels) for shape in _level_shapes(type, table, extents, where)]
    element = type.element
    if is_integer(element):
        element = f"{element[0]}{min(format.bits, bits_in(element))}"
    whole_range = generator.random() < 0.7
    levels = [random_lanes(element, shape, generator, whole_range) for shape in shapes]
    if contents.solid and len(levels) > 1:
        colours = random_lanes(element, (shapes[0][0], 1, 1, 1, 1, format.channels), generator)
        for level in levels[contents.solid.start : contents.solid.stop]:
            level[:] = colours
    levels = [contents.restraint.apply(level) for level in levels]
    if "values" in table:
        values = list_of(table["values"], f"{where}.values")
        if len(values) != levels[0].size or not all(isinstance(v, int | float) for v in values):
            raise LaunchError(f"{where}.values must be the {levels[0].size} numbers of level 0")
        levels[0] = np.array(values).reshape(shapes[0]).astype(format.seen)
    return HostTexture(type.shape, tuple(format.unpack(format.pack(x)) for x in levels), format)


def make_sampler(
    filter_set: int, integers: bool, settings: object, generator: np.random.Generator, where: str
) -> HostSampler:
    """A sampler with the settings of its sidecar table, and random ones for the rest.

    `integers` says that it may sample an integer texture. Those take no linear filter, and in
    Vulkan need another kind of border, so it then gets neither.
    """
    modes = [mode for mode in images.ADDRESS_MODES if not (integers and mode == "clamp_to_border")]
    s, t, r = (modes[n] for n in generator.integers(len(modes), size=3))
    magnify, minify, mip = _FILTER_SETS[NEAREST if integers else filter_set % len(_FILTER_SETS)]
    compare = images.COMPARISONS[generator.integers(1, 5)]  # One of the four inequalities.
    border = images.BORDERS[generator.integers(3)]
    table = table_of(settings, where, _SAMPLER_KEYS)

    def setting(key: str, words: tuple[Word, ...], made_up: Word) -> Word:
        for word in words:
            if word == table.get(key, made_up):
                return word
        raise LaunchError(f"{where}.{key} must be one of {', '.join(words)}")

    return HostSampler(
        setting("s_address", images.ADDRESS_MODES, s),
        setting("t_address", images.ADDRESS_MODES, t),
        setting("r_address", images.ADDRESS_MODES, r),
        setting("mag_filter", images.FILTERS, magnify),
        setting("min_filter", images.FILTERS, minify),
        setting("mip_filter", images.MIP_FILTERS, mip),
        setting("compare_func", images.COMPARISONS, compare),
        setting("border_color", images.BORDERS, border),
    )


def pixel_sampler(sampler: HostSampler, linear: bool) -> HostSampler:
    """The sampler with pixel coordinates, which need clamping, one filter and no mip filter."""

    def clamping(mode: images.AddressMode) -> images.AddressMode:
        return mode if mode == "clamp_to_border" else "clamp_to_edge"

    s, t, r = map(clamping, (sampler.s_address, sampler.t_address, sampler.r_address))
    filter: images.Filter = "linear" if linear else "nearest"
    return HostSampler(
        s, t, r, filter, filter, "none", sampler.compare_func, sampler.border_color, True
    )
