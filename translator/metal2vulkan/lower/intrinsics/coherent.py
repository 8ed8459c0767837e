"""Loads and stores of `coherent(device)` and `coherent(system)` memory.

They are plain accesses here: their effects have made the buffer `Coherent`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.ops import Call
from metal2vulkan.lower import accesses
from metal2vulkan.lower.values import Data

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _load(cx: Context, call: Call) -> Data:
    return accesses.load(cx, cx.pointer(call.args[0]), call.type, call.type.scalar.size)


def _store(cx: Context, call: Call) -> None:
    value, pointer = call.args
    accesses.store(cx, cx.pointer(pointer), cx.data(value), value.type, value.type.scalar.size)


HANDLERS: Final[dict[str, Handler]] = {
    f"air.{verb}.{scope}_coherent": handler
    for verb, handler in (("load", _load), ("store", _store))
    for scope in ("device", "system")
}
