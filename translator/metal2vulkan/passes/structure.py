"""Builds the tree.

The function and each loop are a region: an acyclic graph, once inner loops count as nodes. A jump
within a region waits at the end of a sequence until its target is placed. The target goes at the
end of the innermost sequence that holds all of its jumps, so threads meet again as early as they
can. It needs a guard only if other jumps wait in there too, and would fall into it.

    a -> b, c                a
    b -> c, d                if condition:
    c -> d           ->          b; label = c or d
                             if label == c:
                                 c
                             d
"""

from __future__ import annotations

from typing import Final

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.errors import LimitError
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Leave, Repeat, Tree
from metal2vulkan.ir.values import Block, Function
from metal2vulkan.limits import MAX_LOOP_DEPTH

MAX_NESTING: Final = 48
"""Past this depth a block goes to the top of its region, behind a guard. A long run of early
returns would otherwise pass SPIR-V's limit on nesting."""


class _Sequence:
    __slots__ = ("depth", "items", "parent", "waiting")

    def __init__(self, parent: _Sequence | None, depth: int) -> None:
        self.items: list[Item] = []
        self.parent = parent
        self.depth = depth
        self.waiting = 0
        """Jumps that reach its end without having met their target."""

    def child(self) -> _Sequence:
        return _Sequence(self, self.depth + 1)

    def wait(self, jumps: int) -> None:
        sequence: _Sequence | None = self
        while sequence:
            sequence.waiting += jumps
            sequence = sequence.parent

    def common(self, other: _Sequence) -> _Sequence:
        a, b = self, other
        while a is not b:
            if a.depth < b.depth:
                a, b = b, a
            assert a.parent is not None
            a = a.parent
        return a


class _Graph:
    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.labels = {block: n for n, block in enumerate(self.blocks)}
        self.successors = [[self.labels[s] for s in block.successors] for block in self.blocks]
        self.cycles, self.outermost = find_cycles(self.successors)
        self.reads_label = False


class _Region:
    def __init__(self, graph: _Graph, nodes: list[int], depth: int, loops: int) -> None:
        self.graph = graph
        self.nodes = nodes
        self.loops = loops
        self.top = _Sequence(None, depth)
        self.exits: set[int] = set()
        self.node_of = {entry: node for node in nodes for entry in self._entries(node)}
        self.jumps: dict[int, list[_Sequence]] = {}

    def _is_loop(self, node: int) -> bool:
        return node != self.nodes[0] and node in self.graph.cycles

    def _entries(self, node: int) -> list[int]:
        return self.graph.cycles[node].entries if self._is_loop(node) else [node]

    def build(self, entries: list[int]) -> list[Item]:
        self._dispatch(self.top, entries)
        for node in self.nodes:
            sequence = self._place(node)
            if self._is_loop(node):
                self._loop(sequence, node)
            else:
                self._block(sequence, node)
        return self.top.items

    def _place(self, node: int) -> _Sequence:
        """Later jumps to the header, and returns, wait for good: they fall off the end."""
        sources = self.jumps.pop(node)
        sequence = sources[0]
        for source in sources:
            sequence = sequence.common(source)
        if sequence.depth > MAX_NESTING:
            sequence = self.top
        sequence.wait(-len(sources))  # Further in they still pass whatever is placed later.
        if not sequence.waiting:
            return sequence
        self.graph.reads_label = True
        guarded = sequence.child()
        sequence.items.append(Guard(self._entries(node), guarded.items))
        return guarded

    def _loop(self, sequence: _Sequence, header: int) -> None:
        if self.loops == MAX_LOOP_DEPTH:
            raise LimitError("nesting too deep", f"more than {MAX_LOOP_DEPTH} loops in one another")
        graph = self.graph
        cycle = graph.cycles[header]
        inner = _Region(graph, [header, *cycle.members], sequence.depth + 1, self.loops + 1)
        ends = (graph.blocks[latch].end for latch in cycle.latches)
        hint = next((end.detail for end in ends if end.op == "br" and end.detail), None)
        sequence.items.append(Repeat(inner.build(cycle.entries), hint))
        self._dispatch(sequence, sorted(inner.exits))

    def _block(self, sequence: _Sequence, node: int) -> None:
        block = self.graph.blocks[node]
        targets = self.graph.successors[node]
        sequence.items.append(Code(block))
        if not targets:
            sequence.items.append(Goto(len(self.graph.blocks)))
            sequence.wait(1)
        elif block.end.op == "br" and len(set(targets)) == 2:
            self._fork(sequence, block, targets[:1], targets[1:])
        else:
            self._dispatch(sequence, sorted(set(targets)))

    def _dispatch(self, sequence: _Sequence, targets: list[int]) -> None:
        """Jumps to whichever of `targets` the label names."""
        if len(targets) == 1:
            self._jump(sequence, sequence, targets[0])
        elif targets:
            self.graph.reads_label = True
            half = len(targets) // 2
            self._fork(sequence, targets[half], targets[:half], targets[half:])

    def _fork(self, sequence: _Sequence, test: Block | int, yes: list[int], no: list[int]) -> None:
        then, otherwise = sequence.child(), sequence.child()
        sequence.items.append(Fork(test, then.items, otherwise.items))
        for arm, targets, others in ((then, yes, no), (otherwise, no, yes)):
            if len(targets) == 1 and self.node_of.keys().isdisjoint(others):
                self._jump(arm, sequence, targets[0])  # The other arm never falls through.
            else:
                self._dispatch(arm, targets)

    def _jump(self, sequence: _Sequence, waits_in: _Sequence, target: int) -> None:
        sequence.items.append(Goto(target))
        if target in self.node_of:
            self.jumps.setdefault(self.node_of[target], []).append(waits_in)
            waits_in.wait(1)
        else:
            sequence.items.append(Leave())
            self.exits.add(target)


def build_tree(function: Function) -> Tree:
    graph = _Graph(function)
    body = _Region(graph, graph.outermost, 0, 0).build([0])
    return Tree(body, graph.labels, graph.reads_label)
