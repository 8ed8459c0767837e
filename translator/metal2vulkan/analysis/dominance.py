"""Which nodes of a control-flow graph dominate which, by Cooper, Harvey and Kennedy's method."""

from __future__ import annotations

from functools import reduce


class Dominance:
    """Node 0 is the entry. Every other node that it reaches has a lower-numbered predecessor that
    it reaches too, as in reverse postorder."""

    def __init__(self, successors: list[list[int]]) -> None:
        self.parents = _immediate_dominators(successors)
        """The immediate dominator of each reachable node. The entry is its own."""
        # A preorder walk of the dominator tree gives each subtree a range of numbers.
        self._sizes = dict.fromkeys(self.parents, 1)
        children = sorted(self.parents)[1:]
        for node in reversed(children):
            self._sizes[self.parents[node]] += self._sizes[node]
        self._starts = {0: 0}
        next_free = {0: 1}
        for node in children:
            parent = self.parents[node]
            start = self._starts[node] = next_free[parent]
            next_free[parent] += self._sizes[node]
            next_free[node] = start + 1

    def dominates(self, a: int, b: int) -> bool:
        """Whether every path from the entry to `b` passes `a`. That holds if there is none."""
        if b not in self.parents:
            return True
        return a in self.parents and 0 <= self._starts[b] - self._starts[a] < self._sizes[a]


def _immediate_dominators(successors: list[list[int]]) -> dict[int, int]:
    predecessors: list[list[int]] = [[] for _ in successors]
    for source, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(source)
    parents = {0: 0}

    def common_ancestor(a: int, b: int) -> int:
        while a != b:
            a, b = (parents[a], b) if a > b else (a, parents[b])
        return a

    changed = True
    while changed:
        changed = False
        for node in range(1, len(successors)):
            known = [source for source in predecessors[node] if source in parents]
            if known:
                parent = reduce(common_ancestor, known)
                changed |= parents.get(node) != parent
                parents[node] = parent
    return parents
