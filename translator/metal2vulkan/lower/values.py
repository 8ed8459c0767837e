"""How IR values are held in SPIR-V.

| IR type | held as |
|---|---|
| `i1` | a bool |
| an integer of up to 64 bits | the next unsigned type of 8, 16, 32 or 64 bits, upper bits zero |
| a wider integer | a list of u32 limbs, lowest first, upper bits zero |
| `half`, `float`, `double` | itself |
| `bfloat` | its bits, in a u16 |
| a vector of 2 to 4 of those | a vector |
| a simdgroup matrix | a 2-lane vector: the cells that a lane holds |
| any other vector, array or struct | a list of its members |
| a pointer | a `LoweredPointer`; as a member of something, its 64 bits |
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from metal2vulkan.errors import LimitError
from metal2vulkan.ir.types import I32, MATRIX_CELLS, Kind, Type, power_of_two_above
from metal2vulkan.limits import MAX_VALUE_SCALARS
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.spv.nodes import BOOL, F16, F32, F64, U16, U32, U64, UINT, Node, Ty, vec

Data: TypeAlias = "Node | list[Data]"
Lowered: TypeAlias = "Data | LoweredPointer"


@cache
def native(type: Type) -> Ty | None:
    """The type of the one node that holds a value of `type`, or None when a list does."""
    if type.kind is Kind.Int:
        return BOOL if type.bits == 1 else UINT.get(max(power_of_two_above(type.bits), 8))
    if type.kind is Kind.Float:
        return {16: F16, 32: F32, 64: F64}[type.bits]
    if type.kind is Kind.Vector and (2 <= type.count <= 4 or type.is_matrix):
        scalar = native(type.element)
        return scalar and vec(scalar, MATRIX_CELLS if type.is_matrix else type.count)
    return {Kind.BFloat: U16, Kind.Pointer: U64}.get(type.kind)


def held_as(type: Type) -> Ty:
    """`native`, for a type that is known to have one."""
    ty = native(type)
    assert ty is not None, type
    return ty


def member_types(type: Type) -> list[Type]:
    """The types in the list that holds a value of `type`."""
    if type.scalars > MAX_VALUE_SCALARS or type.bits > 64 * MAX_VALUE_SCALARS:
        raise LimitError("value too large", f"{type} has more than {MAX_VALUE_SCALARS} scalars")
    if type.kind is Kind.Int:
        return [I32] * -(-type.bits // U32.bits)
    return list(type.members) if type.kind is Kind.Struct else [type.element] * type.count


def build(type: Type, leaf: Callable[[Ty], Node]) -> Data:
    """A value of `type`, node by node in order."""
    ty = native(type)
    return leaf(ty) if ty else [build(member, leaf) for member in member_types(type)]


def leaves(value: Data) -> list[Node]:
    """The nodes of a value, in the order of `build`."""
    return [value] if isinstance(value, Node) else [n for part in value for n in leaves(part)]
