"""Integer instructions of up to 64 bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, U32, UINT, Node, Ty, vec

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_BINARY: Final = {
    "add": Op.IAdd,
    "sub": Op.ISub,
    "mul": Op.IMul,
    "udiv": Op.UDiv,
    "sdiv": Op.SDiv,
    "urem": Op.UMod,
    "shl": Op.ShiftLeftLogical,
    "lshr": Op.ShiftRightLogical,
    "ashr": Op.ShiftRightArithmetic,
    "and": Op.BitwiseAnd,
    "or": Op.BitwiseOr,
    "xor": Op.BitwiseXor,
}
_LOGICAL: Final = {"and": Op.LogicalAnd, "or": Op.LogicalOr, "xor": Op.LogicalNotEqual}
_PREDICATES: Final = {
    "eq": Op.IEqual,
    "ne": Op.INotEqual,
    "ult": Op.ULessThan,
    "ule": Op.ULessThanEqual,
    "ugt": Op.UGreaterThan,
    "uge": Op.UGreaterThanEqual,
    "slt": Op.SLessThan,
    "sle": Op.SLessThanEqual,
    "sgt": Op.SGreaterThan,
    "sge": Op.SGreaterThanEqual,
}


def as_number(b: Builder, value: Node, bits: int, signed: bool, scalar: Ty | None = None) -> Node:
    """An integer of `bits` bits, extended to fill its container or `scalar`."""
    if value.type.scalar is BOOL:
        ty = value.type.like(scalar or U32)
        return b.select(value, b.bits(ty, -1 if signed else 1), 0)
    if signed and (spare := value.type.bits - bits):
        value = b.binary(
            Op.ShiftRightArithmetic, b.binary(Op.ShiftLeftLogical, value, spare), spare
        )
    return b.resize(value, scalar, signed) if scalar else value


def cut(b: Builder, value: Node, bits: int, scalar: Ty) -> Node:
    """The low `bits` bits of `value`, held in `scalar`."""
    if scalar is BOOL:
        return b.compare(Op.INotEqual, b.binary(Op.BitwiseAnd, value, 1), 0)
    value = b.resize(value, scalar)
    return value if bits == scalar.bits else b.binary(Op.BitwiseAnd, value, (1 << bits) - 1)


def _binary(cx: Context, instr: Instr) -> Node:
    b, op, bits = cx.b, instr.op, instr.type.scalar.bits
    x, y = cx.values[instr.args[0]], cx.values[instr.args[1]]
    if bits in UINT:
        return _arithmetic(b, op, x, y) if op == "srem" else b.op(_BINARY[op], x.type, x, y)
    if bits == 1 and op in _LOGICAL:
        return b.op(_LOGICAL[op], x.type, x, y)
    first = as_number(b, x, bits, op in ("sdiv", "srem", "ashr"))
    second = as_number(b, y, bits, op in ("sdiv", "srem"))
    return cut(b, _arithmetic(b, op, first, second), bits, x.type.scalar)


def _arithmetic(b: Builder, op: str, x: Node, y: Node) -> Node:
    if op == "srem":  # Vulkan leaves OpSRem undefined for negative operands.
        return b.binary(Op.ISub, x, b.binary(Op.IMul, b.binary(Op.SDiv, x, y), y))
    return b.binary(_BINARY[op], x, y)


def _compare(cx: Context, instr: Instr) -> Node:
    b, predicate, bits = cx.b, instr.detail, instr.args[0].type.scalar.bits
    x, y = cx.values[instr.args[0]], cx.values[instr.args[1]]
    if type(x) is LoweredPointer:
        return cx.memory.compare(_PREDICATES[predicate.replace("s", "u")], x, y)
    if bits not in UINT:
        x, y = (as_number(b, operand, bits, predicate[0] == "s") for operand in (x, y))
    return b.op(_PREDICATES[predicate], vec(BOOL, x.type.lanes), x, y)


def _extend(cx: Context, instr: Instr) -> Node:
    source, target = instr.args[0], held_as(instr.type).scalar
    signed = instr.op == "sext"
    value = as_number(cx.b, cx.values[source], source.type.scalar.bits, signed, target)
    return cut(cx.b, value, instr.type.scalar.bits, target) if signed else value


def _truncate(cx: Context, instr: Instr) -> Node:
    value = cx.values[instr.args[0]]
    return cut(cx.b, value, instr.type.scalar.bits, held_as(instr.type).scalar)


TABLE: Final[dict[str, Handler]] = {
    **dict.fromkeys((*_BINARY, "srem"), _binary),
    "icmp": _compare,
    "zext": _extend,
    "sext": _extend,
    "trunc": _truncate,
}
