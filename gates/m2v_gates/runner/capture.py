"""Captures what a vertex module writes, through transform feedback."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np

from m2v_gates.runner.arena import Arena
from m2v_gates.runner.arguments import ResultArray
from m2v_gates.runner.descriptors import Bindable
from m2v_gates.runner.device import Device, barrier, open_device
from m2v_gates.runner.drawing import BoundStage, Stage, StageResult, render
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.formats import require_features
from m2v_gates.runner.handles import VkBuffer, VkCommandBuffer
from m2v_gates.runner.helper_shaders import instruction
from m2v_gates.runner.images import read_back
from m2v_gates.runner.loader import vk
from m2v_gates.runner.pipelines import State
from m2v_gates.runner.textures import DTYPES
from m2v_gates.runner.vertices import Geometry, Vertices
from metal2vulkan.spirv.names import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    Op,
    StorageClass,
)

_NAMES: Final = {
    BuiltIn.Position: "position",
    BuiltIn.PointSize: "point_size",
    BuiltIn.ClipDistance: "clip_distance",
    BuiltIn.Layer: "render_target_array_index",
    BuiltIn.ViewportIndex: "viewport_array_index",
}
_CORNERS: Final = 3
"""Each vertex is drawn as a triangle of its own, since a point needs a point size."""


@dataclass(frozen=True, eq=False)
class Capture:
    outputs: dict[int | str, ResultArray]
    """(instance, vertex, lane) arrays of 32-bit lanes, by a varying's location or by Metal's name
    for a built-in: `position`, `point_size`, `clip_distance`..."""
    vertex: StageResult
    messages: tuple[str, ...]


class _CapturedOutput(NamedTuple):
    key: int | str
    component: str
    lanes: slice
    """Its words within a vertex's record."""


def _instructions(spirv: bytes) -> Iterator[tuple[int, tuple[int, ...]]]:
    words, at = struct.unpack_from(f"<{len(spirv) // 4}I", spirv), 5
    while at < len(words):
        if not (count := words[at] >> 16):
            raise ArgumentError("the module is not SPIR-V")
        yield words[at] & 0xFFFF, words[at + 1 : at + count]
        at += count


class _Feedback:
    """Adds transform feedback to a module, so that it writes a record of all outputs for each
    vertex. `spirv` is the new module, and `lanes` the length of a record in words."""

    def __init__(self, spirv: bytes) -> None:
        self.outputs: list[_CapturedOutput] = []
        self.lanes = 0
        self._code = code = list(_instructions(spirv))
        self._types = {w[0]: (op, *w[1:]) for op, w in code if Op.TypeInt <= op <= Op.TypePointer}
        self._constants = {words[1]: words[2] for op, words in code if op == Op.Constant}
        self._keys: dict[tuple[int, ...], int | str] = {}
        for op, words in code:
            if op in (Op.Decorate, Op.MemberDecorate) and words[-2] == Decoration.Location:
                self._keys[words[:-2]] = words[-1]
            elif op in (Op.Decorate, Op.MemberDecorate) and words[-2] == Decoration.BuiltIn:
                self._keys.update({words[:-2]: _NAMES[words[-1]]} if words[-1] in _NAMES else {})
        self._added: list[int] = []
        variables = [w for op, w in code if op == Op.Variable and w[2] == StorageClass.Output]
        captured = [words[1] for words in variables if self._capture(*words[:2])]
        for variable in captured:
            self._added += instruction(Op.Decorate, variable, Decoration.XfbBuffer, 0)
            self._added += instruction(Op.Decorate, variable, Decoration.XfbStride, 4 * self.lanes)
        self.spirv = spirv[:20] + self._assemble() if captured else spirv

    def _capture(self, pointer: int, variable: int) -> bool:
        """Gives an output variable, or each of its members, a place in the record. False if it
        has none to capture."""
        type = self._types[pointer][2]
        places: list[tuple[int, tuple[int, ...], int]] = [(Op.Decorate, (variable,), type)]
        if self._types[type][0] == Op.TypeStruct:
            members = enumerate(self._types[type][1:])
            places = [(Op.MemberDecorate, (type, n), member) for n, member in members]
        places = [place for place in places if place[1] in self._keys]
        for op, target, member in places:
            self._added += instruction(op, *target, Decoration.Offset, 4 * self.lanes)
            component, count = self._shape(member)
            self.lanes += count
            lanes = slice(self.lanes - count, self.lanes)
            self.outputs.append(_CapturedOutput(self._keys[target], component, lanes))
        return bool(places)

    def _shape(self, type: int) -> tuple[str, int]:
        """The component of a type, and its number of lanes."""
        op, *words = self._types[type]
        if op in (Op.TypeVector, Op.TypeArray):
            component, lanes = self._shape(words[0])
            return component, lanes * (
                words[1] if op == Op.TypeVector else self._constants[words[1]]
            )
        if op not in (Op.TypeInt, Op.TypeFloat) or words[0] != 32:
            raise ArgumentError("only outputs with 32-bit lanes can be captured")
        return "float" if op == Op.TypeFloat else "sint" if words[1] else "uint", 1

    def _assemble(self) -> bytes:
        """The module's instructions, with the new ones each in its section."""
        before: dict[int, list[int]] = defaultdict(list)
        ops = [op for op, _ in self._code]
        entry = ops.index(Op.EntryPoint)
        before[0] = instruction(Op.Capability, Capability.TransformFeedback)
        before[entry + 1] = instruction(
            Op.ExecutionMode, self._code[entry][1][1], ExecutionMode.Xfb
        )
        before[next(n for n, op in enumerate(ops) if op in (Op.Decorate, Op.MemberDecorate))] += (
            self._added
        )
        words = [
            word
            for number, (op, operands) in enumerate(self._code)
            for word in (*before[number], *instruction(op, *operands))
        ]
        return struct.pack(f"<{len(words)}I", *words)


class Capturing(Bindable):
    """A capture that is ready to run. Making one checks the arguments, and runs nothing."""

    def __init__(self, device: Device, vertex: Stage, geometry: Geometry) -> None:
        require_features(device, "transformFeedback", extensions=("VK_EXT_transform_feedback",))
        self._device = device
        self._stage = BoundStage(device, vertex, "vertex")
        self._feedback = _Feedback(vertex.spirv)
        self._stage.spirv = self._feedback.spirv
        self._vertices = vertices = Vertices(device, self._stage.interface, geometry)
        shape = geometry.instances, len(vertices.indices), _CORNERS, self._feedback.lanes
        self._records = np.zeros(shape, np.uint32)
        vertices.indices, vertices.indexed = vertices.indices.repeat(_CORNERS), True

    def place(self, arena: Arena) -> None:
        self._arena, self._span = arena, arena.add(self._records)
        scope, handle = arena.scope, self._device.handle
        usage = vk.VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT
        usage |= vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
        self._buffer = scope.create(VkBuffer, size=self._span.padded, usage=usage)
        memory = scope.allocate(vk.vkGetBufferMemoryRequirements(handle, self._buffer))
        vk.vkBindBufferMemory(handle, self._buffer, memory, 0)

    def _issue(self, commands: VkCommandBuffer) -> None:
        def call(name: str, *arguments: object) -> None:
            vk.vkGetDeviceProcAddr(self._device.handle, f"vkCmd{name}EXT")(commands, *arguments)

        if not self._records.size:
            self._vertices.draw(commands)
            return
        buffers, offsets = vk.ffi.new("VkBuffer[]", [self._buffer]), vk.ffi.new("VkDeviceSize[1]")
        call("BindTransformFeedbackBuffers", 0, 1, buffers, offsets, None)
        call("BeginTransformFeedback", 0, 0, None, None)
        self._vertices.draw(commands)
        call("EndTransformFeedback", 0, 0, None, None)

    def after(self, commands: VkCommandBuffer) -> None:
        if self._records.size:
            barrier(commands)
            region = vk.VkBufferCopy(0, self._span.offset, self._span.size)
            vk.vkCmdCopyBuffer(commands, self._buffer, self._arena.buffer, 1, region)

    def collect(self) -> None:
        self._records = read_back(self._arena, self._span, self._records)

    def run(self, timeout: float | None = None) -> Capture:
        render(self._device, [self._stage], self._vertices, self, State(), self._issue, timeout)
        outputs = {
            key: self._records[:, :, 0, lanes].copy().view(DTYPES[component])
            for key, component, lanes in self._feedback.outputs
        }
        return Capture(outputs, self._stage.result(), self._device.take_messages())


def capture_vertices(
    vertex: Stage,
    geometry: Geometry,
    *,
    device: Device | int | str | None = None,
    timeout: float | None = None,
) -> Capture:
    """Runs a vertex module alone, once for each vertex or index of each instance."""
    device = device if isinstance(device, Device) else open_device(device)
    return Capturing(device, vertex, geometry).run(timeout)
