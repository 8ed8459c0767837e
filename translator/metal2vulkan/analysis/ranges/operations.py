"""The values of a term from those of its operands, and of an operand from those of the term."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Final

from metal2vulkan.analysis.ranges import floats, integers
from metal2vulkan.analysis.ranges.floats import FloatOrder, float_order
from metal2vulkan.analysis.ranges.sets import NumberOrder, ValueSet, everything, of_spans, with_bits
from metal2vulkan.analysis.ranges.terms import FloatStep, Operation, ValueTerm
from metal2vulkan.ir.ops import IntOp
from metal2vulkan.ir.types import Kind

_ROUNDINGS: Final[dict[object, tuple[Callable[[float], int], Callable[[float], int]]]] = {
    "floor": (math.floor, math.floor),
    "ceil": (math.ceil, math.ceil),
    "trunc": (math.trunc, math.trunc),
    "rint": (round, round),
    "round": (math.floor, math.ceil),
}
"""The least and the greatest result of each function that gives a whole number."""
_COUNTS: Final = ("popcount", "ctpop", "clz", "ctz", "ctlz", "cttz")


def result_values(term: ValueTerm, operands: Sequence[ValueSet]) -> ValueSet:
    """The values of a term that is no comparison, if its operands have these. None is empty."""
    type, a, b = term.type, operands[0], operands[-1]
    is_integer = type.kind is Kind.Int
    match term.operation, term.detail:
        case Operation.Integer, IntOp() as op:
            return integers.binary(op, a, b)
        case Operation.Float, FloatStep() as step:
            return floats.binary(step.op, float_order(type), a, b, step.approximate)
        case Operation.Convert, bool(signed):
            return _converted(term, a, signed)
        case Operation.Bitcast, _:
            return a
        case Operation.Negate, _:
            return floats.negate(float_order(type), a)
        case Operation.Absolute, _:
            return integers.absolute(a) if is_integer else floats.absolute(float_order(type), a)
        case Operation.Extreme, (NumberOrder() as order, is_maximum):
            return _extreme(order, max if is_maximum else min, a, b)
        case Operation.Function, (name, _) if name in _ROUNDINGS:
            return floats.to_whole(float_order(type), a, *_ROUNDINGS[name])
        case Operation.Function, ("fract", _):
            return floats.fraction(float_order(type), a)
        case Operation.Function, (name, _) if name in _COUNTS:
            return integers.count_bits(a)
    return everything(type.bits)


def _converted(term: ValueTerm, a: ValueSet, signed: bool) -> ValueSet:
    source, target = term.args[0].type, term.type
    if source.kind is Kind.Int:
        if target.kind is Kind.Int:
            return integers.resize(a, target.bits, signed)
        return floats.from_integer(float_order(target), a, signed)
    if target.kind is not Kind.Int:
        return floats.resize(float_order(source), float_order(target), a)
    if target.bits == 1:
        return everything(1)
    return floats.to_integer(float_order(source), a, target.bits, signed)


def _extreme(
    order: NumberOrder, choose: Callable[[int, int], int], a: ValueSet, b: ValueSet
) -> ValueSet:
    """The values of a minimum or a maximum, which ignores an operand that is NaN."""
    lefts, rights = order.ranks(a), order.ranks(b)
    ranks = integers.corners(choose, lefts, rights)
    if not isinstance(order, FloatOrder):
        return order.patterns(ranks)
    ranks += [*lefts] * order.has_nan(b) + [*rights] * order.has_nan(a)
    return order.results(ranks, order.has_nan(a) and order.has_nan(b))


def operand_values(
    term: ValueTerm, result: ValueSet, operands: Sequence[ValueSet]
) -> Iterator[tuple[ValueTerm, ValueSet]]:
    """Operands of a term that is no comparison, each with the values that can give `result`."""
    first, source = term.args[0], term.args[0].type
    is_integer = term.type.kind is Kind.Int
    match term.operation, term.detail:
        case Operation.Integer, IntOp() as op:
            yield from _integer_operands(op, term, result, *operands)
        case Operation.Bitcast, _:
            yield first, result
        case Operation.Convert, bool(signed) if is_integer and source.kind is Kind.Int:
            if source.bits > result.width:
                yield first, with_bits(source.bits, result.mask, result.bits)
            else:
                reached = integers.resize(operands[0], result.width, signed).intersection(result)
                yield first, integers.resize(reached, source.bits, False)
        case Operation.Absolute, _ if is_integer:
            negated = [(-high, -low) for low, high in result.spans]
            yield first, of_spans(result.width, [*result.spans, *negated])
        case Operation.Absolute | Operation.Negate, _:
            may_keep_sign = term.operation is Operation.Absolute
            yield first, floats.before_sign_change(float_order(source), result, may_keep_sign)


def _integer_operands(
    op: IntOp, term: ValueTerm, result: ValueSet, a: ValueSet, b: ValueSet
) -> Iterator[tuple[ValueTerm, ValueSet]]:
    left, right = term.args
    if op is IntOp.Sub:
        yield left, integers.add(result, b)
        yield right, integers.subtract(a, result)
    elif op is IntOp.LShr and b.only is not None and b.only < b.width:
        yield left, integers.before_shift_right(result, b.only)
    elif op is IntOp.URem and b.only and not b.only & b.only - 1:
        yield left, integers.before_masking(result, b.only - 1)
    for operand, other in (left, b), (right, a):
        if op is IntOp.Add:
            yield operand, integers.subtract(result, other)
        elif op is IntOp.Xor:
            yield operand, integers.xor(result, other)
        elif op is IntOp.And and other.only is not None:
            yield operand, integers.before_masking(result, other.only)
        elif op is IntOp.Or:  # No operand has a bit that the result lacks.
            yield operand, with_bits(result.width, result.mask & ~result.bits, 0)
