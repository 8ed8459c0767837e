"""Sampler state. A handle points to the words of a constexpr sampler, bound samplers too."""

from __future__ import annotations

from typing import Final

import numpy as np

from m2v_gates.reference import images
from m2v_gates.reference.graphics.texels import is_absent
from m2v_gates.reference.runtime.floats import F16, decode
from m2v_gates.reference.runtime.memory import OBJECT_SHIFT, SIZE, read
from m2v_gates.reference.runtime.native import NativeStruct, inline, native
from m2v_gates.reference.runtime.state import I64
from m2v_gates.reference.scalars import Bytes

BORDER, EDGE, REPEAT, MIRROR = range(4)
NEAREST, LINEAR = range(2)
NO_MIP, NEAREST_MIP, LINEAR_MIP = range(3)
AVERAGE, MINIMUM, MAXIMUM = range(3)
SAMPLES, COMPARES = 1, 2
"""A bound sampler has a third word, with a bit for each way in which it was used."""
USES_OFFSET: Final = 16

_ACCEPTED: Final = 0b000_111_101_010_110_100_011_001_000
"""For each comparison: whether it holds if the reference is greater, equal, less."""
_LARGEST_HALF: Final = 0x7BFF


class SamplerFields(NativeStruct):
    addresses: int
    mag_filter: int
    min_filter: int
    mip_filter: int
    pixels: int
    comparison: int
    anisotropic: int
    min_lod: int
    max_lod: int
    border: int
    reduction: int
    bias: int


SAMPLER: Final = SamplerFields()
"""The sampler of the call being made. Its levels and bias are the bits of halves."""


def sampler_bytes(sampler: images.HostSampler) -> Bytes:
    fields = {
        0: images.ADDRESS_MODES.index(sampler.s_address),
        3: images.ADDRESS_MODES.index(sampler.t_address),
        6: images.ADDRESS_MODES.index(sampler.r_address),
        9: images.FILTERS.index(sampler.mag_filter),
        11: images.FILTERS.index(sampler.min_filter),
        13: images.MIP_FILTERS.index(sampler.mip_filter),
        15: sampler.pixel_coordinates,
        16: images.COMPARISONS.index(sampler.compare_func),
        40: _LARGEST_HALF,
        56: images.BORDERS.index(sampler.border_color),
    }
    word = sum(value << shift for shift, value in fields.items())
    return np.array([word, 0, 0], np.uint64).view(np.uint8)


@native
def load_sampler(handle: int, use: int) -> bool:
    """False for a sampler that is not there, or whose filters or address modes are not known."""
    if is_absent(handle):
        return False
    address = read(handle, 8, 8)
    size = SIZE[handle >> OBJECT_SHIFT]
    if size > USES_OFFSET:
        I64[address + USES_OFFSET] |= use
    word = I64[address]
    SAMPLER.addresses = word & 511
    SAMPLER.mag_filter = word >> 9 & 3
    SAMPLER.min_filter = word >> 11 & 3
    SAMPLER.mip_filter = word >> 13 & 3
    SAMPLER.pixels = word >> 15 & 1
    SAMPLER.comparison = word >> 16 & 15
    SAMPLER.anisotropic = word >> 20 & 15
    SAMPLER.min_lod = word >> 24 & 0xFFFF
    SAMPLER.max_lod = word >> 40 & 0xFFFF
    SAMPLER.border = word >> 56 & 3
    SAMPLER.reduction = word >> 58 & 3
    SAMPLER.bias = I64[address + 8] & 0xFFFF if size > 8 else 0
    filters_known = max(SAMPLER.mag_filter, SAMPLER.min_filter) <= LINEAR
    return filters_known and not word & 0o444 and (use != COMPARES or SAMPLER.comparison != 0)


@native
def wrap(index: int, size: int, axis: int) -> int:
    """The texel that an index stands for, or -1 for the border."""
    mode = SAMPLER.addresses >> 3 * axis & 7
    if mode == BORDER:
        return index if 0 <= index < size else -1
    if mode == EDGE:
        return min(max(index, 0), size - 1)
    period = size if mode == REPEAT else 2 * size
    index = (index % period + period) % period
    return index if index < size else period - 1 - index


@inline
def holds(reference: float, texel: float) -> bool:
    relation = 0 if reference < texel else 1 if reference == texel else 2
    return _ACCEPTED >> 3 * SAMPLER.comparison + relation & 1 != 0


@inline
def biased(lod: float) -> float:
    return lod + decode(SAMPLER.bias, F16)


@inline
def clamped(lod: float) -> float:
    return min(max(lod, decode(SAMPLER.min_lod, F16)), decode(SAMPLER.max_lod, F16))
