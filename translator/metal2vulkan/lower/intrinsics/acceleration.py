"""Questions about an instance acceleration structure, answered from its shadow buffer."""

from __future__ import annotations

from typing import Final

from metal2vulkan import as_shadow
from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.errors import InputError
from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.context import Context, Handler
from metal2vulkan.lower.values import Lowered
from metal2vulkan.spv.nodes import U32, U64, Node


def _word(cx: Context, call: Call, index: Node) -> Node:
    """Word `index` of the shadow buffer of the call's first operand."""
    b, shadows = cx.b, cx.handles.shadows

    def load(root: Root) -> Node:
        if root not in shadows:
            raise InputError(
                f"{call.callee.symbol} takes an instance acceleration structure argument"
            )
        return b.load(b.element(shadows[root], U32, b.u32(0), index))

    word = cx.memory.each_root(cx.pointer(call.args[0]), load)
    return word or b.u32(0)


def _instance_count(cx: Context, call: Call) -> Node:
    return _word(cx, call, cx.b.u32(as_shadow.INSTANCE_COUNT_BYTE_OFFSET // U32.size))


def _child(cx: Context, call: Call) -> Lowered:
    b = cx.b
    instance = b.resize(cx.node(call.args[1]), U32)
    skipped = b.mul(instance, as_shadow.CHILD_REFERENCE_BYTE_STRIDE // U32.size)
    low = b.add(skipped, as_shadow.CHILD_REFERENCES_BYTE_OFFSET // U32.size)
    halves = b.vector([_word(cx, call, low), _word(cx, call, b.add(low, 1))])
    return cx.memory.decode(b.bitcast(halves, U64), call)


HANDLERS: Final[dict[str, Handler]] = {
    "air.get_instance_count_instance_acceleration_structure": _instance_count,
    "air.get_primitive_acceleration_structure_instance_acceleration_structure": _child,
}
