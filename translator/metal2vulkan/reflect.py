"""What a host needs to know to run a module."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Final

from metal2vulkan.options import SimdMode, Stage, Tier

REFLECTION_VERSION: Final = 1


class BindingKind(StrEnum):
    Buffer = "Buffer"
    ThreadgroupBuffer = "ThreadgroupBuffer"
    Texture = "Texture"
    TextureArray = "TextureArray"
    StorageImage = "StorageImage"
    Sampler = "Sampler"
    StaticSampler = "StaticSampler"
    ColorInput = "ColorInput"
    AccelerationStructureShadow = "AccelerationStructureShadow"
    EmbeddedArgBufferTexture = "EmbeddedArgBufferTexture"
    AddressTable = "AddressTable"
    """u64 entries: entry n is the device address of buffer n."""
    OffsetTable = "OffsetTable"
    """u32 entries: entry n is the byte offset of buffer n within its bound range."""


@dataclass(frozen=True)
class Descriptor:
    set: int
    binding: int


@dataclass(frozen=True)
class Member:
    """One member of a struct. `size` is that of one element; `array_length` 0 means no array."""

    name: str
    type_name: str
    offset: int
    size: int
    array_length: int
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Binding:
    """One Metal resource, or a table that the translator adds."""

    kind: BindingKind
    metal_index: int | None
    descriptor: Descriptor | None
    """None for threadgroup memory, and for a buffer that is reached through the address table."""
    descriptor_type: str | None = None
    """The VkDescriptorType, in lower case without its prefix: `storage_buffer`."""
    descriptor_count: int = 1
    name: str | None = None
    param_index: int | None = None
    address_space: int | None = None
    declared_size: int | None = None
    """Bytes of a buffer passed by reference."""
    element_size: int | None = None
    type_name: str | None = None
    type_layout: tuple[Member, ...] | None = None
    texture_shape: str | None = None
    access: str | None = None
    """`read`, `write`, `read_write` or `sample`: as declared, widened by what the body does."""
    optional: bool = False
    """A function constant that is not baked enables it. Bind a dummy while it is off."""
    specialization_id: int | None = None
    """Of the bytes of a ThreadgroupBuffer."""


@dataclass(frozen=True)
class FunctionConstant:
    index: int
    name: str
    type_name: str
    required: bool
    baked: bool
    specialization_ids: tuple[int, ...]
    """One a lane. Empty when baked."""
    defined_specialization_id: int | None


@dataclass(frozen=True)
class SpecializationConstant:
    """One specialization constant that the module declares."""

    id: int
    type: str
    """`bool`, `u8`, `u16`, `u32`, `u64`, `f16` or `f32`. Signed integers go by their bits."""
    size: int
    default: int
    """The bits of its default value."""


@dataclass(frozen=True)
class PushConstant:
    name: str
    offset: int
    size: int


@dataclass(frozen=True)
class ThreadgroupMemory:
    """Threadgroup bytes: `fixed`, `per_thread` for each thread, and each ThreadgroupBuffer."""

    fixed: int = 0
    per_thread: int = 0


@dataclass(frozen=True)
class ShaderReflection:
    """The interface of one translated entry point."""

    stage: Stage
    entry_point: str
    """The Metal function's name. In the module the entry point is always `main`."""
    tier: Tier
    bindings: tuple[Binding, ...] = ()
    function_constants: tuple[FunctionConstant, ...] = ()
    specialization_constants: tuple[SpecializationConstant, ...] = ()
    push_constants: tuple[PushConstant, ...] = ()
    required_features: tuple[str, ...] = ()
    """Members of Vulkan's feature and property structs that must be true: `shaderInt64`."""
    required_extensions: tuple[str, ...] = ()
    local_size: tuple[int, int, int] | None = None
    max_threads_per_threadgroup: int | None = None
    threadgroup_memory: ThreadgroupMemory = ThreadgroupMemory()
    simd_mode: SimdMode | None = None
    """None when the shader has no simdgroup or quad operation."""
    subgroup_size: int | None = None
    """`native` needs full subgroups of exactly this size; `cluster32` of at least this size."""
    subgroup_operations: tuple[str, ...] = ()
    """VkSubgroupFeatureFlagBits, in lower case without prefix and suffix: `shuffle`."""
    reflection_version: int = REFLECTION_VERSION

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain lists and dictionaries."""
        plain: dict[str, Any] = json.loads(json.dumps(asdict(self)))
        return plain
