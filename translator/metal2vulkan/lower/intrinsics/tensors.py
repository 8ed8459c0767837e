"""What `passes/tensors` needs beyond AIR's own intrinsics."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.intrinsics.table import MEET, READ_LANE, TENSOR_SHAPE
from metal2vulkan.ir.ops import Call
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import U32, Constant, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _read_lane(cx: Context, call: Call) -> Node:
    value, lane = cx.nodes(call)
    return cx.lanes.share([value])(0, lane)


def _shape_word(cx: Context, call: Call) -> Node:
    """Gives zero for a slot with no tensor, as the shape of a null tensor does."""
    b, (wanted, index) = cx.b, cx.nodes(call)
    result: Node = b.u32(0)
    for slot, variable in cx.tensor_shapes.items():
        if not isinstance(wanted, Constant) or wanted.bits == slot:
            word = b.load(b.element(variable, U32, b.u32(0), index))
            is_it = None if isinstance(wanted, Constant) else b.compare(Op.IEqual, wanted, slot)
            result = b.select(is_it, word, result) if is_it else word
    return result


HANDLERS: Final[dict[str, Handler]] = {
    READ_LANE: _read_lane,
    MEET: lambda cx, call: None,  # The call's ordering is all that it has.
    TENSOR_SHAPE: _shape_word,
}
