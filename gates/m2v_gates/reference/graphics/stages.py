"""Runs a vertex function, a fragment function or a kernel with textures, in this process."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference.air import MetadataSymbol
from m2v_gates.reference.convergence import reverse_postorder
from m2v_gates.reference.executor import Kernel, bind_resources
from m2v_gates.reference.graphics import fragments
from m2v_gates.reference.graphics.expected import Expected, Rendering
from m2v_gates.reference.graphics.handles import comparing, written_textures
from m2v_gates.reference.graphics.interpolants import planes
from m2v_gates.reference.graphics.outcomes import SEEN, watch_comparisons
from m2v_gates.reference.graphics.quads import PASS, POSITIONS, QUAD
from m2v_gates.reference.graphics.raster import Interpolated, Raster
from m2v_gates.reference.graphics.scene import FragmentDraw, VertexDraw
from m2v_gates.reference.instrument import SLOT_BYTES
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.machine import FUEL, Machine, MachineRun, RunMode
from m2v_gates.reference.result import Inconclusive, Output, Reason
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.runtime.state import Event, S
from m2v_gates.reference.scalars import DTYPES, encode
from m2v_gates.reference.signature import BufferField, EntryArgument
from m2v_gates.reference.spread import elements, evaluate
from m2v_gates.reference.syntax import NAME, VectorShape

RETURNED: Final = -(1 << 62)
"""The key of the buffer that holds what each thread returns."""

_INTERPOLANT: Final = "air.interpolation_function"
_FLOATS: Final = {"half": "f16", "bfloat": "bf16", "float": "f32"}


class _Returned(EntryArgument):
    """It declares no bytes, so an output that is undefined is unstable, and costs no others."""

    @cached_property
    def fields(self) -> list[BufferField]:
        return []


def lanes_of(argument: EntryArgument) -> tuple[str, int]:
    """The element and the lanes of an input or output. Only Metal's name tells the sign."""
    if _INTERPOLANT in argument.items:
        name = re.search(r"(half|float)(\d?)", argument.type_name)
        return (_FLOATS[name[1]], int(name[2] or 1)) if name else ("f32", 4)
    try:
        shape = VectorShape.of(re.sub(r"\[(.*)\]", r"<\1>", argument.type))
    except ValueError:
        detail = f"air.{argument.role} of type {argument.type}"
        raise Inconclusive(Reason.Unsupported, detail) from None
    sign = "i" if re.match("(packed_)?(char|short|int)", argument.type_name) else "u"
    return _FLOATS.get(shape.scalar, f"{sign}{max(shape.bits, 8)}"), shape.lanes


def _shares(values: NDArray[Any], seed: int, generator: np.random.Generator) -> Any:
    """How much of its error each (thread, lane) gets. With seed 0 it differs only along the rows of
    a quad and with seed 1 only down its columns, so that no derivative's error cancels in all."""
    quads = len(values) // QUAD
    if seed == 0:
        return np.sign(values) * np.tile([1, 0.5, 1, 0.5], quads)[:, None]
    signs = generator.choice((-1, 1), values.shape)
    if seed == 1:
        return signs[::QUAD].repeat(QUAD, axis=0) * np.tile([1, 1, -1, -1], quads)[:, None]
    return signs * generator.uniform(0.5, 1, values.shape)


class _DrawMachine(Machine):
    """A machine whose threads take interpolated inputs, and return outputs."""

    def __init__(
        self, shader: CompiledShader, launch: Launch, groups: list[int], fuel: int
    ) -> None:
        super().__init__(shader, launch, groups, fuel)
        self.shader = shader
        self.threads = sum(groups)
        self.raster: Raster | None = None
        self.idle = np.zeros(self.threads, np.uint8)
        """The threads that only help their quad."""
        self._inexact: list[tuple[EntryArgument, Interpolated]] = []
        # All ones are a NaN, so a thread that returns in only some runs has unstable outputs.
        data = np.full(self.threads * SLOT_BYTES * len(shader.source.results), 0xFF, np.uint8)
        self.results = self.bind(RETURNED, Buffer(data), _Returned(0, "", "", (), None))

    def give(self, argument: EntryArgument, given: Interpolated) -> None:
        element, lanes = lanes_of(argument)
        values = np.atleast_1d(given.values)
        values = np.broadcast_to(values.reshape(len(values), -1)[:, :lanes], (self.threads, lanes))
        if element[0] in "iu":
            values = values.astype(f"{element[0]}{int(element[1:]) // 8}")
        self.set(argument, encode(element, values).reshape(self.threads, -1))

    def take(self, argument: EntryArgument, given: Interpolated) -> None:
        self.give(argument, given)
        if given.error.size:
            self._inexact.append((argument, given))

    def run(self, mode: RunMode) -> MachineRun:
        generator = np.random.default_rng(mode.seed)
        for argument, (values, error) in self._inexact:
            shares = _shares(values, mode.seed, generator)
            self.give(argument, Interpolated(values + mode.direction * shares * error))
        helpers = self.idle.copy()
        if self.raster:
            S.helpers, PASS.samples = helpers.ctypes.data, self.raster.draw.samples
            POSITIONS.array[: self.raster.offsets.size] = self.raster.offsets.reshape(-1)
        try:
            run = super().run(mode)
        finally:
            S.helpers = PASS.samples = 0
        return replace(run, events=run.events | Event.Rounding) if self._inexact else run

    def returned(self, output: Output) -> Iterator[tuple[EntryArgument, Expected]]:
        """The enabled outputs, each as (thread, lane)."""
        outputs = self.shader.outputs
        starts = np.arange(self.threads)[:, None] * SLOT_BYTES * len(outputs)
        for argument in filter(self.enabled, outputs):
            element, lanes = lanes_of(argument)
            size = int(element.lstrip("bfiu")) // 8
            offsets = starts + SLOT_BYTES * argument.index + size * np.arange(lanes)
            yield argument, Expected.within(output, element, offsets)


class CompiledShader(Kernel):
    """An entry point of any stage."""

    @cached_property
    def outputs(self) -> list[EntryArgument]:
        """With their types."""
        if len(self.signature.outputs) != len(self.source.results):
            raise Inconclusive(Reason.Unsupported, "its result does not have a member an output")
        pairs = zip(self.signature.outputs, self.source.results, strict=True)
        return [replace(argument, type=type) for argument, type in pairs]

    def rewrite(self) -> None:
        super().rewrite()
        bodies = {
            name: "\n".join(line for block in function.blocks.values() for line in block)
            for name, function in self.module.functions.items()
        }
        calls = {
            name: [callee for callee in re.findall(rf"@({NAME})\(", body) if callee in bodies]
            for name, body in bodies.items()
        }
        reached = reverse_postorder(calls, self.signature.function)
        self.text = "\n".join(bodies[name] for name in reached)
        """The instructions that the entry point can reach."""
        self.outcomes = SEEN.array[: watch_comparisons(self.module, reached)]
        """Which ways its comparisons have gone, since this was last cleared."""

    @property
    def early_tests(self) -> bool:
        nodes: Any = self.module.node("!air.fragment")
        own = MetadataSymbol(self.signature.function)
        return any(node[0] == own and "early_fragment_tests" in node[3:] for node in nodes)

    def machine(self, launch: Launch, fuel: int = FUEL) -> Machine:
        if not isinstance(launch, VertexDraw | FragmentDraw):
            return super().machine(launch, fuel)
        if re.search(r"@air\.simd_(?!is_helper)", self.text):
            raise Inconclusive(
                Reason.Unsupported, "Metal does not say which threads share a simdgroup"
            )
        if isinstance(launch, VertexDraw):
            machine = _DrawMachine(
                self, launch, [1] * (len(launch.indices) * launch.instances), fuel
            )
            for argument in bind_resources(machine):
                machine.take(argument, Interpolated(_vertex_input(machine, launch, argument)))
            return machine
        enabled = list(filter(Machine(self, launch, []).enabled, self.signature.inputs))
        raster = Raster(launch, any(map(fragments.shades_samples, enabled)))
        machine = _DrawMachine(self, launch, [QUAD] * (len(raster.x) // QUAD), fuel)
        machine.raster = raster
        machine.idle[:] = ~fragments.surviving(raster).any(axis=1)
        for argument in bind_resources(machine):
            if _INTERPOLANT in argument.items:
                rows = planes(raster, launch.varyings[str(argument.items[0])]).view(np.uint8)
                start = machine.add(f"`{argument.name}`", Space.Constant, rows.reshape(-1))
                machine.set(argument, start + rows.shape[1] * np.arange(len(rows))[:, None])
            else:
                machine.take(argument, fragments.fragment_input(raster, argument))
        return machine

    def run(self, launch: Launch, fuel: int = FUEL) -> Rendering:
        machine = self.machine(launch, fuel)
        result = evaluate(machine)
        returned: Mapping[int | str, Expected] = {}
        if isinstance(machine, _DrawMachine):
            outputs = list(machine.returned(result.outputs[RETURNED]))
            if machine.raster:
                returned = fragments.attachments(machine.raster, outputs)
            elif isinstance(launch, VertexDraw):
                returned = _vertex_outputs(launch, outputs)
        rendering = Rendering(
            launch,
            {key: result.outputs[key] for key in launch.buffers},
            result.blocks,
            frozenset(),
            False,
            textures=written_textures(machine, result),
            returned=returned,
            comparing=frozenset(comparing(machine)),
        )
        ends = [{int(bits.min()), int(bits.max())} for bits in _checked(rendering) if len(bits)]
        varied = any(len(pair) > 1 for pair in ends)
        return replace(rendering, extremes=frozenset().union(*ends), varied=varied)


def _checked(rendering: Rendering) -> Iterator[NDArray[Any]]:
    """For each output, the bits of the numbers that were written and have one right value."""
    for image in rendering.images():
        yield image.checked.view(f"u{image.values.itemsize}")
    for key, output in rendering.outputs.items():
        if (output.data != rendering.launch.buffers[key].data).any():
            element = output.floats[0].element if output.floats else output.element
            yield elements(output.data, output.written & ~output.unstable, DTYPES[element].itemsize)


def _vertex_input(machine: Machine, draw: VertexDraw, argument: EntryArgument) -> Any:
    ids = np.tile(draw.indices + draw.base_vertex, draw.instances)
    if argument.role == "vertex_input":
        return draw.attributes[machine.value(argument.get("location_index"))][ids]
    built_ins = {
        "vertex_id": ids,
        "instance_id": np.arange(draw.instances).repeat(len(draw.indices)) + draw.base_instance,
        "base_vertex": draw.base_vertex,
        "base_instance": draw.base_instance,
        "amplification_id": 0,
        "amplification_count": 1,
    }
    if argument.role not in built_ins:
        raise Inconclusive(Reason.Unsupported, f"an argument of role air.{argument.role}")
    return built_ins[argument.role]


def _vertex_outputs(
    draw: VertexDraw, outputs: list[tuple[EntryArgument, Expected]]
) -> dict[int | str, Expected]:
    """Several members may be clip distances, which Vulkan has in one array."""
    members: dict[str, list[Expected]] = {}
    for argument, expected in outputs:
        name = str(argument.items[0]) if argument.role == "vertex_output" else argument.role
        members.setdefault(name, []).append(expected)
    shape = draw.instances, len(draw.indices), -1
    joined: dict[int | str, Expected] = {}
    for name, found in members.items():
        parts = zip(*(expected.parts for expected in found), strict=True)
        joined[name] = Expected(*(np.hstack(part).reshape(shape) for part in parts))
    return joined
