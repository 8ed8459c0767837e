"""What a physical device offers, as plain data, and whether that is enough for a module."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Final, TypeAlias

from m2v_gates.runner.errors import DeviceLimitError
from m2v_gates.runner.loader import vk

Reflection: TypeAlias = Mapping[str, Any]
"""The JSON form of a `ShaderReflection`."""

_KINDS: Final = ("other", "integrated", "discrete", "virtual", "cpu")
_SUBGROUP_OPERATIONS: Final = (
    "basic",
    "vote",
    "arithmetic",
    "ballot",
    "shuffle",
    "shuffle_relative",
    "clustered",
    "quad",
)
_STAGE_BITS: Final = {"vertex": 0x01, "fragment": 0x10, "kernel": 0x20}

_CORE_FEATURES: Final = ("Vulkan11Features", "Vulkan12Features", "Vulkan13Features")
_EXTENSION_FEATURES: Final = {
    "VK_EXT_shader_atomic_float": "ShaderAtomicFloatFeaturesEXT",
    "VK_EXT_shader_atomic_float2": "ShaderAtomicFloat2FeaturesEXT",
    "VK_EXT_shader_image_atomic_int64": "ShaderImageAtomicInt64FeaturesEXT",
    "VK_EXT_fragment_shader_interlock": "FragmentShaderInterlockFeaturesEXT",
    "VK_EXT_custom_border_color": "CustomBorderColorFeaturesEXT",
    "VK_KHR_fragment_shader_barycentric": "FragmentShaderBarycentricFeaturesKHR",
    "VK_KHR_workgroup_memory_explicit_layout": "WorkgroupMemoryExplicitLayoutFeaturesKHR",
    "VK_KHR_shader_subgroup_uniform_control_flow": "ShaderSubgroupUniformControlFlowFeaturesKHR",
    "VK_EXT_shader_stencil_export": None,
    "VK_EXT_transform_feedback": "TransformFeedbackFeaturesEXT",
}
# Robust access costs time, and would hide a module's accesses past the end of a buffer.
_LEFT_OFF: Final = frozenset(
    {
        "robustBufferAccess",
        "robustImageAccess",
        "protectedMemory",
        "bufferDeviceAddressCaptureReplay",
        "bufferDeviceAddressMultiDevice",
    }
)


@dataclass(frozen=True)
class DeviceFacts:
    """One physical device. `features` and `limits` go by Vulkan's own member names."""

    index: int
    name: str
    kind: str
    """`discrete`, `integrated`, `virtual`, `cpu` or `other`."""
    driver: str
    """The driver's name and version."""
    api_version: tuple[int, int, int]
    extensions: frozenset[str] = frozenset()
    """The extensions that the runner enables."""
    features: frozenset[str] = frozenset()
    """The features that the runner enables."""
    limits: Mapping[str, Any] | None = None
    """Limits and properties. None for a device older than Vulkan 1.3, which cannot be opened."""

    def __str__(self) -> str:
        return f"{self.name}, {self.driver}"

    def limit(self, name: str) -> Any:
        return (self.limits or {})[name]

    def has(self, feature: str) -> bool:
        """Whether a feature, or a property such as `shaderDenormPreserveFloat16`, is true."""
        return feature in self.features or (self.limits or {}).get(feature) == 1

    def subgroup_size(self, lanes: int, *, exactly: bool) -> int | None:
        """A subgroup size for kernels of exactly, or of at least, so many lanes."""
        low, high = self.limit("minSubgroupSize"), self.limit("maxSubgroupSize")
        if low != high and not self.can_require_subgroup_size:
            return None
        if exactly:
            return lanes if low <= lanes <= high else None
        return high if high >= lanes else None

    @property
    def can_require_subgroup_size(self) -> bool:
        stages = self.limit("requiredSubgroupSizeStages")
        return self.has("subgroupSizeControl") and bool(stages & _STAGE_BITS["kernel"])

    def within(self, what: str, needed: int, limit: str, axis: int | None = None) -> None:
        """Raises `DeviceLimitError` if `needed` is over the named limit."""
        most = self.limit(limit) if axis is None else self.limit(limit)[axis]
        if needed > most:
            raise DeviceLimitError(f"{what} is {needed}, but {limit} is {most} on {self.name}")

    def require(self, reflection: Reflection) -> None:
        """Raises `DeviceLimitError` naming all that the module needs and this device lacks."""
        lacking = [f for f in reflection.get("required_features", ()) if not self.has(f)]
        lacking += [
            e for e in reflection.get("required_extensions", ()) if e not in self.extensions
        ]
        offered = self.limit("subgroupSupportedOperations")
        if not self.limit("subgroupSupportedStages") & stage_bit(reflection):
            offered = 0
        lacking += [
            f"subgroup operation {name}"
            for name in reflection.get("subgroup_operations", ())
            if not offered >> _SUBGROUP_OPERATIONS.index(name) & 1
        ]
        if lacking:
            raise DeviceLimitError(f"{self.name} lacks {', '.join(lacking)}")


def stage_bit(reflection: Reflection) -> int:
    """The VkShaderStageFlagBits of a module."""
    return _STAGE_BITS[reflection["stage"]]


def _chain(head: str, rest: list[str]) -> list[Any]:
    structs = [getattr(vk, f"VkPhysicalDevice{name}")() for name in (head, *rest)]
    for struct, following in pairwise(structs):
        struct.pNext = vk.ffi.addressof(following)
    return structs


def _members(struct: Any) -> dict[str, Any]:
    names = (name for name, _ in vk.ffi.typeof(struct).fields if name not in ("sType", "pNext"))
    return {name: getattr(struct, name) for name in names}


def _text(array: Any) -> str:
    return str(vk.ffi.string(array).decode(errors="replace"))


def feature_chain(physical: Any, extensions: frozenset[str]) -> list[Any]:
    """Linked feature structs, headed by VkPhysicalDeviceFeatures2, with what is to be enabled."""
    more = [name for e in sorted(extensions) if (name := _EXTENSION_FEATURES[e])]
    structs = _chain("Features2", [*_CORE_FEATURES, *more])
    vk.lib.vkGetPhysicalDeviceFeatures2(physical, vk.ffi.addressof(structs[0]))
    for struct in (structs[0].features, *structs[1:]):
        for name in _LEFT_OFF.intersection(_members(struct)):
            setattr(struct, name, 0)
    return structs


def query_facts(index: int, physical: Any) -> DeviceFacts:
    """Asks the driver about one physical device."""
    head, *rest = _chain("Properties2", [f"Vulkan1{minor}Properties" for minor in (1, 2, 3)])
    vk.lib.vkGetPhysicalDeviceProperties2(physical, vk.ffi.addressof(head))
    core = head.properties
    version = (core.apiVersion >> 22 & 0x7F, core.apiVersion >> 12 & 0x3FF, core.apiVersion & 0xFFF)
    driver = f"{_text(rest[1].driverName)} {_text(rest[1].driverInfo)}".strip()
    identity = (index, _text(core.deviceName), _KINDS[core.deviceType], driver, version)
    if version < (1, 3):
        return DeviceFacts(*identity)

    limits: dict[str, Any] = {}
    for struct in (core.limits, *rest):
        for name, value in _members(struct).items():
            if isinstance(value, int | float):
                limits[name] = value
            elif name.startswith("max"):
                limits[name] = tuple(value)
    offered = {e.extensionName for e in vk.vkEnumerateDeviceExtensionProperties(physical, None)}
    extensions = frozenset(offered.intersection(_EXTENSION_FEATURES))
    first, *others = feature_chain(physical, extensions)
    features = frozenset(
        name for struct in (first.features, *others) for name, on in _members(struct).items() if on
    )
    return DeviceFacts(*identity, extensions, features, limits)
