"""Conversions between number formats."""

from __future__ import annotations

from typing import Final

from metal2vulkan.ir.intrinsics.rows import Modifier
from metal2vulkan.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type
from metal2vulkan.lower.maths.bits import bit_length
from metal2vulkan.lower.maths.operands import demote, limits, promote
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr, power_of_two
from metal2vulkan.spv.nodes import F32, F64, U16, U32, Constant, Ty

PRECISION: Final = {HALF: 11, BFLOAT: 8, FLOAT: 24, DOUBLE: 53}
"""The bits of each significand."""
TO_INTEGRAL: Final = {
    Modifier.ToEven: Glsl.RoundEven,
    Modifier.TowardZero: Glsl.Trunc,
    Modifier.TowardPositive: Glsl.Ceil,
    Modifier.TowardNegative: Glsl.Floor,
}


def infinity_bits(type: Type) -> int:
    return (1 << type.bits - 1) - (1 << PRECISION[type] - 1)


def _convert(x: Expr, scalar: Ty) -> Expr:
    """Unless it is marked exact, Mesa drops a rounding to half that is widened again."""
    result = x.op(Op.FConvert, scalar=scalar)
    x.b.exact(result.node)
    return result


def widen(x: Expr, type: Type) -> Expr:
    """A half or a bfloat as a float. Anything else stays."""
    if type is BFLOAT:
        bits = x.resize(U32)
        folded = isinstance(bits.node, Constant) and bits.like(bits.node.bits << 16)
        return (folded or bits << 16).bitcast(F32)
    return _convert(x, F32) if type is HALF else x


def narrow(x: Expr, type: Type) -> Expr:
    """A float or a double as the nearest value of `type`, which may also be wider."""
    if type is not BFLOAT:
        scalar = held_as(type)
        return x if x.type.scalar is scalar else _convert(x, scalar)
    if x.type.scalar is F64:
        # Rounding to odd first keeps the second rounding right.
        cut = round_float(x, FLOAT, Modifier.TowardZero)
        x = (cut.bits() | narrow(cut, DOUBLE).ne(x).number()).bitcast(F32)
    bits = x.bits()
    high = bits >> 16
    return (bits + (high & 1) + 0x7FFF >> 16).where(x.is_nan(), high | 0x40).resize(U16)


def round_float(x: Expr, type: Type, mode: Modifier) -> Expr:
    """`narrow` in any rounding mode."""
    near = narrow(x, type)
    if mode is Modifier.ToEven:
        return near
    back = narrow(widen(near, type), DOUBLE if x.type.scalar is F64 else FLOAT)
    bits = near.bits()
    inwards = (bits - 1).where(~(abs(back) > abs(x)), bits)
    if mode is not Modifier.TowardZero:
        outwards = bits.where(abs(back) < abs(x), bits + 1)
        inwards = inwards.where(x > 0 if mode is Modifier.TowardPositive else x < 0, outwards)
    return inwards.bitcast(near.type.scalar)


def float_to_integer(
    x: Expr, type: Type, signed: bool, mode: Modifier = Modifier.TowardZero
) -> Expr:
    """Saturates, and gives 0 for NaN. SPIR-V leaves both undefined."""
    if mode is not Modifier.TowardZero:
        x = x.ext(TO_INTEGRAL[mode])
    low, high = limits(type.bits, signed)
    lost = max(high.bit_length() - PRECISION[DOUBLE if x.type.scalar is F64 else FLOAT], 0)
    scalar = U32 if type.bits <= 32 else held_as(type)
    inside = x.clamp(low, high >> lost << lost)
    result = inside.op(Op.ConvertFToS if signed else Op.ConvertFToU, scalar=scalar)
    if lost:
        result = result.where(x >= high + 1, high)
    return demote(result.where(x.is_nan(), 0) if signed else result, type)


def integer_to_float(
    x: Expr, width: int, signed: bool, type: Type, mode: Modifier = Modifier.ToEven
) -> Expr:
    x = promote(x, width, signed)
    convert = Op.ConvertSToF if signed else Op.ConvertUToF
    scalar = F64 if type is DOUBLE else F32
    if width <= (53 if type is DOUBLE else 24) or (mode is Modifier.ToEven and type is not BFLOAT):
        # An integer that a float rounds is too large for a half in any case.
        return round_float(x.op(convert, scalar=scalar), type, mode)
    if mode is Modifier.ToEven and width <= 32:
        odd = ((x & 0xFF) + 0xFF | x) & ~0xFF
        return narrow(
            x.where((abs(x) if signed else x) >= 1 << 24, odd).op(convert, scalar=F32), type
        )
    negative = x.less(0, signed)
    size = abs(x) if signed else x
    precision = PRECISION[DOUBLE if type is DOUBLE else FLOAT]
    lost = bit_length(size).max(precision) - precision
    kept = size >> lost
    inexact = (kept << lost).ne(size)
    if PRECISION[type] < precision:
        kept |= inexact.number(kept.type.scalar)
    elif mode is not Modifier.TowardZero:
        kept += (inexact & (negative if mode is Modifier.TowardNegative else ~negative)).number(
            kept.type.scalar
        )
    scale = narrow(power_of_two(lost), DOUBLE if type is DOUBLE else FLOAT)
    result = kept.op(Op.ConvertUToF, scalar=scalar) * scale
    return round_float(result.where(negative, -result), type, mode)


def convert_integer(
    x: Expr, width: int, signed: bool, type: Type, clamp_signed: bool | None
) -> Expr:
    """Wraps, or saturates to the signed or the unsigned range of `type`."""
    x = promote(x, width, signed)
    if clamp_signed is not None:
        (least, most), (low, high) = limits(width, signed), limits(type.bits, clamp_signed)
        if low > least:
            x = x.ext(Glsl.SMax, low)
        if high < most:
            x = x.ext(Glsl.SMin if signed else Glsl.UMin, high)
    return demote(x.resize(held_as(type), signed) if type.bits > 32 else x, type)
