"""Computes halves as floats, for a device without `shaderFloat16`.

    %h = Load half %p                 %h = UConvert u32 (Load u16 %p)
    %s = FAdd half %h, %h      ->     %s = FAdd float (to_float %h), (to_float %h)
    Store %q, %s                      Store %q, (UConvert u16 (to_half %s))

Each result is rounded to a half before it is used. A product of two halves is exact in a float, and
a sum is either exact or far from a tie. So both come out as they would in half, whichever way the
device rounds its floats.

A half has one part, in one of two forms. It is a float if it may come from arithmetic, and else its
16 bits, so that halves which are only moved are never converted. Each use converts to the form that
it needs.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Final

from metal2vulkan.legalize.types import half_bits
from metal2vulkan.legalize.types.replacement import MOVES, Parts, Replacement
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import (
    F16,
    F32,
    F64,
    U16,
    U32,
    Constant,
    Node,
    Ty,
    is_unshared,
    operands_of,
)

_EXACT_GLSL: Final = (
    *(Glsl.FAbs, Glsl.Floor, Glsl.Ceil, Glsl.Trunc, Glsl.RoundEven),
    *(Glsl.NMin, Glsl.NMax, Glsl.NClamp, Glsl.FaceForward),
)
"""On halves, these give a half with no rounding."""


def replace_halves(module: ModuleTree, graph: FlowGraph) -> None:
    _Halves(module, graph, [F16]).run()


def _find_computed(graph: FlowGraph) -> set[Node]:
    """The halves that are held as floats: results of arithmetic, and wherever those are moved. A
    thread's own arrays hold floats too."""
    moves: dict[Node, list[Node]] = defaultdict(list)
    work = []
    for node in (node for block in graph.blocks for node in block.phis + block.nodes):
        if node.type.scalar is not F16 or node.op == Op.Bitcast:
            continue
        if node.op in MOVES:
            for operand in operands_of(node):
                moves[operand].append(node)
        elif node.op != Op.Load or is_unshared(operands_of(node)[0].type):
            work.append(node)
    computed = set(work)
    while work:
        reached = [move for move in moves[work.pop()] if move not in computed]
        computed.update(reached)
        work += reached
    return computed


class _Halves(Replacement):
    feature = "shaderFloat16"

    def __init__(self, module: ModuleTree, graph: FlowGraph, scalars: list[Ty]) -> None:
        super().__init__(module, graph, scalars)
        self.computed = _find_computed(graph)
        self.unrounded: dict[Node, Node] = {}
        """What each rounded float was before. If only its bits are used, it is rounded once."""
        self.converted: dict[Node, tuple[Node, BasicBlock]] = {}
        """The other form of a part, and the block that has it."""

    def part_types(self, value: Node) -> Sequence[Ty]:
        return [F32 if value in self.computed else U32]

    def constant(self, value: Constant) -> Parts:
        return [self.b.bits(value.type.like(U32), value.bits)]

    def specialization(self, spec_id: int, ty: Ty) -> Parts:
        return [(self.expr(self.declare_word(spec_id)) & 0xFFFF).node]

    def cell(self, ty: Ty, unshared: bool) -> Ty:
        return ty.like(F32 if unshared else U16)

    def to_cell(self, value: Node, cell: Ty) -> Node:
        if cell.is_float:
            return self._float(value)
        return self.b.resize(self.part(value, 0, U32), U16)

    def from_cell(self, loaded: Node, ty: Ty) -> Parts:
        return [loaded if loaded.type.is_float else self.b.resize(loaded, U32)]

    def part(self, value: Node, index: int, scalar: Ty) -> Node:
        (held,) = self.parts(value)
        if held.type.scalar is scalar:
            return held
        if held.op in (Op.Constant, Op.ConstantComposite):
            return self._float_constant(held)
        found, home = self.converted.get(held, (None, None))
        if found and home and home.index <= self.block.index <= home.last_dominated:
            return found
        source = self.expr(self.unrounded.get(held, held))
        found = (half_bits.to_float if scalar is F32 else half_bits.to_half)(source).node
        self.converted[held] = found, self.block
        return found

    def _float_constant(self, bits: Node) -> Node:
        if isinstance(bits, Constant):
            return self.b.bits(bits.type.like(F32), half_bits.constant_to_float(bits.bits))
        return self.b.vector([self._float_constant(lane) for lane in operands_of(bits)])

    def _float(self, value: Node) -> Node:
        """A half as a float. An operand of another type stays as it is."""
        return self.part(value, 0, F32) if self.is_replaced(value) else self.parts(value)[0]

    def _rounded(self, result: Node) -> Parts:
        near = half_bits.rounded(self.expr(result)).node
        self.unrounded[near] = result
        return [near]

    def compute(self, node: Node) -> Parts:
        if node.op == Op.Bitcast:
            return [self._bitcast(operands_of(node)[0], node.type)]
        if node.op == Op.FConvert:
            return self._convert(self.expr(self._float(operands_of(node)[0])), node.type.scalar)
        ty = node.type.like(F32) if self.is_replaced(node) else node.type
        result = self.again(node, ty, lambda _, operand: self._float(operand))
        is_exact = node.op == Op.FNegate or (node.op == Op.ExtInst and node.args[1] in _EXACT_GLSL)
        return [result] if is_exact or ty is node.type else self._rounded(result)

    def _bitcast(self, source: Node, ty: Ty) -> Node:
        """It goes through 16-bit integers, which the next pass replaces if it must."""
        b = self.b
        if self.is_replaced(source):
            return b.bitcast(b.resize(self.part(source, 0, U32), U16), ty)
        return b.resize(b.bitcast(self.parts(source)[0], ty.like(U16)), U32)

    def _convert(self, x: Expr, scalar: Ty) -> Parts:
        if scalar is not F16:
            return [x.node if scalar is F32 else x.op(Op.FConvert, scalar=scalar).node]
        if x.type.scalar is F64:  # Rounding to odd first keeps the second rounding right.
            near = x.op(Op.FConvert, scalar=F32)
            back = near.op(Op.FConvert, scalar=F64)
            self.b.exact(near.node)
            self.b.exact(back.node)
            x = (near.bits() - (abs(back) > abs(x)).number() | back.ne(x).number()).bitcast(F32)
        return self._rounded(x.node)
