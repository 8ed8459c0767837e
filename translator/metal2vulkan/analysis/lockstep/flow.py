"""What the control flow says about the lanes in a block."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.ir.function import Block, Function, reached_blocks, reverse_postorder
from metal2vulkan.ir.ops import Branch, IntBinary, IntOp, Select
from metal2vulkan.ir.types import VOID
from metal2vulkan.ir.values import Value, bits_of

Condition: TypeAlias = tuple[Value, bool]
"""A bool, and the value that it is known to have."""

_MAX_CONDITIONS: Final = 32
"""Outer conditions past so many are forgotten, which at worst costs a meeting."""


class Split(NamedTuple):
    """The blocks between a branch that parts lanes and the block where all its ways meet."""

    apart: set[Block]
    """Those that only some of the lanes may run."""
    repeating: set[Block]
    """Those that lanes run a different number of times, since the branch may leave their loop."""
    joins: set[Block]
    """Where lanes come together again, by different edges or from different trips of a loop."""


class Flow:
    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.numbers = {block: n for n, block in enumerate(self.blocks)}
        self.block_of: dict[Value, Block] = {
            instr: block for block in self.blocks for instr in (*block.phis, *block.body)
        }
        self.predecessors = function.predecessors()
        self._dominance = Dominance(function.successor_numbers())
        self._conditions: dict[Block, tuple[Condition, ...]] = {self.blocks[0]: ()}

    def dominates(self, a: Block, b: Block) -> bool:
        return self._dominance.dominates(self.numbers[a], self.numbers[b])

    def parent(self, block: Block) -> Block:
        """The immediate dominator. The entry is its own."""
        return self.blocks[self._dominance.parents[self.numbers[block]]]

    def conditions(self, block: Block) -> tuple[Condition, ...]:
        """Those that hold in every lane that runs `block`, the innermost first."""
        chain = []
        while block not in self._conditions:
            chain.append(block)
            block = self.parent(block)
        found = self._conditions[block]
        for block in reversed(chain):
            entries = [p for p in self.predecessors[block] if not self.dominates(block, p)]
            if len(entries) == 1:
                found = (*edge_conditions(entries[0], block), *found)[:_MAX_CONDITIONS]
            self._conditions[block] = found
        return found

    def is_entering(self, source: Block, target: Block) -> bool:
        """Whether the edge leads from outside a loop to its header."""
        is_header = any(self.dominates(target, other) for other in self.predecessors[target])
        return is_header and not self.dominates(target, source)

    def loop(self, header: Block) -> set[Block]:
        latches = (source for source in self.predecessors[header] if self.dominates(header, source))
        return {header} | reached_blocks(
            latches, self.predecessors.__getitem__, {header}.__contains__
        )

    def split(self, branch: Block) -> Split:
        """What follows if lanes take different ways at the end of `branch`."""
        end = self._postdominators.get(branch)
        apart = reached_blocks(branch.successors, stops=lambda block: block is end)
        repeating: set[Block] = set()
        if branch in apart:
            repeating = reached_blocks(
                [branch], self.predecessors.__getitem__, lambda b: b not in apart
            )
        joins = {after for block in repeating for after in block.successors} - repeating

        def closes_inner_loop(source: Block, target: Block) -> bool:
            return self.dominates(target, source) and not self.dominates(target, branch)

        # Each block is marked with the last place at which the ways to it differ.
        marks: dict[Block, Block] = {}
        for block in (branch, *sorted(apart - {branch}, key=self.numbers.__getitem__)):
            for after in block.successors:
                mark = after if block is branch else marks.get(block, block)
                differs = marks.setdefault(after, mark) is not mark
                if differs and not closes_inner_loop(block, after):
                    marks[after] = after
                    joins.add(after)
        return Split(apart, repeating, joins)

    @cached_property
    def _postdominators(self) -> dict[Block, Block]:
        """The first block that all ways from a block lead to, where there is one."""
        mirrors = {block: Block() for block in self.blocks}
        exit = Block()
        exit.successors = [mirrors[block] for block in self.blocks if not block.successors]
        for block, mirror in mirrors.items():
            mirror.successors = [mirrors[source] for source in self.predecessors[block]]
        reverse = Function("", [], VOID, reverse_postorder(exit))
        originals = {mirror: block for block, mirror in mirrors.items()}
        order = [originals.get(mirror) for mirror in reverse.blocks]
        pairs = Dominance(reverse.successor_numbers()).parents.items()
        return {a: b for n, m in pairs if (a := order[n]) and (b := order[m])}


def edge_conditions(source: Block, target: Block) -> Iterator[Condition]:
    """Those that hold in a lane that goes from `source` to `target`."""
    if type(source.end) is Branch and len(set(source.successors)) == 2:
        pending = [(source.end.args[0], source.successors[0] is target)]
        while pending:
            value, holds = pending.pop()
            if parts := _parts(value, holds):
                pending += ((part, holds) for part in parts)
            else:
                yield value, holds


def _parts(value: Value, holds: bool) -> list[Value]:
    """The operands of an `and` that holds, or of an `or` that fails. Either may be a select."""
    if isinstance(value, IntBinary) and value.op is (IntOp.And if holds else IntOp.Or):
        return value.args
    if isinstance(value, Select):
        test, if_true, if_false = value.args
        if bits_of(if_false if holds else if_true) == int(not holds):
            return [test, if_true if holds else if_false]
    return []
