"""Chooses each operation's kernel, arguments and grid, as ggml's Metal backend of mid 2024 does.

A function takes the operation's sources, then its result `dst`. Where a source is absent, the first
source is bound in its place, and the kernel compares the two pointers to find that out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from devtools.ggml.formats import F16, F32, Q4_0, Q4_K, Q6_K, Q8_0
from devtools.ggml.tensors import Tensor

_LANES: Final = 32
_MAX_THREADS: Final = 1024
_MAX_THREADGROUP_BYTES: Final = 32768
_REDUCTION_BYTES: Final = 4 * _LANES
"""A float for each simdgroup that a threadgroup can have."""
_NO_ALIBI: Final = {"max_bias": 0.0, "m0": 1.0, "m1": 1.0, "n_head_log2": 1}
_NO_YARN: Final = {
    **{"freq_scale": 1.0, "ext_factor": 0.0, "attn_factor": 1.0},
    **{"beta_fast": 32.0, "beta_slow": 1.0, "n_ctx_orig": 4096, "n_past": 0},
}
_QUANTIZED_GEMV: Final = {
    Q4_0: ((8, 8), 8),
    Q8_0: ((8, 8), 8),
    Q4_K: ((4, 8), 4),
    Q6_K: ((2, 32), 2),
}
"""For each format, the size of a threadgroup and the rows of the matrix that it takes."""


@dataclass(frozen=True)
class Dispatch:
    kernel: str
    """Its name, after `kernel_`."""
    sources: Sequence[Tensor | None]
    """They take the first buffer slots, and `dst` takes the next."""
    dst: Tensor
    groups: tuple[int, ...]
    threadgroup: tuple[int, ...]
    settings: Mapping[str, float] = field(default_factory=dict)
    threadgroup_bytes: int = 0

    @property
    def tensors(self) -> list[Tensor]:
        """What is bound at each of the first slots."""
        first = self.sources[0]
        assert first is not None
        return [*(source or first for source in self.sources), self.dst]

    @property
    def scalars(self) -> dict[str, float]:
        """By argument name: `ne12` is source 1's size along axis 2, `nb1` a stride of `dst`."""
        scalars = dict(self.settings)
        for number, tensor in (*enumerate(self.sources), ("", self.dst)):
            for axis in range(4):
                scalars[f"ne{number}{axis}"] = tensor.ne[axis] if tensor else 0
                scalars[f"nb{number}{axis}"] = tensor.nb[axis] if tensor else 0
        return scalars


def _ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def get_rows(table: Tensor, indices: Tensor, dst: Tensor) -> Dispatch:
    kernel = f"get_rows_{table.format.name}"
    return Dispatch(kernel, (table, indices), dst, indices.ne[:2], (_LANES,))


def rms_norm(x: Tensor, eps: float, dst: Tensor) -> Dispatch:
    threads = _LANES
    while threads < min(x.ne[0] // 4, _MAX_THREADS):
        threads *= 2
    return Dispatch("rms_norm", (x,), dst, (x.rows,), (threads,), {"eps": eps}, _REDUCTION_BYTES)


def binary(name: str, a: Tensor, b: Tensor, dst: Tensor) -> Dispatch:
    """`add` or `mul`. If `b` is one row, a threadgroup is one thread, with four elements."""
    if b.rows == 1 and a.ne[0] % 4 == 0:
        return Dispatch(f"{name}_row", (a, b), dst, (dst.size // 4,), (1,), {"nb": a.ne[0] // 4})
    return Dispatch(name, (a, b), dst, a.ne[1:], (min(_MAX_THREADS, dst.ne[0]),), {"offs": 0})


def silu(x: Tensor, dst: Tensor) -> Dispatch:
    kernel, lanes = ("silu_4", 4) if dst.size % 4 == 0 else ("silu", 1)
    return Dispatch(kernel, (x,), dst, (dst.size // lanes,), (1,))


def copy(x: Tensor, dst: Tensor) -> Dispatch:
    kernel = f"cpy_{x.format.name}_{dst.format.name}"
    return Dispatch(kernel, (x,), dst, x.ne[1:], (min(_MAX_THREADS, x.ne[0]),))


def rope(
    x: Tensor, positions: Tensor, factors: Tensor | None, base: float, dst: Tensor
) -> Dispatch:
    settings = {**_NO_YARN, "n_dims": x.ne[0], "freq_base": base}
    threads = min(_MAX_THREADS, x.ne[0])
    return Dispatch("rope_norm_f32", (x, positions, factors), dst, x.ne[1:], (threads,), settings)


def soft_max(x: Tensor, mask: Tensor | None, scale: float, dst: Tensor) -> Dispatch:
    suffix, lanes = ("_4", 4) if x.ne[0] % 4 == 0 else ("", 1)
    threads = _LANES
    while threads < x.ne[0] // lanes and threads * x.rows < 256:
        threads *= 2
    kernel = f"soft_max_{(mask.format if mask else F32).name}{suffix}"
    settings = {**_NO_ALIBI, "scale": scale}
    return Dispatch(kernel, (x, mask), dst, (x.rows,), (threads,), settings, _REDUCTION_BYTES)


def is_tiled(a: Tensor, b: Tensor) -> bool:
    """Whether a product takes a kernel on simdgroup matrices, which rounds `a` to halves."""
    has_columns = b.ne[1] > 1 or (a.format.is_quantized and b.ne[2] > 1)
    return has_columns and a.ne[0] % 32 == 0 and a.ne[0] >= 64


def mul_mat(a: Tensor, b: Tensor, dst: Tensor) -> Dispatch:
    """The dot product of each row of `a` with each row of `b`, which holds floats."""
    repeats = {"r2": b.ne[2] // a.ne[2], "r3": b.ne[3] // a.ne[3]}
    types, batch = f"{a.format.name}_f32", b.ne[2] * b.ne[3]
    if is_tiled(a, b):
        groups = _ceil_div(b.ne[1], 32), _ceil_div(a.ne[1], 64), batch
        return Dispatch(f"mul_mm_{types}", (a, b), dst, groups, (128,), repeats, 8192)
    if a.format.is_quantized:
        threadgroup, rows = _QUANTIZED_GEMV[a.format]
        groups = _ceil_div(a.ne[1], rows), b.ne[1], batch
        return Dispatch(f"mul_mv_{types}", (a, b), dst, groups, threadgroup, repeats)
    suffix, columns = "", 4
    if a.format is F16 and b.ne[1] * b.ne[2] < 4:
        suffix, columns = "_1row", 1
    elif a.format is F16 and a.ne[0] >= 128 and a.ne[0] % 4 == 0 and a.ne[1] >= 8:
        suffix, columns = "_l4", b.ne[1]
    groups = a.ne[1], _ceil_div(b.ne[1], columns), batch
    return Dispatch(f"mul_mv_{types}{suffix}", (a, b), dst, groups, (_LANES,), repeats)


def flash_attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, scale: float, dst: Tensor
) -> Dispatch:
    """A threadgroup takes eight queries, or one. Its simdgroups take 32 keys in each turn."""
    width, count, turns = q.ne[0], q.ne[1], k.ne[1] // _LANES
    if count < 4 and width % 128 == 0:
        kernel, queries = f"flash_attn_ext_vec_f16_h{width}", 1
        simdgroups = 1 << min(max(2, turns), _MAX_THREADS // _LANES).bit_length() - 1
        length = _attention_bytes(width, queries, simdgroups) + 2 * simdgroups * width
    else:
        kernel, queries = f"flash_attn_ext_f16_h{width}", 8
        fitting = (
            n for n in (4, 8, 16) if _attention_bytes(width, queries, n) <= _MAX_THREADGROUP_BYTES
        )
        simdgroups = max(4, min(turns, max(fitting))) if count <= queries else 4
        length = _attention_bytes(width, queries, simdgroups)
    groups, threadgroup = (_ceil_div(count, queries), *q.ne[2:]), (_LANES, simdgroups)
    settings = {**_NO_ALIBI, "scale": scale}
    length = 16 * _ceil_div(length, 16)
    return Dispatch(kernel, (q, k, v, mask), dst, groups, threadgroup, settings, length)


def _attention_bytes(width: int, queries: int, simdgroups: int) -> int:
    """Each query as halves, and for each simdgroup a float for each of its keys and queries."""
    return queries * (2 * width + 4 * simdgroups * (_LANES + queries))
