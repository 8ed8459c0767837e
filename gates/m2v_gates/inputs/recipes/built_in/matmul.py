"""Products of matrices with matrices and vectors, and convolutions."""

from __future__ import annotations

from typing import Final

import numpy as np

from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Search,
    recipe,
    with_threadgroups,
)

_PITCH: Final = 136
"""The row stride of an output matrix: wider than two tiles, so that their stores stay apart."""
_STRIDES: Final = (48, 16, 80, 32, 8, 24, 3, 1, 5, 2)
_MASKS: Final[PlanValues] = {
    "out_mask": (1, 0.5, 2, 1, 1.5, 1, 1, 0),
    **dict.fromkeys(("lhs_mask", "mat_mask"), (1, 2, 0.5, 1.5, 1, 0, 2)),
    **dict.fromkeys(("rhs_mask", "vec_mask"), (0.5, 1, 1, 2, 0, 1, 1, 1.5, 1)),
}
BATCH: Final[PlanValues] = {
    **dict.fromkeys(("batch_ndim", "batch_ndim_a", "batch_ndim_b"), 2),
    **dict.fromkeys(("vector_batch_ndim", "matrix_batch_ndim"), 2),
    **dict.fromkeys(("batch_strides", "vector_batch_stride", "batch_strides_a"), _STRIDES),
    **dict.fromkeys(("matrix_batch_stride", "bias_batch_stride", "batch_strides_b"), _STRIDES[1:]),
    **dict.fromkeys(("mask_batch_strides", "index_batch_strides"), (5, 2, 7, 3, 4, 1)),
    **dict.fromkeys(("lhs_strides", "rhs_strides"), (3, 1)),
    "mask_strides": (1, 5, 3, 7, 2, 9),
    "batch_shape": (3, 2),
    "alpha": 1.5,
    "beta": -0.75,
}


def output_tile(search: Search, plan: LaunchPlan, pitch: int = _PITCH) -> tuple[int, int]:
    """How many rows and columns one threadgroup stores, found by running one."""
    written = search.stored(plan.but(threadgroups=(1,)))
    if not written:
        return 32, 32
    places = np.flatnonzero(next(iter(written.values())))
    return int(places.max()) // pitch + 1, int((places % pitch).max()) + 1


@recipe("gemm", "A B M N K lda ldb tiles_n tiles_m")
def gemm(search: Search) -> None:
    """A matrix that ends in partial tiles, and then whole tiles in a batch."""
    values: PlanValues = {
        **BATCH,
        **{"M": 128, "N": 128, "K": 0, "lda": 72, "ldb": 80, "ldc": _PITCH, "ldd": _PITCH},
        **{"tiles_n": 2, "tiles_m": 2, "swizzle_log": 0, "gemm_k_iterations_aligned": 0},
        **{"batch_stride_a": 24, "batch_stride_b": 40, "batch_stride_c": 8, "fdc": 1},
        **dict.fromkeys(("batch_stride_d", "split_k_partition_stride"), 128 * _PITCH),
        **{"split_k_partitions": 2, "split_k_partition_size": 16, "num_groups": 3},
        "segments": (0, 37, 53, 58),
        "offsets": (0, 5, 40, 128),
    }
    plan = LaunchPlan((search.max_threads or 128,), (2, 2), values, DataStyle.Coarse)
    rows, columns = output_tile(search, plan.given(out_mask=1, segments=0, offsets=(0, 128)))
    plan = plan.given(M=rows + 5, N=columns + 11, K=37, gemm_k_iterations_aligned=1)
    if "out_mask" in search.names:
        plan = plan.given(gemm_k_iterations_aligned=2, **_MASKS)
    if "split_k_partitions" in search.names:
        plan = plan.given(split_k_partitions=1, K=85)
    search.keep(plan.but(seed=seed) for seed in range(3))
    # Whole tiles in a batch, with every option on.
    whole = plan.given(M=rows, N=columns, K=32, split_k_partitions=2, batch_ndim=1)
    whole = whole.but(threadgroups=(1, 1, 2), flags=True)
    search.keep([whole.given(out_mask=(0, 1))], new_blocks=True)
    if "out_mask" in search.names:
        search.keep([whole.given(out_mask=(1, 0), M=rows - 3, N=columns - 5)], new_blocks=True)
    if "use_out_source" in search.names:
        mixed = plan.given(use_out_source=True, align_K=True)
        search.keep([mixed.given(do_axpby=rows > columns)], new_blocks=True)


@recipe("gemm", "C_split k_partitions partition_stride ldd")
def accumulate(search: Search) -> None:
    """The sum of the partial products of a GEMM that is split along K."""
    values: PlanValues = {
        "k_partitions": 3,
        "partition_stride": 211,
        "ldd": 13,
        "ldc": 29,
        "fdc": 2,
    }
    search.keep([LaunchPlan((4, 3), (3, 2), values)])


@recipe("gemv", "mat in_vec out_vec in_vec_size out_vec_size")
def gemv(search: Search) -> None:
    values: PlanValues = {
        **BATCH,
        **{"in_vec_size": 8, "out_vec_size": 2048, "M": 3, "bias_stride": 2, "bias_fd": 1},
        # Some kernels spell it `marix_ld`.
        **{"marix_ld": 72, "matrix_ld": 72, "vector_ld": 40, "bias_ld": 24},
    }
    plan = LaunchPlan((search.max_threads or 128,), (1,), values, DataStyle.Coarse)
    if "M" in search.names:
        wide = plan.given(in_vec_size=1164, out_vec_size=7).but(threadgroups=(2, 2, 2))
        for flags in (False, True):
            search.keep(with_threadgroups(wide.but(flags=flags), [(32, 4), (32, 8), (32, 1)]))
        return
    written = search.stored(plan.given(out_mask=1))
    tile = int(written["out_vec"].sum()) if written else 32
    # Where a threadgroup stores few results, it takes long strides along the vector.
    length = 150 if tile > 32 else 1100 if tile <= 4 else 300
    plan = plan.given(in_vec_size=length, **_MASKS)
    plan = plan.but(threadgroups=(2, 1, 3))
    search.keep(plan.given(out_vec_size=size) for size in (tile + tile // 2 + 1, 2 * tile))
    single = plan.given(out_vec_size=2 * tile, batch_ndim=1, in_vec_size=length // 64 * 64)
    search.keep(
        [single.but(style=DataStyle.Plain, seed=1, threadgroups=(1, 1, 2))], new_blocks=True
    )
    if "out_mask" in search.names:
        for size in (tile + tile // 2 + 1, 2 * tile):
            masked = plan.given(out_mask=(0, 1, 0, 0), in_vec_size=8, out_vec_size=size)
            search.keep([masked], new_blocks=True)


def _convolution(search: Search) -> PlanValues:
    """Parameters for two images of 5 by 6 (by 3), filters of 2 by 3 (by 2), and 16 channels."""
    rank = search.buffers["params"].members["iS"]
    image, window = (3, 5, 6)[-rank:], (2, 2, 3)[-rank:]

    def strides(sizes: tuple[int, ...]) -> list[int]:
        return [int(n) for n in np.cumprod((1, 16, *sizes[::-1]))[::-1]]

    return {
        **{"N": 2, "C": 16, "O": _PITCH, "iS": image, "wS": window, "oS": image, "groups": 1},
        **{"str": 1, "pad": 1, "kdil": 1, "idil": 1, "row_offset": 1},
        **{"in_strides": strides(image), "wt_strides": strides(window)},
        "out_strides": [n // 16 * _PITCH for n in strides(image)[:-1]] + [1],
    }


@recipe("convolution", "A B iS wS gemm_k_iterations")
def implicit_gemm(search: Search) -> None:
    shape = _convolution(search)
    gemm = {"M": 60, "N": 70, "K": 96, "gemm_k_iterations": 4, "tiles_n": 2, "tiles_m": 2}
    jumps = {"inp_jump_w": 16, "inp_jump_h": 64, "inp_jump_d": 288, "inp_jump_c": 16}
    general: PlanValues = {
        **dict.fromkeys(("f_wgt_jump_h", "f_wgt_jump_w", "f_out_jump_h", "f_out_jump_w"), 1),
        **{"adj_out_h": 5, "adj_out_w": 6, "adj_out_hw": 30, "adj_implicit_m": 60},
        **{"weight_base": 0, "weight_size": 2},
    }
    values: PlanValues = {**shape, **jumps, **general, "swizzle_log": 0, "C": DataStyle.Coarse}
    values |= {f"gemm_params.{name}": value for name, value in gemm.items()} | {"params.C": 16}
    plan = LaunchPlan((search.max_threads or 128,), (2, 2), values, DataStyle.Coarse)
    search.keep([plan])
    search.keep([plan.but(flags=True, threadgroups=(1,)).given(pad=2)], new_blocks=True)
    # Whole tiles, more steps along the filter, and parameters that differ from their neighbours.
    long: PlanValues = {
        **{"params.N": 3, "gemm_params.M": 90, "gemm_params.gemm_k_iterations": 13},
        **{"adj_implicit_m": 90, "f_wgt_jump_w": 2, "weight_size": (2, 3), "pad": (0, 1, 1)},
    }
    search.keep([plan.but(threadgroups=(1,), is_extra=True).given(**long)])


@recipe("convolution", "in out iS wS row_offset")
def unfold(search: Search) -> None:
    plan = LaunchPlan((4, 3, 2), (1, 1, 5), _convolution(search))
    for flags in (False, True):
        search.keep([plan.but(flags=flags).given(idil=1 + flags)])


@recipe("convolution", "wt_in wt_out", "inp_in inp_out iS", "out_in out_out oS")
def winograd(search: Search) -> None:
    shape = _convolution(search) if "iS" in search.names else {}
    values: PlanValues = {
        **shape,
        "C": 32,
        "O": 32,
        "oS": (9, 11),
        "out_strides": (3168, 352, 32, 1),
    }
    search.keep([LaunchPlan((32, 2, 2), (2, 2) if shape else (2,), values)])


@recipe("convolution", "in w out strides kernel_size")
def depthwise(search: Search) -> None:
    search.keep([LaunchPlan((3, 3, 2), (2, 1, 3), {"strides": (97, 15, 2), "kernel_size": 5})])


@recipe("convolution", "in wt out iS oS ker_h ker_w str_h str_w tgp_h tgp_w")
def depthwise_tiles(search: Search) -> None:
    """Each threadgroup takes 8 channels of 8 by 4 pixels. `tgp` is the patch that they read."""
    plan = LaunchPlan((8, 8, 4), (2, 1, 2), _convolution(search), DataStyle.Coarse)
    plan = plan.given(oS=(4, 8), out_strides=(512, 128, 16, 1))
    for stride in (1, 2):
        window = {"ker_h": 2, "ker_w": 3, "tgp_h": 4 * stride + 1, "tgp_w": 8 * stride + 2}
        search.keep([plan.but(flags=stride == 2).given(str_h=stride, str_w=stride, **window)])
