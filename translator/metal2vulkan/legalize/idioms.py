"""Hides from a driver the integer idioms that NVIDIA's compiler gets wrong.

In a module that divides floats, or converts one to a 64-bit integer, that compiler turns idioms
into LLVM intrinsics that its later stages mishandle. A saturating sum or difference of 8, 16 or 64
bits gives a wrong value: `x == 0 ? 0 : x - 1` leaves the upper word undefined. A three-way
comparison, or a test for an overflowing product, gives no pipeline. It cannot see through a bit
field, so one goes between the comparison and what it decides:

    %c = ULessThan %a, %b              %c = ULessThan %a, %b
    %r = Select %c, 0, %a - %b   ->    %h = BitFieldUExtract (Select %c, 1, 0), 0, 1
                                       %r = Select (%h != 0), 0, %a - %b

An overflow test is an idiom by itself, so there the bit field makes a zero that goes into an
operand. The patterns here are wider than the idioms, since a needless bit field is cheap.
`python -m devtools.idioms` asks LLVM whether any is left.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from metal2vulkan.legalize.rewriting import rewrite_nodes
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import U32, Constant, Node, operands_of

_COMPARISONS: Final = range(Op.IEqual, Op.SLessThanEqual + 1)
_SUMS: Final = (Op.IAdd, Op.ISub)
_CHOICES: Final = (Op.Select, Op.Phi)
_CASTS: Final = (Op.UConvert, Op.SConvert, Op.Not, Op.SNegate, Op.LogicalNot)
_MASKS: Final = (Op.BitwiseAnd, Op.BitwiseOr, Op.BitwiseXor, Op.LogicalNotEqual)
_TRIMS: Final = (*_MASKS, Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic)
_WITHIN_AN_IDIOM: Final = frozenset((*_SUMS, *_CHOICES, *_CASTS, *_TRIMS))
_LIMITS: Final = (7, 8, 15, 16, 31, 32)
"""The powers of two at which the ranges of the integer types end."""


class _Choice(NamedTuple):
    """A select or a phi between integers, which a comparison of integers decides."""

    value: Node
    comparison: Node
    decider: Node
    """The select or the branch. Its first operand is the condition."""


def hide_idioms(module: ModuleTree, graph: FlowGraph) -> None:
    choices = list(_choices(graph))
    users = _users(graph) if choices else {}
    deciders = {c.decider for c in choices if _may_saturate(c, users)} | _three_way(choices)
    b = Builder(module)

    def hide(node: Node) -> None:
        if node in deciders:
            node.args[0] = _hidden_condition(b, operands_of(node)[0])
        elif node.op in _COMPARISONS:
            left, right = operands_of(node)
            if _may_test_overflow(left, right):
                node.args[0] = _hidden_number(b, left)
            if _may_test_overflow(right, left):
                node.args[1] = _hidden_number(b, right)

    rewrite_nodes(b, graph, hide)


def _is_integer(node: Node) -> bool:
    return node.type.scalar.op == Op.TypeInt


def _uncast(node: Node) -> Node:
    """The value behind a few changes of width, negations and constant masks."""
    for _ in range(8):  # With no bound, a long chain of masks would take quadratic time.
        if node.op not in _CASTS and not (node.op in _TRIMS and isinstance(node.args[1], Constant)):
            break
        node = operands_of(node)[0]
    return node


def _choices(graph: FlowGraph) -> Iterator[_Choice]:
    for block in graph.blocks:
        decided = [(node, node) for node in block.nodes if node.op == Op.Select]
        if block.branch and block.merge and not block.latch:
            decided += [(phi, block.branch) for phi in block.merge.phis]
        for value, decider in decided:
            if _is_integer(value) and (test := _uncast(operands_of(decider)[0])).op in _COMPARISONS:
                yield _Choice(value, test, decider)


def _users(graph: FlowGraph) -> dict[Node, list[Node]]:
    users: dict[Node, list[Node]] = defaultdict(list)
    for block in graph.blocks:
        for node in block.phis + block.nodes:
            if node.op in _WITHIN_AN_IDIOM:
                for operand in operands_of(node):
                    users[operand].append(node)
    return users


def _inputs(nodes: Iterable[Node], reach: int) -> set[Node]:
    """The integers among `nodes` and up to `reach` instructions before them, except constants."""
    found = {node for node in map(_uncast, nodes) if not isinstance(node, Constant)}
    found = {node for node in found if _is_integer(node)}
    further = [arg for node in found if node.op in _WITHIN_AN_IDIOM for arg in operands_of(node)]
    return found | _inputs(further, reach - 1) if reach and further else found


def _may_saturate(choice: _Choice, users: dict[Node, list[Node]]) -> bool:
    """Whether a sum near the choice is made of something that it compares."""
    near = layer = {choice.value}
    for _ in range(3):  # as from `c` to `difference & -zext(c)`
        layer = {user for node in layer for user in users[node]}
        near = near | layer
    terms = _inputs([node for node in _inputs(near, 2) if node.op in _SUMS], 2)
    compared = operands_of(choice.comparison)
    if terms.isdisjoint(_inputs(compared, 1)):
        return False
    # The driver gets a sum of 32 bits right, unless it can do it in fewer.
    is_word = all(node.type.bits == 32 for node in (choice.value, *compared, *terms))
    return not is_word or any(map(_is_limit, compared))


def _is_limit(node: Node) -> bool:
    """Whether it is a constant at the end of a narrower type's range, or next to that."""
    if not isinstance(node, Constant):
        return False
    size = min(node.bits, (1 << node.type.bits) - node.bits)
    return any(abs(size - (1 << bits)) <= 1 for bits in _LIMITS if bits <= node.type.bits // 2)


def _is_sign(node: Node) -> bool:
    return isinstance(node, Constant) and node.bits in (0, 1, (1 << node.type.bits) - 1)


def _three_way(choices: list[_Choice]) -> set[Node]:
    """The deciders that may give -1, 0 or 1 for a value that another such compares too."""
    by_compared: dict[Node, list[_Choice]] = defaultdict(list)
    for choice in choices:
        if any(map(_is_sign, operands_of(choice.value)[-2:])):
            for compared in map(_uncast, operands_of(choice.comparison)):
                if not isinstance(compared, Constant):
                    by_compared[compared].append(choice)
    return {
        choice.decider
        for group in by_compared.values()
        if len({choice.comparison for choice in group}) > 1
        for choice in group
        if all(map(_is_sign, operands_of(choice.value)[-2:]))
    }


def _may_test_overflow(value: Node, other: Node) -> bool:
    """Whether comparing the two may ask if a product or a sum has left a narrower type."""
    if value.op in (Op.UDiv, Op.SDiv):
        dividend = operands_of(value)[0]
        return dividend.op == Op.IMul or _is_sign(dividend)
    if value.op not in (Op.IMul, Op.IAdd) or not _is_limit(other):
        return False
    if value.op == Op.IMul:
        return any(factor.op == Op.UConvert for factor in operands_of(value))
    return any(map(_is_limit, operands_of(value)))  # A signed sum is shifted to start at 0.


def _hidden_condition(b: Builder, condition: Node) -> Node:
    number = b.select(condition, b.const(condition.type.like(U32), 1), 0)
    return b.compare(Op.INotEqual, _bit(b, number, 0), 0)


def _hidden_number(b: Builder, value: Node) -> Node:
    """The zero is sign-extended, so that the driver knows none of the result's upper bits."""
    zero = _bit(b, b.binary(Op.BitwiseAnd, b.resize(value, U32), 1), 1)
    return b.binary(Op.BitwiseXor, value, b.resize(zero, value.type.scalar, signed=True))


def _bit(b: Builder, word: Node, position: int) -> Node:
    return b.op(Op.BitFieldUExtract, word.type, word, b.u32(position), b.u32(1))
