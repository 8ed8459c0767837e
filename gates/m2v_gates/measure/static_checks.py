"""Checks of a valid module against its reflection, for what spirv-val and lavapipe let pass."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from metal2vulkan import contract
from metal2vulkan.options import Stage
from metal2vulkan.reflect import Binding, ShaderReflection
from metal2vulkan.spirv import decode_string, parse
from metal2vulkan.spirv.names import Capability, Decoration, Dim, ExecutionModel, Op, StorageClass

StaticFault = tuple[str, str]
"""A cause and its detail."""

_DISAGREE: Final = "the reflection and the module disagree"
_MODELS: Final = {
    Stage.Vertex: ExecutionModel.Vertex,
    Stage.Fragment: ExecutionModel.Fragment,
    Stage.Kernel: ExecutionModel.GLCompute,
}
_FEATURES: Final = {
    Capability.Int8: "shaderInt8",
    Capability.Int16: "shaderInt16",
    Capability.Int64: "shaderInt64",
    Capability.Float16: "shaderFloat16",
    Capability.Float64: "shaderFloat64",
    Capability.StorageBuffer8BitAccess: "storageBuffer8BitAccess",
    Capability.StorageBuffer16BitAccess: "storageBuffer16BitAccess",
    Capability.PhysicalStorageBufferAddresses: "bufferDeviceAddress",
}
_DERIVES_POINTER: Final = {Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain, Op.CopyObject}
_WRITES: Final = {
    opcode: 2
    for name, opcode in vars(Op).items()
    if name.startswith("Atomic") and name != "AtomicLoad"
} | dict.fromkeys((Op.Store, Op.AtomicStore, Op.AtomicFlagClear, Op.CopyMemory), 0)
"""The operand that holds the written pointer, by opcode."""
_TYPES: Final = {
    Op.TypeImage,
    Op.TypeSampler,
    Op.TypeSampledImage,
    Op.TypeArray,
    Op.TypeRuntimeArray,
    Op.TypePointer,
}


@dataclass
class _ModuleSummary:
    """What one walk over a module finds."""

    entry_points: list[tuple[int, str]] = field(default_factory=list)
    capabilities: set[int] = field(default_factory=set)
    decorations: dict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))
    """By decoration, then by target: its first operand."""
    types: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """The opcode, then the operands after the result."""
    constants: dict[int, int] = field(default_factory=dict)
    variables: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Pointer type and storage class."""
    written: set[int] = field(default_factory=set)


def static_faults(spirv: bytes, reflection: ShaderReflection) -> Iterator[StaticFault]:
    """Yield each way in which a module disagrees with its reflection, or aliases unsafely."""
    summary = _summarize(spirv)
    declared: dict[tuple[int, int], Binding] = {}
    for binding in reflection.bindings:
        if binding.descriptor is not None:
            place = binding.descriptor.set, binding.descriptor.binding
            if declared.setdefault(place, binding) is not binding:
                pair = f"{declared[place].name} and {binding.name} at {_place_name(place)}"
                yield "two resources share a binding", pair
    views: dict[tuple[int, int], list[int]] = defaultdict(list)
    for variable, number in summary.decorations[Decoration.Binding].items():
        views[summary.decorations[Decoration.DescriptorSet].get(variable, 0), number].append(
            variable
        )
    for place, variables in views.items():
        yield from _binding_faults(summary, _place_name(place), variables, declared.get(place))
    for place in sorted(declared.keys() - views.keys()):
        yield _DISAGREE, f"{_place_name(place)} is in the reflection only"
    yield from ((_DISAGREE, detail) for detail in _interface_faults(summary, reflection))


def _place_name(place: tuple[int, int]) -> str:
    return f"set {place[0]} binding {place[1]}"


def _summarize(spirv: bytes) -> _ModuleSummary:
    summary = _ModuleSummary()
    roots: dict[int, int] = {}
    for instruction in parse(spirv).instructions:
        opcode, words = instruction.opcode, instruction.operands
        if opcode in _DERIVES_POINTER:
            roots[words[1]] = roots.get(words[2], words[2])
        elif opcode in _WRITES:
            summary.written.add(roots.get(words[_WRITES[opcode]], words[_WRITES[opcode]]))
        elif opcode == Op.FunctionCall:  # the callee may write through any argument
            summary.written.update(roots.get(word, word) for word in words[3:])
        elif opcode == Op.Decorate:
            summary.decorations[words[1]][words[0]] = words[2] if len(words) > 2 else 0
        elif opcode in (Op.Constant, Op.SpecConstant):
            summary.constants[words[1]] = words[2]
        elif opcode in _TYPES:
            summary.types[words[0]] = (opcode, *words[1:])
        elif opcode == Op.Variable:
            summary.variables[words[1]] = words[0], words[2]
        elif opcode == Op.Capability:
            summary.capabilities.add(words[0])
        elif opcode == Op.EntryPoint:
            summary.entry_points.append((words[0], decode_string(words[2:])))
    return summary


def _binding_faults(
    summary: _ModuleSummary, where: str, variables: list[int], binding: Binding | None
) -> Iterator[StaticFault]:
    """Check the variables that share one binding against the reflection's entry for it."""
    written = not summary.written.isdisjoint(variables)
    # SPIR-V lets a driver assume that two variables do not overlap unless both are Aliased.
    aliased = summary.decorations[Decoration.Aliased]
    if written and len(variables) > 1 and not all(view in aliased for view in variables):
        yield "a view of a written binding is not Aliased", where
    if binding is None:
        yield _DISAGREE, f"{where} is in the module only"
        return
    if written and binding.access == "read":
        yield _DISAGREE, f"{where} is written, but reflected as read-only"
    host_sized = binding.argument_buffer is not None and binding.argument_buffer.stride
    reflected = binding.descriptor_type, 0 if host_sized else binding.descriptor_count
    for variable in variables:
        if (actual := _descriptor(summary, variable)) != reflected:
            yield _DISAGREE, f"{where} is {actual}, but reflected as {reflected}"


def _descriptor(summary: _ModuleSummary, variable: int) -> tuple[str, int]:
    """The descriptor type and count that a variable needs. Count 0 is for the host to choose."""
    pointer, storage = summary.variables[variable]
    pointee, count = summary.types.get(summary.types[pointer][2], (0,)), 1
    if pointee[0] == Op.TypeArray:
        pointee, count = summary.types.get(pointee[1], (0,)), summary.constants.get(pointee[2], 0)
    elif pointee[0] == Op.TypeRuntimeArray:
        pointee, count = summary.types.get(pointee[1], (0,)), 0
    if pointee[0] == Op.TypeSampler:
        return "sampler", count
    if pointee[0] == Op.TypeSampledImage:
        return "combined_image_sampler", count
    if pointee[0] != Op.TypeImage:
        return "uniform_buffer" if storage == StorageClass.Uniform else "storage_buffer", count
    dimension, is_storage = pointee[2], pointee[6] == 2
    if dimension == Dim.SubpassData:
        return "input_attachment", count
    if dimension == Dim.Buffer:
        return "storage_texel_buffer" if is_storage else "uniform_texel_buffer", count
    return "storage_image" if is_storage else "sampled_image", count


def _interface_faults(summary: _ModuleSummary, reflection: ShaderReflection) -> Iterator[str]:
    """Compare the entry point, constants, locations, sizes and features with the reflection."""
    if summary.entry_points != [(_MODELS[reflection.stage], contract.ENTRY_POINT)]:
        yield f"the module's entry point is not one {reflection.stage} {contract.ENTRY_POINT}"
    ids = {number: target for target, number in summary.decorations[Decoration.SpecId].items()}
    reflected = {constant.id for constant in reflection.specialization_constants}
    yield from _unmatched("specialization id", set(ids), reflected)
    is_vertex = reflection.stage is Stage.Vertex
    inputs = reflection.vertex_attributes if is_vertex else reflection.varyings
    outputs = reflection.varyings if is_vertex else reflection.render_targets
    for name, storage, variables in (
        ("input location", StorageClass.Input, inputs),
        ("output location", StorageClass.Output, outputs),
    ):
        located = summary.decorations[Decoration.Location].items()
        declared = {at for variable, at in located if summary.variables[variable][1] == storage}
        yield from _unmatched(name, declared, {variable.location for variable in variables})
    for axis, size in enumerate(reflection.local_size or ()):
        actual = summary.constants.get(ids.get(contract.LOCAL_SIZE_ID + axis, 0), size)
        if actual != size:
            yield f"the threadgroup size is {actual} on axis {axis}, but reflected as {size}"
    pushes = any(storage == StorageClass.PushConstant for _, storage in summary.variables.values())
    if pushes != bool(reflection.push_constants):
        yield f"push constants are in the {'module' if pushes else 'reflection'} only"
    for capability, feature in _FEATURES.items():
        if capability in summary.capabilities and feature not in reflection.required_features:
            yield f"the module needs {feature}, which is not reflected"


def _unmatched(what: str, declared: set[int], reflected: set[int]) -> Iterator[str]:
    """Describe each number that only the module or only the reflection has."""
    for number in sorted(declared ^ reflected):
        yield f"{what} {number} is in the {'module' if number in declared else 'reflection'} only"
