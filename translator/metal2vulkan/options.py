"""What a caller can choose."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeAlias

from metal2vulkan.errors import OptionError


class Stage(StrEnum):
    """The kind of an entry point."""

    Vertex = "vertex"
    Fragment = "fragment"
    Kernel = "kernel"


class Tier(StrEnum):
    """A memory model, in the order in which the cascade tries them."""

    Primary = "primary"
    Raw = "raw"
    RawThreadgroup = "raw-threadgroup"
    Psb = "psb"
    Bda = "bda"


class SimdMode(StrEnum):
    """How Metal's 32-lane simdgroups map to the device."""

    Native = "native"
    Cluster32 = "cluster32"
    Emulate = "emulate"


ConstantValue: TypeAlias = bool | int | float | bytes | tuple[bool | int | float, ...]
"""A function constant: a number, one number a lane, or its bytes as Metal lays them out."""


@dataclass(frozen=True)
class TransformOptions:
    """Options of one translation. Enumerations may be given as their strings."""

    kernel_local_size: tuple[int, int, int] = (64, 1, 1)
    """Default threadgroup size. Specialization constants 65536 to 65538 override it."""
    kernel_threads_per_grid: tuple[int, int, int] | None = None
    """A fixed value for `[[threads_per_grid]]`, in place of the size of the dispatch."""
    simd_cluster32: bool = False
    """Short for `simd="cluster32"`."""
    simd: SimdMode = SimdMode.Native
    tier: Tier | None = None
    """Force this tier instead of running the cascade."""
    constants: Mapping[int, ConstantValue] | Iterable[tuple[int, ConstantValue]] = ()
    """Function constants to bake, by index. The others stay specialization constants."""
    descriptor_set: int = 0
    excluded_features: Iterable[str] = ()
    """Vulkan features that the module must not need, as `required_features` spells them."""
    buffer_offsets: bool = False
    """Add entry n of a u32 table at binding 257 to every address in buffer n."""
    dispatch_threads: bool = False
    """Take the grid from push constants, for the dispatches that `plan_dispatches` gives."""
    validate: bool = True

    def __post_init__(self) -> None:
        # Normal forms, so that equal options compare and hash equal.
        def put(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        try:
            put("simd", SimdMode(self.simd))
            put("tier", None if self.tier is None else Tier(self.tier))
        except ValueError as error:
            raise OptionError("bad option", str(error)) from None
        if self.simd_cluster32:
            if self.simd is SimdMode.Emulate:
                raise OptionError("bad option", "simd_cluster32 contradicts simd=emulate")
            put("simd", SimdMode.Cluster32)
        put("kernel_local_size", _extent("kernel_local_size", self.kernel_local_size))
        if self.kernel_threads_per_grid is not None:
            grid = _extent("kernel_threads_per_grid", self.kernel_threads_per_grid)
            put("kernel_threads_per_grid", grid)
        if not 0 <= self.descriptor_set < 1 << 32:
            raise OptionError("bad option", f"descriptor set {self.descriptor_set}")
        constants = sorted(dict(self.constants).items())
        put("constants", tuple((i, tuple(v) if isinstance(v, list) else v) for i, v in constants))
        put("excluded_features", tuple(sorted(set(self.excluded_features))))


def _extent(name: str, given: Iterable[int]) -> tuple[int, ...]:
    extent = tuple(given)
    if len(extent) != 3 or not all(isinstance(n, int) and 0 < n < 1 << 32 for n in extent):
        raise OptionError("bad option", f"{name} must be three positive integers, not {extent}")
    return extent
