"""Reads the operands of a tensor call from left to right, and refuses a form that is not known."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import NoReturn, TypeAlias

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.builder import FunctionBuilder
from metal2vulkan.ir.ops import UnknownCall
from metal2vulkan.ir.types import I32, THREAD, Type, pointer
from metal2vulkan.ir.values import Value, bits_of, signed
from metal2vulkan.options import TensorLayout
from metal2vulkan.passes.tensors.descriptors import DescriptorReader
from metal2vulkan.passes.tensors.elements import Element, element_by_code


class TensorCall:
    """One call, and what its code is written with."""

    def __init__(
        self,
        call: UnknownCall,
        b: FunctionBuilder,
        descriptors: DescriptorReader,
        layout: TensorLayout,
        builtin: Callable[[str], Value],
    ) -> None:
        self.b = b
        self.symbol = call.symbol or ""
        self.result = call.type
        self.layout = layout
        self.builtin = builtin
        """Gives the `i32` argument with this role, such as `air.thread_index_in_simdgroup`."""
        self._call = call
        self._descriptors = descriptors
        self._next = 0

    def refuse(self, detail: str | None = None) -> NoReturn:
        call = self._call
        operands = ", ".join(arg.type.name for arg in call.args)
        form = f"{call.type} ({operands})"
        raise UnsupportedError(f"unsupported form of {call.symbol}", detail or form)

    def take(self, type: Type | None) -> Value:
        """The next operand, which must have this type if one is given."""
        args = self._call.args[self._next :]
        if not args or type not in (None, args[0].type):
            self.refuse()
        self._next += 1
        return args[0]

    def pointer(self, space: int = THREAD) -> Value:
        return self.take(pointer(space))

    def number(self, what: str, type: Type = I32) -> int:
        """The next operand, which must be constant."""
        bits = bits_of(self.take(type))
        if bits is None:
            self.refuse(f"its {what} is not constant")
        return signed(bits, type.bits)

    def element(self) -> Element:
        return element_by_code(self.number("element type") % (1 << I32.bits))

    def descriptor(self, layout: str) -> tuple[int, ...]:
        """The fields that the next operand points to. `layout` is a format of `struct`."""
        found = self._descriptors.read(self.pointer(), self._call, struct.calcsize(layout))
        low, high = (bytes(fill if b is None else b for b in found) for fill in (0, 255))
        fields = struct.unpack(layout, low)
        if fields != struct.unpack(layout, high):  # Only padding may be unknown.
            self.refuse("its descriptor is not constant")
        return fields

    def finish(self, result: Type) -> None:
        """Checks that every operand was read, and that the code gave the call's type."""
        if self._next != len(self._call.args) or result is not self.result:
            self.refuse()


Expander: TypeAlias = Callable[..., Value | None]
"""Writes a call's code and gives its result. It takes the `TensorCall`, and then the groups of the
pattern that matched the function's name."""
