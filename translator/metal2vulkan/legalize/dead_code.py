"""Removes what nothing uses. Dead code would still need its types, and so features of the
device."""

from __future__ import annotations

from metal2vulkan.spv.graph import FlowGraph


def remove_dead_code(graph: FlowGraph) -> None:
    """Drops each node that `construct_ssa` did not mark as live.

    %a = IAdd %x, %y
    %b = IMul %x, %y       ->       %a = IAdd %x, %y
    Store %p, %a                    Store %p, %a

    Branches and loops stay, even with nothing in them.
    """
    for block in graph.blocks:
        block.nodes = [node for node in block.nodes if node.live]
