"""Kernels on Metal 4's tensors.

MLX picks one of several copies of a loop for each simdgroup, by whether its part of the tile is
whole, and those loops have barriers. So in some launches here only some simdgroups of a threadgroup
have a whole part, and they wait at other barriers than the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from m2v_gates.inputs.recipes.built_in import matmul, quantized
from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Recipe,
    Search,
    Trait,
    recipe,
    with_threadgroups,
)

_PITCH: Final = 152
"""The row stride of an output matrix: wider than the widest tile and a partial one."""
_SCOPES: Final = ((128,), (64,))
"""The threadgroups that share an operation."""
_CHANNELS: Final = (64, 48, 36, 16, 3)
"""The counts of input channels that convolutions are compiled for."""


def _tensor_recipe(family: str, *signatures: str) -> Callable[[Callable[[Search], None]], Recipe]:
    """As `recipe`. Kernels without tensors have the same names, and are left to other recipes."""

    def mark(find: Callable[[Search], None]) -> Recipe:
        def find_if_tensors(search: Search) -> None:
            if Trait.Tensor in search.traits:
                find(search)

        return recipe(family, *signatures)(find_if_tensors)

    return mark


@_tensor_recipe("tensor gemm", "A B M N K lda ldb tiles_n tiles_m")
def gemm(search: Search) -> None:
    values: PlanValues = {
        **matmul.BATCH,
        **{"M": 128, "N": 128, "K": 0, "lda": 72, "ldb": 80, "ldc": _PITCH, "ldd": _PITCH},
        **{"tiles_n": 2, "tiles_m": 2, "swizzle_log": 0, "gemm_k_iterations_aligned": 0},
        **{"batch_stride_a": 24, "batch_stride_b": 40, "batch_stride_c": 8, "fdc": 1},
        **dict.fromkeys(("batch_stride_d", "split_k_partition_stride"), 136 * _PITCH),
        **{"split_k_partition_size": 1024, "num_groups": 1, "segments": 0, "offsets": 0},
    }
    plan = LaunchPlan((search.max_threads or 128,), (2, 2), values, DataStyle.Coarse)
    rows, columns = matmul.output_tile(search, plan, _PITCH)
    if not {"has_batch", "segments", "offsets"} & search.names:
        plan = plan.but(threadgroups=(4,))  # It numbers its tiles along one axis.
    # Partial tiles and a short sum; a long sum in a tile's corner, where one simdgroup has a whole
    # part; a whole tile with options.
    edges = plan.given(M=rows + 5, N=columns + 11, K=27, segments=(3, 30, 39))
    corner = plan.given(M=37, N=35, K=549, gemm_k_iterations_aligned=1, segments=(0, 549))
    corner = corner.but(threadgroups=(1,))
    whole = corner.given(M=rows, N=columns, K=64, segments=(0, 64)).but(flags=True)
    if "use_out_source" in search.names and "has_batch" not in search.names:
        edges = edges.given(K=91, gemm_k_iterations_aligned=1)  # It has no loop for the rest of K.
    search.keep([edges])
    search.keep([corner.given(num_groups=3, offsets=(0, 0, 37))])
    search.keep([whole], new_blocks=True)
    # The copies of the loop for a K of whole tiles.
    even = corner.given(K=512, segments=(0, 512), align_K=True)
    short = corner.given(K=27, segments=(0, 27), gemm_k_iterations_aligned=0)
    for other in (even, short):
        search.keep([other.but(is_extra=True)], new_blocks=True)


@_tensor_recipe("tensor quantized matmul", "w scales x y K N M")
def quantized_product(search: Search) -> None:
    values: PlanValues = {
        **quantized.BATCH,
        **{"M": 85, "N": 64, "K": 128, "num_groups": 3, "offsets": (0, 0, 64)},
        **{"k_partition_size": 128, "split_k_partition_stride": 1 << 14, "x_shape": (2, 3, 85)},
    }
    plan = LaunchPlan((128,), (1, 3), values, DataStyle.Coarse)
    if "thread_index_in_simdgroup" not in search.names:  # Eight simdgroups split K for a few rows.
        few = plan.but(threadgroup=(256,), threadgroups=(2,)).given(M=11, K=1152)
        quantized.keep_first(search, [few])
    elif kept := quantized.keep_first(search, [plan]):
        batch = kept.but(threadgroups=(1, 1, 1 + ("offsets" not in search.names)), seed=1)
        batch = batch.given(M=37, offsets=(0, 37, 37), k_partition_size=64)
        search.keep([batch.given(N=43), batch])
        search.keep([kept.given(N=43, K=64, k_partition_size=64)], new_blocks=True)


@_tensor_recipe("tensor attention", "Q K V O qL kL softcapping")
def attention(search: Search) -> None:
    """A whole tile of queries and of keys, and a partial one of each. Then a second head."""
    values: PlanValues = {
        **{"H": 2, "qL": 69, "kL": 39, "gqa_factor": 2, "scale": 0.125},
        **{"Q_strides": (64, 48, 72), "K_strides": (32, 16, 88), "V_strides": (8, 24, 104)},
        **{"O_strides": (1 << 16, 1 << 15, 264), "M_strides": (8, 16, 56, 1)},
    }
    plan = LaunchPlan((search.max_threads or 128,), (2,), values, DataStyle.Coarse)
    search.keep([plan])
    search.keep([plan.given(qL=7, kL=32).but(threadgroups=(1, 2), seed=1)])


@_tensor_recipe("tensor gated delta", "q k v g beta T")
def gated_delta(search: Search) -> None:
    """A whole chunk of 16 steps and a partial one. Small keys keep a chunk's inverse small."""
    values: PlanValues = {
        **{"T": 19, "g": (0.875, 0.9375, 0.75, 1, 0.8125), "beta": (0.5, 0.25, 0.75)},
        **dict.fromkeys(("k", "chunk_mats"), tuple(n * 7 % 13 / 64 - 6 / 64 for n in range(13))),
    }
    plan = LaunchPlan((32, 8 if "cot_o" in search.names else 2), (1,), values, DataStyle.Coarse)
    search.keep([plan, plan.given(T=5)])
    search.keep([plan.given(T=5).but(flags=True)], new_blocks=True)


@_tensor_recipe("tensor convolution", "act wts dst C_in C_out outH outW outD")
def convolution(search: Search) -> None:
    """A launch with more channels than the kernel was compiled for fails, which finds its count."""
    values: PlanValues = {
        **{"D": 2, "H": 6, "W": 9, "outD": 2, "outH": 5, "outW": 7, "padD": 1, "padH": 1},
        **{"padW": 2, "C_out": 21, "C_out_per_group": 21},
    }
    plan = LaunchPlan(_SCOPES[0], (1, 1, 2), values, DataStyle.Coarse)
    plain = [plan.given(C_in=n, C_in_per_group=n) for n in (_CHANNELS[0] + 1, *_CHANNELS)]
    grouped = plan.given(C_in=3, C_in_per_group=1, C_out_per_group=7).but(threadgroups=(3, 1, 2))
    plans = (each for one in (*plain, grouped) for each in with_threadgroups(one, _SCOPES))
    if (found := next(filter(search.stored, plans), None)) is None:
        return
    plan = found
    if plan.values["C_in"] == _CHANNELS[0] + 1:  # It takes any count.
        plan = plan.given(C_in=11, C_in_per_group=11)
    search.keep([plan])
    # Further tiles along each axis.
    wide = plan.given(D=1, padD=0, outD=1, H=19, W=37, outH=9, outW=18, padW=0)
    search.keep([wide.but(threadgroups=(1, 2, 2), seed=1)])
    if plan.values["C_in_per_group"] != 1:
        deep = wide.given(outH=2, outW=3, C_out=133, C_out_per_group=133)
        search.keep([deep.but(threadgroups=(2,), seed=2)])


@_tensor_recipe("tensor gemm", "A N NB k", "A dims win kwin")
def trailing_update(search: Search) -> None:
    """A step of a Cholesky or an LU factorization, on a whole tile and on partial ones."""
    values: PlanValues = {
        **{"N": 179, "NB": 21, "k": 1},
        **{"dims": (101, 103), "win": (24, 99, 25, 102), "kwin": (3, 21, 0, 0)},
    }
    plan = LaunchPlan(_SCOPES[0], (2, 3), values, DataStyle.Coarse)
    search.keep(with_threadgroups(plan, _SCOPES))
