"""The corpus manifest and the sidecar files of cases. An unknown key is an error in both."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from pathlib import Path
from typing import Any, Final

import tomli

from m2v_gates.errors import GateError
from m2v_gates.storage import check_version, read_text
from metal2vulkan.errors import OptionError
from metal2vulkan.options import Tier, TransformOptions

MANIFEST_VERSION: Final = 1
DEFAULT_MANIFEST: Final = "corpus/corpus.toml"
REQUIREMENT: Final = r"[A-Za-z0-9][\w.-]*==[\w.!+-]+"
FAILURES: Final = ("refused", "invalid", "crashed", "timed-out")
"""The outcomes of a case other than a tier."""


class Origin(StrEnum):
    """Who wrote a source's AIR. Rates of different origins are never added up."""

    Compiler = "compiler"
    Project = "project"
    Unstated = "unstated"


@dataclass(frozen=True)
class Wheel:
    """A file inside a pinned wheel."""

    requirement: str
    sha256: str
    member: tuple[str, ...]
    """A path in the wheel, then a path in that archive, and so on."""
    platform: str = "macosx_14_0_arm64"
    python: str = "3.12"


@dataclass(frozen=True)
class Source:
    name: str
    location: Path | Wheel
    origin: Origin = Origin.Unstated
    readable: bool = False
    """Its baselines keep disassembly and reflection beside the hashes."""
    sample: int | None = None
    execute: int | None = None
    """How many cases of the sample `check` executes."""
    families: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    licence: str = ""


@dataclass(frozen=True)
class Expectation:
    """What a case is declared to do. Doing anything else, even better, is a failure."""

    outcome: str | None = None
    message: str = ""
    """Text that the failure's message contains."""
    mismatch: str = ""
    """The evidence that a driver runs this module wrongly."""
    driver: str = ""
    """Text in the name of the drivers that do."""


@dataclass(frozen=True)
class CaseRule:
    """The options and the expectation that one table gives to its cases."""

    options: Mapping[str, Any] = field(default_factory=dict)
    expect: Expectation | None = None


@dataclass(frozen=True)
class Manifest:
    path: Path
    sources: tuple[Source, ...]
    rules: Mapping[str, CaseRule] = field(default_factory=dict)
    """By case id, or by a pattern of ids with `*`."""
    baselines: Path = Path("baselines")


def load_manifest(path: Path) -> Manifest:
    """Read a manifest. A folder or a library stands for a manifest with that one source."""
    if not path.exists():
        raise GateError(f"no corpus at {path}: name a manifest, a folder or a library")
    if path.is_dir() or path.suffix.lower() != ".toml":
        return Manifest(path, (Source("corpus", path),))
    table = parse_toml(read_text(path), path)
    check_version(table.get("version"), MANIFEST_VERSION, path)
    _check(table, str(path), version=int, baselines=str, sources=dict, cases=dict)
    sources = tuple(_source(name, given, path) for name, given in table.get("sources", {}).items())
    rules = {
        pattern: _rule(given, f'{path}: cases."{pattern}"')
        for pattern, given in table.get("cases", {}).items()
    }
    baselines = Path(os.path.normpath(path.parent / table.get("baselines", "baselines")))
    return Manifest(path, sources, rules, baselines)


def parse_toml(text: str, where: object) -> dict[str, Any]:
    try:
        return tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise GateError(f"{where} is not valid TOML: {error}") from None


def sidecar_rules(table: Mapping[str, Any], where: Path) -> dict[str | None, CaseRule]:
    """A sidecar's rule for all its entry points (None) and for each. The judge reads the rest."""
    shared = {key: table[key] for key in ("options", "expect") if key in table}
    rules: dict[str | None, CaseRule] = {None: _rule(shared, str(where))}
    entries = table.get("entries", {})
    _check({"entries": entries}, str(where), entries=dict)
    for name, given in entries.items():
        rules[name] = _rule(given, f"{where}: entries.{name}")
    return rules


def _check(table: Any, where: str, **known: type | tuple[type, ...]) -> None:
    if not isinstance(table, dict):
        raise GateError(f"{where} must be a table")
    for key, value in table.items():
        if key not in known:
            raise GateError(f"{where}: unknown key {key!r}; the keys are {', '.join(known)}")
        wanted = known[key]
        if type(value) not in (wanted if isinstance(wanted, tuple) else (wanted,)):
            raise GateError(f"{where}: {key} cannot be {value!r}")


def _source(name: str, table: Any, manifest: Path) -> Source:
    where = f"{manifest}: sources.{name}"
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise GateError(f"{where}: a source's name takes small letters, digits, - and _")
    keys: dict[str, Any] = {"origin": str, "readable": bool, "sample": int, "execute": int}
    keys |= {"families": dict, "licence": str}
    location: Path | Wheel
    if isinstance(table, dict) and "requirement" in table:
        pin = dict.fromkeys(("requirement", "sha256", "platform", "python"), str)
        _check(table, where, **pin, member=(str, list), **keys)
        location = _wheel(table, where)
    else:
        _check(table, where, path=str, requirement=str, **keys)
        if "path" not in table:
            raise GateError(f"{where} needs a path or a requirement")
        location = manifest.parent / table["path"]
    if table.get("sample", 1) < 1 or table.get("execute", 0) < 0:
        raise GateError(f"{where}: sample must be at least 1, and execute at least 0")
    origin = table.get("origin", Origin.Compiler)
    if origin not in list(Origin):
        raise GateError(f"{where}: origin is 'compiler' or 'project', not {origin!r}")
    try:
        families = {key: re.compile(text) for key, text in table.get("families", {}).items()}
    except (re.error, TypeError) as error:
        raise GateError(f"{where}: a family is not a regular expression: {error}") from None
    return Source(
        name,
        location,
        Origin(origin),
        table.get("readable", origin == Origin.Project),
        table.get("sample"),
        table.get("execute"),
        families,
        table.get("licence", ""),
    )


def _wheel(table: dict[str, Any], where: str) -> Wheel:
    if not re.fullmatch(REQUIREMENT, table["requirement"]):
        raise GateError(f"{where}: requirement must pin one version, as in name==1.2.3")
    if not re.fullmatch(r"[0-9a-fA-F]{64}", table.get("sha256", "")):
        raise GateError(f"{where} needs the wheel's sha256, 64 hexadecimal digits")
    member = table.get("member", [])
    member = [member] if isinstance(member, str) else member
    if not member or not all(isinstance(part, str) and part for part in member):
        raise GateError(f"{where} needs a member: the path of a file in the wheel")
    tags = {key: table[key] for key in ("platform", "python") if key in table}
    return Wheel(table["requirement"], table["sha256"].lower(), tuple(member), **tags)


def _rule(table: Any, where: str) -> CaseRule:
    _check(table, where, options=dict, expect=dict)
    expect = _expectation(table["expect"], f"{where}: expect") if "expect" in table else None
    return CaseRule(_options(table.get("options", {}), f"{where}: options"), expect)


def _options(table: dict[str, Any], where: str) -> dict[str, Any]:
    names = [option.name for option in fields(TransformOptions) if option.name != "validate"]
    _check(table, where, **dict.fromkeys(names, (bool, int, str, list, dict)))
    options = dict(table)
    try:
        if "constants" in options:
            options["constants"] = {int(i): value for i, value in options["constants"].items()}
        hash(TransformOptions(**options))
    except (OptionError, TypeError, ValueError, AttributeError) as error:
        raise GateError(f"{where}: {error}") from None
    return options


def _expectation(table: Any, where: str) -> Expectation:
    keys = ("tier", "refusal", "outcome", "message", "mismatch", "driver")
    _check(table, where, **dict.fromkeys(keys, str))
    if len(table.keys() & {"tier", "refusal", "outcome"}) > 1:
        raise GateError(f"{where}: give only one of tier, refusal and outcome")
    for key, allowed in (("tier", tuple(Tier)), ("outcome", FAILURES)):
        if key in table and table[key] not in allowed:
            raise GateError(f"{where}: {key} is one of {', '.join(allowed)}, not {table[key]!r}")
    for key, needs in (("message", "outcome"), ("driver", "mismatch")):
        if key in table and needs not in table:
            raise GateError(f"{where}: {key} needs {needs}")
    return Expectation(
        "refused" if "refusal" in table else table.get("tier", table.get("outcome")),
        table.get("refusal", table.get("message", "")),
        table.get("mismatch", ""),
        table.get("driver", ""),
    )
