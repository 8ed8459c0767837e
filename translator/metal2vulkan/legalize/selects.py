"""Before SPIR-V 1.4, the condition of an `OpSelect` has as many lanes as its result."""

from __future__ import annotations

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import BOOL, Node


def splat_conditions(module: ModuleTree, graph: FlowGraph) -> None:
    """Repeats a scalar condition for each lane of the vectors that it chooses between.

                                           %both = CompositeConstruct %c, %c
    %r: u32x2 = Select %c, %x, %y    ->    %r = Select %both, %x, %y

    Those versions cannot select arrays or structs either. Lowering takes those apart.
    """
    b = Builder(module)

    def splat(node: Node) -> None:
        if node.op == Op.Select and node.type.lanes > 1:
            condition = node.args[0]
            if isinstance(condition, Node) and condition.type is BOOL:
                node.args[0] = b.vector([condition] * node.type.lanes)

    rewrite_nodes(b, graph, splat)
