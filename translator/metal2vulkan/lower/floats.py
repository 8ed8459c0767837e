"""LLVM's instructions on floats. A bfloat is computed as a float, and rounded after each step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.ops import (
    FloatBinary,
    FloatCompare,
    FloatOp,
    FloatResize,
    FNeg,
    Instr,
    IntToFloat,
    Relation,
)
from metal2vulkan.ir.types import BFLOAT, DOUBLE, Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.maths import exact, formats, rounded
from metal2vulkan.lower.maths.operands import operands, unsupported
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import BIAS, FRACTION_BITS, FRACTION_MASK, Expr
from metal2vulkan.spv.nodes import BOOL, Constant, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

_ARITHMETIC: Final = {
    FloatOp.Add: Op.FAdd,
    FloatOp.Sub: Op.FSub,
    FloatOp.Mul: Op.FMul,
    FloatOp.Div: Op.FDiv,
}
_COMPARISONS: Final = {
    Relation.Equal: (Op.FOrdEqual, Op.FUnordEqual),
    Relation.NotEqual: (Op.FOrdNotEqual, Op.FUnordNotEqual),
    Relation.Less: (Op.FOrdLessThan, Op.FUnordLessThan),
    Relation.LessEqual: (Op.FOrdLessThanEqual, Op.FUnordLessThanEqual),
    Relation.Greater: (Op.FOrdGreaterThan, Op.FUnordGreaterThan),
    Relation.GreaterEqual: (Op.FOrdGreaterThanEqual, Op.FUnordGreaterThanEqual),
}
"""The instruction that is false for NaN, and the one that is true."""


def widen(cx: Context, node: Node, type: Type) -> Node:
    """A half or a bfloat as a float. Anything else stays."""
    return formats.widen(Expr(cx.b, node), type).node


def narrow(cx: Context, node: Node, type: Type) -> Node:
    """A float as the nearest value of the scalar `type`."""
    return formats.narrow(Expr(cx.b, node), type).node


def binary(cx: Context, instr: FloatBinary) -> Node:
    op, type = instr.op, instr.type.scalar
    if op is FloatOp.Rem:
        return _remainder(cx, instr)
    if op is FloatOp.Div and not instr.may_approximate and type is not DOUBLE:
        return _rounded_quotient(cx, instr)
    x, y = cx.node(instr.args[0]), cx.node(instr.args[1])
    if type is BFLOAT:
        x, y = widen(cx, x, BFLOAT), widen(cx, y, BFLOAT)
    result = _fused(cx, instr, x, y) or cx.b.op(_ARITHMETIC[op], x.type, x, y)
    if not instr.may_regroup:
        cx.b.exact(result)
    return narrow(cx, result, BFLOAT) if type is BFLOAT else result


def _fused(cx: Context, instr: FloatBinary, x: Node, y: Node) -> Node | None:
    """A sum or a difference and its product as one `Fma`, if they may be fused but not regrouped.

    SPIR-V has one decoration against both. Without it, a driver would undo a compensated sum.
    """
    if instr.op not in (FloatOp.Add, FloatOp.Sub) or not instr.may_contract or instr.may_regroup:
        return None

    def is_product(value: Value, node: Node) -> bool:
        return isinstance(value, FloatBinary) and value.may_contract and node.op == Op.FMul

    def signed(node: Node) -> Node:
        return cx.b.op(Op.FNegate, node.type, node) if instr.op is FloatOp.Sub else node

    for value, product in zip(instr.args, (x, y), strict=True):
        if is_product(value, product):
            a, b = (arg for arg in product.args if isinstance(arg, Node))
            factor, term = (a, signed(y)) if product is x else (signed(a), x)
            return cx.b.ext(Glsl.Fma, x.type, factor, b, term)
    return None


def _rounded_quotient(cx: Context, instr: FloatBinary) -> Node:
    """A correctly rounded quotient, where Vulkan's own may be 2.5 ulp off. Dividing by a power of
    two is an exact product."""
    type = instr.type.scalar
    x, y = [formats.widen(operand, type) for operand in operands(cx, instr, 2)]
    if isinstance(y.node, Constant) and not y.node.bits & FRACTION_MASK:
        exponent = y.node.bits >> FRACTION_BITS
        if 0 < exponent < 2 * BIAS:
            return formats.narrow(x * 2.0 ** (BIAS - exponent), type).node
    return formats.narrow(rounded.divide(x, y), type).node


def _remainder(cx: Context, instr: FloatBinary) -> Node:
    type = instr.type.scalar
    if type is DOUBLE:
        raise unsupported(instr)
    x, y = [formats.widen(operand, type) for operand in operands(cx, instr, 2)]
    return formats.narrow(exact.fmod(x, y), type).node


def negate(cx: Context, instr: FNeg) -> Node:
    x = cx.node(instr.args[0])
    if instr.type.scalar is BFLOAT:
        return cx.b.binary(Op.BitwiseXor, x, 0x8000)
    return cx.b.op(Op.FNegate, x.type, x)


def compare(cx: Context, instr: FloatCompare) -> Node:
    x, y = cx.node(instr.args[0]), cx.node(instr.args[1])
    if instr.args[0].type.scalar is BFLOAT:
        x, y = widen(cx, x, BFLOAT), widen(cx, y, BFLOAT)
    if not isinstance(instr.relation, bool):
        return cx.b.compare(_COMPARISONS[instr.relation][instr.if_unordered], x, y)
    if instr.relation == instr.if_unordered:
        return cx.b.bits(x.type.like(BOOL), int(instr.relation))
    unordered = Expr(cx.b, x).is_nan() | Expr(cx.b, y).is_nan()
    return (unordered if instr.if_unordered else ~unordered).node


def resize(cx: Context, instr: FloatResize) -> Node:
    source = instr.args[0]
    return narrow(cx, widen(cx, cx.node(source), source.type.scalar), instr.type.scalar)


def from_integer(cx: Context, instr: IntToFloat) -> Node:
    (x,) = operands(cx, instr, 1)
    width = instr.args[0].type.scalar.bits
    return formats.integer_to_float(x, width, instr.signed, instr.type.scalar).node


def to_integer(cx: Context, instr: Instr, signed: bool) -> Node:
    """Converts to an integer. It saturates, as Apple's GPUs do, where LLVM would give poison."""
    (x,) = operands(cx, instr, 1)
    x = formats.widen(x, instr.args[0].type.scalar)
    return formats.float_to_integer(x, instr.type.scalar, signed).node
