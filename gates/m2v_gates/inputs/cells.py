"""Places in a launch's buffers, named by position, and the values that a plan puts there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final, TypeAlias

import numpy as np

from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.scalars import DTYPES, Bytes, Int64s, Numbers, decode

BufferPath: TypeAlias = tuple[int, ...]
"""A slot, and then the offset of each pointer that is followed from there."""

POINTER: Final = "pointer"
"""The `Cell.element` of addresses. Each gets a buffer of its own."""


@dataclass(frozen=True)
class Cell:
    """One scalar in a buffer, or a table of them."""

    path: BufferPath
    start: int
    element: str
    step: int = 0
    """The bytes from one entry of a table to the next. 0 for a scalar."""
    count: int | None = 1
    """None for a table that runs to the buffer's end."""

    @property
    def size(self) -> int:
        return 8 if self.element == POINTER else DTYPES[self.element].itemsize

    def offsets(self, length: int) -> Int64s:
        """Where its entries start, in a buffer of this length."""
        starts = np.arange(self.start, length - self.size + 1, self.step or length + 1)
        return starts[: self.count]

    def read(self, data: Bytes, most: int) -> Numbers:
        offsets = self.offsets(min(len(data), self.start + most * max(self.step, self.size)))
        return decode(self.element, data[offsets[:, None] + np.arange(self.size)].reshape(-1))

    def write(self, data: Bytes, entries: Bytes) -> None:
        """Stores as many entries as `offsets` has."""
        rows = entries.reshape(-1, self.size)
        strides = (self.step or self.size, 1)
        np.lib.stride_tricks.as_strided(data[self.start :], rows.shape, strides)[:] = rows


@dataclass(frozen=True)
class Ramp:
    """`first`, `first + step`, and so on: entries that all differ, in ascending order."""

    first: int
    step: int


CellValue: TypeAlias = float | tuple[float, ...] | Ramp | DataStyle
"""Numbers repeat to fill a table."""


@dataclass(frozen=True)
class Learned:
    """What a plan has learned of its kernel by running it. See `learning/`."""

    layout: tuple[Cell, ...] = ()
    """Pointers and data that the metadata does not declare. Data gets the plan's style."""
    parameters: tuple[Cell, ...] = ()
    """The integers that are known to be parameters."""
    level: int | None = None
    """The value of each of those. None leaves them as they are guessed from their names."""
    values: Mapping[Cell, CellValue] = field(default_factory=dict)
    """Put in last, and in this order."""
    elements: Mapping[BufferPath, str] = field(default_factory=dict)
    """The type of what is stored to each buffer that declares none."""
    lengths: Mapping[BufferPath, int] = field(default_factory=dict)
    """The bytes of each buffer that had to grow."""
