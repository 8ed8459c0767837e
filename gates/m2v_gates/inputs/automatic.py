"""Launches for a kernel of which nothing is known but its signature."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

from m2v_gates.inputs.plan import LaunchPlan
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.result import Trait

_GRIDS: Final = {1: ((32,), (3,)), 2: ((4, 3), (3, 2)), 3: ((3, 3, 2), (2, 1, 3))}
"""A threadgroup size and a count of threadgroups, by the axes that the kernel tells apart."""
_COOPERATING_SIZES: Final = {
    1: ((64,), (256,), (32,), (128,), (1024,)),
    2: ((8, 8), (16, 16), (64,), (256,), (32, 4), (32, 32)),
}
"""Threadgroup sizes to try, by axes, if threads cooperate: such a kernel often needs one size."""
_STYLES: Final = (DataStyle.Edges, DataStyle.Plain, DataStyle.Odd, DataStyle.Small)
"""From the data that tests the most to the data that is the likeliest to run."""
_MAX_SEEDS: Final = 24
_MAX_CONSTANT_PLANS: Final = 4
"""The search gives up after this many plans whose output is one value."""
_CONSTANT_LAUNCHES: Final = 6
"""How many launches are wanted of a kernel that gives one value in each."""


def with_styles(plan: LaunchPlan, *styles: DataStyle) -> Iterator[LaunchPlan]:
    return (plan.but(style=style) for style in styles)


def with_threadgroups(
    plan: LaunchPlan, threadgroups: Iterable[tuple[int, ...]]
) -> Iterator[LaunchPlan]:
    return (plan.but(threadgroup=size) for size in threadgroups)


def _plans(search: KernelSearch) -> Iterator[LaunchPlan]:
    """Grids and parameter values to try, from the likeliest to work on."""
    rank = search.kernel.signature.grid_axes
    grids = [_GRIDS[rank], ((32,), (2,))]
    if search.kernel.source.traits & {Trait.Barrier, Trait.Simdgroup, Trait.Tensor}:
        sizes = [*search.threadgroups(), *_COOPERATING_SIZES[min(rank, 2)]]
        grids = [(size, groups) for groups in ((2,), (1,)) for size in sizes]
    for counts in ((69, 16), (4, 256, 1)):
        for size, groups in grids:
            for count in counts:
                yield LaunchPlan(size, groups, count=count)
    yield LaunchPlan((1,), count=4)


def first_plans(search: KernelSearch) -> Iterator[LaunchPlan]:
    """The plans to start from where `automatic` has kept none."""
    yield from with_styles(next(_plans(search)), DataStyle.Plain, DataStyle.Small)
    yield LaunchPlan((1,), count=4, style=DataStyle.Small)


def automatic(search: KernelSearch) -> None:
    """Keeps launches of the first plan that gives varied output."""
    tried = 0
    for plan in _plans(search):
        # Small values are the likeliest to run, so a plan that fails with them is not tried again.
        probe = search.probe(plan.but(style=DataStyle.Small))
        if probe and probe.written:
            search.forget()
            if kept := search.keep(with_styles(plan, *_STYLES)):
                add_variants(search, kept)
            tried += 1
            if search.varied or tried == _MAX_CONSTANT_PLANS:
                return
    if not search.results:
        # Integers may be byte offsets, which the accesses need to be aligned.
        aligned = (plan.but(count=16, style=DataStyle.Aligned) for plan in first_plans(search))
        if kept := search.keep(aligned):
            add_variants(search, kept)


def add_variants(search: KernelSearch, plan: LaunchPlan) -> None:
    """Keeps more launches like one that worked, with other data, counts and flags."""
    styles = [style for style in (DataStyle.Coarse, DataStyle.Small) if style != plan.style]
    search.keep(with_styles(plan.but(flags=not plan.flags, seed=1), *styles))
    for count in (1, 3, 300):
        search.keep([plan.but(count=count, seed=count)], new_blocks=True)
    # A kernel that fills its output with one value varies only from launch to launch.
    for seed in range(2, _MAX_SEEDS):
        enough = len(search.results) >= _CONSTANT_LAUNCHES or seed > 2 * _CONSTANT_LAUNCHES
        if any(result.varied for result in search.results) or (enough and search.varied):
            break
        seen = {result.extremes for result in search.results}
        style = (DataStyle.Edges, DataStyle.Coarse, DataStyle.Small, DataStyle.Sparse)[seed % 4]
        style = plan.style if plan.style is DataStyle.Aligned else style
        if search.keep([plan.but(seed=seed, style=style)]) and search.results[-1].extremes in seen:
            search.forget(-1)
