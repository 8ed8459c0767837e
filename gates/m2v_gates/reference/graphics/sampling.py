"""Sampling and gathering: filters, over each level of detail that a device may take."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.graphics.footprints import (
    FRACTIONS,
    POSITION_ERROR,
    find_footprint,
    locate,
    tap,
)
from m2v_gates.reference.graphics.levels import (
    HIGHEST,
    LOD,
    LOD_ERROR,
    LOWEST,
    find_lod,
    is_derived,
    share_coordinates,
)
from m2v_gates.reference.graphics.operands import (
    OPERAND,
    OperandParser,
    texture_rule,
    unsigned_operand,
)
from m2v_gates.reference.graphics.sample_log import log_answered, log_open
from m2v_gates.reference.graphics.samplers import (
    AVERAGE,
    LINEAR,
    LINEAR_MIP,
    MINIMUM,
    NO_MIP,
    SAMPLER,
    clamped,
    load_sampler,
)
from m2v_gates.reference.graphics.scene import SUBTEXEL_BITS
from m2v_gates.reference.graphics.texels import (
    TEXEL,
    TEXTURE,
    UINT,
    leave_unspecified,
    load_texture,
    return_texel,
)
from m2v_gates.reference.intrinsics.rules import INTS, REALS, Constants
from m2v_gates.reference.runtime.floats import F32, ulp, within
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import STATE

BLEND_ERROR: Final = 2.0 ** -(SUBTEXEL_BITS + 1)
"""Of a filtered value, as a share of the range of the texels that it blends. A texture unit may
round each of the four weights to that many bits too."""

_WIDEST_BLEND: Final = 2 * LOD_ERROR + 2.0**-30
"""A sample is unspecified if more than this share of it may come from one of two unlike levels.
A tolerance that wide would hide faults in the other samples too."""
_LEAST_SURE_WEIGHT: Final = 2 * POSITION_ERROR
"""The minimum and maximum filters take the texels whose weight is not zero. A device may round a
smaller weight than this to zero: NVIDIA's keep eight bits of the product of two fractions."""
_SAME: Final = 2.0**-40
"""Values within this share of each other differ only by the rounding of doubles."""
_JUST_MINIFYING: Final = 2.0**-60
_SUM: Final = NativeArray[float]("f8", 4)
_LOW: Final = NativeArray[float]("f8", 4)
_HIGH: Final = NativeArray[float]("f8", 4)
"""With `_SUM` and `_LOW`: the weighted sum, least and greatest of each channel read so far."""
_SURE_LOW: Final = NativeArray[float]("f8", 4)
_SURE_HIGH: Final = NativeArray[float]("f8", 4)
"""As `_LOW` and `_HIGH`, without the texels that weigh less than `_LEAST_SURE_WEIGHT`."""
_LEAST: Final = NativeArray[float]("f8", 4)
_GREATEST: Final = NativeArray[float]("f8", 4)
"""With `_LEAST`: the range of each channel's result, over the levels of detail tried so far."""
_BEFORE: Final = NativeArray[float]("f8", 4)
"""The result at the last level of detail that was tried."""
_ERROR: Final = NativeArray[float]("f8", 4)
"""The largest error bound that filtering gave any of those results."""
_LEAST_TEXEL: Final = NativeArray[float]("f8", 4)
_GREATEST_TEXEL: Final = NativeArray[float]("f8", 4)
"""With `_LEAST_TEXEL`: the range of all texels that went into them."""


@native
def _accumulate(level: int, layer: int, linear: bool, share: float) -> bool:
    """Adds the footprint in one mip level, weighted by `share`. False if that is undefined."""
    if not find_footprint(level, linear, linear and SAMPLER.reduction == AVERAGE):
        return False
    for corner in range(1 << OPERAND.axes):
        weight = share
        for axis in range(OPERAND.axes):
            weight *= FRACTIONS[axis] if corner >> axis & 1 else 1 - FRACTIONS[axis]
        if weight > 0:
            if not tap(level, layer, corner):
                return False
            for channel in range(4):
                if weight >= _LEAST_SURE_WEIGHT:
                    _SURE_LOW[channel] = min(_SURE_LOW[channel], TEXEL[channel])
                    _SURE_HIGH[channel] = max(_SURE_HIGH[channel], TEXEL[channel])
                _SUM[channel] += weight * TEXEL[channel]
                _LOW[channel] = min(_LOW[channel], TEXEL[channel])
                _HIGH[channel] = max(_HIGH[channel], TEXEL[channel])
    return True


@inline
def _reduced(channel: int) -> float:
    """One channel of the filtered result."""
    if SAMPLER.reduction == AVERAGE:
        return _SUM[channel]
    return _LOW[channel] if SAMPLER.reduction == MINIMUM else _HIGH[channel]


@inline
def _blend_error(channel: int) -> float:
    low = _LOW[channel]
    high = _HIGH[channel]
    size = max(high, -low)
    return (high - low) * BLEND_ERROR + 2 * ulp(size, F32) if size != 0 else 0.0


@inline
def _limited(lod: float) -> float:
    """A level of detail within the call's minimum and the sampler's clamps."""
    return clamped(max(lod, REALS[OPERAND.min_lod]) if OPERAND.min_lod else lod)


@inline
def _level(lod: float) -> float:
    """The mip level for a level of detail. It has a fraction only for a linear mip filter."""
    level = 0.0 if SAMPLER.mip_filter == NO_MIP else min(max(lod, 0.0), TEXTURE.levels - 1)
    return level if SAMPLER.mip_filter == LINEAR_MIP else math.floor(level + 0.5)


@inline
def _is_linear(lod: float) -> bool:
    return (SAMPLER.min_filter if lod > 0 else SAMPLER.mag_filter) == LINEAR


@native
def _sample_at(lod: float, layer: int) -> bool:
    """Samples into `TEXEL` at one level of detail, and widens the range of results by it.

    False if the result is undefined.
    """
    linear = _is_linear(lod)
    blends = linear or SAMPLER.mip_filter == LINEAR_MIP
    if blends and TEXTURE.numeric >= UINT:
        return False
    for channel in range(4):
        _SUM[channel] = 0.0
        _LOW[channel] = math.inf
        _HIGH[channel] = -math.inf
        _SURE_LOW[channel] = math.inf
        _SURE_HIGH[channel] = -math.inf
    level = int(_level(lod))
    share = _level(lod) - level
    if not _accumulate(level, layer, linear, 1 - share):
        return False
    if share > 0 and not _accumulate(level + 1, layer, linear, share):
        return False
    for channel in range(4):
        TEXEL[channel] = _reduced(channel)
        sure = _SURE_LOW[channel] if SAMPLER.reduction == MINIMUM else _SURE_HIGH[channel]
        if SAMPLER.reduction != AVERAGE and sure != TEXEL[channel]:
            return False
        _LEAST[channel] = min(TEXEL[channel], _LEAST[channel])
        _GREATEST[channel] = max(TEXEL[channel], _GREATEST[channel])
        _LEAST_TEXEL[channel] = min(_LOW[channel], _LEAST_TEXEL[channel])
        _GREATEST_TEXEL[channel] = max(_HIGH[channel], _GREATEST_TEXEL[channel])
        if blends and SAMPLER.reduction == AVERAGE:
            _ERROR[channel] = max(_ERROR[channel], _blend_error(channel))
    return True


@inline
def _next_lod(lod: float, highest: float) -> float:
    """The next level of detail to try. Between two of these, the result is constant or linear."""
    if lod <= 0 and SAMPLER.mag_filter != SAMPLER.min_filter:
        return _JUST_MINIFYING
    if SAMPLER.mip_filter == NO_MIP or lod >= TEXTURE.levels - 1:
        return highest
    return min(max(math.floor(lod) + 1, 1.0), highest)


@native
def _sample_between(lowest: float, highest: float, layer: int) -> float:
    """Samples over a range of levels of detail. Returns the share of the result that depends on
    which a device takes: 1 or more if it jumps, and NaN if it is undefined."""
    if not _sample_at(lowest, layer):
        return math.nan
    is_smooth = SAMPLER.mip_filter == LINEAR_MIP and SAMPLER.reduction == AVERAGE
    share = 0.0
    lod = lowest
    while lod < highest:
        last = lod
        lod = min(_next_lod(lod, highest), highest)
        one_filter = _is_linear(lod) == _is_linear(last)
        if one_filter and _level(lod) == _level(last):
            continue
        for channel in range(4):
            _BEFORE[channel] = TEXEL[channel]
        if not _sample_at(lod, layer):
            return math.nan
        differs = False
        for channel in range(4):
            differs |= not abs(TEXEL[channel] - _BEFORE[channel]) <= _SAME * abs(TEXEL[channel])
        if differs:
            share += _level(lod) - _level(last) if is_smooth and one_filter else 1.0
    return share


@inline
def _with_errors(channel: int) -> float:
    """One channel of the result, anywhere in its range, and with the filter's error.

    A device may round a small weight to zero, and so give exactly one texel's value, which a test
    such as `alpha == 0` notices. So with odd seeds the error stops at the texels' range.
    """
    least = _LEAST[channel]
    greatest = _GREATEST[channel]
    x = TEXEL[channel]
    if least < greatest:
        x = min(max(within((least + greatest) / 2, (greatest - least) / 2), least), greatest)
    if not _ERROR[channel] > 0:
        return x
    x = within(x, _ERROR[channel])
    return min(max(x, _LEAST_TEXEL[channel]), _GREATEST_TEXEL[channel]) if STATE.seed & 1 else x


@native
def _filter(layer: int) -> bool:
    """Samples into `TEXEL`. False if there is no one result, within a narrow tolerance.

    Every level of detail that a device may take is tried. So the result stands wherever those
    levels agree, as they do in a texture of one level.
    """
    lowest = 0.0
    highest = 0.0
    if not SAMPLER.pixels:
        if SAMPLER.anisotropic and is_derived():
            return False
        find_lod()
        if OPERAND.min_lod and REALS[OPERAND.min_lod] != REALS[OPERAND.min_lod]:
            return False
        lowest = _limited(LOD[LOWEST])
        highest = _limited(LOD[HIGHEST])
        # A device may round a clamp to its precision too.
        if lowest != LOD[LOWEST]:
            lowest = math.floor(lowest / LOD_ERROR) * LOD_ERROR
        if highest != LOD[HIGHEST]:
            highest = math.ceil(highest / LOD_ERROR) * LOD_ERROR
    for channel in range(4):
        _LEAST[channel] = math.inf
        _GREATEST[channel] = -math.inf
        _LEAST_TEXEL[channel] = math.inf
        _GREATEST_TEXEL[channel] = -math.inf
        _ERROR[channel] = 0.0
    share = _sample_between(lowest, highest, layer)
    if not SAMPLER.pixels and is_derived() and _level(math.inf) > 0:
        if share <= _WIDEST_BLEND:
            log_answered(LOD[LOWEST])
        elif _level(lowest) != _level(highest):
            log_open()
    for channel in range(4):
        TEXEL[channel] = _with_errors(channel)
    return share <= _WIDEST_BLEND


def _sample_operands(operands: OperandParser) -> None:
    operands.point(bool(operands.match["compare"]))
    if operands.match["grad"]:
        lanes = operands.axes + operands.cube
        operands.take("gradients", "float", lanes)
        operands.take(None, "float", lanes)
        operands.take("min_lod", "float", when=operands.next_is("float"))
        operands.optional_offset()
    else:
        operands.optional_offset()
        operands.take("explicit", "i1")
        operands.take("level", "float")
        operands.take("min_lod", "float", when=operands.next_is("float"))


@texture_rule("sample(?P<compare>_compare)?", _sample_operands, converges=True)
@native
def sample(places: int, fmt: int) -> None:
    share_coordinates(places)
    layer = locate() if load_texture(places) else -1
    if layer < 0 or not _filter(layer):
        leave_unspecified()
    return_texel(fmt)


def _gather_operands(operands: OperandParser) -> None:
    operands.point(bool(operands.match["compare"]))
    operands.optional_offset()
    operands.take("component", "int", when=operands.match["kind"] == "texture")


@texture_rule("gather(?P<compare>_compare)?", _gather_operands)
@native
def gather(places: int, fmt: int) -> None:
    """One component of the four texels of a footprint, counterclockwise from the lower left."""
    layer = locate() if load_texture(places) else -1
    component = unsigned_operand(OPERAND.component)
    is_known = layer >= 0 and component <= 3 and find_footprint(0, True, False)
    for lane in range(4):
        is_known = is_known and tap(0, layer, 2 + lane if lane < 2 else 3 - lane)
        _SUM[lane] = TEXEL[component & 3]
    for lane in range(4):
        TEXEL[lane] = _SUM[lane]
    if not is_known:
        leave_unspecified()
    return_texel(fmt)


def _lod_operands(operands: OperandParser) -> Constants:
    operands.take("sampler", "ptr")
    operands.take(None, "int", when=operands.next_is("int"))
    operands.take("coordinate", "float", operands.axes + operands.cube)
    return {"clamps": not operands.match["un"]}


@texture_rule("calculate_(?P<un>un)?clamped_lod", _lod_operands, converges=True)
@native
def calculate_lod(places: int, clamps: bool) -> None:
    """The level of detail that a sample would have.

    Metal does not say whether the clamped one is rounded for a nearest mip filter, so it is
    unspecified unless that filter is linear.
    """
    share_coordinates(places)
    known = load_texture(places) and load_sampler(INTS[OPERAND.sampler], 0)
    lod = math.nan
    if known and not SAMPLER.anisotropic:
        find_lod()
        log_answered(LOD[LOWEST])
        lod = within((LOD[LOWEST] + LOD[HIGHEST]) / 2, (LOD[HIGHEST] - LOD[LOWEST]) / 4)
    TEXEL[0] = min(max(clamped(lod), 0.0), TEXTURE.levels - 1) if clamps else lod
    if not abs(lod) < 16 or (clamps and SAMPLER.mip_filter != LINEAR_MIP):
        leave_unspecified()
    return_texel(F32)
