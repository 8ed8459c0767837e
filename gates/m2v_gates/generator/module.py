"""The text of an AIR module with one kernel."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Final

THREAD: Final = 0
DEVICE: Final = 1
CONSTANT: Final = 2
THREADGROUP: Final = 3
ENTRY: Final = "generated"

_TARGET: Final = (
    'target datalayout = "e-p:64:64:64-i64:64:64-v16:16:16-v24:32:32-v32:32:32-v48:64:64'
    '-v96:128:128-v192:256:256-n8:16:32"\ntarget triple = "air64_v26-apple-macosx14.0.0"'
)


@dataclass(frozen=True)
class KernelParameter:
    name: str
    type: str
    metadata: str
    """The operands of its metadata node, between its position and its name."""


def pointer_type(space: int) -> str:
    return f"ptr addrspace({space})" if space else "ptr"


def buffer(
    name: str, slot: int, space: int, *, writable: bool, role: str = "buffer"
) -> KernelParameter:
    access = "read_write" if writable else "read"
    metadata = (
        f'!"air.{role}", !"air.location_index", i32 {slot}, i32 1, !"air.{access}", '
        f'!"air.address_space", i32 {space}, !"air.arg_type_name", !"uchar"'
    )
    return KernelParameter(name, pointer_type(space), metadata)


def built_in(name: str, role: str) -> KernelParameter:
    return KernelParameter(name, "i32", f'!"air.{role}", !"air.arg_type_name", !"uint"')


def module_text(
    parameters: Sequence[KernelParameter], body: Iterable[str], declarations: Iterable[str] = ()
) -> str:
    signature = ", ".join(f"{p.type} %{p.name}" for p in parameters)
    inputs = ", ".join(f"!{n + 4}" for n in range(len(parameters)))
    nodes = (
        f'!{n + 4} = !{{i32 {n}, {p.metadata}, !"air.arg_name", !"{p.name}"}}'
        for n, p in enumerate(parameters)
    )
    lines = (
        *(_TARGET, "", *declarations, "", f"define void @{ENTRY}({signature}) {{", *body, "}", ""),
        *("!air.kernel = !{!0}", "!air.version = !{!3}", f"!0 = !{{ptr @{ENTRY}, !1, !2}}"),
        *("!1 = !{}", f"!2 = !{{{inputs}}}", "!3 = !{i32 2, i32 6, i32 0}", *nodes, ""),
    )
    return "\n".join(lines)
