"""The corpus manifest: its sources, profiles and rules for cases. An unknown key is an error."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Final, TypedDict, cast

from m2v_gates.corpus.profiles import PROFILE_NAME, GivenProfile, ProfileFloor, profile_of
from m2v_gates.corpus.rules import CaseRule, read_rule
from m2v_gates.corpus.tables import TomlTable, check_table, parse_toml
from m2v_gates.errors import GateError
from m2v_gates.storage import check_version, read_text
from metal2vulkan.target import BUILT_IN, DEFAULT, PLAIN

MANIFEST_VERSION: Final = 1
DEFAULT_MANIFEST: Final = "corpus/corpus.toml"
REQUIREMENT: Final = r"[A-Za-z0-9][\w.-]*==[\w.!+-]+"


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
    """A path in the wheel, then a path in that archive, and so on. With `*` in it, the last
    path stands for a folder of all the files that match."""
    platform: str = "macosx_14_0_arm64"
    python: str = "3.12"


@dataclass(frozen=True)
class Publication:
    """What `rate` reports of a source in its table by publisher."""

    publisher: str = ""
    developed_against: bool = False
    """The translator was changed to suit it, so its rate says little about unseen shaders."""


@dataclass(frozen=True)
class Source:
    name: str
    location: Path | Wheel
    origin: Origin = Origin.Unstated
    readable: bool = False
    """Its baselines keep disassembly and reflection beside the hashes."""
    sample: int | None = None
    """How many cases are checked on every change. None is all of them."""
    execute: int | None = None
    """How many cases of the sample `check` executes."""
    families: Mapping[str, re.Pattern[str]] = field(default_factory=dict)
    licence: str = ""
    include: tuple[str, ...] = ()
    """Cases that are checked and executed besides the sample, by their ids after `SOURCE/`."""
    publication: Publication = Publication()


@dataclass(frozen=True)
class Manifest:
    path: Path
    sources: tuple[Source, ...]
    rules: Mapping[str, CaseRule] = field(default_factory=dict)
    """By case id, or by a pattern of ids with `*`."""
    baselines: Path = Path("baselines")
    recipes: tuple[str, ...] = ()
    """Python files, by their paths from the manifest's folder."""
    profiles: tuple[ProfileFloor, ...] = ()


class _ManifestTable(TypedDict, total=False):
    """A manifest's TOML, once `check_table` has passed it."""

    version: int
    baselines: str
    recipes: list[str]
    sources: TomlTable
    cases: TomlTable
    profiles: TomlTable


class _SourceTable(TypedDict, total=False):
    """A source's TOML, once `check_table` has passed it."""

    path: str
    requirement: str
    sha256: str
    member: str | list[str]
    platform: str
    python: str
    origin: str
    readable: bool
    sample: int
    execute: int
    families: dict[str, str]
    families_from: str
    licence: str
    include: list[str]
    publisher: str
    developed_against: bool


def load_manifest(path: Path) -> Manifest:
    """Read a manifest. A folder or a library stands for a manifest with that one source."""
    if not path.exists():
        raise GateError(f"no corpus at {path}: name a manifest, a folder or a library")
    if path.is_dir() or path.suffix.lower() != ".toml":
        return Manifest(path, (Source("corpus", path),))
    given = parse_toml(read_text(path), path)
    check_version(given.get("version"), MANIFEST_VERSION, path)
    keys = {"version": int, "baselines": str, "recipes": list, "sources": dict, "cases": dict}
    check_table(given, str(path), **keys, profiles=dict)
    table = cast(_ManifestTable, given)
    if not all(isinstance(name, str) for name in table.get("recipes", ())):
        raise GateError(f"{path}: recipes must be a list of paths")
    sources: dict[str, Source] = {}
    for name, source in table.get("sources", {}).items():
        sources[name] = _source(name, source, path, sources)
    rules = {
        pattern: read_rule(given, f'{path}: cases."{pattern}"', path.parent)
        for pattern, given in table.get("cases", {}).items()
    }
    for pattern, rule in rules.items():
        if profile_of(pattern) and (rule.options or rule.profile):
            raise GateError(f'{path}: cases."{pattern}" is under a profile, so it takes no options')
    floors = (
        _floor(name, given, path, sources) for name, given in table.get("profiles", {}).items()
    )
    baselines = Path(os.path.normpath(path.parent / table.get("baselines", "baselines")))
    recipes = tuple(table.get("recipes", ()))
    return Manifest(path, tuple(sources.values()), rules, baselines, recipes, tuple(floors))


def find_floor(manifest: Manifest, text: str) -> ProfileFloor:
    """What `--profile` names: one of the manifest's profiles, by its name or its content, or else
    a new one."""
    if named := [floor for floor in manifest.profiles if floor.name == text]:
        return named[0]
    profile = GivenProfile.named(text, Path(), "--profile")
    target = profile.target
    equal = [floor for floor in manifest.profiles if floor.profile.target == target]
    if equal and target != DEFAULT:  # The usual cases are the floor of the default profile.
        return equal[0]
    floor = ProfileFloor.undeclared(profile)
    if any(floor.name == other.name for other in manifest.profiles):
        raise GateError(f"--profile {text}: {manifest.path} has another profile named {floor.name}")
    return floor


def _floor(name: str, given: object, manifest: Path, sources: Mapping[str, Source]) -> ProfileFloor:
    where = f'{manifest}: profiles."{name}"'
    if not re.fullmatch(PROFILE_NAME, name):
        raise GateError(f"{where}: a profile's name takes small letters, digits, ., - and _")
    if isinstance(given, dict) and any(f"{name}.{key}" in BUILT_IN for key in given):
        raise GateError(f'{where}: quote a name with a dot, as in [profiles."{PLAIN.name}"]')
    sizes = (int, dict)
    table = check_table(given, where, profile=str, device=str, sample=sizes, execute=sizes)

    def by_source(key: str) -> dict[str, int]:
        """One number is a limit for every source, and a table gives the numbers of some."""
        stated = table.get(key, {})
        if isinstance(stated, int):
            own = {each.name: getattr(each, key) for each in sources.values()}
            stated = {source: stated if n is None else min(n, stated) for source, n in own.items()}
        check_table(stated, f"{where}: {key}", **dict.fromkeys(sources, int))
        counts = cast(dict[str, int], stated)
        if min(counts.values(), default=0) < 0:
            raise GateError(f"{where}: {key} must be at least 0")
        return counts

    profile = GivenProfile.named(str(table.get("profile", name)), manifest.parent, where)
    device = cast(str | None, table.get("device"))
    return ProfileFloor(name, profile, device, by_source("sample"), by_source("execute"))


def _source(name: str, given: object, manifest: Path, earlier: Mapping[str, Source]) -> Source:
    where = f"{manifest}: sources.{name}"
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", name):
        raise GateError(f"{where}: a source's name takes small letters, digits, - and _")
    keys: dict[str, type] = {"origin": str, "readable": bool, "sample": int, "execute": int}
    keys |= {"families": dict, "families_from": str, "licence": str, "include": list}
    keys |= {"publisher": str, "developed_against": bool}
    table = cast(_SourceTable, given)
    location: Path | Wheel
    if isinstance(given, dict) and "requirement" in given:
        pin = dict.fromkeys(("requirement", "sha256", "platform", "python"), str)
        check_table(given, where, **pin, member=(str, list), **keys)
        location = _wheel(table, where)
    else:
        check_table(given, where, path=str, requirement=str, **keys)
        if "path" not in table:
            raise GateError(f"{where} needs a path or a requirement")
        location = manifest.parent / table["path"]
    if table.get("sample", 1) < 1 or table.get("execute", 0) < 0:
        raise GateError(f"{where}: sample must be at least 1, and execute at least 0")
    if not all(isinstance(name, str) for name in table.get("include", ())):
        raise GateError(f"{where}: include must be a list of names")
    origin = table.get("origin", Origin.Compiler)
    if origin not in list(Origin):
        raise GateError(f"{where}: origin is 'compiler' or 'project', not {origin!r}")
    return Source(
        name,
        location,
        Origin(origin),
        table.get("readable", origin == Origin.Project),
        table.get("sample"),
        table.get("execute"),
        _families(table, where, earlier),
        table.get("licence", ""),
        tuple(table.get("include", ())),
        Publication(table.get("publisher", ""), table.get("developed_against", False)),
    )


def _families(
    table: _SourceTable, where: str, earlier: Mapping[str, Source]
) -> dict[str, re.Pattern[str]]:
    """A source's own families, followed by those that it takes from an earlier source."""
    try:
        own = {key: re.compile(text) for key, text in table.get("families", {}).items()}
    except (re.error, TypeError) as error:
        raise GateError(f"{where}: a family is not a regular expression: {error}") from None
    if (other := table.get("families_from")) is None:
        return own
    if other not in earlier:
        raise GateError(f"{where}: families_from must name a source above this one, not {other!r}")
    return own | {key: rule for key, rule in earlier[other].families.items() if key not in own}


def _wheel(table: _SourceTable, where: str) -> Wheel:
    if not re.fullmatch(REQUIREMENT, table["requirement"]):
        raise GateError(f"{where}: requirement must pin one version, as in name==1.2.3")
    if not re.fullmatch(r"[0-9a-fA-F]{64}", table.get("sha256", "")):
        raise GateError(f"{where} needs the wheel's sha256, 64 hexadecimal digits")
    member = table.get("member", [])
    member = [member] if isinstance(member, str) else member
    if not member or not all(isinstance(part, str) and part for part in member):
        raise GateError(f"{where} needs a member: the path of a file in the wheel")
    if any("*" in part for part in member[:-1]):
        raise GateError(f"{where}: only the last path of a member may hold *")
    tags = table.get("platform", Wheel.platform), table.get("python", Wheel.python)
    return Wheel(table["requirement"], table["sha256"].lower(), tuple(member), *tags)
