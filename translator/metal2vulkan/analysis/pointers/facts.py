"""What is known of a pointer before it is lowered."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from metal2vulkan.analysis.pointers.roots import Root


class Fact(NamedTuple):
    """It points into one of `roots`, at `offset` plus some multiple of `stride`.

    An aggregate has the roots of its pointers, and an integer those that its bits may come from.
    """

    roots: frozenset[Root]
    stride: int
    offset: int

    @property
    def align(self) -> int:
        return gcd(self.stride, self.offset, 16)

    def join(self, other: Fact | None) -> Fact:
        if other is None or other is self:
            return self
        stride = gcd(self.stride, other.stride, self.offset - other.offset)
        return Fact(self.roots | other.roots, stride, self.offset)


class Span(NamedTuple):
    """`size` bytes at `offset` plus some multiple of `stride`."""

    stride: int
    offset: int
    size: int

    def overlaps(self, other: Span) -> bool:
        period = gcd(self.stride, other.stride)
        distance = other.offset - self.offset
        if period == 0:
            return -other.size < distance < self.size
        distance %= period
        return distance < self.size or period - distance < other.size
