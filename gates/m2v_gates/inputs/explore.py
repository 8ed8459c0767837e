"""Finds more launches by mutating the parameters of those that worked, as a fuzzer does.

Running every block is not enough: a fault in a bound shows only where a size meets it exactly. So a
mutated launch is kept if an integer comparison in it sees less, equal or greater for the first
time.
"""

from __future__ import annotations

import random
from typing import Final

import numpy as np

from m2v_gates.inputs.plan import LaunchPlan, extent
from m2v_gates.inputs.search import MIN_VARIETY, KernelProbe, KernelSearch
from m2v_gates.reference.scalars import Mask

_MAX_PROBES: Final = 14
_MAX_STEPS: Final = 700_000
"""Blocks that all the probes together may run."""
_FEW_NAMES: Final = 9
"""A kernel with fewer names has one or two parameters, so every mutation changes them."""
_MAX_LAUNCHES: Final = 3
_PATIENCE: Final = 5
"""After this many probes in a row that find nothing, there is little left to find."""


def _coverage(probe: KernelProbe) -> Mask:
    """Which blocks ran, and then which relations each comparison saw."""
    return np.concatenate([probe.blocks, probe.relations])


def explore(search: KernelSearch) -> None:
    """Probes mutations of the kept plans, and keeps the few that add the most coverage."""
    if not search.kept:
        return
    generator = random.Random(0)
    mutation_odds = 1.0 if len(search.names) < _FEW_NAMES else 0.35
    bases = list(search.kept)
    seen = found = np.any([_coverage(probe) for _, probe in bases], axis=0)
    candidates: list[tuple[LaunchPlan, KernelProbe]] = []
    steps = since_new = 0
    for mutation in range(1, _MAX_PROBES + 1):
        if steps > _MAX_STEPS or since_new == _PATIENCE:
            break
        plan, base = bases[mutation % len(bases)]
        groups = [max(1, n + generator.choice((-1, 0, 0, 0, 1))) for n in extent(plan.threadgroups)]
        plan = plan.but(
            mutation=mutation,
            mutation_odds=mutation_odds,
            seed=plan.seed + mutation,
            threadgroups=tuple(groups),
        )
        probe = search.probe(plan, 3 * base.steps + 10_000)
        steps += probe.steps if probe else base.steps // 2
        if probe and probe.variety >= min(MIN_VARIETY, base.variety):
            since_new = 0 if (_coverage(probe) & ~found).any() else since_new + 1
            found = found | _coverage(probe)
            candidates.append((plan, probe))
    for launch in range(_MAX_LAUNCHES):
        gains = [int((_coverage(probe) & ~seen).sum()) for _, probe in candidates]
        # The first is kept in any case, since other data and other sizes are worth having.
        if not gains or (launch and not max(gains)):
            break
        plan, probe = candidates.pop(gains.index(max(gains)))
        if search.accept(plan, probe):
            seen = seen | _coverage(probe)
