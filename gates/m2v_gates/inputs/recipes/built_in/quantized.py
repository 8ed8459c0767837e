"""Products with a matrix of packed weights, and the packing itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Final

import numpy as np

from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Search,
    recipe,
    with_styles,
    with_threadgroups,
)

_ROWS: Final = 37
BATCH: Final[PlanValues] = {
    **dict.fromkeys(("x_batch_ndims", "w_batch_ndims", "batch_ndims"), 2),
    **{"x_shape": (2, 3, _ROWS), "w_shape": (3, 2), "batch_shape": (3, 2)},
    **{"x_strides": (144, 48), "w_strides": (96, 240), "s_strides": (8, 24), "b_strides": (40, 16)},
    **{
        "lhs_strides": (3, 1),
        "rhs_strides": (5, 2),
        "w": DataStyle.Bits,
        "global_scale": DataStyle.Small,
    },
}
_ONE_BATCH_AXIS: Final[PlanValues] = {
    "x_batch_ndims": 1,
    "w_batch_ndims": 1,
    "batch_ndims": 1,
    "x_shape": (2, _ROWS),
}
_BYTE_SCALES: Final = ((120, 123, 121, 124, 122, 119, 125), (24, 35, 30, 41, 28, 33, 38))
"""Scales of one byte that are near 1: read as powers of two, and read as 8-bit floats."""
_SMALL_BYTES: Final = np.random.default_rng(0).integers(0, 1 << 32, 4093) & 0xBFBFBFBF
"""Words of 8-bit floats, none of them large or NaN."""


def _scaled(search: Search, plan: LaunchPlan) -> Iterator[LaunchPlan]:
    """The plan with each kind of scales that the kernel may take. One with biases takes floats."""
    if "biases" in search.names:
        yield plan
    else:
        yield from (plan.given(scales=scales) for scales in _BYTE_SCALES)
        yield plan.given(scales=_BYTE_SCALES[0], w=_SMALL_BYTES)


def keep_first(search: Search, plans: Iterable[LaunchPlan]) -> LaunchPlan | None:
    return search.keep(scaled for plan in plans for scaled in _scaled(search, plan))


def _stores_columns(search: Search, plan: LaunchPlan) -> bool:
    """Whether the matrix is transposed, which shows in a simdgroup that stores many results."""
    written = search.stored(plan.but(threadgroups=(1,)).given(in_vec_size=0, out_vec_size=512))
    return "y" in written and int(written["y"].sum()) >= 32


@recipe("quantized matmul", "w scales x y in_vec_size out_vec_size")
def times_vector(search: Search) -> None:
    values: PlanValues = {
        **BATCH,
        "in_vec_size": 640,
        "out_vec_size": 14,
        "M": 7,
        "final_block_size": 40,
    }
    plan = LaunchPlan((32, 2), (2, 2), values, DataStyle.Coarse)
    few: PlanValues = {"in_vec_size": 640, "out_vec_size": 3, "M": 2}
    if "quadgroup_index_in_threadgroup" in search.names:
        plan = plan.but(threadgroup=(32,)).given(in_vec_size=128, out_vec_size=75)
    elif "M" in search.names:
        plan = plan.given(in_vec_size=384)
    elif _stores_columns(search, plan):
        plan = plan.but(threadgroups=(2, 1)).given(in_vec_size=45, out_vec_size=512)
        few = {"in_vec_size": 32, "final_block_size": 32}
    if kept := keep_first(search, [plan, plan.given(out_vec_size=16)]):
        batch = kept.but(threadgroups=(1, 1, 5), seed=1)
        for changes in (few, {**_ONE_BATCH_AXIS, "in_vec_size": 128}, {**few, "in_vec_size": 1152}):
            search.keep([batch.given(**changes)], new_blocks=True)


@recipe("quantized matmul", "w scales x y K N M")
def times_matrix(search: Search) -> None:
    values: PlanValues = {
        **BATCH,
        **{"M": _ROWS, "N": 64, "K": 64, "num_groups": 3, "offsets": (0, 0, 35, _ROWS)},
        **{"k_partition_size": 64, "split_k_partition_stride": 4096},
    }
    plan = LaunchPlan((128,), (2, 2), values, DataStyle.Coarse)
    if "offsets" in search.names:
        plan = plan.but(threadgroups=(2, 3)).given(K=72)
    elif "thread_index_in_threadgroup" not in search.names:
        few = plan.but(threadgroups=(2,)).given(M=11, N=64, K=1024)
        keep_first(search, with_threadgroups(few, [(256,), (128,), (64,), (32,)]))
        return
    shapes = [plan.given(N=43), plan]
    if kept := keep_first(search, (p.but(threadgroup=(n,)) for n in (128, 64) for p in shapes)):
        one = kept.but(threadgroups=(1, 1, 2), flags=True).given(K=32, M=3, N=64, offsets=(0, 3))
        for other in (kept.but(threadgroups=(1, 2)).given(K=40), one, one.given(**_ONE_BATCH_AXIS)):
            search.keep([other], new_blocks=True)


@recipe("quantization", "w out scales", "w out global_scale")
def pack(search: Search) -> None:
    plan = LaunchPlan((32,), (2, 3), {"global_scale": DataStyle.Small})
    if search.buffers["out"].type_name != "uchar":
        plan = next(_scaled(search, plan)).given(w=DataStyle.Bits)
    search.keep(with_styles(plan, DataStyle.Plain, DataStyle.Coarse))
    search.keep([plan.but(style=DataStyle.Edges, seed=1)])
