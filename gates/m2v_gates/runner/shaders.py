"""Shader modules and the values of their specialization constants."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import Any, Final

import numpy as np

from m2v_gates.runner.descriptors import label
from m2v_gates.runner.device import Scope
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.facts import Reflection, stage_bit
from m2v_gates.runner.loader import vk
from metal2vulkan.contract import ENTRY_POINT

READABLE_REFLECTION: Final = 1
_MAGIC: Final = struct.pack("<I", 0x07230203)
_FLOAT_FORMATS: Final = {"half": "<e", "float": "<f"}


def plain_reflection(reflection: Any) -> Reflection:
    """The JSON form of a reflection that is given in either form."""
    plain = reflection.to_dict() if hasattr(reflection, "to_dict") else reflection
    if not isinstance(plain, Mapping) or not {"stage", "bindings"} <= plain.keys():
        raise ArgumentError("the reflection must be a ShaderReflection, or its JSON as a dict")
    if (version := plain.get("reflection_version", 1)) > READABLE_REFLECTION:
        raise ArgumentError(f"reflection version {version} needs a newer metal2vulkan")
    return plain


def constant_values(reflection: Reflection, constants: Mapping[Any, Any]) -> dict[int, bytes]:
    """The bytes of each specialization id, for function constants given by index or name."""
    declared = {c["id"]: c for c in reflection.get("specialization_constants", ())}
    known = reflection.get("function_constants", ())
    values: dict[int, bytes] = {}
    for key, value in constants.items():
        found = [constant for constant in known if key in (constant["index"], constant["name"])]
        if not found:
            names = ", ".join(f"{c['index']} ({c['name']})" for c in known) or "none"
            raise ArgumentError(f"there is no function constant {key!r}. There are: {names}")
        constant = found[0]
        if constant["baked"]:
            raise ArgumentError(f"function constant {key!r} was baked at translation")
        ids = constant["specialization_ids"]
        try:
            for number, lane in enumerate(ids):
                if lane in declared:
                    values[lane] = _lane(value, number, constant, declared[lane])
        except (struct.error, OverflowError, TypeError, ValueError):
            raise ArgumentError(
                f"function constant {key!r} is a {constant['type_name']}, and {value!r} is not"
            ) from None
        if constant["defined_specialization_id"] in declared:
            values[constant["defined_specialization_id"]] = struct.pack("<I", 1)
    return values


def _lane(value: Any, number: int, constant: Mapping[str, Any], spec: Mapping[str, Any]) -> bytes:
    lanes = len(constant["specialization_ids"])
    scalar = constant["type_name"].rstrip("234")
    width = 1 if scalar == "bool" else spec["size"]
    if isinstance(value, bytes):
        if len(value) not in (lanes * width, (lanes + (lanes == 3)) * width):
            raise ValueError
        value = int.from_bytes(value[number * width : (number + 1) * width], "little")
        return int(bool(value) if scalar == "bool" else value).to_bytes(spec["size"], "little")
    numbers = list(value) if isinstance(value, Sequence | np.ndarray) else [value]
    if len(numbers) != lanes or isinstance(value, str):
        raise ValueError
    lane = numbers[number]
    if scalar in _FLOAT_FORMATS:
        return struct.pack(_FLOAT_FORMATS[scalar], lane)
    if scalar == "bfloat":
        (bits,) = struct.unpack("<I", struct.pack("<f", lane))
        return struct.pack("<H", (bits + 0x7FFF + (bits >> 16 & 1)) >> 16 & 0xFFFF)
    if lane != int(lane) or (scalar == "bool" and lane not in (0, 1)):
        raise ValueError
    return int(lane).to_bytes(spec["size"], "little", signed=bool(lane < 0))


def threadgroup_values(reflection: Reflection, sizes: Mapping[Any, int]) -> dict[int, int]:
    """The bytes of each `[[threadgroup(n)]]` buffer, by specialization id."""
    defaults = {c["id"]: c["default"] for c in reflection.get("specialization_constants", ())}
    values: dict[int, int] = {}
    names = set()
    for binding in reflection["bindings"]:
        if binding["kind"] != "ThreadgroupBuffer":
            continue
        names.add(binding.get("name"))
        given = sizes.get(binding["metal_index"], sizes.get(binding.get("name")))
        if given is not None and not 0 <= given < 1 << 32:
            raise ArgumentError(f"{label(binding)} cannot have {given} bytes")
        if (number := binding.get("specialization_id")) is not None:
            # Metal takes multiples of 16 bytes, and SPIR-V has no empty arrays.
            size = defaults.get(number, 0) if given is None else given
            values[number] = max(16, -(-size // 16) * 16)
    if unknown := [key for key in sizes if isinstance(key, str) and key not in names]:
        raise ArgumentError(f"no threadgroup buffer is named {unknown[0]!r}")
    return values


class Shader:
    """A VkShaderModule, which keeps alive what its stage descriptions point to."""

    def __init__(self, scope: Scope, spirv: bytes, reflection: Reflection) -> None:
        if spirv[:4] != _MAGIC or len(spirv) % 4:
            raise ArgumentError("the module is not SPIR-V")
        self._stage = stage_bit(reflection)
        self._module = scope.create("ShaderModule", codeSize=len(spirv), pCode=spirv)
        self._alive: list[Any] = []

    def stage(self, values: Mapping[int, bytes], **members: Any) -> Any:
        """A VkPipelineShaderStageCreateInfo with these specialization constants."""
        entries = [
            vk.VkSpecializationMapEntry(constantID=number, offset=8 * at, size=len(value))
            for at, (number, value) in enumerate(values.items())
        ]
        data = vk.ffi.from_buffer(b"".join(value.ljust(8, b"\0") for value in values.values()))
        info = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(data), pData=data)
        stage = vk.VkPipelineShaderStageCreateInfo(
            stage=self._stage,
            module=self._module,
            pName=ENTRY_POINT,
            pSpecializationInfo=info,
            **members,
        )
        self._alive += (data, info, stage, members)
        return stage
