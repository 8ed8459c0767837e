"""Holds 8- and 16-bit integers in words, for a device without `shaderInt8` or `shaderInt16`.

    %s = IAdd u8 %a, %b                %s = BitwiseAnd (IAdd u32 %a, %b), 255
    %c = SLessThan %s, %a      ->      %c = SLessThan (%s << 24 >> 24), (%a << 24 >> 24)

The upper bits of the word are always zero. So an instruction that may set them is followed by a
mask, and one that reads a sign first extends it.

A device may have 8- or 16-bit storage without the arithmetic. A buffer then keeps its narrow cells,
whose values are only loaded, converted and stored.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Final

from metal2vulkan.legalize.types.replacement import Parts, Replacement
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.bits import join, split
from metal2vulkan.spv.expr import Expr, vector
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F16, U32, Constant, Node, Ty, operands_of, vec

_UNSIGNED: Final = frozenset(
    (
        *(Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor, Op.ShiftRightLogical, Op.UDiv, Op.UMod),
        *(Op.IEqual, Op.INotEqual, Op.ConvertUToF),
        *(Op.ULessThan, Op.ULessThanEqual, Op.UGreaterThan, Op.UGreaterThanEqual),
    )
)
"""These work on the words as they are, and leave the upper bits zero."""
_WRAPPING: Final = frozenset(
    (
        *(Op.IAdd, Op.ISub, Op.IMul, Op.SNegate, Op.Not, Op.ShiftLeftLogical),
        *(Op.ConvertFToU, Op.ConvertFToS),
    )
)
"""These work on the words as they are, and need a mask."""
_SIGNED: Final = frozenset(
    (
        *(Op.SDiv, Op.ShiftRightArithmetic, Op.ConvertSToF),
        *(Op.SLessThan, Op.SLessThanEqual, Op.SGreaterThan, Op.SGreaterThanEqual),
    )
)
_LIKE: Final[dict[object, int]] = {
    Glsl.UMin: Op.UDiv,
    Glsl.UMax: Op.UDiv,
    Glsl.SMin: Op.SDiv,
    Glsl.SMax: Op.SDiv,
    Glsl.SClamp: Op.SDiv,
}
"""For each instruction of GLSL.std.450 on integers, one above that is treated as it must be."""


def replace_short_integers(module: ModuleTree, graph: FlowGraph, scalars: list[Ty]) -> None:
    _ShortIntegers(module, graph, scalars).run()
    module.only_stored.update(scalars)


class _ShortIntegers(Replacement):
    feature = "shaderInt8 and shaderInt16"

    def part_types(self, value: Node) -> Sequence[Ty]:
        return [U32]

    def constant(self, value: Constant) -> Parts:
        return [self.b.bits(value.type.like(U32), value.bits)]

    def specialization(self, spec_id: int, ty: Ty) -> Parts:
        return [self._cut(self.declare_word(spec_id), ty)]

    def cell(self, ty: Ty, unshared: bool) -> Ty:
        return ty.like(U32) if unshared else ty

    def to_cell(self, value: Node, cell: Ty) -> Node:
        """Storage alone allows no narrow constant, so even one of those is converted."""
        (word,) = self.parts(value)
        return word if word.type is cell else self.b.op(Op.UConvert, cell, word)

    def from_cell(self, loaded: Node, ty: Ty) -> Parts:
        return [self.b.resize(loaded, U32)]

    def _cut(self, word: Node, ty: Ty) -> Node:
        mask = (1 << ty.bits) - 1
        if isinstance(word, Constant):
            return self.b.bits(word.type, word.bits & mask)
        return self.b.binary(Op.BitwiseAnd, word, mask)

    def _operand(self, value: Node, signed: bool) -> Node:
        (word,) = self.parts(value)
        if not (signed and self.is_replaced(value)):
            return word
        if isinstance(value, Constant):
            return self.b.resize(value, U32, signed=True)
        spare = U32.bits - value.type.bits
        return (self.expr(word) << spare).shift_right(spare, signed=True).node

    def compute(self, node: Node) -> Parts:
        if node.op == Op.Bitcast:
            return [self._bitcast(operands_of(node)[0], node.type)]
        if node.op in (Op.UConvert, Op.SConvert):
            return [self._resize(operands_of(node)[0], node.type, node.op == Op.SConvert)]
        op = _LIKE.get(node.args[1]) if node.op == Op.ExtInst else node.op
        if not (op in _UNSIGNED or op in _WRAPPING or op in _SIGNED):
            raise self.refusal(node)
        count = 1 if op == Op.ShiftRightArithmetic else None  # It has no sign.
        ty = node.type.like(U32) if self.is_replaced(node) else node.type
        result = self.again(node, ty, lambda n, x: self._operand(x, op in _SIGNED and n != count))
        return [result if ty is node.type or op in _UNSIGNED else self._cut(result, node.type)]

    def _resize(self, source: Node, ty: Ty, signed: bool) -> Node:
        grows = source.type.bits < ty.bits
        value = self._operand(source, signed and grows)
        if ty.scalar not in self.scalars:
            return self.b.resize(value, ty.scalar, signed)
        word = self.b.resize(value, U32, signed)
        return word if grows and not signed else self._cut(word, ty)

    def _bitcast(self, source: Node, ty: Ty) -> Node:
        """Takes the source apart into words of up to 32 bits each, and regroups their bits."""
        have, want = min(source.type.bits, U32.bits), min(ty.bits, U32.bits)
        pieces = self._pieces(source)
        if have > want:
            shifts = range(0, have, want)
            pieces = [_field(piece, shift, want, have) for piece in pieces for shift in shifts]
        elif have < want:
            count = want // have
            groups = (pieces[at : at + count] for at in range(0, len(pieces), count))
            pieces = [reduce(or_, (x << n * have for n, x in enumerate(g))) for g in groups]
        return self._assembled(pieces, ty)

    def _pieces(self, source: Node) -> list[Expr]:
        b, (value,) = self.b, self.parts(source)
        if source.type.bits >= U32.bits:
            words = split(b, value, U32)
        elif source.type.scalar is F16:  # There is no integer of its size, but two fill a word.
            words = [b.bitcast(b.vector([h, b.bits(F16, 0)]), U32) for h in b.lanes(value)]
        else:
            words = b.lanes(b.resize(value, U32))
        return [self.expr(word) for word in words]

    def _assembled(self, pieces: list[Expr], ty: Ty) -> Node:
        b = self.b
        if ty.bits >= U32.bits:
            return join(b, [piece.node for piece in pieces], ty)
        if ty.scalar is F16:
            return b.vector([b.lane(b.bitcast(piece.node, vec(F16, 2)), 0) for piece in pieces])
        words = vector(pieces).node
        return words if ty.scalar in self.scalars else b.resize(words, ty.scalar)


def _field(piece: Expr, shift: int, width: int, bits: int) -> Expr:
    """`width` of the `bits` bits of `piece`. The topmost field needs no mask."""
    return piece >> shift if shift + width == bits else piece >> shift & (1 << width) - 1
