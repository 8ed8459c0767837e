"""Kernels that work along an axis: reductions, scans, sorts, softmax and norms."""

from __future__ import annotations

from typing import Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Search,
    Trait,
    recipe,
    with_styles,
)

_AXES: Final[PlanValues] = {
    "ndim": 2,
    "shape": (7, 3),
    "strides": (331, 113),
    "reduce_shape": (3, 2, 3),
    "reduce_strides": (211, 59, 17),
}
_REDUCIBLE: Final = (
    DataStyle.Plain,
    DataStyle.Odd,
    DataStyle.Dense,
    DataStyle.Sparse,
    DataStyle.Coarse,
)
"""Styles that keep a sum or a maximum, a product, an `and` and an `or` from being constant."""


def _keep_reductions(search: Search, *plans: LaunchPlan) -> None:
    """Keeps each plan in a style that gives varied output, then variants that run new blocks."""
    for plan in plans:
        search.keep(with_styles(plan, *_REDUCIBLE))
    if "reduce_ndim" in search.names:
        for axes in ({"reduce_shape": (2, 41, 37)}, {"reduce_ndim": 1}, {"reduce_ndim": 0}):
            search.keep(with_styles(plans[0].given(**axes), *_REDUCIBLE), new_blocks=True)
    for style in (DataStyle.Edges, DataStyle.Sparse):
        search.keep([plans[-1].but(style=style)], new_blocks=True)
    for seed in range(1, 4):
        if not search.varied:
            search.keep(with_styles(plans[0].but(seed=seed), *_REDUCIBLE))


@recipe("reduction", "in out in_size row_size")
def reduce_all(search: Search) -> None:
    plan = LaunchPlan((64,), (1, 20), {"in_size": 20 * 301 - 50, "row_size": 301})
    _keep_reductions(search, plan, plan.given(in_size=20 * 45 - 2, row_size=45))


@recipe("reduction", "in out reduction_size out_size")
def reduce_simple_rows(search: Search) -> None:
    plan = LaunchPlan((64,), (1, 6), {"reduction_size": 301, "out_size": 23})
    _keep_reductions(search, plan, plan.given(reduction_size=45))


@recipe("reduction", "row_size non_row_reductions reduce_shape")
def reduce_rows(search: Search) -> None:
    plan = LaunchPlan((32,), (1, 5, 4), {**_AXES, "row_size": 3, "non_row_reductions": 35})
    if Trait.Barrier in search.traits:
        plan = plan.but(threadgroup=(64,)).given(row_size=301, non_row_reductions=3)
        _keep_reductions(search, plan, plan.given(row_size=7, non_row_reductions=9))
    else:
        few = plan.but(threadgroups=(1,)).given(row_size=11, non_row_reductions=7)
        _keep_reductions(search, few, plan.given(row_size=5))


@recipe("reduction", "in out reduction_size reduction_stride non_col_reductions reduce_shape")
def reduce_columns(search: Search) -> None:
    values: PlanValues = {
        **_AXES,
        "reduction_size": 13,
        "non_col_reductions": 3,
        "column_offset": 0,
    }
    if Trait.Simdgroup in search.traits:
        plan = LaunchPlan((256,), (2, 2), {**values, "reduction_stride": 45, "out_size": 2})
        plan = plan.given(non_col_reductions=6)
    elif "out_size" in search.names:
        plan = LaunchPlan((8, 4), (2, 2, 2), {**values, "reduction_stride": 8, "out_size": 32})
        plan = plan.given(reduction_size=43)
    else:
        plan = LaunchPlan((4, 4), (2, 2, 2), {**values, "reduction_stride": 27})
    _keep_reductions(search, plan)


@recipe("reduction", "in out in_strides out_strides axis_stride axis_size")
def arg_reduce(search: Search) -> None:
    values: PlanValues = {
        **_AXES,
        "in_strides": (331, 113),
        "out_strides": (3, 1),
        "axis_stride": 2,
    }
    plan = LaunchPlan((64,), (1, 5, 4), {**values, "axis_size": 301})
    search.keep([plan])
    search.keep(with_styles(plan.given(axis_size=45), DataStyle.Edges, DataStyle.Coarse))


@recipe("reduction", "a b output n")
def dot_product(search: Search) -> None:
    search.keep([LaunchPlan((512,), (2,), {"n": 512 * 32 + 1001}, DataStyle.Coarse)])


@recipe("scan", "in out axis_size stride stride_blocks threadgroups_per_grid")
def strided_scan(search: Search) -> None:
    values: PlanValues = {"axis_size": 35, "stride": 37, "stride_blocks": 2, "data_size": 35 * 37}
    for size in ((256,), (128,), (512,)):
        if not search.varied:
            _keep_reductions(search, LaunchPlan(size, (1, 2), values))


@recipe("scan", "in out axis_size thread_position_in_threadgroup threadgroups_per_grid")
def contiguous_scan(search: Search) -> None:
    _keep_reductions(search, LaunchPlan((64,), (1, 2, 2), {"axis_size": 301}))


@recipe("softmax", "in out axis_size", "in targets out axis_size")
@recipe("norm", "x w eps axis_size")
def normalize(search: Search) -> None:
    values: PlanValues = {
        "w_stride": 2,
        "b_stride": 1,
        "n_rows": 5,
        "rows_per_group": 2,
        "axis_size": 253,
    }
    plan = LaunchPlan((64,), (3,), values)
    if not search.keep([plan]):
        plan = plan.but(threadgroup=(1024,), threadgroups=(2,))
        search.keep([plan.given(axis_size=4096 + 253)])
    search.keep([plan.but(flags=True, style=DataStyle.Coarse).given(axis_size=251, w_stride=1)])
    search.keep([plan.but(flags=True).given(axis_size=1101)], new_blocks=True)


def _tile(search: Search) -> int:
    """The elements that one threadgroup sorts, at four to a thread."""
    return 4 * (search.max_threads or 64)


@recipe("sort", "inp size_sorted_axis")
def sort_block(search: Search) -> None:
    size = _tile(search) - 13
    several = "out_idxs" in search.names
    values: PlanValues = {
        "size_sorted_axis": size + 50 * several,
        "in_stride_sorted_axis": 3,
        "out_stride_sorted_axis": 2,
        "in_stride_segment_axis": 101,
        "out_stride_segment_axis": 1,
        "nc_dim": 2,
        "in_nc_strides": (101, 7),
        "out_nc_strides": (4, 1),
    }
    plan = LaunchPlan((_tile(search) // 4,), (1 + several, 2), values)
    search.keep(with_styles(plan, DataStyle.Edges, DataStyle.Plain))


def _sorted_runs(length: int, count: int) -> NDArray[np.int64]:
    """`count` ascending runs of `length` numbers, one after another."""
    runs = np.random.default_rng(0).integers(0, 120, (count, length))
    return np.sort(runs).reshape(-1)


@recipe("sort", "block_partitions dev_vals merge_tiles n_blocks")
def partition(search: Search) -> None:
    values: PlanValues = {"size_sorted_axis": 8000, "merge_tiles": 2, "n_blocks": 4}
    runs = _sorted_runs(2048, 8)
    for data in (runs, DataStyle.Plain):
        search.keep([LaunchPlan((3,), (1, 2), {**values, "dev_vals": data})])


@recipe("sort", "block_partitions dev_vals_in merge_tiles num_tiles")
def merge(search: Search) -> None:
    tile = _tile(search)
    values: PlanValues = {
        "size_sorted_axis": 2 * tile - 50,
        "merge_tiles": 2,
        "num_tiles": 2,
        "block_partitions": (0, tile // 2 + 9, tile),
        "dev_vals_in": _sorted_runs(tile, 2),
        "dev_idxs_in": DataStyle.Bits,
    }
    search.keep([LaunchPlan((tile // 4,), (2,), values)])
