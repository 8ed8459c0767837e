"""Products with a matrix of packed weights, and the packing itself."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final

from m2v_gates.inputs.automatic import sized, styled
from m2v_gates.inputs.plan import Plan
from m2v_gates.inputs.recipes.book import recipe
from m2v_gates.inputs.search import Search

_ROWS: Final = 37
_BATCH: Final[dict[str, Any]] = {
    **dict.fromkeys(("x_batch_ndims", "w_batch_ndims", "batch_ndims"), 2),
    **{"x_shape": (2, 3, _ROWS), "w_shape": (3, 2), "batch_shape": (2, 2)},
    **{"x_strides": (144, 48), "w_strides": (96, 240), "s_strides": (8, 24), "b_strides": (40, 16)},
    **{"lhs_strides": (3, 1), "rhs_strides": (5, 2), "w": "bits", "global_scale": "small"},
}
_FLAT: Final = {"x_batch_ndims": 1, "w_batch_ndims": 1, "batch_ndims": 1, "x_shape": (2, _ROWS)}
_BYTE_SCALES: Final = ((120, 123, 121, 124, 122, 119, 125), (24, 35, 30, 41, 28, 33, 38))
"""Near one as powers of two, and as 8-bit floats."""


def _scaled(search: Search, plan: Plan) -> Iterator[Plan]:
    if "biases" in search.names:
        yield plan
    else:
        yield from (plan.given(scales=scales) for scales in _BYTE_SCALES)


def _multiply(search: Search, plan: Plan, sizes: list[tuple[int, ...]]) -> Plan | None:
    kept = search.keep(p for shaped in sized(plan, sizes) for p in _scaled(search, shaped))
    if kept and "x_shape" in search.names:
        small = {"in_vec_size": 128, "out_vec_size": 3, "K": 32, "M": 3}
        batch = kept.but(threadgroups=(1, 1, 3), seed=1).given(**small)
        search.keep([batch], new_blocks=True)
        search.keep([batch.given(**_FLAT, out_vec_size=128)], new_blocks=True)
    return kept


@recipe("quantized matmul", "w scales x y in_vec_size out_vec_size")
def times_vector(search: Search) -> None:
    values = {**_BATCH, "in_vec_size": 640, "out_vec_size": 14, "M": 7, "final_block_size": 40}
    plan = Plan((32, 2), (2, 2), values, "coarse")
    if search.has_role("quadgroup_index_in_threadgroup"):
        _multiply(search, plan.given(in_vec_size=128, out_vec_size=75), [(32,)])
        return
    # The kernel for the transposed matrix stores a whole group of columns for each simdgroup.
    probe = search.probe(plan.but(threadgroups=(1,)).given(in_vec_size=0, out_vec_size=512, M=1))
    if probe and probe.written and probe.written["y"].sum() >= 32:
        plan = plan.given(in_vec_size=45, out_vec_size=512).but(threadgroups=(2, 1))
    _multiply(search, plan, [(32, 2)])


@recipe("quantized matmul", "w scales x y K N M")
def times_matrix(search: Search) -> None:
    values = {
        **_BATCH,
        **{"M": _ROWS, "N": 64, "K": 128, "num_groups": 3, "offsets": (0, 5, 20, _ROWS)},
        **{"k_partition_size": 64, "split_k_partition_stride": 4096},
    }
    plan = Plan((128,), (2, 2), values, "coarse")
    if search.has_role("thread_index_in_threadgroup") or "offsets" in search.names:
        shapes = [plan.given(N=n, K=64) for n in (43, 64)]
        any(_multiply(search, shape, [(128,), (64,)]) for shape in shapes)
        search.keep(_scaled(search, plan.but(flags=True, threadgroups=(1, 1, 2))), new_blocks=True)
    else:
        few = plan.given(M=7, N=27, K=1024).but(threadgroups=(1, 2))
        _multiply(search, few, [(128,), (256,), (64,), (32,), (512,)])


@recipe("quantization", "w out scales", "w out global_scale")
def pack(search: Search) -> None:
    plan = Plan((32,), (2, 3), {"global_scale": "small"})
    if next(a for a in search.kernel.signature.buffers if a.name == "out").type_name != "uchar":
        plan = next(_scaled(search, plan)).given(w="bits")
    search.keep(styled(plan, "plain", "coarse"))
    search.keep([plan.but(style="edges", seed=1)])
