"""Holds each 64-bit integer as two words, for a device without `shaderInt64`.

    %s = IAdd u64 %a, %b      ->      %s.low  = IAdd %a.low, %b.low
                                      %s.high = IAdd %a.high, %b.high, and the carry

Most 64-bit arithmetic ends up as one word. If nothing uses a high word, as in an offset into a
buffer, it is dead code. If a value provably fits in 32 bits, its high word is a zero or a sign, and
it is compared and converted as a word.

Divisions are gone by now: see `long_division`. An atomic on 64 bits has no form on words. A module
that has one is left alone, and is refused for the features that it then needs.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Final

from metal2vulkan.contract import high_word_id
from metal2vulkan.legalize.dead_code import ATOMICS
from metal2vulkan.legalize.ranges import Ranges
from metal2vulkan.legalize.types import pairs
from metal2vulkan.legalize.types.pairs import WordPair
from metal2vulkan.legalize.types.replacement import Parts, Replacement
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.bits import join, split
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import BOOL, U32, U64, Constant, Node, Ty, operands_of, vec

_ARITHMETIC: Final[dict[int, Callable[..., WordPair]]] = {
    Op.IAdd: pairs.add,
    Op.ISub: pairs.subtract,
    Op.IMul: pairs.multiply,
    Op.SNegate: pairs.negate,
    Op.Not: lambda x: WordPair(~x.low, ~x.high),
    **{op: partial(pairs.bitwise, op) for op in (Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor)},
}
_SHIFTS: Final[dict[int, Callable[[WordPair, Expr], WordPair]]] = {
    Op.ShiftLeftLogical: pairs.shift_left,
    Op.ShiftRightLogical: partial(pairs.shift_right, signed=False),
    Op.ShiftRightArithmetic: partial(pairs.shift_right, signed=True),
}
_ORDERINGS: Final = {
    Op.ULessThan: (False, False, False),
    Op.UGreaterThan: (False, True, False),
    Op.UGreaterThanEqual: (False, False, True),
    Op.ULessThanEqual: (False, True, True),
    Op.SLessThan: (True, False, False),
    Op.SGreaterThan: (True, True, False),
    Op.SGreaterThanEqual: (True, False, True),
    Op.SLessThanEqual: (True, True, True),
}
"""Each as `<`: whether it is signed, its operands are swapped, and its result is negated."""
_EXTREMES: Final[dict[object, tuple[bool, bool]]] = {
    Glsl.UMin: (False, False),
    Glsl.UMax: (False, True),
    Glsl.SMin: (True, False),
    Glsl.SMax: (True, True),
}
"""Whether each is signed, and whether it takes the greater."""


def replace_long_integers(module: ModuleTree, graph: FlowGraph, ranges: Ranges) -> None:
    atomics = (node for block in graph.blocks for node in block.nodes if node.op in ATOMICS)
    if not any(operands_of(node)[0].type.args[1] is U64 for node in atomics):
        _LongIntegers(module, graph, ranges).run()


class _LongIntegers(Replacement):
    feature = "shaderInt64"

    def __init__(self, module: ModuleTree, graph: FlowGraph, ranges: Ranges) -> None:
        super().__init__(module, graph, [U64])
        self.ranges = ranges

    def part_types(self, value: Node) -> Sequence[Ty]:
        return [U32] if self.ranges.fits(value, signed=False) else [U32, U32]

    def new_phis(self, phi: Node, block: BasicBlock) -> Parts:
        return self._with_high_word(super().new_phis(phi, block))

    def move(self, node: Node) -> Parts:
        parts = super().move(node)
        return self._with_high_word(parts) if self.is_replaced(node) else parts

    def _with_high_word(self, parts: Parts) -> Parts:
        return [*parts, self.b.bits(parts[0].type, 0)][:2]

    def constant(self, value: Constant) -> Parts:
        return [self.b.bits(value.type.like(U32), value.bits >> shift) for shift in (0, 32)]

    def specialization(self, spec_id: int, ty: Ty) -> Parts:
        return [self.declare_word(spec_id), self.declare_word(high_word_id(spec_id))]

    def cell(self, ty: Ty, unshared: bool) -> Ty:
        return vec(U32, 2 * ty.lanes)

    def to_cell(self, value: Node, cell: Ty) -> Node:
        return self.b.vector(self._words(value))

    def from_cell(self, loaded: Node, ty: Ty) -> Parts:
        return self._from_words(self.b.lanes(loaded))

    def _words(self, value: Node) -> list[Node]:
        """In the order in which they lie in memory."""
        lanes = zip(*map(self.b.lanes, self.parts(value)), strict=True)
        return [word for lane in lanes for word in lane]

    def _from_words(self, words: list[Node]) -> Parts:
        return [self.b.vector(words[0::2]), self.b.vector(words[1::2])]

    def _pair(self, value: Node) -> WordPair:
        return WordPair(*map(self.expr, self.parts(value)))

    def _low(self, value: Node) -> Expr:
        return self.expr(self.parts(value)[0])

    def _word_sign(self, *values: Node) -> bool | None:
        """Whether they are signed words; False if they are unsigned ones, and None if neither."""
        fitting = (s for s in (False, True) if all(self.ranges.fits(v, s) for v in values))
        return next(fitting, None)

    def compute(self, node: Node) -> Parts:
        if not self.is_replaced(node):
            return [self._other_result(node)]
        result = self._long_result(node)
        if (signed := self._word_sign(node)) is not None:
            result = pairs.extended(result.low, signed)
        return [word.node for word in result]

    def _long_result(self, node: Node) -> WordPair:
        op, operands = node.op, operands_of(node)
        if op in _ARITHMETIC:
            result = _ARITHMETIC[op](*map(self._pair, operands))
            if op == Op.IMul and self._word_sign(*operands):
                x, y = map(self._low, operands)
                return WordPair(result.low, x.extended(Op.SMulExtended, y)[1])
            return result
        if op in _SHIFTS:
            return _SHIFTS[op](self._pair(operands[0]), self._low(operands[1]).resize(U32))
        if op in (Op.UConvert, Op.SConvert):
            signed = op == Op.SConvert
            return pairs.extended(self._low(operands[0]).resize(U32, signed), signed)
        if op in (Op.ConvertFToU, Op.ConvertFToS):
            return pairs.from_float(self._low(operands[0]), op == Op.ConvertFToS)
        if op == Op.Bitcast:
            words = split(self.b, self.parts(operands[0])[0], U32)
            return WordPair(*map(self.expr, self._from_words(words)))
        if op == Op.ExtInst:
            return self._extreme(node, *map(self._pair, operands[1:]))
        raise self.refusal(node)

    def _extreme(self, node: Node, x: WordPair, *others: WordPair) -> WordPair:
        steps = (Glsl.SMax, Glsl.SMin) if node.args[1] == Glsl.SClamp else (node.args[1],)
        if steps[0] not in _EXTREMES:
            raise self.refusal(node)
        for step, y in zip(steps, others, strict=True):
            signed, greater = _EXTREMES[step]
            is_less = pairs.less(x, y, signed)
            x = pairs.choose(is_less, y, x) if greater else pairs.choose(is_less, x, y)
        return x

    def _other_result(self, node: Node) -> Node:
        """Of an instruction that takes 64-bit integers, and gives something else."""
        b, op, ty, operands = self.b, node.op, node.type, operands_of(node)
        if op in (Op.UConvert, Op.SConvert):
            return b.resize(self.parts(operands[0])[0], ty.scalar)
        if op == Op.Bitcast:
            return join(b, self._words(operands[0]), ty)
        if op == Op.ConvertUToPtr:
            return b.op(Op.Bitcast, ty, b.vector(self._words(operands[0])))
        if op in (Op.ConvertUToF, Op.ConvertSToF):
            return self._to_float(operands[0], ty.scalar, op == Op.ConvertSToF).node
        if ty.scalar is BOOL:
            return self._compare(op, *operands).node
        if op in _SHIFTS:
            return self.again(node, ty, lambda _, operand: self.parts(operand)[0])
        raise self.refusal(node)

    def _to_float(self, value: Node, scalar: Ty, signed: bool) -> Expr:
        word_sign = self._word_sign(value)
        if word_sign is None or (word_sign and not signed):
            return pairs.to_float(self._pair(value), scalar, signed)
        return self._low(value).op(Op.ConvertSToF if word_sign else Op.ConvertUToF, scalar=scalar)

    def _compare(self, op: int, left: Node, right: Node) -> Expr:
        word_sign, x, y = self._word_sign(left, right), self._pair(left), self._pair(right)
        if op in (Op.IEqual, Op.INotEqual):
            result = pairs.equal(x, y) if word_sign is None else x.low.eq(y.low)
            return ~result if op == Op.INotEqual else result
        signed, is_swapped, is_negated = _ORDERINGS[op]
        if is_swapped:
            x, y = y, x
        if word_sign is None:
            result = pairs.less(x, y, signed)
        else:  # Extending their signs keeps the unsigned order of two words as well.
            result = x.low.less(y.low, signed and word_sign)
        return ~result if is_negated else result
