"""Finds what may differ between the threads of one threadgroup."""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeAlias

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import Break, Get, If, Loop, Node, Set, Statement, Var

Divergent: TypeAlias = set[Node | Var | Loop]


def find_divergent(body: list[Statement], uniform_variables: Collection[Node]) -> Divergent:
    """The results and variables that may differ between threads, and the loops that threads may
    leave on different trips. It errs towards divergence.

    A result differs if an operand does, if it has an effect, as an atomic has, or if it is read
    from memory other than `uniform_variables`. So does all that is computed or set in divergent
    flow: under a condition that differs, or in a loop that threads leave apart.
    """
    found: Divergent = set()

    def differs(node: Node) -> bool:
        if type(node) is Get:
            return node.var in found
        if node.live or node.op == Op.ConvertUToPtr or not found.isdisjoint(node.args):
            return True
        return any(
            type(arg) is Node and arg.op == Op.Variable and arg not in uniform_variables
            for arg in node.args
        )

    def visit(statements: list[Statement], in_divergent_flow: bool) -> bool:
        """Adds to `found`. Returns whether some threads may break here while others do not."""
        splits = False
        for statement in statements:
            if isinstance(statement, Node):
                if in_divergent_flow or differs(statement):
                    found.add(statement)
            elif type(statement) is Set:
                if in_divergent_flow or statement.value in found:
                    found.add(statement.var)
            elif type(statement) is If:
                inside = in_divergent_flow or statement.condition in found
                splits |= visit(statement.then, inside) | visit(statement.otherwise, inside)
            elif type(statement) is Loop:
                if visit(statement.body, in_divergent_flow or statement in found):
                    found.add(statement)
            elif type(statement) is Break:
                splits |= in_divergent_flow
        return splits

    known = -1
    while known != len(found):  # A later statement can make an earlier one in its loop diverge.
        known = len(found)
        visit(body, False)
    return found
