"""Makes a launch or a draw from a signature. Whatever a sidecar does not give is made up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

from m2v_gates.inputs.graphics.dice import SeededChoices
from m2v_gates.inputs.graphics.geometry import fragment_draw, vertex_draw
from m2v_gates.inputs.graphics.parameters import ParameterValues
from m2v_gates.inputs.graphics.textures import (
    DeclaredTexture,
    make_sampler,
    make_texture,
    pixel_sampler,
)
from m2v_gates.inputs.plan import BufferMaker, LaunchPlan
from m2v_gates.inputs.sidecar import list_of, read_document, read_launches, read_run, table_of
from m2v_gates.reference.graphics.handles import handles
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.images import PixelFormat
from m2v_gates.reference.launch import Buffer, Launch, LaunchError
from m2v_gates.reference.machine import Machine
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.signature import THREADGROUP
from metal2vulkan.options import TransformOptions

_CAPACITY: Final = 1 << 13
"""Bytes of a buffer of no fixed length, and of all threadgroup buffers together."""
_DRAW_KEYS: Final = {
    *("name", "entry", "constants", "buffers", "expected", "textures", "samplers", "inputs")
}


@dataclass(frozen=True)
class WrittenLaunch:
    """A `[[draw]]` or a `[[run]]`. Its textures and samplers are still tables."""

    launch: Launch
    ranges: Mapping[str, Any] = field(default_factory=dict)
    """The least and the greatest value of attributes and varyings, by name."""


def read_written(text: str, entry: str | None, stage: str) -> list[WrittenLaunch]:
    """Raises `LaunchError`, naming the bad key."""
    document = read_document(text)
    runs, draws = [WrittenLaunch(launch) for launch in read_launches(text, entry)], []
    for number, table in enumerate(list_of(document.get("draw", []), "draw"), 1):
        where = f"draw {number}"
        run = {**table_of(table, where, _DRAW_KEYS), "threadgroup": 1}
        ranges = table_of(run.pop("inputs", {}), f"{where}: inputs")
        for name, ends in ranges.items():
            numbers = isinstance(ends, list) and all(type(end) in (int, float) for end in ends)
            if not numbers or len(ends) != 2 or not -(2**31) <= ends[0] <= ends[1] < 2**32:
                raise LaunchError(f"{where}: inputs.{name} must be [least, greatest]")
        written = WrittenLaunch(read_run(run, where), ranges)
        draws += [written] if entry is None or run.get("entry", entry) == entry else []
    wrong = "draw" if stage == "kernel" else "run"
    if entry and any(table.get("entry") == entry for table in document.get(wrong, [])):
        raise LaunchError(f"a [[{wrong}]] names `{entry}`, which is a {stage} function")
    return runs if stage == "kernel" else draws


class LaunchMaker:
    def __init__(self, shader: CompiledShader, options: TransformOptions) -> None:
        self._shader = shader
        self._options = options
        self._parameters = ParameterValues(shader)

    def make(self, written: WrittenLaunch, dice: SeededChoices, style: int) -> Launch:
        """`style` chooses the filters of samplers."""
        given, signature = written.launch, self._shader.signature
        baked: Any = dict(self._options.constants)
        constants = {**self._parameters.constants(dice), **given.constants, **baked}
        machine = Machine(self._shader, replace(given, constants=constants), [])
        shared = [
            machine.value(argument.get("location_index"))
            for argument in filter(machine.enabled, signature.inputs)
            if argument.role == "buffer" and argument.space == THREADGROUP
        ]
        lengths = {slot: _CAPACITY // len(shared) // 16 * 16 for slot in shared}
        machine.launch = replace(
            machine.launch,
            buffers=self._buffers(machine, dice),
            threadgroup_bytes={**lengths, **given.threadgroup_bytes},
        )
        textures, samplers = self._handles(machine, dice, style)
        launch = replace(machine.launch, textures=textures, samplers=samplers)
        names = {a.name for a in signature.inputs if a.role in ("vertex_input", "fragment_input")}
        if unknown := written.ranges.keys() - names:
            raise LaunchError(f"{given.name}: no attribute or varying is named `{min(unknown)}`")
        if signature.stage == "vertex":
            return vertex_draw(machine, launch, dice, written.ranges)
        if signature.stage == "fragment":
            return fragment_draw(machine, launch, dice, written.ranges, self._options.sample_count)
        return launch

    def _buffers(self, machine: Machine, dice: SeededChoices) -> dict[int, Buffer]:
        arguments = list(filter(machine.enabled, self._shader.signature.buffers))
        values = {
            name: value
            for argument in arguments
            for name, value in self._parameters.of_buffer(argument, dice).items()
        }
        contents = BufferMaker(LaunchPlan((1,), values=values, seed=dice.seed), _CAPACITY)
        contents.buffers.update(machine.launch.buffers)
        for argument in arguments:
            slot = machine.value(argument.get("location_index"))
            if slot not in machine.launch.buffers:
                contents.add(slot, argument)
        return contents.buffers

    def _handles(
        self, machine: Machine, dice: SeededChoices, style: int
    ) -> tuple[dict[Any, Any], dict[Any, Any]]:
        given, found = machine.launch, list(handles(machine))
        types = {
            handle: DeclaredTexture.parse(handle.argument.type_name)
            for handle in found
            if handle.argument.role == "texture"
        }
        sampled = [type for handle, type in types.items() if "air.sample" in handle.argument.items]
        integers = any(type.numeric != "sfloat" for type in sampled)
        atomic = "_explicit_texture" in self._shader.text
        formats: Any = dict(self._options.storage_formats)
        if packed := [name for name in formats.values() if not PixelFormat.parse(name)]:
            raise Inconclusive(Reason.Unsupported, f"the storage format {packed[0]}")
        filters: Any = dict(self._options.pixel_samplers)
        textures: dict[Any, Any] = {}
        samplers: dict[Any, Any] = {}
        for handle in found:
            key: Any = handle.key
            where, generator = f"{given.name}: {handle.argument.role}s.{key}", dice.roll()
            if type := types.get(handle):
                writable = handle.argument.writable
                table = table_of(given.textures.get(key, {}), where)
                table = {"format": formats.get(key) if writable else None, **table}
                channels = 1 if atomic and writable and type.numeric != "sfloat" else 4
                textures[key] = tuple(
                    make_texture(type, table, channels, generator, where)
                    for _ in range(handle.count)
                )
            else:
                settings: object = given.samplers.get(key, {})
                made = [
                    make_sampler(style + len(samplers) + n, integers, settings, generator, where)
                    for n in range(handle.count)
                ]
                samplers[key] = tuple(
                    pixel_sampler(s, filters[key]) if key in filters else s for s in made
                )
        for role, asked, known in (
            ("texture", given.textures, textures),
            ("sampler", given.samplers, samplers),
        ):
            if unknown := asked.keys() - known.keys():
                raise LaunchError(f"{given.name}: the function has no {role} {min(unknown)}")
        return textures, samplers
