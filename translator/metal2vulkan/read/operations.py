"""LLVM's words for operations, and the IR's operations that they stand for."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir import ops
from metal2vulkan.ir.ops import GetElementPtr, Instr, Relation
from metal2vulkan.ir.types import Kind, Type
from metal2vulkan.ir.values import Value, bits_of, signed

INT_OPS: Final = {op.value: op for op in ops.IntOp}
FLOAT_OPS: Final = {op.value: op for op in ops.FloatOp}

CASTS: Final[dict[str, Callable[[Type, list[Value]], Instr]]] = {
    "trunc": ops.Trunc,
    "zext": partial(ops.Extend, signed=False),
    "sext": partial(ops.Extend, signed=True),
    "fptrunc": ops.FloatResize,
    "fpext": ops.FloatResize,
    "fptoui": partial(ops.FloatToInt, signed=False),
    "fptosi": partial(ops.FloatToInt, signed=True),
    "uitofp": partial(ops.IntToFloat, signed=False),
    "sitofp": partial(ops.IntToFloat, signed=True),
    "bitcast": ops.Bitcast,
    "ptrtoint": ops.PtrToInt,
    "inttoptr": ops.IntToPtr,
    "addrspacecast": ops.AddrSpaceCast,
}

INT_PREDICATES: Final = {
    "eq": (Relation.Equal, False),
    "ne": (Relation.NotEqual, False),
    **{f"{sign}{relation}": (relation, sign == "s") for sign in "us" for relation in Relation},
}
"""The relation, and whether it is signed."""

FLOAT_PREDICATES: Final[dict[str, tuple[Relation | bool, bool]]] = {
    "false": (False, False),
    "ord": (True, False),
    "uno": (False, True),
    "true": (True, True),
    **{f"{order}{relation}": (relation, order == "u") for order in "ou" for relation in Relation},
}
"""The answer for two numbers, and that for NaN."""


def element_pointer(source: Type, base: Value, indices: list[Value]) -> GetElementPtr:
    """A `getelementptr` into a `source`, with its constant indices folded into a byte offset."""
    for operand in (base, *indices):
        if operand.type.kind is Kind.Vector:
            raise UnsupportedError("getelementptr on a vector of pointers")
    args = [base]
    offset = 0
    scales = []
    current = None
    for index in indices:
        bits = bits_of(index)
        if current is not None and current.kind is Kind.Struct:
            current, start = current.member(bits or 0)
            offset += start
            continue
        current = source if current is None else current.element
        if bits is not None:
            offset += signed(bits, index.type.bits) * current.size
        elif current.size:
            args.append(index)
            scales.append(current.size)
    return GetElementPtr(args, offset, scales)
