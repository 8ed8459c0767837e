"""The error of regrouping a fast-math expression, where the steps as written are exact.

In half, (x - 1) * 13 is exact for x = 255/256, and x * 13 - 13 is not. So each exact result
carries a summary of the *terms* that multiplying its expression out would give:

    size    the sum of their magnitudes
    unit    a power of two of which each is a multiple

While every partial sum of such terms fits the format, no grouping rounds: arithmetic on small whole
numbers stays exact. The first step at which one may not fit gets half an ulp of the size as its
error. Its result then counts as one term, as does that of a step which rounds as it is written.

A product is multiplied out over one factor at a time. Compilers do not expand (a - b) * (a - b),
and allowing for that would leave few distances with a tolerance worth having.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.intrinsics.maths import add, divide, multiply, multiply_add
from m2v_gates.reference.intrinsics.rules import rule
from m2v_gates.reference.runtime.floats import bits_of, finite, from_bits, rounded, ulp, within
from m2v_gates.reference.runtime.native import inline, native

_FRACTION_BITS: Final = 52
_UNIT: Final = 0x7FF
"""Terms are the bits of their size as a double, with the exponent field of their unit in these.
0 is a value that is its own one term. A size with no unit says that some grouping rounds."""
_UNIT_OF_ZERO: Final = 2.0**300
"""Zero is a multiple of anything. This is above every float, and its square is still a double."""


@inline
def _is_compound(terms: int) -> bool:
    return terms & _UNIT != 0


@inline
def _may_round(terms: int) -> bool:
    return terms != 0 and not _is_compound(terms)


@inline
def _size(x: float, terms: int) -> float:
    return from_bits(terms & ~_UNIT) if _is_compound(terms) else abs(x)


@native
def _unit(x: float, terms: int) -> float:
    if _is_compound(terms):
        return from_bits((terms & _UNIT) << _FRACTION_BITS)
    if x == 0:
        return _UNIT_OF_ZERO
    bits = bits_of(abs(x))
    is_power_of_two = bits & (1 << _FRACTION_BITS) - 1 == 0
    return abs(x) if is_power_of_two else abs(x) - from_bits(bits & bits - 1)


@native
def _terms(result: float, size: float, unit: float, regroups: bool, fmt: int) -> int:
    """The terms of a result. `regroups` says that an operand has several."""
    if not finite(size) or size == 0:
        return 0
    # The terms of one sign add up to this, and no partial sum is greater.
    greatest = (size + abs(result)) / 2
    if regroups and ulp(greatest, fmt) > unit:
        return bits_of(size) & ~_UNIT
    if rounded(result, fmt) != result:
        return 0
    return bits_of(size) & ~_UNIT | bits_of(unit) >> _FRACTION_BITS


@inline
def _product_size(x: float, y: float, of_x: int, of_y: int) -> float:
    return max(_size(x, of_x) * abs(y), abs(x) * _size(y, of_y))


@rule(r"op\.terms\.fadd", internal=True, sign=1)
@rule(r"op\.terms\.fsub", internal=True, sign=-1)
@inline
def terms_of_sum(x: float, y: float, of_x: int, of_y: int, sign: int, fmt: int) -> int:
    size = _size(x, of_x) + _size(y, of_y)
    unit = min(_unit(x, of_x), _unit(y, of_y))
    return _terms(x + sign * y, size, unit, _is_compound(of_x | of_y), fmt)


@rule(r"op\.terms\.fmul", internal=True)
@inline
def terms_of_product(x: float, y: float, of_x: int, of_y: int, fmt: int) -> int:
    size = _product_size(x, y, of_x, of_y)
    return _terms(x * y, size, _unit(x, of_x) * _unit(y, of_y), _is_compound(of_x | of_y), fmt)


@rule(r"op\.terms\.fma", internal=True)
@inline
def terms_of_multiply_add(
    x: float, y: float, z: float, of_x: int, of_y: int, of_z: int, fmt: int
) -> int:
    size = _product_size(x, y, of_x, of_y) + _size(z, of_z)
    unit = min(_unit(x, of_x) * _unit(y, of_y), _unit(z, of_z))
    return _terms(x * y + z, size, unit, _is_compound(of_x | of_y | of_z), fmt)


@rule(r"op\.terms\.fdiv", internal=True)
@inline
def terms_of_quotient(x: float, y: float, of_x: int) -> int:
    """A fast division is never exact. Its own error covers a dividend with no cancellation."""
    size = _size(x, of_x) / abs(y)
    return bits_of(size) & ~_UNIT if finite(size) and _size(x, of_x) > abs(x) else 0


@inline
def _regrouped(result: float, terms: int, least_size: float, fmt: int) -> float:
    """`least_size` is the size that gives the error of the step as it is written."""
    return within(result, ulp(max(from_bits(terms), abs(least_size)), fmt) / 2)


@rule(r"op\.regrouped\.fadd", sign=1)
@rule(r"op\.regrouped\.fsub", sign=-1)
@inline
def regrouped_sum(x: float, y: float, terms: int, sign: int, fmt: int) -> float:
    if _may_round(terms):
        return _regrouped(x + sign * y, terms, 0.0, fmt)
    return add(x, sign * y, fmt, True)


@rule(r"op\.regrouped\.fmul")
@inline
def regrouped_product(x: float, y: float, terms: int, fmt: int) -> float:
    if _may_round(terms):
        return _regrouped(x * y, terms, 2 * x * y, fmt)
    return multiply(x, y, fmt, True)


@rule(r"op\.regrouped\.fma")
@inline
def regrouped_multiply_add(x: float, y: float, z: float, terms: int, fmt: int) -> float:
    if _may_round(terms):
        return _regrouped(x * y + z, terms, 2 * x * y, fmt)
    return multiply_add(x, y, z, fmt, True)


@rule(r"op\.regrouped\.fdiv")
@inline
def regrouped_quotient(x: float, y: float, terms: int, fmt: int) -> float:
    quotient = divide(x, y, fmt, True)
    return _regrouped(quotient, terms, 0.0, fmt) if _may_round(terms) else quotient
