"""Decides whether a condition can hold, with binary decision diagrams over the bits of the
specialization constants."""

from __future__ import annotations

from functools import reduce
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.passes.specialize.formulas import Formulas, Term
from metal2vulkan.reflect import ConditionOp, ConditionStep

_Bit: TypeAlias = int
"""The number of a diagram's top node."""

_FALSE: Final = 0
_TRUE: Final = 1
_MAX_CHOICES: Final = 200_000
"""About half a second's work."""
_MAX_VARIABLES: Final = 512
"""Each may take a level of Python's stack."""


class TooComplex(Exception):
    """The diagrams have outgrown their limits."""


class _Node(NamedTuple):
    variable: tuple[int, Term]
    """Minus the position of a bit, and its term. Nodes are ordered by this, which keeps together
    the bits that a comparison of two constants looks at together."""
    if_set: _Bit
    if_clear: _Bit


class Diagrams:
    """A product, a quotient or a remainder counts as an unknown number of its own. That can only
    make an impossible condition seem possible."""

    def __init__(self, formulas: Formulas) -> None:
        self._formulas = formulas
        last = 1, 0
        self._nodes = [_Node(last, _FALSE, _FALSE), _Node(last, _TRUE, _TRUE)]
        self._numbers: dict[_Node, _Bit] = {}
        self._choices: dict[tuple[_Bit, _Bit, _Bit], _Bit] = {}
        self._words: dict[Term, list[_Bit]] = {}
        """The bits of each term, the lowest first."""
        self._variables = 0

    def can_hold(self, condition: Term) -> bool:
        """False if no values of the constants satisfy it. Raises `TooComplex`."""
        for term in self._formulas.needed(condition):
            if term not in self._words:
                self._words[term] = self._word(term, self._formulas.steps[term])
        return self._words[condition] != [_FALSE]

    def _word(self, term: Term, step: ConditionStep) -> list[_Bit]:
        op, bits = step.op, step.bits
        if op is ConditionOp.Number:
            return [step.operands[0] >> n & 1 for n in range(bits)]
        if op in (ConditionOp.Specialization, ConditionOp.Mul, ConditionOp.Div, ConditionOp.Rem):
            self._variables += bits
            if self._variables > _MAX_VARIABLES:
                raise TooComplex
            return [self._node((-n, term), _TRUE, _FALSE) for n in range(bits)]
        first, *others = (self._words[operand] for operand in step.operands)
        if op is ConditionOp.Resize:
            return (first + [_FALSE] * bits)[:bits]
        if op is ConditionOp.Select:
            return self._select(first[0], *others)
        return self._binary(op, first, others[0])

    def _binary(self, op: ConditionOp, left: list[_Bit], right: list[_Bit]) -> list[_Bit]:
        pairs = list(zip(left, right, strict=True))
        match op:
            case ConditionOp.And:
                return [self._choose(a, b, _FALSE) for a, b in pairs]
            case ConditionOp.Or:
                return [self._choose(a, _TRUE, b) for a, b in pairs]
            case ConditionOp.Xor:
                return [self._xor(a, b) for a, b in pairs]
            case ConditionOp.Equal:
                differing = (self._xor(a, b) for a, b in pairs)
                return [reduce(lambda rest, bit: self._choose(bit, _FALSE, rest), differing, _TRUE)]
            case ConditionOp.Less:
                return self._sum(pairs, subtracts=True)[-1:]
            case ConditionOp.Add | ConditionOp.Sub:
                return self._sum(pairs, op is ConditionOp.Sub)[:-1]
        for position, bit in enumerate(right[: len(left).bit_length()]):
            zeros = [_FALSE] * min(1 << position, len(left))
            moved = zeros + left if op is ConditionOp.Shl else left[len(zeros) :] + zeros
            left = self._select(bit, moved[: len(left)], left)
        return left

    def _sum(self, pairs: list[tuple[_Bit, _Bit]], subtracts: bool) -> list[_Bit]:
        """The bits of a sum or a difference, and then its carry or borrow."""
        result, carry = [], _FALSE
        for a, b in pairs:
            differ = self._xor(a, b)
            result.append(self._xor(differ, carry))
            carry = self._choose(differ, b, carry) if subtracts else self._choose(differ, carry, b)
        return [*result, carry]

    def _select(self, test: _Bit, then: list[_Bit], otherwise: list[_Bit]) -> list[_Bit]:
        return [self._choose(test, a, b) for a, b in zip(then, otherwise, strict=True)]

    def _xor(self, a: _Bit, b: _Bit) -> _Bit:
        return self._choose(a, self._choose(b, _FALSE, _TRUE), b)

    def _choose(self, test: _Bit, then: _Bit, otherwise: _Bit) -> _Bit:
        """If-then-else, from which all other operations on diagrams are made."""
        if test == _TRUE or then == otherwise:
            return then
        if test == _FALSE:
            return otherwise
        key = test, then, otherwise
        if key not in self._choices:
            if len(self._choices) > _MAX_CHOICES:
                raise TooComplex
            nodes = [(bit, self._nodes[bit]) for bit in key]
            top = min(node.variable for _, node in nodes)
            if_set = [node.if_set if node.variable == top else bit for bit, node in nodes]
            if_clear = [node.if_clear if node.variable == top else bit for bit, node in nodes]
            self._choices[key] = self._node(top, self._choose(*if_set), self._choose(*if_clear))
        return self._choices[key]

    def _node(self, variable: tuple[int, Term], if_set: _Bit, if_clear: _Bit) -> _Bit:
        if if_set == if_clear:
            return if_set
        node = _Node(variable, if_set, if_clear)
        if node not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]
