"""NVIDIA's compiler turns `max(min(x, 1), 0)` into its saturation, which makes a NaN 0. The minimum
should have passed over the NaN, and given 1."""

from __future__ import annotations

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree, float_bits
from metal2vulkan.spv.nodes import Constant, Node, operands_of


def replace_nans_before_saturating(module: ModuleTree, graph: FlowGraph) -> bool:
    """Takes the NaN out before each minimum with 1, and says whether there was one.

        %m = NMin %x, 1.0    ->    %m = NMin (Select (IsNan %x), 1.0, %x), 1.0

    Under fast math there is no NaN to care about.
    """
    if not module.float_controls:
        return False
    minima = {node for block in graph.blocks for node in block.nodes if _is_minimum_with_one(node)}
    b = Builder(module)

    def replace(node: Node) -> None:
        if node in minima:
            other, one = sorted(operands_of(node)[1:], key=_is_one)
            x = Expr(b, other)
            node.args[2:] = x.where(x.is_nan(), 1).node, one

    if minima:
        rewrite_nodes(b, graph, replace)
    return bool(minima)


def _is_minimum_with_one(node: Node) -> bool:
    return node.op == Op.ExtInst and node.args[1] == Glsl.NMin and any(map(_is_one, node.args[2:]))


def _is_one(value: Node | int) -> bool:
    return isinstance(value, Constant) and value.bits == float_bits(1, value.type.bits)
