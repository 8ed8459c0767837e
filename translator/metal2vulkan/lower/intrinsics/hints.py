"""Intrinsics that only inform an optimizer, and the predicate of an optional argument."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.intrinsics.table import IS_DEFINED, NORMALIZE_PREDICATE
from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import BOOL, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _normalize(cx: Context, call: Call) -> Node:
    (value,) = cx.nodes(call)
    is_set = value if value.type is BOOL else cx.b.compare(Op.INotEqual, value, 0)
    ty = held_as(call.type)
    return is_set if ty is BOOL else as_number(cx.b, is_set, 1, False, ty)


def _is_defined(cx: Context, call: Call) -> Node:
    """`bind_constants` has answered every such call whose operand is a function constant."""
    raise UnsupportedError(f"{IS_DEFINED} of something that is no constant")


HANDLERS: Final[dict[str, Handler]] = {
    IS_DEFINED: _is_defined,
    NORMALIZE_PREDICATE: _normalize,
    "air.is_uniform": lambda cx, call: cx.b.bits(BOOL, 1),
    "llvm.expect": lambda cx, call: cx.values[call.args[0]],
    "llvm.expect.with.probability": lambda cx, call: cx.values[call.args[0]],
    "llvm.is.constant": lambda cx, call: cx.b.bits(BOOL, 0),
    "llvm.donothing": lambda cx, call: None,
    "llvm.sideeffect": lambda cx, call: None,
    "llvm.trap": lambda cx, call: None,  # `unreachable` follows, which ends the thread.
}
