"""A device may lack the subgroup operation `quad`, but every one has fine derivatives."""

from __future__ import annotations

from metal2vulkan.legalize.rewriting import give_result, replace_statements
from metal2vulkan.spirv.names import BuiltIn, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import BOOL, F32, U32, Constant, Node, Statement, operands_of, vec


def exchange_by_derivatives(module: ModuleTree) -> None:
    """Reads the other lanes of a fragment function's quad through derivatives.

                                    %d = DPdxFine %x
    %y = QuadSwap %x, row    ->     %y = %x - %d in the right column, and else %x + %d

    A fine derivative is the difference between two lanes. Values go 16 bits at a time, so that
    floats hold them and their differences exactly. It runs after `predicate`, which has the whole
    quad run each exchange.
    """
    b = Builder(module)
    prologue: list[Statement] = []
    with b.inside(prologue):
        quad = _Quad(b)
    replace_statements(b, module.body, quad.replace)
    module.body = prologue + module.body


class _Quad:
    def __init__(self, b: Builder) -> None:
        self.b = b
        self.derivatives = Op.DPdxFine, Op.DPdyFine
        position = b.load(b.module.builtin(BuiltIn.FragCoord, vec(F32, 4)))
        self.is_second = [self._is_second(b.lane(position, axis), axis) for axis in (0, 1)]
        """Whether this lane is in the right column, and whether in the lower row."""

    def _is_second(self, coordinate: Node, axis: int) -> Node:
        """Vulkan does not promise that a quad starts at an even pixel, so the derivative tells."""
        b = self.b
        parity = b.binary(Op.BitwiseAnd, b.op(Op.ConvertFToU, U32, coordinate), 1)
        change = b.op(self.derivatives[axis], F32, b.op(Op.ConvertUToF, F32, parity))
        starts_even = b.compare(Op.FOrdGreaterThan, change, 0)
        return b.binary(Op.LogicalNotEqual, b.compare(Op.IEqual, parity, 0), starts_even)

    def replace(self, node: Node) -> None:
        b = self.b
        if node is b.module.quad_lane:
            column, row = (b.select(self.is_second[n], b.u32(1 << n), 0) for n in (0, 1))
            give_result(b, node, b.add(column, row))
        elif node.op in (Op.GroupNonUniformQuadSwap, Op.GroupNonUniformQuadBroadcast):
            _, value, which = operands_of(node)
            assert isinstance(which, Constant)
            is_swap = node.op == Op.GroupNonUniformQuadSwap
            lanes = [self._exchanged(lane, is_swap, which.bits) for lane in b.lanes(value)]
            give_result(b, node, b.vector(lanes))

    def _exchanged(self, value: Node, is_swap: bool, which: int) -> Node:
        """Another lane's scalar: a bool, or one of 32 bits."""
        b = self.b
        if value.type is BOOL:
            number = self._read(b.select(value, b.const(F32, 1), 0), is_swap, which)
            return b.compare(Op.FOrdGreaterThan, number, 0)
        word = b.bitcast(value, U32)
        pieces = b.vector([b.binary(Op.BitwiseAnd, word, 0xFFFF), b.shift_right(word, 16)])
        numbers = self._read(b.op(Op.ConvertUToF, vec(F32, 2), pieces), is_swap, which)
        low, high = b.lanes(b.op(Op.ConvertFToU, pieces.type, numbers))
        word = b.binary(Op.BitwiseOr, low, b.binary(Op.ShiftLeftLogical, high, 16))
        return b.bitcast(word, value.type)

    def _read(self, numbers: Node, is_swap: bool, which: int) -> Node:
        """`which` is the direction of a swap, or the lane of a broadcast."""
        b = self.b
        for axis, derivative in enumerate(self.derivatives):
            if is_swap and not which + 1 >> axis & 1:
                continue
            change = b.op(derivative, numbers.type, numbers)
            is_second = self.is_second[axis]
            in_second, in_first = (b.binary(op, numbers, change) for op in (Op.FSub, Op.FAdd))
            if not is_swap:  # A lane on the side of the one that is read keeps what it has.
                reads_second = which >> axis & 1
                in_second, in_first = (numbers, in_first) if reads_second else (in_second, numbers)
            numbers = b.select(is_second, in_second, in_first)
        return numbers
