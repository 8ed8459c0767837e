"""Reads LLVM's atomic instructions as calls, which the analyses treat as they do `air.atomic.*`.

    %old = atomicrmw add ptr addrspace(1) %p, i32 1 acquire, align 4
        ->    %old = call @llvm.atomic.global.add(%p, 1, order: 2)

An operation's `syncscope` is dropped. It gets the widest scope of its memory, which is never wrong.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir import types
from metal2vulkan.ir.intrinsics.lookup import find_callee
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import CONSTANT, DEVICE, I1, I32, VOID, Type
from metal2vulkan.ir.values import Const, Value
from metal2vulkan.read.constants import ConstantReader
from metal2vulkan.read.text import fields

_ORDERS: Final = {
    "unordered": 0,
    "monotonic": 0,
    "acquire": 2,
    "release": 3,
    "acq_rel": 4,
    "seq_cst": 5,
}
"""Metal's number for each of LLVM's orderings."""
_PARTS: Final = re.compile(
    r"(?:atomic |weak |volatile )*(?P<operands>.*?) ?(?:syncscope\((?P<scope>\S+)\) )?"
    rf"(?P<orders>(?:\b(?:{'|'.join(_ORDERS)}) ?)+)(?:, align (?P<align>\d+))?"
)
_DEVICE_AND_THREADGROUP: Final = 3
"""As Metal's `mem_flags`."""
_FENCE_SCOPES: Final = {
    "singlethread": 0,
    **dict.fromkeys(("simdgroup", "subgroup", "wavefront", "warp"), 4),
    **dict.fromkeys(("threadgroup", "workgroup", "block"), 1),
}
"""Metal's scope for the names that compilers use. Any other name gets the device's."""
_DEVICE_SCOPE: Final = 2


def read_atomic(
    op: str, rest: str, operand: Callable[[str], Value], constants: ConstantReader
) -> Call:
    """`op` is `load`, `store`, `atomicrmw`, `cmpxchg` or `fence`, and `rest` follows it."""
    parts = _PARTS.fullmatch(rest)
    if parts is None:
        raise UnsupportedError(f"unsupported instruction {op}")
    orders = [Const(I32, _ORDERS[word]) for word in parts["orders"].split()]
    if op == "fence":
        name = constants.strings.name(f"!{parts['scope']}") if parts["scope"] else ""
        scope = Const(I32, _FENCE_SCOPES.get(name, _DEVICE_SCOPE))
        return _call(
            "air.atomic.fence", VOID, [Const(I32, _DEVICE_AND_THREADGROUP), *orders, scope]
        )
    text = parts["operands"]
    if op == "atomicrmw":
        op, _, text = text.partition(" ")
    first, *others = fields(text)
    if op == "load":
        args, content = [operand(others[0])], constants.types[first]
    else:
        args = [
            operand(field) for field in ((*others, first) if op == "store" else (first, *others))
        ]
        content = args[1].type
    if int(parts["align"]) < content.size:
        raise UnsupportedError("atomic operation that is not aligned to its size", content.name)
    result = {"store": VOID, "cmpxchg": types.struct((content, I1), False)}.get(op, content)
    space = "global" if args[0].type.space in (DEVICE, CONSTANT) else "local"
    return _call(f"llvm.atomic.{space}.{op}", result, [*args, *orders], f"{op} of {content}")


def _call(symbol: str, result: Type, args: list[Value], described: str = "") -> Call:
    callee = find_callee(symbol, result, tuple(arg.type for arg in args))
    if callee is None:
        raise UnsupportedError("unsupported atomic operation", described)
    return Call(result, args, callee)
