"""ggml's tensors: views of four axes into a few large buffers.

Axes are in ggml's order, so the first runs along a row. NumPy's order is the reverse.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from devtools.ggml.formats import Blocks, Floats, Format

Bytes: TypeAlias = NDArray[np.uint8]

ALIGNMENT: Final = 256
"""Of a tensor in its buffer: the most that a Vulkan device may ask of a descriptor's offset."""
_UNWRITTEN: Final = 0xFF
"""Fills new memory. It is NaN as a half and as a float, so a result that is left out shows."""


class Buffer:
    """One Metal buffer, which grows as tensors are placed in it."""

    def __init__(self) -> None:
        self.data: Bytes = np.zeros(0, np.uint8)

    def allocate(self, format: Format, *ne: int) -> Tensor:
        """A new contiguous tensor."""
        offset = len(self.data) + -len(self.data) % ALIGNMENT
        tensor = Tensor(self, offset, format, *_contiguous(format, ne))
        end = offset + tensor.nb[3] * tensor.ne[3]
        self.data = np.pad(self.data, (0, end - len(self.data)), constant_values=_UNWRITTEN)
        return tensor

    def upload(self, format: Format, array: Blocks) -> Tensor:
        """A new tensor with the elements, or the blocks, of an array."""
        row, *others = reversed(array.shape)
        tensor = self.allocate(format, row * format.block_length, *others)
        tensor.within(self.data)[...] = array
        return tensor


@dataclass(frozen=True)
class Tensor:
    buffer: Buffer
    offset: int
    """In bytes."""
    format: Format
    ne: tuple[int, ...]
    """The number of elements along each axis."""
    nb: tuple[int, ...]
    """The bytes from one element to the next along each axis; along the first, between blocks."""

    @property
    def size(self) -> int:
        return math.prod(self.ne)

    @property
    def rows(self) -> int:
        return math.prod(self.ne[1:])

    def within(self, data: Bytes) -> Blocks:
        """Its elements or blocks, as a view of the contents of its buffer or of a copy of them."""
        shape = *self.ne[:0:-1], self.ne[0] // self.format.block_length
        return np.ndarray(shape, self.format.block, data, self.offset, self.nb[::-1])

    def read(self) -> Floats:
        """A copy of its numbers."""
        return self.format.decode(self.within(self.buffer.data))

    def reshape(self, *ne: int) -> Tensor:
        """Another shape of a contiguous tensor."""
        assert self.nb == _contiguous(self.format, self.ne)[1] and math.prod(ne) == self.size
        return Tensor(self.buffer, self.offset, self.format, *_contiguous(self.format, ne))

    def swap(self, a: int, b: int) -> Tensor:
        """A view in which two axes have changed places."""
        order = [{a: b, b: a}.get(axis, axis) for axis in range(4)]
        return replace(
            self, ne=tuple(self.ne[n] for n in order), nb=tuple(self.nb[n] for n in order)
        )

    def narrow(self, axis: int, start: int, count: int) -> Tensor:
        """A view of `count` elements along one axis."""
        ne = *self.ne[:axis], count, *self.ne[axis + 1 :]
        return replace(self, offset=self.offset + start * self.nb[axis], ne=ne)


def _contiguous(format: Format, ne: tuple[int, ...]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The sizes filled up to four axes, and the strides that leave no gaps."""
    ne = (*ne, 1, 1, 1)[:4]
    counts = ne[0] // format.block_length, ne[1], ne[2]
    return ne, tuple(accumulate(counts, mul, initial=format.block.itemsize))
