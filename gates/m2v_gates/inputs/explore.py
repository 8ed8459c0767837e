"""Finds more launches by mutating those that worked, as a fuzzer does.

Running every block is not enough: a fault in a bound shows only where a size meets it exactly. So a
mutated launch is worth most if an integer comparison in it sees less, equal or greater for the
first time. Such a launch is mutated further.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Final, TypeAlias

import numpy as np

from m2v_gates.inputs.mutations import RANKS, ParameterChange
from m2v_gates.inputs.plan import LaunchPlan, extent
from m2v_gates.inputs.probes import KernelProbe
from m2v_gates.inputs.search import MIN_VARIETY, KernelSearch
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.result import Trait
from m2v_gates.reference.runtime.threads import LANES
from m2v_gates.reference.scalars import FLOATS, Mask
from m2v_gates.reference.signature import DEVICE

_MAX_PROBES: Final = 30
_MAX_STEPS: Final = 1_500_000
"""Blocks that all the probes together may run."""
_FEW_NAMES: Final = 9
"""A kernel with fewer names has one or two parameters, so every mutation changes them."""
_MAX_LAUNCHES: Final = 6
_LEAST_LAUNCHES: Final = 2
"""Other data and other sizes are worth having, even where they cover nothing new."""
_MAX_MONOTONOUS: Final = 2
_MISSING_LANES: Final = 3
_LONG_BATCH: Final = 7
_PATIENCE: Final = 10
"""After this many probes in a row that find nothing, there is little left to find."""
_STYLES: Final = (DataStyle.Plain, DataStyle.Coarse, DataStyle.Edges)
_COMPUTES_IN_HALF: Final = re.compile(r" = (?:f[a-z]+|[su]itofp|(?:tail )?call) .*\bhalf\b")

_Probed: TypeAlias = tuple[LaunchPlan, KernelProbe]
_Mutator: TypeAlias = Callable[[LaunchPlan, int, random.Random], LaunchPlan]
"""Changes a plan. The number is a seed that no other mutation has."""


def _coverage(probe: KernelProbe) -> Mask:
    """Which blocks ran, and then which relations each comparison saw."""
    return np.concatenate([probe.blocks, probe.relations])


def _kept_coverage(search: KernelSearch) -> Mask:
    return np.asarray(np.any([_coverage(probe) for _, probe in search.kept], axis=0))


def _other_integers(odds: float) -> _Mutator:
    def mutate(plan: LaunchPlan, seed: int, generator: random.Random) -> LaunchPlan:
        groups = [max(1, n + generator.choice((-1, 0, 0, 0, 1))) for n in extent(plan.threadgroups)]
        return plan.changed(ParameterChange(seed, odds)).but(threadgroups=tuple(groups))

    return mutate


def _other_flags(plan: LaunchPlan, seed: int, _: random.Random) -> LaunchPlan:
    return plan.changed(ParameterChange(seed, flag_odds=0.5))


def _more_axes(plan: LaunchPlan, seed: int, _: random.Random) -> LaunchPlan:
    """Where threadgroups count a batch, as those along z often do, the batch grows too."""
    plan = plan.changed(ParameterChange(seed, adds_axes=True))
    return plan.but(threadgroups=(1, 1, _LONG_BATCH)) if extent(plan.threadgroups)[2] > 1 else plan


def _other_data(plan: LaunchPlan, _: int, generator: random.Random) -> LaunchPlan:
    return plan.but(style=generator.choice([s for s in _STYLES if s != plan.style]))


def _mutators(search: KernelSearch) -> Iterator[_Mutator]:
    """Those that suit the kernel, without end."""
    many = _other_integers(1.0 if len(search.names) < _FEW_NAMES else 0.35)
    few = _other_integers(min(1.0, 5 / len(search.names)))
    has_axes = any(RANKS.search(name) for name in search.names)
    return cycle(
        [*[_more_axes] * has_axes, many, few, *[_other_flags] * search.has_flags, many, _other_data]
    )


def explore(search: KernelSearch) -> None:
    """Probes mutations of the kept plans, and keeps the few that add the most coverage."""
    if not search.kept:
        return
    varied, monotonous = _probe_mutations(search)
    _keep_best(search, varied, _MAX_LAUNCHES, least=_LEAST_LAUNCHES)
    # These show little of the blocks that they run, but an empty size is a bound like any other.
    _keep_best(search, monotonous, _MAX_MONOTONOUS, least=0)
    if Trait.Simdgroup in search.kernel.source.traits:
        _keep_partial_simdgroup(search)
    if _COMPUTES_IN_HALF.search(search.kernel.module.printed):
        _keep_half_denormals(search)


def _probe_mutations(search: KernelSearch) -> tuple[list[_Probed], list[_Probed]]:
    """The mutations that run without a fault: those with varied output, and the others."""
    generator = random.Random(0)
    bases, found = list(search.kept), _kept_coverage(search)
    varied: list[_Probed] = []
    monotonous: list[_Probed] = []
    steps = since_new = 0
    for seed, mutate in enumerate(islice(_mutators(search), _MAX_PROBES), 1):
        if steps > _MAX_STEPS or since_new == _PATIENCE:
            break
        plan, base = generator.choice(bases)
        plan = mutate(plan, seed, generator).but(seed=plan.seed + seed, is_extra=True)
        probe = search.probe_near(plan, base)
        steps += probe.steps if probe else base.steps // 2
        if probe and probe.variety >= min(MIN_VARIETY, base.variety):
            varied.append((plan, probe))
            since_new += 1
            if (_coverage(probe) & ~found).any():
                since_new, found = 0, found | _coverage(probe)
                bases.append((plan, probe))
        elif probe:
            monotonous.append((plan, probe))
    return varied, monotonous


def _keep_best(search: KernelSearch, candidates: list[_Probed], most: int, least: int) -> None:
    """Keeps those that add the most coverage, and `least` of them even if they add none."""
    for kept in range(min(most, len(candidates))):
        seen = _kept_coverage(search)
        gains = [int((_coverage(probe) & ~seen).sum()) for _, probe in candidates]
        if kept >= least and not max(gains):
            break
        search.accept(*candidates.pop(gains.index(max(gains))), needs_output=False)


def _cheapest(search: KernelSearch) -> _Probed:
    """The kept plan that runs the fewest blocks, among those that every device runs."""
    return min(search.kept, key=lambda kept: (kept[0].is_extra, kept[1].steps))


def _keep_half_denormals(search: KernelSearch) -> None:
    """Keeps a launch that goes wrong if half denormals are flushed.

    Among ordinary values they would vanish in rounding. So all the float inputs are that small,
    or else, where their products underflow, one of them.
    """
    plan, base = _cheapest(search)
    names = [
        argument.name
        for slot, argument in search.arguments(base.launch).items()
        if slot in base.accessed and argument.space == DEVICE
        if any(item.element in FLOATS for item in argument.fields)
    ]
    for tiny in (names, *([name] for name in names[:2] if len(names) > 1)):
        small = plan.given(**dict.fromkeys(tiny, DataStyle.Tiny)).but(is_extra=True)
        probe = search.probe_near(small, base) if tiny else None
        if probe and probe.variety >= MIN_VARIETY and search.accept(small, probe):
            return


def _keep_partial_simdgroup(search: KernelSearch) -> None:
    """Keeps a launch whose last simdgroup lacks some lanes, if the kernel can take that."""
    plan, base = _cheapest(search)
    x, y, z = extent(plan.threadgroup)
    if x > _MISSING_LANES and x * y * z % LANES == 0:
        plan = plan.but(threadgroup=(x - _MISSING_LANES, y, z), is_extra=True)
        if probe := search.probe_near(plan, base):
            search.accept(plan, probe)
