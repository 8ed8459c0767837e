"""Takes an integer or a pointer apart into a sum of multiples of simpler values, its *terms*.

    for (k = 0; k < 4; k++)
        s[4 * lane + k]          ->        s + 16 * lane + 4 * k,  with k from 0 to 3

Threadgroup memory is small, so an index of 16 bits or more is taken not to wrap, unless its range
says that it does, or its factors are those of a hash.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import gcd, inf
from typing import Final, NamedTuple

from metal2vulkan.analysis.lockstep.flow import Condition, edge_conditions
from metal2vulkan.analysis.lockstep.lanes import GRID_POSITION, LaneValues, Table
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir import ops
from metal2vulkan.ir.ops import IntOp, Relation
from metal2vulkan.ir.types import Kind
from metal2vulkan.ir.values import Value, bits_of, signed

_MAX_DEPTH: Final = 40
"""How many instructions back a value is followed."""
_MAX_FACTOR: Final = 1 << 24
_SIZES: Final = ("air.threads_per_threadgroup", "air.dispatch_threads_per_threadgroup")
_WIDTHS: Final = ("air.threads_per_simdgroup", "air.thread_execution_width")
_NEGATED: Final = {
    Relation.Less: Relation.GreaterEqual,
    Relation.LessEqual: Relation.Greater,
    Relation.Equal: Relation.NotEqual,
}
_OPPOSITE: Final = _NEGATED | {after: before for before, after in _NEGATED.items()}


class Term:
    """An integer from `least` to `most`. Terms compare by identity."""

    __slots__ = ("is_uniform", "least", "most", "source", "table")

    def __init__(
        self,
        source: Value,
        is_uniform: bool,
        least: float = -inf,
        most: float = inf,
        table: Table | None = None,
    ) -> None:
        self.source = source
        """It gets a new value when this is computed again."""
        self.is_uniform = is_uniform
        self.least, self.most = least, most
        self.table = table
        """Its value in each thread, if that is known."""


class Sum(NamedTuple):
    constant: int
    factors: dict[Term, int]
    """None of them is zero."""

    def plus(self, other: Sum, times: int = 1) -> Sum:
        factors = self.factors | {
            term: self.factors.get(term, 0) + times * factor
            for term, factor in other.factors.items()
        }
        constant = self.constant + times * other.constant
        return Sum(constant, {term: factor for term, factor in factors.items() if factor})

    def moved(self, by: int) -> Sum:
        return Sum(self.constant + by, self.factors)

    @property
    def least(self) -> float:
        ends = (f * (term.least if f > 0 else term.most) for term, f in self.factors.items())
        return self.constant + sum(ends)

    @property
    def most(self) -> float:
        return -ZERO.plus(self, -1).least

    @property
    def divisor(self) -> int:
        """What it is always a multiple of."""
        return gcd(self.constant, *self.factors.values())


ZERO: Final = Sum(0, {})


def _alone(term: Term, factor: int = 1) -> Sum:
    return Sum(0, {term: factor} if factor else {})


class Sums:
    def __init__(self, lanes: LaneValues) -> None:
        self.lanes = lanes
        self._known: dict[Value, Sum] = {}
        self._tabulated: dict[Table, Term] = {}
        self._built_ins: dict[tuple[Value, int], Sum] = {}
        self.facts: list[Sum] = []
        """Sums that are zero or more in every thread."""
        self._widths: set[Term] = set()
        """Those that stand for the width of a threadgroup of one row."""
        self._depth = 0
        self._in_step = False

    def of(self, value: Value) -> Sum:
        if value not in self._known:
            self._depth += 1
            found = self._take_apart(value) if self._depth < _MAX_DEPTH else None
            self._depth -= 1
            if found and isinstance(value, ops.IntBinary) and _may_wrap(found, value.type.bits):
                found = None
            self._known[value] = found or self._opaque(value)
        return self._known[value]

    def _opaque(self, value: Value, least: float = -inf, most: float = inf, unit: int = 1) -> Sum:
        """`value` as one term, which counts in steps of `unit`."""
        least, most = (end if abs(end) == inf else end // unit for end in (least, most))
        return _alone(Term(value, self.lanes.is_uniform(value), least, most), unit)

    def _of_table(self, value: Value, table: Table) -> Sum:
        """`i` and `2 * i + 1` get the same term."""
        first = table[0]
        unit = gcd(*[n - first for n in table])
        if not unit:
            return Sum(first, {})
        if first or unit > 1:
            table = tuple([(n - first) // unit for n in table])
        if table not in self._tabulated:
            self._tabulated[table] = Term(value, False, min(table), max(table), table)
        return _alone(self._tabulated[table], unit).moved(first)

    def _take_apart(self, value: Value) -> Sum | None:
        if value.type.kind is not Kind.Int and not value.type.is_pointer:
            return None
        if (bits := bits_of(value)) is not None:
            return Sum(signed(bits, max(value.type.bits, 2)), {})
        if table := self.lanes.table(value):
            width = max(value.type.bits, 2)
            if max(table) >> width - 1:
                table = tuple(signed(n, width) for n in table)
            return self._of_table(value, table)
        if built_in := self.lanes.built_in(value):
            if built_in not in self._built_ins:
                self._built_ins[built_in] = self._built_in(value, built_in[0])
            return self._built_ins[built_in]
        if isinstance(value, ops.GetElementPtr):
            total = Sum(value.offset, {})
            for arg, scale in zip(value.args, (1, *value.scales), strict=True):
                total = total.plus(self.of(arg), scale)
            return total
        if isinstance(value, ops.Extend | ops.Trunc):
            return self._resized(value)
        if isinstance(value, ops.IntBinary):
            return self._binary(value)
        if value.type.is_pointer and (origin := self.lanes.only_origin(value)):
            # A copy may be from an earlier trip of a loop, so the original must never change.
            total = self.of(origin)
            if all(t.table or not isinstance(t.source, ops.Instr) for t in total.factors):
                return total
        if isinstance(value, ops.Phi) and (counted := self._induction(value)):
            return counted
        if isinstance(value, ops.Phi | ops.Select):
            return self._merged(value)
        return None

    def _built_in(self, value: Value, param: Value) -> Sum:
        role = self.lanes.role_in_row(value)
        if role in _WIDTHS:
            return Sum(SIMD_WIDTH, {})
        thread = self._of_table(value, tuple(self.lanes.threads))
        if role == GRID_POSITION:
            return _alone(Term(param, True, 0)).plus(thread)
        total = self._opaque(value, 0)
        if role in _SIZES:
            self._widths.update(total.factors)
            self.facts.append(total.plus(thread, -1).moved(-1))
        return total

    def _resized(self, cast: ops.Extend | ops.Trunc) -> Sum:
        inner = self.of(cast.args[0])
        width = min(cast.type.bits, cast.args[0].type.bits)
        if width >= 16 or 0 <= inner.least <= inner.most < 1 << width - 1:
            return inner
        is_unsigned = isinstance(cast, ops.Extend) and not cast.signed
        least = 0 if is_unsigned else -(1 << width - 1)
        return self._opaque(cast, least, least + (1 << width) - 1)

    def _binary(self, instr: ops.IntBinary) -> Sum | None:
        left, right = map(self.of, instr.args)
        number = None if right.factors else right.constant
        match instr.op:
            case IntOp.Add | IntOp.Sub:
                return left.plus(right, 1 if instr.op is IntOp.Add else -1)
            case IntOp.Mul if number is not None:
                return ZERO.plus(left, number)
            case IntOp.Mul if not left.factors:
                return ZERO.plus(right, left.constant)
            case IntOp.Mul:
                least = 0 if left.least >= 0 and right.least >= 0 else -inf
                return self._opaque(instr, least, unit=left.divisor * right.divisor or 1)
            case IntOp.Shl if number is not None and 0 <= number < instr.type.bits:
                return ZERO.plus(left, 1 << number)
            case IntOp.Or if _share_no_bit(left, right) or _share_no_bit(right, left):
                return left.plus(right)
            case IntOp.And if number:
                if left.least >= 0 and left.most < (number + 1 & -(number + 1)):
                    return left  # The low bits of the mask keep all of it.
                most = min(number if number > 0 else inf, left.most if left.least >= 0 else inf)
                return self._opaque(instr, -inf if most == inf else 0, most, number & -number)
            case IntOp.URem | IntOp.SRem if number is not None and number > 0:
                is_plain = instr.op is IntOp.URem or left.least >= 0
                return self._opaque(instr, 0 if is_plain else 1 - number, number - 1)
            case IntOp.AShr if number and (exact := _halved(left, number, instr.type.bits)):
                return exact
            case IntOp.LShr | IntOp.AShr | IntOp.UDiv | IntOp.SDiv if left.least >= 0:
                if number is None or not 0 < number < 1 << 16 or left.most == inf:
                    return self._opaque(instr, 0)
                divisor = number if instr.op in (IntOp.UDiv, IntOp.SDiv) else 1 << number
                return self._opaque(instr, left.least // divisor, left.most // divisor)
            case IntOp.LShr | IntOp.UDiv:
                return self._opaque(instr, 0)
        return None

    def _induction(self, phi: ops.Phi) -> Sum | None:
        """A loop's variable, as its first value plus its step times the number of the trip."""
        flow = self.lanes.flow
        header = flow.block_of[phi]
        is_latch = [flow.dominates(header, source) for source in phi.sources]
        firsts = {arg for arg, back in zip(phi.args, is_latch, strict=True) if not back}
        nexts = {arg for arg, back in zip(phi.args, is_latch, strict=True) if back}
        if len(firsts) != 1 or len(nexts) != 1:
            return None
        first, step = self.of(firsts.pop()), self._step(phi, nexts.pop())
        if step is None or not step.divisor:
            return None
        is_uniform = header not in self.lanes.uneven and all(t.is_uniform for t in step.factors)
        if step.factors:  # The term counts in units of what the step is a multiple of.
            units = Term(phi, is_uniform, 0 if step.least >= 0 else -inf)
            # Threads that step by their number never meet, like lanes that step by 32.
            is_by_width = not step.constant and step.factors.keys() <= self._widths
            return first.plus(_alone(units, step.divisor * (SIMD_WIDTH if is_by_width else 1)))
        trips = Term(phi, is_uniform, 0)
        total = first.plus(_alone(trips, step.constant))
        if sum(is_latch) == 1:
            with self._supposing(phi, total):
                latch = phi.sources[is_latch.index(True)]
                last = self._last_trip(trips, edge_conditions(latch, header))
            trips.most = last
        return total

    @contextmanager
    def _supposing(self, phi: ops.Phi, total: Sum) -> Iterator[None]:
        """Takes `phi` for `total`, and afterwards forgets all that followed from that."""
        before = len(self._known)
        self._known[phi] = total
        yield
        while len(self._known) > before:
            self._known.popitem()

    def _step(self, phi: ops.Phi, following: Value) -> Sum | None:
        """What is added to a loop's variable on each trip, if it is the same on all."""
        if self._in_step:  # An inner loop's variable is no such step.
            return None
        flow, current = self.lanes.flow, _alone(Term(phi, False))
        self._in_step = True
        with self._supposing(phi, current):
            step = self.of(following).plus(current, -1)
        self._in_step = False
        blocks = (flow.block_of.get(term.source) for term in step.factors if not term.table)
        varies = any(block and flow.dominates(flow.block_of[phi], block) for block in blocks)
        return None if varies else step

    def _last_trip(self, trips: Term, conditions: Iterable[Condition]) -> float:
        """The number of a loop's last trip, from the conditions under which it goes round again."""
        last = inf
        for condition in conditions:
            for margin in self.margins(condition):
                if (slope := margin.factors.get(trips, 0)) < 0:
                    rest = margin.plus(_alone(trips), -slope).most
                    last = min(last, rest if rest == inf else max(rest // -slope + 1, 0))
            value, holds = condition
            if _relation(value, holds) is Relation.NotEqual:
                assert isinstance(value, ops.IntCompare)
                gap = self.of(value.args[0]).plus(self.of(value.args[1]), -1)
                if gap.factors.keys() == {trips}:
                    trip, missed = divmod(-gap.constant, gap.factors[trips])
                    last = min(last, inf if missed or trip < 0 else trip)
        return last

    def _merged(self, merge: ops.Phi | ops.Select) -> Sum | None:
        """A choice among constants."""
        operands = merge.args[1:] if isinstance(merge, ops.Select) else merge.args
        if merge.type.is_pointer or any(bits_of(operand) is None for operand in operands):
            return None
        numbers = [self.of(operand).constant for operand in operands]
        least, unit = min(numbers), gcd(*(number - numbers[0] for number in numbers))
        return self._opaque(merge, 0, max(numbers) - least, unit or 1).moved(least)

    def margins(self, condition: Condition) -> Iterator[Sum]:
        """The sums that a condition shows to be zero or more."""
        value, holds = condition
        relation = _relation(value, holds)
        if relation is None or relation is Relation.NotEqual:
            return
        assert isinstance(value, ops.IntCompare)
        low, high = map(self.of, value.args)
        if relation is Relation.Equal:
            yield from (high.plus(low, -1), low.plus(high, -1))
            return
        if relation in (Relation.Greater, Relation.GreaterEqual):
            low, high = high, low
        # A difference may be negative, and so above all others as unsigned.
        is_difference = high.least < 0 and min(high.constant, *high.factors.values(), 0) < 0
        if value.signed or not is_difference:
            yield high.plus(low, -1).moved(-(relation in (Relation.Less, Relation.Greater)))
            if not value.signed:
                yield low


def _relation(value: Value, holds: bool) -> Relation | None:
    if not isinstance(value, ops.IntCompare) or value.type.kind is not Kind.Int:
        return None
    return value.relation if holds else _OPPOSITE[value.relation]


def _may_wrap(total: Sum, width: int) -> bool:
    ends = (end for end in (total.least, total.most) if abs(end) != inf)
    is_hash = any(abs(factor) >= _MAX_FACTOR for factor in total.factors.values())
    return is_hash or any(abs(end) >= 1 << max(width - 1, 16) for end in ends)


def _halved(total: Sum, times: int, width: int) -> Sum | None:
    """`total >> times`, if that drops only zeros and leaves 16 bits. So a `short` is extended."""
    if not 0 < times <= width - 16 or total.divisor % (1 << times):
        return None
    return Sum(total.constant >> times, {term: f >> times for term, f in total.factors.items()})


def _share_no_bit(high: Sum, low: Sum) -> bool:
    return low.least >= 0 and low.most < (high.divisor & -high.divisor)
