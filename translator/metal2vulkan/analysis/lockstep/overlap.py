"""Tells whether two accesses, made by different lanes of a simdgroup, can touch the same byte.

They are taken to, unless one of four arguments shows that they cannot:

| argument | example |
|---|---|
| by trying every pair of lanes | `s[4 * lane + k]` and `s[4 * lane]`, with `k` below 4 |
| by the conditions around them | `if (i < n) s[i] += s[i + n]` |
| each lane has a cell of its own | `s[y * width + x] += 1` |
| one lane of two acts for both | `j = i ^ bit; if (j > i) swap(s[i], s[j])` |
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import Enum, auto
from math import gcd, inf
from operator import add
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.analysis.lockstep.lanes import LOCAL_POSITION, LaneValues
from metal2vulkan.analysis.lockstep.sums import ZERO, Sum, Sums, Term
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.ops import IntBinary, IntOp
from metal2vulkan.ir.values import Value

_MAX_SUMS: Final = 4096
"""Terms whose values make more sums than this are not tried one by one."""

_ByThread: TypeAlias = tuple[int | None, ...]
"""A number for each thread, or None for one that makes no access."""


class Overlap(Enum):
    Never = auto()
    Unknown = auto()
    Evident = auto()
    """Some pair of lanes does overlap, as far as the addresses and the known conditions tell."""


class Footprint(NamedTuple):
    """The bytes that one instruction accesses."""

    address: Sum
    size: int
    by_thread: int
    """The number, in `LaneOverlaps`, of the tabulated part of the address."""
    margins: tuple[Sum, ...]
    """Sums that are zero or more in each lane that runs the instruction."""


class LaneOverlaps:
    def __init__(self, lanes: LaneValues) -> None:
        self.lanes = lanes
        self.sums = Sums(lanes)
        self._by_thread: dict[_ByThread, int] = {}
        self._distances: dict[tuple[int, int], set[int]] = {}
        self._guards: dict[Block, tuple[tuple[bool, ...], tuple[Sum, ...]]] = {}

    def footprint(self, pointer: Value, size: int, block: Block) -> Footprint:
        address, (active, margins) = self.sums.of(pointer), self._guard(block)
        offsets = [0] * len(active)
        for term, factor in address.factors.items():
            if term.table:
                offsets = list(map(add, offsets, [factor * n for n in term.table]))
        by_thread = tuple([n if runs else None for n, runs in zip(offsets, active, strict=True)])
        number = self._by_thread.setdefault(by_thread, len(self._by_thread))
        return Footprint(address, size, number, margins)

    def _guard(self, block: Block) -> tuple[tuple[bool, ...], tuple[Sum, ...]]:
        """Which threads may run `block`, and the margins of its other conditions."""
        if block not in self._guards:
            active = (True,) * len(self.lanes.threads)
            margins: list[Sum] = []
            for value, holds in self.lanes.flow.conditions(block):
                if table := self.lanes.table(value):
                    active = tuple([a and b == holds for a, b in zip(active, table, strict=True)])
                else:
                    margins += self.sums.margins((value, holds))
            self._guards[block] = active, tuple(margins)
        return self._guards[block]

    def between(
        self, first: Footprint, second: Footprint, is_kept: Callable[[Value], bool]
    ) -> Overlap:
        """`is_kept` says that a value is not computed again on the way from one to the other."""
        renamed: dict[Term, Term] = {}

        def in_other_lane(total: Sum) -> Sum:
            """The second access has terms of its own, but for those that all lanes share."""
            for term in total.factors.keys() - renamed.keys():
                is_shared = term.is_uniform and is_kept(term.source)
                own = Term(term.source, False, term.least, term.most, term.table)
                renamed[term] = term if is_shared else own
            return Sum(total.constant, {renamed[t]: f for t, f in total.factors.items()})

        gap = first.address.plus(in_other_lane(second.address), -1)
        overlapping = range(1 - first.size, second.size)
        facts = self.sums.facts
        margins = [*facts, *first.margins, *map(in_other_lane, (*facts, *second.margins))]
        found = self._by_lanes(gap, overlapping, margins, (first.by_thread, second.by_thread))
        if found is Overlap.Never or _is_kept_out(gap, overlapping, margins):
            return Overlap.Never
        if self._has_own_cell(first, second, is_kept):
            return Overlap.Never
        pairs = ((first, second), (second, first))
        return Overlap.Never if any(self._has_partner(*p, is_kept) for p in pairs) else found

    def _by_lanes(
        self, gap: Sum, overlapping: range, margins: list[Sum], numbers: tuple[int, int]
    ) -> Overlap:
        """Tries every pair of lanes with every value of the other terms. Of a term with too many
        values it only uses that they are multiples of its factor."""
        sums, modulus = {gap.constant}, 0
        for term, factor in gap.factors.items():
            if term.table is None:
                least, most = _bounds(term, margins)
                if (most - least + 1) * len(sums) > _MAX_SUMS:
                    modulus = gcd(modulus, factor)
                else:
                    sums = {s + factor * n for s in sums for n in range(int(least), int(most) + 1)}
        distances = self._lane_distances(numbers)
        wanted = {byte - total for byte in overlapping for total in sums}
        if modulus:
            wanted, distances = ({n % modulus for n in each} for each in (wanted, distances))
        if wanted.isdisjoint(distances):
            return Overlap.Never
        return Overlap.Unknown if modulus else Overlap.Evident

    def _lane_distances(self, numbers: tuple[int, int]) -> set[int]:
        """Each difference between the tabulated parts, in two different lanes of one simdgroup."""
        if numbers not in self._distances:
            first, second = (list(self._by_thread)[number] for number in numbers)
            self._distances[numbers] = {
                a - b
                for ours, theirs in set(_by_simdgroup(first, second))
                for lane, a in enumerate(ours)
                if a is not None
                for other, b in enumerate(theirs)
                if b is not None and other != lane
            }
        return self._distances[numbers]

    def _has_own_cell(
        self, first: Footprint, second: Footprint, is_kept: Callable[[Value], bool]
    ) -> bool:
        """Whether both lie in one cell of an array that is indexed by a thread's whole position.

        Nothing shows that the rows of `s[y * width + x]` are long enough. But if they were not,
        the threads of one store would race on Apple's GPUs too.
        """
        common = {
            term: factor
            for term, factor in first.address.factors.items()
            if second.address.factors.get(term) == factor and (term.table or is_kept(term.source))
        }
        index = [term for term in common if not term.is_uniform]
        if not index or not self._tells_lanes_apart(index):
            return False
        rests = [footprint.address.plus(Sum(0, common), -1) for footprint in (first, second)]
        end = max(
            rest.most + footprint.size
            for rest, footprint in zip(rests, (first, second), strict=True)
        )
        return end - min(rest.least for rest in rests) <= min(abs(common[term]) for term in index)

    def _has_partner(
        self, own: Footprint, other: Footprint, is_kept: Callable[[Value], bool]
    ) -> bool:
        """Whether they are cells `i` and `i ^ bits`, in lanes whose `i` is the lower of the two.

        If one lane's `i` were another's `i ^ bits`, each `i` would be lower than the other.
        """
        for term, factor in other.address.factors.items():
            xor = term.source
            if isinstance(xor, IntBinary) and xor.op is IntOp.Xor and is_kept(xor):
                for index, bits in (xor.args, xor.args[::-1]):
                    above = self.sums.of(xor).plus(self.sums.of(index), -1)
                    if (
                        self.lanes.is_uniform(bits)
                        and own.address.plus(above, factor) == other.address
                        and max(own.size, other.size) <= factor
                        and all(above.moved(-1) in footprint.margins for footprint in (own, other))
                        and all(
                            t is term or (t.is_uniform and is_kept(t.source))
                            for t in other.address.factors
                        )
                    ):
                        return True
        return False

    def _tells_lanes_apart(self, terms: list[Term]) -> bool:
        """Whether the terms are made of the thread's position, and lose no part of it."""
        lanes, pending = self.lanes, list(terms)
        axes: set[tuple[Value, int]] = set()
        tables = []
        while pending:
            term = pending.pop()
            source = term.source
            if term.table:
                tables.append(term.table)
            elif built_in := lanes.built_in(source):
                axes.add(built_in)
            elif isinstance(source, IntBinary) and source.op in (IntOp.Mul, IntOp.Xor):
                if not any(map(lanes.is_uniform, source.args)):
                    return False
                parts = (part for arg in source.args for part in self.sums.of(arg).factors)
                pending += (part for part in parts if not part.is_uniform)
            else:
                return False
        keys = list(zip(*tables, strict=True))
        groups = (keys[start : start + SIMD_WIDTH] for start in range(0, len(keys), SIMD_WIDTH))
        if tables and all(len(set(group)) == len(group) for group in groups):
            return True
        return any(
            lanes.roles[param] == LOCAL_POSITION
            and axes >= {(param, axis) for axis in lanes.axes[param]}
            for param, _ in axes
        )


def _by_simdgroup(first: _ByThread, second: _ByThread) -> Iterator[tuple[_ByThread, _ByThread]]:
    """The lanes of each simdgroup, counted from one of them, so that most simdgroups look alike."""
    for start in range(0, len(first), SIMD_WIDTH):
        ours, theirs = first[start : start + SIMD_WIDTH], second[start : start + SIMD_WIDTH]
        base = ours[0] or 0
        yield (
            tuple([None if n is None else n - base for n in ours]),
            tuple([None if n is None else n - base for n in theirs]),
        )


def _bounds(term: Term, margins: list[Sum]) -> tuple[float, float]:
    """The range of a term, narrowed by the conditions that it stands in."""
    least, most = term.least, term.most
    for margin in margins:
        if factor := margin.factors.get(term):
            rest = margin.plus(Sum(0, {term: factor}), -1).most
            if rest != inf and factor > 0:
                least = max(least, -(rest // factor))
            elif rest != inf:
                most = min(most, rest // -factor)
    return least, most


def _is_kept_out(gap: Sum, overlapping: range, margins: list[Sum]) -> bool:
    """Whether the conditions keep the gap below `overlapping`, or above it."""
    below, above = gap.moved(-overlapping[0]), ZERO.plus(gap, -1).moved(overlapping[-1])
    return _is_negative(below, margins) or _is_negative(above, margins)


def _is_negative(total: Sum, margins: list[Sum]) -> bool:
    """Adding a margin makes no sum smaller, and the right multiple of it removes a term."""
    if total.most < 0:
        return True
    for margin in margins:
        for term, factor in margin.factors.items():
            times, rest = divmod(-total.factors.get(term, 0), factor)
            if times > 0 and not rest and total.plus(margin, times).most < 0:
                return True
    return False
