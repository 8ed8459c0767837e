"""A shader's textures and samplers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.descriptors import Descriptors, Resources, label
from m2v_gates.runner.device import Device, Scope
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.facts import Reflection
from m2v_gates.runner.formats import (
    choose_format,
    enumerant,
    plain_array,
    require_features,
    require_format,
)
from m2v_gates.runner.images import AXES, Image, Plane, buffer_view, image_info, read_back
from m2v_gates.runner.loader import vk
from m2v_gates.runner.multisampling import make_image
from metal2vulkan.reflect import SamplerState

DTYPES: Final = {"float": np.float32, "sint": np.int32, "uint": np.uint32}
"""For the 32-bit lanes of each kind of component."""

_TEXTURE_KINDS: Final = ("Texture", "TextureArray", "StorageImage", "EmbeddedArgBufferTexture")
_DUMMY_SAMPLES: Final = 4


@dataclass(frozen=True, eq=False)
class Texture:
    """Texels with what a bare array cannot say."""

    texels: NDArray[Any]
    mipmaps: Sequence[NDArray[Any]] = ()
    """Levels 1 and up."""
    format: str | None = None
    """A VkFormat in lower case without its prefix. The default follows from the array."""


Sampler: TypeAlias = SamplerState


def _sampler_members(device: Device, sampler: Sampler) -> dict[str, Any]:
    members = {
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
    if sampler.max_anisotropy > 1:
        require_features(device, "samplerAnisotropy")
        device.facts.within("the anisotropy", sampler.max_anisotropy, "maxSamplerAnisotropy")
    if mode := enumerant("SAMPLER_REDUCTION_MODE", sampler.reduction_mode):
        require_features(device, "samplerFilterMinmax")
        members["pNext"] = vk.VkSamplerReductionModeCreateInfo(reductionMode=mode)
    return members


class _TexelBuffer(Resources):
    def __init__(self, device: Device, binding: Mapping[str, Any], plane: Plane) -> None:
        what = label(binding)
        if len(plane.levels) > 1:
            raise ArgumentError(f"{what} is a texel buffer, which has no mipmaps")
        texels = plain_array(what, plane.levels[0], 1)
        self.format = plane.format = choose_format(what, texels, plane.component, plane.format)
        require_format(device, what, self.format, binding["descriptor_type"])
        device.facts.within(f"the length of {what}", len(texels), "maxTexelBufferElements")
        self.planes = [plane]

    def place(self, arena: Arena) -> None:
        self._arena = arena
        self._span = arena.add(self.planes[0].levels[0])

    def view(self) -> Any:
        return buffer_view(self._arena, self._span, self.format)

    def collect(self) -> None:
        self.planes[0].results = [read_back(self._arena, self._span, self.planes[0].levels[0])]


def _dummy(image: Mapping[str, Any]) -> NDArray[Any]:
    shape = [6 if axis == "f" else 1 for axis in AXES.get(image["view_type"], "x")]
    shape += [_DUMMY_SAMPLES] * image["multisampled"]
    if named := image["format"]:
        bits = "".join(c if c.isdecimal() else " " for c in named.partition("_")[0]).split()
        size = sum(map(int, bits)) // 8
        return np.zeros([*shape, -(-size // 4)], f"u{min(size, 4)}")
    return np.zeros(shape, DTYPES[image["component"]])


def _store(device: Device, binding: Mapping[str, Any], given: Any) -> Image | _TexelBuffer:
    what, image = label(binding), binding["image"]
    texture = given if isinstance(given, Texture) else Texture(given)
    if image["format"] and (texture.format or image["format"]).lower() != image["format"]:
        raise ArgumentError(f"{what} was translated for {image['format']}, not {texture.format}")
    plane = Plane(
        "depth" if image["depth"] else "color",
        [texture.texels, *texture.mipmaps],
        image["component"],
        texture.format or image["format"],
    )
    if image["view_type"] is None:
        return _TexelBuffer(device, binding, plane)
    usage = [binding["descriptor_type"].removesuffix("_image")]
    return make_image(device, what, [plane], image["view_type"], usage, image["multisampled"])


def _pick(
    binding: Mapping[str, Any], table: Mapping[Any, Any], count: int, dummy: Any
) -> tuple[Any, list[Any]]:
    """The key under which a binding is given, and its elements."""
    member = binding.get("argument_buffer")
    index = (member["buffer_index"], member["offset"]) if member else binding["metal_index"]
    keys = [key for key in (index, binding.get("name")) if key in table]
    if len(keys) > 1:
        raise ArgumentError(f"{label(binding)} is given both by index and by name")
    if not keys and not binding.get("optional"):
        raise ArgumentError(f"nothing was given for {label(binding)}")
    if not keys:
        return None, [dummy] * count
    given = table[keys[0]]
    elements = list(given) if isinstance(given, list | tuple) else [given]
    structs = max(1, len(elements) // count) if member and member.get("stride") else 1
    if len(elements) != count * structs:
        raise ArgumentError(f"{label(binding)} has {count} elements, not {len(elements)}")
    return keys[0], elements


class Textures(Resources):
    """The textures and samplers of one stage.

    Keys are Metal indices, argument names, or (buffer index, byte offset) for members of argument
    buffers. An array of textures or samplers is given as a list.
    """

    def __init__(
        self,
        device: Device,
        reflection: Reflection,
        textures: Mapping[Any, Any],
        samplers: Mapping[Any, Any],
    ) -> None:
        self.results: dict[Any, Any] = {}
        """Each writable texture as the shader left it, in the form in which it was given."""
        self._reflection = reflection
        self._given = textures
        self._stores: list[tuple[Mapping[str, Any], Any, list[Image | _TexelBuffer]]] = []
        self._samplers: list[tuple[Mapping[str, Any], list[dict[str, Any]]]] = []
        for binding in reflection["bindings"]:
            if binding["kind"] in _TEXTURE_KINDS:
                count = binding["descriptor_count"] // binding["image"]["level_views"]
                key, given = _pick(binding, textures, count, _dummy(binding["image"]))
                self._stores.append((binding, key, [_store(device, binding, t) for t in given]))
            elif binding["kind"] in ("Sampler", "StaticSampler"):
                states = self._states(binding, samplers)
                self._samplers.append((binding, [_sampler_members(device, s) for s in states]))
        self._parts = [store for _, _, stores in self._stores for store in stores]
        self._check_names("texture", textures, [binding for binding, _, _ in self._stores])
        self._check_names("sampler", samplers, [binding for binding, _ in self._samplers])

    @staticmethod
    def _states(binding: Mapping[str, Any], samplers: Mapping[Any, Any]) -> list[Sampler]:
        if state := binding.get("sampler_state"):
            return [Sampler(**state)]
        _, given = _pick(binding, samplers, binding["descriptor_count"], Sampler())
        if not all(isinstance(sampler, Sampler) for sampler in given):
            raise ArgumentError(f"{label(binding)} must be a Sampler")
        if any(sampler.pixel_coordinates for sampler in given):
            raise ArgumentError(f"for pixel coordinates, put {label(binding)} in pixel_samplers")
        return given

    @staticmethod
    def _check_names(
        kind: str, table: Mapping[Any, Any], bindings: list[Mapping[str, Any]]
    ) -> None:
        # An index with no binding is fine: baking a function constant can remove an argument.
        names = [binding["name"] for binding in bindings if binding.get("name")]
        if unknown := [key for key in table if isinstance(key, str) and key not in names]:
            known = ", ".join(names) or "none"
            raise ArgumentError(f"no {kind} is named {unknown[0]!r}. There are: {known}")

    def place(self, arena: Arena) -> None:
        self._scope: Scope = arena.scope
        for part in self._parts:
            part.place(arena)

    def describe(self, descriptors: Descriptors) -> None:
        for binding, _, stores in self._stores:
            if buffers := [store.view() for store in stores if isinstance(store, _TexelBuffer)]:
                descriptors.add(self._reflection, binding, pTexelBufferView=buffers)
                continue
            # Levels that a texture lacks are never accessed, but their descriptors must be valid.
            views = [
                image.view(level=min(level, image.levels - 1) if image.written else None)
                for image in stores
                if isinstance(image, Image)
                for level in range(binding["image"]["level_views"])
            ]
            descriptors.add(self._reflection, binding, pImageInfo=list(map(image_info, views)))
        for binding, states in self._samplers:
            handles = [self._scope.create("Sampler", **members) for members in states]
            infos = [vk.VkDescriptorImageInfo(sampler=handle) for handle in handles]
            descriptors.add(self._reflection, binding, pImageInfo=infos)

    def before(self, commands: Any) -> None:
        for part in self._parts:
            part.before(commands)

    def after(self, commands: Any) -> None:
        for part in self._parts:
            part.after(commands)

    def collect(self) -> None:
        for binding, key, stores in self._stores:
            if key is None or not binding["descriptor_type"].startswith("storage"):
                continue
            given = self._given[key]
            several = isinstance(given, list | tuple)
            results = []
            for store, texture in zip(stores, given if several else [given], strict=True):
                store.collect()
                results.append(like(texture, store.planes[0].results))
            self.results[key] = results if several else results[0]


def like(given: Any, levels: list[NDArray[Any]]) -> Any:
    """New texels in the form of a `Texture` or a bare array."""
    if isinstance(given, Texture):
        return replace(given, texels=levels[0], mipmaps=levels[1:])
    return levels[0]
