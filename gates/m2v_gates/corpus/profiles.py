"""Profiles: how the gates name, load and store one, and the ids of the cases under one.

    mlx/vv_Addfloat32    under the profile `phone` is    mlx@phone/vv_Addfloat32

Such a case has a baseline of its own, so every gate holds a floor for each profile.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Final

from m2v_gates.errors import GateError
from m2v_gates.typed_json import Json, from_json
from metal2vulkan.errors import TranslationError
from metal2vulkan.target import BUILT_IN, Target, load_profile

PROFILE_NAME: Final = r"[a-z0-9][a-z0-9._-]{0,63}"
_DRIVER_FOR: Final = "driver for "


@dataclass(frozen=True)
class GivenProfile:
    """A profile as a manifest, a sidecar or the command line gives it."""

    given: str
    """The name of a built-in profile, or the absolute path of a file."""
    where: str = field(default="--profile", compare=False)
    """Who gave it, for errors."""

    @staticmethod
    def named(text: str, folder: Path, where: str) -> GivenProfile:
        """A text that names no built-in profile is a path from `folder`."""
        name = text.strip().lower()
        return GivenProfile(name if name in BUILT_IN else os.path.abspath(folder / text), where)

    @cached_property
    def target(self) -> Target:
        """The file is read when this is first asked for."""
        try:
            return load_profile(self.given)
        except TranslationError as error:
            raise GateError(f"{self.where}: {error}") from None


@dataclass(frozen=True)
class ProfileFloor:
    """A `[profiles.NAME]` table: which cases are checked again under a profile, and where."""

    name: str
    profile: GivenProfile
    device: str | None = None
    """As `--device` takes it. None is the device of the other cases."""
    sample: Mapping[str, int] = field(default_factory=dict)
    execute: Mapping[str, int] = field(default_factory=dict)
    """By source. A source that is not listed has its own `sample` and `execute`."""

    @staticmethod
    def undeclared(profile: GivenProfile) -> ProfileFloor:
        """The floor of a profile that only the command line names, under its file's name."""
        name = Path(profile.given).name.lower().replace(".json", "")
        return ProfileFloor(re.sub(r"[^a-z0-9._-]+", "-", name)[:64] or "unnamed", profile)


def under_profile(case_id: str, name: str) -> str:
    source, slash, label = case_id.partition("/")
    return f"{source}@{name}{slash}{label}"


def profile_of(case_id: str) -> str:
    """The name of the profile in an id, or in a pattern of ids. Empty if it has none."""
    return case_id.partition("/")[0].partition("@")[2]


def without_profile(case_id: str) -> str:
    source, slash, label = case_id.partition("/")
    return source.partition("@")[0] + slash + label


def driver_tool(name: str) -> str:
    """The key, among the tools of a run or of baselines, of the driver that runs a profile's
    cases. With no name, it is that of the other cases."""
    return _DRIVER_FOR + name if name else "driver"


def profile_of_tool(tool: str) -> str:
    return tool.removeprefix(_DRIVER_FOR) if tool.startswith(_DRIVER_FOR) else ""


def target_to_json(target: Target) -> Json:
    """The name of a built-in profile, and all that any other says. No path is in it."""
    if BUILT_IN.get(target.name) == target:
        return target.name
    plain: Json = json.loads(json.dumps(asdict(target)))
    return plain


def target_from_json(plain: Json) -> Target:
    return load_profile(plain) if isinstance(plain, str) else from_json(Target, plain)
