"""Simdgroup and quad functions: reductions, prefixes, shuffles and votes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Final, TypeAlias

from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir.types import BFLOAT
from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.floats import narrow, widen
from metal2vulkan.lower.integers import as_number, cut
from metal2vulkan.lower.simd.lanes import Reduction
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Glsl, GroupOperation, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, U32, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_Function: TypeAlias = "Callable[[int, Context, Instr], Node]"
"""Takes the width first: 32 for `simd_*`, 4 for `quad_*`."""

_INFINITY: Final = float("inf")
_FLOAT_REDUCTIONS: Final = {
    "sum": (Op.GroupNonUniformFAdd, 0.0, Op.FAdd),
    "product": (Op.GroupNonUniformFMul, 1.0, Op.FMul),
    "min": (Op.GroupNonUniformFMin, _INFINITY, Glsl.NMin),
    "max": (Op.GroupNonUniformFMax, -_INFINITY, Glsl.NMax),
}
_INTEGER_REDUCTIONS: Final = {
    "sum": (Op.GroupNonUniformIAdd, 0, Op.IAdd),
    "product": (Op.GroupNonUniformIMul, 1, Op.IMul),
    "and": (Op.GroupNonUniformBitwiseAnd, -1, Op.BitwiseAnd),
    "or": (Op.GroupNonUniformBitwiseOr, 0, Op.BitwiseOr),
    "xor": (Op.GroupNonUniformBitwiseXor, 0, Op.BitwiseXor),
    "min": (Op.GroupNonUniformUMin, -1, Glsl.UMin),
    "max": (Op.GroupNonUniformUMax, 0, Glsl.UMax),
}


def _reduction(b: Builder, kind: str, ty: Ty, signed: bool) -> Reduction:
    group_op, identity, op = (_FLOAT_REDUCTIONS if ty.is_float else _INTEGER_REDUCTIONS)[kind]
    bits = b.const(ty, identity).bits
    if kind not in ("min", "max"):
        return Reduction(group_op, bits, partial(b.binary, op))
    if signed and not ty.is_float:
        bits ^= 1 << ty.bits - 1
        is_min = kind == "min"
        group_op = Op.GroupNonUniformSMin if is_min else Op.GroupNonUniformSMax
        op = Glsl.SMin if is_min else Glsl.SMax
    return Reduction(group_op, bits, partial(b.ext, op, ty))


def _reduce(kind: str, operation: int, width: int, cx: Context, instr: Instr) -> Node:
    b, scalar = cx.b, instr.type.scalar
    (value,) = cx.nodes(instr)
    if scalar is BFLOAT:
        value = widen(cx, value, scalar)
    elif scalar.bits == 1:
        value = as_number(b, value, 1, False)
    how = _reduction(b, kind, value.type, ".s." in instr.detail)
    result = cx.lanes.reduce(how, value, width, operation)
    if scalar is BFLOAT:
        return narrow(cx, result, scalar)
    return cut(b, result, 1, BOOL) if scalar.bits == 1 else result


def _place(cx: Context, width: Node | int) -> tuple[Node, Node]:
    """The first lane of this lane's group of `width`, a power of two, and its position in it."""
    b, lane = cx.b, cx.lanes.lane
    if width == SIMD_WIDTH:
        return b.u32(0), lane
    position = _wrap(b, lane, width)
    return b.binary(Op.ISub, lane, position), position


def _wrap(b: Builder, position: Node, width: Node | int) -> Node:
    return b.binary(
        Op.BitwiseAnd, position, width - 1 if isinstance(width, int) else b.add(width, -1)
    )


def _shuffle(op: int | None, wraps: bool, width: int, cx: Context, instr: Instr) -> Node:
    """From the lane that `op` makes of its own position and the operand. One that would come from
    outside the group keeps its own value."""
    b = cx.b
    value, operand = cx.nodes(instr)
    first, position = _place(cx, width)
    source = b.resize(operand, U32)
    if op is not None:
        source = b.binary(op, position, source)
    if wraps:
        source = _wrap(b, source, width)
    else:
        source = b.select(b.compare(Op.ULessThan, source, width), source, position)
    return cx.lanes.shuffle([value], b.add(first, source))[0]


def _shuffle_and_fill(op: int, width: int, cx: Context, instr: Instr) -> Node:
    b = cx.b
    value, filling, delta, *modulo = cx.nodes(instr)
    period: Node | int = b.resize(modulo[0], U32) if modulo else width
    first, position = _place(cx, period)
    source = b.binary(op, position, b.resize(delta, U32))
    inside, outside = cx.lanes.shuffle([value, filling], b.add(first, _wrap(b, source, period)))
    return b.select(b.compare(Op.ULessThan, source, period), inside, outside)


def _votes(cx: Context, condition: Node, width: int) -> Node:
    """One bit for each lane of this group."""
    b, bits = cx.b, cx.lanes.ballot(condition)
    if width == SIMD_WIDTH:
        return bits
    own = b.binary(Op.ShiftRightLogical, bits, _place(cx, width)[0])
    return b.binary(Op.BitwiseAnd, own, (1 << width) - 1)


def _ballot(width: int, cx: Context, instr: Instr) -> Node:
    """With no operand, the active lanes."""
    condition = cx.node(instr.args[0]) if instr.args else cx.b.bits(BOOL, 1)
    return cx.b.resize(_votes(cx, condition, width), held_as(instr.type))


def _any(width: int, cx: Context, instr: Instr) -> Node:
    return cx.b.compare(Op.INotEqual, _votes(cx, cx.node(instr.args[0]), width), 0)


def _all(width: int, cx: Context, instr: Instr) -> Node:
    against = cx.b.op(Op.LogicalNot, BOOL, cx.node(instr.args[0]))
    return cx.b.compare(Op.IEqual, _votes(cx, against, width), 0)


def _vote(needs_all: bool, width: int, cx: Context, instr: Instr) -> Node:
    """Of a ballot that the lane already holds."""
    b, lanes = cx.b, (1 << width) - 1
    bits = b.binary(Op.BitwiseAnd, b.resize(cx.node(instr.args[0]), U32), lanes)
    return b.compare(Op.IEqual, bits, lanes) if needs_all else b.compare(Op.INotEqual, bits, 0)


def _first_active(cx: Context, width: int) -> Node:
    position = cx.b.ext(Glsl.FindILsb, U32, _votes(cx, cx.b.bits(BOOL, 1), width))
    return cx.b.add(_place(cx, width)[0], position)


def _broadcast_first(width: int, cx: Context, instr: Instr) -> Node:
    lane = _first_active(cx, width)
    return cx.lanes.share(cx.nodes(instr))(0, lane)


def _is_first(width: int, cx: Context, instr: Instr) -> Node:
    return cx.b.compare(Op.IEqual, cx.lanes.lane, _first_active(cx, width))


_FUNCTIONS: Final[dict[str, _Function]] = {
    **{kind: partial(_reduce, kind, GroupOperation.Reduce) for kind in _INTEGER_REDUCTIONS},
    **{
        f"prefix_{name}_{kind}": partial(_reduce, kind, operation)
        for name, operation in (
            ("inclusive", GroupOperation.InclusiveScan),
            ("exclusive", GroupOperation.ExclusiveScan),
        )
        for kind in ("sum", "product")
    },
    "broadcast": partial(_shuffle, None, True),
    "shuffle": partial(_shuffle, None, True),
    "shuffle_xor": partial(_shuffle, Op.BitwiseXor, False),
    "shuffle_up": partial(_shuffle, Op.ISub, False),
    "shuffle_down": partial(_shuffle, Op.IAdd, False),
    "shuffle_rotate_up": partial(_shuffle, Op.ISub, True),
    "shuffle_rotate_down": partial(_shuffle, Op.IAdd, True),
    "shuffle_and_fill_up": partial(_shuffle_and_fill, Op.ISub),
    "shuffle_and_fill_down": partial(_shuffle_and_fill, Op.IAdd),
    "broadcast_first": _broadcast_first,
    "is_first": _is_first,
    "ballot": _ballot,
    "active_threads_mask": _ballot,
    "any": _any,
    "all": _all,
    "vote_any": partial(_vote, False),
    "vote_all": partial(_vote, True),
}

TABLE: Final[dict[str, Handler]] = {
    f"air.{group}_{name}": partial(function, width)
    for group, width in (("simd", SIMD_WIDTH), ("quad", 4))
    for name, function in _FUNCTIONS.items()
} | {"air.get_simdgroup_size": lambda cx, instr: cx.b.bits(held_as(instr.type), SIMD_WIDTH)}
