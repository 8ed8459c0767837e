"""Finds the types, constants and variables that the function uses. Only those are written."""

from __future__ import annotations

from typing import TypeAlias

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import ABSENT, Node, Ty, Words

Declared: TypeAlias = dict[Node, None]
"""A set of declarations, in which each comes after those that it refers to."""


def used_declarations(module: ModuleTree, graph: FlowGraph) -> Declared:
    """Those that the module keeps, and then those that the code mentions, in that order."""
    mentioned: Words = [module.signature, *module.kept]
    for block in graph.blocks:
        for node in block.phis + block.nodes if block.phis else block.nodes:
            mentioned.append(node.type)
            mentioned += node.args
        if block.branch:
            mentioned += block.branch.args
    declared: Declared = {}
    for word in dict.fromkeys(mentioned):
        if not isinstance(word, int) and word.block is None and word not in declared:
            _add(word, declared)
    return declared


def _add(node: Node, declared: Declared) -> None:
    if node.op == Op.ExtInstImport:
        return
    if node.op == ABSENT:
        raise UnsupportedError("use of a simdgroup matrix as a vector", "a lane holds two cells")
    for operand in node.args if type(node) is Ty else (node.type, *node.args):
        if not isinstance(operand, int) and operand not in declared:
            _add(operand, declared)
    declared[node] = None
