"""The `fast_` functions for which Vulkan's own instruction may be further off than Metal allows."""

from __future__ import annotations

from math import inf, pi
from typing import Final

from metal2vulkan.lower.maths import coefficients, exponential
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import MIN_NORMAL, Expr

_PI_HEAD: Final = 3.140625
"""The first 8 bits of pi. Its product with a whole number below 2^16 is exact, fused or not."""


def _sine_and_cosine(r: Expr, half_turns: Expr) -> tuple[Expr, Expr]:
    """Of the angle r + pi * half_turns, for a whole number of half turns and |r| up to pi/2."""
    sign, square = (half_turns * 0.5).ext(Glsl.Fract).mad(-4, 1), r * r
    sine = exponential.odd_series(r, coefficients.FAST_SIN)
    cosine = square.mad(square.polynomial(coefficients.FAST_COS), 1)
    # A huge angle leaves r out of range, so the results are clamped. That loses NaN, and the
    # product of r and zero brings it back.
    return r.mad(0, sine.clamp(-1, 1)) * sign, r.mad(0, cosine.clamp(-1, 1)) * sign


def sincos(x: Expr) -> tuple[Expr, Expr]:
    half_turns = (x * (1 / pi)).rint()
    return _sine_and_cosine(half_turns.mad(_PI_HEAD - pi, half_turns.mad(-_PI_HEAD, x)), half_turns)


def sincospi(x: Expr) -> tuple[Expr, Expr]:
    half_turns = x.rint()
    return _sine_and_cosine((x - half_turns) * pi, half_turns)


def sqrt(x: Expr) -> Expr:
    """Metal's formula, x * rsqrt(x), and a step of Newton's method that removes rsqrt's error."""
    inverse = x.ext(Glsl.InverseSqrt)
    root = x * inverse
    refined = (-root).mad(inverse, 1).mad(root * 0.5, root)
    return refined.where((abs(x) < MIN_NORMAL) | x.eq(inf), x)


def powr(x: Expr, y: Expr) -> Expr:
    """Zero is set apart, since fast math need not carry its infinite logarithm through."""
    return (y * exponential.log(x, 2)).ext(Glsl.Exp2).where(x.eq(0) & (y > 0), 0)


def power(x: Expr, y: Expr) -> Expr:
    """`powr`, also for a negative base and for 0 to the 0."""
    return exponential.signed_power(powr(abs(x), y), x, y)


def tanh(x: Expr) -> Expr:
    """Metal's formula, on an operand that is clamped so that the exponential cannot overflow."""
    grown = (x.clamp(-10, 10) * 2).ext(Glsl.Exp)
    return (grown - 1) / (grown + 1)


def asinh(x: Expr) -> Expr:
    return (abs(x) + sqrt(x.mad(x, 1))).ext(Glsl.Log).times_sign(x)


def acosh(x: Expr) -> Expr:
    return (x + sqrt(x.mad(x, -1))).ext(Glsl.Log)
