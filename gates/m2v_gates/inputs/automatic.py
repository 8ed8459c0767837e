"""Launches for a kernel of which nothing is known but its signature."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.reference.syntax import VectorShape

_GRIDS: Final = {1: ((32,), (3,)), 2: ((4, 3), (3, 2)), 3: ((3, 3, 2), (2, 1, 3))}
_COOPERATING: Final = {
    1: ((64,), (256,), (32,), (128,), (1024,)),
    2: ((8, 8), (16, 16), (64,), (256,), (32, 4), (32, 32)),
}
_SEEDS: Final = 24
_DULL_PLANS: Final = 4
_FLAT_RUNS: Final = 6


def styled(plan: LaunchPlan, *styles: str) -> Iterator[LaunchPlan]:
    return (plan.but(style=style) for style in styles)


def sized(plan: LaunchPlan, threadgroups: Iterable[tuple[int, ...]]) -> Iterator[LaunchPlan]:
    return (plan.but(threadgroup=size) for size in threadgroups)


def _plans(search: KernelSearch) -> Iterator[LaunchPlan]:
    """From the likeliest on."""
    signature = search.kernel.signature
    ranks = [VectorShape.of(a.type).lanes for a in signature.inputs if "position_in" in a.role]
    rank = min(max(ranks, default=1), 3)
    grids = [_GRIDS[rank], ((32,), (2,))]
    if search.kernel.source.traits & {"barrier", "simdgroup"}:
        sizes = [*search.threadgroups(), *_COOPERATING[min(rank, 2)]]
        grids = [(size, groups) for groups in ((2,), (1,)) for size in sizes]
    for counts in ((69, 16), (4, 256, 1)):
        for size, groups in grids:
            for count in counts:
                yield LaunchPlan(size, groups, count=count)
    yield LaunchPlan((1,), count=4)


def automatic(search: KernelSearch) -> None:
    dull = 0
    for plan in _plans(search):
        # Small values are the likeliest to run, so a plan that fails with them is not tried again.
        probe = search.probe(plan.but(style="small"))
        if probe and probe.written:
            if kept := search.keep(styled(plan, "edges", "plain", "odd", "small")):
                vary(search, kept)
            dull += 1
            if search.varied or dull == _DULL_PLANS:
                return
            search.forget()


def vary(search: KernelSearch, plan: LaunchPlan) -> None:
    """More launches like one that worked, with other data and other flags."""
    styles = [style for style in ("coarse", "small") if style != plan.style]
    search.keep(styled(plan.but(flags=not plan.flags, seed=1), *styles))
    for count in (1, 3, 300):
        search.keep([plan.but(count=count, seed=count)], new_blocks=True)
    # A kernel that fills its output with one value varies only from launch to launch.
    for seed in range(2, _SEEDS):
        enough = len(search.results) >= _FLAT_RUNS or seed > 2 * _FLAT_RUNS
        if any(result.varied for result in search.results) or (enough and search.varied):
            break
        seen = {result.extremes for result in search.results}
        style = ("edges", "coarse", "small", "sparse")[seed % 4]
        if search.keep([plan.but(seed=seed, style=style)]) and search.results[-1].extremes in seen:
            search.forget(-1)
