"""The reflection's view of buffers, threadgroup memory and constants."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Final

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.contract import (
    ADDRESS_TABLE_BINDING,
    DEFAULT_THREADGROUP_BYTES,
    THREADGROUP_BYTES_ID,
    defined_id,
    lane_id,
)
from metal2vulkan.lower.context import Context
from metal2vulkan.meta import Field
from metal2vulkan.options import Stage
from metal2vulkan.reflect import (
    Binding,
    BindingKind,
    Descriptor,
    FunctionConstant,
    Member,
    SpecializationConstant,
)
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import BOOL, U32, Node

_STORES: Final = {
    Stage.Vertex: "vertexPipelineStoresAndAtomics",
    Stage.Fragment: "fragmentStoresAndAtomics",
}


def require_stores(cx: Context) -> None:
    """The shader writes a buffer or a texture."""
    if cx.program.stage in _STORES:
        cx.module.require(_STORES[cx.program.stage])


def declare_buffers(cx: Context) -> list[Binding]:
    """Every enabled buffer is declared, used or not."""
    memory = cx.memory
    optional = {e.argument.position for e in cx.program.inputs if e.optional}
    bindings = []
    for root in cx.program.pointers.roots:
        if root.kind in (RootKind.Buffer, RootKind.Threadgroup) and root.argument:
            bindings.append(_buffer(cx, root, root.argument.position in optional))
        if root.written and root.kind in (RootKind.Buffer, RootKind.Address):
            require_stores(cx)
    for binding in sorted(memory.tables):
        kind = (
            BindingKind.AddressTable
            if binding == ADDRESS_TABLE_BINDING
            else BindingKind.OffsetTable
        )
        descriptor = Descriptor(cx.options.descriptor_set, binding)
        bindings.append(Binding(kind, None, descriptor, "storage_buffer", access="read"))
    return bindings


def _buffer(cx: Context, root: Root, optional: bool) -> Binding:
    argument, slot = root.argument, root.slot
    assert argument is not None and slot is not None
    descriptor = spec_id = None
    if root.kind is RootKind.Threadgroup:
        spec_id = THREADGROUP_BYTES_ID + slot
        cx.module.kept.append(cx.module.specialization(spec_id, U32, DEFAULT_THREADGROUP_BYTES))
    elif root not in cx.memory.plan.addressed:
        descriptor = Descriptor(cx.options.descriptor_set, slot)
        if root not in cx.memory.buffers.views:
            cx.memory.buffers.view(root, U32)
    access = argument.access or "read"
    return Binding(
        BindingKind.Buffer if spec_id is None else BindingKind.ThreadgroupBuffer,
        slot,
        descriptor,
        "storage_buffer" if descriptor else None,
        name=argument.name,
        param_index=argument.position,
        address_space=root.space,
        declared_size=argument.number("air.buffer_size"),
        element_size=argument.number("air.arg_type_size"),
        type_name=argument.type_name,
        type_layout=_layout(argument.fields) or None,
        access="read_write" if root.written and access == "read" else access,
        optional=optional,
        specialization_id=spec_id,
    )


def _layout(fields: Iterable[Field]) -> tuple[Member, ...]:
    return tuple(
        Member(f.name, f.type_name, f.offset, f.size, f.array_length, _layout(f.fields))
        for f in fields
    )


def function_constants(cx: Context) -> tuple[FunctionConstant, ...]:
    baked = dict(cx.options.constants)
    constants = []
    for index, (declared, type) in cx.program.constants.items():
        is_baked = index in baked
        ids = () if is_baked else tuple(lane_id(index, lane) for lane in range(type.count))
        defined = None if is_baked else defined_id(index)
        name, type_name = declared.name, declared.type_name or type.name
        constants.append(
            FunctionConstant(index, name, type_name, declared.required, is_baked, ids, defined)
        )
    return tuple(constants)


def specializations(cx: Context, declared: Collection[Node]) -> tuple[SpecializationConstant, ...]:
    found = []
    for spec_id, node in sorted(cx.module.specializations.items()):
        ty = node.type
        if node not in declared:
            continue
        if ty is BOOL:
            found.append(
                SpecializationConstant(spec_id, "bool", 4, int(node.op == Op.SpecConstantTrue))
            )
        else:
            bits = sum(word << 32 * n for n, word in enumerate(node.args) if isinstance(word, int))
            name = f"{'f' if ty.is_float else 'u'}{ty.bits}"
            found.append(SpecializationConstant(spec_id, name, ty.size, bits))
    return tuple(found)


def fixed_threadgroup_bytes(cx: Context, declared: Collection[Node]) -> int:
    return sum(
        -(-root.size // 16) * 16
        for root, cells in cx.memory.objects.items()
        if root.kind is RootKind.Threadgroup and cells.variable in declared
    )
