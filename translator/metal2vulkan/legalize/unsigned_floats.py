"""SwiftShader converts an unsigned word by its low 31 bits, and then adds the top one. That rounds
twice, which Vulkan allows a device that does not promise to round to nearest even."""

from __future__ import annotations

from typing import Final

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F32, U32, Constant, Node, operands_of

_HALF_WORD: Final = 16


def round_unsigned_once(module: ModuleTree, graph: FlowGraph) -> None:
    """Converts the two halves of an unsigned word, which is exact, so that only their sum rounds.

    %r = ConvertUToF %x    ->    %r = FAdd (float(%x >> 16) * 65536), float(%x & 0xFFFF)

    A word that was just masked or shifted to fewer than 32 bits is left as it is.
    """
    b = Builder(module)

    def split(node: Node) -> None:
        if node.op != Op.ConvertUToF or node.type.scalar is not F32:
            return
        (word,) = operands_of(node)
        if word.type.scalar is not U32 or _lacks_top_bit(word):
            return
        high = b.op(Op.ConvertUToF, node.type, b.binary(Op.ShiftRightLogical, word, _HALF_WORD))
        low = b.op(Op.ConvertUToF, node.type, b.binary(Op.BitwiseAnd, word, (1 << _HALF_WORD) - 1))
        node.op, node.args = Op.FAdd, [b.exact(b.binary(Op.FMul, high, 1 << _HALF_WORD)), low]
        b.exact(node)

    rewrite_nodes(b, graph, split)


def _lacks_top_bit(word: Node) -> bool:
    last = word.args[-1] if word.args else None
    if not isinstance(last, Constant):
        return False
    if word.op == Op.BitwiseAnd:
        return last.bits < 1 << 31
    return word.op == Op.ShiftRightLogical and last.bits > 0
