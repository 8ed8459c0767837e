"""Real tensor kernels, bound as MLX and PyTorch bind them, with what NumPy says they compute.

`on_vulkan(data, kernel, device)` needs only a kernel's bytes, so it can run without the wheels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import float16, float32, int32, uint32

from gates.tests.end_to_end.arrays import no_batches, normal, quantized, record, softmax_of
from gates.tests.reference.tensor_kernels import convolved
from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TransformOptions, translate_reflected_with_options


class TensorCase(NamedTuple):
    buffers: dict
    slot: int
    expected: np.ndarray
    groups: tuple
    local_size: tuple
    constants: tuple = ()
    error: float = 1e-5
    """As a share of the largest element."""

    @property
    def threads(self):
        return tuple(n * size for n, size in zip(self.groups, self.local_size, strict=True))

    def check(self, buffers):
        margin = self.error * np.abs(self.expected).max()
        np.testing.assert_allclose(buffers[self.slot], self.expected, rtol=0, atol=margin)


class RealKernel(NamedTuple):
    source: str
    entry: str
    make: Callable[[], TensorCase]
    layout: str = "apple10"


def on_vulkan(data, kernel, device, **options):
    """Translates a kernel's AIR, runs it, and checks its result."""
    case = kernel.make()
    chosen = TransformOptions(constants=case.constants, tensor_layout=kernel.layout, **options)
    spirv, reflection = translate_reflected_with_options(data, options=chosen)
    assert reflection.tensor_layout == kernel.layout
    launch = Launch(case.buffers, groups=case.groups, local_size=case.local_size)
    result = run_kernel(spirv, reflection, launch, device=device)
    assert not result.overruns
    case.check(result.buffers)


def unwritten(expected, dtype=float32):
    return np.full(expected.shape, 7, dtype)


def gemm(m, n, k):
    a, b = normal(m, k), normal(k, n)
    expected, tiles = a.astype(float) @ b, (-(-n // 64), -(-m // 64))
    params = record("8i3q3i4x", m, n, k, k, n, n, *tiles, 0, 0, 0, 0, k // 256, 1)
    flags = {10: False, 100: False, 110: False, 200: m % 64 == 0, 201: n % 64 == 0, 202: False}
    buffers = {0: a, 1: b, 3: unwritten(expected), 4: params}
    return TensorCase(buffers, 3, expected, (*tiles, 1), (32, 2, 2), flags)


def thin_gemm():
    m, n, k = 9, 40, 300
    a, b = normal(m, k, dtype=float16), normal(n, k, dtype=float16)
    expected = a.astype(float) @ b.T
    params = record("8i3q3i4x", m, n, k, k, k, n, 2, 1, 0, 0, 0, 0, 2, 1)
    buffers = {0: a, 1: b, 3: unwritten(expected, float16), 4: params}
    flags = dict.fromkeys((100, 110, 200, 201, 202), False)
    return TensorCase(buffers, 3, expected, (2, 1, 1), (128, 1, 1), flags, 1e-3)


def quantized_gemm(m):
    (buffers, matrix), x = quantized(37, 128), normal(m, 128)
    expected = x @ matrix.T
    buffers |= {3: x, 4: unwritten(expected), 5: int32([128]), 6: int32([37]), 7: int32([m])}
    return TensorCase(buffers | no_batches(8), 4, expected, (1, -(-m // 64), 1), (32, 2, 2))


def causal_attention(is_mlx):
    """MLX aligns the mask with the last key, and PyTorch with the first."""
    queries, keys = 70, 75
    q, (k, v) = normal(queries, 64, dtype=float16), normal(2, keys, 64, dtype=float16)
    hidden = np.arange(keys) > np.arange(queries)[:, None] + is_mlx * (keys - queries)
    expected = softmax_of(np.where(hidden, -np.inf, q.astype(float) @ k.T / 8)) @ v
    buffers = {0: q, 1: k, 2: v, 3: unwritten(expected, float16)}
    sizes, strides, flags = (1, 1, 64, queries, keys, 1, 1 / 8), (0, 0, 64) * 4, {}
    if is_mlx:
        buffers[4] = record("6if7i12q", *sizes, 2, 3, 1, 2, 6, 11, keys - queries, *strides)
        flags = {200: False, 201: False, 300: False, 301: True, 302: False, 303: False, 304: 0}
    else:
        buffers |= {4: record("6i2f12q", *sizes, 1, *strides), 5: record("4q", 0, 0, 0, 0), 6: q}
    return TensorCase(buffers, 3, expected, (2, 1, 1), (32, 4, 1), flags, 1e-3)


def convolution():
    """3 by 3 by 3, with strides of 1, 2 and 2 and a padding of 1."""
    x, weights, bias = normal(1, 2, 18, 19, 5), normal(3, 3, 3, 5, 37), normal(37)
    sums = convolved(x, weights, (2, 9, 10), (-1, -1, -1), (1, 2, 2), (1, 1, 1))
    expected = np.moveaxis(sums + bias, -1, 1)
    plane = 1, 5, 37, 18, 19, 9, 10, 3, 3, 2, 2, 1, 1, 1, 1, 5, 37, True
    params = record("17i?3x6i?3x", *plane, 2, 2, 3, 1, 1, 1, True)
    buffers = {0: x, 1: weights, 2: unwritten(expected), 3: params, 4: bias}
    return TensorCase(buffers, 2, expected, (2, 2, 4), (64, 1, 1))


def lu_update():
    a = normal(150, 93)  # The matrix has 90 rows, but the kernel reads it in whole tiles.
    expected = a.astype(float)
    expected[20:90, 20:] -= expected[20:90, 3:20] @ expected[3:20, 20:]
    windows = {3: uint32([90, 93]), 4: uint32([20, 90, 20, 93]), 5: uint32([3, 17, 0, 0])}
    return TensorCase({0: a, **windows}, 0, expected, (2, 2, 1), (128, 1, 1))


GEMM = "steel_gemm_fused_nax_nn_float32_float32_bm64_bn64_bk256_wm2_wn2"
QUANTIZED = "affine_qmm_t_nax_float_gs_64_b_4_hgs_0_alN_0_batch_0_bm_64_bn_64_wm_2_wn_2"
PREFILL = "prefill_attention_mpp_{}_float16_bq64_bk32_bd64_wm4_wn1_hm0_dc1_maskfloat16"
# In an uneven launch only some simdgroups have a whole part of the tile, so they wait at other
# copies of a barrier than the rest.
KERNELS = {
    "gemm": RealKernel("mlx-tensors", GEMM, lambda: gemm(77, 64, 293)),
    "gemm-uneven": RealKernel("mlx-tensors", GEMM, lambda: gemm(40, 43, 293)),
    "gemm-from-memory": RealKernel(
        "mlx-tensors", "steel_gemm_thin_nax_nt_float16_um2_un2_sm1_sn1_ks4", thin_gemm
    ),
    "quantized": RealKernel("mlx-tensors", QUANTIZED, lambda: quantized_gemm(77)),
    "quantized-uneven": RealKernel("mlx-tensors", QUANTIZED, lambda: quantized_gemm(37)),
    "attention-mlx": RealKernel(
        "mlx-tensors",
        "steel_attention_float16_bq64_bk32_bd64_bv64_wm4_wn1_maskfloat16",
        lambda: causal_attention(True),
    ),
    "attention-apple10": RealKernel(
        "torch", PREFILL.format("a10"), lambda: causal_attention(False)
    ),
    "attention-apple9": RealKernel(
        "torch", PREFILL.format("a9"), lambda: causal_attention(False), "apple9"
    ),
    "convolution": RealKernel(
        "torch",
        "conv3d_mpp_float_b32_w8_h8_s2_k333_s122_d111_cdyn_bias_ncdhw_ungrouped",
        convolution,
    ),
    "lu": RealKernel("torch", "gemmLU_64_64_4", lu_update),
}
