"""Finds the accesses that come to each block, for the analyses of ordering."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from metal2vulkan.ir.function import Block

_Event = TypeVar("_Event")


def reaching(
    events: Mapping[Block, Sequence[_Event]],
    past: Callable[[_Event, int], int],
    *,
    backward: bool = False,
) -> dict[Block, int]:
    """The accesses that come to the start of each block, or `backward` to its end.

    `events` has every block, in order. A set of accesses is an int, and `past` gives the set that
    is left after one event.
    """
    edges: dict[Block, list[Block]] = {block: [] for block in events}
    for block in events:
        for successor in block.successors:
            edges[successor if backward else block].append(block if backward else successor)
    arriving = dict.fromkeys(events, 0)
    order = list(events)[::-1] if backward else list(events)
    changed = set(order)
    while changed:  # In the order of the flow, one sweep settles all that is outside loops.
        for block in filter(changed.__contains__, order):
            changed.remove(block)
            leaving = arriving[block]
            for event in reversed(events[block]) if backward else events[block]:
                leaving = past(event, leaving)
            for target in edges[block]:
                if leaving & ~arriving[target]:
                    arriving[target] |= leaving
                    changed.add(target)
    return arriving
