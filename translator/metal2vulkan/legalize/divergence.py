"""Finds what may differ between the threads of one threadgroup."""

from __future__ import annotations

from collections.abc import Collection

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import Everyone, Get, If, Loop, Node, Set, Statement


def divergent(body: list[Statement], uniform_variables: Collection[Node]) -> set[object]:
    """The results and variables that may differ, and the loops that threads may leave at
    different times. Whatever is computed in divergent flow counts."""
    found: set[object] = set()

    def differs(node: Node) -> bool:
        if type(node) is Get:
            return node.var in found
        if node.live or node.op == Op.ConvertUToPtr or not found.isdisjoint(node.args):
            return True
        return any(
            type(arg) is Node and arg.op == Op.Variable and arg not in uniform_variables
            for arg in node.args
        )

    def visit(statements: list[Statement], apart: bool) -> bool:
        """Whether some threads break while others do not."""
        splits = False
        for statement in statements:
            if isinstance(statement, Node):
                if apart or differs(statement):
                    found.add(statement)
            elif type(statement) is Set:
                if apart or statement.value in found:
                    found.add(statement.var)
            elif type(statement) is If:
                inside = apart or statement.condition in found
                splits |= visit(statement.then, inside) | visit(statement.otherwise, inside)
            elif type(statement) is Loop:
                if visit(statement.body, apart or statement in found):
                    found.add(statement)
            elif type(statement) is not Everyone:
                splits |= apart
        return splits

    known = -1
    while known != len(found):
        known = len(found)
        visit(body, False)
    return found
