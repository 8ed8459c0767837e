"""Arithmetic on 64-bit integers that are held as two words."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr, power_of_two
from metal2vulkan.spv.nodes import F32, F64, U32, Constant, Ty


class WordPair(NamedTuple):
    low: Expr
    high: Expr


def _constant(word: Expr) -> int | None:
    return word.node.bits if isinstance(word.node, Constant) else None


def _sum(x: Expr, y: Expr) -> Expr:
    return Expr(x.b, x.b.add(x.node, y.node))


def _product(x: Expr, y: Expr) -> Expr:
    if 0 in (_constant(x), _constant(y)):
        return x.like(0)
    return Expr(x.b, x.b.mul(x.node, y.node))


def extended(word: Expr, signed: bool) -> WordPair:
    return WordPair(word, word.shift_right(31, signed=True) if signed else word.like(0))


def choose(condition: Expr, x: WordPair, y: WordPair) -> WordPair:
    return WordPair(y.low.where(condition, x.low), y.high.where(condition, x.high))


def bitwise(op: int, x: WordPair, y: WordPair) -> WordPair:
    def of_words(a: Expr, b: Expr) -> Expr:
        for known, other in ((a, b), (b, a)):
            if _constant(known) == 0:
                return known if op == Op.BitwiseAnd else other
        return a.op(op, b)

    return WordPair(of_words(x.low, y.low), of_words(x.high, y.high))


# The low word of a sum, a difference or a product is computed apart from its carry. Where the high
# word is not used, as in most addresses, one plain instruction is then all that is left.


def add(x: WordPair, y: WordPair) -> WordPair:
    high = _sum(x.high, y.high)
    if 0 not in (_constant(x.low), _constant(y.low)):
        high = _sum(high, x.low.extended(Op.IAddCarry, y.low)[1])
    return WordPair(_sum(x.low, y.low), high)


def subtract(x: WordPair, y: WordPair) -> WordPair:
    high = x.high if _constant(y.high) == 0 else x.high - y.high
    return WordPair(x.low - y.low, high - x.low.extended(Op.ISubBorrow, y.low)[1])


def negate(x: WordPair) -> WordPair:
    return subtract(extended(x.low.like(0), signed=False), x)


def multiply(x: WordPair, y: WordPair) -> WordPair:
    crossed = _sum(_product(x.low, y.high), _product(x.high, y.low))
    return WordPair(
        _product(x.low, y.low), _sum(x.low.extended(Op.UMulExtended, y.low)[1], crossed)
    )


def shift_left(x: WordPair, count: Expr) -> WordPair:
    if (n := _constant(count)) is not None:
        if n & 32:
            return WordPair(x.low.like(0), x.low << n % 32)
        return WordPair(x.low << n % 32, x.high << n % 32 | x.low >> -n % 32) if n % 32 else x
    near = _shift_left_in_word(x, count & 31)
    return choose((count & 32).ne(0), WordPair(x.low.like(0), near.low), near)


def _shift_left_in_word(x: WordPair, count: Expr) -> WordPair:
    """By less than 32. The bits that cross take two steps, since a shift by 32 is undefined."""
    return WordPair(x.low << count, x.high << count | x.low >> 1 >> (count ^ 31))


def shift_right(x: WordPair, count: Expr, signed: bool) -> WordPair:
    fill = extended(x.high, signed).high
    if (n := _constant(count)) is not None:
        high = x.high.shift_right(n % 32, signed)
        if n & 32:
            return WordPair(high, fill)
        return WordPair(x.low >> n % 32 | x.high << -n % 32, high) if n % 32 else x
    within = count & 31
    high = x.high.shift_right(within, signed)
    low = x.low >> within | x.high << 1 << (within ^ 31)
    return choose((count & 32).ne(0), WordPair(high, fill), WordPair(low, high))


def equal(x: WordPair, y: WordPair) -> Expr:
    return x.low.eq(y.low) & x.high.eq(y.high)


def less(x: WordPair, y: WordPair, signed: bool) -> Expr:
    return x.high.less(y.high, signed).where(x.high.eq(y.high), x.low < y.low)


def to_float(x: WordPair, scalar: Ty, signed: bool) -> Expr:
    """Rounds once, as the device rounds a word."""
    if signed:
        negative = x.high.negative()
        size = to_float(choose(negative, negate(x), x), scalar, signed=False)
        return size.where(negative, -size)
    low = x.low.op(Op.ConvertUToF, scalar=scalar)
    if scalar is F64:
        return x.high.op(Op.ConvertUToF, scalar=F64) * 2.0**32 + low
    # The top 32 bits, of which the last also stands for all that follow, round as the whole does.
    length = (x.high | 1).ext(Glsl.FindUMsb) + 1
    top = _shift_left_in_word(x, 32 - length)
    rounded = (top.high | top.low.min(1)).op(Op.ConvertUToF, scalar=F32)
    return low.where(x.high.ne(0), rounded * power_of_two(length))


def from_float(x: Expr, signed: bool) -> WordPair:
    """Of a float that fits. Every step is exact."""
    if signed:
        size = from_float(abs(x), signed=False)
        return choose(x < 0, negate(size), size)
    high = (x * 2.0**-32).op(Op.ConvertFToU, scalar=U32)
    rest = x - high.op(Op.ConvertUToF, scalar=x.type.scalar) * 2.0**32
    return WordPair(rest.op(Op.ConvertFToU, scalar=U32), high)
