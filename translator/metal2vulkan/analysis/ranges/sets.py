"""A set of bit patterns, and how two such sets compare as integers or as floats."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from enum import IntFlag
from typing import Final, NamedTuple, TypeAlias

Span: TypeAlias = tuple[int, int]
"""The least and the greatest of consecutive numbers."""

_MAX_SPANS: Final = 16
"""A set that would have more gets its smallest gaps filled."""


class Outcome(IntFlag):
    """How one value may relate to another."""

    Less = 1
    Equal = 2
    Greater = 4
    Unordered = 8

    def swapped(self) -> Outcome:
        """How the other relates to the one."""
        bits = int(self)
        return Outcome(bits & 10 | (bits & 1) << 2 | (bits & 4) >> 2)


ANY_OUTCOME: Final = Outcome(15)


class ValueSet(NamedTuple):
    """The patterns of `width` bits that lie in one of the `spans`, and whose bits under `mask` are
    `bits`. The spans are unsigned, in order and apart."""

    width: int
    spans: tuple[Span, ...]
    mask: int
    bits: int

    @property
    def low(self) -> int:
        return self.spans[0][0]

    @property
    def high(self) -> int:
        return self.spans[-1][1]

    @property
    def only(self) -> int | None:
        """Its member, if it has exactly one."""
        return self.low if self.spans and self.low == self.high else None

    @property
    def size(self) -> int:
        """The number of patterns in its spans."""
        return sum(high - low + 1 for low, high in self.spans)

    def members(self) -> Iterator[int]:
        numbers = (n for low, high in self.spans for n in range(low, high + 1))
        return (n for n in numbers if n & self.mask == self.bits)

    def has(self, n: int) -> bool:
        return n & self.mask == self.bits and any(low <= n <= high for low, high in self.spans)

    def union(self, other: ValueSet) -> ValueSet:
        if self == other or not other.spans:
            return self
        if not self.spans:
            return other
        mask = self.mask & other.mask & ~(self.bits ^ other.bits)
        return of_spans(self.width, self.spans + other.spans, mask, self.bits)

    def intersection(self, other: ValueSet) -> ValueSet:
        if self == other:
            return self
        if (self.bits ^ other.bits) & self.mask & other.mask:
            return nothing(self.width)
        spans = overlap(self.spans, other.spans)
        return of_spans(self.width, spans, self.mask | other.mask, self.bits | other.bits)


def nothing(width: int) -> ValueSet:
    return ValueSet(width, (), 0, 0)


def everything(width: int) -> ValueSet:
    return ValueSet(width, ((0, (1 << width) - 1),), 0, 0)


def exactly(width: int, n: int) -> ValueSet:
    return ValueSet(width, ((n, n),), (1 << width) - 1, n)


def with_bits(width: int, mask: int, bits: int) -> ValueSet:
    """All patterns that have these bits under the mask."""
    ones = (1 << width) - 1
    return of_spans(width, [(bits & mask & ones, (bits | ~mask) & ones)], mask, bits)


def overlap(first: Sequence[Span], second: Sequence[Span]) -> list[Span]:
    return [(max(a, c), min(b, d)) for a, b in first for c, d in second if a <= d and c <= b]


def of_spans(width: int, spans: Iterable[Span], mask: int = 0, bits: int = 0) -> ValueSet:
    """The set of any integers, which wrap around at this width."""
    ones = (1 << width) - 1
    mask &= ones
    bits &= mask
    step = ~mask & mask + 1  # The lowest bit that is not known: members are this far apart.
    wrapped: list[Span] = []
    for low, high in spans:
        if high - low >= ones:
            wrapped.append((0, ones))
        elif low <= high:
            low, high = low & ones, high & ones
            wrapped += [(low, high)] if low <= high else [(low, ones), (0, high)]
    joined: list[Span] = []
    for low, high in sorted(wrapped):
        low, high = max(low, bits), min(high, bits | ~mask & ones)
        low, high = low + (bits - low) % step, high - (high - bits) % step
        if low > high or (low == high and low & mask != bits):
            continue
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = joined[-1][0], max(high, joined[-1][1])
        else:
            joined.append((low, high))
    if not joined:
        return nothing(width)
    if len(joined) > _MAX_SPANS:
        joined = _without_small_gaps(joined)
    low, high = joined[0][0], joined[-1][1]
    shared = ones & -1 << (low ^ high).bit_length()  # The leading bits that all members have.
    if (low ^ bits) & shared & mask:
        return nothing(width)
    return ValueSet(width, tuple(joined), mask | shared, bits | low & shared)


def _without_small_gaps(spans: list[Span]) -> list[Span]:
    by_gap = sorted(range(1, len(spans)), key=lambda n: spans[n - 1][1] - spans[n][0])
    starts = [0, *sorted(by_gap[: _MAX_SPANS - 1])]
    ends = [*starts[1:], len(spans)]
    return [(spans[start][0], spans[end - 1][1]) for start, end in zip(starts, ends, strict=True)]


class NumberOrder:
    """Gives each pattern a rank, by which patterns compare. This is that of unsigned numbers."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.sign = 1 << width - 1

    def ranks(self, values: ValueSet) -> Sequence[Span]:
        """The ranks that the members may have, in order."""
        return values.spans

    def has_nan(self, values: ValueSet) -> bool:
        """Whether a member has no rank."""
        return False

    def patterns(self, ranks: Iterable[Span], nan: bool = False) -> ValueSet:
        """All patterns that may have these ranks, and with `nan` those that have none."""
        return of_spans(self.width, ranks)

    def outcomes(self, left: ValueSet, right: ValueSet) -> Outcome:
        """How a member of one set may relate to a member of another."""
        a, b = self.ranks(left), self.ranks(right)
        found = Outcome.Unordered * (self.has_nan(left) or self.has_nan(right))
        if a and b:
            found += Outcome.Less * (a[0][0] < b[-1][1]) + Outcome.Greater * (a[-1][1] > b[0][0])
            found += Outcome.Equal * bool(overlap(a, b))
        return Outcome(found)

    def relating(self, left: ValueSet, wanted: Outcome, right: ValueSet) -> ValueSet:
        """The members of `left` that may relate in a `wanted` way to a member of `right`."""
        if Outcome.Unordered in wanted and self.has_nan(right):
            return left
        b, far = self.ranks(right), 1 << self.width
        allowed = list(b) if Outcome.Equal in wanted else []
        if b and Outcome.Less in wanted:
            allowed.append((-far, b[-1][1] - 1))
        if b and Outcome.Greater in wanted:
            allowed.append((b[0][0] + 1, far))
        ranks = overlap(self.ranks(left), allowed)
        return left.intersection(self.patterns(ranks, Outcome.Unordered in wanted))


class SignedOrder(NumberOrder):
    """That of numbers in two's complement."""

    def ranks(self, values: ValueSet) -> Sequence[Span]:
        sign = self.sign
        negative = overlap(values.spans, [(sign, 2 * sign - 1)])
        positive = overlap(values.spans, [(0, sign - 1)])
        return [*((low - 2 * sign, high - 2 * sign) for low, high in negative), *positive]
