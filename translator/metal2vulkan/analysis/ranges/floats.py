"""What float operations make of sets of values.

Where devices differ, a set has every answer. An inexact result may be rounded either way, a
denormal may count as zero, a zero may have either sign, and a NaN any payload.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Final

from metal2vulkan.analysis.ranges.integers import integer_order
from metal2vulkan.analysis.ranges.sets import (
    NumberOrder,
    Span,
    ValueSet,
    everything,
    of_spans,
    overlap,
)
from metal2vulkan.ir.ops import FloatOp
from metal2vulkan.ir.types import BFLOAT, DOUBLE, FLOAT, HALF, Type

_FRACTION_BITS: Final = {HALF: 10, BFLOAT: 7, FLOAT: 23, DOUBLE: 52}
_ARITHMETIC: Final[dict[FloatOp, Callable[[float, float], float]]] = {
    FloatOp.Add: operator.add,
    FloatOp.Sub: operator.sub,
    FloatOp.Mul: operator.mul,
    FloatOp.Div: operator.truediv,
}
_QUOTIENT_ULPS: Final = 3
"""The error of a quotient that may be approximate."""


class FloatOrder(NumberOrder):
    """That of floats. A float's rank is how many floats lie between it and zero, with its sign."""

    def __init__(self, width: int, fraction_bits: int) -> None:
        super().__init__(width)
        self._fraction_bits = fraction_bits
        self._denormal = (1 << fraction_bits) - 1
        """The rank of the greatest denormal."""
        self.infinity = self.sign - 1 - self._denormal
        self._least_exponent = 2 - (1 << width - fraction_bits - 2) - fraction_bits
        """Of the least denormal."""
        self._nans = [(sign + self.infinity + 1, sign + self.sign - 1) for sign in (0, self.sign)]

    def ranks(self, values: ValueSet) -> Sequence[Span]:
        sign = self.sign
        negative = overlap(values.spans, [(sign, sign + self.infinity)])
        ranks = [(sign - high, sign - low) for low, high in negative]
        ranks += overlap(values.spans, [(0, self.infinity)])
        if overlap(ranks, [(-self._denormal, self._denormal)]):
            ranks.append((0, 0))
        joined: list[Span] = []
        for low, high in sorted(ranks):
            if joined and low <= joined[-1][1]:
                earlier = joined.pop()
                low, high = earlier[0], max(high, earlier[1])
            joined.append((low, high))
        return joined

    def has_nan(self, values: ValueSet) -> bool:
        return bool(overlap(values.spans, self._nans))

    def patterns(self, ranks: Iterable[Span], nan: bool = False) -> ValueSet:
        ranks = list(ranks)
        if overlap(ranks, [(0, 0)]):
            ranks.append((-self._denormal, self._denormal))
        return self._exactly(ranks, nan)

    def results(self, ranks: list[Span], nan: bool) -> ValueSet:
        """The values of an operation whose results have these ranks before they are flushed."""
        is_tiny = overlap(ranks, [(-self._denormal, self._denormal)])
        return self._exactly([*ranks, (0, 0)] if is_tiny else ranks, nan)

    def _exactly(self, ranks: list[Span], nan: bool) -> ValueSet:
        negative = overlap(ranks, [(-self.infinity, 0)])
        spans = [(self.sign - high, self.sign - low) for low, high in negative]
        spans += overlap(ranks, [(0, self.infinity)])
        return of_spans(self.width, spans + self._nans * nan)

    def number(self, rank: int) -> float:
        if abs(rank) == self.infinity:
            return math.copysign(math.inf, rank)
        exponent, fraction = divmod(abs(rank), self._denormal + 1)
        significand = fraction + (self._denormal + 1) * (exponent > 0)
        magnitude = math.ldexp(significand, self._least_exponent + max(exponent - 1, 0))
        return math.copysign(magnitude, rank)

    def rank_below(self, number: float) -> int:
        """The rank of the greatest float that is not above a number."""
        if math.isinf(number):
            return self.infinity if number > 0 else -self.infinity
        if self.width == DOUBLE.bits:
            magnitude = int.from_bytes(struct.pack(">d", abs(number)))
            return magnitude if number > 0 else -magnitude
        ulp = max(math.frexp(number)[1] - 1 - self._fraction_bits, self._least_exponent)
        if not number:
            return 0
        start = ulp - self._least_exponent << self._fraction_bits
        rank = math.floor(math.ldexp(number, -ulp)) + (start if number > 0 else -start)
        return max(-self.infinity, min(rank, self.infinity - 1))

    def around(self, numbers: Sequence[float]) -> Span:
        """The ranks that these numbers, and those between them, may be rounded to."""
        return self.rank_below(min(numbers)), -self.rank_below(-max(numbers))

    def pieces(self, values: ValueSet) -> list[tuple[float, float]]:
        """Ranges of numbers that cover the set. Zero and each infinity are ranges of their own."""
        end = self.infinity
        classes = [(-end, -end), (1 - end, -1), (0, 0), (1, end - 1), (end, end)]
        ranks = overlap(self.ranks(values), classes)
        return [(self.number(low), self.number(high)) for low, high in ranks]


@cache
def float_order(type: Type) -> FloatOrder:
    return FloatOrder(type.bits, _FRACTION_BITS[type])


@lru_cache(maxsize=1024)
def binary(op: FloatOp, order: FloatOrder, a: ValueSet, b: ValueSet, approximate: bool) -> ValueSet:
    """The values of `a op b`. On each pair of pieces, the result rises or falls steadily."""
    lefts, rights = order.pieces(a), order.pieces(b)
    if op is FloatOp.Rem or (op is FloatOp.Div and (0, 0) in rights):
        return everything(order.width)
    error = _QUOTIENT_ULPS if op is FloatOp.Div and approximate else 0
    if error and any(not 2.0**-14 <= abs(y) <= 2.0**14 for piece in rights for y in piece):
        return everything(order.width)  # The error has a bound only for a moderate divisor.
    ranks, nan = [], order.has_nan(a) or order.has_nan(b)
    for left in lefts:
        for right in rights:
            numbers = [_ARITHMETIC[op](x, y) for x in left for y in right]
            if any(map(math.isnan, numbers)):
                nan = True
            else:
                low, high = order.around(numbers)
                ranks.append((low - error, high + error))
    return order.results(ranks, nan)


def negate(order: FloatOrder, a: ValueSet) -> ValueSet:
    return order.results([(-high, -low) for low, high in order.ranks(a)], order.has_nan(a))


@lru_cache(maxsize=1024)
def absolute(order: FloatOrder, a: ValueSet) -> ValueSet:
    ranks = [*order.ranks(a), *order.ranks(negate(order, a))]
    return order.results(overlap(ranks, [(0, order.infinity)]), order.has_nan(a))


def before_sign_change(order: FloatOrder, result: ValueSet, may_keep_sign: bool) -> ValueSet:
    """The values that a negation, or else `fabs`, turns into one of `result`."""
    ranks = order.ranks(result)
    mirrored = [(-high, -low) for low, high in ranks]
    return order.patterns([*mirrored, *ranks] if may_keep_sign else mirrored, order.has_nan(result))


@lru_cache(maxsize=1024)
def to_whole(
    order: FloatOrder, a: ValueSet, down: Callable[[float], int], up: Callable[[float], int]
) -> ValueSet:
    """The values of a rounding to a whole number that lies between `down` and `up`."""
    ranks = [
        order.around([low] if math.isinf(low) else [down(low), up(high)])
        for low, high in order.pieces(a)
    ]
    return order.results(ranks, order.has_nan(a))


def fraction(order: FloatOrder, a: ValueSet) -> ValueSet:
    """The values of `fract`."""
    is_finite = all(math.isfinite(low) for low, _ in order.pieces(a))
    below_one = order.rank_below(1.0) - 1
    return order.results([(0, below_one)], order.has_nan(a) or not is_finite)


def resize(source: FloatOrder, target: FloatOrder, a: ValueSet) -> ValueSet:
    return target.results([target.around(piece) for piece in source.pieces(a)], source.has_nan(a))


def from_integer(target: FloatOrder, a: ValueSet, signed: bool) -> ValueSet:
    ranks = []
    for span in integer_order(a.width, signed).ranks(a):
        low, high = target.around([float(n) for n in span])
        inexact = any(float(n) != n for n in span)  # Python has rounded it already.
        ranks.append((low - inexact, high + inexact))
    return target.results(ranks, False)


def to_integer(source: FloatOrder, a: ValueSet, width: int, signed: bool) -> ValueSet:
    """The values of a conversion that rounds toward zero, saturates, and makes NaN zero."""
    least, most = (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)

    def convert(number: float) -> int:
        return math.trunc(max(least, min(number, most)))

    spans = [(convert(low), convert(high)) for low, high in source.pieces(a)]
    return of_spans(width, spans + [(0, 0)] * source.has_nan(a))
