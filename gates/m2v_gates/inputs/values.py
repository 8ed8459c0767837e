"""Seeded contents for buffers."""

from __future__ import annotations

from typing import Final

import numpy as np

from m2v_gates.reference.scalars import DTYPES, FLOATS, Bytes, encode

STYLES: Final = ("plain", "edges", "small", "bits")

_FLOAT_EDGES: Final = (
    *(0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 2.0, 3.0, -3.0),
    *(np.inf, -np.inf, np.nan, np.nan, 255.5, -129.0, 65504.0, 3e9, -3e9, 2e19, 1e-4, 1e-20, 1e38),
)


def random_values(element: str, style: str, count: int, generator: np.random.Generator) -> Bytes:
    """The bytes of `count` elements.

    plain: floats within 2 of zero, integers within 100.
    edges: a third are limits, zeros, halves, infinities or NaN; the rest span many magnitudes.
    small: floats near one, integers from 1 to 7, which are safe to divide by and to shift by.
    bits:  integers over their whole range; floats as in `plain`.
    """
    if element == "bool":
        return encode(element, generator.random(count) < (0.9 if style == "small" else 0.5))
    if element in FLOATS:
        values = generator.uniform(*((0.75, 1.3) if style == "small" else (-2, 2)), count)
        if style == "edges":
            values *= 2.0 ** generator.integers(-3, 6, count)
            edges = generator.choice(_FLOAT_EDGES, count)
            values = np.where(generator.random(count) < 1 / 3, edges, values)
        return encode(element, values)
    dtype = DTYPES[element]
    limits = np.iinfo(dtype)
    ranges = {"plain": (max(limits.min, -100), 100), "small": (1, 7)}
    low, high = ranges.get(style, (limits.min, limits.max))
    integers = generator.integers(low, high, count, dtype, endpoint=True)
    if style == "edges":
        integers >>= generator.integers(0, limits.bits, count, dtype) * (integers & 1)
        ends = np.array(
            [0, 1, 2, low, low + 1, high, high - 1, -1 if low else high // 2 + 1], dtype
        )
        integers = np.where(
            generator.random(count) < 1 / 3, generator.choice(ends, count), integers
        )
    return encode(element, integers)
