"""Finds more launches by shaking the parameters of those that worked.

Running every block is not enough: a fault in a bound shows only where a size meets it exactly. So
a shaken launch is kept if an integer comparison in it meets less, equal or greater for the first
time.
"""

from __future__ import annotations

import random
from typing import Final

import numpy as np

from m2v_gates.inputs.plan import LaunchPlan, extent
from m2v_gates.inputs.search import LIVELY, KernelProbe, KernelSearch
from m2v_gates.reference.scalars import Mask

_PROBES: Final = 14
_STEPS: Final = 700_000
"""Blocks that all the probes together may run."""
_FEW_NAMES: Final = 9
"""A kernel with fewer has one or two parameters, so every shake changes them."""
_LAUNCHES: Final = 3
_BARREN: Final = 5
"""After this many probes in a row that find nothing, there is little left to find."""


def _features(probe: KernelProbe) -> Mask:
    return np.concatenate([probe.blocks, probe.relations])


def explore(search: KernelSearch) -> None:
    if not search.kept:
        return
    dice = random.Random(0)
    odds = 1.0 if len(search.names) < _FEW_NAMES else 0.35
    bases = list(search.kept)
    seen = found = np.any([_features(probe) for _, probe in bases], axis=0)
    candidates: list[tuple[LaunchPlan, KernelProbe]] = []
    steps = barren = 0
    for shake in range(1, _PROBES + 1):
        if steps > _STEPS or barren == _BARREN:
            break
        plan, base = bases[shake % len(bases)]
        groups = [max(1, n + dice.choice((-1, 0, 0, 0, 1))) for n in extent(plan.threadgroups)]
        plan = plan.but(shake=shake, odds=odds, seed=plan.seed + shake, threadgroups=tuple(groups))
        probe = search.probe(plan, 3 * base.steps + 10_000)
        steps += probe.steps if probe else base.steps // 2
        if probe and probe.variety >= min(LIVELY, base.variety):
            barren = 0 if (_features(probe) & ~found).any() else barren + 1
            found = found | _features(probe)
            candidates.append((plan, probe))
    for launch in range(_LAUNCHES):
        gains = [int((_features(probe) & ~seen).sum()) for _, probe in candidates]
        # The first is kept in any case, since other data and other sizes are worth having.
        if not gains or (launch and not max(gains)):
            break
        plan, probe = candidates.pop(gains.index(max(gains)))
        if search.accept(plan, probe):
            seen = seen | _features(probe)
