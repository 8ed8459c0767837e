"""Instructions on integers of more than 64 bits, as lists of 32-bit limbs, lowest first.

LLVM makes such integers when it works out a loop's result, or copies a small struct as one value.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Final, TypeAlias

from metal2vulkan.errors import LimitError
from metal2vulkan.ir.ops import Extend, IntArithmetic, IntBinary, IntCompare, IntOp, Relation
from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.maths.operands import demote, promote, scalars
from metal2vulkan.lower.values import Data
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import U32, U64, Constant

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

Limbs: TypeAlias = list[Expr]

_MAX_PRODUCT_BITS: Final = 1024
"""A product's code grows with the square of its width."""


def _fill(x: Limbs, signed: bool) -> Expr:
    """The limb that continues `x` upwards."""
    return x[-1].shift_right(31, signed) if signed else x[-1].like(0)


def _read(cx: Context, value: Value, signed: bool) -> Limbs:
    """An integer of any width, with the spare bits of its top limb extended."""
    width = value.type.bits
    limbs = scalars(cx, value)
    if width <= 64:
        x = promote(limbs[0], width, signed)
        return [x] if width <= 32 else [x.resize(U32), (x >> 32).resize(U32)]
    spare = -width % 32 if signed else 0
    return [*limbs[:-1], (limbs[-1] << spare).shift_right(spare, signed)]


def _write(x: Limbs, type: Type) -> Data:
    """The low bits of `x`, as an integer of `type` is held."""
    if type.bits <= 32:
        return demote(x[0], type).node
    if type.bits <= 64:
        return demote(x[0].resize(U64) | x[1].resize(U64) << 32, type).node
    x = x[: -(-type.bits // 32)]
    top = x[-1] & 0xFFFFFFFF >> -type.bits % 32
    return [limb.node for limb in (*x[:-1], top)]


def _chain(op: int, x: Limbs, y: Limbs) -> tuple[Limbs, Expr]:
    """A sum or a difference, and its carry or borrow."""
    result, carry = [], x[0].like(0)
    for a, b in zip(x, y, strict=True):
        partial, first = a.extended(op, b)
        limb, second = partial.extended(op, carry)
        result.append(limb)
        carry = first | second
    return result, carry


def _choose(condition: Expr, then: Limbs, otherwise: Limbs) -> Limbs:
    return [b.where(condition, a) for a, b in zip(then, otherwise, strict=True)]


def _negate_if(condition: Expr, x: Limbs) -> Limbs:
    return _choose(condition, _chain(Op.ISubBorrow, [x[0].like(0)] * len(x), x)[0], x)


def _multiply(x: Limbs, y: Limbs) -> Limbs:
    if len(x) * 32 > _MAX_PRODUCT_BITS:
        raise LimitError("integer too wide", f"a product has more than {_MAX_PRODUCT_BITS} bits")
    total = [x[0].like(0)] * len(x)
    for i, a in enumerate(x):
        carry = a.like(0)
        for j, b in enumerate(y[: len(x) - i]):
            low, high = a.extended(Op.UMulExtended, b)
            low, first = low.extended(Op.IAddCarry, carry)
            total[i + j], second = low.extended(Op.IAddCarry, total[i + j])
            carry = high + first + second
    return total


def _divide(x: Limbs, y: Limbs) -> tuple[Limbs, Limbs]:
    """The unsigned quotient and remainder, by long division: one bit on each trip of a loop. As the
    dividend is shifted out of its limbs, the quotient is shifted into them."""
    b, count, zero = x[0].b, len(x), x[0].like(0)
    state = [b.var(limb.node) for limb in x + [zero] * (count + 1)]
    with b.count(zero.node, b.u32(32 * count)):
        doubled = _shift_bits([Expr(b, b.get(var)) for var in state], zero.like(1), zero, left=True)
        quotient, rest = doubled[:count], doubled[count:]
        reduced, borrow = _chain(Op.ISubBorrow, rest, [*y, zero])
        quotient[0] |= borrow ^ 1
        for var, limb in zip(state, quotient + _choose(borrow.eq(0), reduced, rest), strict=True):
            b.set(var, limb.node)
    final = [Expr(b, b.get(var)) for var in state]
    return final[:count], final[count:-1]


def _signed_divide(x: Limbs, y: Limbs) -> tuple[Limbs, Limbs]:
    x_negative, y_negative = x[-1].negative(), y[-1].negative()
    quotient, rest = _divide(_negate_if(x_negative, x), _negate_if(y_negative, y))
    return _negate_if(x_negative ^ y_negative, quotient), _negate_if(x_negative, rest)


def _shift_bits(x: Limbs, count: Expr, fill: Expr, left: bool) -> Limbs:
    """Shifts by less than 32 bits. `fill` is the limb that is shifted in."""
    rest = 31 - count
    if left:
        return [a << count | b >> 1 >> rest for a, b in zip(x, [fill, *x], strict=False)]
    return [a >> count | b << 1 << rest for a, b in zip(x, [*x[1:], fill], strict=True)]


def _shift(x: Limbs, count: Expr, left: bool, signed: bool = False) -> Limbs:
    fill = _fill(x, signed)

    def by_limbs(x: Limbs, limbs: int) -> Limbs:
        filler = [fill] * min(limbs, len(x))
        return (filler + x)[: len(x)] if left else x[limbs:] + filler

    if isinstance(count.node, Constant):
        limbs, bits = divmod(count.node.bits, 32)
        x = by_limbs(x, limbs)
        return _shift_bits(x, count.like(bits), fill, left) if bits else x
    for bit in range((len(x) - 1).bit_length()):
        x = _choose((count & 32 << bit).ne(0), by_limbs(x, 1 << bit), x)
    return _shift_bits(x, count & 31, fill, left)


def _compare(relation: Relation, signed: bool, x: Limbs, y: Limbs) -> Expr:
    """An order is read from the borrow of `x - y`."""
    if relation in (Relation.Equal, Relation.NotEqual):
        differs: Expr = reduce(operator.or_, map(operator.xor, x, y))
        return differs.eq(0) if relation is Relation.Equal else differs.ne(0)
    if signed:
        x, y = ([*limbs[:-1], limbs[-1] ^ 1 << 31] for limbs in (x, y))
    if relation in (Relation.Greater, Relation.LessEqual):
        x, y = y, x
    return _chain(Op.ISubBorrow, x, y)[1].eq(int(relation in (Relation.Less, Relation.Greater)))


_BINARY: Final[dict[IntOp, Callable[[Limbs, Limbs], Limbs]]] = {
    IntOp.Add: lambda x, y: _chain(Op.IAddCarry, x, y)[0],
    IntOp.Sub: lambda x, y: _chain(Op.ISubBorrow, x, y)[0],
    IntOp.Mul: _multiply,
    IntOp.UDiv: lambda x, y: _divide(x, y)[0],
    IntOp.URem: lambda x, y: _divide(x, y)[1],
    IntOp.SDiv: lambda x, y: _signed_divide(x, y)[0],
    IntOp.SRem: lambda x, y: _signed_divide(x, y)[1],
    IntOp.And: lambda x, y: list(map(operator.and_, x, y)),
    IntOp.Or: lambda x, y: list(map(operator.or_, x, y)),
    IntOp.Xor: lambda x, y: list(map(operator.xor, x, y)),
    IntOp.Shl: lambda x, y: _shift(x, y[0], left=True),
    IntOp.LShr: lambda x, y: _shift(x, y[0], left=False),
    IntOp.AShr: lambda x, y: _shift(x, y[0], left=False, signed=True),
}


def lower_wide(cx: Context, instr: IntArithmetic) -> Data:
    """An instruction on scalars, of which an operand or the result has more than 64 bits."""
    if isinstance(instr, IntBinary):
        x, y = [_read(cx, arg, instr.op.is_signed) for arg in instr.args]
        return _write(_BINARY[instr.op](x, y), instr.type)
    if isinstance(instr, IntCompare):
        x, y = [_read(cx, arg, instr.signed) for arg in instr.args]
        return _compare(instr.relation, instr.signed, x, y).node
    signed = isinstance(instr, Extend) and instr.signed
    x = _read(cx, instr.args[0], signed)
    return _write(x + [_fill(x, signed)] * (instr.type.bits // 32), instr.type)
