"""The device that a module is translated for."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Final

from metal2vulkan.contract import MAX_SUBGROUP_SIZE
from metal2vulkan.errors import OptionError, TargetError
from metal2vulkan.promotions import extension_for

if TYPE_CHECKING:
    from metal2vulkan.profiles import Profile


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
    subgroup_stages: tuple[str, ...] | None = None
    """The stages that have subgroup operations: `vertex`, `fragment`, `kernel`. None is all."""
    sized_stages: tuple[str, ...] | None = None
    """The stages in which a pipeline can require one of the subgroup sizes. None is all."""
    denorm_independence: str = "all"
    """Which widths of float can have a mode for denormals of their own: `all`, `32_bit_only` or
    `none`."""
    rounding_independence: str = "all"
    """The same for the rounding mode."""

    def has(self, name: str) -> bool:
        """Whether a module may need this feature, property or extension."""
        if (extension := extension_for(name, self.vulkan)) and not self.has(extension):
            return False
        return name not in self.excluded and _is_among(name, self.offered)

    def limit(self, name: str) -> int | None:
        """A limit that is one number, or None if the profile does not state it."""
        value = dict(self.limits).get(name)
        return value if isinstance(value, int) else None

    def limits_by_axis(self, name: str) -> tuple[int, ...]:
        """A limit that has a number for each axis. Empty if the profile does not state it."""
        value = dict(self.limits).get(name)
        return value if isinstance(value, tuple) else ()

    def has_subgroup_operation(self, name: str, stage: str) -> bool:
        """Whether a module of this stage may use the operations that the reflection calls so."""
        return _is_among(name, self.subgroup_operations) and _is_among(stage, self.subgroup_stages)

    @property
    def may_be_a_cpu(self) -> bool:
        """Whether it allows subgroups as small as those of SwiftShader and lavapipe."""
        return self.subgroup_sizes is not None and self.subgroup_sizes[0] <= 8

    def can_require_subgroup_size(self, stage: str) -> bool:
        return self.has("subgroupSizeControl") and _is_among(stage, self.sized_stages)

    def float_modes(self, control: str, widths: Iterable[int]) -> list[int]:
        """Those of a module's widths of float for which it can ask for a control, which is named
        without its width: `shaderRoundingModeRTEFloat`. Widths that must have the same mode get it
        only if all of them can."""
        independence = {
            "shaderRoundingModeRTEFloat": self.rounding_independence,
            "shaderDenormPreserveFloat": self.denorm_independence,
        }.get(control, "all")
        tied = {"all": (), "32_bit_only": (16, 64), "none": (16, 32, 64)}[independence]
        used = list(widths)
        return [
            width
            for width in used
            if all(self.has(f"{control}{w}") for w in used if w == width or {w, width} <= {*tied})
        ]

    def without(self, names: Iterable[str]) -> Target:
        """This device, with further features, properties or extensions excluded. An extension
        takes its features and properties along."""
        gone = {*self.excluded, *names}
        if extensions := [name for name in gone if name.startswith("VK_")]:
            from metal2vulkan.registry import members_of

            gone.update(*map(members_of, extensions))
        excluded = tuple(sorted(gone))
        return self if excluded == self.excluded else replace(self, excluded=excluded)

    @property
    def environment(self) -> str:
        """The validator's name for the version: `vulkan1.1`."""
        return "vulkan{}.{}".format(*self.vulkan)


def lack_of(target: Target, names: Iterable[str], detail: str) -> TargetError:
    """The refusal of a module that needs features or extensions which the target has not."""
    is_excluded = set(names) <= set(target.excluded)
    cause = "needs an excluded feature" if is_excluded else "needs a feature that the device lacks"
    return TargetError(cause, detail)


def _is_among(name: str, names: tuple[str, ...] | None) -> bool:
    return names is None or name in names


DEFAULT: Final = Target("vulkan1.3")
PLAIN: Final = Target(
    "vulkan1.1-plain",
    (1, 1),
    offered=(),
    subgroup_sizes=(1, 128),
    subgroup_operations=("basic",),
    subgroup_stages=("kernel",),
    sized_stages=(),
)
BUILT_IN: Final = {target.name: target for target in (DEFAULT, PLAIN)}


def load_profile(profile: Target | str | os.PathLike[str] | Mapping[str, Any]) -> Target:
    """The target of a built-in profile's name, or of a Vulkan Profiles file. Of a file with
    several profiles, `FILE#NAME` picks one. It also takes what `dataclasses.asdict` makes of a
    target, so that options can be stored as JSON. Raises `OptionError`."""
    if isinstance(profile, Target):
        return profile
    if isinstance(profile, Mapping):
        return _restored(profile)
    if isinstance(profile, str) and (name := profile.strip().lower()) in BUILT_IN:
        return BUILT_IN[name]
    from metal2vulkan.profiles import locate, read_profile

    is_path = isinstance(profile, str | os.PathLike) and profile != ""
    if not (is_path and os.path.exists(locate(profile)[0])):
        shown = os.fspath(profile) if isinstance(profile, os.PathLike) else profile
        detail = f"profile takes {', '.join(BUILT_IN)} or a file that exists; not {shown!r}"
        raise OptionError("bad option", detail)
    return _target_of(read_profile(profile))


def _restored(fields: Mapping[str, Any]) -> Target:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value

    try:
        return Target(**{name: frozen(value) for name, value in fields.items()})
    except TypeError as error:
        raise OptionError("bad option", f"profile is no Target: {error}") from None


def _target_of(profile: Profile) -> Target:
    """What a profile leaves out of its subgroups is the least that Vulkan 1.1 promises."""
    numbers = {name: n[0] if len(n) == 1 else n for name, n in profile.limits.items()}
    usual = profile.limits.get("subgroupSize")
    (least,) = profile.limits.get("minSubgroupSize", usual or (1,))
    (most,) = profile.limits.get("maxSubgroupSize", usual or (MAX_SUBGROUP_SIZE,))
    return Target(
        profile.name,
        min(profile.vulkan, DEFAULT.vulkan),
        tuple(sorted(profile.offered)),
        subgroup_sizes=(least, most),
        subgroup_operations=tuple(sorted({"basic", *profile.flags["subgroupSupportedOperations"]})),
        limits=tuple(sorted(numbers.items())),
        subgroup_stages=tuple(sorted({"kernel", *profile.flags["subgroupSupportedStages"]})),
        sized_stages=tuple(sorted(profile.flags["requiredSubgroupSizeStages"])),
        denorm_independence=profile.independence["denormBehaviorIndependence"],
        rounding_independence=profile.independence["roundingModeIndependence"],
    )
