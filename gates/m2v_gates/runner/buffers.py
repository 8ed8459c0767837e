"""A shader's buffers: their bytes, the pointers between them, and the translator's tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Final, TypeAlias

import numpy as np
from numpy.typing import NDArray

from m2v_gates.runner.arena import Arena, Span, as_bytes
from m2v_gates.runner.descriptors import Descriptors, Resources, label
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.facts import Reflection
from m2v_gates.runner.loader import vk
from metal2vulkan.contract import BUFFER_SLOTS

Key: TypeAlias = int | str
"""A buffer's Metal index, its argument's name, or any name for one that only pointers reach."""

_BUFFER_KINDS: Final = ("Buffer", "AccelerationStructureShadow")
_TABLES: Final = {"AddressTable": np.uint64, "OffsetTable": np.uint32}
_DUMMY_BYTES: Final = 4096


@dataclass(frozen=True)
class Pointer:
    """The 8 bytes at `offset` in `buffer` hold the address of byte `target_offset` of `target`."""

    buffer: Key
    offset: int
    target: Key
    target_offset: int = 0


class Buffers(Resources):
    """The buffers of one stage. An array that is given twice is one buffer, bound twice."""

    def __init__(
        self,
        reflection: Reflection,
        arrays: Mapping[Any, NDArray[Any]],
        pointers: Iterable[Pointer] = (),
        offsets: Mapping[Any, int] | None = None,
    ) -> None:
        self.results: dict[Key, NDArray[Any]] = {}
        """Each array as the shader left it."""
        self.overruns: tuple[Key, ...] = ()
        """The buffers past whose end the shader wrote."""
        self._reflection = reflection
        self._arrays = arrays
        self._pointers = tuple(pointers)
        self._offsets = offsets or {}
        self._spans: dict[Key, Span] = {}
        self._bound: list[tuple[Mapping[str, Any], Key | None]] = [
            (binding, self._key(binding))
            for binding in reflection["bindings"]
            if binding["kind"] in _BUFFER_KINDS
        ]
        self._tables = [b for b in reflection["bindings"] if b["kind"] in _TABLES]
        self._check_arrays()
        self._check_pointers()

    def _key(self, binding: Mapping[str, Any]) -> Key | None:
        keys = [k for k in (binding["metal_index"], binding.get("name")) if k in self._arrays]
        if len(keys) > 1:
            raise ArgumentError(f"{label(binding)} is given both by index and by name")
        if not keys and not binding.get("optional"):
            raise ArgumentError(f"nothing was given for {label(binding)}")
        return keys[0] if keys else None

    def _check_arrays(self) -> None:
        # An index with no binding is fine: baking a function constant can remove a buffer.
        known = {key for _, key in self._bound} | {pointer.target for pointer in self._pointers}
        for key, array in self._arrays.items():
            if not isinstance(array, np.ndarray) or array.dtype.hasobject:
                raise ArgumentError(f"buffer {key!r} must be a NumPy array of plain data")
            if not array.dtype.isnative:
                raise ArgumentError(f"buffer {key!r} is not in this machine's byte order")
            if isinstance(key, str) and key not in known:
                names = ", ".join(label(binding) for binding, _ in self._bound) or "none"
                raise ArgumentError(f"no buffer is named {key!r}. There are: {names}")
        for key, offset in self._offsets.items():
            if key not in self._arrays or not 0 <= offset <= self._arrays[key].nbytes:
                raise ArgumentError(f"offset {offset} does not lie in a buffer given as {key!r}")
        for binding, key in self._bound:
            if key is None:
                continue
            size = self._arrays[key].nbytes - self._offsets.get(key, 0)
            if size < (declared := binding.get("declared_size") or 0):
                raise ArgumentError(f"{label(binding)} needs {declared} bytes, not {size}")

    def _check_pointers(self) -> None:
        for pointer in self._pointers:
            holder, target = self._arrays.get(pointer.buffer), self._arrays.get(pointer.target)
            if holder is None or target is None:
                raise ArgumentError(f"{pointer} names a buffer that was not given")
            inside = 0 <= pointer.target_offset <= target.nbytes
            if not (inside and 0 <= pointer.offset <= holder.nbytes - 8):
                raise ArgumentError(f"{pointer} lies outside its buffer")

    def place(self, arena: Arena) -> None:
        self._arena = arena
        shared: dict[int, Span] = {}
        for key, array in self._arrays.items():
            if id(array) not in shared:
                shared[id(array)] = arena.add(array)
            self._spans[key] = shared[id(array)]
        # A disabled argument may still be loaded from, so its dummy is as large as its type.
        sizes = [b.get("declared_size") or 0 for b, key in self._bound if key is None]
        self._dummy = arena.add(bytes(max([_DUMMY_BYTES, *sizes])))
        slots = max([BUFFER_SLOTS, *(binding["metal_index"] + 1 for binding, _ in self._bound)])
        self._table_spans = {
            table["kind"]: arena.add(np.zeros(slots, _TABLES[table["kind"]]))
            for table in self._tables
        }

    def describe(self, descriptors: Descriptors) -> None:
        arena = self._arena
        tables = {k: arena.view(span).view(_TABLES[k]) for k, span in self._table_spans.items()}
        for binding, key in self._bound:
            span = self._dummy if key is None else self._spans[key]
            offset = self._offsets.get(key, 0)
            if "OffsetTable" in tables:
                tables["OffsetTable"][binding["metal_index"]] = offset
            elif offset:
                span = self._moved(binding, span, offset)
            if "AddressTable" in tables:
                tables["AddressTable"][binding["metal_index"]] = arena.address(span)
            if binding.get("descriptor"):
                self._add(descriptors, binding, span)
        for table in self._tables:
            self._add(descriptors, table, self._table_spans[table["kind"]])
        for pointer in self._pointers:
            address = arena.address(self._spans[pointer.target]) + pointer.target_offset
            self._field(pointer).view(np.uint64)[0] = address
        self._addresses = [self._field(pointer).copy() for pointer in self._pointers]

    def _moved(self, binding: Mapping[str, Any], span: Span, offset: int) -> Span:
        facts = self._arena.scope.device.facts
        alignment = max(16, facts.limit("minStorageBufferOffsetAlignment"))
        if offset % alignment:
            raise ArgumentError(
                f"the offset of {label(binding)} is no multiple of {alignment}: "
                "translate with buffer_offsets"
            )
        return Span(span.offset + offset, span.size - offset)

    def _add(self, descriptors: Descriptors, binding: Mapping[str, Any], span: Span) -> None:
        facts = self._arena.scope.device.facts
        facts.within(f"the size of {label(binding)}", span.padded, "maxStorageBufferRange")
        info = vk.VkDescriptorBufferInfo(
            buffer=self._arena.buffer, offset=span.offset, range=span.padded
        )
        descriptors.add(self._reflection, binding, pBufferInfo=[info])

    def _field(self, pointer: Pointer) -> NDArray[np.uint8]:
        return self._arena.view(self._spans[pointer.buffer])[pointer.offset : pointer.offset + 8]

    def collect(self) -> None:
        # An address means nothing once the memory is freed: give back what the caller put there.
        for pointer, address in zip(self._pointers, self._addresses, strict=True):
            if np.array_equal(self._field(pointer), address):
                given = as_bytes(self._arrays[pointer.buffer])
                self._field(pointer)[:] = given[pointer.offset : pointer.offset + 8]
        for key, array in self._arrays.items():
            content = self._arena.view(self._spans[key]).copy()
            self.results[key] = content.view(array.dtype).reshape(array.shape)
        self.overruns = tuple(k for k, span in self._spans.items() if self._arena.overrun(span))
