"""What a launch must leave in memory, or why the reference cannot say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from m2v_gates.reference.launch import Launch
from m2v_gates.reference.scalars import DTYPES, Bytes, Doubles, Int64s, Mask, decode


class Reason(StrEnum):
    """Why there is no verdict. docs/reference.md explains each."""

    OutOfBounds = "out of bounds"
    Undefined = "undefined behaviour"
    Race = "race"
    Unstable = "unstable output"
    Trivial = "trivial output"
    Timeout = "timeout"
    Limit = "over a device limit"
    Unsupported = "not supported by the reference"
    Crashed = "reference crashed"


class Trait(StrEnum):
    """A kind of operation by which the threads of a kernel cooperate."""

    Barrier = "barrier"
    Simdgroup = "simdgroup"
    Matrix = "matrix"
    Atomic = "atomic"
    Tensor = "tensor"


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
    offsets: Int64s
    """Where each element starts, in bytes."""
    tolerance: Doubles
    """The absolute error that each may have. Zero asks for the same bits, except that any NaN
    stands for any other."""

    @property
    def indices(self) -> Int64s:
        """The byte indices, a row for each element."""
        return self.offsets[:, None] + np.arange(DTYPES[self.element].itemsize)

    def values(self, data: Bytes) -> Doubles:
        """These elements of a buffer, as doubles."""
        with np.errstate(invalid="ignore"):
            values = decode(self.element, data[self.indices].reshape(-1)).astype(np.float64)
            return values * 1.0  # Makes a signalling NaN quiet, so that NumPy does not warn of it.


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
    """The type in which messages show the bytes that are not floats."""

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
    """What one launch must compute."""

    launch: Launch
    outputs: Mapping[int, Output]
    """Every buffer of the launch, written or not."""
    blocks: Mask
    """For each AIR block that the entry point can reach, whether it ran."""
    extremes: frozenset[int]
    """The bits of the least and the greatest checked element of each buffer that changed. Output
    with fewer than two of these is a constant, which a wrong module could give by chance."""
    varied: bool
    """Whether its output has several values, alone or with the other launches of its kernel."""
    is_extra: bool = field(default=False, kw_only=True)
    """The kernel has evidence without it, so it may be left out where it would cost much."""
    raced: frozenset[int] = field(default=frozenset(), kw_only=True)
    """The buffers that had a racy read, whose value reached no output in any run."""
    steps: int = field(default=0, kw_only=True)
    """How many blocks ran, in all threads together."""

    @property
    def races_in_shared_buffer(self) -> bool:
        """Whether `raced` has a buffer that is shared. No host would bind it so, and the value may
        have been lost only by chance, as in a minimum."""
        return any(self.launch.locate(slot)[0] in self.raced for slot in self.launch.aliases)


@dataclass(frozen=True)
class Evidence:
    """The conclusive launches of one kernel. Between them, they give varied output."""

    results: tuple[LaunchResult, ...]
    family: str
    """The recipe that made the launches, `automatic`, or `sidecar`."""
    traits: frozenset[Trait] = frozenset()
    recipe_failures: tuple[str, ...] = ()
    """For each of the corpus's own recipes that fitted and found no launch, why."""

    @property
    def coverage(self) -> float:
        """The share of AIR blocks that ran in any launch."""
        return float(np.any([result.blocks for result in self.results], axis=0).mean())
