"""Functions of integers and bools, of any width up to 64 bits.

Each is computed on 32 or 64 bits, from operands that are extended as their sign says.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias

from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.maths import bits
from metal2vulkan.lower.maths.operands import (
    demote,
    limits,
    operands,
    promote,
    scalars,
)
from metal2vulkan.lower.values import Data
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import U64, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


class IntFormat(NamedTuple):
    """An integer type, whose values are being computed in 32 or 64 bits."""

    width: int
    signed: bool

    def extend(self, x: Expr) -> Expr:
        """The low `width` bits of `x`, extended again."""
        spare = x.type.bits - self.width
        return (x << spare).shift_right(spare, self.signed)

    def limit(self, like: Expr, low: Expr) -> Expr:
        """The least integer where `low` holds, else the greatest."""
        least, most = limits(*self)
        return like.like(most).where(low, least)


Formula: TypeAlias = Callable[..., Expr]
"""Takes an `IntFormat` and the operands."""
Checked: TypeAlias = Callable[[IntFormat, Expr, Expr], tuple[Expr, Expr]]
"""Gives the wrapped result, and whether it overflowed."""


def _min(f: IntFormat, x: Expr, y: Expr) -> Expr:
    return x.ext(Glsl.SMin if f.signed else Glsl.UMin, y)


def _max(f: IntFormat, x: Expr, y: Expr) -> Expr:
    return x.ext(Glsl.SMax if f.signed else Glsl.UMax, y)


def _abs(f: IntFormat, x: Expr) -> Expr:
    return abs(x) if f.signed else x


def _add(f: IntFormat, x: Expr, y: Expr) -> tuple[Expr, Expr]:
    total = f.extend(x + y)
    return total, ((total ^ x) & (total ^ y)).negative() if f.signed else total < x


def _subtract(f: IntFormat, x: Expr, y: Expr) -> tuple[Expr, Expr]:
    difference = f.extend(x - y)
    return difference, ((x ^ y) & (x ^ difference)).negative() if f.signed else x < y


def _exceeds(f: IntFormat, low: Expr, high: Expr) -> Expr:
    """Whether a number of two words is outside the format."""
    fill = low.shift_right(low.type.bits - 1, signed=True) if f.signed else 0
    return high.ne(fill) | f.extend(low).ne(low)


def _multiply(f: IntFormat, x: Expr, y: Expr) -> tuple[Expr, Expr]:
    low, high = bits.full_product(x, y, f.signed)
    return low, _exceeds(f, low, high)


def _add_sat(f: IntFormat, x: Expr, y: Expr) -> Expr:
    total, overflow = _add(f, x, y)
    return total.where(overflow, f.limit(x, x.less(0, f.signed)))


def _sub_sat(f: IntFormat, x: Expr, y: Expr) -> Expr:
    difference, overflow = _subtract(f, x, y)
    return difference.where(overflow, f.limit(x, x.less(y, f.signed)))


def _shl_sat(f: IntFormat, x: Expr, count: Expr) -> Expr:
    shifted = f.extend(x << count)
    lost = shifted.shift_right(count, f.signed).ne(x)
    return shifted.where(lost, f.limit(x, x.less(0, f.signed)))


def _mad_sat(f: IntFormat, x: Expr, y: Expr, z: Expr) -> Expr:
    low, high = bits.full_product(x, y, f.signed)
    low += z
    high = high + (low < z).number(z.type.scalar) - z.less(0, f.signed).number(z.type.scalar)
    return low.where(_exceeds(f, low, high), f.limit(x, high.less(0, f.signed)))


def _mul_hi(f: IntFormat, x: Expr, y: Expr) -> Expr:
    return bits.full_product(x << x.type.bits - f.width, y, f.signed)[1]


def _mul24(f: IntFormat, x: Expr, y: Expr) -> Expr:
    """A plain product, since Metal defines `mul24` only for operands of 24 bits."""
    return x * y


def _compare(f: IntFormat, x: Expr, y: Expr) -> Expr:
    return y.less(x, f.signed).number() - x.less(y, f.signed).number()


def _funnel(f: IntFormat, high: Expr, low: Expr, count: Expr, left: bool) -> Expr:
    """Shifts the two operands as one number of twice the width, and keeps one half."""
    count = count.op(Op.UMod, f.width) if f.width & f.width - 1 else count & f.width - 1
    rest = f.width - 1 - count
    return high << count | low >> 1 >> rest if left else high << 1 << rest | low >> count


def _swap_bytes(f: IntFormat, x: Expr) -> Expr:
    moved = [(x >> shift & 0xFF) << f.width - 8 - shift for shift in range(0, f.width, 8)]
    return reduce(operator.or_, moved)


def _field_mask(like: Expr, count: Expr) -> Expr:
    return (~(like.like(-1) << count)).where(count >= like.type.bits, -1)


def _extract_bits(f: IntFormat, x: Expr, offset: Expr, count: Expr) -> Expr:
    mask = _field_mask(x, count)
    field = x >> (offset & x.type.bits - 1) & mask
    sign = mask ^ mask >> 1
    return (field ^ sign) - sign if f.signed else field


def _insert_bits(f: IntFormat, base: Expr, field: Expr, offset: Expr, count: Expr) -> Expr:
    offset &= base.type.bits - 1
    return base ^ (base ^ field << offset) & _field_mask(base, count) << offset


def _promoted(cx: Context, call: Call, count: int, signed: bool) -> tuple[IntFormat, list[Expr]]:
    """The format of the first operand, and the first `count` operands in 32 or 64 bits."""
    found = operands(cx, call, count)
    types = [arg.type.scalar for arg in call.args[:count]]
    lanes = found[0].type.lanes
    # The offset and the length of a vector's bit field are scalars.
    found = [
        Expr(cx.b, cx.b.vector([x.node] * lanes)) if x.type.lanes < lanes else x for x in found
    ]
    promoted = [promote(x, type.bits, signed) for x, type in zip(found, types, strict=True)]
    return IntFormat(types[0].bits, signed), promoted


def _function(function: Formula, count: int, signed: bool = False) -> Handler:
    def lower(cx: Context, call: Call) -> Node:
        format, promoted = _promoted(cx, call, count, signed)
        result = function(format, *promoted)
        if call.type.scalar.bits > result.type.bits:
            result = result.resize(U64, signed=True)
        return demote(result, call.type).node

    return lower


def _with_overflow(function: Checked, signed: bool) -> Handler:
    def lower(cx: Context, call: Call) -> Data:
        format, (x, y) = _promoted(cx, call, 2, signed)
        result, overflow = function(format, x, y)
        return [demote(result, call.args[0].type).node, overflow.node]

    return lower


def _reduction(function: Formula, signed: bool = False) -> Handler:
    def lower(cx: Context, call: Call) -> Node:
        format = IntFormat(call.type.bits, signed)
        lanes = [promote(lane, *format) for lane in scalars(cx, call.args[0])]
        return demote(reduce(lambda x, y: function(format, x, y), lanes), call.type).node

    return lower


def _vote(combine: Callable[[Expr, Expr], Expr]) -> Handler:
    def lower(cx: Context, call: Call) -> Node:
        return reduce(combine, scalars(cx, call.args[0])).node

    return lower


_BY_SIGN: Final[dict[str, tuple[Formula, int]]] = {
    "air.abs.{}": (_abs, 1),
    "air.abs_diff.{}": (lambda f, x, y: _max(f, x, y) - _min(f, x, y), 2),
    "air.add_sat.{}": (_add_sat, 2),
    "air.sub_sat.{}": (_sub_sat, 2),
    "air.mad_sat.{}": (_mad_sat, 3),
    "air.hadd.{}": (lambda f, x, y: (x & y) + (x ^ y).shift_right(1, f.signed), 2),
    "air.rhadd.{}": (lambda f, x, y: (x | y) - (x ^ y).shift_right(1, f.signed), 2),
    "air.min.{}": (_min, 2),
    "air.max.{}": (_max, 2),
    "air.min3.{}": (lambda f, x, y, z: _min(f, _min(f, x, y), z), 3),
    "air.max3.{}": (lambda f, x, y, z: _max(f, _max(f, x, y), z), 3),
    "air.median3.{}": (lambda f, x, y, z: _max(f, _min(f, x, y), _min(f, _max(f, x, y), z)), 3),
    "air.clamp.{}": (lambda f, x, low, high: _min(f, _max(f, x, low), high), 3),
    "air.mul_hi.{}": (_mul_hi, 2),
    "air.mad_hi.{}": (lambda f, x, y, z: _mul_hi(f, x, y) + z, 3),
    "air.mul24.{}": (_mul24, 2),
    "air.mad24.{}": (lambda f, x, y, z: _mul24(f, x, y) + z, 3),
    "air.extract_bits.{}": (_extract_bits, 3),
    "llvm.{}min": (_min, 2),
    "llvm.{}max": (_max, 2),
    "llvm.{}cmp": (_compare, 2),
    "llvm.{}add.sat": (_add_sat, 2),
    "llvm.{}sub.sat": (_sub_sat, 2),
    "llvm.{}shl.sat": (_shl_sat, 2),
}
"""With the number of operands. The name takes `s` or `u`."""

_leading_zeros: Final = _function(lambda f, x: f.width - bits.bit_length(x), 1)
_trailing_zeros: Final = _function(lambda f, x: bits.lowest_bit(x).min(f.width), 1)
_count_ones: Final = _function(lambda f, x: bits.count_ones(x), 1)
_reverse: Final = _function(lambda f, x: bits.reverse(x) >> x.type.bits - f.width, 1)

HANDLERS: Final[dict[str, Handler]] = {
    "air.all": _vote(operator.and_),
    "air.any": _vote(operator.or_),
    "air.clz": _leading_zeros,
    "air.ctz": _trailing_zeros,
    "air.popcount": _count_ones,
    "air.reverse_bits": _reverse,
    "air.rotate": _function(lambda f, x, count: _funnel(f, x, x, count, left=True), 2),
    "air.insert_bits": _function(_insert_bits, 4),
    "llvm.abs": _function(_abs, 1, signed=True),
    "llvm.ctlz": _leading_zeros,
    "llvm.cttz": _trailing_zeros,
    "llvm.ctpop": _count_ones,
    "llvm.bitreverse": _reverse,
    "llvm.bswap": _function(_swap_bytes, 1),
    "llvm.fshl": _function(lambda f, x, y, count: _funnel(f, x, y, count, left=True), 3),
    "llvm.fshr": _function(lambda f, x, y, count: _funnel(f, x, y, count, left=False), 3),
    "llvm.vector.reduce.add": _reduction(lambda f, x, y: x + y),
    "llvm.vector.reduce.mul": _reduction(lambda f, x, y: x * y),
    "llvm.vector.reduce.and": _reduction(lambda f, x, y: x & y),
    "llvm.vector.reduce.or": _reduction(lambda f, x, y: x | y),
    "llvm.vector.reduce.xor": _reduction(lambda f, x, y: x ^ y),
    **{
        name.format(sign): _function(function, count, sign == "s")
        for name, (function, count) in _BY_SIGN.items()
        for sign in "su"
    },
    **{
        f"llvm.{sign}{name}.with.overflow": _with_overflow(checked, sign == "s")
        for name, checked in (("add", _add), ("sub", _subtract), ("mul", _multiply))
        for sign in "su"
    },
    **{
        f"llvm.vector.reduce.{sign}{name}": _reduction(choose, sign == "s")
        for name, choose in (("min", _min), ("max", _max))
        for sign in "su"
    },
}
