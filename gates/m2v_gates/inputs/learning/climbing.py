"""A best-first search over plans. Each step repairs the attempt that has got furthest."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from m2v_gates.inputs.automatic import add_variants
from m2v_gates.inputs.cells import Cell, CellValue, Learned
from m2v_gates.inputs.learning.attempts import ENOUGH_OUTPUT, PlanAttempt
from m2v_gates.inputs.learning.discovery import Discoveries
from m2v_gates.inputs.learning.moves import with_values
from m2v_gates.inputs.learning.repairs import Repairs
from m2v_gates.inputs.learning.suspects import suspects_of
from m2v_gates.inputs.plan import LaunchPlan, extent
from m2v_gates.inputs.search import MAX_BYTES, ONE_VALUE, KernelSearch
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.air import source_name
from m2v_gates.reference.result import Inconclusive, Reason, Trait
from m2v_gates.reference.runtime.state import RunFault
from m2v_gates.reference.scalars import FLOATS
from m2v_gates.reference.tracing.recording import TracedKernel

_LEAST_OUTPUT: Final = 4
_LEAST_COVERAGE: Final = 0.75
"""Results with so many uncommon elements, and this share of the blocks, need no learning."""
_FUEL: Final = 400_000
"""Blocks for one run, unless it has more threads than the attempt that it is made from."""
_MOST_FUEL: Final = 3_000_000
_BUDGET: Final = 40_000_000
"""`PlanAttempt.cost` for the whole search. It counts work and not time, so every machine finds the
same launches."""
_RUN_COST: Final = 30_000
"""What making a launch costs, in the same unit."""
_PATIENCE: Final = 40 * _RUN_COST
"""Once the output varies, the search ends when it has spent this much without a gain."""
_MAX_RERUNS: Final = 12
"""Of one plan, while its buffers grow or more of their layout shows."""
_MAX_LAUNCHES: Final = 8
_CONSTANT_LAUNCHES: Final = 4
"""How many launches are wanted of a kernel that stores one value in each."""
_START_PROMISE: Final = 1.4
"""That of the plans in `_starts`. An attempt's promise is its `_progress`."""
_WEAR: Final = 0.01
"""How much an attempt's promise falls with each plan that is made from it, and with each that is
made from any attempt with the same obstacle."""
_LEVELS: Final = (4, 32, 2, 256, 1, 16, 64)
"""Values for `Learned.level`."""


def learn(search: KernelSearch) -> None:
    """Adds launches if the search's results are constant or few, or leave much of the kernel out.

    `search.failure` then says what held up the attempt that got furthest.
    """
    output = max((probe.uncommon for _, probe in search.kept), default=0)
    if search.varied and output >= _LEAST_OUTPUT and search.covered.mean() >= _LEAST_COVERAGE:
        return
    try:
        entry = source_name(search.kernel.signature.function)
        traced = TracedKernel(search.kernel.module.printed, entry, search.kernel.recursion_depth)
    except Inconclusive:  # It is too long to trace. The results so far stand.
        return
    climb = _Climb(search, traced)
    climb.run()
    search.failure = climb.failure() or search.failure
    found = climb.best()
    for attempt in found:
        assert attempt.probe and attempt.result
        search.add_result(attempt.plan, attempt.probe, attempt.result)
    if found and not search.varied:
        add_variants(search, found[0].plan)


@dataclass(eq=False)
class _Lead:
    """An attempt that there are still plans to make from."""

    promise: float
    obstacle: tuple[object, ...]
    plans: Iterator[LaunchPlan]
    steps_per_thread: float = 0


class _Climb:
    """Finds launches that run blocks, or give output, which the search's results lack."""

    def __init__(self, search: KernelSearch, kernel: TracedKernel) -> None:
        self._search = search
        self._kernel = kernel
        self._discoveries = Discoveries()
        self._axes = _grid_axes(kernel)
        self._spent = self._last_gain = 0
        self._leads: list[_Lead] = []
        self._wear: Counter[tuple[object, ...]] = Counter()
        """By obstacle, how many plans have been made to get past it."""
        self._tried: set[str] = set()
        self._outcomes: set[tuple[object, ...]] = set()
        self._reached = np.zeros(len(kernel.flow.blocks), np.bool_)
        self._covered = np.zeros_like(search.covered)
        self._output = -1
        """The most uncommon elements of any kept launch."""
        self._extremes: set[int] = set()
        self._constants: set[frozenset[float]] = set()
        """The commonest values of each kept launch."""
        self._widest = self._most_accesses = 1
        """The most blocks, and loads and stores, that any attempt reached."""
        self._furthest: PlanAttempt | None = None
        self.kept: list[PlanAttempt] = []

    def run(self) -> None:
        first, *others = self._starts()
        for start in (*(replace(plan, learned=Learned()) for plan, _ in self._search.kept), first):
            self._visit(start, _FUEL)
        self._leads.append(_Lead(_START_PROMISE, (), iter(others)))
        while self._leads and not self._is_done():
            lead = max(
                self._leads, key=lambda lead: lead.promise - _WEAR * self._wear[lead.obstacle]
            )
            if not (plan := next(lead.plans, None)):
                self._leads.remove(lead)
                continue
            threads = math.prod((*plan.threadgroup, *plan.threadgroups))
            spent = self._spent
            self._visit(plan, min(max(_FUEL, int(3 * lead.steps_per_thread * threads)), _MOST_FUEL))
            effort = math.ceil(math.sqrt((self._spent - spent) / (2 * _RUN_COST)))
            lead.promise -= _WEAR * effort * (1 if lead.obstacle else 4)
            self._wear[lead.obstacle] += effort

    def _is_done(self) -> bool:
        """Whether nothing is left to gain. The less output there is, the longer it keeps trying."""
        if self._output >= ENOUGH_OUTPUT and self._covered.all():
            return True
        patience = _PATIENCE * (1 if self._output >= ENOUGH_OUTPUT else 3 if self._varies else 12)
        is_stuck = self.kept and self._spent - self._last_gain > patience
        return bool(is_stuck or self._spent > _BUDGET or len(self.kept) >= 3 * _MAX_LAUNCHES)

    @property
    def _varies(self) -> bool:
        return len(self._extremes) > 1

    def _starts(self) -> Iterator[LaunchPlan]:
        """Plans in which all parameters have one value."""
        size: tuple[int, ...]
        size, groups = {1: ((32,), (2,)), 2: ((4, 4), (2, 2)), 3: ((4, 2, 2), (2, 2, 2))}[
            self._axes
        ]
        sizes = [size]
        if self._kernel.source.traits & {Trait.Barrier, Trait.Simdgroup}:
            sizes, groups = self._search.threadgroups(32, 256), (2,)
        for level in _LEVELS:
            for size in sizes:
                yield LaunchPlan(size, groups, style=DataStyle.Small, learned=Learned(level=level))

    def _attempt(self, plan: LaunchPlan, fuel: int) -> PlanAttempt:
        """Runs a plan, and again while that shows more of the layout or a buffer is too short."""
        for _ in range(_MAX_RERUNS):
            assert plan.learned
            learned = self._discoveries.added_to(plan.learned)
            attempt = PlanAttempt(self._kernel, self._search, replace(plan, learned=learned), fuel)
            size = sum(len(buffer.data) for buffer in attempt.launch.buffers.values())
            self._spent += _RUN_COST + attempt.cost + size // 64
            is_new = self._discoveries.learn(attempt)
            path, offset = attempt.overrun or ((), 0)
            length = max(4 << offset.bit_length(), 1 << 8)
            if (
                not is_new
                and path
                and offset < MAX_BYTES // 2
                and learned.lengths.get(path, 0) < length
            ):
                lengths = {**learned.lengths, path: min(length, MAX_BYTES)}
                plan = replace(plan, learned=replace(learned, lengths=lengths))
            elif not is_new:
                break
        return attempt

    def _visit(self, plan: LaunchPlan, fuel: int) -> None:
        """Tries a plan. If it ends in a new way, it becomes a lead, and is kept if it gains."""
        assert plan.learned
        plain = plan.but(
            threadgroup=extent(plan.threadgroup), threadgroups=extent(plan.threadgroups)
        )
        key = repr((replace(plain, learned=None), plan.learned.level, plan.learned.values))
        if key in self._tried or not self._search.fits(plan):
            return
        self._tried.add(key)
        attempt = self._attempt(plan, fuel)
        if attempt.outcome in self._outcomes:
            return
        if attempt.stores and self._gains(attempt):
            self._evaluate(attempt)
        if attempt.result and attempt.result.extremes:
            attempt = self._with_richer_data(attempt)
            self._keep(attempt)
        self._outcomes.add(attempt.outcome)
        progress = self._progress(attempt)
        if not self._furthest or attempt.reach > self._furthest.reach:
            self._furthest = attempt
        plans = Repairs(attempt, self._axes, self._reached).plans()
        pace = attempt.steps / math.prod(attempt.launch.threads) if attempt.probe else 0
        self._leads.append(_Lead(progress, attempt.obstacle, plans, pace))

    def _evaluate(self, attempt: PlanAttempt) -> None:
        attempt.evaluate()
        self._spent += _RUN_COST + (3 if attempt.failure else 6) * attempt.cost

    def _gains(self, attempt: PlanAttempt) -> bool:
        """Whether it ran to its end, and did what no kept launch has."""
        if not attempt.probe:
            return False
        uncommon = attempt.probe.uncommon
        has_more = self._output < ENOUGH_OUTPUT and uncommon > max(self._output, 2 * self._output)
        if self._output <= 0 and len(self._constants) < _CONSTANT_LAUNCHES:
            has_more |= attempt.probe.commonest not in self._constants
        return has_more or bool((attempt.blocks & ~self._covered).any())

    def _keep(self, attempt: PlanAttempt) -> None:
        assert attempt.probe and attempt.result
        self.kept.append(attempt)
        self._covered |= attempt.blocks
        self._reached |= attempt.trace.entries > 0
        self._output = max(self._output, attempt.probe.uncommon)
        self._extremes |= attempt.result.extremes
        self._constants.add(attempt.probe.commonest)
        self._last_gain = self._spent

    def _progress(self, attempt: PlanAttempt) -> float:
        """How promising it is to go on from an attempt.

        Its share of blocks counts most. Reaching more accesses, storing, ending, and running blocks
        that no kept launch has run add to that. An endless loop detracts, and so do threadgroup
        memory that is left unfilled, and a grid that is too small to give enough output.
        """
        blocks = int(attempt.blocks.sum())
        self._widest = max(self._widest, blocks)
        self._most_accesses = max(self._most_accesses, len(attempt.trace.spans))
        progress = blocks / self._widest + 0.2 * attempt.stores
        progress += 0.1 * len(attempt.trace.spans) / self._most_accesses
        if attempt.fault:
            is_endless = attempt.fault.kind is RunFault.OutOfFuel
            progress += 0.2 * attempt.fault.threads_done - 0.4 * is_endless
        elif attempt.stores:
            progress += 0.3 if attempt.failure else 0.4
        progress -= 0.3 * (1 - 1 / attempt.unfilled) * bool(attempt.failure)
        if self.kept and (attempt.blocks & ~self._covered).any():
            progress += 0.3
        if math.prod(attempt.launch.threads) < ENOUGH_OUTPUT and attempt.probe:
            return progress - 0.4 * (attempt.probe.uncommon < ENOUGH_OUTPUT)
        return progress + 0.3 * len(self.kept) * (self._output > 0)

    def _with_richer_data(self, attempt: PlanAttempt) -> PlanAttempt:
        """The attempt with data that tests more than small positive numbers do, if it stands that.

        Tables of integers that addresses come from may have to stay as they are.
        """
        plan, probe = attempt.plan, attempt.probe
        assert probe and plan.learned
        if plan.style is not DataStyle.Small:
            return attempt
        addresses = [source for node in attempt.trace.spans for source in node.address]
        pinned: dict[Cell | str, CellValue] = {
            suspect.place: suspect.numbers if suspect.is_table else suspect.numbers[0]
            for suspect in suspects_of(attempt, addresses).inputs
            if isinstance(suspect.place, Cell) and suspect.element not in FLOATS
            if suspect.place not in plan.learned.values
            if suspect.place not in plan.learned.parameters or plan.learned.level is None
        }
        for style in (DataStyle.Plain, DataStyle.Coarse):
            richer = self._attempt(with_values(plan, pinned).but(style=style), attempt.fuel)
            runs_as_much = not (attempt.blocks & ~richer.blocks & ~self._covered).any()
            if richer.probe and runs_as_much and 2 * richer.probe.uncommon >= probe.uncommon:
                self._evaluate(richer)
                if richer.result and len(richer.result.extremes) >= min(2, 1 + probe.uncommon):
                    return richer
        return attempt

    def best(self) -> list[PlanAttempt]:
        """The fewest kept attempts that run the most blocks, led by the one with most output."""

        def output(attempt: PlanAttempt) -> tuple[bool, int]:
            assert attempt.probe and attempt.result
            return attempt.result.varied, min(attempt.probe.uncommon, ENOUGH_OUTPUT)

        chosen: list[PlanAttempt] = []
        covered = np.zeros_like(self._covered)
        while self.kept and len(chosen) < _MAX_LAUNCHES:
            gains = {a: int((a.blocks & ~covered).sum()) for a in self.kept}
            best = max(gains, key=lambda a: (gains[a] > 0, output(a), gains[a]))
            if not gains[best]:
                break
            chosen.append(best)
            covered |= best.blocks
        if self._output <= 0:
            others = {a.probe.commonest: a for a in self.kept if a.probe and a not in chosen}
            chosen += list(others.values())[:_CONSTANT_LAUNCHES]
        return chosen

    def failure(self) -> Inconclusive | None:
        """Why the attempt that got furthest has no answer, and which inputs that came from."""
        if not (attempt := self._furthest):
            return None
        nothing = ONE_VALUE if attempt.stores else "no store is reached"
        failure = attempt.failure or Inconclusive(Reason.Trivial, nothing)
        blame = Repairs(attempt, self._axes, self._reached).blame()
        is_blamed = blame and failure.reason is not Reason.Unsupported
        return Inconclusive(failure.reason, f"{failure.detail}; {blame}") if is_blamed else failure


def _grid_axes(kernel: TracedKernel) -> int:
    """How many axes of the grid a kernel looks at, which may be fewer than it declares."""
    flow, axes = kernel.flow, 1
    positions = {flow.parameters[a.index] for a in kernel.signature.inputs if "position" in a.role}
    for node in flow.nodes:
        if not positions.isdisjoint(node.uses):
            lane = node.operands[-1].rpartition(" ")[2]
            is_one_lane = node.opcode == "extractelement" and lane.isdecimal()
            axes = max(axes, int(lane) + 1 if is_one_lane else 3)
    return min(axes, kernel.signature.grid_axes)
