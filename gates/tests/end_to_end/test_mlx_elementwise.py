"""Real kernels without simdgroup operations give NumPy's results, in `primary` and in `raw`."""

from typing import NamedTuple

import numpy as np
import pytest
from numpy import float16, float32, int8, int16, int32, int64, uint8, uint16, uint32, uint64

COUNT = 37
"""Odd, so that narrow results end inside a word."""
UNTOUCHED = 3


class Case(NamedTuple):
    inputs: dict
    slot: int
    expected: np.ndarray
    threads: tuple
    local_size: tuple | None = None
    rtol: float = 0


def draw(dtype, shape=COUNT, seed=0):
    generator = np.random.default_rng(seed)
    if np.issubdtype(dtype, np.integer):
        limits = np.iinfo(dtype)
        return generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return generator.normal(0, 3, shape).astype(dtype)


def to_bfloat(values):
    """The bits of the nearer of each value's two neighbours; of the even one at a tie."""
    low = values.view(uint32) >> 16
    below, above = (np.abs(from_bfloat(n).astype(float) - values) for n in (low, low + 1))
    return (low + ((above < below) | ((above == below) & (low % 2 == 1)))).astype(uint16)


def from_bfloat(bits):
    return (bits.astype(uint32) << 16).view(float32)


def flat(function, *inputs, each=1, rtol=0):
    """The inputs, the output, then the count. A thread does `each` elements."""
    expected, slot = function(*inputs), len(inputs)
    buffers = {**dict(enumerate(inputs)), slot + 1: uint32([len(expected)])}
    return Case(buffers, slot, expected, (-(-len(expected) // each),), rtol=rtol)


def binary(function, dtype):
    return flat(function, draw(dtype), draw(dtype, seed=1))


def division(function, dtype):
    divisors = draw(dtype, seed=1) >> (np.arange(COUNT) * 60 // COUNT).astype(dtype) | dtype(2)
    return flat(function, draw(dtype), divisors)


def truncated_quotient(a, b):
    return (a - np.fmod(a, b)) // b


def bfloat_binary(function):
    a, b = (to_bfloat(draw(float32, seed=seed)) for seed in (0, 1))
    return flat(lambda a, b: to_bfloat(function(from_bfloat(a), from_bfloat(b))), a, b)


def strided(dtype, shape, strides, seed=0):
    memory = draw(dtype, 400, seed)
    view = np.lib.stride_tricks.as_strided(memory, shape, [n * memory.itemsize for n in strides])
    return memory, view, int64(strides)


def general(function, dtype, shape, a_strides, b_strides):
    a, a_view, a_strides = strided(dtype, shape, a_strides)
    b, b_view, b_strides = strided(dtype, shape, b_strides, 1)
    expected = function(a_view, b_view)
    if len(shape) < 4:
        return Case({0: a, 1: b, 3: a_strides, 4: b_strides}, 2, expected, shape[::-1])
    inputs = {0: a, 1: b, 3: int32(shape), 4: a_strides, 5: b_strides, 6: int32([len(shape)])}
    return Case(inputs, 2, expected, (-(-shape[3] // 2), shape[2], shape[0] * shape[1]))


def general_copy():
    source, view, strides = strided(uint8, (2, 3, 3, 5), (1, 70, 2, 11))
    inputs = {0: source, 2: int32(view.shape), 3: strides, 5: int32([4])}
    return Case(inputs, 1, view.astype(float16), (3, 3, 6))


def general_negative():
    source, view, strides = strided(int64, (3, 4, 5), (2, 50, 7))
    return Case({0: source, 2: int32(view.shape), 3: strides, 4: int32([3])}, 1, -view, (5, 4, 3))


def sort(function, dtype, size=101):
    rows = np.random.default_rng(0).permutation(np.arange(-size, size)).reshape(2, size)
    sizes = {slot: int32([n]) for slot, n in enumerate((size, 1, 1, size, size), 2)}
    return Case({0: rows.astype(dtype), **sizes}, 1, function(rows), (32, 2), (32,))


def search():
    haystack, needles = np.sort(draw(int16, 50)), draw(int16, seed=1)
    inputs = {0: haystack, 1: needles, 3: uint32([50]), 4: int64([1])}
    return Case(inputs, 2, np.searchsorted(haystack, needles).astype(uint32), (COUNT,))


def dequantize():
    packed, scales, biases = draw(uint8, 32), float32([0.5, -2]), float32([1, 0.25])
    levels = np.stack([packed & 15, packed >> 4], axis=1).reshape(2, 32)
    expected = levels * scales[:, None] + biases[:, None]
    return Case({0: packed, 1: scales, 2: biases}, 3, expected, (32,))


TIES = (np.arange(0x3F80, 0x3F88, dtype=uint32) << 16 | 0x8000).view(float32)
COMPLEX = draw(int8, 2 * COUNT).astype(float32).view(np.complex64)

CASES = {
    "vv_Addint8": binary(np.add, int8),
    "vv_Multiplyuint8": binary(np.multiply, uint8),
    "vv_Subtractuint16": binary(np.subtract, uint16),
    "vv_BitwiseXorint32": binary(np.bitwise_xor, int32),
    "vv_Multiplyint64": binary(np.multiply, int64),
    "vv_Minimumfloat16": binary(np.minimum, float16),
    "vv_Dividefloat32": binary(np.divide, float32),
    "vv_GreaterEqualuint64": binary(np.greater_equal, uint64),
    "vv_Multiplycomplex64": flat(np.multiply, COMPLEX, COMPLEX[::-1].copy()),
    "vv_Powerint32": flat(np.power, draw(int32), np.arange(COUNT, dtype=int32)),
    "vv_Divideint64": division(truncated_quotient, int64),
    "vv_Divideuint64": division(np.floor_divide, uint64),
    "vv_Remainderint64": division(np.remainder, int64),
    "vv_Addbfloat16": bfloat_binary(np.add),
    "vv_Multiplybfloat16": bfloat_binary(np.multiply),
    "sv_Lessfloat32": flat(np.less, float32([0.5]), draw(float32)),
    "vs_LeftShiftuint16": flat(np.left_shift, draw(uint16), uint16([5])),
    "v_Selectuint8": flat(np.where, draw(int8) > 0, draw(uint8, seed=1), draw(uint8, seed=2)),
    "v_Absint16int16": flat(np.abs, draw(int16)),
    "v_Floorfloat16float16": flat(np.floor, draw(float16)),
    "v_Sqrtfloat32float32": flat(np.sqrt, np.abs(draw(float32))),
    "v_Expfloat32float32": flat(np.exp, draw(float32), rtol=1e-6),
    "v_copyfloat32bfloat16": flat(to_bfloat, np.concatenate([TIES, draw(float32)])),
    "vn_copybfloat16float32": flat(from_bfloat, to_bfloat(draw(float32)), each=2),
    "v_copyint64float32": flat(float32, draw(int64)),
    "v_copyfloat16int8": flat(int8, draw(float16)),
    "g2_Subtractint16": general(np.subtract, int16, (5, 7), (1, 9), (3, 0)),
    "g3_Multiplyfloat16": general(np.multiply, float16, (3, 4, 5), (50, 1, 8), (0, 11, 2)),
    "gn2_Maximumint32": general(np.maximum, int32, (2, 3, 2, 5), (1, 60, 3, 9), (7, 0, 100, 1)),
    "gn2_copyuint8float16": general_copy(),
    "gn1_Negativeint64int64": general_negative(),
    "arangeint8": Case({0: int8([-50]), 1: int8([3])}, 2, int8(range(-50, 55, 3)), (35,)),
    "c_block_sort_float32_float32_bn32_tn4": sort(lambda x: float32(np.sort(x)), float32),
    "c_block_sort_int8_int8_bn32_tn4": sort(lambda x: int8(np.sort(x)), int8),
    "carg_block_sort_int16_uint32_bn32_tn4": sort(lambda x: uint32(np.argsort(x)), int16),
    "searchsorted_int16_left": search(),
    "affine_dequantize_float_gs_32_b_4_hgs_0": dequantize(),
}


@pytest.mark.parametrize("tier", ["primary", "raw"])
@pytest.mark.parametrize("name", CASES)
def test_a_real_kernel_matches_numpy(mlx, translate, vulkan, name, tier):
    case = CASES[name]
    expected = case.expected.reshape(-1)
    before = np.full((expected.size + UNTOUCHED) * expected.itemsize, 0xA5, uint8)
    buffers = {**case.inputs, case.slot: before}
    module = translate(mlx(name), tier=tier)
    local_size = case.local_size or case.threads
    after = vulkan(module, buffers, threads=case.threads, local_size=local_size)[case.slot]
    actual = after[: expected.nbytes].view(expected.dtype)
    if case.rtol:
        np.testing.assert_allclose(actual, expected, case.rtol)
    else:
        np.testing.assert_array_equal(actual, expected)
    assert set(after[expected.nbytes :]) == {0xA5}
