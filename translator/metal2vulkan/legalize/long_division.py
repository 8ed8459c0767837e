"""Writes out each division of 64-bit integers.

    %q = UDiv u64 %a, %b      ->      four times: q += floor(a / b, in floats and a little too low)
                                      q += 1 if the rest is still b or more

NVIDIA's compiler calls a subroutine for such a division, even by a constant. After two calls on
uniform values, it was seen to use the second result in place of the first. The steps here need no
branch, so they leave the flow as uniform as it was.

The result is exact on any conforming device, whichever way it rounds.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F32, U32, U64, Constant, Node, operands_of

if TYPE_CHECKING:
    from metal2vulkan.legalize.ranges import Ranges

_DIVISIONS: Final = frozenset((Op.UDiv, Op.UMod, Op.SDiv))
_NEARLY_ONE: Final = 1 - 2.0**-19
"""The roundings of an estimate come to less than 10 units of 2^-23. With this factor it is
therefore never too high, and is too low by less than 2^-18 of itself."""
_SCALES: Final = (32, 16, 0, 0)
"""How many low bits each estimate leaves out, so as to fit in 32. Before each, the rest of the
quotient is below 2^64, 2^47, 2^30 and 2^13. After the last it is below 2."""


def expand_long_divisions(
    module: ModuleTree, graph: FlowGraph, ranges: Ranges | None = None
) -> None:
    """With `ranges`, numbers that provably fit in a word are divided as words."""
    b = Builder(module)

    def expand(node: Node) -> None:
        if node.op in _DIVISIONS and node.type.scalar is U64:
            x, y = operands_of(node)
            is_signed, in_words = node.op == Op.SDiv, False
            if ranges and ranges.fits(x, signed=False) and ranges.fits(y, signed=False):
                is_signed, in_words = False, True
            elif ranges and is_signed:
                in_words = max(ranges[x].size, ranges[y].size) < 1 << U32.bits
            if is_signed:
                last = _signed_quotient(b, x, y, in_words)
            else:
                last = _unsigned(b, Op.UMod if node.op == Op.UMod else Op.UDiv, x, y, in_words)
            # The division becomes the last step, so that its users need not change.
            node.op, node.args = last.op, last.args
            b.body.remove(last)

    rewrite_nodes(b, graph, expand)


def _exponent(divisor: Node) -> int | None:
    """The `n` of a constant that is 2^n."""
    if isinstance(divisor, Constant) and divisor.bits.bit_count() == 1:
        return divisor.bits.bit_length() - 1
    return None


def _signed_quotient(b: Builder, x: Node, y: Node, in_words: bool) -> Node:
    if (exponent := _exponent(y)) is not None and 0 < exponent < 63:
        # A shift rounds down, so a negative number first gets the divisor less one added.
        sign = b.binary(Op.ShiftRightArithmetic, x, 63)
        biased = b.add(x, b.shift_right(sign, 64 - exponent))
        return b.binary(Op.ShiftRightArithmetic, biased, exponent)
    x_sign, y_sign = (b.binary(Op.ShiftRightArithmetic, each, 63) for each in (x, y))
    size = _unsigned(b, Op.UDiv, _negated(b, x, x_sign), _negated(b, y, y_sign), in_words)
    return _negated(b, size, b.binary(Op.BitwiseXor, x_sign, y_sign))


def _negated(b: Builder, x: Node, sign: Node) -> Node:
    """`-x` if `sign` is -1, and `x` if it is 0."""
    return b.binary(Op.ISub, b.binary(Op.BitwiseXor, x, sign), sign)


def _unsigned(b: Builder, op: int, x: Node, y: Node, in_words: bool) -> Node:
    """The quotient for `UDiv`, and the remainder for `UMod`."""
    if (exponent := _exponent(y)) is not None:
        if op == Op.UDiv:
            return b.binary(Op.ShiftRightLogical, x, exponent)
        return b.binary(Op.BitwiseAnd, x, (1 << exponent) - 1)
    if in_words:
        return b.resize(b.binary(op, b.resize(x, U32), b.resize(y, U32)), U64)
    floats = x.type.like(F32)
    # Under a rounding mode, NVIDIA would call a subroutine for `FDiv` too.
    root = b.ext(Glsl.InverseSqrt, floats, b.op(Op.ConvertUToF, floats, y))
    inverse = b.exact(b.binary(Op.FMul, b.exact(b.binary(Op.FMul, root, _NEARLY_ONE)), root))
    rest, estimates = x, []
    for scale in _SCALES:
        estimates.append(_estimate(b, rest, inverse, scale))
        rest = b.binary(Op.ISub, rest, b.binary(Op.IMul, estimates[-1], y))
    is_short = b.compare(Op.UGreaterThanEqual, rest, y)
    if op == Op.UMod:
        return b.select(is_short, b.binary(Op.ISub, rest, y), rest)
    quotient = b.select(is_short, b.const(x.type, 1), 0)
    for estimate in estimates:
        quotient = b.add(quotient, estimate)
    return quotient


def _estimate(b: Builder, rest: Node, inverse: Node, scale: int) -> Node:
    """`rest * inverse`, rounded down to a multiple of 2^scale."""
    product = b.exact(b.binary(Op.FMul, b.op(Op.ConvertUToF, inverse.type, rest), inverse))
    if scale:
        product = b.exact(b.binary(Op.FMul, product, 2.0**-scale))
    whole = b.resize(b.op(Op.ConvertFToU, rest.type.like(U32), product), U64)
    return b.binary(Op.ShiftLeftLogical, whole, scale) if scale else whole
