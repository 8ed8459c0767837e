"""Nodes with operators, so that a formula reads as one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, TypeAlias, final

from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, F32, U32, UINT, Node, Number, Ty

Operand: TypeAlias = "Expr | Number"

FRACTION_BITS: Final = 23
FRACTION_MASK: Final = (1 << FRACTION_BITS) - 1
BIAS: Final = 127
MIN_NORMAL: Final = 2.0**-126


@final
class Expr:
    """A scalar or vector. Floats are never contracted, and integers are unsigned unless a method
    says otherwise. A Python number is a constant of the other operand's type."""

    __slots__ = ("b", "node", "type")

    def __init__(self, b: Builder, node: Node) -> None:
        self.b = b
        self.node = node
        self.type = node.type

    def like(self, value: Operand) -> Expr:
        return value if isinstance(value, Expr) else Expr(self.b, self.b.const(self.type, value))

    def _node(self, value: Operand) -> Node:
        return value.node if isinstance(value, Expr) else self.b.const(self.type, value)

    def op(self, op: int, *others: Operand, scalar: Ty | None = None) -> Expr:
        """The result has this value's type, or as many lanes of `scalar`."""
        ty = self.type.like(scalar) if scalar else self.type
        return Expr(self.b, self.b.op(op, ty, self.node, *map(self._node, others)))

    def ext(self, instruction: int, *others: Operand) -> Expr:
        return Expr(self.b, self.b.ext(instruction, self.type, self.node, *map(self._node, others)))

    def _arithmetic(self, on_floats: int, on_integers: int, other: Operand) -> Expr:
        if not self.type.is_float:
            return self.op(on_integers, other)
        result = self.op(on_floats, other)
        self.b.exact(result.node)
        return result

    def _compare(self, on_floats: int, on_integers: int, other: Operand) -> Expr:
        return self.op(on_floats if self.type.is_float else on_integers, other, scalar=BOOL)

    def _logic(self, on_bools: int, on_integers: int, other: Operand) -> Expr:
        return self.op(on_bools if self.type.bits == 1 else on_integers, other)

    def __add__(self, other: Operand) -> Expr:
        return self._arithmetic(Op.FAdd, Op.IAdd, other)

    def __sub__(self, other: Operand) -> Expr:
        return self._arithmetic(Op.FSub, Op.ISub, other)

    def __rsub__(self, other: Number) -> Expr:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Expr:
        return self._arithmetic(Op.FMul, Op.IMul, other)

    def __truediv__(self, other: Operand) -> Expr:
        """The device's own quotient: 2.5 ulp, for a divisor of up to 2^126."""
        return self._arithmetic(Op.FDiv, Op.UDiv, other)

    def __rtruediv__(self, other: Number) -> Expr:
        return self.like(other) / self

    def __neg__(self) -> Expr:
        return self.op(Op.FNegate if self.type.is_float else Op.SNegate)

    def __abs__(self) -> Expr:
        """The least integer stays as it is. NVIDIA's compiler takes `SAbs` to be never negative."""
        return self.ext(Glsl.FAbs) if self.type.is_float else self.ext(Glsl.SMax, -self)

    def __and__(self, other: Operand) -> Expr:
        return self._logic(Op.LogicalAnd, Op.BitwiseAnd, other)

    def __or__(self, other: Operand) -> Expr:
        return self._logic(Op.LogicalOr, Op.BitwiseOr, other)

    def __xor__(self, other: Operand) -> Expr:
        return self._logic(Op.LogicalNotEqual, Op.BitwiseXor, other)

    def __invert__(self) -> Expr:
        return self.op(Op.LogicalNot if self.type.bits == 1 else Op.Not)

    def __lshift__(self, count: Operand) -> Expr:
        return self.op(Op.ShiftLeftLogical, count) if count else self

    def __rshift__(self, count: Operand) -> Expr:
        return self.op(Op.ShiftRightLogical, count) if count else self

    def __lt__(self, other: Operand) -> Expr:
        return self._compare(Op.FOrdLessThan, Op.ULessThan, other)

    def __gt__(self, other: Operand) -> Expr:
        return self._compare(Op.FOrdGreaterThan, Op.UGreaterThan, other)

    def __ge__(self, other: Operand) -> Expr:
        return self._compare(Op.FOrdGreaterThanEqual, Op.UGreaterThanEqual, other)

    def eq(self, other: Operand) -> Expr:
        return self._compare(Op.FOrdEqual, Op.IEqual, other)

    def ne(self, other: Operand) -> Expr:
        return self._compare(Op.FUnordNotEqual, Op.INotEqual, other)

    def less(self, other: Operand, signed: bool) -> Expr:
        return self.op(Op.SLessThan if signed else Op.ULessThan, other, scalar=BOOL)

    def shift_right(self, count: Operand, signed: bool) -> Expr:
        return self.op(Op.ShiftRightArithmetic, count) if signed and count else self >> count

    def min(self, other: Operand) -> Expr:
        """The smaller value. Like `max` and `clamp`, it prefers a number to NaN."""
        return self.ext(Glsl.NMin if self.type.is_float else Glsl.UMin, other)

    def max(self, other: Operand) -> Expr:
        return self.ext(Glsl.NMax if self.type.is_float else Glsl.UMax, other)

    def clamp(self, low: Operand, high: Operand) -> Expr:
        """Keeps the value within the bounds. Integers count as signed."""
        return self.ext(Glsl.NClamp if self.type.is_float else Glsl.SClamp, low, high)

    def where(self, condition: Expr, value: Operand) -> Expr:
        """`value` where the condition holds, and this elsewhere."""
        return Expr(
            self.b, self.b.op(Op.Select, self.type, condition.node, self._node(value), self.node)
        )

    def number(self, scalar: Ty = U32) -> Expr:
        """A bool as 0 or 1."""
        return Expr(self.b, self.b.const(self.type.like(scalar), 0)).where(self, 1)

    def resize(self, scalar: Ty, signed: bool = False) -> Expr:
        return Expr(self.b, self.b.resize(self.node, scalar, signed))

    def bitcast(self, scalar: Ty) -> Expr:
        return Expr(self.b, self.b.bitcast(self.node, self.type.like(scalar)))

    def bits(self) -> Expr:
        return self.bitcast(UINT[self.type.bits])

    def to_float(self) -> Expr:
        """Converts a signed integer to a float."""
        return self.op(Op.ConvertSToF, scalar=F32)

    def to_int(self) -> Expr:
        """Converts a float that a signed 32-bit integer can hold."""
        return self.op(Op.ConvertFToS, scalar=U32)

    def negative(self) -> Expr:
        """Whether the top bit is set."""
        return self.bits().less(0, signed=True)

    def is_nan(self) -> Expr:
        return self.op(Op.IsNan, scalar=BOOL)

    def rint(self) -> Expr:
        return self.ext(Glsl.RoundEven)

    def mad(self, factor: Operand, term: Operand) -> Expr:
        """A product plus a term, rounded once or twice, as the device likes."""
        result = self.ext(Glsl.Fma, factor, term)
        self.b.exact(result.node)
        return result

    def polynomial(self, coefficients: Sequence[float]) -> Expr:
        """A polynomial at this value. The coefficients start at the constant term."""
        total = self.like(coefficients[-1])
        for coefficient in coefficients[-2::-1]:
            total = total.mad(self, coefficient)
        return total

    def times_sign(self, other: Expr) -> Expr:
        """Negated where the sign bit of `other` is set."""
        sign = other.bits() & 1 << self.type.bits - 1
        return (self.bits() ^ sign).bitcast(self.type.scalar)

    def head(self) -> Expr:
        """The first 12 bits of a float. The product of two such, or of what is left, is exact."""
        return (self.bits() & 0xFFFFF000).bitcast(F32)

    def extended(self, op: int, other: Operand) -> tuple[Expr, Expr]:
        """The low and the high half of an `Op.UMulExtended` or the like."""
        b, ty = self.b, self.type
        pair = b.op(op, b.module.type(Op.TypeStruct, ty, ty), self.node, self._node(other))
        low, high = (Expr(b, b.op(Op.CompositeExtract, ty, pair, half)) for half in (0, 1))
        return low, high

    def lanes(self) -> list[Expr]:
        return [Expr(self.b, lane) for lane in self.b.lanes(self.node)]


def vector(lanes: Sequence[Expr]) -> Expr:
    b = lanes[0].b
    return Expr(b, b.vector([lane.node for lane in lanes]))


def by_lane(function: Callable[..., Expr], *operands: Expr) -> Expr:
    """Applies a function to each lane in turn. One that branches can take only scalars."""
    return vector([function(*lanes) for lanes in zip(*map(Expr.lanes, operands), strict=True)])


def power_of_two(exponent: Expr) -> Expr:
    """2^exponent as a float, from -126 to 127."""
    return (exponent + BIAS << FRACTION_BITS).bitcast(F32)


def normalized(x: Expr) -> tuple[Expr, Expr]:
    """x * 2^n and n, where n is 24 for a denormal and else 0.

    The product is zero only where the device flushes. A function that took every denormal for zero
    would disagree with the comparison in `x > 0 ? x * log(x) : 0` on a device that keeps them.
    """
    is_tiny = abs(x) < MIN_NORMAL
    return x.where(is_tiny, x * 2.0**24), x.bits().like(0).where(is_tiny, 24)


def unpack(bits: Expr) -> tuple[Expr, Expr]:
    """The biased exponent and the 24-bit significand of a normal float."""
    return bits >> FRACTION_BITS & 0xFF, bits & FRACTION_MASK | 1 << FRACTION_BITS
