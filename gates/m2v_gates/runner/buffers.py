"""A shader's buffers: their bytes, the pointers between them, and the address and offset tables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from m2v_gates.runner.arena import Arena, ArenaSpan, BufferMemory, as_bytes
from m2v_gates.runner.arguments import Array, Bytes, Key, ResultArray, check_names, find_key
from m2v_gates.runner.descriptors import Bindable, DescriptorSets
from m2v_gates.runner.errors import ArgumentError
from m2v_gates.runner.interface import BufferSlot, ShaderInterface, ShapeSlot, Slot, TableSlot
from m2v_gates.runner.loader import vk
from metal2vulkan.contract import BUFFER_SLOTS
from metal2vulkan.reflect import BindingKind
from metal2vulkan.tensors import NULL_SHAPE, SHAPE_BYTES, pack_shape

_TABLE_ENTRIES: Final[Mapping[str, type[np.unsignedinteger]]] = {
    BindingKind.AddressTable: np.uint64,
    BindingKind.OffsetTable: np.uint32,
}
_UNIFORM_ALIGNMENT: Final = 256
"""It suits every device, and leaves less than the contract allows for the offset table."""
_DUMMY_BYTES: Final = 4096
"""The least size of the zeroed buffer that is bound for optional arguments that are left out."""


@dataclass(frozen=True)
class Pointer:
    """The 8 bytes at `offset` in `buffer` hold the address of byte `target_offset` of `target`."""

    buffer: Key
    offset: int
    target: Key
    target_offset: int = 0


class BoundBuffers(Bindable):
    """The buffers of one stage. An array that is given twice is one buffer, bound twice."""

    def __init__(
        self,
        interface: ShaderInterface,
        arrays: Mapping[Key, Array],
        pointers: Iterable[Pointer] = (),
        offsets: Mapping[Key, int] | None = None,
        tensor_shapes: Mapping[Key, bytes] | None = None,
    ) -> None:
        self.results: dict[Key, ResultArray] = {}
        """Each array as the shader left it."""
        self.overruns: tuple[Key, ...] = ()
        """The buffers past whose end the shader wrote."""
        self._interface = interface
        self._arrays = arrays
        self._pointers = tuple(pointers)
        self._offsets = offsets or {}
        self._spans: dict[Key, ArenaSpan] = {}
        self._given_shapes = tensor_shapes or {}
        self._bound = [(slot, self._key(slot)) for slot in interface.slots_of(BufferSlot)]
        """Each buffer argument with the key of its array, or with None if it gets the dummy."""
        self._tables = interface.slots_of(TableSlot)
        self._check_arrays()
        self._check_pointers()
        self._shapes = {slot: self._shape(slot) for slot in interface.slots_of(ShapeSlot)}
        tensors = {slot.metal_index for slot in self._shapes}
        names = [slot.name for slot, _ in self._bound if slot.name and slot.metal_index in tensors]
        check_names("tensor", self._given_shapes, names)

    def _given_shape(self, slot: BufferSlot) -> bytes | None:
        what = f"the shape of {slot}"
        key = find_key(what, self._given_shapes, slot.metal_index, slot.name, optional=True)
        if key is None:
            return None
        if not isinstance(shape := self._given_shapes[key], bytes) or len(shape) != SHAPE_BYTES:
            raise ArgumentError(f"{what} must be the result of pack_shape, or NULL_SHAPE")
        return shape

    def _key(self, slot: BufferSlot) -> Key | None:
        if slot.is_off:
            return None
        optional = slot.optional or self._given_shape(slot) == NULL_SHAPE
        return find_key(str(slot), self._arrays, slot.metal_index, slot.name, optional=optional)

    def _shape(self, slot: ShapeSlot) -> bytes:
        """The shape that was given for a tensor, or else that of its array."""
        for elements, key in self._bound:
            if elements.metal_index == slot.metal_index and key is not None:
                if shape := self._given_shape(elements):
                    return shape
                if self._offsets.get(key):
                    raise ArgumentError(f"{elements} has an offset, so its shape must be given")
                return pack_shape(self._arrays[key].shape[::-1])
        return NULL_SHAPE

    def _check_arrays(self) -> None:
        # An index with no binding is fine: baking a function constant can remove a buffer.
        known = {key for _, key in self._bound} | {pointer.target for pointer in self._pointers}
        known |= {slot.name for slot, _ in self._bound if slot.is_off}
        for key, array in self._arrays.items():
            if not isinstance(array, np.ndarray) or array.dtype.hasobject:
                raise ArgumentError(f"buffer {key!r} must be a NumPy array of plain data")
            if not array.dtype.isnative:
                raise ArgumentError(f"buffer {key!r} is not in this machine's byte order")
            if isinstance(key, str) and key not in known:
                names = ", ".join(str(binding) for binding, _ in self._bound) or "none"
                raise ArgumentError(f"no buffer is named {key!r}. There are: {names}")
        for key, offset in self._offsets.items():
            if key not in self._arrays or not 0 <= offset <= self._arrays[key].nbytes:
                raise ArgumentError(f"offset {offset} does not lie in a buffer given as {key!r}")
        for binding, given in self._bound:
            if given is None:
                continue
            size = self._arrays[given].nbytes - self._offsets.get(given, 0)
            if size < (declared := binding.declared_size):
                raise ArgumentError(f"{binding} needs {declared} bytes, not {size}")
            if binding.max_bytes and size > binding.max_bytes:
                raise ArgumentError(
                    f"{binding} has {size} bytes, and the module reaches {binding.max_bytes}: "
                    "translate with large_buffers"
                )

    def _check_pointers(self) -> None:
        for pointer in self._pointers:
            holder, target = self._arrays.get(pointer.buffer), self._arrays.get(pointer.target)
            if holder is None or target is None:
                raise ArgumentError(f"{pointer} names a buffer that was not given")
            inside = 0 <= pointer.target_offset <= target.nbytes
            if not (inside and 0 <= pointer.offset <= holder.nbytes - 8):
                raise ArgumentError(f"{pointer} lies outside its buffer")

    def place(self, arena: Arena) -> None:
        self._vulkan_arena = arena
        self.reserve(arena)

    def describe(self, descriptors: DescriptorSets) -> None:
        for binding, span in self.link():
            info = vk.VkDescriptorBufferInfo(
                buffer=self._vulkan_arena.buffer, offset=span.offset, range=span.padded
            )
            descriptors.add(self._interface, binding, pBufferInfo=[info])

    def reserve(self, arena: BufferMemory) -> None:
        self._arena = arena
        shared: dict[int, ArenaSpan] = {}
        for key, array in self._arrays.items():
            if id(array) not in shared:
                shared[id(array)] = arena.add(array)
            self._spans[key] = shared[id(array)]
        # A disabled argument may still be loaded from, so its dummy is as large as its type.
        sizes = [b.declared_size for b, key in self._bound if key is None]
        self._dummy = arena.add(bytes(max([_DUMMY_BYTES, *sizes])))
        slots = max([BUFFER_SLOTS, *(binding.metal_index + 1 for binding, _ in self._bound)])
        self._table_spans = {
            table.kind: arena.add(np.zeros(slots, _TABLE_ENTRIES[table.kind]))
            for table in self._tables
        }
        self._shape_spans = {slot: arena.add(shape) for slot, shape in self._shapes.items()}

    def link(self) -> list[tuple[Slot, ArenaSpan]]:
        """Fills in the tables and the pointers, and returns the span of each descriptor."""
        arena = self._arena
        ranges: list[tuple[Slot, ArenaSpan]] = []
        tables = {
            k: arena.view(span).view(_TABLE_ENTRIES[k]) for k, span in self._table_spans.items()
        }
        for binding, key in self._bound:
            span = self._dummy if key is None else self._spans[key]
            offset = 0 if key is None else self._offsets.get(key, 0)
            if BindingKind.OffsetTable in tables:
                rest = offset % _UNIFORM_ALIGNMENT if binding.uniform_bytes else offset
                tables[BindingKind.OffsetTable][binding.metal_index] = rest
                offset -= rest
            if offset:
                span = self._from_offset(binding, span, offset)
            if BindingKind.AddressTable in tables:
                tables[BindingKind.AddressTable][binding.metal_index] = arena.address(span)
            if binding.descriptor:
                ranges.append((binding, span))
        ranges += ((table, self._table_spans[table.kind]) for table in self._tables)
        ranges += ((slot, span) for slot, span in self._shape_spans.items() if slot.descriptor)
        for n, (slot, span) in enumerate(ranges):
            if slot.uniform_bytes:
                span = ArenaSpan(span.offset, min(span.size, slot.uniform_bytes))
                ranges[n] = slot, span
            limit = "maxUniformBufferRange" if slot.uniform_bytes else "maxStorageBufferRange"
            arena.facts.within(f"the size of {slot}", span.padded, limit)
        for pointer in self._pointers:
            address = arena.address(self._spans[pointer.target]) + pointer.target_offset
            self._pointer_bytes(pointer).view(np.uint64)[0] = address
        self._addresses = [self._pointer_bytes(pointer).copy() for pointer in self._pointers]
        return ranges

    def _from_offset(self, binding: Slot, span: ArenaSpan, offset: int) -> ArenaSpan:
        """The part of a span from `offset` on, where a descriptor can start there."""
        alignment = max(16, self._arena.facts.limit("minStorageBufferOffsetAlignment"))
        if binding.uniform_bytes:
            alignment = _UNIFORM_ALIGNMENT
        if offset % alignment:
            raise ArgumentError(
                f"the offset of {binding} is no multiple of {alignment}: "
                "translate with buffer_offsets"
            )
        return ArenaSpan(span.offset + offset, span.size - offset)

    def _pointer_bytes(self, pointer: Pointer) -> Bytes:
        return self._arena.view(self._spans[pointer.buffer])[pointer.offset : pointer.offset + 8]

    def collect(self) -> None:
        # Where a pointer is unchanged, restore the bytes that the caller gave: the address
        # means nothing once the memory is freed.
        for pointer, address in zip(self._pointers, self._addresses, strict=True):
            if np.array_equal(self._pointer_bytes(pointer), address):
                given = as_bytes(self._arrays[pointer.buffer])
                self._pointer_bytes(pointer)[:] = given[pointer.offset : pointer.offset + 8]
        for key, array in self._arrays.items():
            content = self._arena.view(self._spans[key]).copy()
            self.results[key] = content.view(array.dtype).reshape(array.shape)
        self.overruns = tuple(k for k, span in self._spans.items() if self._arena.overrun(span))
