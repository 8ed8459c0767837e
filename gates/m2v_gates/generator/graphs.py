"""Random control-flow graphs. Node 0 is the entry, and a node without successors returns.

Every node's first successor comes later in the list, so a thread that takes only first successors
reaches a return. That is what it does when its fuel runs out.
"""

from __future__ import annotations

from collections.abc import Iterable
from random import Random
from typing import NamedTuple, TypeAlias

Graph: TypeAlias = list[list[int]]


def random_graph(rng: Random, size: int, *, irreducible: bool, returns: bool = True) -> Graph:
    """A graph of `size` nodes, all reachable. An irreducible one needs at least four.

    Unless `returns`, only the last node returns.
    """
    while True:
        # The odds vary by graph, since dense graphs without loops find other faults than loops do.
        odds = _Odds(rng.choice((0, 0.15, 0.45)), rng.choice((2, 3, size)), returns * rng.random())
        graph = [*(_successors(rng, node, size, odds) for node in range(size - 1)), []]
        if len(reachable(graph, [0])) == size and bool(irreducible_nodes(graph)) == irreducible:
            return graph


class _Odds(NamedTuple):
    back: float
    """The chance that an edge other than a node's first leads back."""
    reach: int
    """The most nodes that an edge goes forward."""
    returns: float
    """The weight of having no successor."""


def _successors(rng: Random, node: int, size: int, odds: _Odds) -> list[int]:
    count = rng.choices((0, 1, 2, 3, 5), (odds.returns, 2, 9, 1, 1))[0]
    later = range(node + 1, min(node + 1 + odds.reach, size))
    targets = rng.sample(later, min(count, len(later), 2))
    targets += rng.choices(later, k=count - len(targets))
    for n in range(1, count):
        if node and rng.random() < odds.back:
            targets[n] = rng.randint(1, node)
    return targets


def nest(outer: Graph, node: int, inner: Graph) -> Graph:
    """Puts `inner`, which ends only at its last node, in the place of `node`."""
    moved = [[n + (len(inner) - 1) * (n > node) for n in targets] for targets in outer]
    return moved[:node] + [[n + node for n in targets] for targets in inner[:-1]] + moved[node:]


def reachable(graph: Graph, starts: Iterable[int], without: int | None = None) -> set[int]:
    """The nodes that can be reached from `starts` on paths that avoid the node `without`."""
    seen: set[int] = set()
    pending = list(starts)
    while pending:
        node = pending.pop()
        if node != without and node not in seen:
            seen.add(node)
            pending += graph[node]
    return seen


def dominated(graph: Graph) -> list[set[int]]:
    """For each node, the nodes that it dominates, itself included."""
    nodes = range(len(graph))
    return [set(nodes) - reachable(graph, [0], node) for node in nodes]


def irreducible_nodes(graph: Graph) -> set[int]:
    """The nodes of cycles that have several entries. A reducible graph has none.

    They are the cycles that remain when each edge to a dominator is cut.
    """
    dominated_by = dominated(graph)
    rest = [
        [n for n in targets if node not in dominated_by[n]] for node, targets in enumerate(graph)
    ]
    return {node for node, targets in enumerate(rest) if node in reachable(rest, targets)}
