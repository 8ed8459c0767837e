"""The device that a module is translated for."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Final

from metal2vulkan.errors import OptionError
from metal2vulkan.promotions import extension_for


@dataclass(frozen=True)
class Target:
    """What a device offers. Everything goes by Vulkan's own names, and each tuple is sorted."""

    name: str
    vulkan: tuple[int, int] = (1, 3)
    """The version of Vulkan: 1.1, 1.2 or 1.3."""
    offered: tuple[str, ...] | None = None
    """Its features, its true properties (the float controls) and its extensions. None is all."""
    excluded: tuple[str, ...] = ()
    """Those that a module must do without, even if they are offered."""
    subgroup_sizes: tuple[int, int] | None = None
    """The least and the greatest size of a subgroup. None is whichever size a module asks for."""
    subgroup_operations: tuple[str, ...] | None = None
    """As the reflection spells them: `shuffle`. None is all."""
    limits: tuple[tuple[str, int | tuple[int, ...]], ...] = ()
    """The limits that the profile states, by name."""

    def has(self, name: str) -> bool:
        """Whether a module may need this feature, property or extension."""
        if (extension := extension_for(name, self.vulkan)) and not self.has(extension):
            return False
        return name not in self.excluded and (self.offered is None or name in self.offered)

    def limit(self, name: str) -> int | None:
        """A limit that is one number, or None if the profile does not state it."""
        value = dict(self.limits).get(name)
        return value if isinstance(value, int) else None

    def without(self, names: Iterable[str]) -> Target:
        """This device, with further features, properties or extensions excluded."""
        excluded = tuple(sorted({*self.excluded, *names}))
        return self if excluded == self.excluded else replace(self, excluded=excluded)

    @property
    def environment(self) -> str:
        """The validator's name for the version: `vulkan1.1`."""
        return "vulkan{}.{}".format(*self.vulkan)


DEFAULT: Final = Target("vulkan1.3")
PLAIN: Final = Target(
    "vulkan1.1-plain", (1, 1), (), subgroup_sizes=(1, 128), subgroup_operations=("basic",)
)
BUILT_IN: Final = {target.name: target for target in (DEFAULT, PLAIN)}


def load_profile(profile: Target | str | os.PathLike[str]) -> Target:
    """The target of a built-in profile."""
    if isinstance(profile, Target):
        return profile
    if profile not in BUILT_IN:
        raise OptionError("bad option", f"profile takes {', '.join(BUILT_IN)}; not {profile!r}")
    return BUILT_IN[str(profile)]
