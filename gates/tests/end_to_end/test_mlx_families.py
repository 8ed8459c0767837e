"""Real simdgroup kernels give NumPy's results, on Vulkan and in the reference.

The execution gate holds those two to each other, and they could share a wrong belief about AIR.
"""

from typing import NamedTuple

import numpy as np
import pytest
from numpy import float32, int32, uint32, uint64

from gates.tests.end_to_end.arrays import no_batches, normal, quantized, record, softmax_of


class Case(NamedTuple):
    inputs: dict
    slot: int
    expected: np.ndarray
    groups: tuple
    local_size: tuple
    constants: tuple = ()


def integers(*shape):
    return np.random.default_rng(shape).integers(-1000, 1000, shape, int32)


def softmax():
    x = normal(2, 203)
    return Case({0: x, 2: int32([203])}, 1, softmax_of(x), (2, 1, 1), (64, 1, 1))


def rms_norm():
    x, weights = normal(2, 203), normal(203)
    expected = weights * x / np.sqrt(np.mean(x.astype(float) ** 2, 1, keepdims=True) + 0.01)
    inputs = {0: x, 1: weights, 3: float32([0.01]), 4: uint32([203]), 5: uint32([1])}
    return Case(inputs, 2, expected, (2, 1, 1), (64, 1, 1))


def layer_norm():
    x, (weights, biases) = normal(3, 301), normal(2, 301)
    centred = x - x.mean(1, float, keepdims=True)
    expected = weights * centred / np.sqrt(centred.var(1, keepdims=True) + 0.01) + biases
    sizes = {5: uint32([301]), 6: uint32([1]), 7: uint32([1])}
    inputs = {0: x, 1: weights, 2: biases, 4: float32([0.01]), **sizes}
    return Case(inputs, 3, expected, (3, 1, 1), (64, 1, 1))


def scan():
    x = integers(2, 601)
    return Case({0: x, 2: uint64([601])}, 1, x.cumsum(1, int32), (1, 2, 1), (64, 1, 1))


def total():
    x = integers(2, 601)
    inputs = {0: x, 2: uint64([x.size]), 3: uint64([601])}
    return Case(inputs, 1, x.sum(1, int32), (1, 2, 1), (64, 1, 1))


def gemm():
    m, n, k = 40, 70, 37
    a, b, c = normal(m, k), normal(k, n), normal(64, n)  # It reads C in whole tiles.
    params = record("8i3q3i4x", m, n, k, k, n, n, 2, 2, 0, 0, 0, 0, k // 16, 1)
    inputs = {0: a, 1: b, 2: c, 4: params, 5: record("2iq2f", n, 1, 0, 1.5, -0.5)}
    flags = {10: False, 100: True, 110: True, 200: False, 201: False, 202: False}
    return Case(inputs, 3, 1.5 * a.astype(float) @ b - 0.5 * c[:m], (2, 2, 1), (32, 2, 1), flags)


def quantized_gemv():
    (inputs, matrix), x = quantized(16, 512), normal(2, 512)
    inputs |= {3: x, 5: int32([512]), 6: int32([16]), **no_batches(7)}
    return Case(inputs, 4, x @ matrix.T, (2, 2, 1), (32, 2, 1))


def quantized_gemm():
    (inputs, matrix), x = quantized(37, 128), normal(35, 128)
    inputs |= {3: x, 5: int32([128]), 6: int32([37]), 7: int32([35]), **no_batches(8)}
    return Case(inputs, 4, x @ matrix.T, (2, 2, 1), (32, 2, 2))


def causal_attention():
    queries, keys = 37, 45
    q, (k, v) = normal(queries, 64), normal(2, keys, 64)
    hidden = np.arange(keys) > np.arange(queries)[:, None] + keys - queries
    expected = softmax_of(np.where(hidden, -np.inf, q.astype(float) @ k.T / 8)) @ v
    sizes = (1, 1, 64, queries, keys, 1, 1 / 8, 2, 2, 1, 1, 5, 13, keys - queries)
    inputs = {0: q, 1: k, 2: v, 4: record("6if7i12q", *sizes, *(0, 0, 64) * 4)}
    flags = {200: False, 201: False, 300: False, 301: True, 302: False, 303: False, 304: 0}
    return Case(inputs, 3, expected, (2, 1, 1), (32, 4, 1), flags)


CASES = {
    "block_softmax_float32": softmax,
    "rmsfloat32": rms_norm,
    "layer_normfloat32": layer_norm,
    "contig_scan_inclusive_sum_int32_int32": scan,
    "all_reduce_sumint32": total,
    "steel_gemm_fused_nn_float32_float32_bm32_bn64_bk16_wm1_wn2": gemm,
    "affine_qmv_fast_float_gs_64_b_4_hgs_0_batch_0_pr_0_r_4": quantized_gemv,
    "affine_qmm_t_float_gs_64_b_4_hgs_0_alN_0_batch_0_bm_32_bn_32": quantized_gemm,
    "steel_attention_float32_bq32_bk32_bd64_bv64_wm4_wn1_maskfloat32": causal_attention,
}


@pytest.mark.parametrize("where", ["vulkan", "reference"])
@pytest.mark.parametrize("name", CASES, ids=[make.__name__ for make in CASES.values()])
def test_a_real_kernel_matches_numpy(mlx, translate, vulkan, reference, name, where):
    case = CASES[name]()
    exact = case.expected.dtype == int32
    buffers = {
        **case.inputs,
        case.slot: np.full(case.expected.shape, 7, int32 if exact else float32),
    }
    threads = tuple(n * size for n, size in zip(case.groups, case.local_size, strict=True))
    if where == "vulkan":
        module = translate(mlx(name), constants=case.constants)
        after = vulkan(module, buffers, threads=threads, local_size=case.local_size)
    else:
        after = reference(mlx(name), buffers, threads, case.local_size, dict(case.constants))
    # Sums of up to 512 floats, in any order.
    margin = 0 if exact else 1e-5 * np.abs(case.expected).max()
    np.testing.assert_allclose(after[case.slot], case.expected, rtol=0, atol=margin)
