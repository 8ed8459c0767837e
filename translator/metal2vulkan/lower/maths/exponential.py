"""Exponentials, logarithms, powers and hyperbolic functions, within Metal's bounds."""

from __future__ import annotations

import math
from math import inf, nan
from typing import Final

from metal2vulkan.lower.maths import coefficients
from metal2vulkan.lower.maths.rounded import sqrt
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import FRACTION_BITS, Expr, normalized, power_of_two
from metal2vulkan.spv.nodes import F32

LN2: Final = math.log(2)
_BITS_OF_ROOT_HALF: Final = 0x3F3504F3
_BEYOND_RANGE: Final = 160
"""A binary exponent that gives zero or infinity."""


def _split(constant: float) -> tuple[float, float]:
    """Its first 12 bits, whose product with a small integer or a `head` is exact, and the rest."""
    fraction, exponent = math.frexp(constant)
    head = math.ldexp(round(fraction * 4096), exponent - 12)
    return head, constant - head


def odd_series(x: Expr, series: tuple[float, ...]) -> Expr:
    square = x * x
    return (square * square.polynomial(series)).mad(x, x)


def _scaled_exp(r: Expr, k: Expr) -> Expr:
    """e^r * 2^k, for r within 0.35 of zero and an integer k."""
    near_one = (r * r).mad(r.polynomial(coefficients.EXP), r) + 1
    half = k.shift_right(1, signed=True)
    return near_one * power_of_two(half) * power_of_two(k - half)


def _exp_parts(x: Expr, base: float) -> tuple[Expr, Expr]:
    """r and k, for base^x = e^r * 2^k."""
    doubling = math.log(2, base)
    x = x.clamp(-_BEYOND_RANGE * doubling, _BEYOND_RANGE * doubling)
    k = (x * (1 / doubling)).rint()
    head, rest = _split(doubling)
    r = k.mad(-head, x)
    if rest:
        r = k.mad(-rest, r)
    return r if base == math.e else r * math.log(base), k.to_int()


def exp(x: Expr, base: float = math.e) -> Expr:
    return _scaled_exp(*_exp_parts(x, base)).where(x.is_nan(), x)


def _log_parts(x: Expr) -> tuple[Expr, Expr]:
    """f and k, for x = (1 + f) * 2^k with 1 + f within a factor of root two of 1."""
    bits = x.bits()
    k = (bits - _BITS_OF_ROOT_HALF).shift_right(FRACTION_BITS, signed=True)
    return (bits - (k << FRACTION_BITS)).bitcast(F32) - 1, k.to_float()


def _log_sum(f: Expr, k: Expr, base: float, correction: Expr | None = None) -> Expr:
    series = f.polynomial(coefficients.LOG)
    small = f * f * series if correction is None else (f * f).mad(series, correction)
    head, rest = _split(math.log(2, base))
    if base == math.e:
        return k.mad(head, k.mad(rest, small) + f)
    scale = 1 / math.log(base)
    scale_head, scale_rest = _split(scale)
    return k.mad(head, f.mad(scale_head, k.mad(rest, f.mad(scale_rest, small * scale))))


def log(x: Expr, base: float = math.e) -> Expr:
    x, shift = normalized(x)
    f, k = _log_parts(x)
    result = _log_sum(f, k - shift.to_float(), base)
    return result.where(~(x < inf), x).where(x < 0, nan).where(x.eq(0), -inf)


def _log1p(x: Expr, doubled: Expr | None = None) -> Expr:
    """log(1 + x) for a finite x of at least zero, plus log 2 where `doubled` holds."""
    total = x + 1
    f, k = _log_parts(total)
    rough_inverse = (0x7F000000 - total.min(2.0**64).bits()).bitcast(F32)
    lost = (x - (total - 1)) * rough_inverse
    return _log_sum(f, k if doubled is None else k + doubled.number(F32), math.e, lost)


def _long_log2(x: Expr, shift: Expr) -> tuple[Expr, Expr]:
    """log2 x - shift to 30 bits, as a `head` and a rest: log(1 + f) is 2 atanh(f / (2 + f))."""
    f, k = _log_parts(x)
    k -= shift.to_float()
    inverse = 1 / (f + 2)
    s_head, f_head = (f * inverse).head(), f.head()
    s_rest = (s_head.mad(-2, f) - s_head * f_head - s_head * (f - f_head)) * inverse
    s = s_head + s_rest
    square = s * s
    tail = (square * square.polynomial(coefficients.ATANH)).mad(s, s_rest)
    scale_head, scale_rest = _split(2 / LN2)
    large, small = s_head * scale_head, tail.mad(2 / LN2, s_head * scale_rest)
    head = (k + large + small).head()
    return head, k - head + large + small


def _positive_power(x: Expr, y: Expr) -> Expr:
    """x^y for an x that is not negative. NaN operands are left to the caller."""
    x, shift = normalized(x)
    log_head, log_rest = _long_log2(x, shift)
    y = y.clamp(-(2.0**32), 2.0**32)
    y_head = y.head()
    large, small = y_head * log_head, y.mad(log_rest, (y - y_head) * log_head)
    k = (large + small).clamp(-_BEYOND_RANGE, _BEYOND_RANGE).rint()
    result = _scaled_exp((large - k + small).clamp(-1, 1) * LN2, k.to_int())
    extreme = x.like(0).where((x < 1) ^ (y > 0), inf)
    return result.where(x.eq(0) | x.eq(inf), extreme)


def signed_power(size: Expr, x: Expr, y: Expr) -> Expr:
    """x^y from |x|^y."""
    half = y * 0.5
    whole = y.rint().eq(y)
    result = size.where(whole & half.rint().ne(half), size.times_sign(x))
    return result.where(~whole & (x < 0) & (x > -inf), nan).where(y.eq(0), 1)


def power(x: Expr, y: Expr) -> Expr:
    size = _positive_power(abs(x), y).where(x.is_nan() | y.is_nan(), nan)
    return signed_power(size, x, y).where(x.eq(1), 1)


def powr(x: Expr, y: Expr) -> Expr:
    """exp(y log x), with no value where that product has none."""
    log_like = (x - 1).where(x.eq(0), -inf)
    result = _positive_power(abs(x), y)
    return result.where((x < 0) | (y * log_like).is_nan(), nan)


def _half_exps(x: Expr) -> tuple[Expr, Expr]:
    """e^|x| / 2 and e^-|x| / 2. The first is finite a little longer than e^|x|."""
    r, k = _exp_parts(abs(x), math.e)
    rising = _scaled_exp(r, k - 1)
    return rising, 0.25 / rising.min(2.0**64)


def sinh(x: Expr) -> Expr:
    rising, falling = _half_exps(x)
    size = abs(x)
    return odd_series(size, coefficients.SINH).where(size >= 1, rising - falling).times_sign(x)


def cosh(x: Expr) -> Expr:
    rising, falling = _half_exps(x)
    return (rising + falling).where(x.is_nan(), x)


def tanh(x: Expr) -> Expr:
    size = abs(x)
    far = 1 - 2 / (_scaled_exp(*_exp_parts(size.min(20) * 2, math.e)) + 1)
    return odd_series(size, coefficients.TANH).where(size >= 0.625, far).times_sign(x)


def asinh(x: Expr) -> Expr:
    size = abs(x)
    square, huge = size * size, size > 2.0**26
    above_one = size + square / ((square + 1).ext(Glsl.Sqrt) + 1)
    return _log1p(above_one.where(huge, size), huge).times_sign(x).where(~(size < inf), x)


def acosh(x: Expr) -> Expr:
    excess, huge = x - 1, x > 2.0**26
    above_one = excess + sqrt(excess.mad(excess, excess * 2))
    return _log1p(above_one.where(huge, x), huge).where(~(x < inf), x).where(x < 1, nan)


def atanh(x: Expr) -> Expr:
    size = abs(x)
    result = _log1p((size + size * size / (1 - size)) * 2) * 0.5
    return result.where(size.eq(1), inf).where(~(size.like(1) >= size), nan).times_sign(x)
