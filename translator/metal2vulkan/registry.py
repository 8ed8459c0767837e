"""Vulkan's names for features, boolean properties and extensions, and the structs that hold them.

The table comes from Khronos's registry, and is read on first use.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Final, NamedTuple

from metal2vulkan.errors import OptionError

TABLE: Final = Path(__file__).with_name("registry.json")
PREFIX: Final = "VkPhysicalDevice"


class DeviceStruct(NamedTuple):
    """A struct of features or of properties."""

    name: str
    """`VkPhysicalDeviceShaderFloat16Int8Features`."""
    has_features: bool
    """Features must be enabled. Properties are only read."""
    structure_type: int | None
    """Its `sType`. None for those of Vulkan 1.0, which lie within other structs."""
    core: tuple[int, int] | None
    """The version of Vulkan from which it needs no extension."""
    extensions: tuple[str, ...]
    """Each of these has it too."""
    booleans: tuple[str, ...]
    """Its members of type `VkBool32`, in order. A struct of features has no others."""

    @property
    def is_summary(self) -> bool:
        """Whether it gathers what one version made core, as `VkPhysicalDeviceVulkan12Features`."""
        return self.name.startswith(f"{PREFIX}Vulkan1")

    def exists(self, vulkan: tuple[int, int], extensions: Iterable[str]) -> bool:
        """Whether a device of this version, with these extensions, has it."""
        is_core = self.core is not None and self.core <= vulkan
        return is_core or not set(self.extensions).isdisjoint(extensions)


@cache
def _table() -> dict[str, Any]:
    table: dict[str, Any] = json.loads(TABLE.read_bytes())
    return table


@cache
def structs() -> tuple[DeviceStruct, ...]:
    """Every struct of features, and every struct of properties that has a boolean."""
    return tuple(
        DeviceStruct(
            PREFIX + name,
            kind == "features",
            number,
            None if minor is None else (1, minor),
            tuple(extensions.split()),
            tuple(booleans.split()),
        )
        for kind in ("features", "properties")
        for name, (number, minor, extensions, booleans) in _table()[kind].items()
    )


@cache
def _holders() -> dict[str, tuple[DeviceStruct, ...]]:
    def rank(struct: DeviceStruct) -> int:
        return 0 if struct.core else {"KHR": 1, "EXT": 2}.get(struct.name[-3:], 3)

    holders: dict[str, tuple[DeviceStruct, ...]] = {}
    for struct in sorted(structs(), key=rank):
        for name in struct.booleans:
            earlier = holders.get(name, ())
            if not earlier or rank(earlier[0]) == rank(struct):
                holders[name] = (*earlier, struct)
    return holders


def holders_of(name: str) -> tuple[DeviceStruct, ...]:
    """The structs that hold a feature or a boolean property. Empty for any other name.

    A few names mean something else in an older extension, as `bufferDeviceAddress` does in
    `VK_EXT_buffer_device_address`. The core's meaning counts, or else Khronos's, or else EXT's.
    """
    return _holders().get(name, ())


def struct_of(name: str, vulkan: tuple[int, int]) -> DeviceStruct:
    """The struct in which a host of this version finds a feature or a boolean property.

    That is a summary where the version has one, since a chain may not hold both it and a struct
    that it gathers.
    """
    return max(_holders()[name], key=lambda s: (s.exists(vulkan, s.extensions), s.is_summary))


def is_namesake(struct: str, member: str) -> bool:
    """Whether `member` means something else in this struct than in `holders_of(member)`."""
    short = struct.removeprefix(PREFIX)
    short = _table()["aliases"].get(short, short)
    row = _table()["features"].get(short) or _table()["properties"].get(short)
    if row is None or member not in row[3].split():
        return False
    return all(holder.name != PREFIX + short for holder in holders_of(member))


def stand_ins() -> Mapping[str, str]:
    """The core features that were an extension with no struct, each with that extension."""
    names: dict[str, str] = _table()["stand_ins"]
    return names


def limit_lengths() -> Mapping[str, int]:
    """The integer members of `VkPhysicalDeviceLimits`, each with how many numbers it has."""
    lengths: dict[str, int] = _table()["limits"]
    return lengths


@cache
def extensions() -> frozenset[str]:
    """The name of every extension."""
    with_structs = (name for struct in structs() for name in struct.extensions)
    return frozenset((*with_structs, *_table()["other_extensions"].split()))


@cache
def members_of(extension: str) -> tuple[str, ...]:
    """The features and boolean properties that an extension brings."""
    own = (
        name
        for struct in structs()
        if extension in struct.extensions
        for name in struct.booleans
        if struct in holders_of(name)
    )
    return (*own, *(name for name, source in stand_ins().items() if source == extension))


def nearest(name: str) -> str | None:
    """The feature, boolean property or extension that a misspelt name most likely means."""
    from difflib import SequenceMatcher, get_close_matches

    spellings = {known.lower(): known for known in (*_holders(), *sorted(extensions()))}
    wanted = name.strip().lower()

    def likeness(known: str) -> tuple[bool, float]:
        has_same_letters = sorted(known) == sorted(wanted)  # `shaderInt46` is not `shaderInt16`.
        return has_same_letters, SequenceMatcher(None, known, wanted).ratio()

    close = get_close_matches(wanted, spellings, n=5, cutoff=0.5)
    return spellings[max(close, key=likeness)] if close else None


def require_known(name: object) -> str:
    """`name`, if it is a feature, a boolean property or an extension. Raises `OptionError`."""
    if isinstance(name, str) and (holders_of(name) or name in extensions()):
        return name
    guess = nearest(str(name))
    detail = f"{name!r} is no feature, boolean property or extension of Vulkan"
    raise OptionError("bad option", f"{detail}; did you mean {guess}?" if guess else detail)
