"""Functions of floats whose results need no rounding."""

from __future__ import annotations

from math import inf, nan

from metal2vulkan.ir.types import Type
from metal2vulkan.lower.maths.formats import infinity_bits
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import (
    BIAS,
    FRACTION_MASK,
    Expr,
    by_lane,
    normalized,
    power_of_two,
    unpack,
)
from metal2vulkan.spv.nodes import F32


def copysign(x: Expr, y: Expr) -> Expr:
    """The size of `x` with the sign of `y`. It works on bits, so on bfloats too."""
    sign = 1 << x.type.bits - 1
    return (x.bits() & sign - 1 | y.bits() & sign).bitcast(x.type.scalar)


def round_half_away(x: Expr) -> Expr:
    whole = x.ext(Glsl.Trunc)
    return whole.where(abs(x - whole) >= 0.5, whole + x.like(1).times_sign(x))


def sign(x: Expr) -> Expr:
    """Keeps the sign of a zero, and gives 0 for NaN."""
    return x.where(x.is_nan(), 0).where(x > 0, 1).where(x < 0, -1)


def modf(x: Expr) -> tuple[Expr, Expr]:
    whole = x.ext(Glsl.Trunc)
    return copysign((x - whole).where(abs(x).eq(inf), 0), x), whole


def ldexp(x: Expr, exponent: Expr) -> Expr:
    """x * 2^exponent, in three factors: enough to take the least float to the greatest."""
    exponent = exponent.clamp(-300, 300)
    third = (exponent * 21846).shift_right(16, signed=True).where(exponent + 126 < 254, 0)
    step = power_of_two(third)
    return x * step * step * power_of_two(exponent - third - third)


def frexp(x: Expr) -> tuple[Expr, Expr]:
    x, shift = normalized(x)
    bits = x.bits()
    exponent, _ = unpack(bits)
    special = exponent - 1 >= 254
    fraction = (bits & 0x807FFFFF | 0x3F000000).bitcast(F32)
    return fraction.where(special, x), (exponent - shift - (BIAS - 1)).where(special, 0)


def ilogb(x: Expr) -> Expr:
    size, shift = normalized(abs(x))
    exponent, _ = unpack(size.bits())
    return (exponent - shift - BIAS).where(size.eq(inf), 2**31 - 1).where(~(size > 0), -(2**31))


def _remainder(top: Expr, bottom: Expr, shift: Expr) -> Expr:
    """(top << shift) % bottom for 24-bit operands, eight bits a trip."""
    b = top.b
    rest, left = b.var(top.node), b.var(shift.node)
    with b.loop():
        to_go = Expr(b, b.get(left))
        step = to_go.min(8)
        b.set(rest, (Expr(b, b.get(rest)) << step).op(Op.UMod, bottom).node)
        b.break_if(to_go.eq(step).node)
        b.set(left, (to_go - step).node)
    return Expr(b, b.get(rest))


def _unpack_any(x: Expr) -> tuple[Expr, Expr]:
    """As `unpack`, but also of a denormal, which has the least exponent and no leading one."""
    exponent, significand = unpack(x.bits())
    return exponent.max(1), significand.where(exponent.eq(0), significand & FRACTION_MASK)


def fmod(x: Expr, y: Expr) -> Expr:
    (x_exponent, top), (y_exponent, bottom) = _unpack_any(x), _unpack_any(y)
    rest = by_lane(_remainder, top, bottom.max(1), x_exponent.max(y_exponent) - y_exponent)
    size = rest.to_float() * 2.0**-23 * power_of_two(y_exponent - BIAS)
    defined = (abs(x) < inf) & (abs(y) > 0)
    return size.times_sign(x).where(abs(x) < abs(y), x).where(~defined, nan)


def nextafter(x: Expr, y: Expr, type: Type) -> Expr:
    """The neighbour of `x` toward `y`. It works on bits, so that denormals count."""
    sign = 1 << type.bits - 1
    start, goal = x.bits(), y.bits()
    start_size, goal_size = start & sign - 1, goal & sign - 1
    outwards = (goal_size > start_size) & ~(start ^ goal).negative()
    result = (start - 1).where(outwards, start + 1).where(start_size.eq(0), goal & sign | 1)
    largest = start_size.max(goal_size)
    result = result.where(start.eq(goal) | largest.eq(0), goal)
    return result.where(largest > infinity_bits(type), sign - 1).bitcast(x.type.scalar)
