"""Follows pointers through memory: which ones each byte range of each object may hold.

The order of accesses is ignored, so a load may see any store to the bytes that it covers.
"""

from __future__ import annotations

from math import gcd
from typing import Final

from metal2vulkan.analysis.pointers.facts import Fact, Span
from metal2vulkan.analysis.pointers.pieces import Pieces
from metal2vulkan.analysis.pointers.roots import HANDLE_BYTES, Root, RootKind
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.ops import Load
from metal2vulkan.ir.values import Value

_HOST_MEMORY: Final = (RootKind.Buffer, RootKind.Address)
"""The host fills these, so what the shader stores there says nothing about what it loads."""
_ANY_LENGTH: Final = 1 << 32
_MAX_SPANS: Final = 64
"""A copy in a loop can move a span a little further on each round of the analysis. Once an object
has this many, a copy from it is taken to put its pointers anywhere in the target."""


def _shader_owned(place: Fact) -> list[Root]:
    return [root for root in place.roots if root.kind not in _HOST_MEMORY]


class Contents:
    def __init__(self, address: Root) -> None:
        self.pieces = Pieces()
        self.stores_address = False
        """Whether the address of a buffer is stored in a buffer."""
        self.additions = 0
        """Counts the times that a span was found to hold another root."""
        self._address = address
        self._held: dict[Root, dict[Span, frozenset[Root]]] = {}
        """For each object that the shader owns, the roots of what is stored in each span."""

    def load(self, load: Load, place: Fact) -> frozenset[Root]:
        """The roots of the bits that `load` may read at `place`."""
        type, pieces = load.type, self.pieces
        span = Span(place.stride, place.offset, type.size)
        found: set[Root] = set()
        for root in place.roots:
            if type.holds_pointer:
                found.update(self._put_there_by_host(root, span))
            if pieces.lie_in(root, span):
                pieces.values.add(load)
                found.update(pieces.roots if type.holds_pointer else ())
            for held, roots in self._held.get(root, {}).items():
                if not held.overlaps(span):
                    continue
                if type.holds_pointer:
                    found |= roots
                    continue
                # The bits of a device address are an integer like any other.
                objects = roots - {self._address}
                is_piece = type.scalar.bits in (8, 16, 32) and bool(held.stride or span.stride)
                if not is_piece:
                    found |= objects
                elif objects:
                    pieces.roots |= objects
                    pieces.values.add(load)
        return frozenset(found)

    def store(self, value: Value, fact: Fact | None, place: Fact) -> None:
        """Notes that `value`, of which `fact` is known, is stored at `place`."""
        span = Span(place.stride, place.offset, value.type.size)
        if fact:
            for root in place.roots:
                self._add(root, span, fact.roots)
        if value in self.pieces.values:
            self.pieces.put(_shader_owned(place), span)

    def copy(self, target: Fact, source: Fact, length: int | None) -> None:
        """Notes a `memcpy` of `length` bytes, or of a number that is not constant."""
        read = Span(source.stride, source.offset, _ANY_LENGTH if length is None else length)
        written = Span(target.stride, target.offset, read.size)
        for origin in source.roots:
            if self.pieces.lie_in(origin, read):
                self.pieces.put(_shader_owned(target), written)
            for offset, size, handle in origin.handles:
                if read.overlaps(Span(0, offset, size)):
                    detail = handle.argument.name if handle.argument else ""
                    raise UnsupportedError("copy of a texture or sampler's bytes", detail)
            moved = []
            if origin.kind in _HOST_MEMORY:
                moved.append((written, frozenset((self._address,))))
            spans = self._held.get(origin, {})
            for held, roots in spans.items():
                if held.overlaps(read):
                    stride = gcd(held.stride, source.stride, target.stride)
                    exact = Span(stride, held.offset - source.offset + target.offset, held.size)
                    moved.append((exact if len(spans) < _MAX_SPANS else written, roots))
            for root in target.roots:
                for span, roots in moved:
                    self._add(root, span, roots)

    def _put_there_by_host(self, root: Root, span: Span) -> list[Root]:
        """The roots of the pointers that `span` of `root` holds before the shader runs: the
        textures and samplers of an argument buffer, and device addresses in any other bytes."""
        if root.kind is RootKind.Disabled:
            return [root]
        # A varying index does not leave the member that it starts in, so the same member of the
        # first struct stands for all that `span` may cover.
        offset = span.offset % root.struct_size if root.struct_size else span.offset
        first = Span(0, offset, span.size)
        handles = [h for at, size, h in root.handles if first.overlaps(Span(0, at, size))]
        for handle in handles:
            handle.repeats |= root.struct_size > 0 and first != span
        is_one_handle = len(handles) == 1 and span.size == HANDLE_BYTES
        if root.kind in _HOST_MEMORY and not is_one_handle:
            return [*handles, self._address]
        return handles

    def _add(self, root: Root, span: Span, roots: frozenset[Root]) -> None:
        """Notes that `span` of `root` may hold a pointer into one of `roots`."""
        if root.kind in _HOST_MEMORY:
            self.stores_address |= any(stored.kind is RootKind.Buffer for stored in roots)
            return
        held = self._held.setdefault(root, {})
        if not roots <= held.get(span, frozenset()):
            held[span] = roots.union(held.get(span, ()))
            self.additions += 1
