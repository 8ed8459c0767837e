"""Multisampled images. Vulkan copies nothing to or from them, so shaders do that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final

import numpy as np

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.descriptors import DescriptorSets
from m2v_gates.runner.device import Device
from m2v_gates.runner.formats import require_drawing, require_features, require_format
from m2v_gates.runner.handles import VkCommandBuffer, VkPipelineLayout
from m2v_gates.runner.helper_shaders import Passthrough, passthrough_shader, sample_reader
from m2v_gates.runner.images import Aspect, DeviceImage, Plane, buffer_view, image_info
from m2v_gates.runner.interface import DescriptorPlace, ShaderInterface, Slot, read_interface
from m2v_gates.runner.loader import vk
from m2v_gates.runner.pipelines import Framebuffer, Pipeline, State, Stream, Surface
from m2v_gates.runner.shaders import ShaderModule
from metal2vulkan.options import STORAGE_FORMATS
from metal2vulkan.reflect import BindingKind

_READER: Final = ShaderInterface("kernel")


def make_image(
    device: Device,
    what: str,
    planes: Sequence[Plane],
    view_type: str,
    usage: Sequence[str],
    multisampled: bool,
) -> DeviceImage:
    """A `DeviceImage` of the class that can copy its texels. No Vulkan object is created yet."""
    kind = _Multisampled if multisampled else DeviceImage
    image = kind(device, what, planes, view_type, usage, multisampled)
    if isinstance(image, _Multisampled):
        image.check(device)
    return image


class _Multisampled(DeviceImage):
    """Filled by drawing one point for each sample, under a sample mask that has only its bit.
    Read by a kernel that fetches each sample."""

    def _fill_shaders(self, vulkan: tuple[int, int]) -> list[tuple[bytes, ShaderInterface]]:
        """The vertex and the fragment module that take a point's attributes to its sample."""
        outputs = [Passthrough("sample_mask", "sint", 1)] + [
            Passthrough(0, p.component, 4)
            if p.aspect is Aspect.Color
            else Passthrough(p.aspect, p.component, 1)
            for p in self.planes
        ]
        passed = [copy._replace(target=n) for n, copy in enumerate(outputs)]
        passed += [Passthrough("position", "float", 4), Passthrough("point_size", "float", 1)]
        passed += [Passthrough("layer", "sint", 1)] * (self.layers > 1)
        modules = (
            passthrough_shader("vertex", passed, vulkan),
            passthrough_shader("fragment", outputs),
        )
        return [(spirv, read_interface(reflection)) for spirv, reflection in modules]

    def check(self, device: Device) -> None:
        """Raises `DeviceLimitError` unless the device can run the shaders that copy the texels."""
        require_drawing(device)
        for _, interface in self._fill_shaders(device.facts.vulkan):
            device.facts.require(interface)
        for plane in self.planes:
            require_format(device, self.what, str(plane.format), "vertex_buffer")
            if self.written:
                require_format(device, self.what, str(plane.format), "storage_texel_buffer")
                is_named = str(plane.format) in STORAGE_FORMATS
                needed = "ExtendedFormats" if is_named else "WriteWithoutFormat"
                require_features(device, f"shaderStorageImage{needed}")
                device.facts.within(f"{self.what}'s size", self.texels, "maxTexelBufferElements")

    def place(self, arena: Arena) -> None:
        super().place(arena)
        width, height, _ = self.extent()
        layer, y, x, sample = np.indices((self.layers, height, width, self.samples)).reshape(4, -1)
        centres = np.stack([(2 * x + 1) / width - 1, 1 - (2 * y + 1) / height], axis=1)
        columns = [
            ("r32_sint", arena.add((1 << sample).astype(np.int32))),
            *((str(plane.format), plane.spans[0]) for plane in self.planes),
            ("r32g32_sfloat", arena.add(centres.astype(np.float32))),
            ("r32_sfloat", arena.add(np.ones(self.texels, np.float32))),
            *([("r32_sint", arena.add(layer.astype(np.int32)))] if self.layers > 1 else []),
        ]
        self._streams = [
            Stream(location, format, span, span.size // self.texels)
            for location, (format, span) in enumerate(columns)
        ]

    def fill(self, commands: VkCommandBuffer) -> None:
        scope = self.arena.scope
        modules = self._fill_shaders(scope.device.facts.vulkan)
        shaders = [ShaderModule(scope, *module) for module in modules]
        surface = Surface(self.view("2d_array"), self.format)
        frame = Framebuffer(*self.extent()[:2], self.layers, self.samples)
        if self.planes[0].aspect is Aspect.Color:
            frame = frame._replace(colors={0: surface}, written=frozenset({0}))
        else:
            frame = frame._replace(depth=surface)
        stages, layout = [shader.stage({}) for shader in shaders], scope.create(VkPipelineLayout)
        pipeline = Pipeline(self.arena, stages, layout, self._streams, frame, State("point_list"))
        with pipeline.rendering(commands):
            vk.vkCmdDraw(commands, self.texels, 1, 0, 0)

    def read(self, commands: VkCommandBuffer) -> None:
        scope, point = self.arena.scope, vk.VK_PIPELINE_BIND_POINT_COMPUTE
        for plane in self.planes:
            descriptors = DescriptorSets(scope)
            source = image_info(self.view("2d_array", plane))
            target = buffer_view(self.arena, plane.spans[0], str(plane.format))
            descriptors.add(_READER, _binding(0, "sampled_image"), pImageInfo=[source])
            descriptors.add(_READER, _binding(1, "storage_texel_buffer"), pTexelBufferView=[target])
            descriptors.build([])
            named = STORAGE_FORMATS.get(str(plane.format))
            shader = ShaderModule(
                scope, sample_reader(plane.component, self.samples, named), _READER
            )
            info = vk.VkComputePipelineCreateInfo(stage=shader.stage({}), layout=descriptors.layout)
            made = vk.vkCreateComputePipelines(
                scope.device.handle, vk.VK_NULL_HANDLE, 1, info, None
            )
            vk.vkCmdBindPipeline(commands, point, scope.own(vk.vkDestroyPipeline, made[0]))
            descriptors.bind(commands, point)
            width, height, _ = self.extent()
            vk.vkCmdDispatch(commands, width * self.samples, height, self.layers)


def _binding(number: int, type: str) -> Slot:
    place = DescriptorPlace(0, number)
    return Slot(kind=BindingKind.Texture, metal_index=None, descriptor=place, descriptor_type=type)
