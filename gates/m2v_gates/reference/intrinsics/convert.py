"""Conversions between numbers, and packing."""

from __future__ import annotations

import math
import re
from typing import Final

from m2v_gates.reference.intrinsics.integers import saturate
from m2v_gates.reference.intrinsics.maths import clamp
from m2v_gates.reference.intrinsics.rules import INTS, REALS, CallSignature, Constants, rule
from m2v_gates.reference.runtime.floats import (
    F16,
    F32,
    finite,
    logb,
    operand,
    outcome,
    rint,
    rounded,
    ulp,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.native import Wide, inline
from m2v_gates.reference.runtime.state import Event, shift_right, undefined

_NEAREST, _TO_ZERO, _UP, _DOWN = range(4)
_MODES: Final = ("rte", "rtz", "rtp", "rtn")
"""The suffix of each rounding mode."""
_TWO_63: Final = 2.0**63
_FIELDS: Final = {
    "4x8": (8, 8, 8, 8),
    "2x16": (16, 16),
    "10a2": (10, 10, 10, 2),
    "rgb10a2": (10, 10, 10, 2),
    "565": (5, 6, 5),
    "rgb565": (5, 6, 5),
}
"""The width of each field of a packed format, from the low bits on."""
_PACKED: Final = rf"([su]norm)\.?({'|'.join(_FIELDS)})(\.srgb)?"


def _conversion(target: str, source: str) -> str:
    """The pattern of `air.convert` between two kinds of number: `f`loat, `s`igned, `u`nsigned."""
    return rf"air\.convert\.({target})\.\w+\.({source})\.\w+((?:\.(?:sat|rt[ezpn]))*)"


def _options(_: CallSignature, match: re.Match[str]) -> Constants:
    """The signs, saturation and rounding mode that the name of a conversion gives."""
    suffixes = match[3].split(".")
    default = _NEAREST if match[1] == "f" else _TO_ZERO
    return {
        "signed": match[2] == "s",
        "to_signed": match[1] == "s",
        "saturating": "sat" in suffixes,
        "mode": next((n for n, mode in enumerate(_MODES) if mode in suffixes), default),
    }


@inline
def _to_integer(x: float, mode: int) -> float:
    """Rounds to a whole number in a rounding mode."""
    if mode == _NEAREST:
        return rint(x)
    return math.trunc(x) if mode == _TO_ZERO else math.ceil(x) if mode == _UP else math.floor(x)


@rule(r"op\.fp(?:ext|trunc)", mode=_NEAREST)
@rule(_conversion("f", "f"), derive=_options)
@inline
def float_to_float(x: float, mode: int, fmt: int) -> float:
    """Rounds to the format in a directed mode. Rounding to nearest is left to `outcome`."""
    if mode == _NEAREST or not finite(x):
        return x
    result = _to_integer(x / ulp(x, fmt), mode) * ulp(x, fmt)
    if not finite(rounded(result, fmt)) and mode != (_UP if x > 0 else _DOWN):
        # A mode that rounds toward zero here overflows to the largest finite number.
        top = 32768.0 if fmt == F16 else math.exp2(127)
        return math.copysign(2 * top - ulp(top, fmt), x)
    return result


@rule(r"op\.uitofp", mode=_NEAREST)
@rule(r"op\.sitofp", mode=_NEAREST, signed=True)
@rule(_conversion("f", "[su]"), derive=_options)
@inline
def integer_to_float(x: int, mode: int, fmt: int, signed: bool) -> float:
    negative = signed and x < 0
    size = -x if negative else x
    result = float(size)
    if shift_right(size, 53):
        # One sticky bit stands for those that a double cannot hold.
        result = (shift_right(size, 11) | (size & 2047 != 0)) * 2048.0
    return float_to_float(-result if negative else result, mode, fmt)


@rule(r"op\.fptoui", mode=_TO_ZERO, to_signed=False, clamps=False)
@rule(r"op\.fptosi", mode=_TO_ZERO, to_signed=True, clamps=False)
@rule(r"llvm\.fptoui\.sat", mode=_TO_ZERO, to_signed=False, clamps=True)
@rule(r"llvm\.fptosi\.sat", mode=_TO_ZERO, to_signed=True, clamps=True)
@rule(_conversion("[su]", "f"), derive=_options, clamps=True)
@inline
def float_to_integer(x: float, mode: int, to_signed: bool, clamps: bool, bits: int) -> int:
    """With `clamps` it saturates and gives 0 for NaN. Without, out of range is undefined."""
    if bits == 1 and clamps:
        return x != 0
    x = _to_integer(x, mode)
    limit = math.exp2(bits - to_signed)
    if -limit * to_signed <= x < limit:
        return int(x - _TWO_63) ^ 1 << 63 if x >= _TWO_63 else int(x)
    if not clamps:
        return undefined(Event.Range)
    if x != x:
        return 0
    return shift_right(-1, 64 - bits + to_signed) if x > 0 else -to_signed << bits - 1


@rule(r"op\.wide\.uitofp")
@rule(r"op\.wide\.sitofp", signed=True)
@inline
def wide_to_float(x: Wide) -> float:
    size = abs(x)
    scale = -1.0 if x < 0 else 1.0
    while size >> 53:
        size = size >> 1 | size & 1  # The lowest bit is sticky, as above.
        scale *= 2
    return int(size) * scale


@rule(r"op\.wide\.fptoui", to_signed=False)
@rule(r"op\.wide\.fptosi", to_signed=True)
@inline
def float_to_wide(x: float, to_signed: bool, bits: int) -> Wide:
    x = math.trunc(x)
    limit = math.exp2(bits - to_signed)
    if not -limit * to_signed <= x < limit:
        return undefined(Event.Range)
    unit = max(ulp(x, F32), 1.0)
    significand: Wide = int(x / unit)
    return significand << int(logb(unit))


@rule(_conversion("[su]", "[su]"), derive=_options)
@inline
def integer_to_integer(x: Wide, to_signed: bool, saturating: bool, bits: int) -> Wide:
    if bits == 1:
        return x != 0
    return saturate(x, bits, to_signed) if saturating else x


def _packing(_: CallSignature, match: re.Match[str]) -> Constants:
    """The layout of a packed format. `widths` has one byte for each field."""
    widths = _FIELDS[match[2]]
    return {
        "widths": int.from_bytes(bytes(widths), "little"),
        "count": len(widths),
        "snorm": match[1] == "snorm",
        "srgb": bool(match[3]),
    }


@rule(rf"air\.pack\.{_PACKED}", flat=True, derive=_packing)
@inline
def pack(widths: int, count: int, snorm: bool, srgb: bool) -> None:
    packed = 0
    position = 0
    for lane in range(count):
        width = widths >> 8 * lane & 255
        x = REALS[lane]
        x = clamp(x, -snorm, 1.0, False) if x == x else 0.0
        scale = (1 << width - snorm) - 1
        if srgb and lane < 3:
            x = 12.92 * x if x < 0.0031308 else 1.055 * math.pow(x, 1 / 2.4) - 0.055
            x = within(x, 0.02 / scale)
        # Ties may go either way, and the product may be rounded first.
        level = int(rint(within_ulps(x * scale, 1, F32)))
        packed |= (level & (1 << width) - 1) << position
        position += width
    INTS[0] = packed


@rule(rf"air\.unpack\.{_PACKED}", flat=True, derive=_packing)
@inline
def unpack(widths: int, count: int, snorm: bool, srgb: bool, fmt: int) -> None:
    packed = INTS[0]
    for lane in range(count):
        width = widths >> 8 * lane & 255
        level = packed << 64 - width >> 64 - width if snorm else packed & (1 << width) - 1
        x = max(-1.0, level / ((1 << width - snorm) - 1))
        if srgb and lane < 3:
            x = x / 12.92 if x <= 0.04045 else math.pow((x + 0.055) / 1.055, 2.4)
            x = within_ulps(x, 32, F32)
        REALS[lane] = x if abs(x) == 1 else within_ulps(x, 1.5 if fmt == F32 else 0.5, fmt)
        packed >>= width


@rule(r"air\.pack\.half2x16", flat=True)
@inline
def pack_halves() -> None:
    INTS[0] = outcome(REALS[0], F16, False) | outcome(REALS[1], F16, False) << 16


@rule(r"air\.unpack\.half2x16", flat=True)
@inline
def unpack_halves() -> None:
    REALS[0] = operand(INTS[0] & 0xFFFF, F16)
    REALS[1] = operand(INTS[0] >> 16, F16)
