"""Arithmetic, comparisons and conversions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Final

from m2v_gates.reference.runtime.native import NativeSource
from m2v_gates.strict.decode.frames import CallFrame, Decode, Registers
from m2v_gates.strict.decode.index import Words
from m2v_gates.strict.machine import floats, integers, maths
from m2v_gates.strict.machine.floats import Order
from metal2vulkan.spirv.names import Decoration, Op

_DIRECT: Final[Mapping[int, NativeSource]] = {
    Op.SNegate: integers.negate,
    Op.IAdd: integers.add,
    Op.ISub: integers.subtract,
    Op.IMul: integers.multiply,
    Op.UDiv: integers.unsigned_divide,
    Op.SDiv: integers.signed_divide,
    Op.UMod: integers.unsigned_modulo,
    Op.SRem: integers.signed_remainder,
    Op.SMod: integers.signed_modulo,
    Op.ShiftLeftLogical: integers.shift_left,
    Op.ShiftRightLogical: integers.shift_logical,
    Op.ShiftRightArithmetic: integers.shift_arithmetic,
    Op.Not: integers.invert,
    Op.BitwiseAnd: integers.bit_and,
    Op.BitwiseOr: integers.bit_or,
    Op.BitwiseXor: integers.bit_xor,
    Op.BitCount: integers.count_bits,
    Op.BitReverse: integers.reverse_bits,
    Op.BitFieldSExtract: integers.signed_field,
    Op.BitFieldUExtract: integers.unsigned_field,
    Op.LogicalNot: integers.invert,
    Op.LogicalAnd: integers.bit_and,
    Op.LogicalOr: integers.bit_or,
    Op.LogicalEqual: integers.equal,
    Op.LogicalNotEqual: integers.not_equal,
    Op.IEqual: integers.equal,
    Op.INotEqual: integers.not_equal,
    Op.ULessThan: integers.unsigned_less,
    Op.ULessThanEqual: integers.unsigned_at_most,
    Op.SLessThan: integers.signed_less,
    Op.SLessThanEqual: integers.signed_at_most,
    Op.UConvert: integers.copy,
    Op.SConvert: integers.sign_extend,
    Op.FNegate: floats.negate,
    Op.FDiv: maths.divide,
    Op.IsNan: floats.is_nan,
    Op.IsInf: floats.is_infinite,
    Op.QuantizeToF16: floats.quantize,
    Op.ConvertFToS: floats.to_signed,
    Op.ConvertFToU: floats.to_unsigned,
    Op.ConvertSToF: floats.from_signed,
    Op.ConvertUToF: floats.from_unsigned,
}
_SWAPPED: Final[Mapping[int, NativeSource]] = {
    Op.UGreaterThan: integers.unsigned_less,
    Op.UGreaterThanEqual: integers.unsigned_at_most,
    Op.SGreaterThan: integers.signed_less,
    Op.SGreaterThanEqual: integers.signed_at_most,
}
_COMPARISONS: Final[Mapping[tuple[int, int], int]] = {
    (Op.FOrdEqual, Op.FUnordEqual): Order.Equal,
    (Op.FOrdNotEqual, Op.FUnordNotEqual): Order.Less | Order.Greater,
    (Op.FOrdLessThan, Op.FUnordLessThan): Order.Less,
    (Op.FOrdGreaterThan, Op.FUnordGreaterThan): Order.Greater,
    (Op.FOrdLessThanEqual, Op.FUnordLessThanEqual): Order.Less | Order.Equal,
    (Op.FOrdGreaterThanEqual, Op.FUnordGreaterThanEqual): Order.Greater | Order.Equal,
}


class FloatRows:
    """Adds the float operations of one instruction. Unless that is decorated `NoContraction`, the
    run may fuse its sums with the products that they take."""

    def __init__(self, frame: CallFrame, words: Words, width: int = 0) -> None:
        self._rows = frame.rows
        self.width = width or frame.types.layouts[words[0]].width
        is_exact = Decoration.NoContraction in frame.decorations.get(words[1], ())
        self._products = None if is_exact else frame.decoding.products

    def apply(self, operation: NativeSource, *operands: int) -> int:
        return self._rows.apply(operation, self.width, *operands)

    def real(self, value: float) -> int:
        return self._rows.real(value, self.width)

    def compare(self, a: int, b: int, holds: int) -> int:
        return self.apply(floats.compare, a, b, self._rows.constant(holds))

    def times(self, a: int, b: int) -> int:
        product = self.apply(floats.multiply, a, b)
        if self._products is not None:
            self._products[product] = a, b
        return product

    def plus(self, a: int, b: int) -> int:
        for product, term in (b, a), (a, b):
            if self._products and product in self._products:
                return self.apply(floats.contracted, *self._products[product], term)
        return self.apply(floats.add, a, b)

    def minus(self, a: int, b: int) -> int:
        if self._products and b in self._products:
            x, y = self._products[b]
            return self.apply(floats.contracted, self.apply(floats.negate, x), y, a)
        if self._products and a in self._products:
            return self.plus(a, self.apply(floats.negate, b))
        return self.apply(floats.subtract, a, b)

    def dot(self, a: Sequence[int], b: Sequence[int]) -> int:
        return reduce(self.plus, map(self.times, a, b))


def _direct(operation: NativeSource, frame: CallFrame, words: Words) -> None:
    frame.each(operation, words, words[2:])


def _swapped(operation: NativeSource, frame: CallFrame, words: Words) -> None:
    frame.each(operation, words, (words[3], words[2]))


def _compare(holds: int, frame: CallFrame, words: Words) -> None:
    rows = FloatRows(frame, words, frame.layout(words[2]).width)
    frame.define(words, [rows.compare(a, b, holds) for a, b in frame.columns(words[2:])])


def _plus(frame: CallFrame, words: Words) -> None:
    rows = FloatRows(frame, words)
    frame.define(words, [rows.plus(a, b) for a, b in frame.columns(words[2:])])


def _minus(frame: CallFrame, words: Words) -> None:
    rows = FloatRows(frame, words)
    frame.define(words, [rows.minus(a, b) for a, b in frame.columns(words[2:])])


def _times(frame: CallFrame, words: Words) -> None:
    rows = FloatRows(frame, words)
    frame.define(words, [rows.times(a, b) for a, b in frame.columns(words[2:])])


def _remainder(rounding: NativeSource, frame: CallFrame, words: Words) -> None:
    """By the formula from which Vulkan lets it inherit its error."""
    rows = FloatRows(frame, words)

    def remainder(x: int, y: int) -> int:
        return rows.minus(x, rows.times(y, rows.apply(rounding, rows.apply(maths.divide, x, y))))

    frame.define(words, [remainder(x, y) for x, y in frame.columns(words[2:])])


def chunks(registers: Registers, size: int) -> list[Registers]:
    return [registers[start : start + size] for start in range(0, len(registers), size)]


def _matrix_product(frame: CallFrame, words: Words, is_outer: bool = False) -> None:
    """Any product of vectors and matrices."""
    inner = 1 if is_outer else frame.layout(words[2]).length
    left, right = frame.value(words[2]), frame.value(words[3])
    left_rows = list(zip(*chunks(left, len(left) // inner), strict=True))
    dot = FloatRows(frame, words).dot
    frame.define(words, [dot(row, column) for column in chunks(right, inner) for row in left_rows])


def _resize(frame: CallFrame, words: Words) -> None:
    rows, width, to = frame.rows, frame.layout(words[2]).width, frame.types.layouts[words[0]].width
    values = frame.value(words[2])
    if mode := frame.decorations[words[1]].get(Decoration.FPRoundingMode):
        how = rows.constant(mode[0])
        frame.define(words, [rows.apply(floats.resize_by, width, x, how, to=to) for x in values])
    elif (width, to) == (32, 16):
        frame.define(words, [rows.apply(floats.narrow_to_half, width, x, to=64) for x in values])
    else:
        frame.each(
            floats.widen_half if (width, to) == (16, 32) else floats.resize, words, words[2:]
        )


def _select(frame: CallFrame, words: Words) -> None:
    apply = frame.rows.apply
    frame.define(words, [apply(integers.select, 64, *each) for each in frame.columns(words[2:])])


def _fold(operation: NativeSource, frame: CallFrame, words: Words) -> None:
    frame.define(words, [reduce(partial(frame.rows.apply, operation, 1), frame.value(words[2]))])


def _two_halves(low: NativeSource, high: NativeSource, frame: CallFrame, words: Words) -> None:
    width, pairs = frame.layout(words[2]).width, list(frame.columns(words[2:]))
    frame.define(words, [frame.rows.apply(op, width, *ab) for op in (low, high) for ab in pairs])


def _insert_field(frame: CallFrame, words: Words) -> None:
    apply = partial(frame.rows.apply, to=(width := frame.layout(words[2]).width))
    offset = frame.scalar(words[4])
    mask = apply(integers.field_mask, width, offset, frame.scalar(words[5]))
    frame.define(
        words,
        [
            apply(integers.blend, width, mask, apply(integers.shift_left, 64, new, offset), base)
            for base, new in frame.columns(words[2:4])
        ],
    )


ARITHMETIC: Final[Mapping[int, Decode]] = {
    **{opcode: partial(_direct, operation) for opcode, operation in _DIRECT.items()},
    **{opcode: partial(_swapped, operation) for opcode, operation in _SWAPPED.items()},
    **{
        opcode: partial(_compare, holds | Order.Unordered * is_unordered)
        for pair, holds in _COMPARISONS.items()
        for is_unordered, opcode in enumerate(pair)
    },
    Op.FAdd: _plus,
    Op.FSub: _minus,
    Op.FMul: _times,
    Op.VectorTimesScalar: _times,
    Op.MatrixTimesScalar: _times,
    Op.FRem: partial(_remainder, floats.truncate),
    Op.FMod: partial(_remainder, floats.floor),
    Op.Dot: _matrix_product,
    Op.VectorTimesMatrix: _matrix_product,
    Op.MatrixTimesVector: _matrix_product,
    Op.MatrixTimesMatrix: _matrix_product,
    Op.OuterProduct: partial(_matrix_product, is_outer=True),
    Op.FConvert: _resize,
    Op.Select: _select,
    Op.Any: partial(_fold, integers.bit_or),
    Op.All: partial(_fold, integers.bit_and),
    Op.IAddCarry: partial(_two_halves, integers.add, integers.carry),
    Op.ISubBorrow: partial(_two_halves, integers.subtract, integers.unsigned_less),
    Op.UMulExtended: partial(_two_halves, integers.multiply, integers.unsigned_high),
    Op.SMulExtended: partial(_two_halves, integers.multiply, integers.signed_high),
    Op.BitFieldInsert: _insert_field,
}
