"""Products with a matrix of any type, and gathers of its rows.

A kernel *with experts* has several matrices, and `ids` says which of them each token uses.
"""

from __future__ import annotations

from typing import Final

import numpy as np

from m2v_gates.inputs.recipes.built_in.ggml.tensors import (
    TINY_SCALES,
    WIDE_SCALES,
    Numbers,
    any_floats,
    contents,
    tensor,
)
from m2v_gates.inputs.recipes.interface import LaunchPlan, PlanValues, Search, recipe

_BLOCK: Final = 256
"""The weights in a block of the widest types."""
_SHORT_ROW: Final = 96
_RAGGED_ROW: Final = _BLOCK + 3
"""Kernels for plain floats have other loops for such rows."""
_QUARTERS: Final = np.random.default_rng(0).integers(-8, 9, 4093).astype(np.float32) / 4
"""Floats whose products with halves are exact."""
_EXPERTS: Final = 3
_IDS: Final = np.array([(2, 0, 1), (1, 2, 0), (2, 1, 0), (0, 2, 1), (2, 0, 1)], "i4").reshape(-1)
"""For each token, the experts in some order. It uses the first two."""


def _weights(search: Search, data: Numbers) -> PlanValues:
    return contents(search, src0=data, src0s=data)


def _product(
    search: Search, depth: int, rows: int, columns: int, *, stored_rows: int = 0
) -> PlanValues:
    """One product of `rows` by `depth` weights, whose result may have room for more rows."""
    return {
        **tensor(0, depth, rows),
        **tensor(1, depth, columns, gap=16),
        **tensor("", stored_rows or rows, columns),
        **{"r2": 1, "r3": 1},
        **_weights(search, any_floats(0)),
        **contents(search, src1=any_floats(1)),
    }


def _batch(depth: int, rows: int, columns: int) -> PlanValues:
    """Two matrices for four heads, and then more of both."""
    return {**tensor(0, depth, rows, 2), **tensor(1, depth, columns, 4, gap=16), "r2": 2}


def _experts(search: Search, depth: int, rows: int, tokens: int) -> PlanValues:
    """Each token has an input for each of the two experts that it uses."""
    return {
        **tensor(0, depth, rows, _EXPERTS),
        **tensor(1, depth, 2, tokens, gap=16),
        **{"nei0": 2, "nei1": tokens, "nbi1": 4 * _EXPERTS, "ne1": 2},
        **contents(search, ids=_IDS),
    }


def _gemv_threadgroup(search: Search, plan: LaunchPlan) -> tuple[int, int]:
    """Two simdgroups, unless the second would only repeat the work of the first."""

    def stored(threadgroup: tuple[int, int]) -> int:
        written = search.stored(plan.but(threadgroup=threadgroup, threadgroups=(1,)))
        return int(written["dst"].sum()) if written else 0

    return (8, 8) if stored((8, 8)) > stored((4, 8)) else (4, 8)


@recipe("ggml gemv", "src0 src1 dst ne00 ne01 ne10 ne11 ne12 nb12 ne0 ne1 r2 r3")
def times_vector(search: Search) -> None:
    """A threadgroup takes up to eight rows. Only some kernels stop at the matrix's last."""
    plan = LaunchPlan((8, 8), (2, 2), _product(search, _BLOCK, 13, 5, stored_rows=16))
    plan = plan.but(threadgroup=_gemv_threadgroup(search, plan))
    search.keep([plan.given(**_weights(search, WIDE_SCALES)), plan])
    # The lanes of a simdgroup take at most four blocks in each turn of their loop.
    long = _product(search, 5 * _BLOCK, 16, 1)
    search.keep([plan.but(threadgroups=(2,)).given(**long)])
    batch = plan.but(threadgroups=(1, 1, 7)).given(**_product(search, _BLOCK, 8, 1))
    search.keep([batch.given(**_batch(_BLOCK, 8, 1))])
    for depth in (_SHORT_ROW, _RAGGED_ROW):
        search.keep([plan.given(**_product(search, depth, 16, 5))], new_blocks=True)


@recipe("ggml gemv", "src0s src1 dst ids nei0 nei1 nbi1 ne00 ne01 ne10 ne11 ne12 nb12 ne0 ne1")
def experts_times_vector(search: Search) -> None:
    def plan_for(depth: int, rows: int, groups: tuple[int, int, int]) -> LaunchPlan:
        values = _product(search, depth, rows, 2, stored_rows=16)
        return LaunchPlan((8, 8), groups, values | _experts(search, depth, rows, 2))

    first = plan_for(_BLOCK, 8, (1, 1, 4))
    size = _gemv_threadgroup(search, first)
    search.keep(
        [p.but(threadgroup=size) for p in (first.given(**_weights(search, WIDE_SCALES)), first)]
    )
    search.keep([plan_for(5 * _BLOCK, 13, (2, 1, 1)).but(threadgroup=size)])
    for depth in (_SHORT_ROW, _RAGGED_ROW):
        search.keep([plan_for(depth, 16, (2, 1, 2)).but(threadgroup=size)], new_blocks=True)


@recipe("ggml gemm", "src0 src1 dst ne00 ne02 nb01 ne12 nb10 ne0 ne1 r2 r3")
def times_matrix(search: Search) -> None:
    """A threadgroup takes 64 rows and 32 columns, and stores a partial tile in another way."""

    def plan_for(depth: int, rows: int, columns: int, groups: tuple[int, ...]) -> LaunchPlan:
        values = _product(search, depth, rows, columns) | contents(search, src1=_QUARTERS)
        return LaunchPlan((128,), groups, values)

    search.keep([plan_for(32, 70, 35, (2, 2))])
    deep = plan_for(_BLOCK + 32, 21, 3, (1,))
    search.keep([deep.given(**_weights(search, WIDE_SCALES)), deep])
    search.keep([plan_for(32, 5, 3, (1, 1, 5)).given(**_batch(32, 5, 3))])


@recipe("ggml gemm", "src0s src1 dst ids nei0 nei1 nbi1 ne00 ne02 ne11 ne12 nb10 ne0 ne1")
def experts_times_matrix(search: Search) -> None:
    """Each expert has its own threadgroups. Those that have no token left return at once."""

    def plan_for(depth: int, rows: int, tokens: int, groups: tuple[int, ...]) -> LaunchPlan:
        values = _product(search, depth, rows, 2) | _experts(search, depth, rows, tokens)
        return LaunchPlan((128,), groups, values | contents(search, src1=_QUARTERS))

    search.keep([plan_for(32, 5, 4, (1, 1, _EXPERTS))])
    deep = plan_for(_BLOCK + 32, 21, 4, (2,))
    search.keep([deep.given(**_weights(search, WIDE_SCALES)), deep])
    # With one expert for everything, few tokens fill a tile. Each thread looks at all of them.
    search.keep([plan_for(32, 70, 17, (2, 2)).given(ids=0)])


@recipe("ggml gather", "src0 src1 dst ne00 nb01 nb02 ne10 nb10 nb11 nb1 nb2")
def rows_by_index(search: Search) -> None:
    """A thread takes 16 weights at a time, so rows of three blocks give some a second turn."""
    width = 3 * _BLOCK
    values = {
        **tensor(0, width, 3, 2),
        **tensor(1, 2, 2, gap=16),
        **tensor("", width, 2, 2, gap=16),
    }
    plan = LaunchPlan((32,), (2, 2), values | contents(search, src1=_IDS))
    for data in (any_floats(0), WIDE_SCALES, TINY_SCALES):
        search.keep([plan.given(**_weights(search, data))])
        plan = plan.but(threadgroups=(1,))
