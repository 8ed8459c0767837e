"""The option `threadgroup_elements`: default lengths for `[[threadgroup(n)]]` arguments."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.contract import THREADGROUP_BYTES_ID
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.meta import Argument
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import U32

_METAL_MAX_BYTES: Final = 32768
"""The threadgroup memory of every Apple GPU, so no Metal host gives an argument more."""
_SCALAR_BYTES: Final = {
    **dict.fromkeys(("bool", "char", "uchar"), 1),
    **dict.fromkeys(("short", "ushort", "half", "bfloat"), 2),
    **dict.fromkeys(("int", "uint", "float"), 4),
    **dict.fromkeys(("long", "ulong"), 8),
}
_VECTOR_NAME: Final = re.compile(r"(packed_)?([a-z]+)([234]?)")


def declare_lengths(module: ModuleTree, roots: Iterable[Root], elements: int) -> None:
    """Declares the specialization constant that holds the bytes of each threadgroup slot.

    Call it before anything asks for one: a constant keeps the default that it is first given.
    Arguments that share a slot get the length of the longest.
    """
    lengths: dict[int, int] = {}
    for root in roots:
        if root.kind is RootKind.Threadgroup and root.argument and root.slot is not None:
            length = min(elements * _element_bytes(root.argument), _METAL_MAX_BYTES)
            lengths[root.slot] = max(length, lengths.get(root.slot, 0))
    for slot, length in lengths.items():
        module.specialization(THREADGROUP_BYTES_ID + slot, U32, length)


def _element_bytes(argument: Argument) -> int:
    """The size that the AIR states, or else that of the scalar or vector that it names."""
    if (size := argument.number("air.arg_type_size") or 0) > 0:
        return size
    name = _VECTOR_NAME.fullmatch(argument.type_name)
    if not name or name[2] not in _SCALAR_BYTES:
        detail = f"{argument.type_name} {argument.name}".strip()
        raise UnsupportedError("threadgroup argument whose element has no stated size", detail)
    lanes = int(name[3] or 1)
    return _SCALAR_BYTES[name[2]] * (4 if lanes == 3 and not name[1] else lanes)
