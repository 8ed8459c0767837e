"""Works out the value of an instruction whose operands are constants."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Sequence
from copy import copy
from typing import Final

from metal2vulkan.ir import ops
from metal2vulkan.ir.intrinsics.table import NORMALIZE_PREDICATE
from metal2vulkan.ir.ops import Instr, IntOp, Relation
from metal2vulkan.ir.types import BFLOAT, Kind, Type
from metal2vulkan.ir.values import Const, Value, bits_of, signed

_WRAPPING: Final[dict[IntOp, Callable[[int, int], int]]] = {
    IntOp.Add: operator.add,
    IntOp.Sub: operator.sub,
    IntOp.Mul: operator.mul,
    IntOp.And: operator.and_,
    IntOp.Or: operator.or_,
    IntOp.Xor: operator.xor,
}
_ON_POSITIVE: Final = _WRAPPING | {
    IntOp.Shl: operator.lshift,
    **dict.fromkeys((IntOp.LShr, IntOp.AShr), operator.rshift),
    **dict.fromkeys((IntOp.UDiv, IntOp.SDiv), operator.floordiv),
    **dict.fromkeys((IntOp.URem, IntOp.SRem), operator.mod),
}
_RELATIONS: Final[dict[Relation, Callable[[float, float], bool]]] = {
    Relation.Equal: operator.eq,
    Relation.NotEqual: operator.ne,
    Relation.Less: operator.lt,
    Relation.LessEqual: operator.le,
    Relation.Greater: operator.gt,
    Relation.GreaterEqual: operator.ge,
}


def evaluate(instr: Instr) -> Value | None:
    """The value of `instr` if its constant operands decide it, else None.

    It covers what branches and slots are computed from: scalar integers, comparisons, selects and
    the members of constants. What LLVM leaves undefined, such as a division by zero, stays.
    """
    args, type = instr.args, instr.type
    first, last = bits_of(args[0]), bits_of(args[-1])
    if isinstance(instr, ops.Select):
        return None if first is None else args[1 if first else 2]
    if isinstance(instr, ops.ExtractElement):
        vector = args[0]
        if isinstance(vector, Const) and last is not None and last < vector.type.count:
            return vector.member(last)
        return None
    if isinstance(instr, ops.ExtractValue):
        member = args[0]
        for index in instr.path:
            if not isinstance(member, Const):
                return None
            member = member.member(index)
        return member
    if type.kind is not Kind.Int:
        return None
    ones = (1 << type.bits) - 1
    if isinstance(instr, ops.IntBinary):
        absorbing = 0 if instr.op is IntOp.And else ones if instr.op is IntOp.Or else -1
        if absorbing in (first, last):
            return Const(type, absorbing)
    if first is None or last is None:
        return None
    result = _compute(instr, first, last)
    return None if result is None else Const(type, result & ones)


def evaluate_on(instr: Instr, args: list[Value]) -> Value | None:
    """As `evaluate`, if `instr` had these operands."""
    changed = copy(instr)
    changed.args = args
    return evaluate(changed)


def evaluate_each(
    instr: Instr, lefts: Sequence[int], rights: Sequence[int]
) -> Sequence[int] | None:
    """The results of an integer operation for many operands, or None if one is undefined. With one
    operand, `rights` is `lefts`."""
    ones = (1 << instr.type.bits) - 1
    is_positive = max(max(lefts), max(rights)) >> instr.args[0].type.bits - 1 == 0
    if is_positive and isinstance(instr, ops.Extend):
        return lefts
    if is_positive and isinstance(instr, ops.IntCompare):
        return list(map(int, map(_RELATIONS[instr.relation], lefts, rights)))
    if is_positive and isinstance(instr, ops.IntBinary):
        if None in (_compute(instr, 0, min(rights)), _compute(instr, 0, max(rights))):
            return None
        return [n & ones for n in map(_ON_POSITIVE[instr.op], lefts, rights)]
    if isinstance(instr, ops.Trunc):
        return [n & ones for n in lefts]
    results = [_compute(instr, a, b) for a, b in zip(lefts, rights, strict=True)]
    return None if None in results else [(n or 0) & ones for n in results]


def _compute(instr: Instr, a: int, b: int) -> int | None:
    """The result, not yet cut to its width. With one operand, `b` is `a`."""
    source = instr.args[0].type
    match instr:
        case ops.IntBinary():
            if instr.op.is_signed:
                a, b = signed(a, source.bits), signed(b, source.bits)
            return _binary(instr.op, a, b, source.bits)
        case ops.IntCompare():
            if instr.signed:
                a, b = signed(a, source.bits), signed(b, source.bits)
            return int(_RELATIONS[instr.relation](a, b))
        case ops.Extend(signed=True):
            return signed(a, source.bits)
        case ops.Extend() | ops.Trunc():
            return a
        case ops.FloatCompare(relation=Relation() as relation):
            x, y = _number(a, source), _number(b, source)
            return int(_RELATIONS[relation](x, y)) if x == x and y == y else None
        case ops.Call() if instr.callee.intrinsic.name == NORMALIZE_PREDICATE:
            return int(a != 0)
    return None


def _binary(op: IntOp, a: int, b: int, width: int) -> int | None:
    if op in _WRAPPING:
        return _WRAPPING[op](a, b)
    if op in (IntOp.Shl, IntOp.LShr, IntOp.AShr):
        if not 0 <= b < width:
            return None
        return a << b if op is IntOp.Shl else a >> b
    if not b:
        return None
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    return quotient if op in (IntOp.UDiv, IntOp.SDiv) else a - quotient * b


def _number(bits: int, type: Type) -> float:
    """The float that `bits` stand for. A single-precision denormal gives NaN, which stops the
    folding, so that the device decides whether it is zero."""
    if type is BFLOAT:
        bits, size = bits << 16, 4
    else:
        size = type.size
    if size == 4 and 0 < bits & 0x7FFFFFFF < 0x800000:
        return float("nan")
    number: float = struct.unpack({2: ">e", 4: ">f", 8: ">d"}[size], bits.to_bytes(size))[0]
    return number
