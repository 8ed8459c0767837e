"""One traced run of a plan, and how far it got."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from m2v_gates.inputs.buffers import BufferMaker
from m2v_gates.inputs.cells import BufferPath
from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.probes import KernelProbe, summarize
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.reference.evaluation import evaluate
from m2v_gates.reference.machine import Machine, RunMode
from m2v_gates.reference.result import Inconclusive, LaunchResult
from m2v_gates.reference.runtime.memory import DIRTY, Space
from m2v_gates.reference.runtime.state import STATE, Event, RunFault
from m2v_gates.reference.scalars import Mask
from m2v_gates.reference.tracing.recording import Trace, TracedKernel

ENOUGH_OUTPUT: Final = 8
"""So many stored elements should differ from the commonest."""


@dataclass(frozen=True)
class Fault:
    """What stopped a run."""

    kind: RunFault
    object: int
    offset: int
    threads_done: float
    """The share of the grid that came before the thread."""


class PlanAttempt:
    """Runs a plan once. `evaluate` then finds out whether it has one answer."""

    def __init__(
        self, kernel: TracedKernel, search: KernelSearch, plan: LaunchPlan, fuel: int
    ) -> None:
        self.kernel = kernel
        self.plan = plan
        self.fuel = fuel
        self.maker: BufferMaker
        self.launch, self.maker = search.make(plan)
        self.probe: KernelProbe | None = None
        """What it did, if it ran to its end."""
        self.result: LaunchResult | None = None
        self.failure: Inconclusive | None = None
        self.fault: Fault | None = None
        machine = kernel.machine(self.launch, fuel)
        kernel.start_trace()
        try:
            self.probe = summarize(machine, self.maker, machine.run(RunMode()))
        except Inconclusive as failure:
            self._fail(failure)
        self._look_at(machine)
        self.blocks: Mask = machine.coverage[1:] != 0
        self.steps = fuel - STATE.fuel
        self.cost = self.steps + self.trace.accesses
        """Blocks and accesses, which is about the time that it took."""

    def _fail(self, failure: Inconclusive) -> None:
        self.failure = Inconclusive(failure.reason, failure.detail)  # without the frames' memory
        if STATE.fault:
            done = (STATE.first_thread + STATE.thread) / math.prod(self.launch.threads)
            self.fault = Fault(RunFault(STATE.fault), STATE.fault_subject, STATE.fault_offset, done)

    def _look_at(self, machine: Machine) -> None:
        self.trace: Trace = self.kernel.trace()
        self.events = Event(STATE.events)
        self.raced_object = STATE.raced_object
        self.keys = {bound.number: key for key, bound in machine.bound.items()}
        """The key of each object that is a buffer."""
        self._has_stored = any(DIRTY[number] for number in self.keys)
        """The trace does not show the stores of a tensor operation."""
        self.spaces = [machine.object(number).space for number in range(STATE.objects)]
        self.unused = 1 / (machine.threadgroup_share_stored() or 1)
        """How many times larger its threadgroup variables are than the part that it stores to."""

    def evaluate(self) -> None:
        """Gives it a result or a failure. The trace of a failure covers all the runs."""
        assert self.probe
        machine = self.kernel.machine(self.probe.launch, self.fuel)
        events = self.events
        self.kernel.start_trace()
        try:
            self.result = evaluate(machine)
        except Inconclusive as failure:
            self._fail(failure)
            self._look_at(machine)
            self.events |= events

    @cached_property
    def stores(self) -> bool:
        """Whether it got as far as a store to a buffer."""
        return self._has_stored or not self.keys.keys().isdisjoint(self.trace.stores)

    @property
    def reach(self) -> tuple[float, ...]:
        """Orders attempts by how far they got."""
        ends = not self.fault or self.fault.kind not in (RunFault.OutOfFuel, RunFault.TooDeep)
        ran = int(self.blocks.sum()), len(self.trace.spans)
        threads_done = self.fault.threads_done if self.fault else 1
        return self.stores, ends, *ran, threads_done, not self.failure

    @property
    def overrun(self) -> tuple[BufferPath, int] | None:
        """The buffer and the offset, if it went past the end of one that has no fixed length."""
        fault = self.fault
        if not fault or fault.kind is not RunFault.OutOfBounds or fault.object not in self.keys:
            return None
        key = self.keys[fault.object]
        argument = self.maker.arguments[key]
        is_fixed = argument.buffer_size and not argument.open_end
        return None if is_fixed or fault.offset < 0 else (self.maker.paths[key], fault.offset)

    @cached_property
    def outcome(self) -> tuple[object, ...]:
        """Attempts that are equal in this got equally far, so only the first is repaired."""
        fault, probe = self.fault, self.probe
        how: tuple[object, ...] = (self.blocks.tobytes(), self.launch.threadgroup)
        if fault:
            where = self.trace.last_access if fault.kind <= RunFault.Collision else None
            distance = (abs(fault.offset).bit_length() // 2, fault.offset < 0)
            return (*how, fault.kind, where, distance, int(fault.threads_done * 256).bit_length())
        assert probe
        output = probe.uncommon.bit_length() or probe.commonest
        is_one_group = self.launch.threads == self.launch.threadgroup
        return (*how, is_one_group, output, self.events, self.plan.style, self.unfilled > 1)

    @property
    def obstacle(self) -> tuple[object, ...]:
        """Attempts that are equal in this are held up by the same thing."""
        if self.fault:
            return self.fault.kind, self.trace.last_access
        if self.failure:
            return self.failure.reason, self.events & ~Event.Rounding, round(self.unfilled)
        return (self.blocks.tobytes(),)

    @cached_property
    def unfilled(self) -> float:
        """How many times further its loads of threadgroup memory reach than its stores do."""
        loads = (span for spans in self.trace.spans.values() for span in spans if span.access.loads)
        ratios = [1.0]
        for load in loads:
            if self.spaces[load.object] is Space.Threadgroup:
                ends = [store.high + store.size for store in self.trace.stores.get(load.object, ())]
                ratios.append((load.high + load.size) / max(ends, default=load.size))
        return max(ratios)
