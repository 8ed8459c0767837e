"""Finds the barriers at which threads wait at once, though they are different instructions.

    if rows_are_whole:         <- differs from simdgroup to simdgroup
        tile[i] = x; barrier; read tile
    else:
        tile[i] = x; barrier; read tile

Apple's GPUs count the simdgroups that arrive at any barrier, and kernels rely on that when a
template writes one loop out twice. Two barriers are *rivals* if neither comes after the other,
simdgroups can part on the way to them, and the two ways pass data through memory. Where only the
lanes of each simdgroup part, Apple's GPUs run one way after the other, as a module does anyway.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.analysis.ordering import conflict, is_barrier, shared_accesses
from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.ir.function import Block, Function, reached_blocks
from metal2vulkan.meta import EntryPoint


class Rivals(NamedTuple):
    branch: Block
    """Where the threads part."""
    blocks: list[Block]
    """Those that hold the barriers."""


def find_rivals(function: Function, pointers: PointerFacts, entry: EntryPoint) -> Rivals | None:
    """Gives those of the first branch that has any."""
    waiting = [block for block in function.blocks if any(map(is_barrier, block.body))]
    if len(waiting) < 2:
        return None
    order = _Order(function, waiting)
    pairs = [pair for pair in combinations(waiting, 2) if order.are_unordered(*pair)]
    if not pairs:
        return None
    from metal2vulkan.analysis.lockstep.lanes import Among, LaneValues

    splits = LaneValues(function, pointers, entry, Among.Simdgroups).splits
    for branch in (block for block in function.blocks if block in splits):
        apart = splits[branch].apart
        rivals = {
            block
            for pair in pairs
            if apart.issuperset(pair) and order.parts(branch, *pair)
            for block in pair
        }
        if rivals and _ways_share_data(branch, apart, pointers):
            return Rivals(branch, [block for block in waiting if block in rivals])
    return None


def _ways_share_data(branch: Block, apart: set[Block], pointers: PointerFacts) -> bool:
    """If they do not, running one way after the other gives the same result."""
    ways = (
        reached_blocks([start], stops=lambda block: block is branch or block not in apart)
        for start in dict.fromkeys(branch.successors)
    )
    accesses = [shared_accesses(way, pointers) for way in ways]
    return any(conflict(*pair) for pair in combinations(accesses, 2))


class _Order:
    """Which barriers may come after a block, within one trip of each loop around it. A set of
    barriers is an int, with a bit for each block that has any."""

    def __init__(self, function: Function, waiting: list[Block]) -> None:
        blocks = function.blocks
        self._numbers = {block: n for n, block in enumerate(blocks)}
        self._bits = {block: 1 << n for n, block in enumerate(waiting)}
        self._later = dict.fromkeys(blocks, 0)
        self._after_loop = dict.fromkeys(blocks, 0)
        """For the header of a loop: what may come once the loop is left."""
        exits = dict(_loop_exits(function))
        is_settled = False
        while not is_settled:
            is_settled = True
            for block in reversed(blocks):
                later = self._bits.get(block, 0) | self._union(block, block.successors)
                after = 0
                for source, target in exits.get(block, ()):
                    after |= self._along(source, target)
                is_settled &= (later, after) == (self._later[block], self._after_loop[block])
                self._later[block], self._after_loop[block] = later, after

    def _along(self, source: Block, target: Block) -> int:
        is_forward = self._numbers[target] > self._numbers[source]
        return (self._later if is_forward else self._after_loop)[target]

    def _union(self, source: Block, targets: list[Block]) -> int:
        found = 0
        for target in targets:
            found |= self._along(source, target)
        return found

    def are_unordered(self, a: Block, b: Block) -> bool:
        return not (self._later[a] & self._bits[b] or self._later[b] & self._bits[a])

    def parts(self, branch: Block, a: Block, b: Block) -> bool:
        """Whether `branch` may lead to both, and one of its ways leads to only one of them."""
        both = self._bits[a] | self._bits[b]
        ways = {self._along(branch, target) & both for target in branch.successors} - {0}
        return len(ways) > 1


def _loop_exits(function: Function) -> Iterator[tuple[Block, list[tuple[Block, Block]]]]:
    """For the header of each loop, the edges that leave the loop."""
    blocks, (cycles, _) = function.blocks, find_cycles(function.successor_numbers())
    inside: dict[int, set[int]] = {}
    for header in sorted(cycles, reverse=True):  # An inner loop comes before the one around it.
        inside[header] = {header}.union(*(inside.get(n, {n}) for n in cycles[header].members))
        members = {blocks[n] for n in inside[header]}
        yield blocks[header], [(b, s) for b in members for s in b.successors if s not in members]
