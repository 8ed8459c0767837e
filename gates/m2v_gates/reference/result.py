"""What a launch must leave in memory, or why the reference cannot say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.launch import Launch
from m2v_gates.reference.scalars import DTYPES, Bytes, Mask, decode


class Reason(StrEnum):
    OutOfBounds = "out of bounds"
    Undefined = "undefined behaviour"
    Race = "race"
    Unstable = "unstable output"
    Trivial = "trivial output"
    Timeout = "timeout"
    Limit = "over a device limit"
    Unsupported = "not supported by the reference"
    Crashed = "reference crashed"


class Inconclusive(Exception):
    """The reference has no answer."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"


@dataclass(frozen=True, eq=False)
class Floats:
    """The written elements of one float type in a buffer."""

    element: str
    offsets: NDArray[np.int64]
    tolerance: NDArray[np.float64]
    """Absolute. Zero asks for the same bits, but any NaN stands for any other."""

    @property
    def indices(self) -> NDArray[np.int64]:
        """The byte indices, a row for each element."""
        return self.offsets[:, None] + np.arange(DTYPES[self.element].itemsize)

    def values(self, data: Bytes) -> NDArray[np.float64]:
        with np.errstate(invalid="ignore"):
            return decode(self.element, data[self.indices].reshape(-1)).astype(np.float64)


@dataclass(frozen=True, eq=False)
class Output:
    """A buffer after a launch. Bytes outside `floats` and `unstable` compare exactly."""

    data: Bytes
    written: Mask
    """For each byte, whether the kernel stored to it."""
    unstable: Mask
    """For each byte, whether it has no one right value: an address, or a result that flips
    within the error that Metal allows."""
    floats: tuple[Floats, ...] = ()
    element: str = "u8"
    """How best to show the other bytes."""

    def wrong(self, actual: Bytes) -> Mask:
        """For each byte of `actual`, whether it is part of a value that Metal could not give."""
        wrong: Mask = self.data != actual
        for floats in self.floats:
            want, got = floats.values(self.data), floats.values(actual)
            with np.errstate(invalid="ignore"):
                close = (floats.tolerance > 0) & (np.abs(want - got) <= floats.tolerance)
            wrong[floats.indices[close | (np.isnan(want) & np.isnan(got))]] = False
        return wrong & ~self.unstable


@dataclass(frozen=True, eq=False)
class LaunchResult:
    launch: Launch
    outputs: Mapping[int, Output]
    """Every buffer of the launch, written or not."""
    blocks: Mask
    """For each AIR block that the entry point can reach, whether it ran."""
    extremes: frozenset[int]
    """The bits of the least and the greatest checked element of each buffer that changed."""
    varied: bool
    """Whether its output has several values, alone or with the other launches of its kernel."""
    textures: Mapping[int, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Evidence:
    """The conclusive launches of one kernel. Between them, they give varied output."""

    results: tuple[LaunchResult, ...]
    family: str
    """The recipe that made the launches, `automatic`, or `sidecar`."""
    traits: frozenset[str] = frozenset()
    """Of `barrier`, `simdgroup`, `matrix` and `atomic`: what the kernel uses."""

    @property
    def coverage(self) -> float:
        """The share of AIR blocks that ran in any launch."""
        return float(np.any([result.blocks for result in self.results], axis=0).mean())
