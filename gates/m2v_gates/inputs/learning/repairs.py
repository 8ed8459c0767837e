"""The plans to try after an attempt, by what went wrong in it."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice, product
from typing import Final

from m2v_gates.inputs.cells import POINTER, Cell
from m2v_gates.inputs.learning import moves
from m2v_gates.inputs.learning.attempts import ENOUGH_OUTPUT, Fault, PlanAttempt
from m2v_gates.inputs.learning.moves import Change, floats, interleave, ramp, times, to
from m2v_gates.inputs.learning.suspects import Suspect, Suspects, suspects_of
from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.result import Reason, Trait
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.runtime.state import Event, RunFault
from m2v_gates.reference.scalars import Mask
from m2v_gates.reference.tracing.flow import FlowBlock, FlowNode
from m2v_gates.reference.tracing.recording import DIVISIONS, SHIFTS
from m2v_gates.reference.tracing.slicing import guards_of

# The changes to try for an address that is too high, for one that is too low, and for the rest.
_SMALLER: Final = (to(1), to(0), times(0.25), to(2), floats(0.25), floats(0.0), ramp(1), times(4))
_LARGER: Final = (times(4, 1), times(16), to(0), to(1), times(64), floats(8.0), ramp(3))
_ANY: Final = (
    *(to(0), to(1), times(4), to(2), times(0.5), to(32), to(3), to(256), times(1, 1), ramp(1)),
    *(floats(0.25), floats(0.0), floats(DataStyle.Plain), floats(8.0), ramp(3)),
)
_STYLES: Final = (
    DataStyle.Plain,
    DataStyle.Coarse,
    DataStyle.Edges,
    DataStyle.Small,
    DataStyle.Odd,
)
_CASES: Final = re.compile(r"i\d+ (-?\d+), label")
_MAX_BRANCHES: Final = 12
_MAX_NODES: Final = 24


class Repairs:
    """Diagnoses one attempt. `plans` yields what to try next, the likeliest first."""

    def __init__(self, attempt: PlanAttempt, axes: int, reached: Mask) -> None:
        """`reached` marks the flow's blocks that kept launches ran. It may change meanwhile."""
        self._attempt = attempt
        self._plan = attempt.plan
        self._trace = attempt.trace
        self._axes = axes
        self._reached = reached
        self._random = random.Random(attempt.cost)

    def plans(self) -> Iterator[LaunchPlan]:
        attempt = self._attempt
        if attempt.fault:
            yield from self._after_fault(attempt.fault)
        elif attempt.failure:
            yield from self._for_one_answer()
        elif attempt.stores and attempt.probe and attempt.probe.uncommon < ENOUGH_OUTPUT:
            yield from interleave(self._for_more_output(), self._into_new_blocks())
        else:
            yield from self._into_new_blocks()

    def blame(self) -> str:
        """The inputs behind the failure, or behind the lack of output, as words. May be empty."""
        if self._attempt.fault and self._attempt.fault.kind <= RunFault.Collision:
            what, suspects = "the address comes from", self._of_fault(self._attempt.fault)
        elif self._attempt.fault:
            what, suspects = "that depends on", self._of_fault(self._attempt.fault)
        elif not self._attempt.failure and (closed := self._closed_branches()):
            which = "that is never taken" if self._attempt.stores else "before the store"
            what, suspects = f"a branch {which} tests", suspects_of(self._attempt, closed[:1])
        else:
            return ""
        return f"{what} {suspects}" if str(suspects) else ""

    def _ran(self) -> Iterator[FlowNode]:
        blocks = filter(self._trace.ran, self._attempt.kernel.flow.blocks)
        return (node for block in blocks for node in block.nodes)

    def _of_accesses(self, nodes: list[FlowNode]) -> Suspects:
        """What the addresses of these accesses came from, and what let them run."""
        nodes = nodes[:_MAX_NODES]
        addresses = [source for node in nodes for source in node.address]
        return suspects_of(self._attempt, addresses, [node.block for node in nodes])

    def _of_fault(self, fault: Fault) -> Suspects:
        trace = self._trace
        if fault.kind <= RunFault.Collision and trace.last_access:
            others = trace.stores.get(fault.object, []) * (fault.kind is RunFault.Collision)
            return self._of_accesses([trace.last_access, *(s.access.node for s in others)])
        blocks = [trace.last_block]
        if fault.kind is RunFault.OutOfFuel:
            blocks = [self._attempt.kernel.flow.blocks[int(trace.entries.argmax())]]
        elif fault.kind in (RunFault.DivergentBarrier, RunFault.DivergentMatrix):
            is_barrier = fault.kind is RunFault.DivergentBarrier
            words = "wg.barrier" if is_barrier else "simdgroup_matrix|__tensorops"
            blocks = [node.block for node in self._ran() if re.search(words, node.callee)]
        return suspects_of(self._attempt, [g for block in blocks for g in guards_of(trace, block)])

    def _after_fault(self, fault: Fault) -> Iterator[LaunchPlan]:
        suspects = self._of_fault(fault)
        plan, inputs = self._plan, suspects.inputs
        fewer = moves.fewer_threads(plan) if suspects.has_grid else iter(())
        streams: list[Iterator[LaunchPlan]]
        changes: tuple[Change, ...]
        match fault.kind:
            case RunFault.OutOfBounds | RunFault.ReadOnly if fault.object == 0:
                streams = [self._as_pointers(inputs), *self._values(inputs, *_SMALLER)]
            case RunFault.OutOfBounds:
                changes = _SMALLER
                if fault.offset < 0:  # An input may be a term of the index, or of the offset.
                    lacking = -fault.offset // self._access_size() + 1
                    changes = (*_LARGER[:2], times(1, lacking), *_LARGER[2:], *_SMALLER)
                    changes += (times(1, -fault.offset),)
                streams = [*self._values(inputs, *changes), chain(fewer, self._threadgroups())]
            case RunFault.Misaligned:
                unit = 1 << min(self._access_size(), 16).bit_length() - 1
                changes = (moves.aligned(unit), moves.aligned(16), to(0), ramp(unit), ramp(16))
                streams = self._values(inputs, *changes)
            case RunFault.Collision:
                streams = [
                    *self._apart(inputs),
                    chain(moves.fewer_threads(plan), self._threadgroups()),
                ]
            case RunFault.OutOfFuel | RunFault.TooDeep:
                streams = [fewer, *self._values(inputs, *_SMALLER)]
            case RunFault.Unreachable:
                guards = guards_of(self._trace, self._trace.last_block)[:_MAX_BRANCHES]
                streams = [*map(self._other_way, guards), fewer]
            case RunFault.DivergentBarrier | RunFault.DivergentMatrix:
                streams = [
                    self._threadgroups(),
                    *self._values(inputs, to(32), to(256), *_ANY),
                    fewer,
                ]
            case RunFault.TensorScope:
                streams = [iter([plan.but(threadgroup=(fault.offset,))])]
            case _:  # What the reference lacks may lie on a path that other values avoid.
                streams = self._values(inputs, *_ANY)
        return interleave(*streams)

    def _access_size(self) -> int:
        spans = self._trace.spans.get(self._trace.last_access) if self._trace.last_access else None
        return max(1, spans[0].size) if spans else 4

    def _values(self, inputs: list[Suspect], *changes: Change) -> list[Iterator[LaunchPlan]]:
        """These changes in order, and as a second stream at random with any others."""
        ordered = moves.sweep(self._plan, inputs, *changes)
        return [
            ordered,
            ordered,
            moves.at_random(self._plan, inputs, self._random, *changes, *_ANY),
        ]

    def _threadgroups(self) -> Iterator[LaunchPlan]:
        kernel = self._attempt.kernel
        if kernel.source.traits & {Trait.Barrier, Trait.Simdgroup, Trait.Tensor}:
            yield from moves.other_threadgroups(
                self._plan, self._axes, kernel.signature.max_threads
            )

    def _as_pointers(self, inputs: list[Suspect]) -> Iterator[LaunchPlan]:
        """An access through an integer: one of the 64-bit inputs behind it must be an address."""
        for suspect in inputs:
            if isinstance(suspect.place, Cell) and suspect.element in ("i64", "u64"):
                count = max(4, 4 * suspect.used) if suspect.is_table else 1
                cell = replace(suspect.place, element=POINTER, count=count)
                yield moves.with_values(self._plan, {cell: 0})

    def _apart(self, inputs: list[Suspect]) -> list[Iterator[LaunchPlan]]:
        """Values that keep threads from sharing an address."""
        size = self._access_size()
        changes = (
            *(
                moves.powers(size, 8, falling=False),
                moves.powers(size, 8, falling=True),
                ramp(size),
            ),
            *(
                times(8),
                ramp(1),
                ramp(16),
                to(1),
                times(64),
                to(0),
                moves.powers(16, 16, falling=False),
            ),
        )
        return [*self._values(inputs, *changes), moves.strides(self._plan, inputs, size)]

    def _for_one_answer(self) -> Iterator[LaunchPlan]:
        """For a launch whose runs disagreed."""
        attempt, plan, compared = self._attempt, self._plan, self._trace.compared
        streams: list[Iterator[LaunchPlan]] = []
        for factor in (attempt.unfilled, attempt.unused):
            if factor > 1:
                streams.append(moves.wider_threadgroups(plan, factor, self._axes))
        if attempt.events & Event.Division:
            zero = [
                n for n in self._ran() if n.opcode in DIVISIONS and not compared.get(n, (0,))[0]
            ]
            divisors = suspects_of(attempt, [n.uses[-1] for n in zero if n.uses]).inputs
            streams += self._values(divisors, to(1), times(8), to(2), moves.data(DataStyle.Small))
        if attempt.events & Event.Shift:
            counts = [
                n.uses[-1] for n in self._ran() if n.opcode in SHIFTS and "%" in n.operands[1]
            ]
            streams += self._values(suspects_of(attempt, counts).inputs, *_SMALLER)
        if attempt.events & Event.RacyRead:
            raced = self._accesses_of({attempt.raced_object})
            streams += self._apart(self._of_accesses(raced).inputs)
        inputs = self._of_output().inputs
        if attempt.failure and attempt.failure.reason is Reason.Unstable:
            streams.append(plan.but(style=style) for style in _STYLES)
            streams += self._values(inputs, floats(DataStyle.Coarse), floats(0.25), *_SMALLER)
        else:
            # What is uninitialized is in threadgroup or thread memory, which the sizes fill.
            local = {n for n, space in enumerate(attempt.spaces) if space is Space.Threadgroup}
            sizes = self._of_accesses(self._accesses_of(local)).inputs
            streams += [self._threadgroups(), moves.fewer_threads(plan)]
            streams += self._values(sizes or inputs, *_ANY)[1:] + self._values(inputs, *_ANY)[2:]
        return interleave(*streams)

    def _accesses_of(self, objects: set[int]) -> list[FlowNode]:
        spans = self._trace.spans.items()
        return [node for node, own in spans if any(span.object in objects for span in own)]

    def _of_output(self) -> Suspects:
        """What the values that were stored to buffers came from."""
        spans = (span for n in self._attempt.keys for span in self._trace.stores.get(n, ()))
        stores = [span.access.node for span in islice(spans, _MAX_NODES)]
        return suspects_of(self._attempt, stores, [node.block for node in stores])

    def _for_more_output(self) -> Iterator[LaunchPlan]:
        """For a launch that stores few elements, or nearly the same in all."""
        plan, inputs = self._plan, self._of_output().inputs
        spans = (span for n in self._attempt.keys for span in self._trace.stores.get(n, ()))
        guards = [g for span in spans for g in guards_of(self._trace, span.access.node.block)]
        bounds = suspects_of(self._attempt, guards).inputs
        tables = [suspect for suspect in inputs if suspect.is_table and not suspect.distance]
        return interleave(
            moves.sweep(plan, tables, moves.data(DataStyle.Plain)),
            moves.sweep(plan, bounds, times(4, 1), times(16, 3), ramp(3)),
            chain(
                (plan.but(style=style) for style in _STYLES),
                moves.more_threads(plan, self._axes),
                self._threadgroups(),
            ),
            *self._values(inputs, *_ANY, moves.data(DataStyle.Coarse))[1:],
        )

    def _closed_branches(self) -> list[FlowNode]:
        """The branches that never took a way which no kept launch has taken either.

        Those come first that hide the most blocks, and before all those that hide a first store.
        """
        worth: dict[FlowNode, tuple[bool, int]] = {}
        for block in filter(self._trace.ran, self._attempt.kernel.flow.blocks):
            if len(block.successors) > 1 and (hidden := self._hidden_behind(block)):
                has_store = not self._attempt.stores and any(map(_may_store, hidden))
                worth[block.nodes[-1]] = has_store, sum(not self._reached[b.number] for b in hidden)
        ranked = sorted(worth, key=worth.__getitem__, reverse=True)
        return [branch for branch in ranked if any(worth[branch])]

    def _hidden_behind(self, block: FlowBlock) -> list[FlowBlock]:
        """The blocks that did not run, and that a block leads to through others like them."""
        hidden, seen = [block], {block}
        for each in hidden:
            new = [b for b in each.successors if b not in seen and not self._trace.ran(b)]
            seen.update(new)
            hidden += dict.fromkeys(new)
        return [each for each in hidden[1:] if each.nodes[-1].opcode != "unreachable"]

    def _into_new_blocks(self) -> Iterator[LaunchPlan]:
        first, *others = [*map(self._other_way, self._closed_branches()[:_MAX_BRANCHES]), iter(())]
        yield from interleave(first, first, *others)

    def _other_way(self, branch: FlowNode) -> Iterator[LaunchPlan]:
        """Plans under which a branch may go another way, from what its comparisons saw."""
        plan, compared = self._plan, self._trace.compared
        suspects = suspects_of(self._attempt, [branch])
        streams: list[Iterator[LaunchPlan]] = []
        if branch.opcode == "switch":
            cases = zip(_CASES.findall(branch.line), branch.block.successors[1:], strict=False)
            direct = [suspect for suspect in suspects.inputs if not suspect.distance]
            for value, target in cases:
                if not (self._reached[target.number] or self._trace.ran(target)):
                    yield from islice(moves.sweep(plan, direct, to(int(value))), 3)
        terms = []
        for comparison in suspects.comparisons[:4]:
            if comparison in compared:
                inputs = suspects_of(self._attempt, [comparison]).inputs
                streams.append(_meeting(plan, inputs, *compared[comparison]))
                terms.append(([s for s in inputs if not s.distance], compared[comparison][1]))
        if sum(len(inputs) for inputs, _ in terms) > 1:
            streams.append(_meeting_together(plan, terms))
        streams += self._values(suspects.inputs, *_LARGER, *_ANY)[1:]
        if suspects.has_grid:
            streams.append(interleave(self._threadgroups(), moves.more_threads(plan, self._axes)))
        yield from interleave(*streams)


def _meeting(
    plan: LaunchPlan, inputs: list[Suspect], left: int, right: int
) -> Iterator[LaunchPlan]:
    """Plans that move one operand of a comparison to the other, or just past it.

    An input that is itself an operand is tried first. For the others the guess is that they are a
    term or a factor of one.
    """
    scalars = [suspect for suspect in inputs if not suspect.distance]
    for suspect in scalars:
        for own, other in ((left, right), (right, left)):
            if own in suspect.numbers:
                past = [other + 1, other - 1] if own <= other else [other - 1, other + 1]
                numbers = [n for n in (other, *past) if n >= 0 or n == other]
                yield from (new for n in numbers for new in moves.changed(plan, [(suspect, to(n))]))
    gap, ratio = (
        abs(left - right),
        max(abs(left), abs(right), 1) / max(1, min(abs(left), abs(right))),
    )
    changes = (times(ratio, 1), times(1, gap), times(1, -gap), times(1, gap + 1), times(1 / ratio))
    yield from moves.sweep(plan, scalars, *changes)


def _meeting_together(
    plan: LaunchPlan, terms: list[tuple[list[Suspect], int]]
) -> Iterator[LaunchPlan]:
    """Plans for a condition like `(a | b) == 0 && c == 7`, which no single change turns.

    Each term is the inputs of one comparison, and its right operand: that is where LLVM puts a
    constant. They all get that value, or the next one, or stay as they are.
    """
    choices = [[to(right), None, to(right + 1)] for _, right in terms]
    for changes in product(*choices):
        pairs = zip(terms, changes, strict=True)
        yield from moves.changed(plan, ((s, c) for (inputs, _), c in pairs if c for s in inputs))


def _may_store(block: FlowBlock) -> bool:
    """Whether it stores to device memory, or calls a function that is no intrinsic."""
    return any(
        any(a.stores and a.pointer.startswith("ptr addrspace(1)") for a in node.accesses)
        or (node.callee and not node.callee.startswith(("air.", "llvm.")))
        for node in block.nodes
    )
