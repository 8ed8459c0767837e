"""Integer formulas over the specialization constants, in the steps that a reflection holds."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, TypeAlias

from metal2vulkan.reflect import ConditionOp, ConditionStep

Term: TypeAlias = int
"""The position of a step in its `Formulas`."""

_LEAVES: Final = (ConditionOp.Specialization, ConditionOp.Number)


class Formulas:
    """Steps that share their equal parts. Signed and float operations are spelt with unsigned
    ones, so that a host has few to implement."""

    def __init__(self) -> None:
        self.steps: list[ConditionStep] = []
        self._known: dict[ConditionStep, Term] = {}
        self.false, self.true = self.number(1, 0), self.number(1, 1)

    def step(self, op: ConditionOp, bits: int, *operands: int) -> Term:
        step = ConditionStep(op, bits, operands)
        if step not in self._known:
            self._known[step] = len(self.steps)
            self.steps.append(step)
        return self._known[step]

    def bits(self, term: Term) -> int:
        return self.steps[term].bits

    def number(self, bits: int, value: int) -> Term:
        return self.step(ConditionOp.Number, bits, value % (1 << bits))

    def like(self, term: Term, value: int) -> Term:
        """A number of the width of `term`."""
        return self.number(self.bits(term), value)

    def value_of(self, term: Term) -> int | None:
        step = self.steps[term]
        return step.operands[0] if step.op is ConditionOp.Number else None

    def binary(self, op: ConditionOp, left: Term, right: Term) -> Term:
        """Gives a result even where LLVM has none, since a formula has no branch to guard it."""
        bits, value = self.bits(left), self.value_of(right)
        if op in (ConditionOp.Div, ConditionOp.Rem) and not value:
            right = self.select(self.is_set(right), right, self.like(right, 1))
        elif op in (ConditionOp.Shl, ConditionOp.Shr) and (value is None or value >= bits):
            fits = self.less(right, self.like(right, bits))
            right = self.select(fits, right, self.like(right, 0))
        return self.step(op, bits, left, right)

    def select(self, test: Term, then: Term, otherwise: Term) -> Term:
        if test == self.true or then == otherwise:
            return then
        if test == self.false:
            return otherwise
        if (then, otherwise) == (self.true, self.false):
            return test
        return self.step(ConditionOp.Select, self.bits(then), test, then, otherwise)

    def both(self, left: Term, right: Term) -> Term:
        return self.select(left, right, self.false)

    def either(self, left: Term, right: Term) -> Term:
        return self.select(left, self.true, right)

    def negate(self, test: Term) -> Term:
        return self.select(test, self.false, self.true)

    def equal(self, left: Term, right: Term) -> Term:
        return self.step(ConditionOp.Equal, 1, left, right)

    def less(self, left: Term, right: Term, signed: bool = False) -> Term:
        if signed:
            left, right = self._flip_sign(left), self._flip_sign(right)
        return self.step(ConditionOp.Less, 1, left, right)

    def is_set(self, term: Term) -> Term:
        """Whether it is not 0."""
        op, bits, operands = (step := self.steps[term]).op, step.bits, step.operands
        if op is ConditionOp.Resize and self.bits(operands[0]) < bits:
            return self.is_set(operands[0])
        return term if bits == 1 else self.less(self.like(term, 0), term)

    def resize(self, term: Term, bits: int, signed: bool = False) -> Term:
        if signed:
            sign = self.number(bits, 1 << self.bits(term) - 1)
            return self.binary(ConditionOp.Sub, self.resize(self._flip_sign(term), bits), sign)
        return term if bits == self.bits(term) else self.step(ConditionOp.Resize, bits, term)

    def _flip_sign(self, term: Term) -> Term:
        return self.binary(ConditionOp.Xor, term, self.like(term, 1 << self.bits(term) - 1))

    def _is_negative(self, term: Term) -> Term:
        return self.less(self.like(term, (1 << self.bits(term) - 1) - 1), term)

    def _minus_if(self, test: Term, term: Term) -> Term:
        return self.select(test, self.binary(ConditionOp.Sub, self.like(term, 0), term), term)

    def absolute(self, term: Term) -> Term:
        return self._minus_if(self._is_negative(term), term)

    def signed_binary(self, op: ConditionOp, left: Term, right: Term) -> Term:
        """A division, a remainder or a shift to the right, of numbers in two's complement."""
        negative = self._is_negative(left)
        if op is ConditionOp.Shr:
            fill = self.select(negative, self.like(left, -1), self.like(left, 0))
            shifted = self.binary(op, self.binary(ConditionOp.Xor, left, fill), right)
            return self.binary(ConditionOp.Xor, shifted, fill)
        if op is ConditionOp.Div:
            negative = self.binary(ConditionOp.Xor, negative, self._is_negative(right))
        return self._minus_if(negative, self.binary(op, self.absolute(left), self.absolute(right)))

    def float_order(self, term: Term, infinity: int) -> tuple[Term, Term]:
        """Of a float's bits: a signed integer that compares as it does, and whether it is NaN."""
        size = self.binary(ConditionOp.And, term, self.like(term, (1 << self.bits(term) - 1) - 1))
        is_nan = self.less(self.like(term, infinity), size)
        return self._minus_if(self._is_negative(term), size), is_nan

    def needed(self, *terms: Term) -> list[Term]:
        """These terms and all that they are computed from, in order."""
        needed = set(terms)
        for term in range(max(terms), -1, -1):
            if term in needed and self.steps[term].op not in _LEAVES:
                needed.update(self.steps[term].operands)
        return sorted(needed)

    def condition(self, term: Term) -> tuple[ConditionStep, ...]:
        """The steps of one term alone."""
        positions = {each: position for position, each in enumerate(self.needed(term))}
        return tuple(_renumbered(self.steps[each], positions) for each in positions)


def _renumbered(step: ConditionStep, positions: Mapping[Term, int]) -> ConditionStep:
    if step.op in _LEAVES:
        return step
    return ConditionStep(step.op, step.bits, tuple(positions[term] for term in step.operands))
