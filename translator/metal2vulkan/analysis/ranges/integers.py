"""What integer operations make of sets of values. They wrap around, whatever their flags say."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from typing import Final

from metal2vulkan.analysis.ranges.sets import (
    NumberOrder,
    SignedOrder,
    Span,
    ValueSet,
    everything,
    of_spans,
    overlap,
    with_bits,
)
from metal2vulkan.ir.ops import IntOp

_FEW: Final = 16
"""A bitwise operation is worked out for each pair of operands, if there are no more than these."""


@cache
def integer_order(width: int, signed: bool) -> NumberOrder:
    return SignedOrder(width) if signed else NumberOrder(width)


def _signed(values: ValueSet) -> Sequence[Span]:
    return integer_order(values.width, True).ranks(values)


def corners(
    function: Callable[[int, int], int], lefts: Iterable[Span], rights: Sequence[Span]
) -> list[Span]:
    """The results of a function that has its extremes where both operands have theirs."""
    results = ([function(x, y) for x in left for y in right] for left in lefts for right in rights)
    return [(min(each), max(each)) for each in results]


def _low_bits(a: ValueSet, b: ValueSet) -> int:
    """The mask of the lowest bits that are known in both. They are in a sum or a product too."""
    both = a.mask & b.mask
    return both & ~(both + 1)


def _known_zeros(values: ValueSet) -> int:
    return values.mask & ~values.bits


def add(a: ValueSet, b: ValueSet) -> ValueSet:
    spans = [(low + c, high + d) for low, high in a.spans for c, d in b.spans]
    return of_spans(a.width, spans, _low_bits(a, b), a.bits + b.bits)


def subtract(a: ValueSet, b: ValueSet) -> ValueSet:
    spans = [(low - d, high - c) for low, high in a.spans for c, d in b.spans]
    return of_spans(a.width, spans, _low_bits(a, b), a.bits - b.bits)


def _multiply(a: ValueSet, b: ValueSet) -> ValueSet:
    zeros = _known_zeros(a), _known_zeros(b)
    trailing_zeros = sum((each & ~(each + 1)).bit_length() for each in zeros)
    mask = _low_bits(a, b) | (1 << trailing_zeros) - 1
    return of_spans(a.width, corners(int.__mul__, _signed(a), _signed(b)), mask, a.bits * b.bits)


def _quotient(x: int, y: int) -> int:
    return abs(x) // abs(y) * (-1 if (x < 0) != (y < 0) else 1)


def _divide(a: ValueSet, b: ValueSet, signed: bool, remainder: bool) -> ValueSet:
    """Any value, if the divisor may be zero."""
    if b.has(0):
        return everything(a.width)
    order, far = integer_order(a.width, signed), 1 << a.width
    lefts, rights = order.ranks(a), overlap(order.ranks(b), [(-far, -1), (1, far)])
    if not remainder:
        return of_spans(a.width, corners(_quotient, lefts, rights))
    spans = []
    for left in overlap(lefts, [(-far, -1), (0, far)]):
        for right in rights:
            ((least, most),) = corners(_quotient, [left], [right])
            if least == most:
                multiples = corners(int.__mul__, [(least, most)], [right])
                spans += corners(int.__sub__, [left], multiples)
            else:
                limit = max(map(abs, right)) - 1
                spans.append((max(left[0], -limit), 0) if left[0] < 0 else (0, min(left[1], limit)))
    # A remainder has the dividend's bits below the divisor's lowest.
    zeros = _known_zeros(b)
    return of_spans(a.width, spans, a.mask & zeros & ~(zeros + 1), a.bits)


def _shift(op: IntOp, a: ValueSet, b: ValueSet) -> ValueSet:
    """Any value, if the count may be the width or more."""
    if b.high >= a.width:
        return everything(a.width)
    count = b.only
    if op is IntOp.Shl:
        spans = corners(int.__lshift__, _signed(a), b.spans)
        if count is None:
            return of_spans(a.width, spans, (1 << b.low) - 1)
        return of_spans(a.width, spans, a.mask << count | (1 << count) - 1, a.bits << count)
    spans = corners(int.__rshift__, _signed(a) if op is IntOp.AShr else a.spans, b.spans)
    if count is None:
        return of_spans(a.width, spans)
    return of_spans(a.width, spans, a.mask >> count, a.bits >> count)


def _and(a: ValueSet, b: ValueSet) -> ValueSet:
    ones = a.bits & b.bits
    mask = _known_zeros(a) | _known_zeros(b) | ones
    spans = [(0, min(a.high, b.high))]
    for value, other in (a, b), (b, a):
        if other.only and not other.only & other.only + 1:  # It keeps the lowest bits.
            spans = list(resize(value, other.only.bit_length(), False).spans)
    return of_spans(a.width, spans, mask, ones)


def _invert(a: ValueSet) -> ValueSet:
    return of_spans(a.width, [(~high, ~low) for low, high in a.spans], a.mask, ~a.bits)


def _or(a: ValueSet, b: ValueSet) -> ValueSet:
    return _invert(_and(_invert(a), _invert(b)))


def xor(a: ValueSet, b: ValueSet) -> ValueSet:
    result = with_bits(a.width, a.mask & b.mask, a.bits ^ b.bits)
    for value, other in (a, b), (b, a):
        if other.only == (1 << a.width) - 1:
            return _invert(value)
        if other.only == 1 << a.width - 1:  # This is also how a float's sign is flipped.
            return result.intersection(add(value, other))
    return result


_BITWISE: Final = {
    IntOp.And: (int.__and__, _and),
    IntOp.Or: (int.__or__, _or),
    IntOp.Xor: (int.__xor__, xor),
}
_ARITHMETIC: Final = {IntOp.Add: add, IntOp.Sub: subtract, IntOp.Mul: _multiply}


@lru_cache(maxsize=1024)
def binary(op: IntOp, a: ValueSet, b: ValueSet) -> ValueSet:
    """The values of `a op b`."""
    if op in _ARITHMETIC:
        return _ARITHMETIC[op](a, b)
    if op in (IntOp.Shl, IntOp.LShr, IntOp.AShr):
        return _shift(op, a, b)
    if op not in _BITWISE:
        return _divide(a, b, op.is_signed, op in (IntOp.URem, IntOp.SRem))
    on_numbers, on_sets = _BITWISE[op]
    result = on_sets(a, b)
    if a.size * b.size > _FEW:
        return result
    each = (on_numbers(x, y) for x in a.members() for y in b.members())
    return result.intersection(of_spans(a.width, [(n, n) for n in each]))


def resize(a: ValueSet, width: int, signed: bool) -> ValueSet:
    """The values once they are cut or extended to another width."""
    return of_spans(width, _signed(a) if signed else a.spans, a.mask, a.bits)


def absolute(a: ValueSet) -> ValueSet:
    negative = overlap(_signed(a), [(-1 << a.width, -1)])
    positive = overlap(_signed(a), [(0, 1 << a.width)])
    return of_spans(a.width, [*positive, *((-high, -low) for low, high in negative)])


def count_bits(a: ValueSet) -> ValueSet:
    """The values of any count of a number's bits, such as that of its leading zeros."""
    return of_spans(a.width, [(0, a.width)])


def before_shift_right(result: ValueSet, count: int) -> ValueSet:
    """The values that a logical shift by `count` turns into one of `result`."""
    reached = overlap(result.spans, [(0, (1 << result.width - count) - 1)])
    spans = [(low << count, (high + 1 << count) - 1) for low, high in reached]
    return of_spans(result.width, spans, result.mask << count, result.bits << count)


def before_masking(result: ValueSet, mask: int) -> ValueSet:
    """The values that an `and` with `mask` turns into one of `result`."""
    found = with_bits(result.width, result.mask & mask, result.bits)
    return found.intersection(of_spans(result.width, [(result.low, (1 << result.width) - 1)]))
