"""The images and samplers of a launch, by descriptor, and the memory of its storage images."""

from __future__ import annotations

from typing import Final, NamedTuple

import numpy as np

from m2v_gates.runner.arguments import HandleKey
from m2v_gates.runner.compute import Launch
from m2v_gates.runner.interface import DescriptorPlace, ShaderInterface
from m2v_gates.runner.textures import (
    WRITABLE_DESCRIPTORS,
    Sampler,
    TextureArgument,
    TextureArguments,
)
from m2v_gates.strict.decode.frames import Traffic
from m2v_gates.strict.images.requests import TEXEL_BYTES, ImageTypeFacts
from m2v_gates.strict.images.sampling import check_sampler
from m2v_gates.strict.images.texels import StrictImage, TexelIndex
from m2v_gates.strict.machine.memory import REGION_SHIFT, RegionField
from m2v_gates.strict.machine.ordering import MemoryKind
from m2v_gates.strict.regions import Regions
from metal2vulkan.spirv.names import ImageFormat

_SUFFIXES: Final = {"sfloat": "f", "unorm": "", "snorm": "Snorm", "uint": "ui", "sint": "i"}
"""Of the name of an `ImageFormat`."""


class BoundView(NamedTuple):
    """What one descriptor of an image holds."""

    image: StrictImage
    storage_level: int | None = None
    """The one level that the view of a storage image has."""

    def suits(self, declared: ImageTypeFacts) -> bool:
        image, (numeric, bits, channels) = self.image, self.image.format
        format = getattr(ImageFormat, f"{'Rgba'[:channels]}{bits}{_SUFFIXES[numeric]}")
        is_storage = self.storage_level is not None
        return declared == ImageTypeFacts(
            image.slot.view_type,
            image.slot.multisampled,
            is_storage,
            image.is_float,
            format if is_storage and declared.format else declared.format,
        )


class ImageDescriptors:
    """Raises `ArgumentError` as `run_kernel` does, and `NotModelled`."""

    def __init__(self, interface: ShaderInterface, launch: Launch) -> None:
        self._arguments = TextureArguments(interface, launch.textures, launch.samplers)
        self.bound: dict[DescriptorPlace | None, list[BoundView] | list[Sampler]] = {}
        self.is_robust = "robustImageAccess" in interface.required_features
        self._storage: list[StrictImage] = []
        for slot, planes in self._arguments.textures:
            images = [StrictImage(slot, plane) for plane in planes]
            if slot.descriptor_type not in WRITABLE_DESCRIPTORS:
                self.bound[slot.descriptor] = [BoundView(image) for image in images]
                continue
            self._storage += images
            self.bound[slot.descriptor] = [
                BoundView(image, min(level, len(image.levels) - 1))
                for image in images
                for level in range(slot.level_views)
            ]
        for sampler_slot, samplers in self._arguments.samplers:
            self.bound[sampler_slot.descriptor] = samplers
            for sampler in samplers:
                check_sampler(sampler)

    def reserve(self, regions: Regions) -> None:
        """Gives each storage image a region, with its levels one after another."""
        self._regions = regions
        self._spans = {
            image: regions.add(np.concatenate(image.levels, None)) for image in self._storage
        }
        for span in self._spans.values():
            regions.table[span.offset >> REGION_SHIFT, RegionField.Kind] = MemoryKind.Image
            regions.watch(span.offset >> REGION_SHIFT, Traffic(True, TEXEL_BYTES // 4))

    def pointer(self, image: StrictImage, level: int, index: TexelIndex) -> int:
        """To a texel of a storage image."""
        number = 0
        for coordinate, size in zip(index, image.levels[level].shape, strict=False):
            number = number * size + coordinate
        start = sum(each.nbytes for each in image.levels[:level])
        return self._spans[image].offset + start + TEXEL_BYTES * number

    def results(self) -> dict[HandleKey, TextureArgument]:
        """Each writable texture as the run left it."""
        for image, span in self._spans.items():
            ends = np.cumsum([level.size for level in image.levels])
            parts = np.split(self._regions.view(span).view(image.format.seen), ends[:-1])
            with np.errstate(all="ignore"):
                image.collect(list(map(np.reshape, parts, map(np.shape, image.levels))))
        return self._arguments.results()
