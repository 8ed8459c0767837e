"""What is known on one way through the code, or on several ways that have been joined."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, MutableMapping, Sequence
from functools import reduce
from typing import Final, TypeVar

from metal2vulkan.analysis.ranges.floats import FloatOrder
from metal2vulkan.analysis.ranges.memory import KnownMemory
from metal2vulkan.analysis.ranges.operations import operand_values, result_values
from metal2vulkan.analysis.ranges.sets import (
    ANY_OUTCOME,
    NumberOrder,
    Outcome,
    ValueSet,
    everything,
    exactly,
    nothing,
    of_spans,
)
from metal2vulkan.analysis.ranges.terms import (
    Comparison,
    Operation,
    TermTable,
    ValueTerm,
    is_number,
    is_pure,
    unknown,
)
from metal2vulkan.ir.ops import Instr, IntOp
from metal2vulkan.ir.types import I1, Type
from metal2vulkan.ir.values import Value

FALSE: Final = exactly(1, 0)
TRUE: Final = exactly(1, 1)

_TERM_DEPTH: Final = 48
"""How many instructions deep a term is built. What lies below is unknown."""
_VALUE_DEPTH: Final = 24
"""How many operands deep the values of a term are worked out."""
_KNOWN_DEPTH: Final = 3
"""The same below a term that has a fact. Deeper facts were known when that one was noted."""
_ASSUME_DEPTH: Final = 8
"""How many operands deep a fact is passed on."""

_Key = TypeVar("_Key", bound=Hashable)


class Shared:
    """What all paths of one analysis have in common."""

    def __init__(self, trusts_fast_math: bool) -> None:
        self.terms = TermTable()
        self.trusts_fast_math = trusts_fast_math
        """Whether a comparison sees no NaN and no infinity where its flags promise that."""
        self.steps = 0
        """The work that has been done so far, in about the time that a term's values take."""


class CodePath:
    """A method that learns something changes the path, so copy it first where the way forks."""

    __slots__ = ("facts", "locals", "memory", "relations", "shared")

    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self.locals: dict[Value, ValueTerm] = {}
        """The terms of the running function's values, as far as they have been needed."""
        self.facts: dict[ValueTerm, ValueSet] = {}
        self.relations: dict[tuple[ValueTerm, ValueTerm, NumberOrder], Outcome] = {}
        """How two terms can compare. Each pair is listed in both orders."""
        self.memory = KnownMemory()

    def copy(self) -> CodePath:
        other = CodePath(self.shared)
        other.locals, other.facts = dict(self.locals), dict(self.facts)
        other.relations, other.memory = dict(self.relations), KnownMemory(self.memory)
        self.shared.steps += 1 + (len(self.locals) + len(self.facts) + len(self.relations)) // 500
        return other

    def term(self, value: Value, depth: int = _TERM_DEPTH) -> ValueTerm:
        if value not in self.locals:
            terms = self.shared.terms
            if depth and isinstance(value, Instr) and is_pure(value):
                args = [self.term(arg, depth - 1) for arg in value.args]
                self.locals[value] = terms.of_instruction(value, args)
            elif isinstance(value, Instr):
                self.locals[value] = unknown(value.type)
            else:
                return terms.of_value(value)
        return self.locals[value]

    def one_of(self, type: Type, values: ValueSet) -> ValueTerm:
        """A new term, of which only these values are known."""
        term = unknown(type)
        self.facts[term] = values
        return term

    def values(self, term: ValueTerm) -> ValueSet:
        """The values that a number may have. None, if the path cannot be taken."""
        return self._values(term, _VALUE_DEPTH, {})

    def _values(self, term: ValueTerm, depth: int, seen: dict[ValueTerm, ValueSet]) -> ValueSet:
        width, fact = term.type.bits, self.facts.get(term)
        if term.operation is Operation.Constant and isinstance(term.detail, int):
            return exactly(width, term.detail)
        if term in seen:
            return seen[term]
        if not (depth and _has_number_operands(term)) or (fact and fact.only is not None):
            return fact or everything(width)
        self.shared.steps += 1
        depth = min(depth, _KNOWN_DEPTH) if fact else depth
        operands = [self._values(arg, depth - 1, seen) for arg in term.args]
        if not all(each.spans for each in operands):
            found = nothing(width)
        elif isinstance(test := term.detail, Comparison):
            outcomes = self._outcomes(term, test, *self._as_promised(test, operands))
            found = of_spans(1, [(not outcomes & ~test.holds, bool(outcomes & test.holds))])
        else:
            found = result_values(term, operands)
        seen[term] = found.intersection(fact) if fact else found
        return seen[term]

    def _as_promised(self, test: Comparison, operands: list[ValueSet]) -> list[ValueSet]:
        """A comparison's operands without what its flags rule out, if that leaves both a value."""
        order = test.order
        if not (self.shared.trusts_fast_math and isinstance(order, FloatOrder)):
            return operands
        end = order.infinity - test.may_ignore_infinity
        allowed = order.patterns([(-end, end)], not test.may_ignore_nan)
        kept = [each.intersection(allowed) for each in operands]
        return kept if all(each.spans for each in kept) else operands

    def _outcomes(self, term: ValueTerm, test: Comparison, a: ValueSet, b: ValueSet) -> Outcome:
        left, right = term.args
        known = self.relations.get((left, right, test.order), ANY_OUTCOME)
        if left is right:
            known &= Outcome.Equal | Outcome.Unordered
        return known & test.order.outcomes(a, b)

    def assume(
        self, term: ValueTerm, allowed: ValueSet, depth: int = _ASSUME_DEPTH
    ) -> list[CodePath]:
        """The paths that this one becomes if a number has one of these values.

        There are none if it cannot, and several if that may have different reasons.
        """
        before = self.values(term)
        values = before.intersection(allowed)
        if not values.spans:
            return []
        is_flagged = self.shared.trusts_fast_math and term.operation is Operation.Compare
        if (values == before and not is_flagged) or term.operation is Operation.Constant:
            return [self]
        self.facts[term] = values
        if not (depth and _has_number_operands(term)):
            return [self]
        operands = [self.values(arg) for arg in term.args]
        if not all(each.spans for each in operands):
            return []
        if isinstance(term.detail, Comparison):
            return self._assume_comparison(term, term.detail, values == TRUE, operands, depth)
        if term.type is I1 and term.detail in (IntOp.And, IntOp.Or):
            left, right = term.args
            if (values == TRUE) == (term.detail is IntOp.And):
                return self._assume_all([(left, values), (right, values)], depth)
            opposite = FALSE if values == TRUE else TRUE
            by_right = self.copy()._assume_all([(left, opposite), (right, values)], depth)
            return self._assume_all([(left, values)], depth) + by_right
        return self._assume_all(list(operand_values(term, values, operands)), depth)

    def _assume_comparison(
        self, term: ValueTerm, test: Comparison, holds: bool, operands: list[ValueSet], depth: int
    ) -> list[CodePath]:
        (left, right), order = term.args, test.order
        a, b = self._as_promised(test, operands)
        outcomes = self._outcomes(term, test, a, b) & (test.holds if holds else ~test.holds)
        self.relations[left, right, order] = outcomes
        self.relations[right, left, order] = outcomes.swapped()
        if left is right and isinstance(order, FloatOrder) and outcomes == Outcome.Unordered:
            return self._assume_all([(left, order.patterns([], True))], depth)
        lefts, rights = order.relating(a, outcomes, b), order.relating(b, outcomes.swapped(), a)
        return self._assume_all([(left, lefts), (right, rights)], depth)

    def _assume_all(self, facts: list[tuple[ValueTerm, ValueSet]], depth: int) -> list[CodePath]:
        paths = [self]
        for term, allowed in facts:
            paths = [then for path in paths for then in path.assume(term, allowed, depth - 1)]
        return paths if len(paths) <= _ASSUME_DEPTH else [join(paths)]


def _has_number_operands(term: ValueTerm) -> bool:
    return bool(term.args) and all(is_number(arg.type) for arg in term.args)


def join(paths: Sequence[CodePath]) -> CodePath:
    """One path that knows only what all of these know."""
    first = paths[0]
    joined = CodePath(first.shared)
    first.shared.steps += len(paths) * (1 + (len(first.facts) + len(first.locals)) // 50)
    for term in _common([path.facts for path in paths]):
        joined.facts[term] = reduce(ValueSet.union, (path.facts[term] for path in paths))
    for pair in _common([path.relations for path in paths]):
        joined.relations[pair] = reduce(Outcome.__or__, (path.relations[pair] for path in paths))
    _join_terms(joined, joined.locals, paths, [path.locals for path in paths])
    _join_terms(joined, joined.memory, paths, [path.memory for path in paths])
    return joined


def _common(tables: Sequence[Mapping[_Key, object]]) -> list[_Key]:
    keys = list(tables[0])
    for table in tables[1:]:
        keys = [key for key in keys if key in table]
    return keys


def _join_terms(
    joined: CodePath,
    target: MutableMapping[_Key, ValueTerm],
    paths: Sequence[CodePath],
    tables: Sequence[Mapping[_Key, ValueTerm]],
) -> None:
    """Fills `target` with the terms that the tables agree on, and with the values of the others."""
    for key in _common(tables):
        terms = [table[key] for table in tables]
        if all(term is terms[0] for term in terms):
            target[key] = terms[0]
        elif isinstance(key, Value) and is_pure(key):
            continue  # It is built again from its operands, so that a test of it reaches those.
        elif is_number(terms[0].type) and all(term.type is terms[0].type for term in terms):
            values = reduce(ValueSet.union, map(CodePath.values, paths, terms))
            target[key] = joined.one_of(terms[0].type, values)
