"""Between Metal's types and the 32-bit lanes of Vulkan's images and stage variables."""

from __future__ import annotations

from typing import Final

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, F32, S32, U32, Node, Ty

COMPONENTS: Final = {F32: "float", S32: "sint", U32: "uint"}
"""The three wide types, as the reflection names them."""


def widen(b: Builder, value: Node, wide: Ty) -> Node:
    """`value` with lanes of `wide`, whose sign says how an integer is extended."""
    ty = value.type.like(wide)
    if value.type.scalar is BOOL:
        return b.select(value, b.const(ty, 1), 0)
    if wide is F32:
        return value if value.type is ty else b.op(Op.FConvert, ty, value)
    return b.bitcast(b.resize(value, U32, signed=wide is S32), ty)


def narrow(b: Builder, value: Node, scalar: Ty) -> Node:
    """The inverse of `widen`."""
    ty = value.type.like(scalar)
    if scalar is BOOL:
        return b.compare(Op.INotEqual, value, 0)
    if scalar.is_float:
        return value if value.type is ty else b.op(Op.FConvert, ty, value)
    return b.resize(value, scalar)
