"""The bits of a constexpr sampler."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.types import I64, Kind
from metal2vulkan.ir.values import Const, Global, bits_of
from metal2vulkan.reflect import SamplerState
from metal2vulkan.spv.module import float_value

LEVEL_ZERO_ONLY: Final = 0.25
"""The `max_lod` with which Vulkan stays on level 0, yet tells minifying from magnifying."""

_ADDRESS_MODES: Final = (
    "clamp_to_border",
    "clamp_to_edge",
    "repeat",
    "mirrored_repeat",
    "clamp_to_border",
)
_TO_ZERO, _TO_BORDER = 0, 4
"""Some compilers write mode 0 for both `clamp_to_zero` and `clamp_to_border`, and let the border
colour tell them apart. Others write mode 4 for the latter, and their mode 0 ignores the colour."""
_FILTERS: Final = ("nearest", "linear")
_COMPARISONS: Final = (
    "never",
    "less",
    "less_or_equal",
    "greater",
    "greater_or_equal",
    "equal",
    "not_equal",
    "always",
    "never",
)
_BORDERS: Final = ("float_transparent_black", "float_opaque_black", "float_opaque_white")
_REDUCTIONS: Final = ("weighted_average", "min", "max")
_LARGEST_LOD: Final = 1000.0


def _words(variable: Global) -> list[int]:
    value, words = variable.initializer, []
    if isinstance(value, Const) and value.type.element is I64 and 1 <= value.type.count <= 2:
        several = value.type.kind is Kind.Array
        words = [bits_of(value.member(i) if several else value) for i in range(value.type.count)]
    if not words or None in words:
        raise UnsupportedError("unsupported form of constexpr sampler", variable.name)
    return [word or 0 for word in (*words, 0)]


def decode_state(variable: Global) -> SamplerState:
    """`compare_op` is always set: only a use can tell whether the sampler compares."""
    word, extra = _words(variable)[:2]

    def field(first: int, width: int) -> int:
        return word >> first & ((1 << width) - 1)

    def choice(what: str, first: int, width: int, names: Sequence[str]) -> str:
        number = field(first, width)
        if number >= len(names):
            value = "bicubic" if what == "filter" and number == 2 else number
            raise UnsupportedError(f"unsupported sampler {what} {value}", variable.name)
        return names[number]

    def lod(bits: int) -> float:
        value = float_value(bits, 16)
        if math.isnan(value):
            raise UnsupportedError("unsupported sampler level of detail NaN", variable.name)
        return max(min(value, _LARGEST_LOD), -_LARGEST_LOD)

    border = choice("border colour", 56, 2, _BORDERS)
    if {_TO_ZERO, _TO_BORDER} <= {field(3 * axis, 3) for axis in range(3)} and field(56, 2):
        detail = f"{variable.name} would need two border colours, and a Vulkan sampler has one"
        raise UnsupportedError("sampler that clamps both to zero and to an opaque border", detail)
    mip_filter = choice("mip filter", 13, 2, ("none", *_FILTERS))
    min_lod, max_lod = lod(field(24, 16)), lod(field(40, 16))
    if mip_filter == "none":
        mip_filter = "nearest"
        min_lod, max_lod = min(min_lod, LEVEL_ZERO_ONLY), min(max_lod, LEVEL_ZERO_ONLY)
    return SamplerState(
        mag_filter=choice("filter", 9, 2, _FILTERS),
        min_filter=choice("filter", 11, 2, _FILTERS),
        mipmap_mode=mip_filter,
        address_mode_u=choice("address mode", 0, 3, _ADDRESS_MODES),
        address_mode_v=choice("address mode", 3, 3, _ADDRESS_MODES),
        address_mode_w=choice("address mode", 6, 3, _ADDRESS_MODES),
        mip_lod_bias=lod(extra & 0xFFFF),
        max_anisotropy=field(20, 4) + 1,
        compare_op=choice("comparison", 16, 4, _COMPARISONS),
        min_lod=min_lod,
        max_lod=max(min_lod, max_lod),
        border_color=border,
        reduction_mode=choice("reduction", 58, 2, _REDUCTIONS),
        pixel_coordinates=bool(field(15, 1)),
    )
