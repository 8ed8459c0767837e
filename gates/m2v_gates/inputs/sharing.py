"""Launches in which arguments share a buffer, as when a host works in place.

Each is a plan that worked, with aliases added. So it has that plan's threadgroup size and function
constants, and a driver compiles nothing new for it. One that the reference calls a race is dropped.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from enum import Enum, auto
from itertools import combinations, islice, product
from typing import Final, TypeAlias

from m2v_gates.inputs.automatic import first_plans
from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.search import KernelProbe, KernelSearch
from m2v_gates.reference.addresses import AddressOrigin
from m2v_gates.reference.launch import DESCRIPTOR_ALIGNMENT, Alias, Launch
from m2v_gates.reference.signature import DEVICE, EntryArgument
from metal2vulkan.options import TransformOptions

_MAX_RELATED_PAIRS: Final = 6
_MAX_BASES: Final = 4
"""How many plans are tried with each set of aliases, until one is conclusive."""
_MAX_WRITTEN_TRIES: Final = 6
_MAX_WRITTEN_LAUNCHES: Final = 3

Aliases: TypeAlias = Mapping[int, Alias]
_Pair: TypeAlias = tuple[int, int]


class AllowedSharing(Enum):
    """Which arguments the host may bind to one buffer."""

    Never = auto()
    Declared = auto()
    """Those that are only read, that the AIR does not mark no-alias, or that the kernel relates."""
    InPlace = auto()
    """All in device memory."""

    @staticmethod
    def of(options: TransformOptions) -> AllowedSharing:
        """What a module that is translated with these options must allow."""
        if options.distinct_buffers:
            return AllowedSharing.Never
        return AllowedSharing.InPlace if options.in_place else AllowedSharing.Declared


def share_related(search: KernelSearch) -> None:
    """Keeps launches in which two pointers that the kernel relates are the same, and a step apart.

    Such a launch is kept even if it stores nothing, and so is one with distinct buffers if there is
    none yet: the answer to `a == b` may be all that the kernel computes.
    """
    if not search.kernel.related:
        return
    distinct = [plan for plan, _ in search.kept]
    bases = (distinct or list(first_plans(search)))[:_MAX_BASES]
    # Function constants decide which arguments there are, so each plan may have other pairs.
    placements: list[Aliases] = []
    for plan in bases:
        placements += [new for new in _placements(search, plan) if new not in placements]
    for aliases in placements:
        _keep(search, bases, aliases)
    if search.kept and not distinct:
        _keep(search, bases, {})


def share_accessed(search: KernelSearch, overlap: AllowedSharing) -> None:
    """Keeps launches in which a written buffer is also another argument, and one in which two
    inputs are the same."""
    bases = [(plan, probe) for plan, probe in search.kept if not (plan.is_extra or plan.aliases)]
    if not bases:
        return
    plan, probe = max(bases, key=lambda kept: (len(kept[1].accessed), -kept[1].steps))
    arguments = {
        slot: argument
        for slot, argument in search.arguments(probe.launch).items()
        if slot in probe.accessed and argument.role == "buffer" and argument.space == DEVICE
    }
    unaliased = search.kernel.module.functions[search.kernel.signature.function].unaliased
    may_overlap = {
        slot
        for slot, argument in arguments.items()
        if overlap is AllowedSharing.InPlace or argument.index not in unaliased
    }
    pairs = sorted(combinations(arguments, 2), key=lambda pair: not _are_alike(arguments, pair))
    written = [p for p in pairs if may_overlap.issuperset(p) and probe.stored.intersection(p)]
    # The pair holds the contents of the one that is only read, which suit the kernel as its input.
    inputs_first = [(b, a) if a in probe.stored else (a, b) for a, b in written]
    _keep_some(search, plan, probe, inputs_first[:_MAX_WRITTEN_TRIES], _MAX_WRITTEN_LAUNCHES)
    read = [p for p in pairs if probe.stored.isdisjoint(p) and _are_alike(arguments, p)]
    _keep_some(search, plan, probe, read[:1], 1)


def _are_alike(arguments: Mapping[int, EntryArgument], pair: _Pair) -> bool:
    """Whether two arguments have one type, so that a host would have a reason to bind them so."""
    first, second = (arguments[slot] for slot in pair)
    return (first.type_name, first.buffer_size) == (second.type_name, second.buffer_size)


def _keep_some(
    search: KernelSearch, plan: LaunchPlan, base: KernelProbe, pairs: list[_Pair], most: int
) -> None:
    """Keeps at most so many launches, in each of which one pair is the same buffer."""
    enough = len(search.kept) + most
    for owner, slot in pairs:
        shared = replace(plan, aliases={slot: Alias(owner)}, is_extra=True)
        if len(search.kept) < enough and (probe := search.probe_near(shared, base)):
            search.accept(shared, probe)


def _keep(search: KernelSearch, plans: Iterable[LaunchPlan], aliases: Aliases) -> None:
    """Keeps the first plan that is conclusive with these aliases."""
    is_fine = any(alias.offset % DESCRIPTOR_ALIGNMENT for alias in aliases.values())
    for plan in plans:
        shared = replace(plan, aliases=aliases, is_extra=is_fine)
        if (probe := search.probe(shared)) and search.accept(shared, probe, needs_output=False):
            return


def _related_slots(search: KernelSearch, launch: Launch) -> list[_Pair]:
    """The pairs of a launch's buffers whose addresses the kernel relates."""
    slots = {argument.index: slot for slot, argument in search.arguments(launch).items()}

    def keys(origin: AddressOrigin) -> list[int]:
        if origin.parameter not in slots:
            return []
        slot = slots[origin.parameter]
        return [p.target for p in launch.buffers[slot].pointers] if origin.is_loaded else [slot]

    pairs = (
        (min(pair), max(pair))
        for first, second in search.kernel.related
        for pair in product(keys(first), keys(second))
        if pair[0] != pair[1] and not any(launch.buffers[key].pointers for key in pair)
    )
    return list(islice(dict.fromkeys(pairs), _MAX_RELATED_PAIRS))


def _placements(search: KernelSearch, plan: LaunchPlan) -> Iterator[Aliases]:
    """Each related pair at one address and in both orders, and then all pairs at once."""
    launch = search.launch_of(plan)
    arguments, pairs = search.arguments(launch), _related_slots(search, launch)
    for number, (first, second) in enumerate(pairs):
        given = [arguments[slot] for slot in (first, second) if slot in arguments]
        element = math.lcm(*(max(a.element_size, a.alignment) for a in given)) if given else 16
        step = math.lcm(element, DESCRIPTOR_ALIGNMENT)
        yield {second: Alias(first)}
        yield {second: Alias(first, step)}
        yield {first: Alias(second, step)}
        if number == 0 and element != step:
            yield {second: Alias(first, element)}
    if len(pairs) > 1:
        yield _joined(pairs)


def _joined(pairs: list[_Pair]) -> Aliases:
    """Aliases under which both slots of every pair are the same buffer."""
    owners = {slot: slot for pair in pairs for slot in pair}
    for pair in pairs:
        kept, merged = sorted(owners[slot] for slot in pair)
        owners = {slot: kept if owner == merged else owner for slot, owner in owners.items()}
    return {slot: Alias(owner) for slot, owner in owners.items() if owner != slot}
