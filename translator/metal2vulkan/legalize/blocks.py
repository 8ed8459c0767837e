"""Lays structured statements out as basic blocks."""

from __future__ import annotations

from typing import final

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import NOTHING, Break, Get, If, Loop, Node, Set, Statement, Var


@final
class BasicBlock(Node):
    """Also the node of its own label."""

    __slots__ = (
        "branch",
        "bypass",
        "carrier",
        "holds",
        "index",
        "last",
        "merge",
        "nodes",
        "phis",
        "predecessors",
        "spine",
        "targets",
    )

    def __init__(self, index: int, predecessors: list[BasicBlock], carrier: BasicBlock | None):
        super().__init__(Op.Label, NOTHING, [], True)
        self.block = self
        self.index = index
        self.last = index
        """It dominates the blocks from `index` to `last`."""
        self.predecessors = predecessors
        self.carrier = carrier
        """The header of the innermost loop around it that `carries`."""
        self.bypass: tuple[BasicBlock, int, int] | None = None
        """Of a merge block or loop header: the block before the construct, and the first and last
        index inside it."""
        self.spine: list[BasicBlock] = []
        """The blocks of its sequence of statements: the first, and each merge block."""
        self.phis: dict[tuple[Node | Var, int], Node] = {}
        self.nodes: list[Node] = []
        self.holds: dict[Var, Node] = {}
        """What it last sets each variable to."""
        self.merge: list[Node | int] = []
        """The operands of its merge instruction."""
        self.branch: Node | None = None
        """Its conditional branch, with the condition as the one operand."""
        self.targets: list[BasicBlock] = []


class Layout:
    def __init__(self, body: list[Statement]) -> None:
        self.blocks: list[BasicBlock] = []
        self.effects: list[Node] = []
        self.sets: dict[Var, list[int]] = {}
        """The indices of the blocks that set each variable, in order."""
        self._carrier: BasicBlock | None = None
        self.exit = self._sequence(body, self._new([]), [])

    def dissolve(self) -> None:
        """Cuts the cycles of references, so that no node waits for the garbage collector."""
        for block in self.blocks:
            for phi in block.phis.values():
                phi.args = []
            block.block = block.branch = block.bypass = block.carrier = None
            del block.holds, block.merge, block.nodes, block.phis
            del block.predecessors, block.spine, block.targets

    def _new(self, predecessors: list[BasicBlock]) -> BasicBlock:
        block = BasicBlock(len(self.blocks), predecessors, self._carrier)
        self.blocks.append(block)
        for predecessor in predecessors:
            predecessor.targets.append(block)
        return block

    def _sequence(
        self, body: list[Statement], block: BasicBlock, breaks: list[BasicBlock]
    ) -> BasicBlock | None:
        """Gives the block that falls out at the end, if any does."""
        spine = [block]
        falls = True
        for statement in body:
            if type(statement) is Node:
                statement.block = block
                block.nodes.append(statement)
                if statement.live:
                    self.effects.append(statement)
            elif type(statement) is Set:
                block.holds[statement.var] = statement.value
                self.sets.setdefault(statement.var, []).append(block.index)
            elif type(statement) is Get:
                statement.block = block
                statement.source = block.holds.get(statement.var)
            elif type(statement) is Break:
                breaks.append(block)
                falls = False
                break
            else:
                if type(statement) is Loop:
                    block = self._loop(statement, block)
                else:
                    assert type(statement) is If
                    if not statement.then and not statement.otherwise:
                        continue
                    block = self._if(statement, block, breaks)
                spine.append(block)
                if not block.predecessors:
                    falls = False
                    break
        for dominator in spine:
            dominator.last = len(self.blocks) - 1
            dominator.spine = spine
        return block if falls else None

    def _if(self, statement: If, header: BasicBlock, breaks: list[BasicBlock]) -> BasicBlock:
        header.branch = Node(Op.BranchConditional, NOTHING, [statement.condition], True)
        header.branch.block = header
        self.effects.append(header.branch)
        ends = [
            self._sequence(arm, self._new([header]), breaks) if arm else header
            for arm in (statement.then, statement.otherwise)
        ]
        merge = self._new([end for end in ends if end])
        if not statement.then:
            header.targets.reverse()
        merge.bypass = header, header.index + 1, merge.index - 1
        header.merge = [merge, 0]
        return merge

    def _loop(self, statement: Loop, before: BasicBlock) -> BasicBlock:
        header = self._new([before])
        if statement.carries:
            self._carrier = header
        breaks: list[BasicBlock] = []
        end = self._sequence(statement.body, self._new([header]), breaks)
        latch = self._new([end] if end else [])
        latch.targets.append(header)
        header.predecessors.append(latch)
        self._carrier = header.carrier
        merge = self._new(breaks)
        header.last = latch.index
        header.bypass = merge.bypass = before, header.index, latch.index
        header.merge = [merge, latch, statement.control]
        return merge
