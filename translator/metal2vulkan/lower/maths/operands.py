"""Operands and results, between the way they are held and the way they are computed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import Instr
from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.values import held_as, leaves
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import U32, U64

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def unsupported(instr: Instr) -> UnsupportedError:
    """The refusal of one of LLVM's instructions for the types that it has."""
    operands = ", ".join(arg.type.name for arg in instr.args)
    cause = f"unsupported instruction {instr.opcode}"
    return UnsupportedError(cause, f"from ({operands}) to {instr.type}")


def operands(cx: Context, instr: Instr, count: int) -> list[Expr]:
    """The first `count` operands, which are scalars or short vectors."""
    return [Expr(cx.b, cx.node(arg)) for arg in instr.args[:count]]


def scalars(cx: Context, value: Value) -> list[Expr]:
    """The lanes of a vector of any length."""
    return [lane for node in leaves(cx.data(value)) for lane in Expr(cx.b, node).lanes()]


def promote(x: Expr, width: int, signed: bool) -> Expr:
    """An integer of `width` bits, extended to 32 or 64."""
    if width == 1:
        return -x.number() if signed else x.number()
    scalar = U32 if width <= 32 else U64
    if width == x.type.bits or not signed:
        return x.resize(scalar, signed)
    spare = scalar.bits - width
    return (x.resize(scalar) << spare).shift_right(spare, signed)


def demote(x: Expr, type: Type) -> Expr:
    """The low bits of `x`, as an integer of `type` is held."""
    width = type.scalar.bits
    if width == 1:
        return (x & 1).ne(0)
    x = x.resize(held_as(type.scalar))
    return x if width == x.type.bits else x & (1 << width) - 1


def limits(width: int, signed: bool) -> tuple[int, int]:
    """The least and the greatest integer."""
    return (-1 << width - 1, (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)
