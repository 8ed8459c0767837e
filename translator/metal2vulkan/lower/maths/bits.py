"""Bit operations on 32 or 64 bits. Vulkan has its own for 32 only. Counts come as 32 bits."""

from __future__ import annotations

from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import U32, U64


def _halves(x: Expr) -> tuple[Expr, Expr]:
    return x.resize(U32), (x >> 32).resize(U32)


def bit_length(x: Expr) -> Expr:
    if x.type.bits == 32:
        return x.ext(Glsl.FindUMsb) + 1
    low, high = _halves(x)
    return bit_length(low).where(high.ne(0), bit_length(high) + 32)


def lowest_bit(x: Expr) -> Expr:
    """The index of the lowest set bit, or all ones."""
    if x.type.bits == 32:
        return x.ext(Glsl.FindILsb)
    low, high = _halves(x)
    return lowest_bit(low).min(lowest_bit(high) | 32)


def count_ones(x: Expr) -> Expr:
    if x.type.bits == 32:
        return x.op(Op.BitCount)
    low, high = _halves(x)
    return count_ones(low) + count_ones(high)


def reverse(x: Expr) -> Expr:
    if x.type.bits == 32:
        return x.op(Op.BitReverse)
    low, high = _halves(x)
    return reverse(low).resize(U64) << 32 | reverse(high).resize(U64)


def full_product(x: Expr, y: Expr, signed: bool) -> tuple[Expr, Expr]:
    """The low and the high half of a product of twice the width."""
    if x.type.bits == 32:
        return x.extended(Op.SMulExtended if signed else Op.UMulExtended, y)
    mask = 0xFFFFFFFF
    x0, x1, y0, y1 = x & mask, x >> 32, y & mask, y >> 32
    middle = x1 * y0 + (x0 * y0 >> 32)
    high = x1 * y1 + (middle >> 32) + (x0 * y1 + (middle & mask) >> 32)
    if signed:
        high = high - (x.shift_right(63, signed) & y) - (y.shift_right(63, signed) & x)
    return x * y, high
