"""Adds to a reflection what is known only when the module is complete."""

from __future__ import annotations

from dataclasses import replace

from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.legalize.requirements import Requirements
from metal2vulkan.reflect import (
    Binding,
    BindingKind,
    ShaderReflection,
    SpecializationConstant,
    ThreadgroupMemory,
)
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.module import THREADGROUP_ALIGNMENT, ModuleTree
from metal2vulkan.spv.nodes import BOOL, Node


def completed(
    reflection: ShaderReflection, module: ModuleTree, declared: Declared, needs: Requirements
) -> ShaderReflection:
    sizes = (size for variable, size in module.threadgroup_bytes.items() if variable in declared)
    fixed = sum(size + -size % THREADGROUP_ALIGNMENT for size in sizes)
    constants = sorted(module.specializations.items())
    return replace(
        reflection,
        bindings=_with_bounds(reflection.bindings, module, declared),
        specialization_constants=tuple(
            _specialization(spec_id, node) for spec_id, node in constants if node in declared
        ),
        required_features=needs.features,
        required_extensions=needs.vulkan_extensions,
        subgroup_operations=needs.subgroup_operations,
        threadgroup_memory=ThreadgroupMemory(fixed, reflection.threadgroup_memory.per_thread),
    )


def _with_bounds(
    bindings: tuple[Binding, ...], module: ModuleTree, declared: Declared
) -> tuple[Binding, ...]:
    """Gives each buffer the reach of its shortest view. One that only dead code used is gone."""
    bounds: dict[int | None, int] = {}
    for variable, (index, reach) in module.buffer_reach.items():
        if variable in declared:
            bounds[index] = min(reach, bounds.get(index, reach))
    return tuple(
        replace(b, max_bytes=bounds[b.metal_index])
        if b.kind is BindingKind.Buffer and b.descriptor
        else b
        for b in bindings
    )


def _specialization(spec_id: int, node: Node) -> SpecializationConstant:
    ty = node.type
    if ty is BOOL:
        return SpecializationConstant(spec_id, "bool", 4, int(node.op == Op.SpecConstantTrue))
    bits = sum(word << 32 * n for n, word in enumerate(node.args) if isinstance(word, int))
    return SpecializationConstant(spec_id, f"{'f' if ty.is_float else 'u'}{ty.bits}", ty.size, bits)
