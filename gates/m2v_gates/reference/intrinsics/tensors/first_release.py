"""The calls of macOS 26.0, where only a product's destination could be cooperative.

They name the destination in place of taking a role, and a load or a store lacks its type code.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Final

from m2v_gates.reference.intrinsics.rules import CallSignature
from m2v_gates.reference.intrinsics.tensors.elements import CODES, ELEMENT
from m2v_gates.reference.intrinsics.tensors.views import DESTINATION
from m2v_gates.reference.syntax import split

_NAME: Final = re.compile(
    r"(__tensorops_impl_matmul2d_op_cooperative)_destination(?:_tensor)?(_\w+)"
)
_TRANSFER: Final = re.compile(rf"_(?:load|store)_(?:dv|tg)_({ELEMENT})")


def as_later_call(signature: CallSignature, arguments: str) -> tuple[CallSignature, str]:
    """The same call as later releases write it. Any other call stays as it is."""
    if not (name := _NAME.fullmatch(signature.name)):
        return signature, arguments
    types, values = ["i32", *signature.operands], [f"i32 {DESTINATION}", *split(arguments)]
    if transfer := _TRANSFER.fullmatch(name[2]):
        types.insert(-1, "i32")
        values.insert(-1, f"i32 {CODES[transfer[1]]}")
    later = replace(signature, name=f"{name[1]}_tensor{name[2]}", operands=tuple(types))
    return later, ", ".join(values)
