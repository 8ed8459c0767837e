"""Attention, its recurrent relatives, and rotary embeddings."""

from __future__ import annotations

from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Search,
    Trait,
    recipe,
    with_threadgroups,
)


@recipe("attention", "Q K V O qL kL NQ NK")
def tiled(search: Search) -> None:
    """Attention on tiles of queries and keys, with a partial last tile of each."""
    values: PlanValues = {
        **{"B": 1, "H": 2, "D": 64, "gqa_factor": 2, "scale": 0.125, "window_size": 0},
        **{"qL": 37, "NQ": 2, "NQ_aligned": 1, "qL_rem": 5, "qL_off": 2, "split_blocks": 2},
        **{"kL": 39, "NK": 2, "NK_aligned": 1, "kL_rem": 7},
        **{"Q_strides": (64, 48, 72), "K_strides": (32, 16, 88), "V_strides": (8, 24, 104)},
        **{"O_strides": (0, 1 << 15, 512), "M_strides": (8, 16, 56)},
    }
    plan = LaunchPlan((search.max_threads or 128,), (2,), values, DataStyle.Coarse)
    if "split_blocks" in search.names:
        plan = plan.given(qL=13, qL_rem=13, NQ=1, NQ_aligned=0, split_blocks=1)
    search.keep([plan])
    search.keep([plan.but(flags=True, threadgroups=(1, 2))], new_blocks=True)
    search.keep([plan.given(do_causal=True, has_mask=True, window_size=9)], new_blocks=True)


@recipe("attention", "queries keys values out N scale")
def one_query(search: Search) -> None:
    """Attention for one query at a time, in one pass or as the first of two."""
    values: PlanValues = {
        **{"N": 45, "gqa_factor": 2, "scale": 0.125, "num_q_heads": 2, "blocks": 2},
        **{"k_head_stride": 64, "k_seq_stride": 72, "v_head_stride": 32, "v_seq_stride": 88},
        **{"mask_kv_seq_stride": 1, "mask_q_seq_stride": 7, "mask_head_stride": 3},
        "window_size": 0,
    }
    plan = LaunchPlan((1024,), (2,), values, DataStyle.Coarse)
    sizes: list[tuple[int, ...]] = [(1024,)]
    if "sums" in search.names:
        plan = plan.but(threadgroups=(2, 1, 2)).given(N=13)
        sizes = [(32, 2, 2)] if "blocks" in search.names else [(32, n) for n in (4, 8, 12, 16)]
    if kept := search.keep(with_threadgroups(plan, sizes)):
        search.keep([kept.but(flags=True).given(float_mask=False, window_size=9)], new_blocks=True)


@recipe("attention", "partials sums maxs out blocks")
def combine(search: Search) -> None:
    """The second pass, which combines the partial results of blocks of keys."""
    values: PlanValues = {"blocks": 64, "sums": DataStyle.Small, "out_strides": (4096, 1024, 512)}
    size = 1024 if Trait.Barrier in search.traits else 32
    search.keep([LaunchPlan((size,), (2,), values)])


@recipe("attention", "o cot_o odo qL")
def row_products(search: Search) -> None:
    search.keep([LaunchPlan((32,), (1, 5, 2), {"qL": 5})])


@recipe("gated delta", "q k v g T")
def gated_delta(search: Search) -> None:
    plan = LaunchPlan(
        (32, 4), (1, 1, 2), {"T": 3, "g": DataStyle.Small, "k": [n / 64 for n in range(-6, 7)]}
    )
    if Trait.Matrix in search.traits:
        plan = plan.given(T=11).but(threadgroups=(1,))
    search.keep([plan])
    search.keep([plan.but(flags=True, threadgroups=(1,))], new_blocks=True)


@recipe("rope", "in out offset scale")
def rotary(search: Search) -> None:
    values: PlanValues = {
        **{"offset": (3, 1, 2), "offset_stride": 1, "n_head": 7, "stride": 24, "freq_stride": 2},
        **{
            "strides": (211, 37, 1),
            "out_strides": (96, 24, 1),
            "base": 3.5,
            "freqs": DataStyle.Small,
        },
    }
    plan = LaunchPlan((3, 2), (2, 2, 5 if "n_head" in search.names else 1), values)
    for flags in (False, True):
        search.keep([plan.but(flags=flags)])
