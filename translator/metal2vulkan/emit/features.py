"""What a device must support for each capability."""

from __future__ import annotations

from typing import Final, NamedTuple

from metal2vulkan.emit.nodes import F16, F64, U8, U16, U64, Node
from metal2vulkan.spirv.names import Capability


class Needs(NamedTuple):
    feature: str | None = None
    """A member of one of Vulkan's feature structs."""
    subgroup_operation: str | None = None
    spirv_extension: str | None = None
    vulkan_extension: str | None = None


OF_TYPE: Final[dict[Node, int]] = {
    U8: Capability.Int8,
    U16: Capability.Int16,
    U64: Capability.Int64,
    F16: Capability.Float16,
    F64: Capability.Float64,
}

NEEDS: Final[dict[int, Needs]] = {
    Capability.Shader: Needs(),
    Capability.Int8: Needs("shaderInt8"),
    Capability.Int16: Needs("shaderInt16"),
    Capability.Int64: Needs("shaderInt64"),
    Capability.Float16: Needs("shaderFloat16"),
    Capability.Float64: Needs("shaderFloat64"),
    Capability.Int64Atomics: Needs(),
    Capability.StorageBuffer8BitAccess: Needs("storageBuffer8BitAccess"),
    Capability.StorageBuffer16BitAccess: Needs("storageBuffer16BitAccess"),
    Capability.PhysicalStorageBufferAddresses: Needs("bufferDeviceAddress"),
    Capability.SignedZeroInfNanPreserve: Needs(),
    Capability.RoundingModeRTE: Needs(),
    Capability.GroupNonUniform: Needs(subgroup_operation="basic"),
    Capability.GroupNonUniformArithmetic: Needs(subgroup_operation="arithmetic"),
    Capability.GroupNonUniformBallot: Needs(subgroup_operation="ballot"),
    Capability.GroupNonUniformShuffle: Needs(subgroup_operation="shuffle"),
    Capability.GroupNonUniformClustered: Needs(subgroup_operation="clustered"),
}
"""An opcode's capability follows by itself only if it is listed here."""
