"""The order of the passes on the SPIR-V tree. A rare one is imported only when it runs."""

from __future__ import annotations

from metal2vulkan.host.observer import Observer
from metal2vulkan.legalize.dead_code import remove_dead_code
from metal2vulkan.legalize.empty_blocks import remove_empty_blocks
from metal2vulkan.legalize.half_rounding import keep_half_roundings
from metal2vulkan.legalize.idioms import hide_idioms
from metal2vulkan.legalize.long_division import expand_long_divisions
from metal2vulkan.legalize.reconvergence import add_reconvergence_mode, find_promises
from metal2vulkan.legalize.saturation import replace_nans_before_saturating
from metal2vulkan.legalize.selects import splat_conditions
from metal2vulkan.legalize.ssa import construct_ssa
from metal2vulkan.options import SimdMode, Stage, Tier, TransformOptions
from metal2vulkan.spirv.names import Capability, ExecutionModel
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F16, U8, U16, U64, Ty, lacking_types
from metal2vulkan.target import Target


def legalize(
    module: ModuleTree, options: TransformOptions, tier: Tier, observer: Observer
) -> FlowGraph:
    """Runs the passes: first on the structured form, then on the graph."""
    target = options.target
    _rewrite_statements(module, target, tier, observer)
    is_clustered = options.simd is SimdMode.Cluster32
    promises = find_promises(module, is_clustered, target)
    if target.may_be_a_cpu:
        from metal2vulkan.legalize.loop_exits import leave_loops_through_phis

        if leave_loops_through_phis(module):
            observer.after_spirv_pass(f"loop-exits {tier}", module)
    graph = construct_ssa(module)
    add_reconvergence_mode(module, promises)
    observer.after_spirv_pass(f"ssa {tier}", module, graph)
    remove_dead_code(graph)
    observer.after_spirv_pass(f"dead-code {tier}", module, graph)
    _rewrite_arithmetic(module, graph, target, tier, observer)
    remove_empty_blocks(graph)
    observer.after_spirv_pass(f"empty-blocks {tier}", module, graph)
    if target.vulkan < (1, 2):
        splat_conditions(module, graph)
        observer.after_spirv_pass(f"selects {tier}", module, graph)
    return graph


def _rewrite_statements(module: ModuleTree, target: Target, tier: Tier, observer: Observer) -> None:
    """The passes that add branches, or that need the whole quad or threadgroup to run them."""
    if any(need == Capability.ShaderNonUniform for need, _ in module.needs):
        from metal2vulkan.legalize.descriptor_arrays import index_by_constants

        if index_by_constants(module, target):
            observer.after_spirv_pass(f"descriptor-arrays {tier}", module)
    if module.model == ExecutionModel.Fragment and not target.has("shaderDemoteToHelperInvocation"):
        from metal2vulkan.legalize.discards import discard_without_demoting

        discard_without_demoting(module)
        observer.after_spirv_pass(f"discards {tier}", module)
    if module.has_everyone:
        from metal2vulkan.legalize.predicate import predicate

        predicate(module)
        observer.after_spirv_pass(f"predicate {tier}", module)
    if module.quad_lane and not target.has_subgroup_operation("quad", Stage.Fragment):
        from metal2vulkan.legalize.quads import exchange_by_derivatives

        exchange_by_derivatives(module)
        observer.after_spirv_pass(f"quads {tier}", module)


def _rewrite_arithmetic(
    module: ModuleTree, graph: FlowGraph, target: Target, tier: Tier, observer: Observer
) -> None:
    """The passes that keep clear of drivers' faults, and of types that the device lacks."""
    lacking = lacking_types(target)
    if F16 not in lacking:
        keep_half_roundings(module, graph)
    observer.after_spirv_pass(f"half-rounding {tier}", module, graph)
    hide_idioms(module, graph)
    observer.after_spirv_pass(f"idioms {tier}", module, graph)
    if replace_nans_before_saturating(module, graph):
        observer.after_spirv_pass(f"saturation {tier}", module, graph)
    if lacking:
        _replace_types(module, graph, lacking, tier, observer)
    if U64 not in lacking:
        expand_long_divisions(module, graph)
        observer.after_spirv_pass(f"long-division {tier}", module, graph)
    if target.may_be_a_cpu and not target.has("shaderRoundingModeRTEFloat32"):
        from metal2vulkan.legalize.unsigned_floats import round_unsigned_once

        round_unsigned_once(module, graph)
        observer.after_spirv_pass(f"unsigned-floats {tier}", module, graph)


def _replace_types(
    module: ModuleTree, graph: FlowGraph, lacking: list[Ty], tier: Tier, observer: Observer
) -> None:
    """Each of these passes may leave types for a later one to replace."""
    from metal2vulkan.legalize.ranges import Ranges
    from metal2vulkan.legalize.types.halves import replace_halves
    from metal2vulkan.legalize.types.long_integers import replace_long_integers
    from metal2vulkan.legalize.types.short_integers import replace_short_integers

    if F16 in lacking:
        replace_halves(module, graph)
        observer.after_spirv_pass(f"halves {tier}", module, graph)
    if short := [ty for ty in (U8, U16) if ty in lacking]:
        replace_short_integers(module, graph, short)
        observer.after_spirv_pass(f"short-integers {tier}", module, graph)
    if U64 in lacking:
        ranges = Ranges(graph)
        expand_long_divisions(module, graph, ranges)
        observer.after_spirv_pass(f"long-division {tier}", module, graph)
        replace_long_integers(module, graph, ranges)
        observer.after_spirv_pass(f"long-integers {tier}", module, graph)
