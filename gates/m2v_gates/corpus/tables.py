"""Reads and writes the TOML tables of manifests and sidecars."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import TypeAlias

import tomli

from m2v_gates.errors import GateError

TomlTable: TypeAlias = Mapping[str, object]


def parse_toml(text: str, where: object) -> dict[str, object]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise GateError(f"{where} is not valid TOML: {error}") from None


def check_table(table: object, where: str, **known: type | tuple[type, ...]) -> TomlTable:
    """Return `table`, once sure that it has only these keys, each with a value of its type."""
    if not isinstance(table, dict):
        raise GateError(f"{where} must be a table")
    for key, value in table.items():
        if key not in known:
            raise GateError(f"{where}: unknown key {key!r}; the keys are {', '.join(known)}")
        wanted = known[key]
        if type(value) not in (wanted if isinstance(wanted, tuple) else (wanted,)):
            raise GateError(f"{where}: {key} cannot be {value!r}")
    return table


def toml_lines(table: TomlTable) -> str:
    """Format a table as TOML, a line for each key. Nested tables are written inline."""
    return "".join(f"{_key(key)} = {_value(value)}\n" for key, value in table.items())


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[A-Za-z0-9_-]+", str(key)) else _value(str(key))


def _value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(toml_lines(value).split(chr(10))[:-1])} }}"
    if isinstance(value, list | tuple | frozenset):
        return f"[{', '.join(map(_value, value))}]"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def wildcard(text: str) -> re.Pattern[str]:
    """The pattern of a manifest's name in which `*` stands for any text."""
    return re.compile(".*".join(map(re.escape, text.split("*"))))
