"""Seeded contents for buffers."""

from __future__ import annotations

from enum import StrEnum
from typing import Final

import numpy as np

from m2v_gates.reference.scalars import FLOATS, Bytes, encode, integer_dtype, is_unsigned


class DataStyle(StrEnum):
    """A distribution of random elements."""

    Plain = "plain"
    """Floats within 2 of zero, integers within 100."""
    Edges = "edges"
    """A third are limits, zeros, halves, infinities or NaN; the rest span many magnitudes."""
    Small = "small"
    """Floats near one, and integers from 1 to 7, which are safe to divide by and to shift by."""
    Bits = "bits"
    """Integers over their whole range; floats as in `Plain`."""
    Coarse = "coarse"
    """Quarters within 2, or integers within 8, with many zeros. Sums of products are exact."""
    Odd = "odd"
    """Odd integers, and floats near 1 or -1. Long products of them do not become zero."""
    Dense = "dense"
    """As `Small`, but one in a hundred is zero."""
    Sparse = "sparse"
    """As `Small`, but all but one in a hundred are zero."""
    Aligned = "aligned"
    """As `Small`, but integers are 16 times as large, so that they can be offsets in bytes."""
    Tiny = "tiny"
    """Floats that are denormals as halves; integers as in `Plain`."""


_FLOAT_EDGES: Final = (
    *(0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, 3.0, -3.0),
    *(np.inf, -np.inf, np.nan, np.nan, 255.5, -129.0, 65504.0, 3e9, -3e9, 2e19, 1e-4, 1e-20, 1e38),
)


def random_values(
    element: str, style: DataStyle, count: int, generator: np.random.Generator
) -> Bytes:
    """The bytes of `count` random elements."""
    if style in (DataStyle.Dense, DataStyle.Sparse):
        rare = generator.random(count) < 0.01
        data = random_values(
            "u8" if element == "bool" else element, DataStyle.Small, count, generator
        )
        rows = np.minimum(data, 1) if element == "bool" else data
        return np.where((rare == (style == DataStyle.Sparse)).repeat(len(rows) // count), rows, 0)
    if element == "bool":
        return encode(element, generator.random(count) < (0.9 if style == DataStyle.Small else 0.6))
    if style == DataStyle.Coarse:
        steps = generator.integers(-8, 9, count) * (generator.random(count) < 0.8)
        signed = steps / 4 if element in FLOATS else steps
        return encode(element, np.abs(steps) if is_unsigned(element) else signed)
    if element in FLOATS:
        values = generator.uniform(-2, 2, count)
        if style in (DataStyle.Small, DataStyle.Odd, DataStyle.Aligned):
            values = 1.1**values * (
                generator.choice((-1, 1), count) if style == DataStyle.Odd else 1
            )
        elif style == DataStyle.Tiny:
            values *= 2.0 ** (FLOATS["f16"][1] - 1)
        elif style == DataStyle.Edges:
            values *= 2.0 ** generator.integers(-3, 6, count)
            edges = generator.choice(_FLOAT_EDGES, count)
            values = np.where(generator.random(count) < 1 / 3, edges, values)
        return encode(element, values)
    if style == DataStyle.Aligned:
        return encode(element, 16 * generator.integers(1, 8, count))
    dtype = integer_dtype(element)
    limits = np.iinfo(dtype)
    plain = max(limits.min, -100), 100
    ranges = {DataStyle.Plain: plain, DataStyle.Tiny: plain, DataStyle.Small: (1, 7)}
    low, high = ranges.get(style, (limits.min, limits.max))
    integers = generator.integers(low, high, count, dtype, endpoint=True)
    if style == DataStyle.Edges:
        integers >>= generator.integers(0, limits.bits, count, dtype) * (integers & 1)
        ends = np.array(
            [0, 1, 2, low, low + 1, high, high - 1, -1 if low else high // 2 + 1], dtype
        )
        integers = np.where(
            generator.random(count) < 1 / 3, generator.choice(ends, count), integers
        )
    return encode(element, integers | 1 if style == DataStyle.Odd else integers)
