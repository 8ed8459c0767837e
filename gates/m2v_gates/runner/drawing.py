"""Draws offscreen with a vertex and a fragment module, driven by their reflections."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from m2v_gates.runner.buffers import Buffers, Key, Pointer
from m2v_gates.runner.descriptors import Resources, bind_resources
from m2v_gates.runner.device import Device, open_device
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.facts import Reflection
from m2v_gates.runner.formats import require_drawing, require_features
from m2v_gates.runner.frames import Attachments, Frame
from m2v_gates.runner.loader import vk
from m2v_gates.runner.pipelines import Pipeline, State
from m2v_gates.runner.shaders import Shader, constant_values, plain_reflection
from m2v_gates.runner.textures import Textures
from m2v_gates.runner.vertices import Geometry, Vertices


@dataclass(frozen=True, eq=False)
class Stage:
    """A module with its own table of resources. The fields are as those of `Launch`."""

    spirv: bytes
    reflection: Any
    buffers: Mapping[Any, NDArray[Any]] = field(default_factory=dict)
    textures: Mapping[Any, Any] = field(default_factory=dict)
    samplers: Mapping[Any, Any] = field(default_factory=dict)
    constants: Mapping[Any, Any] = field(default_factory=dict)
    pointers: Sequence[Pointer] = ()
    offsets: Mapping[Any, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class StageResult:
    buffers: dict[Key, NDArray[Any]]
    overruns: tuple[Key, ...]
    textures: dict[Any, Any]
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
        self.reflection = reflection = plain_reflection(stage.reflection)
        if reflection["stage"] != kind:
            raise ArgumentError(f"the {kind} stage is given a {reflection['stage']} function")
        require_drawing(device)
        device.facts.require(reflection)
        self.constants = constant_values(reflection, stage.constants)
        self.buffers = Buffers(reflection, stage.buffers, stage.pointers, stage.offsets)
        self.textures = Textures(device, reflection, stage.textures, stage.samplers)

    def result(self) -> StageResult:
        return StageResult(self.buffers.results, self.buffers.overruns, self.textures.results)


def render(
    device: Device,
    stages: Sequence[BoundStage],
    vertices: Vertices,
    output: Resources,
    state: State,
    issue: Callable[[Any], None],
    timeout: float | None,
) -> None:
    """Runs one pipeline. `output` is its `Attachments`, or else nothing is rasterized."""
    resources = [r for s in stages for r in (s.buffers, s.textures)] + [vertices, output]
    builtins = stages[0].reflection.get("vertex_builtins") or {}
    viewports = device.facts.limit("maxViewports") if builtins.get("writes_viewport_index") else 1
    with device.scope() as scope:
        shaders = [Shader(scope, stage.spirv, stage.reflection) for stage in stages]
        arena, descriptors = bind_resources(scope, [s.reflection for s in stages], resources)
        infos = [shader.stage(s.constants) for shader, s in zip(shaders, stages, strict=True)]
        frame = output.framebuffer if isinstance(output, Attachments) else None
        layout = descriptors.layout
        pipeline = Pipeline(arena, infos, layout, vertices.streams, frame, state, viewports)

        def record(commands: Any) -> None:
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


def _check_link(vertex: Reflection, fragment: Reflection) -> None:
    advice = "translate the two with translate_pair"
    written = {varying["location"]: varying for varying in vertex.get("varyings", ())}
    for read in fragment.get("varyings", ()):
        output = written.get(read["location"], {})
        same = all(output.get(key) == read[key] for key in ("component", "lanes"))
        if not same or output.get("tag", read["tag"]) != read["tag"]:
            place = f"{read['name']} at location {read['location']}"
            raise ArgumentError(f"the vertex stage does not write {place}: {advice}")
    places = [
        {tuple(b["descriptor"].values()) for b in stage["bindings"] if b.get("descriptor")}
        for stage in (vertex, fragment)
    ]
    if places[0] & places[1]:
        raise ArgumentError(f"both stages use one binding of one descriptor set: {advice}")


class Drawing:
    """A checked draw. Making one runs nothing, and raises what `draw` would before it runs."""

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
        first, last = self._stages[0].reflection, self._stages[-1].reflection
        if fragment:
            _check_link(first, last)
        state.check()
        points = state.topology.lower() == "point_list"
        if points and not (first.get("vertex_builtins") or {}).get("writes_point_size", True):
            raise ArgumentError("points need a vertex function that writes [[point_size]]")
        if state.depth_clamp:
            require_features(device, "depthClamp")
        self._vertices = Vertices(device, first, geometry)
        self._attachments = Attachments(device, frame, last if fragment else {}, state)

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
