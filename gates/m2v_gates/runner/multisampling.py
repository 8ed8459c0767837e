"""Multisampled images. Vulkan copies nothing to or from them, so shaders do that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.descriptors import Descriptors
from m2v_gates.runner.device import Device
from m2v_gates.runner.formats import require_drawing, require_features, require_format
from m2v_gates.runner.images import Image, Plane, buffer_view, image_info
from m2v_gates.runner.loader import vk
from m2v_gates.runner.pipelines import Framebuffer, Pipeline, State, Stream, Surface
from m2v_gates.runner.relays import Wire, relay, sample_reader
from m2v_gates.runner.shaders import Shader

_READER: Final = {"stage": "kernel", "bindings": []}


def make_image(
    device: Device,
    what: str,
    planes: Sequence[Plane],
    view_type: str,
    usage: Sequence[str],
    multisampled: bool,
) -> Image:
    kind = _Multisampled if multisampled else Image
    image = kind(device, what, planes, view_type, usage, multisampled)
    if isinstance(image, _Multisampled):
        image.check(device)
    return image


class _Multisampled(Image):
    """It is filled by drawing a point for each sample, whose sample mask has that one bit."""

    def _relays(self) -> list[tuple[bytes, dict[str, Any]]]:
        outputs = [Wire("sample_mask", "sint", 1)] + [
            Wire(0, p.component, 4) if p.aspect == "color" else Wire(p.aspect, p.component, 1)
            for p in self.planes
        ]
        passed = [wire._replace(target=n) for n, wire in enumerate(outputs)]
        passed += [Wire("position", "float", 4), Wire("point_size", "float", 1)]
        passed += [Wire("layer", "sint", 1)] * (self.layers > 1)
        return [relay("vertex", passed), relay("fragment", outputs)]

    def check(self, device: Device) -> None:
        require_drawing(device)
        for _, reflection in self._relays():
            device.facts.require(reflection)
        for plane in self.planes:
            require_format(device, self.what, str(plane.format), "vertex_buffer")
            if self.written:
                require_format(device, self.what, str(plane.format), "storage_texel_buffer")
                require_features(device, "shaderStorageImageWriteWithoutFormat")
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

    def fill(self, commands: Any) -> None:
        scope = self.arena.scope
        shaders = [Shader(scope, *module) for module in self._relays()]
        surface = Surface(self.view("2d_array"), self.format)
        frame = Framebuffer(*self.extent()[:2], self.layers, self.samples)
        if self.planes[0].aspect == "color":
            frame = frame._replace(colors={0: surface}, written=frozenset({0}))
        else:
            frame = frame._replace(depth=surface)
        stages, layout = [shader.stage({}) for shader in shaders], scope.create("PipelineLayout")
        pipeline = Pipeline(self.arena, stages, layout, self._streams, frame, State("point_list"))
        with pipeline.rendering(commands):
            vk.vkCmdDraw(commands, self.texels, 1, 0, 0)

    def read(self, commands: Any) -> None:
        scope, point = self.arena.scope, vk.VK_PIPELINE_BIND_POINT_COMPUTE
        for plane in self.planes:
            descriptors = Descriptors(scope)
            source = image_info(self.view("2d_array", plane))
            target = buffer_view(self.arena, plane.spans[0], str(plane.format))
            descriptors.add(_READER, _binding(0, "sampled_image"), pImageInfo=[source])
            descriptors.add(_READER, _binding(1, "storage_texel_buffer"), pTexelBufferView=[target])
            descriptors.build([])
            shader = Shader(scope, sample_reader(plane.component, self.samples), _READER)
            info = vk.VkComputePipelineCreateInfo(stage=shader.stage({}), layout=descriptors.layout)
            made = vk.vkCreateComputePipelines(
                scope.device.handle, vk.VK_NULL_HANDLE, 1, info, None
            )
            vk.vkCmdBindPipeline(commands, point, scope.own(vk.vkDestroyPipeline, made[0]))
            descriptors.bind(commands, point)
            width, height, _ = self.extent()
            vk.vkCmdDispatch(commands, width * self.samples, height, self.layers)


def _binding(number: int, type: str) -> dict[str, Any]:
    return {"descriptor": {"set": 0, "binding": number}, "descriptor_type": type}
