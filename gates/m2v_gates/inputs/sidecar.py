"""Launches written in the TOML file beside an input. docs/reference.md has the format."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, Final

import numpy as np
import tomli

from m2v_gates.inputs.values import STYLES, random_values
from m2v_gates.reference.launch import (
    FIRST_INDIRECT,
    Buffer,
    Constant,
    Extent,
    Launch,
    LaunchError,
    StoredPointer,
)
from m2v_gates.reference.scalars import DTYPES, FLOATS, Bytes, encode

FORMAT: Final = 1
MAX_ELEMENTS: Final = 1 << 24

_FILE_KEYS: Final = {"format", "run", "draw", "options", "expect", "entries"}
_RUN_KEYS: Final = {
    *("name", "entry", "threads", "threadgroups", "threadgroup", "threadgroup_bytes"),
    *("constants", "buffers", "expected", "textures", "samplers"),
}
_SOURCES: Final = ("values", "fill", "start", "random", "hex", "fields")
_DATA_KEYS: Final = {"type", "count", "step", "range", "seed", *_SOURCES}


def read_document(text: str) -> dict[str, Any]:
    try:
        document = tomli.loads(text.removeprefix("\ufeff"))
    except tomli.TOMLDecodeError as error:
        raise LaunchError(f"not TOML: {error}") from None
    if integer_of(document.get("format", FORMAT), "format", 1) > FORMAT:
        raise LaunchError(f"format {document['format']} needs a newer release of m2v-gates")
    return table_of(document, "the file", _FILE_KEYS)


def read_launches(text: str, entry: str | None = None) -> list[Launch]:
    """The `[[run]]` tables for one entry point. Raises `LaunchError`, naming the bad key."""
    runs = list_of(read_document(text).get("run", []), "run")
    launches = [read_run(run, f"run {number}") for number, run in enumerate(runs, 1)]
    return [
        launch
        for run, launch in zip(runs, launches, strict=True)
        if entry is None or run.get("entry", entry) == entry
    ]


def read_run(run: Any, where: str) -> Launch:
    table_of(run, where, _RUN_KEYS)
    if "threadgroup" not in run or ("threads" in run and "threadgroups" in run):
        raise LaunchError(
            f"{where}: give `threadgroup`, and at most one of `threads`, `threadgroups`"
        )
    size = extent_of(run["threadgroup"], f"{where}: threadgroup")
    if "threads" in run:
        threads = extent_of(run["threads"], f"{where}: threads")
    else:
        x, y, z = extent_of(run.get("threadgroups", 1), f"{where}: threadgroups")
        threads = (x * size[0], y * size[1], z * size[2])

    def numbered(key: str) -> Iterator[tuple[int, Any, str]]:
        for index, value in table_of(run.get(key, {}), f"{where}: {key}").items():
            if not index.isdecimal():
                raise LaunchError(f"{where}: {key}.{index}: the key must be a number")
            yield int(index), value, f"{where}: {key}.{index}"

    buffers = {n: _buffer(value, at, n) for n, value, at in numbered("buffers")}
    expected = {n: _buffer(value, at, n) for n, value, at in numbered("expected")}
    for n, buffer in expected.items():
        if n not in buffers or len(buffer.data) > len(buffers[n].data):
            raise LaunchError(f"{where}: expected.{n} does not fit in a buffer {n}")
    targets = {pointer.target for buffer in buffers.values() for pointer in buffer.pointers}
    if missing := targets - buffers.keys():
        raise LaunchError(f"{where}: a pointer leads to buffer {min(missing)}, which is not given")
    if lost := {n for n in buffers if n >= FIRST_INDIRECT} - targets:
        raise LaunchError(f"{where}: no pointer leads to buffer {min(lost)}")
    return Launch(
        buffers,
        threads,
        size,
        {n: integer_of(value, at, 0) for n, value, at in numbered("threadgroup_bytes")},
        {n: _constant(value, at) for n, value, at in numbered("constants")},
        str(run.get("name", where)),
        expected,
        {n: value for n, value, _ in numbered("textures")},
        {n: value for n, value, _ in numbered("samplers")},
    )


def _buffer(table: Any, where: str, seed: int) -> Buffer:
    table_of(table, where, _DATA_KEYS)
    if "fields" not in table:
        return Buffer(_data(table, where, seed), table.get("type"))
    table_of(table, where, {"fields"})
    data = bytearray()
    pointers = []
    for number, item in enumerate(list_of(table["fields"], f"{where}.fields")):
        at = f"{where}.fields[{number}]"
        if "pointer" in table_of(item, at):
            table_of(item, at, {"offset", "pointer", "pointer_offset"})
            part, align = bytes(8), 8
        else:
            table_of(item, at, _DATA_KEYS - {"fields"} | {"offset"})
            part = _data(item, at, seed + number).tobytes()
            align = DTYPES[item.get("type", "u8")].itemsize
        offset = integer_of(item.get("offset", len(data) + -len(data) % align), at, len(data))
        if "pointer" in item:
            into = integer_of(item.get("pointer_offset", 0), at, 0)
            pointers.append(StoredPointer(offset, integer_of(item["pointer"], at, 0), into))
        data += bytes(offset - len(data)) + part
    return Buffer(np.frombuffer(data, np.uint8), None, tuple(pointers))


def _data(table: Mapping[str, Any], where: str, seed: int) -> Bytes:
    sources = [key for key in _SOURCES if key in table]
    if len(sources) > 1:
        raise LaunchError(f"{where}: `{sources[0]}` and `{sources[1]}` exclude each other")
    for key, needs in (("step", "start"), ("range", "random"), ("seed", "random")):
        if key in table and needs not in table:
            raise LaunchError(f"{where}: `{key}` needs `{needs}`")
    element = table.get("type", "u8" if "hex" in table else None)
    if not isinstance(element, str) or element not in DTYPES:
        raise LaunchError(f"{where}: `type` must be one of {', '.join(DTYPES)}")
    if ("count" in table) == ("values" in table or "hex" in table):
        raise LaunchError(f"{where}: give exactly one of `count`, `values` and `hex`")
    count = integer_of(table.get("count", 1), f"{where}.count", 1)
    try:
        if "hex" in table:
            return np.frombuffer(bytes.fromhex(table["hex"]), np.uint8)
        if "random" in table:
            return _random(table, element, count, seed)
        if "values" in table:
            values = list_of(table["values"], "`values`")
        elif "start" in table:
            values = [table["start"] + n * table.get("step", 1) for n in range(count)]
        else:
            values = [table.get("fill", 0)] * count
        kinds = (int, float) if element in FLOATS else int
        if bad := [value for value in values if not isinstance(value, kinds)]:
            raise LaunchError(f"{bad[0]!r} is not a value of type {element}")
        return encode(element, values)
    except (ValueError, TypeError, OverflowError) as error:
        raise LaunchError(f"{where}: {error}") from None


def _random(table: Mapping[str, Any], element: str, count: int, seed: int) -> Bytes:
    generator = np.random.default_rng(table.get("seed", seed))
    style = "plain" if table["random"] is True else table["random"]
    if style not in STYLES:
        raise LaunchError(f"`random` must be true or one of {', '.join(STYLES)}")
    if "range" not in table:
        return random_values(element, style, count, generator)
    low, high = table["range"]
    if element in FLOATS:
        return encode(element, generator.uniform(low, high, count))
    return encode(element, generator.integers(low, high, count, DTYPES[element], endpoint=True))


def _constant(value: Any, where: str) -> Constant:
    lanes = value if isinstance(value, list) else [value]
    if not 1 <= len(lanes) <= 4 or not all(isinstance(lane, int | float) for lane in lanes):
        raise LaunchError(f"{where}: must be a number, a boolean or a list of up to four")
    return tuple(lanes) if isinstance(value, list) else lanes[0]


def extent_of(value: Any, where: str) -> Extent:
    sizes = value if isinstance(value, list) else [value]
    if not 1 <= len(sizes) <= 3:
        raise LaunchError(f"{where}: must have one to three sizes")
    x, y, z, *_ = [integer_of(size, where, 1) for size in sizes] + [1, 1]
    integer_of(math.prod((x, y, z)), where, 1)
    return x, y, z


def integer_of(value: Any, where: str, least: int) -> int:
    if type(value) is not int or not least <= value <= MAX_ELEMENTS:
        raise LaunchError(f"{where}: {value!r} is not an integer from {least} to {MAX_ELEMENTS}")
    return value


def list_of(value: Any, where: str) -> list[Any]:
    if not isinstance(value, list):
        raise LaunchError(f"{where} must be a list")
    return value


def table_of(value: Any, where: str, keys: set[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise LaunchError(f"{where} must be a table")
    if keys is not None and (unknown := value.keys() - keys):
        raise LaunchError(
            f"{where}: unknown key `{min(unknown)}` (known: {', '.join(sorted(keys))})"
        )
    return value
