"""Expressions over unknown values. Two that compute the same from the same are one object.

So a test that a caller has made is recognized when its callee makes it again.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from enum import Enum, auto
from functools import partial, reduce
from typing import Final, NamedTuple, final

from metal2vulkan.analysis.ranges.floats import float_order
from metal2vulkan.analysis.ranges.integers import integer_order
from metal2vulkan.analysis.ranges.sets import NumberOrder, Outcome
from metal2vulkan.ir import ops
from metal2vulkan.ir.intrinsics.rows import Effects, Family
from metal2vulkan.ir.intrinsics.table import NORMALIZE_PREDICATE
from metal2vulkan.ir.ops import FloatOp, Instr, IntOp, Relation
from metal2vulkan.ir.types import I1, Kind, Type
from metal2vulkan.ir.values import Const, Global, Value


class Operation(Enum):
    """What a term computes. The docstrings give its `detail`, where it has one."""

    Unknown = auto()
    Constant = auto()
    """Its bits."""
    Object = auto()
    """The address of a variable, which overlaps no other."""
    Offset = auto()
    """The bytes that are added to a pointer."""
    Index = auto()
    """A pointer plus an amount that is not constant."""
    Members = auto()
    """A vector, an array or a struct, with an operand for each member."""
    Member = auto()
    """The index of a member that is not known in another way."""
    Integer = auto()
    """An `IntOp`."""
    Float = auto()
    """A `FloatStep`."""
    Compare = auto()
    """A `Comparison`."""
    Convert = auto()
    """Whether the integer, be it the operand or the result, is signed."""
    Bitcast = auto()
    Negate = auto()
    Absolute = auto()
    Extreme = auto()
    """A `NumberOrder`, and whether it is the maximum."""
    Function = auto()
    """Of any other pure intrinsic: its name without prefix and suffixes, and its whole name."""


class FloatStep(NamedTuple):
    op: FloatOp
    approximate: bool
    part_of: str = ""
    """The intrinsic that it is a step of, which may round otherwise than the instruction."""


class Comparison(NamedTuple):
    order: NumberOrder
    holds: Outcome
    """The outcomes for which it is true."""
    may_ignore_nan: bool = False
    may_ignore_infinity: bool = False


@final
class ValueTerm:
    __slots__ = ("args", "detail", "operation", "type")

    def __init__(
        self,
        operation: Operation,
        type: Type,
        args: tuple[ValueTerm, ...] = (),
        detail: object = None,
    ) -> None:
        self.operation = operation
        self.type = type
        self.args = args
        self.detail = detail


def is_number(type: Type) -> bool:
    """Whether a term of this type has a set of values."""
    return type.kind in (Kind.Int, Kind.Float, Kind.BFloat) and not type.wide


def unknown(type: Type) -> ValueTerm:
    """A term that equals no other."""
    return ValueTerm(Operation.Unknown, type)


_MAX_MEMBERS: Final = 16
"""A value with more is not taken apart."""
_OUTCOMES: Final[dict[Relation | bool, Outcome]] = {
    Relation.Equal: Outcome.Equal,
    Relation.NotEqual: Outcome.Less | Outcome.Greater,
    Relation.Less: Outcome.Less,
    Relation.LessEqual: Outcome.Less | Outcome.Equal,
    Relation.Greater: Outcome.Greater,
    Relation.GreaterEqual: Outcome.Greater | Outcome.Equal,
    True: Outcome.Less | Outcome.Equal | Outcome.Greater,
    False: Outcome(0),
}
_PREFIX: Final = re.compile(r"^(?:air\.(?:fast_)?|llvm\.)")
_EXTREMES: Final = {
    **{name: (min, False) for name in ("min.u", "umin", "fmin", "minnum")},
    **{name: (max, False) for name in ("max.u", "umax", "fmax", "maxnum")},
    **{name: (min, True) for name in ("min.s", "smin")},
    **{name: (max, True) for name in ("max.s", "smax")},
}
"""By the name of an intrinsic without its prefix: what it takes, and whether that is signed."""
_CLAMPS: Final = {"clamp.u": False, "clamp.s": True, "clamp": False}
_REDUCTIONS: Final = {"air.all": IntOp.And, "air.any": IntOp.Or}
_PURE_FAMILIES: Final = (Family.Convert, Family.Integer, Family.Maths, Family.Pack)
_PURE_HINTS: Final = (NORMALIZE_PREDICATE, "llvm.expect", "llvm.expect.with.probability")
_PURE_CLASSES: Final = (
    *(ops.IntArithmetic, ops.FloatArithmetic, ops.Bitcast, ops.GetElementPtr),
    *(ops.ExtractElement, ops.InsertElement, ops.ShuffleVector, ops.ExtractValue, ops.InsertValue),
)


def is_pure(value: Value) -> bool:
    """Whether `TermTable.of_instruction` takes it."""
    if not isinstance(value, ops.Call):
        return isinstance(value, _PURE_CLASSES)
    intrinsic = value.callee.intrinsic
    is_listed = intrinsic.family in _PURE_FAMILIES or intrinsic.name in _PURE_HINTS
    return is_listed and intrinsic.effects == Effects()


class TermTable:
    """Makes terms, and gives the same one when it is asked again."""

    def __init__(self) -> None:
        self._known: dict[Hashable, ValueTerm] = {}

    def make(
        self, operation: Operation, type: Type, *args: ValueTerm, detail: Hashable = None
    ) -> ValueTerm:
        key = operation, type, args, detail
        if key not in self._known:
            self._known[key] = ValueTerm(operation, type, args, detail)
        return self._known[key]

    def constant(self, type: Type, bits: int) -> ValueTerm:
        return self.make(Operation.Constant, type, detail=bits)

    def of_value(self, value: Value) -> ValueTerm:
        """The term of a constant or a global. Any other value is unknown, and so is `undef`."""
        type = value.type
        if isinstance(value, Global):
            return self.make(Operation.Object, type, detail=value)
        if not isinstance(value, Const) or value.value is None:
            return unknown(type)
        if is_number(type) and isinstance(value.value, int):
            return self.constant(type, value.value & (1 << type.bits) - 1)
        if not _has_members(type):
            return unknown(type)
        members = (self.of_value(value.member(n)) for n in range(type.count))
        return self.make(Operation.Members, type, *members)

    def member(self, whole: ValueTerm, index: int) -> ValueTerm:
        if whole.operation is Operation.Members:
            return whole.args[index]
        return self.make(Operation.Member, whole.type.member(index)[0], whole, detail=index)

    def offset(self, pointer: ValueTerm, amount: int) -> ValueTerm:
        base, start = split_address(pointer)
        if not start + amount:
            return base
        return self.make(Operation.Offset, base.type, base, detail=start + amount)

    def of_instruction(self, instr: Instr, args: Sequence[ValueTerm]) -> ValueTerm:
        """The term of a pure instruction, from those of its operands."""
        type = instr.type
        match instr:
            case ops.GetElementPtr(scales=scales, offset=offset):
                if scales:
                    return ValueTerm(Operation.Index, type, (args[0],))
                return self.offset(args[0], offset)
            case ops.ExtractValue(path=path):
                return self._at(args[0], path)
            case ops.InsertValue(path=path):
                return self._replaced(args[0], path, args[1])
            case ops.ExtractElement() | ops.InsertElement():
                lane = args[-1].detail if args[-1].operation is Operation.Constant else None
                if not isinstance(lane, int) or lane >= args[0].type.count:
                    return unknown(type)
                if isinstance(instr, ops.ExtractElement):
                    return self.member(args[0], lane)
                return self._replaced(args[0], [lane], args[1])
            case ops.ShuffleVector(mask=mask) if _has_members(type):
                count = args[0].type.count
                picks = (divmod(n, count) for n in mask)
                lanes = (
                    self.member(args[a], n) if a >= 0 else unknown(type.scalar) for a, n in picks
                )
                return self.make(Operation.Members, type, *lanes)
            case ops.Call() if instr.callee.intrinsic.name in _REDUCTIONS:
                return self._reduction(_REDUCTIONS[instr.callee.intrinsic.name], args[0])
        if all(is_number(each.type) for each in args) and is_number(type):
            return self._scalar(instr, type, args)
        is_lanewise = not isinstance(instr, ops.Call) or instr.callee.intrinsic.elementwise
        types = [type, *(arg.type for arg in args)]
        if is_lanewise and all(_has_lanes(each, type.count) for each in types):
            lanes = (
                self._scalar(instr, type.scalar, [self.member(arg, n) for arg in args])
                for n in range(type.count)
            )
            return self.make(Operation.Members, type, *lanes)
        if isinstance(instr, ops.Call):
            return self.make(Operation.Function, type, *args, detail=("", instr.callee.symbol))
        return unknown(type)

    def _reduction(self, op: IntOp, vector: ValueTerm) -> ValueTerm:
        if not _has_members(vector.type):
            return vector if vector.type is I1 else unknown(I1)
        lanes = (self.member(vector, n) for n in range(vector.type.count))
        return reduce(partial(self.make, Operation.Integer, I1, detail=op), lanes)

    def _at(self, whole: ValueTerm, path: Sequence[int]) -> ValueTerm:
        return self._at(self.member(whole, path[0]), path[1:]) if path else whole

    def _replaced(self, whole: ValueTerm, path: Sequence[int], part: ValueTerm) -> ValueTerm:
        if not path:
            return part
        if not _has_members(whole.type):
            return unknown(whole.type)
        members = [self.member(whole, n) for n in range(whole.type.count)]
        members[path[0]] = self._replaced(members[path[0]], path[1:], part)
        return self.make(Operation.Members, whole.type, *members)

    def _scalar(self, instr: Instr, type: Type, args: Sequence[ValueTerm]) -> ValueTerm:
        """The term of an operation on numbers, or of one lane of it."""
        detail: Hashable = None
        match instr:
            case ops.IntBinary():
                operation, detail = Operation.Integer, instr.op
            case ops.FloatBinary():
                operation, detail = Operation.Float, FloatStep(instr.op, instr.may_approximate)
            case ops.IntCompare():
                order = integer_order(args[0].type.bits, instr.signed)
                operation, detail = Operation.Compare, Comparison(order, _OUTCOMES[instr.relation])
            case ops.FloatCompare():
                holds = Outcome(_OUTCOMES[instr.relation] + Outcome.Unordered * instr.if_unordered)
                flags = instr.may_ignore_nan, instr.may_ignore_infinity
                detail = Comparison(float_order(args[0].type), holds, *flags)
                operation = Operation.Compare
            case ops.Extend() | ops.IntToFloat() | ops.FloatToInt():
                operation, detail = Operation.Convert, instr.signed
            case ops.Trunc() | ops.FloatResize():
                operation, detail = Operation.Convert, False
            case ops.FNeg():
                operation = Operation.Negate
            case ops.Bitcast():
                operation = Operation.Bitcast
            case ops.Call():
                return self._intrinsic(instr, type, args)
            case _:
                return unknown(type)
        return self.make(operation, type, *args, detail=detail)

    def _intrinsic(self, call: ops.Call, type: Type, args: Sequence[ValueTerm]) -> ValueTerm:
        full_name = call.callee.intrinsic.name
        name = _PREFIX.sub("", full_name)
        if full_name == NORMALIZE_PREDICATE:
            test = Comparison(integer_order(args[0].type.bits, False), _OUTCOMES[Relation.NotEqual])
            zero = self.constant(args[0].type, 0)
            is_set = self.make(Operation.Compare, I1, args[0], zero, detail=test)
            return self.make(Operation.Convert, type, is_set, detail=False)
        if full_name in _PURE_HINTS:
            return args[0]
        if name in ("fabs", "abs", "abs.s"):
            return self.make(Operation.Absolute, type, args[0])
        if name in _EXTREMES:
            return self._extreme(*_EXTREMES[name], *args)
        if name == "saturate":
            one = float_order(type).rank_below(1.0)
            name, args = "clamp", [args[0], self.constant(type, 0), self.constant(type, one)]
        if name in _CLAMPS:
            raised = self._extreme(max, _CLAMPS[name], args[0], args[1])
            return self._extreme(min, _CLAMPS[name], raised, args[2])
        if name in ("fma", "fmuladd"):
            steps = [FloatStep(op, False, full_name) for op in (FloatOp.Mul, FloatOp.Add)]
            product = self.make(Operation.Float, type, *args[:2], detail=steps[0])
            return self.make(Operation.Float, type, product, args[2], detail=steps[1])
        if name.startswith("convert.") and not call.callee.modifiers and type is not I1:
            _, target, source = name.split(".")
            signed = (target if source == "f" else source) == "s"
            return self.make(Operation.Convert, type, *args, detail=signed)
        return self.make(Operation.Function, type, *args, detail=(name, call.callee.symbol))

    def _extreme(self, choose: Hashable, signed: bool, *args: ValueTerm) -> ValueTerm:
        type = args[0].type
        is_integer = type.kind is Kind.Int
        order = integer_order(type.bits, signed) if is_integer else float_order(type)
        return self.make(Operation.Extreme, type, *args, detail=(order, choose is max))


def _has_members(type: Type) -> bool:
    is_composite = type.kind in (Kind.Vector, Kind.Array, Kind.Struct)
    return is_composite and type.count <= type.scalars <= _MAX_MEMBERS


def _has_lanes(type: Type, count: int) -> bool:
    is_vector = type.kind is Kind.Vector and _has_members(type)
    return is_vector and type.count == count and is_number(type.scalar)


def split_address(pointer: ValueTerm) -> tuple[ValueTerm, int]:
    """A pointer as another and a constant number of bytes."""
    if pointer.operation is Operation.Offset and isinstance(pointer.detail, int):
        return pointer.args[0], pointer.detail
    return pointer, 0
