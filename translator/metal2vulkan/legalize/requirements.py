"""Works out what a device must support, from what is left in the module."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final, NamedTuple

from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.legalize.features import NEEDS, OF_TYPE, SPIRV_VERSION, Needs, needs_of
from metal2vulkan.spirv.names import OP_CAPABILITY, Capability, ExecutionMode, Op
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.target import DEFAULT, Target

NEEDS_OF_MODE: Final[dict[object, Needs]] = {
    ExecutionMode.SubgroupUniformControlFlowKHR: Needs(
        "shaderSubgroupUniformControlFlow",
        None,
        "SPV_KHR_subgroup_uniform_control_flow",
        "VK_KHR_shader_subgroup_uniform_control_flow",
    ),
    ExecutionMode.MaximallyReconvergesKHR: Needs(
        "shaderMaximalReconvergence",
        None,
        "SPV_KHR_maximal_reconvergence",
        "VK_KHR_shader_maximal_reconvergence",
    ),
}
"""Of the execution modes that no capability stands for."""


class Requirements(NamedTuple):
    """Each list is sorted."""

    spirv_version: tuple[int, int]
    capabilities: tuple[int, ...]
    spirv_extensions: tuple[str, ...]
    uses_glsl: bool
    """Whether an instruction of GLSL.std.450 is used."""
    features: tuple[str, ...]
    vulkan_extensions: tuple[str, ...]
    subgroup_operations: tuple[str, ...]


def find_requirements(
    module: ModuleTree, graph: FlowGraph, declared: Declared, target: Target = DEFAULT
) -> Requirements:
    """Those of the types, opcodes and modes in use, and those that lowering asked for."""
    needs = {need for need, node in module.needs if node is None or node.live or node in declared}
    needs.add(Capability.Shader)
    types = (ty for ty in OF_TYPE if ty in declared and ty not in module.only_stored)
    needs.update(OF_TYPE[ty] for ty in types)
    opcodes = {node.op for block in graph.blocks for node in block.nodes}
    needs.update(OP_CAPABILITY[op] for op in opcodes if OP_CAPABILITY.get(op) in NEEDS)
    capabilities = sorted(need for need in needs if isinstance(need, int))
    rows = [needs_of(need, target) for need in needs]
    rows += [NEEDS_OF_MODE[mode] for mode, *_ in module.modes if mode in NEEDS_OF_MODE]
    return Requirements(
        SPIRV_VERSION[target.vulkan],
        tuple(capabilities),
        _distinct(row.spirv_extension for row in rows),
        Op.ExtInst in opcodes,
        _distinct(row.feature for row in rows),
        _distinct(row.vulkan_extension for row in rows),
        _distinct(row.subgroup_operation for row in rows),
    )


def _distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(sorted({name for name in names if name}))
