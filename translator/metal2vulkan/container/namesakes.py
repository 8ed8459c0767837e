"""Functions that share a name: their labels, what tells them apart, and which is the newest."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import IO, TypeVar

from metal2vulkan import limits
from metal2vulkan.container.entry import Entry
from metal2vulkan.container.metallib import FunctionRecord

T = TypeVar("T")


def without_copies(file: IO[bytes], functions: Sequence[FunctionRecord]) -> list[FunctionRecord]:
    """Merges the functions with one name and equal modules, as each architecture has its own."""
    counts = Counter((each.name, each.kind, each.size) for each in functions)
    kept: dict[object, FunctionRecord] = {}
    for function in functions:
        outline = function.name, function.kind, function.size
        key = outline, counts[outline] > 1 and _module_hash(file, function)
        if first := kept.get(key):
            target = first.compiled_for
            architectures = _union(target.architectures, function.compiled_for.architectures)
            function = first._replace(
                compiled_for=target._replace(architectures=architectures),
                members=_union(first.members, function.members),
            )
        kept[key] = function
    return list(kept.values())


def unique_labels(names: Sequence[str]) -> list[str]:
    """Each name, with `@1`, `@2` and so on where it is repeated. None takes another's name."""
    counts = Counter(names)
    numbers: Counter[str] = Counter()
    labels = []
    for name in names:
        label = name
        while counts[name] > 1 and label in counts:
            numbers[name] += 1
            label = f"{name}@{numbers[name]}"
        labels.append(label)
    return labels


def distinctions(entries: Sequence[Entry]) -> dict[str, str]:
    """By label, a description of each entry that shares its name with another of its file."""
    namesakes: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in entries:
        namesakes[entry.file, entry.name].append(entry)
    return {
        label: text
        for group in namesakes.values()
        if len(group) > 1
        for label, text in descriptions(group).items()
    }


def descriptions(namesakes: Sequence[Entry]) -> dict[str, str]:
    """By label: the versions and the platform, with the architectures and members if those differ.

    Where that leaves two alike, the size is added.
    """
    parts = {entry.label: [str(entry.compiled_for)] for entry in namesakes}
    for detail in (_architectures, _members):
        if len(set(map(detail, namesakes))) > 1:
            for entry in namesakes:
                parts[entry.label].append(detail(entry))
    counts = Counter(map(tuple, parts.values()))
    for entry in namesakes:
        if counts[tuple(parts[entry.label])] > 1:
            parts[entry.label].append(f"{entry.size} bytes")
    return {label: ", ".join(filter(None, texts)) for label, texts in parts.items()}


def newest(namesakes: Sequence[Entry]) -> list[Entry]:
    """Those of the latest AIR, then of the latest Metal, then for the latest release of their
    platform. A version counts only if all that are left state it.
    """
    left = list(namesakes)
    if len({entry.kind for entry in left}) > 1:
        return left
    left = _latest(left, lambda entry: entry.compiled_for.air_version)
    left = _latest(left, lambda entry: entry.compiled_for.metal_version)
    if len({entry.compiled_for.platform for entry in left}) > 1:
        return left
    return _latest(left, lambda entry: entry.compiled_for.os_version)


def _latest(entries: list[Entry], version: Callable[[Entry], tuple[int, ...]]) -> list[Entry]:
    if not all(map(version, entries)):
        return entries
    latest = max(map(version, entries))
    return [entry for entry in entries if version(entry) == latest]


def _architectures(entry: Entry) -> str:
    return " and ".join(entry.compiled_for.architectures)


def _members(entry: Entry) -> str:
    return f"in {' and '.join(entry.members)}" if entry.members else ""


def _union(first: tuple[T, ...], second: tuple[T, ...]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(first + second))


def _module_hash(file: IO[bytes], function: FunctionRecord) -> bytes:
    file.seek(function.offset)
    return hashlib.sha256(file.read(min(function.size, limits.MAX_MODULE_BYTES))).digest()
