"""Image types: the module's against the AIR's type names, and the reflection against both."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final, NamedTuple

from m2v_gates.measure.static_checks.access import descriptor_type, varying_indices
from m2v_gates.measure.static_checks.module import ModuleFacts, ModuleVariable, name_of
from m2v_gates.measure.static_checks.resources import AirResource, declared_access
from m2v_gates.measure.static_checks.subject import (
    Inspected,
    StaticFault,
    wrong_in_module,
    wrong_members,
)
from m2v_gates.reference.scalars import element_of
from metal2vulkan.reflect import Binding, BindingKind, Image
from metal2vulkan.spirv.names import Dim, ImageFormat, Op

_TEXTURE: Final = re.compile(r"\b(texture|depth)_?(\w+)\s*<\s*(unsigned )?(\w+)")
_SHAPES: Final = {Dim.D1: "1d", Dim.D2: "2d", Dim.D3: "3d", Dim.Cube: "cube", Dim.Buffer: "buffer"}
_PACKED_FORMATS: Final = {
    "a2b10g10r10_unorm_pack32": "Rgb10A2",
    "a2b10g10r10_uint_pack32": "Rgb10a2ui",
    "b10g11r11_ufloat_pack32": "R11fG11fB10f",
}
_MAX_LEVELS: Final = 16
"""Of Metal's largest texture."""
_ROBUST_IMAGES: Final = "robustImageAccess"
_READS: Final = (Op.ImageFetch, Op.ImageRead)
_FORMAT_SUFFIXES: Final = {"unorm": "", "snorm": "Snorm", "uint": "ui", "sint": "i", "sfloat": "f"}


class _ImageType(NamedTuple):
    shape: str
    """As Metal names it: `2d_ms_array`."""
    component: str
    depth: bool
    is_storage: bool
    format: str


def component_of(type_name: str) -> str | None:
    """`float`, `sint` or `uint`, for a Metal scalar or vector."""
    element = element_of(type_name)
    return element and ("sint" if element[0] == "i" else "float" if "f" in element else "uint")


def _image_type(module: ModuleFacts, view: ModuleVariable) -> _ImageType | None:
    match module.types[module.elements_of(view.content)[0]]:
        case (Op.TypeImage, sampled_type, dim, depth, arrayed, multisampled, usage, format, *_):
            shape = _SHAPES.get(dim, "2d") + "_ms" * multisampled + "_array" * arrayed
            component, format_name = module.scalar_of(sampled_type)[0], name_of(ImageFormat, format)
            return _ImageType(shape, component, depth == 1, usage == 2, format_name)
    return None


def image_faults(
    subject: Inspected, resource: AirResource, view: ModuleVariable
) -> Iterator[StaticFault]:
    """Check the variable of a texture or of a colour input against the AIR."""
    argument, module = resource.argument, subject.module
    name, kind, image = argument.name, descriptor_type(module, view), _image_type(module, view)
    if image is None:
        yield from wrong_in_module("descriptor type", name, kind, "an image")
    elif resource.table == "color":
        yield from wrong_in_module("descriptor type", name, kind, "input_attachment")
        component = component_of(argument.type_name) or image.component
        yield from wrong_in_module("texel type", name, image.component, component)
        shape = "2d_ms" if (subject.options.sample_count or 1) > 1 else "2d"
        yield from wrong_in_module("texture shape", name, image.shape, shape)
        index = view.decorations.get("InputAttachmentIndex")
        slot = index if resource.slot is None else resource.slot
        yield from wrong_in_module("InputAttachmentIndex", name, index, slot)
    else:
        is_storage = argument.writable or view.id in module.written
        if subject.reflection and subject.air.has_coherent_texels:
            is_storage |= "Coherent" in view.decorations  # A sampled image cannot be that.
            yield from _coherence_faults(subject, resource, view)
        expected = "storage_image" if is_storage else "sampled_image"
        if image.shape == "buffer":
            expected = "storage_texel_buffer" if is_storage else "uniform_texel_buffer"
        yield from wrong_in_module("descriptor type", name, kind, expected)
        if match := _TEXTURE.search(argument.type_name):
            component = "uint" if match[3] else component_of(match[4]) or match[4]
            yield from wrong_in_module("texture shape", name, image.shape, match[2])
            yield from wrong_in_module("texel type", name, image.component, component)
            if subject.reflection:  # Vulkan itself ignores this operand.
                yield from wrong_in_module("Depth", name, image.depth, match[1] == "depth")
        if subject.reflection:
            format = _spirv_format(_format(subject, resource, view, image))
            yield from wrong_in_module("image format", name, image.format, format)


def _coherence_faults(
    subject: Inspected, resource: AirResource, view: ModuleVariable
) -> Iterator[StaticFault]:
    """A texture that is `device_coherent` must see, and show, other workgroups' writes."""
    module, argument = subject.module, resource.argument
    is_marked = resource.offset is None and argument.index in subject.air.coherent_textures
    has_writes = any(module.root(use) in module.written for use in module.handle_uses)
    is_used = view.id in map(module.root, module.handle_uses)
    if is_marked and has_writes and is_used and not subject.bakes:
        yield from wrong_in_module("Coherent", argument.name, "Coherent" in view.decorations, True)


def robustness_faults(subject: Inspected) -> Iterator[StaticFault]:
    """A module that reads an image's texels needs `robustImageAccess`, unless that is excluded.
    No run shows its lack, since drivers give zeros anyway."""
    module, reflection = subject.module, subject.reflection
    if reflection is None or not subject.options.target.has(_ROBUST_IMAGES):
        return
    read = {module.root(words[2]) for op in _READS for words in module.code[op]}
    kinds = {descriptor_type(module, view) for view in module.variables if view.id in read}
    needed = [_ROBUST_IMAGES] if kinds & {"sampled_image", "storage_image"} else []
    named = {_ROBUST_IMAGES}.intersection(reflection.required_features)
    yield from wrong_members("a required feature", "reflection", named, needed, ())


def _format(
    subject: Inspected, resource: AirResource, view: ModuleVariable, image: _ImageType
) -> str | None:
    """The VkFormat that atomics or the options call for."""
    if view.id in subject.module.atomic:
        return f"r32_{image.component}"
    if resource.offset is not None or resource.slot is None:
        return None
    return dict(subject.options.storage_formats).get(resource.slot)


def _spirv_format(format: str | None) -> str:
    """`Rg16f` for `r16g16_sfloat`."""
    if format is None or format in _PACKED_FORMATS:
        return _PACKED_FORMATS.get(format or "", "Unknown")
    channels, _, numeric = format.partition("_")
    letters, bits = re.sub(r"\d", "", channels), re.findall(r"\d+", channels)[0]
    return f"{letters.capitalize()}{bits}{_FORMAT_SUFFIXES[numeric]}"


def texture_fields(
    subject: Inspected, resource: AirResource, binding: Binding, view: ModuleVariable
) -> dict[str, object]:
    """The fields that the reflection should have for a texture."""
    module = subject.module
    if (image := _image_type(module, view)) is None:
        return {}
    if resource.offset is not None:
        kind = BindingKind.EmbeddedArgBufferTexture
    elif resource.length > 1:
        kind = BindingKind.TextureArray
    else:
        kind = BindingKind.StorageImage if image.is_storage else BindingKind.Texture
    levels = max(binding.descriptor_count // resource.length, 1) if image.is_storage else 1
    levels = min(levels, _MAX_LEVELS)
    is_single = resource.length == 1 and resource.offset is None
    if is_single and view in varying_indices(module).values():  # The index can only be a level.
        levels = _MAX_LEVELS
    view_type = None if image.shape == "buffer" else image.shape.replace("_ms", "")
    format = _format(subject, resource, view, image)
    return {
        "kind": kind,
        "descriptor_count": resource.length * levels,
        "texture_shape": image.shape,
        "access": _access(subject, resource, view, image),
        "image": Image(
            view_type, image.component, image.depth, "_ms" in image.shape, format, levels
        ),
    }


def _access(
    subject: Inspected, resource: AirResource, view: ModuleVariable, image: _ImageType
) -> str:
    """As declared, and widened by what the module does."""
    declared = declared_access(resource.argument) or "sample"
    if image.is_storage:
        is_read = "NonReadable" not in view.decorations
        return "write" if declared == "write" and not is_read else "read_write"
    # A cube is sampled even where the AIR only reads it.
    pairings = () if "cube" in image.shape else subject.module.pairings()
    return "sample" if any(pairing.image == view.id for pairing in pairings) else declared


def color_input_fields(subject: Inspected, view: ModuleVariable) -> dict[str, object]:
    image = _image_type(subject.module, view)
    reflected = image and Image("2d", image.component, multisampled="_ms" in image.shape)
    return {"kind": BindingKind.ColorInput, "access": "read", "image": reflected}


def texel_component(module: ModuleFacts, variable: int) -> str | None:
    """The component of the image variable with this id."""
    images = (_image_type(module, view) for view in module.variables if view.id == variable)
    return next((image.component for image in images if image), None)
