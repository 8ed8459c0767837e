"""A reflection for an outside translator's module, which follows the module contract."""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.launch import FIRST_INDIRECT, Launch
from m2v_gates.runner.interface import Reflection
from m2v_gates.typed_json import Json
from metal2vulkan import contract, spirv
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.options import SimdMode
from metal2vulkan.spirv.names import Capability, Decoration, Op, StorageClass

_TABLES: Final = {
    contract.ADDRESS_TABLE_BINDING: "AddressTable",
    contract.OFFSET_TABLE_BINDING: "OffsetTable",
}
_SUBGROUP_CAPABILITIES: Final = range(
    Capability.GroupNonUniform, Capability.GroupNonUniformQuad + 1
)
_INTEGERS: Final = {8: "uchar", 16: "ushort", 32: "uint", 64: "ulong"}


class _ModuleInterface:
    """The bindings and specialization constants of a module."""

    def __init__(self, module: bytes) -> None:
        decorations: dict[int, dict[int, int]] = {
            kind: {} for kind in (Decoration.SpecId, Decoration.Binding, Decoration.DescriptorSet)
        }
        scalars: dict[int, tuple[str, int]] = {}
        self.constants: dict[int, tuple[str, int]] = {}
        """The Metal type and the size, by specialization id."""
        self.places: list[dict[str, int]] = []
        self.has_subgroups = False
        for opcode, words in spirv.parse(module).instructions:
            match opcode:
                case Op.Capability:
                    self.has_subgroups |= words[0] in _SUBGROUP_CAPABILITIES
                case Op.Decorate if words[1] in decorations:
                    decorations[words[1]][words[0]] = words[2]
                case Op.TypeBool:
                    scalars[words[0]] = "bool", 4
                case Op.TypeInt:
                    scalars[words[0]] = _INTEGERS[words[1]], words[1] // 8
                case Op.TypeFloat:
                    scalars[words[0]] = "half" if words[1] == 16 else "float", words[1] // 8
                case Op.SpecConstant | Op.SpecConstantTrue | Op.SpecConstantFalse:
                    if (number := decorations[Decoration.SpecId].get(words[1])) is not None:
                        self.constants[number] = scalars[words[0]]
                case Op.Variable if words[2] == StorageClass.PushConstant:
                    raise UnsupportedError("outside the module contract", "it has push constants")
                case Op.Variable if words[1] in decorations[Decoration.Binding]:
                    place = {
                        "set": decorations[Decoration.DescriptorSet][words[1]],
                        "binding": decorations[Decoration.Binding][words[1]],
                    }
                    if place not in self.places:
                        self.places.append(place)


def contract_reflection(module: bytes, launch: Launch, simd: SimdMode) -> Reflection:
    """Make the reflection that the module contract implies for a module and a launch.

    Buffer n is at binding n. Raises `UnsupportedError` for a resource that the contract lacks.
    """
    declared = _ModuleInterface(module)
    bindings: list[dict[str, Json]] = []
    unbound = {slot for slot in launch.buffers if slot < FIRST_INDIRECT}
    for place in declared.places:
        slot = place["binding"]
        if slot in _TABLES:
            bindings.append({"kind": _TABLES[slot], "metal_index": None, "descriptor": place})
        elif slot < contract.BUFFER_SLOTS:
            bindings.append(_buffer(slot, place))
            unbound.discard(slot)
        else:
            raise UnsupportedError("outside the module contract", f"it has binding {slot}")
    bindings += [_buffer(slot, None) for slot in sorted(unbound)]
    bindings += [
        {
            "kind": "ThreadgroupBuffer",
            "metal_index": slot,
            "specialization_id": contract.THREADGROUP_BYTES_ID + slot,
        }
        for slot in launch.threadgroup_bytes
    ]
    return {
        "stage": "kernel",
        "bindings": bindings,
        "local_size": launch.threadgroup,
        "simd_mode": str(simd) if declared.has_subgroups else None,
        "subgroup_size": contract.SIMD_WIDTH if declared.has_subgroups else None,
        "specialization_constants": [
            {"id": number, "size": size, "default": 0}
            for number, (_, size) in declared.constants.items()
        ],
        "function_constants": [
            _constant(index, len(value) if isinstance(value, tuple) else 1, declared)
            for index, value in launch.constants.items()
        ],
    }


def _buffer(slot: int, place: dict[str, int] | None) -> dict[str, Json]:
    return {
        "kind": "Buffer",
        "metal_index": slot,
        "name": None,
        "descriptor": place,
        "optional": True,
    }


def _constant(index: int, lanes: int, declared: _ModuleInterface) -> dict[str, Json]:
    ids = [contract.lane_id(index, lane) for lane in range(lanes)]
    types = (declared.constants[number][0] for number in ids if number in declared.constants)
    return {
        "index": index,
        "name": f"constant {index}",
        "type_name": next(types, "uint"),
        "baked": False,
        "specialization_ids": ids,
        "defined_specialization_id": contract.defined_id(index),
    }
