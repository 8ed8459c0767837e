"""Finds what may differ between the threads of one threadgroup, or of one simdgroup.

A result is *uniform* if all the threads that compute it get the same value, and otherwise
*divergent*. So a count under a divergent condition can be uniform, though not every thread has it.
A loop is divergent if threads may leave it on different trips. The analysis errs towards
divergence.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Final, TypeAlias, final

from metal2vulkan.legalize.outline import Outline
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import Break, Constant, Get, If, Loop, Node, Set, Statement, Var

Divergent: TypeAlias = set[Node | Loop]

BETWEEN_LANES: Final = range(Op.GroupNonUniformElect, Op.GroupNonUniformQuadSwap + 1)


@final
class _Merged:
    """The value of a variable where paths that gave it different values have joined."""

    def __init__(self, is_divergent: bool) -> None:
        self.is_divergent = is_divergent


_Value: TypeAlias = Node | _Merged
_Values: TypeAlias = dict[Var, _Value]


def find_divergent(
    outline: Outline,
    uniform_memory: Collection[Node],
    wanted: Iterable[Statement],
    agreed: Collection[Node] = (),
) -> Divergent:
    """The divergent results and loops, among `wanted` and all that it depends on.

    A result is divergent if an operand is, if it has an effect, as an atomic has, if it comes from
    other lanes, or if it is read from memory other than `uniform_memory`. So is all that a
    divergent loop computes, and a variable to which the arms of a divergent `If` give different
    values.

    The results in `agreed` are uniform whatever their operands are. With those on which the lanes
    of a simdgroup agree, the answer is about a simdgroup.
    """
    analysis = _DivergenceAnalysis(outline, uniform_memory, agreed)
    analysis.add_dependencies(wanted)
    while analysis.has_changed:  # A later statement can make an earlier one in its loop diverge.
        analysis.has_changed = False
        analysis.visit(outline.top.body, {}, None, False)
    return analysis.found


class _DivergenceAnalysis:
    def __init__(
        self, outline: Outline, uniform_memory: Collection[Node], agreed: Collection[Node]
    ) -> None:
        self.outline = outline
        self.agreed = agreed
        self.uniform_memory = uniform_memory
        self.found: Divergent = set()
        self.relevant: set[Statement] = set()
        """The statements that the answer depends on. They are few, and no other is visited."""
        self.carried: dict[Loop, dict[Var, bool]] = {}
        """The variables that a trip of each loop changes, and whether to a divergent value."""
        self.at_breaks: list[_Values] = []
        """The variables at each `Break` of the loop that is being visited."""
        self.in_divergent_loop = False
        self.has_changed = True

    def add_dependencies(self, wanted: Iterable[Statement]) -> None:
        """Fills `relevant`, and finds the results that diverge whatever their operands are."""
        outline, work = self.outline, list(wanted)
        variables: set[Var] = set()
        while work:
            statement = work.pop()
            if statement in self.relevant or statement not in outline.place:
                continue
            self.relevant.add(statement)
            if isinstance(statement, Get):
                if statement.var not in variables:
                    variables.add(statement.var)
                    work += outline.sets.get(statement.var, ())
                    work += outline.gets[statement.var]
            elif statement in self.agreed:
                pass
            elif isinstance(statement, Node):
                if self._always_diverges(statement):
                    self.found.add(statement)
                    continue
                work += (arg for arg in statement.args if isinstance(arg, Node))
            elif isinstance(statement, Set):
                work.append(statement.value)
            elif isinstance(statement, If):
                work.append(statement.condition)
            elif isinstance(statement, Loop):
                work += outline.breaks[statement]
            if owner := outline.place[statement].owner:
                work.append(owner)

    def _always_diverges(self, node: Node) -> bool:
        if node.live or node.op in BETWEEN_LANES:
            return True
        if node.op == Op.ConvertUToPtr:
            return node not in self.uniform_memory
        return any(
            isinstance(arg, Node) and arg.op == Op.Variable and arg not in self.uniform_memory
            for arg in node.args
        )

    def _mark(self, subject: Node | Loop) -> None:
        self.has_changed |= subject not in self.found
        self.found.add(subject)

    def _differs(self, value: _Value | None) -> bool:
        return value.is_divergent if isinstance(value, _Merged) else value in self.found

    def visit(
        self, body: list[Statement], values: _Values, loop: Loop | None, is_split: bool
    ) -> _Values | None:
        """Marks what diverges in `body`. Returns the variables at its end, or None if no thread
        gets there. `is_split` says whether some threads on a trip of `loop` may skip `body`."""
        reaches_end = True
        for statement in filter(self.relevant.__contains__, body):
            if isinstance(statement, Node):
                if isinstance(statement, Get):
                    differs = self._differs(values.get(statement.var))
                else:
                    differs = not self.found.isdisjoint(statement.args)
                    differs = differs and statement not in self.agreed
                if differs or self.in_divergent_loop:
                    self._mark(statement)
            elif isinstance(statement, Set):
                values[statement.var] = statement.value
            elif isinstance(statement, Break):
                assert loop is not None
                if is_split:
                    self._mark(loop)
                self.at_breaks.append(values)
                values, reaches_end = {}, False
            else:
                if isinstance(statement, If):
                    after = self._visit_if(statement, values, loop, is_split)
                elif isinstance(statement, Loop):
                    after = self._visit_loop(statement, values)
                else:
                    continue
                reaches_end &= after is not None
                values = after or {}
        return values if reaches_end else None

    def _visit_if(
        self, statement: If, values: _Values, loop: Loop | None, is_split: bool
    ) -> _Values | None:
        splits = statement.condition in self.found
        arms = statement.then, statement.otherwise
        ends = [self.visit(arm, dict(values), loop, is_split or splits) for arm in arms]
        return self._join([end for end in ends if end is not None], splits)

    def _visit_loop(self, loop: Loop, before: _Values) -> _Values | None:
        carried = self.carried.setdefault(loop, {})
        at_header = dict(before)
        for var, differs in carried.items():
            at_header[var] = _Merged(differs or self._differs(before.get(var)))
        outer = self.at_breaks, self.in_divergent_loop
        exits: list[_Values] = []
        self.at_breaks = exits
        self.in_divergent_loop |= loop in self.found
        at_latch = self.visit(loop.body, dict(at_header), loop, False) or {}
        self.at_breaks, self.in_divergent_loop = outer
        for var, value in at_latch.items():
            if var in before and value is not at_header[var]:
                differs = self._differs(value) or carried.get(var, False)
                self.has_changed |= carried.get(var) is not differs
                carried[var] = differs
        after = self._join(exits, False)
        if after is not None and loop in self.found:
            for var, value in after.items():
                if value is not before.get(var) and not isinstance(value, Constant):
                    after[var] = _Merged(True)
        return after

    def _join(self, paths: list[_Values], is_split: bool) -> _Values | None:
        """The variables where `paths` meet. `is_split` says whether threads take different ones."""
        if not paths:
            return None
        joined = paths[0]
        for path in paths[1:]:
            for var, value in path.items():
                if (other := joined.setdefault(var, value)) is not value:
                    joined[var] = _Merged(is_split or self._differs(value) or self._differs(other))
        return joined
