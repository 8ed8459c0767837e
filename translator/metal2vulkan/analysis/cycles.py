"""Finds the loops of a graph, irreducible ones too, in nearly linear time.

Nodes are numbered in reverse postorder. An edge to a number that is not higher closes a cycle, and
its target is that cycle's header. A predecessor of a member lies under the header in the
depth-first tree exactly when its number is not below the header's; any other is a side entrance.
"""

from __future__ import annotations

from typing import NamedTuple


class Cycle(NamedTuple):
    entries: list[int]
    """The header, then the nodes that side entrances lead to, however deep."""
    members: list[int]
    """In order, without the header. An inner cycle stands here as its header."""
    latches: list[int]
    """The sources of the back edges."""


def find_cycles(successors: list[list[int]]) -> tuple[dict[int, Cycle], list[int]]:
    """The cycles by header, and the nodes that are in no cycle or head an outermost one."""
    incoming: list[list[tuple[int, int]]] = [[] for _ in successors]
    latches: dict[int, list[int]] = {}
    for source, targets in enumerate(successors):
        for target in targets:
            if target > source:
                incoming[target].append((source, target))
            else:
                latches.setdefault(target, []).append(source)
    header_of = list(range(len(successors)))  # A union-find forest.

    def outermost(node: int) -> int:
        """The header of the outermost cycle found so far that holds `node`, or else `node`."""
        while header_of[node] != node:
            header_of[node] = header_of[header_of[node]]
            node = header_of[node]
        return node

    # Inner cycles come first. Each is found by walking back from its latches to its header.
    cycles = {}
    for header in sorted(latches, reverse=True):
        members = []
        entrances = []
        work = list(latches[header])
        while work:
            member = outermost(work.pop())
            if member != header:
                header_of[member] = header
                members.append(member)
                for edge in incoming[member]:
                    if edge[0] < header:
                        entrances.append(edge)
                    else:
                        work.append(edge[0])
        incoming[header] += entrances
        entries = [header, *sorted({target for _, target in entrances})]
        cycles[header] = Cycle(entries, sorted(members), latches[header])
    return cycles, [node for node, parent in enumerate(header_of) if node == parent]
