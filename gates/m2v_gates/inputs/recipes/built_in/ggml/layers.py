"""Operations on single elements and on rows, rotary embeddings, and attention."""

from __future__ import annotations

from typing import Final

import numpy as np

from m2v_gates.inputs.recipes.built_in.ggml.tensors import any_floats, contents, tensor
from m2v_gates.inputs.recipes.interface import DataStyle, LaunchPlan, PlanValues, Search, recipe

_RANDOM: Final = np.random.default_rng(0).uniform(-2, 2, 4093)
_FLOATS: Final = _RANDOM.astype(np.float32)
_FOUR_AXES: Final = (
    "src0 dst ne00 ne01 ne02 ne03 nb00 nb01 nb02 nb03 ne0 ne1 ne2 ne3 nb0 nb1 nb2 nb3"
)
_UPSCALING: Final[PlanValues] = {"sf0": 2.013, "sf1": 1.45, "sf2": 0.9, "sf3": 1.7}
"""No index over its factor is nearly whole, so the error of a division picks no other element."""
_NO_BIAS: Final[PlanValues] = {"max_bias": 0.0, "m0": 1.0, "m1": 1.0, "n_head_log2": 2}
_BIAS: Final[PlanValues] = {"max_bias": 8.0, "m0": 0.25, "m1": 0.5, "n_head_log2": 2}
"""ALiBi scales the mask by a slope for each head, by another rule from the third head on."""


def _source_type(search: Search) -> str:
    return search.buffers["src0"].type_name


def _sources(search: Search) -> PlanValues:
    return contents(search, src0=any_floats(0), src1=any_floats(1))


@recipe("ggml layout", _FOUR_AXES)
def by_rows(search: Search) -> None:
    """A threadgroup for each row: copies, and operations whose second source repeats.

    The result has the source's shape, or is larger as for padding. A copy may also reshape.
    """
    values = {**tensor(0, 64, 3, 2, 2, gap=16), **tensor(1, 32, 3, 1, 2, gap=32), "offs": 16}
    values |= {**tensor("", 64, 3, 2, 2, gap=48), **_sources(search)}
    plan = LaunchPlan((24,), (3, 2, 2), values | _UPSCALING)
    search.keep([plan])
    alone = plan.but(threadgroup=(1,), threadgroups=(2, 2, 2), seed=1)
    search.keep([alone.given(**tensor("", 192, 2, 2, gap=16)), alone])
    larger = plan.but(threadgroups=(4, 3, 3)).given(**tensor("", 70, 4, 3, 3))
    search.keep([larger])
    if _source_type(search) == "float":
        for style in (DataStyle.Coarse, DataStyle.Sparse):  # For ties, and for blocks of zeros.
            search.keep([plan.given(src0=style)])


@recipe("ggml layout", f"{_FOUR_AXES} src1 dim")
def concatenate(search: Search) -> None:
    for axis in range(4):
        first = [5, 2, 2, 1]
        both = [size + 2 * (n == axis) for n, size in enumerate(first)]
        second = [2 if n == axis else size for n, size in enumerate(first)]
        values = {**tensor(0, *first, gap=16), **tensor(1, *second, gap=32), **tensor("", *both)}
        search.keep(
            [LaunchPlan((4,), tuple(both[1:]), {**values, **_sources(search), "dim": axis})]
        )


@recipe("ggml layout", "src0 dst ne00 ne01 n_past")
def causal_mask(search: Search) -> None:
    """A thread for each element of a batch of matrices, or for each eight of them in turn."""
    values = {**tensor(0, 16, 5, 2), "n_past": 6}
    grid = (16, 5, 2) if _source_type(search) == "float" else (20,)
    search.keep([LaunchPlan((1,), grid, values)])


@recipe("ggml norm", f"{_FOUR_AXES} ne10 thread_position_in_grid")
def row_sums(search: Search) -> None:
    values = tensor(0, 37, 3, 2, 2, gap=16) | tensor("", 1, 3, 2, 2, gap=16)
    search.keep([LaunchPlan((1,), (4, 3, 3), values)])


@recipe("ggml norm", "src0 dst ne00 nb01 eps")
def normalize(search: Search) -> None:
    for threads, width in ((64, 300), (32, 72)):
        values = {**tensor(0, width, 3, gap=16), **contents(search, src0=_FLOATS)}
        search.keep([LaunchPlan((threads,), (3,), values)])


@recipe("ggml norm", "src0 dst ne00 ne01 ne02 nb01 n_groups eps")
def normalize_groups(search: Search) -> None:
    """One simdgroup, as the host has it: more would race between the mean and the variance."""
    search.keep([LaunchPlan((32,), (3,), {**tensor(0, 12, 3, 5), "n_groups": 3})])


@recipe("ggml sort", "x dst ncols ncols_pad")
def sort(search: Search) -> None:
    """A thread for each element of a row that is padded to a power of two."""
    for width, padded, style in ((45, 64, DataStyle.Plain), (16, 16, DataStyle.Coarse)):
        search.keep([LaunchPlan((padded,), (1, 3), {"ncols": width, "ncols_pad": padded}, style)])


@recipe("ggml softmax", "src0 src1 dst ne00 ne01 ne02 scale max_bias")
def softmax(search: Search) -> None:
    values = {"scale": 0.75, **contents(search, src0=_FLOATS, src1=any_floats(1))}
    search.keep([LaunchPlan((64,), (4,), {**values, **tensor(0, 300, 2, 2), **_NO_BIAS})])
    search.keep([LaunchPlan((32,), (8,), {**values, **tensor(0, 44, 2, 4), **_BIAS})])


@recipe("ggml rope", f"{_FOUR_AXES} src1 src2 n_dims freq_base ext_factor")
def rotary(search: Search) -> None:
    """Only the first `n_dims` elements of a row turn. YaRN blends two angles for each."""
    values: PlanValues = {
        **{"src1": (3, 0, 7), "src2": DataStyle.Small, **contents(search, src0=any_floats(0))},
        **{"n_dims": 20, "n_ctx_orig": 512, "freq_base": 100.0, "freq_scale": 0.5},
        **{"ext_factor": 0.0, "attn_factor": 1.25, "beta_fast": 32.0, "beta_slow": 1.0},
    }
    shape = 24, 2, 3, 2
    # Halves come first, since only a kernel for halves is conclusive with their strides.
    layouts = (
        tensor(0, *shape, gap=16, element=size) | tensor("", *shape, gap=32, element=size)
        for size in (2, 4)
    )
    if kept := search.keep(LaunchPlan((8,), shape[1:], values | layout) for layout in layouts):
        search.keep([kept.given(ext_factor=0.75)])


@recipe("ggml attention", "q k v mask dst ne01 ne11 nb21 nb31 scale max_bias")
def flash_attention(search: Search) -> None:
    """Heads have at most 128 elements. Each simdgroup takes 32 keys in a turn.

    A threadgroup takes eight queries, or one, and reads the mask for all of them.
    """
    halves = _RANDOM.astype(np.float16)
    mask = np.where(_RANDOM > 1.5, -np.inf, _RANDOM).astype(np.float16)
    data = contents(search, q=_FLOATS, k=halves, v=halves[::-1].copy(), mask=mask)

    def plan_for(queries: int, keys: int, heads: int, batch: int, simdgroups: int) -> LaunchPlan:
        cache = 128, keys, max(1, heads // 2), batch
        values = {
            **tensor(0, 128, queries, heads, batch, gap=16),
            **tensor(1, *cache, gap=16, element=2),
            **tensor(2, *cache, gap=32, element=2),
            **tensor(3, keys, 16, element=2),
            **tensor("", 128, heads, queries),
            **{**data, **_NO_BIAS, "scale": 0.0625},
        }
        return LaunchPlan((32, simdgroups), (min(queries, 2), heads, batch), values)

    search.keep([plan_for(9, 64, 1, 1, simdgroups=2)])
    search.keep([plan_for(1, 160, 1, 1, simdgroups=4)])
    search.keep([plan_for(1, 32, 4, 2, simdgroups=1).given(**_BIAS)])
