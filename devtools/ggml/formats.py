"""ggml's element types. A quantized one packs a run of weights and their scales into a block."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

Blocks: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]

_SCALE_STEP: Final = 2.0**-20
"""Scales are multiples of this, so kernels that divide one by 16 in half precision do so exactly.

Many of those quotients are denormal, as they are in real models, and so are Q6_K's own scales.
"""


@dataclass(frozen=True)
class Format:
    name: str
    """As it stands in the names of kernels."""
    block: np.dtype[Any]
    block_length: int = 1
    """The weights in a block."""
    unpack: Callable[[Blocks], Floats] | None = None
    """From n blocks to their weights, a row for each. None unless the format is quantized."""
    spread: float = 1
    """About the standard deviation of the weights of random blocks, in units of their scale `d`."""

    @property
    def is_quantized(self) -> bool:
        return self.unpack is not None

    def decode(self, blocks: Blocks) -> Floats:
        """The numbers in an array whose last axis runs along the blocks of a row."""
        if self.unpack is None:
            return blocks.astype(np.float64)
        return self.unpack(blocks.reshape(-1)).reshape(*blocks.shape[:-1], -1)


def _column(values: Blocks) -> Floats:
    return values.astype(np.float64)[:, None]


def _bit_fields(packed: Blocks, width: int, run: int) -> Floats:
    """Splits each byte into fields of `width` bits.

    Each `run` bytes give all their lowest fields first, then the next higher ones.
    """
    runs = packed.reshape(len(packed), -1, 1, run)
    fields = runs >> np.arange(0, 8, width)[:, None] & (1 << width) - 1
    return np.asarray(fields, np.float64).reshape(len(packed), -1)


def _unpack_q4_0(blocks: Blocks) -> Floats:
    return _column(blocks["d"]) * (_bit_fields(blocks["qs"], 4, run=16) - 8)


def _unpack_q8_0(blocks: Blocks) -> Floats:
    return _column(blocks["d"]) * blocks["qs"].astype(np.float64)


def _unpack_q4_k(blocks: Blocks) -> Floats:
    """Each 32 weights have a scale and a minimum of 6 bits, which fill 12 bytes in all.

    The first four of each kind have a byte to themselves. The last four take their top 2 bits from
    those bytes, and their other 4 from the last four bytes.
    """
    first, second, last = np.split(blocks["scales"], 3, axis=1)
    scales = np.hstack([first & 63, first >> 6 << 4 | last & 15]).repeat(32, axis=1)
    minima = np.hstack([second & 63, second >> 6 << 4 | last >> 4]).repeat(32, axis=1)
    steps = _bit_fields(blocks["qs"], 4, run=32)
    return np.asarray(_column(blocks["d"]) * scales * steps - _column(blocks["dmin"]) * minima)


def _unpack_q6_k(blocks: Blocks) -> Floats:
    """A weight's low 4 bits and high 2 bits lie apart. Each 16 weights have a scale."""
    steps = _bit_fields(blocks["ql"], 4, run=64) + 16 * _bit_fields(blocks["qh"], 2, run=32)
    scales = blocks["scales"].astype(np.float64).repeat(16, axis=1)
    return np.asarray(_column(blocks["d"]) * scales * (steps - 32))


F32: Final = Format("f32", np.dtype("f4"))
F16: Final = Format("f16", np.dtype("f2"))
I32: Final = Format("i32", np.dtype("i4"))
Q4_0: Final = Format("q4_0", np.dtype([("d", "f2"), ("qs", "u1", 16)]), 32, _unpack_q4_0, 4.6)
Q8_0: Final = Format("q8_0", np.dtype([("d", "f2"), ("qs", "i1", 32)]), 32, _unpack_q8_0, 74)
Q4_K: Final = Format(
    "q4_K",
    np.dtype([("d", "f2"), ("dmin", "f2"), ("scales", "u1", 12), ("qs", "u1", 128)]),
    256,
    _unpack_q4_k,
    260,
)
Q6_K: Final = Format(
    "q6_K",
    np.dtype([("ql", "u1", 128), ("qh", "u1", 64), ("scales", "i1", 16), ("d", "f2")]),
    256,
    _unpack_q6_k,
    1370,
)


@dataclass(frozen=True)
class QuantizedMatrix:
    format: Format
    blocks: Blocks
    """A row of blocks for each row of weights."""

    @classmethod
    def random(
        cls, format: Format, rows: int, columns: int, generator: np.random.Generator
    ) -> QuantizedMatrix:
        """Random bits under scales that make a product about as large as its input."""
        shape = rows, columns // format.block_length
        bits = generator.integers(0, 256, (*shape, format.block.itemsize), np.uint8)
        blocks = bits.view(format.block).reshape(shape)
        scales = generator.uniform(0.5, 1.5, shape) / (format.spread * np.sqrt(columns))
        blocks["d"] = np.round(scales / _SCALE_STEP) * _SCALE_STEP
        if "dmin" in (format.block.names or ()):
            blocks["dmin"] = 7.5 * blocks["d"]  # The mean step, so that weights centre on zero.
        return cls(format, blocks)

    def decode(self) -> Floats:
        return self.format.decode(self.blocks)
