"""Orders a function's blocks so that the lanes of a simdgroup reconverge.

The scheduler always resumes the lanes that wait at the earliest place in this order. Blocks are in
topological order, with each loop's blocks together and then the end of its iteration. So lanes that
split at a branch meet where the arms do, no lane starts an iteration before the others have
finished the last, and lanes that leave a loop wait for the rest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class LoopEnd:
    """Marks the end of an iteration in the order. `blocks` is the whole loop, with its header."""

    header: str
    blocks: frozenset[str]


def reverse_postorder(successors: Mapping[str, Sequence[str]], *roots: str) -> list[str]:
    """The nodes that the roots reach, each before its successors except along back edges."""
    order: list[str] = []
    seen = set()
    stack = [("", iter(roots))]  # A virtual node above the roots, which the result leaves out.
    while stack:
        for node in stack[-1][1]:
            if node not in seen:
                seen.add(node)
                stack.append((node, iter(successors[node])))
                break
        else:
            order.append(stack.pop()[0])
    return order[-2::-1]


def schedule(successors: Mapping[str, Sequence[str]], entry: str) -> Iterator[str | LoopEnd]:
    """The reachable blocks in order, with a `LoopEnd` after the blocks of each loop.

    The header of an irreducible loop is whichever of its entries comes first in reverse postorder.
    """
    order = reverse_postorder(successors, entry)
    predecessors: dict[str, list[str]] = {block: [] for block in order}
    for block in order:
        for successor in successors[block]:
            predecessors[successor].append(block)

    def region(blocks: list[str]) -> Iterator[str | LoopEnd]:
        # Kosaraju's algorithm: in reverse postorder, the blocks not yet placed that can reach
        # a block are its strongly connected component. Without its header, that splits again.
        left = set(blocks)
        for header in blocks:
            if header not in left:
                continue
            loop: set[str] = set()
            pending = [header]
            while pending:
                new = [p for p in predecessors[pending.pop()] if p in left and p not in loop]
                loop.update(new)
                pending += new
            left -= loop | {header}
            yield header
            if loop:
                yield from region([block for block in blocks if block in loop and block != header])
                yield LoopEnd(header, frozenset(loop))

    return region(order)
