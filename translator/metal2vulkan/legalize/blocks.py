"""Lays structured statements out as basic blocks: the first half of `legalize.ssa`.

    a                     0: a; branch c -> 1, 2      (a selection's header; its merge block is 2)
    if c: b        ->     1: b; branch -> 2
    d                     2: d

Blocks are numbered in the order of the statements. So a construct, an `If` or a `Loop`, takes up a
range of numbers, and so do the blocks that one block dominates.
"""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.nodes import NOTHING, Break, Get, If, Loop, Node, Set, Statement, Var


class Construct(NamedTuple):
    """An `If` or a `Loop`, as seen from a block where its paths join: its merge block, or the
    loop's header."""

    before: BasicBlock
    """The last block that runs before the paths part."""
    first: int
    last: int
    """The numbers of the first and the last block inside."""
    siblings: list[BasicBlock]
    """For a merge block: the blocks of the same list of statements, in order. Those are the one
    that the list starts in, and the merge block of each of its constructs."""


class Layout:
    """The graph, and what `legalize.ssa` needs to know in order to add the phis.

    A `Set` or a `Get` does not become an instruction. It is only noted here.
    """

    def __init__(self, body: list[Statement]) -> None:
        self.blocks: list[BasicBlock] = []
        self.effects: list[Node] = []
        """The nodes that are live whether or not anything uses them."""
        self.constructs: dict[BasicBlock, Construct] = {}
        """By the block where their paths join."""
        self.setting_blocks: dict[Var, list[int]] = {}
        """The numbers of the blocks that set each variable, in order."""
        self.last_set: list[dict[Var, Node]] = []
        """For each block, by number: the last value that it gives each variable."""
        self.keeping_loop: list[BasicBlock | None] = []
        """For each block: the header of the innermost loop around it that `keeps_values`."""
        self._keeping: BasicBlock | None = None
        exit = self._statements(body, self._new_block([]), [])
        self.graph = FlowGraph(self.blocks, exit)

    def _new_block(self, predecessors: list[BasicBlock]) -> BasicBlock:
        block = BasicBlock(len(self.blocks), predecessors)
        self.blocks.append(block)
        self.last_set.append({})
        self.keeping_loop.append(self._keeping)
        for predecessor in predecessors:
            predecessor.targets.append(block)
        return block

    def _statements(
        self, body: list[Statement], block: BasicBlock, breaks: list[BasicBlock]
    ) -> BasicBlock | None:
        """Lays out `body`, starting in `block`, and adds each block that breaks to `breaks`.

        Returns the block in which control reaches the end, or None if it never does. Statements
        that cannot be reached are left out.
        """
        siblings = [block]
        reaches_end = True
        for statement in body:
            if type(statement) is Node:
                statement.block = block
                block.nodes.append(statement)
                if statement.live:
                    self.effects.append(statement)
                    if statement.op == Op.Kill:
                        reaches_end = False
                        break
            elif type(statement) is Set:
                self.last_set[block.index][statement.var] = statement.value
                self.setting_blocks.setdefault(statement.var, []).append(block.index)
            elif type(statement) is Get:
                statement.block = block
                statement.source = self.last_set[block.index].get(statement.var)
            elif type(statement) is Break:
                breaks.append(block)
                reaches_end = False
                break
            else:
                if type(statement) is Loop:
                    merge = self._loop(statement, block)
                else:
                    assert type(statement) is If
                    if not statement.then and not statement.otherwise:
                        continue
                    merge = self._if(statement, block, breaks)
                self.constructs[merge] = Construct(
                    block, block.index + 1, merge.index - 1, siblings
                )
                siblings.append(block := merge)
                if not block.predecessors:
                    reaches_end = False
                    break
        for sibling in siblings:
            sibling.last_dominated = len(self.blocks) - 1
        return block if reaches_end else None

    def _if(self, statement: If, header: BasicBlock, breaks: list[BasicBlock]) -> BasicBlock:
        """Ends `header` with the branch, lays out both arms, and returns the merge block."""
        header.branch = Node(Op.BranchConditional, NOTHING, [statement.condition], True)
        header.branch.block = header
        self.effects.append(header.branch)
        ends = [
            self._statements(arm, self._new_block([header]), breaks) if arm else header
            for arm in (statement.then, statement.otherwise)
        ]
        merge = header.merge = self._new_block([end for end in ends if end])
        if not statement.then:  # The edge to the merge block was added last, but is the true one.
            header.targets.reverse()
        return merge

    def _loop(self, statement: Loop, before: BasicBlock) -> BasicBlock:
        """Lays out an empty header, the body and an empty latch, and returns the merge block."""
        header = self._new_block([before])
        outer = self._keeping
        if statement.keeps_values:
            self._keeping = header
        breaks: list[BasicBlock] = []
        end = self._statements(statement.body, self._new_block([header]), breaks)
        latch = header.latch = self._new_block([end] if end else [])
        latch.targets.append(header)
        header.predecessors.append(latch)
        self._keeping = outer
        merge = header.merge = self._new_block(breaks)
        header.control = statement.control
        header.last_dominated = latch.index
        self.constructs[header] = Construct(before, header.index, latch.index, [])
        return merge
