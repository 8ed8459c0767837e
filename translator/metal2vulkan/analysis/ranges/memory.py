"""What a path has left in the thread's variables, and in the globals of constant memory.

No other thread can change those. Arguments by reference and by value pass through the first, and
function constants through the second.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection
from typing import Final

from metal2vulkan.analysis.ranges.terms import (
    Operation,
    TermTable,
    ValueTerm,
    split_address,
    unknown,
)
from metal2vulkan.ir.types import CONSTANT, THREAD, Kind, Type

TRACKED_SPACES: Final = (THREAD, CONSTANT)
_WHOLE_BYTES: Final = (8, 16, 32, 64)
"""The lanes of a vector lie as in an array if they have so many bits."""


class KnownMemory(dict[tuple[ValueTerm, int], ValueTerm]):
    """The term at an object and an offset in bytes. No two of them overlap."""

    def load(self, terms: TermTable, pointer: ValueTerm, type: Type) -> ValueTerm:
        base, offset = split_address(pointer)
        overlapping = self._within(base, offset, type.size)
        for at in overlapping:
            if found := _part(terms, self[base, at], offset - at, type):
                return found
        value = unknown(type)
        if not overlapping and _is_tracked(base):  # The next load gives the same.
            self[base, offset] = value
        return value

    def store(self, pointer: ValueTerm, value: ValueTerm) -> None:
        self.forget(pointer, value.type.size)
        base, offset = split_address(pointer)
        if _is_tracked(base):
            self[base, offset] = value

    def copy_bytes(self, target: ValueTerm, source: ValueTerm, size: int) -> None:
        (base, start), (origin, offset) = split_address(target), split_address(source)
        copied = {
            (base, start + at - offset): self[origin, at]
            for at in self._within(origin, offset, size)
            if offset <= at <= offset + size - self[origin, at].type.size
        }
        self.forget(target, size)
        if _is_tracked(base):
            self.update(copied)

    def forget(self, pointer: ValueTerm, size: int | None = None) -> None:
        """Drops what a store of so many bytes may change. With no size, it may go anywhere in the
        object."""
        base, offset = split_address(pointer)
        if base.operation is Operation.Object and size is not None:
            for at in self._within(base, offset, size):
                del self[base, at]
            return
        while base.operation in (Operation.Offset, Operation.Index):
            base = base.args[0]
        if base.operation is not Operation.Object:
            self.forget_spaces([base.type.space])
        for key in [key for key in self if key[0] is base]:
            del self[key]

    def forget_spaces(self, spaces: Collection[int]) -> None:
        for key in [key for key in self if key[0].type.space in spaces]:
            del self[key]

    def _within(self, base: ValueTerm, offset: int, size: int) -> list[int]:
        """The offsets of the terms that overlap these bytes."""
        return [
            at
            for (owner, at), term in self.items()
            if owner is base and offset - term.type.size < at < offset + size
        ]


def _part(terms: TermTable, whole: ValueTerm, offset: int, type: Type) -> ValueTerm | None:
    """A stored term itself or one of its members, if that has this type and offset."""
    kind = whole.type.kind
    if whole.type is type and not offset:
        return whole
    if kind is Kind.Struct:
        index = bisect_right(whole.type.offsets, offset) - 1
    elif kind is Kind.Array or (kind is Kind.Vector and whole.type.element.bits in _WHOLE_BYTES):
        index = offset // (whole.type.element.size or 1)
    else:
        return None
    if not 0 <= index < whole.type.count:
        return None
    return _part(terms, terms.member(whole, index), offset - whole.type.member(index)[1], type)


def _is_tracked(base: ValueTerm) -> bool:
    return base.operation is Operation.Object and base.type.space in TRACKED_SPACES
