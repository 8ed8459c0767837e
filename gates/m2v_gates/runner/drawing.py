"""Draws offscreen with a vertex and a fragment module, driven by their reflections."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from m2v_gates.runner.alternatives import specialized_interface
from m2v_gates.runner.arguments import Array, ByKey, ConstantValue, HandleKey, Key, ResultArray
from m2v_gates.runner.buffers import BoundBuffers, Pointer
from m2v_gates.runner.descriptors import Bindable, bind_resources
from m2v_gates.runner.device import Device, open_device
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.formats import require_drawing, require_features
from m2v_gates.runner.frames import Attachments, Frame
from m2v_gates.runner.handles import VkCommandBuffer
from m2v_gates.runner.interface import ReflectionOrJson, ShaderInterface
from m2v_gates.runner.loader import vk
from m2v_gates.runner.pipelines import Pipeline, State
from m2v_gates.runner.shaders import ShaderModule, constant_values
from m2v_gates.runner.textures import BoundTextures, SamplerArgument, TextureArgument
from m2v_gates.runner.vertices import Geometry, Vertices


@dataclass(frozen=True, eq=False)
class Stage:
    """A module with its own table of resources. The fields are as those of `Launch`."""

    spirv: bytes
    reflection: ReflectionOrJson
    buffers: ByKey[Array] = field(default_factory=dict)
    textures: ByKey[TextureArgument] = field(default_factory=dict)
    samplers: ByKey[SamplerArgument] = field(default_factory=dict)
    constants: ByKey[ConstantValue] = field(default_factory=dict)
    pointers: Sequence[Pointer] = ()
    offsets: ByKey[int] = field(default_factory=dict)
    tensor_shapes: ByKey[bytes] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class StageResult:
    buffers: dict[Key, ResultArray]
    overruns: tuple[Key, ...]
    textures: dict[HandleKey, TextureArgument]
    """The writable ones."""


@dataclass(frozen=True, eq=False)
class DrawResult:
    frame: Frame
    """New arrays, with the shapes and types of those that were given."""
    vertex: StageResult
    fragment: StageResult | None
    messages: tuple[str, ...]
    """From the validation layer, if the device was opened with it."""


class BoundStage:
    """A stage whose arguments fit its reflection, and whose module fits the device."""

    def __init__(self, device: Device, stage: Stage, kind: str) -> None:
        self.spirv = stage.spirv
        self.interface = interface = specialized_interface(stage.reflection, stage.constants)
        if interface.stage != kind:
            raise ArgumentError(f"the {kind} stage is given a {interface.stage} function")
        require_drawing(device)
        device.facts.require(interface)
        self.constants = constant_values(interface, stage.constants)
        self.buffers = BoundBuffers(
            interface, stage.buffers, stage.pointers, stage.offsets, stage.tensor_shapes
        )
        self.textures = BoundTextures(device, interface, stage.textures, stage.samplers)

    def result(self) -> StageResult:
        return StageResult(self.buffers.results, self.buffers.overruns, self.textures.results)


def render(
    device: Device,
    stages: Sequence[BoundStage],
    vertices: Vertices,
    output: Bindable,
    state: State,
    issue: Callable[[VkCommandBuffer], None],
    timeout: float | None,
) -> None:
    """Runs one graphics pipeline, and collects the results of its resources.

    `issue` records the draw commands. Unless `output` is an `Attachments`, nothing is rasterized.
    """
    resources = [r for s in stages for r in (s.buffers, s.textures)] + [vertices, output]
    picks_viewport = stages[0].interface.writes_viewport_index
    viewports = device.facts.limit("maxViewports") if picks_viewport else 1
    with device.scope() as scope:
        shaders = [ShaderModule(scope, stage.spirv, stage.interface) for stage in stages]
        arena, descriptors = bind_resources(scope, [s.interface for s in stages], resources)
        infos = [shader.stage(s.constants) for shader, s in zip(shaders, stages, strict=True)]
        frame = output.framebuffer if isinstance(output, Attachments) else None
        layout = descriptors.layout
        pipeline = Pipeline(arena, infos, layout, vertices.streams, frame, state, viewports)

        def record(commands: VkCommandBuffer) -> None:
            arena.upload(commands)
            for resource in resources:
                resource.before(commands)
            with pipeline.rendering(commands):
                descriptors.bind(commands, vk.VK_PIPELINE_BIND_POINT_GRAPHICS)
                issue(commands)
            for resource in resources:
                resource.after(commands)
            arena.download(commands)

        device.submit(record, timeout)
        for resource in resources:
            resource.collect()


def _check_link(vertex: ShaderInterface, fragment: ShaderInterface) -> None:
    """Raises `ArgumentError` if the varyings of the stages differ, or their bindings overlap."""
    advice = "translate the two with translate_pair"
    written = {varying.location: varying for varying in vertex.varyings}
    for read in fragment.varyings:
        output = written.get(read.location)
        if (
            output is None
            or (output.component, output.lanes) != (read.component, read.lanes)
            or output.tag not in (None, read.tag)
        ):
            place = f"{read.name} at location {read.location}"
            raise ArgumentError(f"the vertex stage does not write {place}: {advice}")
    places = [
        {slot.descriptor for slot in stage.slots if slot.descriptor} for stage in (vertex, fragment)
    ]
    if places[0] & places[1]:
        raise ArgumentError(f"both stages use one binding of one descriptor set: {advice}")


class Drawing:
    """A draw that is ready to run. Making one checks the arguments, and runs nothing."""

    def __init__(
        self,
        device: Device,
        vertex: Stage,
        fragment: Stage | None,
        geometry: Geometry,
        frame: Frame,
        state: State,
    ) -> None:
        self._device, self._state = device, state
        self._stages = [BoundStage(device, vertex, "vertex")]
        self._stages += [BoundStage(device, fragment, "fragment")] if fragment else []
        first, last = self._stages[0].interface, self._stages[-1].interface
        if fragment:
            _check_link(first, last)
        state.check()
        points = state.topology.lower() == "point_list"
        if points and first.lacks_point_size:
            raise ArgumentError("points need a vertex function that writes [[point_size]]")
        if state.depth_clamp:
            require_features(device, "depthClamp")
        self._vertices = Vertices(device, first, geometry)
        self._attachments = Attachments(
            device, frame, last if fragment else ShaderInterface("fragment"), state
        )

    def run(self, timeout: float | None = None) -> DrawResult:
        device, vertices, output = self._device, self._vertices, self._attachments
        render(device, self._stages, vertices, output, self._state, vertices.draw, timeout)
        vertex, fragment, *_ = *(stage.result() for stage in self._stages), None
        assert vertex
        return DrawResult(output.result, vertex, fragment, device.take_messages())


def draw(
    vertex: Stage,
    fragment: Stage | None,
    geometry: Geometry,
    frame: Frame,
    state: State | None = None,
    *,
    device: Device | int | str | None = None,
    timeout: float | None = None,
) -> DrawResult:
    """Draws over a copy of `frame`, with y up in clip space and row 0 at the top, as in Metal."""
    device = device if isinstance(device, Device) else open_device(device)
    return Drawing(device, vertex, fragment, geometry, frame, state or State()).run(timeout)
