"""What a single run of a plan showed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

import numpy as np

from m2v_gates.inputs.buffers import BufferMaker
from m2v_gates.reference.evaluation import chosen_elements
from m2v_gates.reference.launch import Launch
from m2v_gates.reference.machine import Machine, MachineRun
from m2v_gates.reference.runtime.state import Event
from m2v_gates.reference.scalars import DTYPES, Bytes, Mask, decode

_GUARD_BYTES: Final = 16
"""How much longer than the kernel needs each buffer is, so that a store past the end shows."""


@dataclass(frozen=True, eq=False)
class KernelProbe:
    """What a single run of a plan did. It costs far less than the runs that give a result."""

    launch: Launch
    """With its buffers cut to what the run used."""
    blocks: Mask
    written: Mapping[str, Mask]
    """By argument name, for each element, whether it was stored to."""
    variety: float
    """The greatest share, in any buffer, of stored elements that are not the commonest value."""
    uncommon: int
    """The greatest number of those."""
    commonest: frozenset[float]
    """That value, of each buffer."""
    relations: Mask
    """For each integer comparison, whether it met less, equal and greater."""
    steps: int
    accessed: frozenset[int]
    """The keys of the buffers that it loaded from or stored to."""
    stored: frozenset[int]
    overwrites: bool
    """Whether a lane overwrote another's result in threadgroup memory."""


class _Variety(NamedTuple):
    """Of the finite elements that were stored to one buffer."""

    share: float
    uncommon: int
    commonest: float


def _variety(element: str, data: Bytes, stored: Mask) -> _Variety:
    size = DTYPES[element].itemsize
    values = decode(element, chosen_elements(data, stored, size).astype(f"u{size}").view(np.uint8))
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if not len(counts):
        return _Variety(0.0, 0, np.inf)
    uncommon = int(counts.sum() - counts.max())
    return _Variety(uncommon / len(values), uncommon, float(distinct[counts.argmax()]))


def summarize(machine: Machine, maker: BufferMaker, run: MachineRun) -> KernelProbe:
    """Describes a run, and cuts each buffer to what it used plus `_GUARD_BYTES`."""
    buffers, written = {}, {}
    varieties = []
    for key, buffer in machine.launch.buffers.items():
        unit = maker.granules[key]
        aliases = machine.launch.aliases.items()
        starts = [a.offset + maker.granules[slot] for slot, a in aliases if a.same_as == key]
        # A module may read any element of a tensor.
        for slot, tensor in maker.tensors.items():
            owner, offset = machine.launch.locate(slot)
            starts += [offset + tensor.span * maker.granules[slot]] if owner == key else []
        end = -(-(max([machine.reach(key), *starts]) + _GUARD_BYTES) // unit) * unit
        # Of one that is only compared with, the kernel may form pointers to any part.
        is_only_compared = machine.program.related and not machine.reach(key)
        buffers[key] = buffer if is_only_compared else replace(buffer, data=buffer.data[:end])
        argument = machine.bound[key].argument
        if key in run.data:
            stored = machine.stores(key)[0]
            written[argument.name if argument else ""] = stored[::unit]
            element = buffer.element or (argument.fields[0].element if argument else "u8")
            varieties.append(_variety(element, run.data[key], stored))
    launch = replace(machine.launch, buffers=buffers)
    blocks, relations = machine.coverage[1:] != 0, machine.relations != 0
    accessed = frozenset(filter(machine.reach, buffers))
    return KernelProbe(
        launch,
        blocks,
        written,
        max((variety.share for variety in varieties), default=0.0),
        max((variety.uncommon for variety in varieties), default=0),
        frozenset(variety.commonest for variety in varieties),
        relations,
        run.steps,
        accessed,
        frozenset(run.data),
        bool(run.events & Event.Overwrite),
    )
