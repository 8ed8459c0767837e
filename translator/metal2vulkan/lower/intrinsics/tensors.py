"""What `passes/tensors` needs beyond AIR's own intrinsics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.analysis.pointers.roots import RootKind, in_order
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.intrinsics.table import MEET, READ_LANE, TENSOR_SHAPE
from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide
from metal2vulkan.meta import TENSOR_ROLE
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import U32, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _read_lane(cx: Context, call: Call) -> Node:
    value, lane = cx.nodes(call)
    return cx.lanes.share([value])(0, lane)


def _shape_word(cx: Context, call: Call) -> Node:
    """The handle's root says whose shape it is. That of a null handle is all zeros."""
    b, handle, index = cx.b, cx.pointer(call.args[0]), cx.node(call.args[1])
    roots = in_order(cx.program.pointers.roots_of(call.args[0]))
    bound = [root for root in roots if root.kind not in (RootKind.Null, RootKind.Disabled)]
    is_address = is_wide(handle.roots)
    if is_address and len(bound) > 1:  # Two tensors may have the same elements.
        raise UnsupportedError("choice among tensors that are reached by address")
    result: Node = b.u32(0)
    for root in bound:
        if root.slot is None or not root.argument or root.argument.role != TENSOR_ROLE:
            raise UnsupportedError("tensor that is no argument of the entry point")
        word = cx.tensor_shapes[root.slot].load(
            LoweredPointer((), None, index, U32.size), U32, U32.size
        )
        if len(roots) == 1:
            return word
        if is_address:
            is_it = b.compare(Op.INotEqual, cx.memory.encode(handle), 0)
        else:
            is_it = b.compare(Op.IEqual, cx.memory.selector(handle), root.number)
        result = b.select(is_it, word, result)
    return result


HANDLERS: Final[dict[str, Handler]] = {
    READ_LANE: _read_lane,
    MEET: lambda cx, call: None,  # The call's ordering is all that it has.
    TENSOR_SHAPE: _shape_word,
}
