"""Simdgroup and quad functions: reductions, prefixes, shuffles and votes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf, nan
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias

from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import BFLOAT
from metal2vulkan.lower.floats import narrow, widen
from metal2vulkan.lower.integers import as_number, cut
from metal2vulkan.lower.maths.operands import limits
from metal2vulkan.lower.simd.lanes import Lanes, Reduction
from metal2vulkan.lower.simd.quads import QUAD_WIDTH, QuadLanes
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Glsl, GroupOperation, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import BOOL, U32, Constant, Node, Number, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_GroupHandler: TypeAlias = "Callable[[int, Context, Call], Node]"
"""Takes the width first: 32 for `simd_*`, 4 for `quad_*`."""


class _Combiner(NamedTuple):
    """What a reduction does to one kind of number."""

    group_op: int
    identity: Callable[[Ty], Number]
    op: int
    """The same on two values."""
    is_glsl: bool = False
    """Whether `op` is an instruction of GLSL.std.450."""


_ON_FLOATS: Final = {
    "sum": _Combiner(Op.GroupNonUniformFAdd, lambda ty: 0, Op.FAdd),
    "product": _Combiner(Op.GroupNonUniformFMul, lambda ty: 1, Op.FMul),
    "min": _Combiner(Op.GroupNonUniformFMin, lambda ty: inf, Glsl.NMin, True),
    "max": _Combiner(Op.GroupNonUniformFMax, lambda ty: -inf, Glsl.NMax, True),
}
_ON_INTEGERS: Final = {
    "sum": _Combiner(Op.GroupNonUniformIAdd, lambda ty: 0, Op.IAdd),
    "product": _Combiner(Op.GroupNonUniformIMul, lambda ty: 1, Op.IMul),
    "and": _Combiner(Op.GroupNonUniformBitwiseAnd, lambda ty: -1, Op.BitwiseAnd),
    "or": _Combiner(Op.GroupNonUniformBitwiseOr, lambda ty: 0, Op.BitwiseOr),
    "xor": _Combiner(Op.GroupNonUniformBitwiseXor, lambda ty: 0, Op.BitwiseXor),
    "min.u": _Combiner(Op.GroupNonUniformUMin, lambda ty: -1, Glsl.UMin, True),
    "max.u": _Combiner(Op.GroupNonUniformUMax, lambda ty: 0, Glsl.UMax, True),
    "min.s": _Combiner(
        Op.GroupNonUniformSMin, lambda ty: limits(ty.bits, True)[1], Glsl.SMin, True
    ),
    "max.s": _Combiner(
        Op.GroupNonUniformSMax, lambda ty: limits(ty.bits, True)[0], Glsl.SMax, True
    ),
}


def _reduction(b: Builder, kind: str, ty: Ty) -> Reduction:
    group_op, identity, op, is_glsl = (_ON_FLOATS if ty.is_float else _ON_INTEGERS)[kind]
    combine = partial(b.ext, op, ty) if is_glsl else partial(b.binary, op)
    return Reduction(group_op, b.const(ty, identity(ty)).bits, combine)


def _reduce(kind: str, operation: int, width: int, cx: Context, call: Call) -> Node:
    b, scalar, lanes = cx.b, call.type.scalar, cx.lanes.for_width(width)
    (value,) = cx.nodes(call)
    if scalar is BFLOAT:
        value = widen(cx, value, scalar)
    elif scalar.bits == 1:
        value = as_number(b, value, 1, False)
    how = _reduction(b, kind, value.type)
    if kind in ("min", "max") and value.type.is_float and not cx.fast_math:
        # SPIR-V passes over a NaN, but NVIDIA's clustered reductions do not.
        number = b.select(Expr(b, value).is_nan().node, b.bits(value.type, how.identity), value)
        result = lanes.reduce(how, number, width, operation)
        result = b.select(_has_number(cx, value, width), result, nan)
    else:
        result = lanes.reduce(how, value, width, operation)
    if scalar is BFLOAT:
        return narrow(cx, result, scalar)
    return cut(b, result, 1, BOOL) if scalar.bits == 1 else result


def _has_number(cx: Context, value: Node, width: int) -> Node:
    """Whether any lane of the group holds something other than NaN. If none does, SPIR-V leaves
    their minimum and maximum undefined."""
    b = cx.b
    is_number = b.op(Op.LogicalNot, value.type.like(BOOL), Expr(b, value).is_nan().node)
    votes = [_votes(cx, component, width) for component in b.lanes(is_number)]
    return b.compare(Op.INotEqual, b.vector(votes), 0)


def _group_and_position(lanes: Lanes, width: Node | int) -> tuple[Node, Node]:
    """The first lane of this lane's group of `width`, a power of two, and its position in it."""
    b, lane = lanes.b, lanes.lane
    if width == lanes.width:
        return b.u32(0), lane
    position = _wrap(b, lane, width)
    return b.binary(Op.ISub, lane, position), position


def _wrap(b: Builder, position: Node, width: Node | int) -> Node:
    return b.binary(
        Op.BitwiseAnd, position, width - 1 if isinstance(width, int) else b.add(width, -1)
    )


def _shuffle(op: int | None, wraps: bool, width: int, cx: Context, call: Call) -> Node:
    """Reads the lane at `op(own position, operand)`, or at the operand if there is no `op`. A
    position outside the group wraps round, or else gives the lane its own value."""
    b, lanes = cx.b, cx.lanes.for_width(width)
    value, operand = cx.nodes(call)
    first, position = _group_and_position(lanes, width)
    source = b.resize(operand, U32)
    if isinstance(lanes, QuadLanes) and isinstance(source, Constant) and source.bits < width:
        if op is None:
            return lanes.shuffle([value], source)[0]
        if op == Op.BitwiseXor and source.bits:
            return lanes.swap(value, source.bits)
    if op is not None:
        source = b.binary(op, position, source)
    if wraps:
        source = _wrap(b, source, width)
    else:
        source = b.select(b.compare(Op.ULessThan, source, width), source, position)
    return lanes.shuffle([value], b.add(first, source))[0]


def _shuffle_and_fill(op: int, width: int, cx: Context, call: Call) -> Node:
    b, lanes = cx.b, cx.lanes.for_width(width)
    value, filling, delta, *modulo = cx.nodes(call)
    period: Node | int = b.resize(modulo[0], U32) if modulo else width
    first, position = _group_and_position(lanes, period)
    source = b.binary(op, position, b.resize(delta, U32))
    inside, outside = lanes.shuffle([value, filling], b.add(first, _wrap(b, source, period)))
    return b.select(b.compare(Op.ULessThan, source, period), inside, outside)


def _votes(cx: Context, condition: Node, width: int) -> Node:
    """One bit for each lane of this group."""
    b, lanes = cx.b, cx.lanes.for_width(width)
    bits = lanes.ballot(condition)
    if width == lanes.width:
        return bits
    own = b.binary(Op.ShiftRightLogical, bits, _group_and_position(lanes, width)[0])
    return b.binary(Op.BitwiseAnd, own, (1 << width) - 1)


def _ballot(width: int, cx: Context, call: Call) -> Node:
    """A bit for each lane in which the operand holds. With no operand, for each active lane."""
    condition = cx.node(call.args[0]) if call.args else cx.b.bits(BOOL, 1)
    return cx.b.resize(_votes(cx, condition, width), held_as(call.type))


def _any(width: int, cx: Context, call: Call) -> Node:
    return cx.b.compare(Op.INotEqual, _votes(cx, cx.node(call.args[0]), width), 0)


def _all(width: int, cx: Context, call: Call) -> Node:
    against = cx.b.op(Op.LogicalNot, BOOL, cx.node(call.args[0]))
    return cx.b.compare(Op.IEqual, _votes(cx, against, width), 0)


def _vote(needs_all: bool, width: int, cx: Context, call: Call) -> Node:
    """Whether any or all bits are set, of a ballot that the lane already holds."""
    b, lanes = cx.b, (1 << width) - 1
    bits = b.binary(Op.BitwiseAnd, b.resize(cx.node(call.args[0]), U32), lanes)
    return b.compare(Op.IEqual, bits, lanes) if needs_all else b.compare(Op.INotEqual, bits, 0)


def _first_active(cx: Context, width: int) -> Node:
    position = cx.b.ext(Glsl.FindILsb, U32, _votes(cx, cx.b.bits(BOOL, 1), width))
    return cx.b.add(_group_and_position(cx.lanes.for_width(width), width)[0], position)


def _broadcast_first(width: int, cx: Context, call: Call) -> Node:
    lane = _first_active(cx, width)
    return cx.lanes.for_width(width).share(cx.nodes(call))(0, lane)


def _is_first(width: int, cx: Context, call: Call) -> Node:
    return cx.b.compare(Op.IEqual, cx.lanes.for_width(width).lane, _first_active(cx, width))


_FUNCTIONS: Final[dict[str, _GroupHandler]] = {
    **{kind: partial(_reduce, kind, GroupOperation.Reduce) for kind in _ON_FLOATS | _ON_INTEGERS},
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

HANDLERS: Final[dict[str, Handler]] = {
    f"air.{group}_{name}": partial(function, width)
    for group, width in (("simd", SIMD_WIDTH), ("quad", QUAD_WIDTH))
    for name, function in _FUNCTIONS.items()
} | {"air.get_simdgroup_size": lambda cx, call: cx.b.bits(held_as(call.type), SIMD_WIDTH)}
