"""Intrinsics that only inform an optimizer, and the predicate of an optional argument."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import BOOL, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _normalize(cx: Context, instr: Instr) -> Node:
    (value,) = cx.nodes(instr)
    is_set = value if value.type is BOOL else cx.b.compare(Op.INotEqual, value, 0)
    ty = held_as(instr.type)
    return is_set if ty is BOOL else as_number(cx.b, is_set, 1, False, ty)


TABLE: Final[dict[str, Handler]] = {
    "air.normalize_function_constant_predicate": _normalize,
    "air.is_uniform": lambda cx, instr: cx.b.bits(BOOL, 1),
    "llvm.expect": lambda cx, instr: cx.values[instr.args[0]],
    "llvm.is.constant": lambda cx, instr: cx.b.bits(BOOL, 0),
    "llvm.donothing": lambda cx, instr: None,
    "llvm.sideeffect": lambda cx, instr: None,
    "llvm.trap": lambda cx, instr: None,  # `unreachable` follows, which ends the thread.
}
