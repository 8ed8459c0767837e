"""Adds to a reflection what is known only when the module is complete."""

from __future__ import annotations

from dataclasses import replace

from metal2vulkan.contract import MAX_SUBGROUP_SIZE, SIMD_WIDTH
from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.legalize.requirements import Requirements
from metal2vulkan.options import SimdMode
from metal2vulkan.reflect import (
    Binding,
    BindingKind,
    ConditionOp,
    ConditionStep,
    ShaderReflection,
    SpecializationConstant,
    StructMembers,
    SubgroupRequest,
    ThreadgroupMemory,
)
from metal2vulkan.registry import DeviceStruct, struct_of
from metal2vulkan.spirv.names import Decoration, Op
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import THREADGROUP_ALIGNMENT, ModuleTree
from metal2vulkan.spv.nodes import BOOL, Node
from metal2vulkan.target import Target


def completed(
    reflection: ShaderReflection,
    module: ModuleTree,
    declared: Declared,
    needs: Requirements,
    target: Target,
) -> ShaderReflection:
    sizes = (size for variable, size in module.threadgroup_bytes.items() if variable in declared)
    fixed = sum(size + -size % THREADGROUP_ALIGNMENT for size in sizes)
    constants = sorted(module.specializations.items())
    return replace(
        reflection,
        bindings=_with_bounds(reflection.bindings, module, declared, target),
        specialization_constants=tuple(
            _specialization(spec_id, node) for spec_id, node in constants if node in declared
        ),
        required_features=needs.features,
        required_extensions=needs.vulkan_extensions,
        subgroup_operations=needs.subgroup_operations,
        subgroup_request=_subgroup_request(reflection.simd_mode, needs),
        threadgroup_memory=ThreadgroupMemory(fixed, reflection.threadgroup_memory.per_thread),
    )


def with_structs(reflection: ShaderReflection, vulkan: tuple[int, int]) -> ShaderReflection:
    """Sorts `required_features` into the structs that hold them in this version of Vulkan."""
    members: dict[DeviceStruct, list[str]] = {}
    for name in reflection.required_features:
        members.setdefault(struct_of(name, vulkan), []).append(name)

    def listed(are_features: bool) -> tuple[StructMembers, ...]:
        structs = sorted(each for each in members if each.has_features is are_features)
        return tuple(StructMembers(each.name, tuple(members[each])) for each in structs)

    return replace(reflection, features_to_enable=listed(True), properties_to_check=listed(False))


def with_unused_marked(
    reflection: ShaderReflection, module: ModuleTree, graph: FlowGraph
) -> ShaderReflection:
    """Marks each binding that no instruction refers to. A resource's variable is always an
    instruction's first operand."""
    operands = {node.args[0] for block in graph.blocks for node in block.nodes if node.args}
    used = {
        decoration[1]
        for node, decorations in module.decorations.items()
        if node.op == Op.Variable and node in operands
        for decoration in decorations
        if decoration[0] == Decoration.Binding
    }
    bindings = (
        replace(b, unused=True) if b.descriptor and b.descriptor.binding not in used else b
        for b in reflection.bindings
    )
    return replace(reflection, bindings=tuple(bindings))


def with_dense_ids(reflection: ShaderReflection) -> ShaderReflection:
    """Renumbers every specialization id as `number_densely` does those of the module. Ids that the
    module does not declare come after those, so that setting one changes nothing."""
    numbers = {constant.id: n for n, constant in enumerate(reflection.specialization_constants)}

    def dense(id: int) -> int:
        return numbers.setdefault(id, len(numbers))

    def if_any(id: int | None) -> int | None:
        return None if id is None else dense(id)

    def renumbered(step: ConditionStep) -> ConditionStep:
        reads_id = step.op is ConditionOp.Specialization
        return replace(step, operands=tuple(map(dense, step.operands))) if reads_id else step

    return replace(
        reflection,
        specialization_constants=tuple(
            replace(c, id=dense(c.id), contract_id=c.id)
            for c in reflection.specialization_constants
        ),
        function_constants=tuple(
            replace(
                c,
                specialization_ids=tuple(map(dense, c.specialization_ids)),
                defined_specialization_id=if_any(c.defined_specialization_id),
            )
            for c in reflection.function_constants
        ),
        bindings=tuple(
            replace(b, specialization_id=if_any(b.specialization_id)) for b in reflection.bindings
        ),
        alternatives=tuple(
            replace(a, condition=tuple(map(renumbered, a.condition)))
            for a in reflection.alternatives
        ),
    )


def _subgroup_request(mode: SimdMode | None, needs: Requirements) -> SubgroupRequest | None:
    if mode in (None, SimdMode.Emulate):
        return None
    most = MAX_SUBGROUP_SIZE if mode is SimdMode.Cluster32 else SIMD_WIDTH
    return SubgroupRequest(SIMD_WIDTH, most, "computeFullSubgroups" in needs.features)


def _with_bounds(
    bindings: tuple[Binding, ...], module: ModuleTree, declared: Declared, target: Target
) -> tuple[Binding, ...]:
    """Gives each buffer the reach of its shortest view, within the device's longest range. A view
    that only dead code used is gone."""
    longest = target.limit("maxStorageBufferRange")
    bounds: dict[int | None, int] = {}
    for variable, (index, reach) in module.buffer_reach.items():
        if variable in declared:
            bounds[index] = min(reach, bounds.get(index, longest or reach))
    return tuple(
        replace(b, max_bytes=bounds[b.metal_index])
        if b.kind is BindingKind.Buffer and b.descriptor_type == "storage_buffer"
        else b
        for b in bindings
    )


def _specialization(spec_id: int, node: Node) -> SpecializationConstant:
    ty = node.type
    if ty is BOOL:
        return SpecializationConstant(spec_id, "bool", 4, int(node.op == Op.SpecConstantTrue))
    bits = sum(word << 32 * n for n, word in enumerate(node.args) if isinstance(word, int))
    return SpecializationConstant(spec_id, f"{'f' if ty.is_float else 'u'}{ty.bits}", ty.size, bits)
