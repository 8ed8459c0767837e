"""Each operation in double precision, with a bound on the error of a kernel that is right.

A bound counts the roundings on the way to an element, each at a whole ulp, so it holds for any
order of summation and for rounding toward zero. Arrays have four axes, in NumPy's order.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Final

import numpy as np

from devtools.ggml.formats import Floats

FLOAT_ULP: Final = 2.0**-23
HALF_ULP: Final = 2.0**-10
_HALF_DENORMAL: Final = 2.0**-24
_FLOAT_NORMAL: Final = 2.0**-126
"""A float below this may be flushed to zero."""
_SINE_ERROR: Final = 2.0**-11
"""The absolute error that Vulkan allows a sine or a cosine."""


@dataclass(frozen=True)
class Expected:
    values: Floats
    bound: Floats

    def share_of_bound(self, actual: Floats) -> float:
        """The greatest error of an element over its bound: at most 1 if all are right."""
        errors = np.abs(actual - self.values.reshape(actual.shape))
        shares = errors / (self.bound.reshape(actual.shape) + _FLOAT_NORMAL)
        return float(np.where(np.isnan(shares), np.inf, shares).max())


def _within(values: Floats, ulps: float | Floats) -> Expected:
    return Expected(values, ulps * FLOAT_ULP * np.abs(values))


def _exp_ulps(x: Floats) -> Floats:
    """What Vulkan allows an exponential."""
    return np.asarray(3 + 2 * np.abs(x))


def get_rows(table: Floats, indices: Floats) -> Expected:
    """A weight may be the difference of two rounded products, as large as any in its row."""
    rows = table[0, 0][indices.astype(int).reshape(-1)]
    largest = np.abs(rows).max(axis=-1, keepdims=True)
    return Expected(rows, np.broadcast_to(4 * FLOAT_ULP * largest, rows.shape))


def rms_norm(x: Floats, eps: float) -> Expected:
    """The root halves the error of the sum, and it and the divisions add a few ulps."""
    return _within(x / np.sqrt((x * x).mean(axis=-1, keepdims=True) + eps), x.shape[-1] / 2 + 12)


def add(a: Floats, b: Floats) -> Expected:
    return _within(a + b, 1)


def mul(a: Floats, b: Floats) -> Expected:
    return _within(a * b, 1)


def silu(x: Floats) -> Expected:
    return _within(x / (1 + np.exp(-x)), _exp_ulps(x) + 4)


def copy(x: Floats, *, to_halves: bool) -> Expected:
    """Metal rounds to the nearest half, so there is one right result."""
    return _within(x.astype(np.float16).astype(np.float64) if to_halves else x, 0)


def rope(x: Floats, positions: Floats, factors: Floats | None, base: float) -> Expected:
    """Turns each pair of neighbours by an angle of its own.

    The angle's error is that of a power, which is an exponential of a logarithm of 3 ulps.
    """
    exponents = np.log(base) * np.arange(0, x.shape[-1], 2) / x.shape[-1]
    angles = positions.reshape(-1, 1, 1) * np.exp(-exponents) / (1 if factors is None else factors)
    turned = (x[..., ::2] + 1j * x[..., 1::2]) * np.exp(1j * angles)
    angle_errors = angles * FLOAT_ULP * (_exp_ulps(exponents) + 8 * exponents + 4)
    bound = np.abs(turned) * (angle_errors + np.sqrt(2) * (_SINE_ERROR + 3 * FLOAT_ULP))
    return Expected(np.ascontiguousarray(turned).view(np.float64), bound.repeat(2, axis=-1))


def _softmax(scores: Floats, mask: Floats | None) -> Floats:
    """A mask has a row for each query, and then padding."""
    if mask is not None:
        scores = scores + mask[..., : scores.shape[-2], :]
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def soft_max(x: Floats, mask: Floats | None, scale: float) -> Expected:
    """The error of the worst exponential, once above the line and once below, and of the sum."""
    span = 2 * np.abs(scale * x).max(axis=-1, keepdims=True)
    return _within(_softmax(scale * x, mask), 2 * (_exp_ulps(span) + 2 * span) + x.shape[-1] + 3)


def _for_heads(shared: Floats, heads: int) -> Floats:
    """Repeats each matrix for the neighbouring heads that share it."""
    return shared.repeat(heads // shared.shape[1], axis=1)


def mul_mat(a: Floats, b: Floats, *, rounds_to_halves: bool) -> Expected:
    """Each term passes through at most as many roundings as there are terms."""
    columns = _for_heads(a, b.shape[1]).swapaxes(2, 3)
    errors = a.shape[-1] * FLOAT_ULP * np.abs(columns)
    if rounds_to_halves:
        errors += HALF_ULP * np.abs(columns) + _HALF_DENORMAL
    return Expected(b @ columns, np.abs(b) @ errors)


def flash_attention(q: Floats, k: Floats, v: Floats, mask: Floats | None, scale: float) -> Expected:
    """The kernels keep the queries, the products of a score and the running result in halves.

    An error of e in each score changes each weight by a share of at most 2e. The running result is
    rounded at most twice for each 8 keys, and a few times more when simdgroups add theirs up.
    """
    keys, values = _for_heads(k, q.shape[1]).swapaxes(2, 3), _for_heads(v, q.shape[1])
    weights = _softmax(scale * q @ keys, mask)
    score_errors = 2 * HALF_ULP * scale * (np.abs(q) @ np.abs(keys)).max(axis=-1, keepdims=True)
    share = 2 * score_errors + (k.shape[-2] / 4 + 8) * HALF_ULP
    bound = share * (weights @ np.abs(values))
    return Expected((weights @ values).swapaxes(1, 2), bound.swapaxes(1, 2))
