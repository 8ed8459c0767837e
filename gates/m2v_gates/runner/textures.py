"""A shader's textures and samplers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Final, TypeAlias, TypeVar, cast

import numpy as np

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.arguments import Array, HandleKey, ResultArray, check_names, find_key
from m2v_gates.runner.descriptors import Bindable, DescriptorSets
from m2v_gates.runner.device import Device, ObjectScope
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.formats import (
    choose_format,
    enumerant,
    plain_array,
    require_features,
    require_format,
    require_unnamed_format,
)
from m2v_gates.runner.handles import VkBufferView, VkCommandBuffer, VkSampler
from m2v_gates.runner.images import (
    AXES,
    Aspect,
    DeviceImage,
    Plane,
    buffer_view,
    image_info,
    read_back,
)
from m2v_gates.runner.interface import HandleSlot, SamplerSlot, ShaderInterface, TextureSlot
from m2v_gates.runner.loader import vk
from m2v_gates.runner.multisampling import make_image
from metal2vulkan.reflect import SamplerState

DTYPES: Final = {"float": np.float32, "sint": np.int32, "uint": np.uint32}
"""The dtype of a 32-bit lane, by the kind of its component."""

WRITABLE_DESCRIPTORS: Final = ("storage_image", "storage_texel_buffer")
_DUMMY_SAMPLES: Final = 4


@dataclass(frozen=True, eq=False)
class Texture:
    """A texture that has mipmaps or names its format. For any other, its array will do."""

    texels: ResultArray
    mipmaps: Sequence[ResultArray] = ()
    """Levels 1 and up."""
    format: str | None = None
    """A VkFormat in lower case without its prefix. The default follows from the array."""


Sampler: TypeAlias = SamplerState
TextureArgument: TypeAlias = Array | Texture | Sequence[Array | Texture]
"""A texture, or a list or tuple for an array of textures."""
SamplerArgument: TypeAlias = Sampler | Sequence[Sampler]

_Element = TypeVar("_Element")


def _sampler_members(device: Device, sampler: Sampler) -> dict[str, object]:
    """The members of its VkSamplerCreateInfo."""
    members: dict[str, object] = {
        "magFilter": enumerant("FILTER", sampler.mag_filter),
        "minFilter": enumerant("FILTER", sampler.min_filter),
        "mipmapMode": enumerant("SAMPLER_MIPMAP_MODE", sampler.mipmap_mode),
        "addressModeU": enumerant("SAMPLER_ADDRESS_MODE", sampler.address_mode_u),
        "addressModeV": enumerant("SAMPLER_ADDRESS_MODE", sampler.address_mode_v),
        "addressModeW": enumerant("SAMPLER_ADDRESS_MODE", sampler.address_mode_w),
        "mipLodBias": sampler.mip_lod_bias,
        "anisotropyEnable": sampler.max_anisotropy > 1,
        "maxAnisotropy": sampler.max_anisotropy,
        "compareEnable": sampler.compare_op is not None,
        "compareOp": enumerant("COMPARE_OP", sampler.compare_op or "never"),
        "minLod": sampler.min_lod,
        "maxLod": sampler.max_lod,
        "borderColor": enumerant("BORDER_COLOR", sampler.border_color),
    }
    if "mirror_clamp_to_edge" in (
        sampler.address_mode_u,
        sampler.address_mode_v,
        sampler.address_mode_w,
    ):
        require_features(device, "samplerMirrorClampToEdge")
    if sampler.max_anisotropy > 1:
        require_features(device, "samplerAnisotropy")
        device.facts.within("the anisotropy", sampler.max_anisotropy, "maxSamplerAnisotropy")
    if mode := enumerant("SAMPLER_REDUCTION_MODE", sampler.reduction_mode):
        require_features(device, "samplerFilterMinmax")
        members["pNext"] = vk.VkSamplerReductionModeCreateInfo(reductionMode=mode)
    return members


class _TexelBuffer(Bindable):
    def __init__(self, device: Device, binding: TextureSlot, plane: Plane) -> None:
        what = str(binding)
        texels = plain_array(what, plane.levels[0], 1)
        self.format = plane.format = choose_format(what, texels, plane.component, plane.format)
        require_format(device, what, self.format, binding.descriptor_type)
        if binding.descriptor_type in WRITABLE_DESCRIPTORS and binding.format is None:
            require_unnamed_format(device, what, self.format, binding.access)
        device.facts.within(f"the length of {what}", len(texels), "maxTexelBufferElements")
        self.planes = [plane]

    def place(self, arena: Arena) -> None:
        self._arena = arena
        self._span = arena.add(self.planes[0].levels[0])

    def view(self) -> VkBufferView:
        return buffer_view(self._arena, self._span, self.format)

    def collect(self) -> None:
        self.planes[0].results = [read_back(self._arena, self._span, self.planes[0].levels[0])]


def _dummy(binding: TextureSlot) -> Array:
    """The least texture that fits the binding, for an optional argument that is left out."""
    shape = [6 if axis == "f" else 1 for axis in AXES.get(binding.view_type or "", "x")]
    shape += [_DUMMY_SAMPLES] * binding.multisampled
    if named := binding.format:
        bits = "".join(c if c.isdecimal() else " " for c in named.partition("_")[0]).split()
        size = sum(map(int, bits)) // 8
        return np.zeros([*shape, -(-size // 4)], f"u{min(size, 4)}")
    return np.zeros(shape, DTYPES[binding.component])


def _plane(binding: TextureSlot, given: Array | Texture) -> Plane:
    named = binding.format
    texture = given if isinstance(given, Texture) else Texture(given)
    if named and (texture.format or named).lower() != named:
        raise ArgumentError(f"{binding} was translated for {named}, not {texture.format}")
    if binding.view_type is None and len(texture.mipmaps):
        raise ArgumentError(f"{binding} is a texel buffer, which has no mipmaps")
    return Plane(
        Aspect.Depth if binding.depth else Aspect.Color,
        [texture.texels, *texture.mipmaps],
        binding.component,
        texture.format or named,
    )


def _storage(device: Device, binding: TextureSlot, plane: Plane) -> DeviceImage | _TexelBuffer:
    """What will hold one texture on the device."""
    if binding.view_type is None:
        return _TexelBuffer(device, binding, plane)
    usage = [binding.descriptor_type.removesuffix("_image")]
    return make_image(device, str(binding), [plane], binding.view_type, usage, binding.multisampled)


def _elements(given: _Element | Sequence[_Element]) -> list[_Element]:
    """The elements of a list or tuple. Anything else, a NumPy array too, is one element."""
    return list(given) if isinstance(given, list | tuple) else [cast(_Element, given)]


def _look_up(
    binding: HandleSlot,
    table: Mapping[HandleKey, _Element | Sequence[_Element]],
    count: int,
    dummy: _Element,
) -> tuple[HandleKey | None, list[_Element]]:
    """The key under which `table` has a binding, and its `count` elements.

    For an optional argument that is off or left out there is no key, and each element is `dummy`.
    """
    if binding.is_off:
        return None, [dummy] * count
    index = binding.member or binding.metal_index
    key = find_key(str(binding), table, index, binding.name, optional=binding.optional)
    if key is None:
        return None, [dummy] * count
    elements = _elements(table[key])
    structs = max(1, len(elements) // count) if binding.repeats else 1
    if len(elements) != count * structs:
        raise ArgumentError(f"{binding} has {count} elements, not {len(elements)}")
    return key, elements


def _sampler_states(
    binding: SamplerSlot, table: Mapping[HandleKey, SamplerArgument]
) -> list[Sampler]:
    if binding.state:
        return [binding.state]
    _, given = _look_up(binding, table, binding.descriptor_count, Sampler())
    if not all(isinstance(sampler, Sampler) for sampler in given):
        raise ArgumentError(f"{binding} must be a Sampler")
    if any(sampler.pixel_coordinates for sampler in given):
        raise ArgumentError(f"for pixel coordinates, put {binding} in pixel_samplers")
    return given


class TextureArguments:
    """The textures and samplers that a caller gives to one stage, matched with its bindings.

    Keys are Metal indices, argument names, or (buffer index, byte offset) for members of argument
    buffers. An array of textures or samplers is given as a list.
    """

    def __init__(
        self,
        interface: ShaderInterface,
        textures: Mapping[HandleKey, TextureArgument],
        samplers: Mapping[HandleKey, SamplerArgument],
    ) -> None:
        self.textures: list[tuple[TextureSlot, list[Plane]]] = []
        """Each texture argument, with its elements."""
        self.samplers = [(b, _sampler_states(b, samplers)) for b in interface.slots_of(SamplerSlot)]
        self._given = textures
        self._writable: dict[HandleKey, list[Plane]] = {}
        for binding in interface.slots_of(TextureSlot):
            count = binding.descriptor_count // binding.level_views
            dummy: Array | Texture = _dummy(binding)
            key, given = _look_up(binding, textures, count, dummy)
            planes = [_plane(binding, texture) for texture in given]
            self.textures.append((binding, planes))
            if key is not None and binding.descriptor_type in WRITABLE_DESCRIPTORS:
                self._writable[key] = planes
        check_names("texture", textures, [b.name for b, _ in self.textures if b.name])
        check_names("sampler", samplers, [b.name for b, _ in self.samplers if b.name])

    def results(self) -> dict[HandleKey, TextureArgument]:
        """The `results` of the planes of each writable texture, in the form it was given in."""
        results: dict[HandleKey, TextureArgument] = {}
        for key, planes in self._writable.items():
            given = self._given[key]
            textures: list[Array | Texture] = _elements(given)
            each = [with_texels(t, p.results) for t, p in zip(textures, planes, strict=True)]
            results[key] = each if isinstance(given, list | tuple) else each[0]
        return results


class BoundTextures(Bindable):
    """`TextureArguments` on a device."""

    def __init__(
        self,
        device: Device,
        interface: ShaderInterface,
        textures: Mapping[HandleKey, TextureArgument],
        samplers: Mapping[HandleKey, SamplerArgument],
    ) -> None:
        self.results: dict[HandleKey, TextureArgument] = {}
        """Each writable texture as the shader left it, in the form in which it was given."""
        self._interface = interface
        self._arguments = TextureArguments(interface, textures, samplers)
        self._stores = [
            (binding, [_storage(device, binding, plane) for plane in planes])
            for binding, planes in self._arguments.textures
        ]
        self._samplers = [
            (binding, [_sampler_members(device, state) for state in states])
            for binding, states in self._arguments.samplers
        ]
        self._parts = [store for _, stores in self._stores for store in stores]

    def place(self, arena: Arena) -> None:
        self._scope: ObjectScope = arena.scope
        for part in self._parts:
            part.place(arena)

    def describe(self, descriptors: DescriptorSets) -> None:
        for binding, stores in self._stores:
            if buffers := [store.view() for store in stores if isinstance(store, _TexelBuffer)]:
                descriptors.add(self._interface, binding, pTexelBufferView=buffers)
                continue
            # Levels that a texture lacks get its last one. The module tells them by their size.
            views = [
                image.view(level=min(level, image.levels - 1) if image.written else None)
                for image in stores
                if isinstance(image, DeviceImage)
                for level in range(binding.level_views)
            ]
            descriptors.add(self._interface, binding, pImageInfo=list(map(image_info, views)))
        for sampler, states in self._samplers:
            handles = [self._scope.create(VkSampler, **members) for members in states]
            infos = [vk.VkDescriptorImageInfo(sampler=handle) for handle in handles]
            descriptors.add(self._interface, sampler, pImageInfo=infos)

    def before(self, commands: VkCommandBuffer) -> None:
        for part in self._parts:
            part.before(commands)

    def after(self, commands: VkCommandBuffer) -> None:
        for part in self._parts:
            part.after(commands)

    def collect(self) -> None:
        for binding, stores in self._stores:
            if binding.descriptor_type in WRITABLE_DESCRIPTORS:
                for store in stores:
                    store.collect()
        self.results = self._arguments.results()


def with_texels(given: Array | Texture, levels: list[Array]) -> Array | Texture:
    """`levels` in the form that `given` has: a `Texture`, or a bare array."""
    if isinstance(given, Texture):
        return replace(given, texels=levels[0], mipmaps=levels[1:])
    return levels[0]
