"""Sizes, strides and contents for tensors whose element type the signature does not tell."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.inputs.recipes.interface import (
    BufferArgument,
    DataStyle,
    PlanValue,
    PlanValues,
    Search,
)

Numbers: TypeAlias = NDArray[Any]

_WORDS: Final = 4093
"""How many random words there are before they repeat. A prime, so rows differ."""
_ALIGNMENT: Final = 16
"""Of each row, since kernels load vectors from it."""


def tensor(source: int | str, *sizes: int, gap: int = 0, element: int = 4) -> PlanValues:
    """The sizes `ne` and the strides `nb`, in bytes, of a numbered source, or for "" of the result.

    `element` is the bytes of one: by default a float's, which are enough for any type. `gap` more
    bytes, a multiple of 16, follow each row, each matrix and each batch.
    """
    values: PlanValues = {}
    stride = element
    for axis, size in enumerate((*sizes, 1, 1, 1)[:4]):
        values |= {f"ne{source}{axis}": size, f"nb{source}{axis}": stride}
        stride = -(-stride * size // _ALIGNMENT) * _ALIGNMENT + gap
    return values


def _halves(high_bytes: Sequence[int], seed: int) -> Numbers:
    """Random words, each of two halves that have either sign and one of these high bytes."""
    generator = np.random.default_rng(seed)
    high = generator.choice(high_bytes, 2 * _WORDS) | generator.choice((0, 0x80), 2 * _WORDS)
    return np.asarray(high << 8 | generator.integers(0, 256, 2 * _WORDS), np.uint16)


def any_floats(seed: int) -> Numbers:
    """Data of moderate size however it is read: halves from 1 to 2.5, and floats from 2⁻⁷ to 8.

    It is also an array of blocks of any quantized type, since their scales are halves at even
    offsets, and all their other bits are free.
    """
    return _halves(range(0x3C, 0x41), seed)


WIDE_SCALES: Final = _halves(range(0x28, 0x48), 1)
"""Quantized blocks with scales from 2⁻⁵ to 8, so that their other bits vary more freely."""
TINY_SCALES: Final = _halves(range(0x10), 2)
"""Quantized blocks with scales as small as those of real models. A quarter are denormal."""


def contents(search: Search, **data: Numbers) -> PlanValues:
    """Values that give each named buffer the bytes of an array, if it is declared without a type.

    A buffer of floats gets random floats.
    """
    buffers = search.buffers

    def value(buffer: BufferArgument, array: Numbers) -> PlanValue:
        return DataStyle.Plain if buffer.holds_floats else array.view(buffer.dtype)

    return {name: value(buffers[name], array) for name, array in data.items() if name in buffers}
