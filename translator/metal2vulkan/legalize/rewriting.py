"""Lets a pass add instructions to the graph with a `Builder`."""

from __future__ import annotations

from collections.abc import Callable

from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.nodes import Node


def rewrite_nodes(b: Builder, graph: FlowGraph, rewrite: Callable[[Node], None]) -> None:
    """Calls `rewrite` on each node and conditional branch, which it may change in place.

    The nodes that it builds meanwhile go just before that one, and take over its origin.
    """
    origins = b.module.origins
    for block in graph.blocks:
        nodes = []
        for node in [*block.nodes, block.branch] if block.branch else block.nodes:
            rewrite(node)
            for built in b.body:
                assert isinstance(built, Node)
                built.block, built.live = block, True
                if node in origins:
                    origins[built] = origins[node]
                nodes.append(built)
            b.body.clear()
            if node is not block.branch:
                nodes.append(node)
        block.nodes = nodes


def insert_built(b: Builder, block: BasicBlock, position: int) -> None:
    """Moves what `b` has built into `block`, at that position among its nodes."""
    built = [node for node in b.body if isinstance(node, Node)]
    for node in built:
        node.block, node.live = block, True
    block.nodes[position:position] = built
    b.body.clear()
