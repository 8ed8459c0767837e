"""Correctly rounded quotients, roots and fused products of floats.

The device's own result is the estimate. Integers then give its error exactly: the high bits of
the two sides cancel, so arithmetic modulo 2^32 is enough.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf, nan

from metal2vulkan.ir.types import FLOAT, Type
from metal2vulkan.lower.maths.formats import narrow, widen
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import BIAS, FRACTION_BITS, Expr, unpack
from metal2vulkan.spv.nodes import F32


def _nearest(estimate: Expr, shortfall: Callable[[Expr], Expr], per_unit: Expr) -> Expr:
    """The integer nearest to the root of `shortfall`, which takes twice a candidate and is positive
    for one that is too small. `per_unit` turns a shortfall into a distance, roughly."""
    guess = estimate.to_int()
    below = guess + (shortfall(guess << 1).to_float() * per_unit).ext(Glsl.Floor).to_int()
    return below + (-shortfall(below << 1 | 1) >> 31)


def divide(x: Expr, y: Expr) -> Expr:
    x_bits, y_bits = x.bits(), y.bits()
    (x_exponent, top), (y_exponent, bottom) = unpack(x_bits), unpack(y_bits)
    smaller = top - bottom >> 31
    top <<= smaller
    half_inverse = 0.5 / bottom.to_float()
    scaled = top << 24
    estimate = top.to_float() * half_inverse * 2.0**24
    significand = _nearest(estimate, lambda twice: scaled - twice * bottom, half_inverse)
    exponent = x_exponent - y_exponent - smaller + (BIAS - 1)
    sign = (x_bits ^ y_bits) & 1 << 31
    bits = (exponent << FRACTION_BITS) + significand | sign
    normal = (x_exponent - 1).max(y_exponent - 1).max(exponent) < 254
    # Vulkan promises nothing for a divisor of zero, or for a huge one. Where that matters, any
    # factor will do that has the sign of 1/y, and is zero or infinite when that is.
    factor = (y_bits & 0xFF800000 ^ 0x7F800000).bitcast(F32)
    special = (x / y).where(x_exponent.eq(255) | y.eq(0), x * factor)
    # A driver may fold 0 / y to 0, whatever the sign of y, and even if it is NaN.
    special = special.where(x.eq(0) & y.ne(0), sign.bitcast(F32)).where(y.is_nan(), y)
    return special.where(normal, bits.bitcast(F32))


def _root_parts(x: Expr) -> tuple[Expr, Expr, Expr]:
    """Whether x is positive and normal; and k + 64 and m, for x = 4^k * m / 2^23 with m < 2^25."""
    bits = x.bits()
    exponent, significand = unpack(bits)
    exponent += 1
    return bits - (1 << 23) < 254 << 23, exponent >> 1, significand << (exponent & 1)


def sqrt(x: Expr) -> Expr:
    normal, half_exponent, m = _root_parts(x)
    estimate = (m.to_float() * 2.0**23).ext(Glsl.Sqrt)
    scaled = m << 25
    significand = _nearest(estimate, lambda twice: scaled - twice * twice, 0.125 / estimate)
    bits = (half_exponent + 62 << FRACTION_BITS) + significand
    return x.ext(Glsl.Sqrt).where(x < 0, nan).where(normal, bits.bitcast(F32))


def rsqrt(x: Expr) -> Expr:
    normal, half_exponent, m = _root_parts(x)

    def shortfall(twice: Expr) -> Expr:
        """Bits 32 to 63 of m * twice^2, negated. The whole is 2^73 at the root."""
        low, high = twice.extended(Op.UMulExtended, twice)
        return -(high * m + low.extended(Op.UMulExtended, m)[1])

    estimate = (m.to_float() * 2.0**-71).ext(Glsl.InverseSqrt)
    bits = (189 - half_exponent << FRACTION_BITS) + _nearest(
        estimate, shortfall, estimate * 2.0**-42
    )
    special = x.like(inf).times_sign(x).where(x.ne(0), x.ext(Glsl.InverseSqrt))
    return special.where(x < 0, nan).where(normal, bits.bitcast(F32))


def _two_sum(x: Expr, y: Expr) -> tuple[Expr, Expr]:
    """The sum and its rounding error."""
    total = x + y
    y_part = total - x
    return total, (x - (total - y_part)) + (y - y_part)


def _sum_to_odd(x: Expr, y: Expr) -> Expr:
    """The sum if it is exact, else its odd neighbour, which can be rounded again without harm."""
    total, error = _two_sum(x, y)
    bits = total.bits()
    odd = bits - ((bits ^ error.bits()) >> 31) | 1
    return total.where(abs(error) > 0, odd.bitcast(F32))


def _fma_in_steps(x: Expr, y: Expr, z: Expr, type: Type) -> Expr:
    """Exact unless the product overflows, or it or a factor is so small that a part is flushed."""
    x, y, z = (widen(operand, type) for operand in (x, y, z))
    product = x * y
    if type is FLOAT:
        x_head, y_head = x.head(), y.head()
        x_rest, y_rest = x - x_head, y - y_head
        lost = x_rest.mad(
            y_rest, x_rest.mad(y_head, x_head.mad(y_rest, x_head.mad(y_head, -product)))
        )
        total, error = _two_sum(product, z)
        rest = _sum_to_odd(error, lost)
        result = total.where(abs(rest) > 0, total + rest)
    else:
        result = _sum_to_odd(product, z)
    return narrow(result.where(abs(z).eq(inf) & (abs(x) < inf) & (abs(y) < inf), z), type)


def fma(x: Expr, y: Expr, z: Expr, type: Type) -> Expr:
    """Of values as they are held. Whether the device's own is fused shows on constants, so the
    driver's compiler keeps just one of the two paths. On halves lavapipe fuses only constants."""
    if type is not FLOAT:
        return _fma_in_steps(x, y, z, type)
    b, step = x.b, 2.0**-13
    probe = Expr(b, b.const(F32, 1 + step))
    fused = probe.mad(probe, -1 - 2 * step).ne(0)
    return Expr(
        b, b.choose(fused.node, lambda: x.mad(y, z).node, lambda: _fma_in_steps(x, y, z, type).node)
    )
