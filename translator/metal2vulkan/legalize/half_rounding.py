"""Keeps the rounding of a float to a half that is then widened again.

Vulkan lets a driver change the number of rounding steps, and `NoContraction` binds only arithmetic.
NVIDIA's compiler drops both conversions, even across bitcasts, selects and a store that is loaded
again. AIR never allows that. An exact product between them stops it:

    %h = FConvert half %x      ->      %c = FConvert half %x
                                       %h = FMul %c 1.0

A half is left alone if it only goes into exact arithmetic, or to memory from which no half is
widened. Other arithmetic is no obstacle, since a driver may fold `0 + h` away.
"""

from __future__ import annotations

from typing import Final

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Decoration, Op, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F16, Node, operands_of

_ARITHMETIC: Final = frozenset((Op.FAdd, Op.FSub, Op.FMul, Op.FDiv))


def keep_half_roundings(module: ModuleTree, graph: FlowGraph) -> None:
    nodes = [node for block in graph.blocks for node in block.nodes]
    conversions = [node for node in nodes if node.op == Op.FConvert]
    widenings = [node for node in conversions if operands_of(node)[0].type.scalar is F16]
    if not widenings or not any(node.type.scalar is F16 for node in conversions):
        return
    narrowings, b = _narrowings_behind(module, widenings, nodes), Builder(module)

    def multiply(node: Node) -> None:
        """The conversion becomes the product, so that its users need not change."""
        if node in narrowings:
            conversion = b.exact(b.op(Op.FConvert, node.type, *node.args))
            node.op, node.args = Op.FMul, [conversion, b.const(node.type, 1)]
            b.exact(node)

    if narrowings:
        rewrite_nodes(b, graph, multiply)


def _has(module: ModuleTree, node: Node, decoration: int) -> bool:
    return (decoration,) in module.decorations.get(node, ())


def _memory(module: ModuleTree, pointer: Node) -> Node | None:
    """The variable that a pointer leads into, or None for written buffers, which may overlap."""
    while pointer.op == Op.AccessChain:
        pointer = operands_of(pointer)[0]
    if pointer.op != Op.Variable:
        return None
    is_buffer = pointer.args[0] == StorageClass.StorageBuffer
    return None if is_buffer and not _has(module, pointer, Decoration.NonWritable) else pointer


def _narrowings_behind(module: ModuleTree, widenings: list[Node], nodes: list[Node]) -> set[Node]:
    """The conversions to half whose bits may get to one of `widenings`."""
    stored: dict[Node | None, list[Node]] = {}
    for node in nodes:
        if node.op == Op.Store:
            pointer, value = operands_of(node)[:2]
            stored.setdefault(_memory(module, pointer), []).append(value)
    work = [operands_of(node)[0] for node in widenings]
    seen: set[Node] = set()
    found = set()
    while work:
        node = work.pop()
        if node in seen or node.block is None or node.type.bits == 1:
            continue
        if node.op in _ARITHMETIC and _has(module, node, Decoration.NoContraction):
            continue
        seen.add(node)
        if node.op == Op.Load:
            work += stored.pop(_memory(module, operands_of(node)[0]), ())
        elif node.op != Op.FConvert:
            work += operands_of(node)
        elif node.type.scalar is F16:
            found.add(node)
    return found
