"""Constants, globals and function constants."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.contract import defined_id, lane_id
from metal2vulkan.ir.ops import IsDefined, SpecConstant
from metal2vulkan.ir.types import BFLOAT, I32, Kind
from metal2vulkan.ir.values import Const, Value
from metal2vulkan.lower.memory.model import Memory
from metal2vulkan.lower.values import Data, Lowered, held_as, member_types, native
from metal2vulkan.spv.nodes import BOOL, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def lower_constant(memory: Memory, value: Value) -> Lowered:
    """A constant or the address of a global. Undef may be any value, so it is zero."""
    return memory.origin(value) if value.type.is_pointer else _data(memory, value)


def _data(memory: Memory, value: Value) -> Data:
    module, type = memory.b.module, value.type
    if type.is_pointer:
        return memory.encode(memory.origin(value))
    assert isinstance(value, Const)
    ty = native(type)
    if ty is None:
        indices = range(len(member_types(type)))
        if type.kind is Kind.Int and isinstance(value.value, int):
            return [module.constant(held_as(I32), value.value >> 32 * n) for n in indices]
        if type.kind is Kind.Int:
            return [module.zero(held_as(I32)) for _ in indices]
        return [_data(memory, value.member(n)) for n in indices]
    if not isinstance(value.value, tuple):
        return module.constant(ty, value.value or 0)
    lanes = [_data(memory, lane) for lane in value.value[: ty.lanes]]
    return module.composite(ty, [lane for lane in lanes if isinstance(lane, Node)])


def function_constant(cx: Context, instr: SpecConstant) -> Node:
    """A specialization constant for each lane. AIR keeps a bool in a byte, and Vulkan specializes
    it as a VkBool32."""
    module, ty = cx.module, held_as(instr.type)
    is_bool = cx.program.constants[instr.index][0].type_name.startswith("bool")
    lanes = []
    for lane in range(ty.lanes):
        spec_id = lane_id(instr.index, lane)
        node = module.specialization(spec_id, BOOL if is_bool else ty.scalar, 0)
        module.kept.append(node)
        if instr.type.scalar is BFLOAT:
            module.names[node] = "bfloat"
        if is_bool and ty.scalar is not BOOL:
            node = cx.b.select(node, module.constant(ty.scalar, 1), 0)
        lanes.append(node)
    return cx.b.vector(lanes)


def is_defined(cx: Context, instr: IsDefined) -> Node:
    return cx.module.specialization(defined_id(instr.index), BOOL, 0)
