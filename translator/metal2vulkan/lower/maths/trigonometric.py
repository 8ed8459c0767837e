"""Trigonometric functions and their inverses, within Metal's bounds for every argument."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan, pi
from typing import Final

from metal2vulkan.lower.maths import coefficients
from metal2vulkan.lower.maths.exponential import odd_series
from metal2vulkan.lower.maths.rounded import sqrt
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.expr import BIAS, Expr, unpack
from metal2vulkan.spv.module import float_bits, float_value

_PI_REST: Final = pi - float_value(float_bits(pi, 32), 32)
"""What pi loses as a float."""
_WORDS: Final = [
    coefficients.TWO_OVER_PI >> 25 >> shift & 0xFFFFFFFF for shift in range(192, -1, -32)
]
"""2/pi, placed so that 96 bits from the k-th on, times the significand of a float near 2^k, have
two bits before the point."""


def _window(start: Expr) -> list[Expr]:
    """96 bits of `_WORDS`, from a bit below 128."""
    words = [start.like(word) for word in _WORDS]
    for step in (2, 1):
        skip = (start & 32 * step).ne(0)
        words = [word.where(skip, later) for word, later in zip(words, words[step:], strict=False)]
    left = start & 31
    right = 31 - left
    return [words[at] << left | words[at + 1] >> 1 >> right for at in range(3)]


def _reduce(size: Expr) -> tuple[Expr, Expr]:
    """r and q, for size = r + q pi/2 modulo 2 pi, with r from -pi/4 to 1.

    This is Payne and Hanek's reduction: the bits of 2/pi that would only add whole turns are left
    out, and the rest multiplied as integers.
    """
    exponent, significand = unpack(size.bits())
    first, second, third = _window(exponent - BIAS)
    low, high = significand.extended(Op.UMulExtended, second)
    low, carry = low.extended(Op.IAddCarry, significand.extended(Op.UMulExtended, third)[1])
    # `low` is read as signed, so that a tiny negative fraction does not cancel.
    high = significand * first + high + carry + (low >> 31)
    quadrant = high + (1 << 29) >> 30
    fraction = high - (quadrant << 30)
    large = fraction.to_float()
    small = low.to_float().mad(2.0**-32, (fraction - large.to_int()).to_float())
    unit = pi / 2**31
    r = large.mad(unit, small.mad(unit, large * (_PI_REST / 2**31)))
    near = size < 1
    return r.where(near, size).where(~(size < inf), nan), quadrant.where(near, 0)


def _reduce_half_turns(size: Expr) -> tuple[Expr, Expr]:
    """As `_reduce`, for the angle pi * size."""
    turn = (size * 0.5).rint().mad(-2, size)
    quadrant = (turn * 2).rint()
    rest = quadrant.mad(-0.5, turn)
    return rest.mad(pi, rest * _PI_REST), quadrant.clamp(-2, 2).to_int()


def _sine_and_cosine(r: Expr, quadrant: Expr) -> tuple[Expr, Expr]:
    square = r * r
    sine, cosine = (
        odd_series(r, coefficients.SIN),
        square.mad(square.polynomial(coefficients.COS), 1),
    )
    swap = (quadrant & 1).ne(0)
    return (
        sine.where(swap, cosine).times_sign(quadrant << 30),
        cosine.where(swap, sine).times_sign(quadrant + 1 << 30),
    )


def sincos(x: Expr) -> tuple[Expr, Expr]:
    sine, cosine = _sine_and_cosine(*_reduce(abs(x)))
    return sine.times_sign(x), cosine


def sincospi(x: Expr) -> tuple[Expr, Expr]:
    """The cosine's zeros are positive, and the sine's have the sign of x."""
    sine, cosine = _sine_and_cosine(*_reduce_half_turns(abs(x)))
    return sine.where(sine.eq(0), 0).times_sign(x), cosine.where(cosine.eq(0), 0)


def _arc(x: Expr) -> tuple[Expr, Expr]:
    """Whether |x| is above one half, and then acos |x|, else asin |x|."""
    size = abs(x)
    far = size > 0.5
    square = (size * size).where(far, size.mad(-0.5, 0.5))
    sine = size.where(far, sqrt(square) * 2)
    return far, (square * square.polynomial(coefficients.ASIN)).mad(sine, sine)


def _from_angle(half_turns: float, angle: Expr) -> Expr:
    """half_turns * pi - angle."""
    return half_turns * pi - (angle - half_turns * _PI_REST)


def asin(x: Expr) -> Expr:
    far, arc = _arc(x)
    return arc.where(far, _from_angle(0.5, arc)).times_sign(x)


def acos(x: Expr) -> Expr:
    far, arc = _arc(x)
    return _from_angle(0.5, arc.times_sign(x)).where(far, arc.where(x < 0, _from_angle(1, arc)))


def atan(x: Expr) -> Expr:
    size = abs(x)
    steep = size > 1
    arc = odd_series(size.where(steep, 1 / size.min(2.0**64)), coefficients.ATAN)
    return arc.where(steep, _from_angle(0.5, arc)).times_sign(x)


def atan2(y: Expr, x: Expr, divide: Callable[[Expr, Expr], Expr]) -> Expr:
    rise, run = abs(y), abs(x)
    steep = rise > run
    slope = divide(rise.where(steep, run), run.where(steep, rise))
    slope = slope.where(rise.eq(run), rise.like(1).where(rise.eq(0), 0))
    arc = odd_series(slope, coefficients.ATAN)
    flat = arc.where(x.negative(), _from_angle(1, arc))
    return flat.where(steep, _from_angle(0.5, arc.times_sign(x))).times_sign(y)
