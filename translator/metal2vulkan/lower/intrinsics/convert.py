"""Conversions: `air.convert.<kind>.<destination>.<kind>.<source>`, where a kind is f, s or u."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.intrinsics.rows import ROUNDINGS, Modifier
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import I1
from metal2vulkan.lower.floats import to_integer
from metal2vulkan.lower.maths import formats
from metal2vulkan.lower.maths.operands import operands, promote
from metal2vulkan.spv.nodes import Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_SIGNS: Final = {"s": True, "u": False}


def _rounding(call: Call, default: Modifier) -> Modifier:
    return next(iter(call.callee.modifiers & ROUNDINGS), default)


def _float_from_float(cx: Context, call: Call) -> Node:
    (x,) = operands(cx, call, 1)
    x = formats.widen(x, call.args[0].type.scalar)
    return formats.round_float(x, call.type.scalar, _rounding(call, Modifier.ToEven)).node


def _float_from_integer(signed: bool, cx: Context, call: Call) -> Node:
    (x,) = operands(cx, call, 1)
    width, mode = call.args[0].type.scalar.bits, _rounding(call, Modifier.ToEven)
    return formats.integer_to_float(x, width, signed, call.type.scalar, mode).node


def _integer_from_float(signed: bool, cx: Context, call: Call) -> Node:
    """A conversion to a bool asks whether the value is not zero."""
    (x,) = operands(cx, call, 1)
    x, target = formats.widen(x, call.args[0].type.scalar), call.type.scalar
    if target is I1:
        return x.ne(0).node
    return formats.float_to_integer(x, target, signed, _rounding(call, Modifier.TowardZero)).node


def _integer_from_integer(to_signed: bool, from_signed: bool, cx: Context, call: Call) -> Node:
    (x,) = operands(cx, call, 1)
    width, target = call.args[0].type.scalar.bits, call.type.scalar
    if target is I1:
        return promote(x, width, from_signed).ne(0).node
    clamp_signed = to_signed if Modifier.Saturate in call.callee.modifiers else None
    return formats.convert_integer(x, width, from_signed, target, clamp_signed).node


HANDLERS: Final[dict[str, Handler]] = {
    "air.convert.f.f": _float_from_float,
    **{f"air.convert.f.{s}": partial(_float_from_integer, _SIGNS[s]) for s in _SIGNS},
    **{f"air.convert.{s}.f": partial(_integer_from_float, _SIGNS[s]) for s in _SIGNS},
    **{
        f"air.convert.{to}.{source}": partial(_integer_from_integer, _SIGNS[to], _SIGNS[source])
        for to in _SIGNS
        for source in _SIGNS
    },
    **{f"llvm.fpto{s}i.sat": partial(to_integer, signed=_SIGNS[s]) for s in _SIGNS},
}
