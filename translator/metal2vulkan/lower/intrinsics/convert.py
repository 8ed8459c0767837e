"""`air.convert.<kind>.<destination>.<kind>.<source>`, then perhaps a rounding mode and `.sat`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.types import I1, Kind
from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.floats import to_integer
from metal2vulkan.lower.maths import formats
from metal2vulkan.lower.maths.operands import operands, promote, unsupported
from metal2vulkan.spv.nodes import Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_NAME: Final = re.compile(
    r"air\.convert\.([fsu])\.\w+\.([fsu])\.\w+(\.sat)?(?:\.(rt[ezpn]))?(\.sat)?"
)


def _convert(cx: Context, instr: Instr) -> Node:
    (x,) = operands(cx, instr, 1)
    source, target = instr.args[0].type.scalar, instr.type.scalar
    match = _NAME.fullmatch(instr.detail)
    if match is None or target.bits > 64:
        raise unsupported(instr)
    to_kind, from_kind, early_sat, mode, late_sat = match.groups()
    for kind, type in ((to_kind, target), (from_kind, source)):
        if not (type in formats.PRECISION if kind == "f" else type.kind is Kind.Int):
            raise unsupported(instr)
    if from_kind == "f":
        x = formats.widen(x, source)
        if to_kind == "f":
            return formats.round_float(x, target, mode or "rte").node
        if target is I1:
            return x.ne(0).node
        return formats.float_to_integer(x, target, to_kind == "s", mode or "rtz").node
    signed = from_kind == "s"
    if to_kind == "f":
        return formats.integer_to_float(x, source.bits, signed, target, mode or "rte").node
    if target is I1:
        return promote(x, source.bits, signed).ne(0).node
    clamp_signed = to_kind == "s" if early_sat or late_sat else None
    return formats.convert_integer(x, source.bits, signed, target, clamp_signed).node


TABLE: Final[dict[str, Handler]] = {
    "air.convert": _convert,
    "llvm.fptosi.sat": lambda cx, instr: to_integer(cx, instr, signed=True),
    "llvm.fptoui.sat": lambda cx, instr: to_integer(cx, instr, signed=False),
}
