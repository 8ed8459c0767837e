"""Turns any control-flow graph into a tree of loops and branches. No block is duplicated.

    a -> b, c                a
    b -> c, d                if condition:
    c -> d           ->          b; label = c or d
                             if label == c:
                                 c
                             d

The function and each loop are a *region*: a graph that has no cycle, once each inner loop counts as
one node. A region's nodes are placed in reverse postorder, each at the end of a *sequence*: the
region's own list of items, or an arm of a branch in it.

A jump is not a transfer of control. It sets the label, and the thread falls out of the end of its
sequence, then out of the one around that, until it meets its target. Until the target is placed,
the jump is *pending* in all of those sequences.

A node goes at the end of the innermost sequence in which all jumps to it are pending, so threads
meet again as early as they can. If jumps to other nodes are pending there too, they would fall into
it, and it gets a guard that tests the label.
"""

from __future__ import annotations

from typing import Final

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.errors import LimitError
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.ops import Branch
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Leave, Repeat, Tree
from metal2vulkan.limits import MAX_LOOP_DEPTH

MAX_NESTING: Final = 48
"""Past this depth a block goes to the top of its region, behind a guard. A long run of early
returns would otherwise pass SPIR-V's limit on nesting."""


def build_tree(function: Function) -> Tree:
    graph = _Graph(function)
    body = _Region(graph, graph.outermost, depth=0, loop_depth=0).build(entries=[0])
    return Tree(body, graph.labels, graph.reads_label)


class _Sequence:
    """A list of items that can still grow at its end."""

    __slots__ = ("depth", "items", "parent", "pending")

    def __init__(self, parent: _Sequence | None, depth: int) -> None:
        self.items: list[Item] = []
        self.parent = parent
        """The sequence that this one falls out into. None for the top of a region."""
        self.depth = depth
        self.pending = 0
        """How many jumps reach its end without having met their target."""

    def child(self) -> _Sequence:
        return _Sequence(self, self.depth + 1)

    def add_pending(self, jumps: int) -> None:
        """Counts `jumps` more here, and in every sequence around this one."""
        sequence: _Sequence | None = self
        while sequence:
            sequence.pending += jumps
            sequence = sequence.parent

    def common_ancestor(self, other: _Sequence) -> _Sequence:
        a, b = self, other
        while a is not b:
            if a.depth < b.depth:
                a, b = b, a
            assert a.parent is not None
            a = a.parent
        return a


class _Graph:
    """The function's blocks by number. A block's number is also its value of the label."""

    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.labels = {block: n for n, block in enumerate(self.blocks)}
        self.successors = [[self.labels[s] for s in block.successors] for block in self.blocks]
        self.cycles, self.outermost = find_cycles(self.successors)
        self.reads_label = False


class _Region:
    """Builds the items of the function's top level, or of one trip through a loop."""

    def __init__(self, graph: _Graph, nodes: list[int], depth: int, loop_depth: int) -> None:
        self.graph = graph
        self.nodes = nodes
        """In order, starting with the entry block or the loop's header. An inner loop goes by the
        number of its header."""
        self.loop_depth = loop_depth
        self.top = _Sequence(None, depth)
        self.exits: set[int] = set()
        """The blocks outside the region that it jumps to."""
        self.node_of = {entry: node for node in nodes for entry in self._entries(node)}
        """The node that a jump to each block enters."""
        self.jumps: dict[int, list[_Sequence]] = {}
        """For each jump to a node that is not placed yet, the innermost sequence it is pending
        in."""

    def _is_loop(self, node: int) -> bool:
        return node != self.nodes[0] and node in self.graph.cycles

    def _entries(self, node: int) -> list[int]:
        """The blocks at which `node` can be entered. An irreducible loop has several."""
        return self.graph.cycles[node].entries if self._is_loop(node) else [node]

    def build(self, entries: list[int]) -> list[Item]:
        """The region's items. On the way in, the label says which of `entries` comes first."""
        self._dispatch(self.top, entries)
        for node in self.nodes:
            sequence = self._sequence_for(node)
            if self._is_loop(node):
                self._add_loop(sequence, node)
            else:
                self._add_block(sequence, node)
        return self.top.items

    def _sequence_for(self, node: int) -> _Sequence:
        """Chooses the sequence at whose end `node` goes, adding a guard if it needs one.

        A return, or a jump back to the region's own header, never meets its target. It stays
        pending, so that every node placed in its way is guarded, and the thread falls out of the
        region: to the function's end, or into the loop's next trip.
        """
        sources = self.jumps.pop(node)
        sequence = sources[0]
        for source in sources:
            sequence = sequence.common_ancestor(source)
        if sequence.depth > MAX_NESTING:
            sequence = self.top
        # These jumps end here. They stay pending in the sequences inside this one, since a node
        # that is placed there later lies between them and their target.
        sequence.add_pending(-len(sources))
        if not sequence.pending:
            return sequence
        self.graph.reads_label = True
        guarded = sequence.child()
        sequence.items.append(Guard(self._entries(node), guarded.items))
        return guarded

    def _add_loop(self, sequence: _Sequence, header: int) -> None:
        """Appends an inner loop, and then the jump to whichever block the loop was left for."""
        if self.loop_depth == MAX_LOOP_DEPTH:
            raise LimitError("nesting too deep", f"more than {MAX_LOOP_DEPTH} loops in one another")
        graph = self.graph
        cycle = graph.cycles[header]
        inner = _Region(graph, [header, *cycle.members], sequence.depth + 1, self.loop_depth + 1)
        ends = (graph.blocks[latch].end for latch in cycle.latches)
        unroll = next((end.unroll for end in ends if isinstance(end, Branch) and end.unroll), None)
        sequence.items.append(Repeat(inner.build(cycle.entries), unroll))
        self._dispatch(sequence, sorted(inner.exits))

    def _add_block(self, sequence: _Sequence, node: int) -> None:
        """Appends a block, and then the jumps of its terminator."""
        block = self.graph.blocks[node]
        targets = self.graph.successors[node]
        sequence.items.append(Code(block))
        if not targets:
            sequence.items.append(Goto(len(self.graph.blocks)))
            sequence.add_pending(1)
        elif isinstance(block.end, Branch) and len(set(targets)) == 2:
            self._fork(sequence, block, targets[:1], targets[1:])
        else:
            self._dispatch(sequence, sorted(set(targets)))

    def _dispatch(self, sequence: _Sequence, targets: list[int]) -> None:
        """Jumps to whichever of the sorted `targets` the label names, by binary search."""
        if len(targets) == 1:
            self._jump(sequence, sequence, targets[0])
        elif targets:
            self.graph.reads_label = True
            half = len(targets) // 2
            self._fork(sequence, targets[half], targets[:half], targets[half:])

    def _fork(self, sequence: _Sequence, test: Block | int, yes: list[int], no: list[int]) -> None:
        """Appends a branch whose arms jump to one of `yes` and to one of `no`."""
        then, otherwise = sequence.child(), sequence.child()
        sequence.items.append(Fork(test, then.items, otherwise.items))
        for arm, targets, others in ((then, yes, no), (otherwise, no, yes)):
            if len(targets) == 1 and self.node_of.keys().isdisjoint(others):
                # The other arm leaves the loop, so this arm's target can follow the branch
                # instead of being nested in it.
                self._jump(arm, sequence, targets[0])
            else:
                self._dispatch(arm, targets)

    def _jump(self, sequence: _Sequence, pending_in: _Sequence, target: int) -> None:
        """Appends a jump to `sequence`. One to a block outside the region leaves the loop."""
        sequence.items.append(Goto(target))
        if target in self.node_of:
            self.jumps.setdefault(self.node_of[target], []).append(pending_in)
            pending_in.add_pending(1)
        else:
            sequence.items.append(Leave())
            self.exits.add(target)
