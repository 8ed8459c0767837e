"""The crate's reflection JSON, version 2, made from ours."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Final, TypeAlias

from metal2vulkan.ir.types import CONSTANT
from metal2vulkan.options import STORAGE_FORMATS
from metal2vulkan.reflect import Binding, BindingKind, Image, ShaderReflection, Varying

VERSION: Final = 2

_Object: TypeAlias = dict[str, object]

_DIMENSIONS: Final = {"1d": "D1", "2d": "D2", "3d": "D3", "cube": "Cube", "buffer": "Buffer"}
_FIXED_ACCESS: Final = {
    BindingKind.ThreadgroupBuffer: "ReadWrite",
    BindingKind.ColorInput: "ReadOnly",
    BindingKind.AccelerationStructureShadow: "ReadOnly",
}


def crate_json(reflection: ShaderReflection, air: bytes | None) -> str:
    """`air` is the module that was translated, or None if the translator made the function up."""
    from metal2vulkan.host.pipeline import read_data_layout

    builtins = reflection.vertex_builtins
    top = {
        "reflection_version": VERSION,
        "stage": reflection.stage.name,
        "entry_point": reflection.entry_point,
        "bindings": list(map(_binding, reflection.bindings)),
        "vertex_attributes": [
            _fields(attribute, "location", "type_name", "name")
            for attribute in reflection.vertex_attributes
        ],
        "varyings": list(map(_varying, reflection.varyings)),
        "render_targets": [
            _fields(target, "member_index", "location", "type_name")
            for target in reflection.render_targets
        ],
        **_fields(reflection, "depth_members", "stencil_members", "local_size"),
        "vertex_builtins": builtins
        and _fields(builtins, "uses_vertex_index", "uses_instance_index", "writes_position"),
        "imageblock_layouts": [],  # A function with an imageblock is refused.
        "datalayout": read_data_layout(air) if air else None,
        "function_constants": list(_function_constants(air)) if air else [],
    }
    return json.dumps(top, indent=2) + "\n"


def _fields(record: object, *names: str) -> _Object:
    return {name: getattr(record, name) for name in names}


def _binding(binding: Binding) -> _Object:
    layout, member, image = binding.type_layout, binding.argument_buffer, binding.image
    source = member and {"buffer_index": member.buffer_index, "field_offset": member.offset}
    return {
        **_fields(binding, "kind", "metal_index"),
        "descriptor": binding.descriptor and asdict(binding.descriptor),
        **_fields(binding, "param_index", "address_space", "declared_size"),
        "type_layout": layout and list(map(asdict, layout)),
        "type_name": binding.type_name,
        "texture_shape": _shape(binding, image) if image and binding.texture_shape else None,
        "embedded_source": source,
        "access": _access(binding),
    }


def _is_storage(texture: Binding) -> bool:
    return texture.descriptor_type in ("storage_image", "storage_texel_buffer")


def _access(binding: Binding) -> str | None:
    if binding.texture_shape:
        return "Storage" if _is_storage(binding) else "Sampled"
    if binding.kind is BindingKind.Buffer and binding.address_space == CONSTANT:
        return "ReadOnly"
    return _FIXED_ACCESS.get(binding.kind)


def _shape(texture: Binding, image: Image) -> _Object:
    dimension, *traits = (texture.texture_shape or "").split("_")
    return {
        "dimension": _DIMENSIONS[dimension],
        "arrayed": "array" in traits,
        "multisampled": image.multisampled,
        "component": image.component.capitalize(),
        "writable": _is_storage(texture),
        "array_ref": texture.kind is BindingKind.TextureArray,
        "storage_format": image.format and STORAGE_FORMATS[image.format],
    }


def _varying(varying: Varying) -> _Object:
    semantic = varying.tag if varying.tag.startswith("user(") else None
    return {**_fields(varying, "location", "type_name", "name"), "user_semantic": semantic}


def _function_constants(air: bytes) -> Iterator[_Object]:
    from metal2vulkan.host.pipeline import read_module

    module = read_module(air)
    for constant in module.constants:
        mangled = constant.symbol.name.partition(".MTL_FC_INIT_")[0]
        yield {
            "index": constant.number,
            "name": mangled,
            "type_name": module.type_of(constant).name,
        }
