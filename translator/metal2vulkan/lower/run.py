"""Lowers one program in one tier, and assembles it."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.emit.assemble import assemble
from metal2vulkan.errors import TierError
from metal2vulkan.ir.types import Type
from metal2vulkan.lower import resources
from metal2vulkan.lower.body import Body
from metal2vulkan.lower.context import Context, Interface
from metal2vulkan.lower.kernel import KernelInterface
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.lower.program import Program
from metal2vulkan.lower.values import Data, build, member_types
from metal2vulkan.options import SimdMode, Stage, Tier
from metal2vulkan.reflect import ShaderReflection, ThreadgroupMemory
from metal2vulkan.spv.nodes import Statement


class Emitted(NamedTuple):
    spirv: bytes
    reflection: ShaderReflection
    origins: tuple[str | None, ...] | None
    """When traced: the instruction of the IR behind each instruction of the module."""


def lower(program: Program, tier: Tier, traced: bool) -> Emitted:
    cx = Context(program, tier)
    cx.module.float_controls = not program.fast_math
    origins = None
    if traced:
        from metal2vulkan.lower.origins import Origins

        origins = Origins(cx)
    interface = _interface(cx)
    _parameters(cx, interface)
    statements: list[Statement] = []
    with cx.b.inside(statements):
        Body(cx, interface, origins.announce if origins else None).lower(program.tree.body)
        fields = interface.finish()
    bindings = [*resources.declare_buffers(cx), *fields.pop("bindings", ())]
    if any(root.kind is RootKind.Handle for root in program.pointers.roots):
        from metal2vulkan.lower import textures

        bindings += textures.bindings(cx)
    lanes = cx.lanes if cx.uses_lanes else None
    body = cx.prologue + statements
    if lanes:
        body = lanes.finish(body)
    excluded = tuple(program.options.excluded_features)
    module = assemble(cx.module, body, excluded)
    if clash := [name for name in (*module.features, *module.extensions) if name in excluded]:
        raise TierError("needs an excluded feature", ", ".join(clash))
    mode = program.options.simd if lanes else None
    fixed = resources.fixed_threadgroup_bytes(cx, module.declared)
    scratch = lanes.scratch_bytes() if lanes else ThreadgroupMemory()
    reflection = ShaderReflection(
        program.stage,
        program.entry.name,
        tier,
        bindings=tuple(bindings),
        function_constants=resources.function_constants(cx),
        specialization_constants=resources.specializations(cx, module.declared),
        required_features=module.features,
        required_extensions=module.extensions,
        threadgroup_memory=ThreadgroupMemory(fixed + scratch.fixed, scratch.per_thread),
        simd_mode=mode,
        subgroup_size=None if mode in (None, SimdMode.Emulate) else SIMD_WIDTH,
        subgroup_operations=module.subgroup_operations,
        **fields,
    )
    vars(cx).clear()  # Its helpers refer back to it, which would leave all to the collector.
    return Emitted(module.spirv, reflection, origins.of(module.words) if origins else None)


def _interface(cx: Context) -> Interface:
    if cx.program.stage is Stage.Kernel:
        return KernelInterface(cx)
    from metal2vulkan.lower.graphics import interface_for

    return interface_for(cx)


def _parameters(cx: Context, interface: Interface) -> None:
    arguments = {enabled.argument.position: enabled.argument for enabled in cx.program.inputs}
    for param in cx.program.function.params:
        argument = arguments.get(param.index)
        if param.type.is_pointer:
            cx.values[param] = cx.memory.origin(param)
        elif argument is None:
            cx.values[param] = build(param.type, cx.module.zero)
        elif param.type.holds_pointer:
            (root,) = cx.program.pointers.roots_of(param)
            cx.values[param] = _handles(cx, root, param.type, 0)
        else:
            cx.values[param] = interface.input(argument, param.type)


def _handles(cx: Context, root: Root, type: Type, offset: int) -> Data:
    """An array of textures or samplers that is passed by value."""
    if type.is_pointer:
        return cx.memory.encode(LoweredPointer((root,), offset=offset))
    places = (type.member(n) for n in range(len(member_types(type))))
    return [_handles(cx, root, member, offset + at) for member, at in places]
