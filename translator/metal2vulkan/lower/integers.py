"""Integer instructions of up to 64 bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.ops import Extend, IntBinary, IntCompare, IntOp, Relation, Trunc
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, U32, UINT, Node, Ty, vec

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

_BINARY: Final = {
    IntOp.Add: Op.IAdd,
    IntOp.Sub: Op.ISub,
    IntOp.Mul: Op.IMul,
    IntOp.UDiv: Op.UDiv,
    IntOp.SDiv: Op.SDiv,
    IntOp.URem: Op.UMod,
    IntOp.Shl: Op.ShiftLeftLogical,
    IntOp.LShr: Op.ShiftRightLogical,
    IntOp.AShr: Op.ShiftRightArithmetic,
    IntOp.And: Op.BitwiseAnd,
    IntOp.Or: Op.BitwiseOr,
    IntOp.Xor: Op.BitwiseXor,
}
_LOGICAL: Final = {IntOp.And: Op.LogicalAnd, IntOp.Or: Op.LogicalOr, IntOp.Xor: Op.LogicalNotEqual}
_COMPARISONS: Final = {
    Relation.Equal: (Op.IEqual, Op.IEqual),
    Relation.NotEqual: (Op.INotEqual, Op.INotEqual),
    Relation.Less: (Op.ULessThan, Op.SLessThan),
    Relation.LessEqual: (Op.ULessThanEqual, Op.SLessThanEqual),
    Relation.Greater: (Op.UGreaterThan, Op.SGreaterThan),
    Relation.GreaterEqual: (Op.UGreaterThanEqual, Op.SGreaterThanEqual),
}
"""Unsigned, then signed."""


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


def binary(cx: Context, instr: IntBinary) -> Node:
    b, op, bits = cx.b, instr.op, instr.type.scalar.bits
    x, y = cx.node(instr.args[0]), cx.node(instr.args[1])
    if bits in UINT:
        return _arithmetic(b, op, x, y)
    if bits == 1 and op in _LOGICAL:
        return b.op(_LOGICAL[op], x.type, x, y)
    # An odd width is computed in its container, and cut back. A shift's count has no sign.
    first = as_number(b, x, bits, op.is_signed)
    second = as_number(b, y, bits, op.is_signed and op is not IntOp.AShr)
    return cut(b, _arithmetic(b, op, first, second), bits, x.type.scalar)


def _arithmetic(b: Builder, op: IntOp, x: Node, y: Node) -> Node:
    if op in _BINARY:
        return b.op(_BINARY[op], x.type, x, y)
    assert op is IntOp.SRem  # Vulkan leaves OpSRem undefined for negative operands.
    return b.binary(Op.ISub, x, b.binary(Op.IMul, b.binary(Op.SDiv, x, y), y))


def compare(cx: Context, instr: IntCompare) -> Node:
    b, (left, right) = cx.b, instr.args
    choices = _COMPARISONS[instr.relation]
    if left.type.is_pointer:
        return cx.memory.compare(choices[False], cx.pointer(left), cx.pointer(right))
    x, y, bits = cx.node(left), cx.node(right), left.type.scalar.bits
    if bits not in UINT:
        x, y = as_number(b, x, bits, instr.signed), as_number(b, y, bits, instr.signed)
    return b.op(choices[instr.signed], vec(BOOL, x.type.lanes), x, y)


def extend(cx: Context, instr: Extend) -> Node:
    source, target = instr.args[0], held_as(instr.type).scalar
    value = as_number(cx.b, cx.node(source), source.type.scalar.bits, instr.signed, target)
    return cut(cx.b, value, instr.type.scalar.bits, target) if instr.signed else value


def truncate(cx: Context, instr: Trunc) -> Node:
    return cut(cx.b, cx.node(instr.args[0]), instr.type.scalar.bits, held_as(instr.type).scalar)
