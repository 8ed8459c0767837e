"""Walks back from instructions to all that they depended on in one run.

Data flows along the graph's edges, and through memory from each store to the loads that overlapped
it. Blocks that did not run are left out.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from m2v_gates.reference.tracing.flow import PARAMETER, FlowBlock, FlowNode
from m2v_gates.reference.tracing.recording import Trace

_FURTHEST: Final = 2


class Cause(NamedTuple):
    node: FlowNode
    distance: int
    """How many times the way to it leads through an address or a branch, and not through a value.
    """
    lane: int | None = None
    """Of a loaded vector or a vector parameter, if only that one counts."""


def causes(
    trace: Trace, values: Iterable[FlowNode], guarded: Iterable[FlowBlock] = ()
) -> Iterator[Cause]:
    """What these values came from, and what decided that these blocks ran. The nearest is first."""
    work = deque(Cause(node, 0) for node in values)
    work += (Cause(guard, 1) for block in guarded for guard in guards_of(trace, block))
    seen: set[tuple[FlowNode, int | None]] = set()
    while work:
        node, distance, lane = cause = work.popleft()
        if (node, lane) in seen or distance > _FURTHEST or not trace.ran(node.block):
            continue
        seen.add((node, lane))
        yield cause
        if (only := _one_lane(node)) is not None:
            work.appendleft(Cause(node.uses[0], distance, only))
            continue
        stores = [
            store.access.node
            for span in trace.spans.get(node, ())
            if span.access.loads
            for store in trace.stores.get(span.object, ())
            if store.overlaps(span)
        ]
        work.extendleft(Cause(source, distance) for source in reversed((*node.uses, *stores)))
        work += (Cause(source, distance + 1) for source in (*node.address, *node.choosers))


def guards_of(trace: Trace, block: FlowBlock) -> list[FlowNode]:
    """The branches that ran, and directly or not decide whether a block does. Nearest first."""
    guards = dict.fromkeys(block.guards)
    work = list(guards)
    for guard in work:
        new = [outer for outer in guard.block.guards if outer not in guards]
        guards |= dict.fromkeys(new)
        work += new
    return [guard for guard in guards if not guard.callee and trace.ran(guard.block)]


def _one_lane(node: FlowNode) -> int | None:
    """The lane that an `extractelement` takes from a load or from a parameter."""
    if node.opcode != "extractelement" or len(node.uses) != 1:
        return None
    index = node.operands[1].rpartition(" ")[2]
    return int(index) if index.isdecimal() and node.uses[0].opcode in ("load", PARAMETER) else None
