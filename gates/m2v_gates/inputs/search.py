"""Tries plans on a kernel, and keeps the launches that are conclusive."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Final

import numpy as np

from m2v_gates.inputs.plan import BufferMaker, LaunchPlan, constants_for, extent
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Constant, Extent, Launch
from m2v_gates.reference.machine import Machine, MachineRun, RunMode
from m2v_gates.reference.result import Inconclusive, LaunchResult, Reason
from m2v_gates.reference.runtime.state import MAX_THREADS
from m2v_gates.reference.scalars import DTYPES, Bytes, Mask, decode
from m2v_gates.reference.signature import BUFFER_ROLES, THREADGROUP, EntryArgument
from m2v_gates.reference.spread import elements

LIVELY: Final = 0.25
"""Output is worth having when at least this share of it differs from its commonest value."""

_FUEL: Final = 3_000_000
_TOTAL_FUEL: Final = 15_000_000
_MAX_BYTES: Final = 1 << 22
_GUARD_BYTES: Final = 16
_THREADGROUP_BYTES: Final = 1 << 14


@dataclass(frozen=True, eq=False)
class KernelProbe:
    """One run of a plan."""

    launch: Launch
    """With its buffers cut to what the run used."""
    blocks: Mask
    written: Mapping[str, Mask]
    """By argument name, for each element, whether it was stored to."""
    variety: float
    relations: Mask
    """For each integer comparison, whether it met less, equal and greater."""
    steps: int


class KernelSearch:
    def __init__(
        self, kernel: Kernel, constants: Mapping[int, Constant], threadgroup: Extent | None = None
    ) -> None:
        """Every launch has these constants, and this threadgroup size if there is one."""
        self.kernel = kernel
        self.results: list[LaunchResult] = []
        self.failure: Inconclusive | None = None
        """The first."""
        self.names = {
            *(argument.name for argument in kernel.signature.buffers),
            *(item.name for argument in kernel.signature.buffers for item in argument.fields),
            *(constant.name for constant in kernel.signature.constants),
            *(argument.role for argument in kernel.signature.inputs),
        }
        """Of buffers, their members, function constants and roles."""
        self.kept: list[tuple[LaunchPlan, KernelProbe]] = []
        """What led to each result."""
        self._constants = constants
        self._threadgroup = threadgroup
        self._enabled: dict[object, list[tuple[int, EntryArgument]]] = {}
        self._capacity = 1 << 14
        self._fuel = _TOTAL_FUEL

    @property
    def varied(self) -> bool:
        return len({value for result in self.results for value in result.extremes}) > 1

    @property
    def covered(self) -> Mask:
        nothing = np.zeros(self.kernel.source.blocks - 1, np.bool_)
        return np.asarray(np.any([nothing, *(result.blocks for result in self.results)], axis=0))

    def threadgroups(self, *candidates: int) -> list[tuple[int, ...]]:
        """The size that the kernel declares, or else the candidates."""
        declared = self.kernel.signature.max_threads
        return [(size,) for size in ([declared] if declared else candidates)]

    def keep(self, plans: Iterable[LaunchPlan], *, new_blocks: bool = False) -> LaunchPlan | None:
        """Keep the first plan that is conclusive and lively, or else the liveliest, and return it.

        With `new_blocks`, give up at a plan that runs no block for the first time.
        """
        if new_blocks and self.covered.all():
            return None
        dull: list[tuple[KernelProbe, LaunchPlan]] = []
        for plan in plans:
            probe = self.probe(plan)
            if not probe:
                continue
            if new_blocks and not (probe.blocks & ~self.covered).any():
                break
            if probe.variety < LIVELY:
                dull.append((probe, plan))
            elif self.accept(plan, probe):
                return plan
        dull.sort(key=lambda pair: -pair[0].variety)
        return next((plan for probe, plan in dull[:3] if self.accept(plan, probe)), None)

    def accept(self, plan: LaunchPlan, probe: KernelProbe) -> bool:
        name = f"launch {len(self.results) + 1}"
        try:
            result = self.kernel.run(replace(probe.launch, name=name), _FUEL)
        except Inconclusive as failure:
            self.failure = self.failure or failure
            return False
        if result.extremes:
            self.results.append(result)
            self.kept.append((plan, probe))
        return bool(result.extremes)

    def forget(self, start: int = 0) -> None:
        """Drop the results from this one on."""
        del self.results[start:], self.kept[start:]

    def probe(self, plan: LaunchPlan, fuel: int = _FUEL) -> KernelProbe | None:
        """Buffers grow until the run stays within them, unless the plan is a shaken one."""
        size = self._threadgroup or extent(plan.threadgroup)
        if math.prod(size) > (self.kernel.signature.max_threads or MAX_THREADS):
            return None
        while self._fuel > 0:
            launch, contents = self._launch(plan, size)
            machine = self.kernel.machine(launch, fuel)
            try:
                run = machine.run(RunMode())
            except Inconclusive as failure:
                key, offset = machine.overrun or (0, 0)
                grows = machine.overrun and len(launch.buffers[key].data) > self._capacity // 2
                if (
                    grows
                    and not plan.shake
                    and 0 < offset < _MAX_BYTES
                    and self._capacity <= _MAX_BYTES
                ):
                    self._capacity = max(4 * self._capacity, 1 << offset.bit_length())
                    continue
                self._fuel -= fuel if failure.reason is Reason.Timeout else 0
                self.failure = self.failure or failure
                return None
            self._fuel -= run.steps
            return _measure(machine, contents, run)
        return None

    def _launch(self, plan: LaunchPlan, size: Extent) -> tuple[Launch, BufferMaker]:
        x, y, z = (a * b for a, b in zip(size, extent(plan.threadgroups), strict=True))
        constants = {**constants_for(self.kernel.signature, plan), **self._constants}
        contents = BufferMaker(plan, self._capacity)
        shared = []
        for slot, argument in self._slots(tuple(constants.items())):
            if argument.space == THREADGROUP:
                shared.append(slot)
            else:
                contents.add(slot, argument)
        lengths = {slot: _THREADGROUP_BYTES // len(shared) // 16 * 16 for slot in shared}
        return Launch(contents.buffers, (x, y, z), size, lengths, constants), contents

    def _slots(
        self, constants: tuple[tuple[int, Constant], ...]
    ) -> list[tuple[int, EntryArgument]]:
        """The buffers that these constants enable."""
        if constants not in self._enabled:
            launch = Launch({}, (1, 1, 1), (1, 1, 1), {}, dict(constants))
            machine = Machine(self.kernel, launch, [])
            self._enabled[constants] = [
                (machine.value(argument.get("location_index")), argument)
                for argument in self.kernel.signature.inputs
                if argument.role in BUFFER_ROLES and machine.enabled(argument)
            ]
        return self._enabled[constants]


def _variety(element: str, data: Bytes, stored: Mask) -> float:
    """The share of the stored elements that are finite and not the commonest value."""
    size = DTYPES[element].itemsize
    values = decode(element, elements(data, stored, size).astype(f"u{size}").view(np.uint8))
    counts = np.unique(values[np.isfinite(values)], return_counts=True)[1]
    return float((counts.sum() - counts.max()) / len(values)) if len(counts) else 0.0


def _measure(machine: Machine, contents: BufferMaker, run: MachineRun) -> KernelProbe:
    buffers, written = {}, {}
    variety = 0.0
    for key, buffer in contents.buffers.items():
        unit = contents.least[key]
        end = -(-(machine.reach(key) + _GUARD_BYTES) // unit) * unit
        buffers[key] = replace(buffer, data=buffer.data[:end])
        argument = machine.bound[key].argument
        if key in run.data:
            stored = machine.stores(key)[0]
            written[argument.name if argument else ""] = stored[::unit]
            element = argument.fields[0].element if argument else "u8"
            variety = max(variety, _variety(element, run.data[key], stored))
    launch = replace(machine.launch, buffers=buffers)
    return KernelProbe(
        launch, machine.coverage[1:] != 0, written, variety, machine.relations != 0, run.steps
    )
