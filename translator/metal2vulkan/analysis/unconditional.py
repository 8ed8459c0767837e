"""Finds the code that no branch and no loop controls."""

from __future__ import annotations

from metal2vulkan.ir.function import Block


def blocks_that_run_once(blocks: list[Block]) -> set[Block]:
    """The blocks that every thread runs exactly once.

    In reverse postorder, those are the blocks that no forward edge jumps over and no back edge
    spans. A return counts as an edge to the end. `change` holds, for each position, how many more
    edges cover it than cover the position before.
    """
    position = {block: n for n, block in enumerate(blocks)}
    change = [0] * (len(blocks) + 1)
    for n, block in enumerate(blocks):
        for target in [position[s] for s in block.successors] or [len(blocks)]:
            first, last = (n + 1, target) if target > n else (target, n + 1)
            change[first] += 1
            change[last] -= 1
    once = set()
    covering = 0
    for block, delta in zip(blocks, change, strict=False):
        covering += delta
        if not covering:
            once.add(block)
    return once
