"""Inputs for real kernels, and parts of what NumPy makes of them."""

import struct

import numpy as np
from numpy import float32


def normal(*shape, dtype=float32):
    return np.random.default_rng(shape).normal(0, 1, shape).astype(dtype)


def record(layout, *values):
    return np.frombuffer(struct.pack(f"<{layout}", *values), np.uint8)


def softmax_of(x):
    powers = np.exp(x.astype(float) - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def quantized(rows, k):
    """The first three buffers of a matrix of 4-bit levels in groups of 64, and that matrix."""
    levels = np.random.default_rng(rows).integers(0, 16, (rows, k))
    scales, biases = normal(2, rows, k // 64) / 8
    packed = (levels[:, ::2] | levels[:, 1::2] << 4).astype(np.uint8)
    matrix = levels * scales.astype(float).repeat(64, 1) + biases.repeat(64, 1)
    return {0: packed, 1: scales, 2: biases}, matrix


def no_batches(first):
    return dict.fromkeys(range(first, first + 8), np.zeros(2, np.int64))
