"""Tensors in memory. Dimension 0 is the innermost, and strides count elements.

A *record* describes one. It is the storage of a view that a shader builds, and what the handle of a
tensor that the host binds points to. Its words are the pointer to the data, the index of the first
element, and then each dimension's extent and stride.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import chain
from typing import Final

from m2v_gates.reference.intrinsics.rules import CallSignature, Constants, rule, unsupported
from m2v_gates.reference.intrinsics.tensors.elements import (
    load_bits,
    load_integer,
    sign_extended,
)
from m2v_gates.reference.runtime.memory import FORMAT_SHIFT, OBJECT_SHIFT, store_bits
from m2v_gates.reference.runtime.native import NativeArray, inline, native
from m2v_gates.reference.runtime.state import RunFault, halt, shift_right
from m2v_gates.reference.scalars import Bytes, encode
from m2v_gates.reference.syntax import VectorShape

_DATA, _ORIGIN, _DIMENSIONS = 0, 8, 16
"""The offsets in a record."""
_DIMENSION_BYTES: Final = 16

_HANDLE, _HANDLE_WITH_OFFSETS = range(2)
"""The kinds of tensor that an operation is given a pointer to. Any other is a record."""
LEFT, RIGHT, DESTINATION = range(3)
"""The roles of an operation's tensors."""
_AXES: Final = 4
"""The most dimensions that a tensor of an operation has."""
_POINTERS: Final = NativeArray[int]("i8", 3)
_STARTS: Final = NativeArray[int]("i8", 3 * _AXES)
_EXTENTS: Final = NativeArray[int]("i8", 3 * _AXES)
_BYTE_STRIDES: Final = NativeArray[int]("i8", 3 * _AXES)
"""With the three above, the tensors that `open_view` has read, by role. A slice of a host's tensor
may begin before that does, and then its first element is not at 0."""

_INDEX: Final = r"(?:\.[su])?\.i(?P<index>16|32|64)"
_ELEMENT_ACCESS: Final = rf"_(?:private|global)_tensor{_INDEX}\.(?:global|local)"
_BAD_TYPE: Final = unsupported("the address of a tensor's element that is not a float")


def host_record(extents: Sequence[int], strides: Sequence[int]) -> Bytes:
    """The record of a tensor that the host binds. Its first word is left for the data's pointer."""
    return encode("i64", [0, 0, *chain(*zip(extents, strides, strict=True))])


def _index_size(_: CallSignature, match: re.Match[str]) -> Constants:
    return {"index_size": int(match["index"]) // 8}


def _element_size(call: CallSignature, match: re.Match[str]) -> Constants:
    element = call.operands[-1] if call.result == "void" else call.result
    return {**_index_size(call, match), "size": VectorShape.of(element).bits // 8}


@inline
def _extent(record: int, dimension: int) -> int:
    return load_bits(record + _DIMENSIONS + _DIMENSION_BYTES * dimension, 8)


@inline
def _stride(record: int, dimension: int) -> int:
    return load_bits(record + _DIMENSIONS + _DIMENSION_BYTES * dimension + 8, 8)


@inline
def _entry(array: int, dimension: int, index_size: int) -> int:
    """Of an array of indices. A null pointer stands for zeros."""
    return load_integer(array + dimension * index_size, index_size) if array else 0


@native
def _set_word(pointer: int, value: int) -> None:
    store_bits(pointer, 8, value, 0)


@inline
def _set_dimension(record: int, dimension: int, extent: int, stride: int) -> None:
    _set_word(record + _DIMENSIONS + _DIMENSION_BYTES * dimension, extent)
    _set_word(record + _DIMENSIONS + _DIMENSION_BYTES * dimension + 8, stride)


@native
def _index_of(record: int, rank: int, indices: int, index_size: int) -> int:
    """How many elements after the start of the data the one at these indices lies."""
    index = load_bits(record + _ORIGIN, 8)
    for dimension in range(rank):
        index += _entry(indices, dimension, index_size) * _stride(record, dimension)
    return index


@rule(r"air\.get_descriptor_size_tensor")
@inline
def record_size(rank: int) -> int:
    return _DIMENSIONS + _DIMENSION_BYTES * rank


@rule(rf"air\.init_strided_private_tensor{_INDEX}\.(?:global|local)", derive=_index_size)
@native
def build(record: int, rank: int, data: int, extents: int, strides: int, index_size: int) -> None:
    _set_word(record + _DATA, data)
    _set_word(record + _ORIGIN, 0)
    for d in range(rank):
        _set_dimension(record, d, _entry(extents, d, index_size), _entry(strides, d, index_size))


@rule(rf"air\.slice_private_tensor_(?:private|global)_tensor{_INDEX}", derive=_index_size)
@native
def cut(new: int, old: int, rank: int, offsets: int, extents: int, index_size: int) -> None:
    """A slice. The caller has worked out its extents."""
    _set_word(new + _DATA, load_bits(old + _DATA, 8))
    _set_word(new + _ORIGIN, _index_of(old, rank, offsets, index_size))
    for d in range(rank):
        _set_dimension(new, d, _entry(extents, d, index_size), _stride(old, d))


@rule(r"air\.get_extent_(?:private|global)_tensor", wants_stride=False)
@rule(r"air\.get_stride_(?:private|global)_tensor", wants_stride=True)
@inline
def measure(record: int, rank: int, dimension: int, wants_stride: bool) -> int:
    return _stride(record, dimension) if wants_stride else _extent(record, dimension)


@rule(r"air\.get_null_global_tensor")
@inline
def null_handle() -> int:
    return 0


@rule(r"air\.is_null_global_tensor")
@inline
def is_null(handle: int) -> bool:
    return handle == 0


@rule(rf"air\.get_data_pointer_typed{_ELEMENT_ACCESS}", derive=_index_size)
@native
def element_address(handle: int, rank: int, indices: int, type: int, index_size: int) -> int:
    """`type` is 0 for float, 1 for half and 2 for bfloat."""
    if not 0 <= type <= 2:
        halt(RunFault.Unsupported, _BAD_TYPE, 0)
    size = 2 if type else 4
    return load_bits(handle + _DATA, 8) + size * _index_of(handle, rank, indices, index_size)


@native
def _element(handle: int, rank: int, indices: int, offsets: int, index_size: int, size: int) -> int:
    """The pointer to the element at the sum of two arrays of indices, which must be inside."""
    index = load_bits(handle + _ORIGIN, 8)
    for d in range(rank):
        position = _entry(indices, d, index_size) + _entry(offsets, d, index_size)
        if not 0 <= position < _extent(handle, d):
            halt(RunFault.OutsideTensor, shift_right(handle, OBJECT_SHIFT), position)
        index += position * _stride(handle, d)
    return load_bits(handle + _DATA, 8) + size * index


@rule(rf"air\.load{_ELEMENT_ACCESS}", raw=True, derive=_element_size)
@inline
def load(handle: int, rank: int, indices: int, offsets: int, index_size: int, size: int) -> int:
    return load_bits(_element(handle, rank, indices, offsets, index_size, size), size)


@rule(rf"air\.store{_ELEMENT_ACCESS}", raw=True, derive=_element_size)
@inline
def store(
    handle: int,
    rank: int,
    indices: int,
    offsets: int,
    value: int,
    index_size: int,
    size: int,
    fmt: int,
) -> None:
    pointer = _element(handle, rank, indices, offsets, index_size, size)
    store_bits(pointer, size, value, fmt << FORMAT_SHIFT)


@native
def open_view(role: int, tensor: int, kind: int, rank: int, size: int) -> None:
    """Reads a tensor that is given to an operation, for `extent_of` and `cell_pointer`.

    A handle comes in a struct in thread memory, after an i32 offset for each dimension if it is a
    slice.
    """
    record = tensor
    offsets = tensor if kind == _HANDLE_WITH_OFFSETS else 0
    if kind in (_HANDLE, _HANDLE_WITH_OFFSETS):
        record = load_bits(tensor + (4 * rank + 7 & -8 if offsets else 0), 8)
    _POINTERS[role] = load_bits(record + _DATA, 8) + size * _index_of(record, rank, offsets, 4)
    for d in range(_AXES):
        extent = _extent(record, d) - _entry(offsets, d, 4) if d < rank else 1
        _STARTS[role * _AXES + d] = max(0, -_entry(offsets, d, 4)) if d < rank else 0
        _EXTENTS[role * _AXES + d] = max(0, sign_extended(extent, 4))
        _BYTE_STRIDES[role * _AXES + d] = size * _stride(record, d) if d < rank else 0


@inline
def extent_of(role: int, dimension: int) -> int:
    return _EXTENTS[role * _AXES + dimension]


@inline
def object_of(role: int) -> int:
    """The number of the buffer or the variable that an open view lies in."""
    return shift_right(_POINTERS[role], OBJECT_SHIFT)


@inline
def _has(role: int, dimension: int, position: int) -> bool:
    return _STARTS[role * _AXES + dimension] <= position < extent_of(role, dimension)


@inline
def _step(role: int, dimension: int, position: int) -> int:
    return position * _BYTE_STRIDES[role * _AXES + dimension]


@native
def cell_pointer(role: int, x: int, y: int, z: int, w: int) -> int:
    """The pointer to an element of an open view, or 0 if that lies outside its extents."""
    if not (_has(role, 0, x) and _has(role, 1, y) and _has(role, 2, z) and _has(role, 3, w)):
        return 0
    inner = _step(role, 0, x) + _step(role, 1, y)
    return _POINTERS[role] + inner + _step(role, 2, z) + _step(role, 3, w)
