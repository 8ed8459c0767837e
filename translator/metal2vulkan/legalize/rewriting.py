"""Lets a pass add to the graph, or to the structured body, with a `Builder`."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.nodes import Everyone, If, Loop, Node, Statement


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


def _bodies(statement: Statement) -> tuple[list[Statement], ...]:
    if isinstance(statement, If):
        return statement.then, statement.otherwise
    return (statement.body,) if isinstance(statement, Loop | Everyone) else ()


def statements_in(body: list[Statement]) -> Iterator[Statement]:
    """The statements of `body` at any depth, in order."""
    for statement in body:
        yield statement
        for inner in _bodies(statement):
            yield from statements_in(inner)


def nodes_in(body: list[Statement]) -> Iterator[Node]:
    return (statement for statement in statements_in(body) if isinstance(statement, Node))


def replace_statements(b: Builder, body: list[Statement], replace: Callable[[Node], None]) -> None:
    """Calls `replace` on each node of `body`, at any depth. If that builds any statements, they
    take the node's place and its origin. To keep the node, they end with `give_result`."""
    origins, result = b.module.origins, []
    for statement in body:
        built: list[Statement] = []
        for inner in _bodies(statement):
            replace_statements(b, inner, replace)
        if isinstance(statement, Node):
            with b.inside(built):
                replace(statement)
            if statement in origins:
                origins.update(dict.fromkeys(nodes_in(built), origins[statement]))
        result += built or [statement]
    body[:] = result


def give_result(b: Builder, node: Node, value: Node) -> None:
    """Appends `node` as a copy of `value`, so that its users need not change."""
    node.op, node.args, node.live = Op.CopyObject, [value], False
    b.body.append(node)
