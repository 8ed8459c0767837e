"""The operations on floats that are exact or correctly rounded."""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum

from m2v_gates.reference.runtime.floats import finite, logb, rint, round_half_away
from m2v_gates.reference.runtime.native import inline, primitive
from m2v_gates.reference.runtime.state import shift_right
from m2v_gates.strict.machine.rounding import (
    arithmetic,
    exact_sum,
    least_normal,
    operand,
    outcome,
    round_to,
    value_of,
)
from m2v_gates.strict.machine.state import (
    Column,
    field,
    may,
    ones,
    signed,
    takes,
    undefined_result,
)
from m2v_gates.strict.rules import Freedom
from metal2vulkan.spirv.names import FPRoundingMode

_floor: Callable[[float], float] = primitive("floor", "float -> float")
_fma: Callable[[float, float, float], float] = primitive("fma", "float float float -> float")


class Order(IntEnum):
    """How two floats compare, as a bit. A comparison is the set of those for which it holds."""

    Less = 1
    Equal = 2
    Greater = 4
    Unordered = 8


@inline
def add(a: int, b: int, width: int) -> int:
    x = operand(a, width)
    y = operand(b, width)
    return arithmetic(x + y if width == 64 else exact_sum(x, y), width)


@inline
def negate(a: int, width: int) -> int:
    return a ^ 1 << width - 1


@inline
def subtract(a: int, b: int, width: int) -> int:
    return add(a, negate(b, width), width)


@inline
def multiply(a: int, b: int, width: int) -> int:
    return arithmetic(operand(a, width) * operand(b, width), width)


@inline
def fused(a: int, b: int, c: int, width: int) -> int:
    x = operand(a, width)
    y = operand(b, width)
    z = operand(c, width)
    return arithmetic(_fma(x, y, z) if width == 64 else exact_sum(x * y, z), width)


@inline
def multiply_add(a: int, b: int, c: int, width: int) -> int:
    """Fma, which a device need not fuse."""
    whole = fused(a, b, c, width)
    if not may(Freedom.UnfusedFma):
        return whole
    stepwise = add(multiply(a, b, width), c, width)
    return stepwise if stepwise != whole and takes(Freedom.UnfusedFma) else whole


@inline
def contracted(a: int, b: int, c: int, width: int) -> int:
    """A product and then a sum, which a device may fuse."""
    stepwise = add(multiply(a, b, width), c, width)
    if not may(Freedom.Contraction):
        return stepwise
    whole = fused(a, b, c, width)
    return whole if whole != stepwise and takes(Freedom.Contraction) else stepwise


@inline
def compare(a: int, b: int, holds: int, width: int) -> int:
    """Whether the `Order` of two floats is in the set `holds`."""
    x = operand(a, width)
    y = operand(b, width)
    if x < y:
        return holds & Order.Less != 0
    if x > y:
        return holds & Order.Greater != 0
    return holds & (Order.Equal if x == y else Order.Unordered) != 0


@inline
def is_nan(a: int, width: int) -> int:
    x = value_of(a, width)
    return x != x


@inline
def is_infinite(a: int, width: int) -> int:
    return abs(value_of(a, width)) == math.inf


@inline
def magnitude(a: int, width: int) -> int:
    return a & ones(width - 1)


@inline
def sign(a: int, width: int) -> int:
    x = operand(a, width)
    return outcome(1.0 if x > 0 else -1.0 if x < 0 else 0.0, width)


@inline
def _extreme(a: int, b: int, direction: float, width: int) -> int:
    """The operand that lies further in a direction. A NaN counts only if both are."""
    x = operand(a, width)
    y = operand(b, width)
    return outcome(y if x != x or direction * y > direction * x else x, width)


@inline
def least_number(a: int, b: int, width: int) -> int:
    return _extreme(a, b, -1.0, width)


@inline
def greatest_number(a: int, b: int, width: int) -> int:
    return _extreme(a, b, 1.0, width)


@inline
def _or_nan(number: int, a: int, b: int, width: int) -> int:
    """FMin and FMax may give either operand if one is NaN."""
    if is_nan(a, width) != is_nan(b, width) and takes(Freedom.UndefinedResult):
        return a if is_nan(a, width) else b
    return number


@inline
def least(a: int, b: int, width: int) -> int:
    return _or_nan(least_number(a, b, width), a, b, width)


@inline
def greatest(a: int, b: int, width: int) -> int:
    return _or_nan(greatest_number(a, b, width), a, b, width)


@inline
def clamp_number(a: int, low: int, high: int, width: int) -> int:
    result = least_number(greatest_number(a, low, width), high, width)
    return undefined_result(result) if compare(low, high, Order.Greater, width) else result


@inline
def clamp(a: int, low: int, high: int, width: int) -> int:
    return _or_nan(clamp_number(a, low, high, width), a, low, width)


@inline
def floor(a: int, width: int) -> int:
    return outcome(_floor(operand(a, width)), width)


@inline
def ceiling(a: int, width: int) -> int:
    return outcome(-_floor(-operand(a, width)), width)


@inline
def truncate(a: int, width: int) -> int:
    x = operand(a, width)
    return outcome(math.copysign(_floor(abs(x)), x), width)


@inline
def fraction_of(a: int, width: int) -> int:
    """Modf's fraction, which has the sign of its operand."""
    x = operand(a, width)
    rest = 0.0 if abs(x) == math.inf else abs(x) - _floor(abs(x))
    return outcome(math.copysign(rest, x), width)


@inline
def round_even(a: int, width: int) -> int:
    return outcome(rint(operand(a, width)), width)


@inline
def round_either(a: int, width: int) -> int:
    """Round, for which a device chooses the way that halves go."""
    x = operand(a, width)
    goes_away = abs(round_half_away(x) - rint(x)) > 0 and takes(Freedom.UndefinedResult)
    return outcome(round_half_away(x) if goes_away else rint(x), width)


@inline
def _power_of_two(exponent: int) -> float:
    return math.exp2(float(exponent))


@inline
def scale(a: int, exponent: int, width: int) -> int:
    """Ldexp, with a 64-bit exponent. It is undefined where the result is too large."""
    x = operand(a, width)
    steps = max(-2140, min(exponent, 2000))
    result = outcome(x * _power_of_two(steps // 2) * _power_of_two(steps - steps // 2), width)
    overflows = finite(x) and is_infinite(result, width)
    too_large = exponent > (16 if width == 16 else 128 if width == 32 else 1024)
    return undefined_result(result) if overflows or too_large else result


@inline
def exponent_of(a: int, width: int) -> int:
    """Frexp's exponent, which is undefined for an infinity or NaN."""
    x = operand(a, width)
    if not finite(x):
        return undefined_result(0)
    return int(logb(x)) + 1 if x != 0 else 0


@inline
def significand_of(a: int, width: int) -> int:
    x = operand(a, width)
    if not finite(x):
        return undefined_result(a)
    return outcome(x / math.exp2(logb(x)) / 2 if x != 0 else x, width)


@inline
def resize(a: int, width: int) -> int:
    return outcome(operand(a, width), field(Column.ResultWidth))


@inline
def narrow_to_half(a: int, width: int) -> int:
    """The register also keeps the float, in its upper 32 bits. Copies and selections pass those
    on, and every other operation clears them."""
    return outcome(operand(a, width), 16) | a << 32


@inline
def widen_half(a: int, width: int) -> int:
    """A half that `narrow_to_half` made may come back as the float that it was."""
    widened = outcome(operand(a, width), 32)
    original = shift_right(a, 32)
    differs = original != 0 and original != widened and not is_nan(a, width)
    return original if differs and takes(Freedom.SkippedRounding) else widened


@inline
def resize_by(a: int, mode: int, width: int) -> int:
    """A conversion with an `FPRoundingMode` of its own."""
    return round_to(operand(a, width), field(Column.ResultWidth), mode)


@inline
def quantize(a: int, width: int) -> int:
    """OpQuantizeToF16, which gives no denormal."""
    x = value_of(round_to(operand(a, width), 16, FPRoundingMode.RTE), 16)
    return outcome(x * 0 if abs(x) < least_normal(16) else x, width)


@inline
def _from_magnitude(size: int, factor: float) -> int:
    """Converts an unsigned integer, times 1 or -1, with one rounding."""
    high = float(shift_right(size, 32)) * 4294967296.0
    low = float(size & 0xFFFFFFFF)
    width = field(Column.ResultWidth)
    return outcome(factor * (high + low if width == 64 else exact_sum(high, low)), width)


@inline
def from_unsigned(a: int, width: int) -> int:
    return _from_magnitude(a, 1.0)


@inline
def from_signed(a: int, width: int) -> int:
    value = signed(a, width)
    return _from_magnitude(abs(value), -1.0 if value < 0 else 1.0)


@inline
def to_unsigned(a: int, width: int) -> int:
    x = operand(a, width)
    half = _power_of_two(field(Column.ResultWidth) - 1)
    if not -1 < x < 2 * half:
        return undefined_result(-1 if x > 0 else 0)
    return int(x - half) | 1 << field(Column.ResultWidth) - 1 if x >= half else int(x)


@inline
def to_signed(a: int, width: int) -> int:
    x = operand(a, width)
    half = _power_of_two(field(Column.ResultWidth) - 1)
    if not (x < half and x + half > -1):
        return undefined_result(1 << field(Column.ResultWidth) - 1)
    return int(x)
