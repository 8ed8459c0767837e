"""LLVM's instructions on floats. A bfloat is computed as a float, and rounded after each step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.types import BFLOAT, DOUBLE, Type
from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.maths import exact, formats, rounded
from metal2vulkan.lower.maths.expr import BIAS, FRACTION_BITS, FRACTION_MASK, Expr
from metal2vulkan.lower.maths.operands import operands, unsupported
from metal2vulkan.lower.values import Lowered
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import BOOL, Constant, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_MAY_CONTRACT: Final = frozenset({"fast", "contract", "reassoc"})
_MAY_APPROXIMATE: Final = frozenset({"fast", "arcp", "afn"})

_COMPARISONS: Final = {
    "oeq": Op.FOrdEqual,
    "one": Op.FOrdNotEqual,
    "olt": Op.FOrdLessThan,
    "ole": Op.FOrdLessThanEqual,
    "ogt": Op.FOrdGreaterThan,
    "oge": Op.FOrdGreaterThanEqual,
    "ueq": Op.FUnordEqual,
    "une": Op.FUnordNotEqual,
    "ult": Op.FUnordLessThan,
    "ule": Op.FUnordLessThanEqual,
    "ugt": Op.FUnordGreaterThan,
    "uge": Op.FUnordGreaterThanEqual,
}


def widen(cx: Context, node: Node, type: Type) -> Node:
    """A half or a bfloat as a float. Anything else stays."""
    return formats.widen(Expr(cx.b, node), type).node


def narrow(cx: Context, node: Node, type: Type) -> Node:
    """A float as the nearest value of the scalar `type`."""
    return formats.narrow(Expr(cx.b, node), type).node


def _arithmetic(op: int) -> Handler:
    def lower(cx: Context, instr: Instr) -> Node:
        x, y = cx.values[instr.args[0]], cx.values[instr.args[1]]
        bfloat = instr.type.scalar is BFLOAT
        if bfloat:
            x, y = widen(cx, x, BFLOAT), widen(cx, y, BFLOAT)
        result = cx.b.op(op, x.type, x, y)
        if _MAY_CONTRACT.isdisjoint(instr.detail):
            cx.b.exact(result)
        return narrow(cx, result, BFLOAT) if bfloat else result

    return lower


_device_quotient: Final = _arithmetic(Op.FDiv)


def _divide(cx: Context, instr: Instr) -> Lowered | None:
    type = instr.type.scalar
    if not _MAY_APPROXIMATE.isdisjoint(instr.detail) or type is DOUBLE:
        return _device_quotient(cx, instr)
    x, y = (formats.widen(operand, type) for operand in operands(cx, instr, 2))
    if isinstance(y.node, Constant) and not y.node.bits & FRACTION_MASK:
        exponent = y.node.bits >> FRACTION_BITS
        if 0 < exponent < 2 * BIAS:
            return formats.narrow(x * 2.0 ** (BIAS - exponent), type).node
    return formats.narrow(rounded.divide(x, y), type).node


def _remainder(cx: Context, instr: Instr) -> Node:
    type = instr.type.scalar
    if type is DOUBLE:
        raise unsupported(instr)
    x, y = (formats.widen(operand, type) for operand in operands(cx, instr, 2))
    return formats.narrow(exact.fmod(x, y), type).node


def _negate(cx: Context, instr: Instr) -> Node:
    x = cx.node(instr.args[0])
    if instr.type.scalar is BFLOAT:
        return cx.b.binary(Op.BitwiseXor, x, 0x8000)
    return cx.b.op(Op.FNegate, x.type, x)


def _compare(cx: Context, instr: Instr) -> Node:
    x, y = cx.values[instr.args[0]], cx.values[instr.args[1]]
    if instr.args[0].type.scalar is BFLOAT:
        x, y = widen(cx, x, BFLOAT), widen(cx, y, BFLOAT)
    predicate = instr.detail
    if predicate in _COMPARISONS:
        return cx.b.compare(_COMPARISONS[predicate], x, y)
    if predicate in ("true", "false"):
        return cx.b.bits(x.type.like(BOOL), int(predicate == "true"))
    unordered = Expr(cx.b, x).is_nan() | Expr(cx.b, y).is_nan()
    return (unordered if predicate == "uno" else ~unordered).node


def _resize(cx: Context, instr: Instr) -> Node:
    source = instr.args[0]
    return narrow(cx, widen(cx, cx.node(source), source.type.scalar), instr.type.scalar)


def _from_integer(cx: Context, instr: Instr) -> Node:
    (x,) = operands(cx, instr, 1)
    width = instr.args[0].type.scalar.bits
    return formats.integer_to_float(x, width, instr.op == "sitofp", instr.type.scalar).node


def to_integer(cx: Context, instr: Instr, signed: bool) -> Node:
    """Saturates, as Apple's GPUs do, where LLVM would give poison."""
    (x,) = operands(cx, instr, 1)
    if instr.type.scalar.bits > 64:
        raise unsupported(instr)
    x = formats.widen(x, instr.args[0].type.scalar)
    return formats.float_to_integer(x, instr.type.scalar, signed).node


TABLE: Final[dict[str, Handler]] = {
    "fadd": _arithmetic(Op.FAdd),
    "fsub": _arithmetic(Op.FSub),
    "fmul": _arithmetic(Op.FMul),
    "fdiv": _divide,
    "frem": _remainder,
    "fneg": _negate,
    "fcmp": _compare,
    "fpext": _resize,
    "fptrunc": _resize,
    "sitofp": _from_integer,
    "uitofp": _from_integer,
    "fptosi": lambda cx, instr: to_integer(cx, instr, signed=True),
    "fptoui": lambda cx, instr: to_integer(cx, instr, signed=False),
}
