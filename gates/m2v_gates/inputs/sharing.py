"""Launches in which arguments share a buffer, as when a host works in place.

Each is one that worked, with aliases added. So it has the same threadgroup size and function
constants, and a driver compiles nothing new for it. One that the reference calls a race is dropped.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Final

from m2v_gates.inputs.aliases import AliasChoices, Aliases, AllowedSharing
from m2v_gates.inputs.automatic import first_plans
from m2v_gates.inputs.buffers import with_aliases
from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.probes import KernelProbe
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.reference.graphics.expected import Rendering
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.result import Inconclusive

_MAX_BASES: Final = 4
"""How many plans are tried with each set of aliases, until one is conclusive."""
_MAX_WRITTEN_LAUNCHES: Final = 3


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
        choices = AliasChoices(search.kernel, search.launch_of(plan))
        placements += [aliases for aliases in choices.related() if aliases not in placements]
    for aliases in placements:
        _keep_first(search, bases, aliases)
    if search.kept and not distinct:
        _keep_first(search, bases, {})


def share_accessed(search: KernelSearch, allowed: AllowedSharing) -> None:
    """Keeps launches in which a written buffer is also another argument, and one in which two
    inputs are the same."""
    bases = [(plan, probe) for plan, probe in search.kept if not (plan.is_extra or plan.aliases)]
    if bases:
        plan, probe = max(bases, key=lambda kept: (len(kept[1].accessed), -kept[1].steps))
        choices = AliasChoices(search.kernel, probe.launch)
        written = choices.written(probe.accessed, probe.stored, allowed)
        _keep_some(search, plan, probe, written, _MAX_WRITTEN_LAUNCHES)
        _keep_some(search, plan, probe, choices.read_only(probe.accessed, probe.stored)[:1], 1)


def shared_renderings(
    shader: CompiledShader, bases: Sequence[Rendering], allowed: AllowedSharing, fuel: int
) -> Iterator[Rendering]:
    """More results for a shader with images: the first of `bases` again, with buffers shared.

    Only a kernel works in place, since a device may run a vertex or a fragment more than once.
    """
    if allowed is AllowedSharing.Never or not bases:
        return
    launch, outputs = bases[0].launch, bases[0].outputs
    choices = AliasChoices(shader, launch)
    placements = list(choices.related())
    if shader.signature.stage == "kernel":
        stored = {key for key, output in outputs.items() if output.written.any()}
        placements += choices.written(outputs.keys(), stored, allowed)[:_MAX_WRITTEN_LAUNCHES]
    for aliases in placements:
        shared = with_aliases(launch, aliases)
        with suppress(Inconclusive):
            result = shader.run(replace(shared, name=launch.name + shared.sharing_note), fuel)
            if not result.races_in_shared_buffer:
                yield replace(result, is_extra=shared.needs_offset_table)


def _keep_some(
    search: KernelSearch, plan: LaunchPlan, base: KernelProbe, choices: list[Aliases], most: int
) -> None:
    """Keeps the plan with each of the choices of aliases, but at most so many times."""
    enough = len(search.kept) + most
    for aliases in choices:
        shared = replace(plan, aliases=aliases, is_extra=True)
        if len(search.kept) < enough and (probe := search.probe_near(shared, base)):
            search.accept(shared, probe)


def _keep_first(search: KernelSearch, plans: Iterable[LaunchPlan], aliases: Aliases) -> None:
    """Keeps the first plan that is conclusive with these aliases."""
    for plan in plans:
        shared = replace(plan, aliases=aliases)
        if probe := search.probe(shared):
            shared = shared.but(is_extra=probe.launch.needs_offset_table)
            if search.accept(shared, probe, needs_output=False):
                return
