"""What a physical device offers, as plain data, and whether that is enough for a module."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal, TypeAlias, overload

from m2v_gates.runner.errors import DeviceLimitError
from m2v_gates.runner.handles import VkPhysicalDevice, VkStruct
from m2v_gates.runner.interface import ReflectionOrJson, ShaderInterface, read_interface
from m2v_gates.runner.loader import c_string, struct_chain, struct_members, vk

Limit: TypeAlias = int | float | tuple[int, ...]
"""The value of one of a device's limits or properties."""
_IntegerLimit: TypeAlias = Literal[
    "maxComputeSharedMemorySize",
    "maxSubgroupSize",
    "maxViewports",
    "minStorageBufferOffsetAlignment",
    "minSubgroupSize",
    "requiredSubgroupSizeStages",
    "subgroupSupportedOperations",
    "subgroupSupportedStages",
    "subTexelPrecisionBits",
]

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

_DENORMAL_FEATURES: Final = frozenset(
    {"shaderDenormPreserveFloat16", "shaderDenormPreserveFloat64"}
)
"""On a device that cannot give these, the runner takes the request out of the module."""
RECONVERGENCE: Final = {
    "MaximallyReconvergesKHR": (
        "shaderMaximalReconvergence",
        "VK_KHR_shader_maximal_reconvergence",
    ),
    "SubgroupUniformControlFlowKHR": (
        "shaderSubgroupUniformControlFlow",
        "VK_KHR_shader_subgroup_uniform_control_flow",
    ),
}
"""The feature and the extension of each execution mode. These requests are taken out likewise."""
_OPTIONAL: Final = _DENORMAL_FEATURES.union(*RECONVERGENCE.values())
_NO_INDEPENDENCE: Final = 2
"""VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE."""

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
    "VK_KHR_shader_maximal_reconvergence": "ShaderMaximalReconvergenceFeaturesKHR",
    "VK_EXT_shader_stencil_export": None,
}
# Robust buffer access costs time, and would hide a module's accesses past the end of a buffer.
_DISABLED_FEATURES: Final = frozenset(
    {
        "robustBufferAccess",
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
    limits: Mapping[str, Limit] | None = None
    """Limits and properties. None for a device older than Vulkan 1.3, which cannot be opened."""

    def __str__(self) -> str:
        return f"{self.name}, {self.driver}"

    @overload
    def limit(self, name: _IntegerLimit) -> int: ...
    @overload
    def limit(self, name: Literal["timestampPeriod"]) -> float: ...
    @overload
    def limit(self, name: str) -> Limit: ...
    def limit(self, name: str) -> Limit:
        return (self.limits or {})[name]

    def has(self, feature: str) -> bool:
        """Whether a feature, or a property such as `shaderDenormPreserveFloat16`, is true."""
        return feature in self.features or (self.limits or {}).get(feature) == 1

    def drops_denormal_modes(self, interface: ShaderInterface) -> bool:
        """Whether the module asks to preserve denormals, and runs here without asking."""
        asked = _DENORMAL_FEATURES.intersection(interface.required_features)
        return bool(asked) and (
            not all(map(self.has, asked))
            or self.limit("denormBehaviorIndependence") == _NO_INDEPENDENCE
        )

    def dropped_reconvergence(self, interface: ShaderInterface) -> list[str]:
        """The reconvergence modes that the module asks for, and runs here without."""
        return [
            mode
            for mode, (feature, _) in RECONVERGENCE.items()
            if feature in interface.required_features and not self.has(feature)
        ]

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

    def within(self, what: str, needed: int, limit: str, axis: int = 0) -> None:
        """Raises `DeviceLimitError` if `needed` is over the named limit.

        `axis` picks the element of a limit that has one for each of x, y and z.
        """
        most = self.limit(limit)
        if isinstance(most, Sequence):
            most = most[axis]
        if needed > most:
            raise DeviceLimitError(f"{what} is {needed}, but {limit} is {most} on {self.name}")

    def require(self, reflection: ShaderInterface | ReflectionOrJson) -> None:
        """Raises `DeviceLimitError` naming all that the module needs and this device lacks."""
        if isinstance(reflection, Mapping):
            reflection = {**reflection, "bindings": ()}  # They need nothing, so may be missing.
        interface = (
            reflection if isinstance(reflection, ShaderInterface) else read_interface(reflection)
        )
        lacking = [f for f in interface.required_features if not self.has(f)]
        lacking += [e for e in interface.required_extensions if e not in self.extensions]
        lacking = [name for name in lacking if name not in _OPTIONAL]
        offered = self.limit("subgroupSupportedOperations")
        if not self.limit("subgroupSupportedStages") & stage_bit(interface):
            offered = 0
        lacking += [
            f"subgroup operation {name}"
            for name in interface.subgroup_operations
            if not offered >> _SUBGROUP_OPERATIONS.index(name) & 1
        ]
        if lacking:
            raise DeviceLimitError(f"{self.name} lacks {', '.join(lacking)}")


def stage_bit(interface: ShaderInterface) -> int:
    """The VkShaderStageFlagBits of a module."""
    return _STAGE_BITS[interface.stage]


def _feature_structs(chain: Sequence[VkStruct]) -> list[VkStruct]:
    """The structures that hold a chain's features. Its head has Vulkan 1.0's within it."""
    return [struct_members(chain[0])["features"], *chain[1:]]


def feature_chain(physical: VkPhysicalDevice, extensions: frozenset[str]) -> list[VkStruct]:
    """The features to enable: a chain of structures that starts with VkPhysicalDeviceFeatures2."""
    more = [name for e in sorted(extensions) if (name := _EXTENSION_FEATURES[e])]
    structs = struct_chain("Features2", [*_CORE_FEATURES, *more])
    vk.lib.vkGetPhysicalDeviceFeatures2(physical, vk.ffi.addressof(structs[0]))
    for struct in _feature_structs(structs):
        for name in _DISABLED_FEATURES.intersection(struct_members(struct)):
            setattr(struct, name, 0)
    return structs


def query_facts(index: int, physical: VkPhysicalDevice) -> DeviceFacts:
    """Asks the driver about one physical device."""
    head, *rest = struct_chain("Properties2", [f"Vulkan1{minor}Properties" for minor in (1, 2, 3)])
    vk.lib.vkGetPhysicalDeviceProperties2(physical, vk.ffi.addressof(head))
    core = head.properties
    version = (core.apiVersion >> 22 & 0x7F, core.apiVersion >> 12 & 0x3FF, core.apiVersion & 0xFFF)
    driver = f"{c_string(rest[1].driverName)} {c_string(rest[1].driverInfo)}".strip()
    identity = (index, c_string(core.deviceName), _KINDS[core.deviceType], driver, version)
    if version < (1, 3):
        return DeviceFacts(*identity)

    limits: dict[str, Limit] = {}
    for struct in (core.limits, *rest):
        for name, value in struct_members(struct).items():
            if isinstance(value, int | float):
                limits[name] = value
            elif name.startswith("max"):
                limits[name] = tuple(value)
    offered = {e.extensionName for e in vk.vkEnumerateDeviceExtensionProperties(physical, None)}
    extensions = frozenset(offered.intersection(_EXTENSION_FEATURES))
    structs = _feature_structs(feature_chain(physical, extensions))
    features = frozenset(
        name for struct in structs for name, on in struct_members(struct).items() if on
    )
    return DeviceFacts(*identity, extensions, features, limits)
