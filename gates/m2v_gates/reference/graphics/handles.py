"""Gives a machine its textures and samplers, as arguments and within argument buffers."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from m2v_gates.reference.executor import RESOURCES
from m2v_gates.reference.graphics import sampling  # noqa: F401 (it registers its rules)
from m2v_gates.reference.graphics.expected import Expected
from m2v_gates.reference.graphics.samplers import COMPARES, SAMPLES, USES_OFFSET, sampler_bytes
from m2v_gates.reference.images import NUMERICS, HandleKey, HostTexture
from m2v_gates.reference.launch import Buffer, LaunchError, StoredPointer
from m2v_gates.reference.machine import Machine
from m2v_gates.reference.result import Inconclusive, LaunchResult, Reason
from m2v_gates.reference.runtime.memory import Space
from m2v_gates.reference.signature import EntryArgument, Signature

ROLES: Final = ("texture", "sampler")
_HANDLE_BYTES: Final = 8


@dataclass(frozen=True)
class HandleArgument:
    """A texture or sampler argument, or an array of them."""

    key: HandleKey
    argument: EntryArgument
    count: int
    offsets: tuple[int, ...] = ()
    """Of each element, in an argument buffer."""

    def number(self, element: int, part: int = 0) -> int:
        """The negative key under which a machine holds an element, or with `part` its texels."""
        slot, offset = (self.key, -1) if isinstance(self.key, int) else self.key
        place = ((offset + 1 << 12) + slot << 16) + element
        return -1 - (4 * place + 2 * ROLES.index(self.argument.role) + part)

    def given(self, machine: Machine) -> tuple[Any, ...]:
        launch, role = machine.launch, self.argument.role
        table: Any = launch.textures if role == "texture" else launch.samplers
        if len(table.get(self.key, ())) != self.count:
            name = f"{role} {self.key} `{self.argument.name}`"
            raise LaunchError(f"{launch.name}: {name} needs {self.count} elements")
        return tuple(table[self.key])


def has_handles(signature: Signature) -> bool:
    members = (item.indirect for argument in signature.buffers for item in argument.fields)
    return any(argument and argument.role in ROLES for argument in (*signature.inputs, *members))


def _count(machine: Machine, argument: EntryArgument) -> int:
    after = argument.items[argument.items.index("air.location_index") + 2 :]
    return max(1, machine.value(after[0])) if after and not isinstance(after[0], str) else 1


def _handles_of(machine: Machine, argument: EntryArgument) -> Iterator[HandleArgument]:
    if argument.role in ROLES:
        slot = machine.value(argument.get("location_index"))
        yield HandleArgument(slot, argument, _count(machine, argument))
    elif argument.role == "indirect_buffer":
        slot, size = machine.value(argument.get("location_index")), argument.element_size
        buffer = None if argument.get("buffer_size") else machine.launch.buffers.get(slot)
        structs = range(0, max(len(buffer.data) // size, 1) * size if buffer else size, size)
        for item in argument.fields:
            if item.indirect and item.indirect.role in ROLES:
                first, count = item.offsets[0], _count(machine, item.indirect)
                spread = range(first, first + _HANDLE_BYTES * count, _HANDLE_BYTES)
                within = item.offsets if len(item.offsets) > 1 else spread
                offsets = tuple(start + offset for start in structs for offset in within)
                yield HandleArgument((slot, first), item.indirect, len(offsets), offsets)


def handles(machine: Machine) -> Iterator[HandleArgument]:
    """Those that the function constants enable."""
    for argument in filter(machine.enabled, machine.program.signature.inputs):
        yield from _handles_of(machine, argument)


def _bind_texture(
    machine: Machine, handle: HandleArgument, element: int, texture: HostTexture
) -> int:
    layers, depth, height, width, samples, channels = texture.levels[0].shape
    texels = np.concatenate([level.reshape(-1) for level in texture.levels])
    machine.bind(handle.number(element, 1), Buffer.of(f"{texels.dtype.kind}32", texels))
    numeric, bits = NUMERICS.index(texture.format.numeric), texture.format.bits
    words = [0, width, height, depth, layers, len(texture.levels), samples, channels, numeric, bits]
    descriptor = replace(
        Buffer.of("u64", words), pointers=(StoredPointer(0, handle.number(element, 1)),)
    )
    pointer = machine.bind(handle.number(element), descriptor)
    for region in machine.regions[-2:]:
        region.name = f"texture {handle.key} `{handle.argument.name}`"
    return pointer


def _bind(machine: Machine, handle: HandleArgument) -> list[int]:
    """The pointer that stands for each element."""
    return [
        _bind_texture(machine, handle, element, given)
        if isinstance(given, HostTexture)
        else machine.bind(handle.number(element), Buffer(sampler_bytes(given)))
        for element, given in enumerate(handle.given(machine))
    ]


def _bind_argument(machine: Machine, argument: EntryArgument) -> None:
    (handle,) = _handles_of(machine, argument)
    pointers = np.array(_bind(machine, handle))
    if not argument.type.startswith("ptr addrspace") or handle.count > 1:
        name = f"the array `{argument.name}`"
        pointers = np.array([machine.add(name, Space.Constant, pointers.view(np.uint8))])
    machine.set(argument, pointers)


_bind_buffer: Final = RESOURCES["indirect_buffer"]


def _bind_argument_buffer(machine: Machine, argument: EntryArgument) -> None:
    slot = machine.value(argument.get("location_index"))
    members = list(_handles_of(machine, argument))
    if members and (buffer := machine.launch.buffers.get(slot)):
        added = []
        for handle in members:
            _bind(machine, handle)
            added += [StoredPointer(at, handle.number(n)) for n, at in enumerate(handle.offsets)]
        if max(pointer.offset for pointer in added) + _HANDLE_BYTES > len(buffer.data):
            raise LaunchError(f"{machine.launch.name}: buffer {slot} is too short for its members")
        machine.bind(slot, replace(buffer, pointers=(*buffer.pointers, *added)), argument)
    _bind_buffer(machine, argument)


RESOURCES.update(dict.fromkeys(ROLES, _bind_argument), indirect_buffer=_bind_argument_buffer)


def written_textures(
    machine: Machine, result: LaunchResult
) -> dict[HandleKey, list[list[Expected]]]:
    """What each level of each writable texture must hold."""
    found: dict[HandleKey, list[list[Expected]]] = {}
    for handle in handles(machine):
        if handle.argument.role != "texture" or not handle.argument.writable:
            continue
        for element, texture in enumerate(handle.given(machine)):
            output, start, levels = result.outputs[handle.number(element, 1)], 0, []
            for level in texture.levels:
                offsets = start + 4 * np.arange(level.size).reshape(level.shape)
                levels.append(Expected.within(output, output.element, offsets))
                start += level.nbytes
            found.setdefault(handle.key, []).append(levels)
    return found


def comparing(machine: Machine) -> Iterator[tuple[HandleKey, int]]:
    """The bound samplers that the last run compared with."""
    for handle in handles(machine):
        for element in range(handle.count if handle.argument.role == "sampler" else 0):
            uses = machine.regions[machine.bound[handle.number(element)].number].data[USES_OFFSET]
            if uses == SAMPLES | COMPARES:
                detail = f"no Vulkan sampler both samples and compares, as {handle.key} does"
                raise Inconclusive(Reason.Unsupported, detail)
            if uses == COMPARES:
                yield handle.key, element
