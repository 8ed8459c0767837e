"""Tensors in memory: views that the shader builds, and tensors that the host binds.

A view is an object on the stack whose bytes we choose: the data's pointer, the offset of element
(0, 0, ...) from it, and an extent and a stride for each dimension. The offset counts elements,
since slicing is not told their size.

A host's tensor is a handle. Here that is the pointer to its elements. Its extents and strides are
in the shape buffer of its slot, which `metal2vulkan.tensors` describes.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from metal2vulkan import tensors
from metal2vulkan.ir.builder import FunctionBuilder
from metal2vulkan.ir.intrinsics.table import TENSOR_SHAPE
from metal2vulkan.ir.ops import Relation
from metal2vulkan.ir.types import (
    BFLOAT,
    DEVICE,
    FLOAT,
    HALF,
    I8,
    I16,
    I32,
    I64,
    THREADGROUP,
    Kind,
    Type,
    pointer,
)
from metal2vulkan.ir.values import Const, Value, bits_of
from metal2vulkan.passes.tensors.calls import Expander, TensorCall

SPACES: Final = {"global": DEVICE, "dv": DEVICE, "local": THREADGROUP, "tg": THREADGROUP}

_DATA_AT: Final = {DEVICE: 0, THREADGROUP: 8}
_OFFSET_AT: Final = 16
_DIMENSIONS_AT: Final = 24
_DIMENSION_BYTES: Final = 8
_HANDLE, _HANDLE_WITH_OFFSETS, _INLINE = range(3)
"""What an operation's tensor operand points to, as the number after it says."""
_ADDRESSED_TYPES: Final = (FLOAT, HALF, BFLOAT)
"""By the code with which a shader asks for an element's address. No other code has been seen."""


class Axis(NamedTuple):
    extent: Value
    stride: Value
    origin: Value = Const(I32, 0)
    """Is added to every index, before that is compared with the extent."""


class View(NamedTuple):
    data: dict[int, Value]
    """The pointer in each address space. All but one are null."""
    offset: Value
    axes: list[Axis]
    """The innermost comes first."""


class Offset(NamedTuple):
    """The sum of some of an element's indices times their strides, and whether all are in range."""

    offset: Value
    is_inside: Value


class BoundedView(NamedTuple):
    """A view as an operation sees it: reads outside it give zero, and writes are dropped."""

    b: FunctionBuilder
    data: Value
    axes: list[Axis]
    type: Type

    def length(self, axis: int) -> Value:
        """How many indices from 0 on lie before the end of `axis`. It may be negative."""
        extent, _, origin = self.axes[axis]
        return self.b.add(extent, self.b.mul(origin, -1))

    def place(self, indices: dict[int, Value], outer: Offset | None = None) -> Offset:
        """The place of the `indices` along some axes, added to `outer`."""
        b = self.b
        offset, tests = (outer.offset, [outer.is_inside]) if outer else (Const(I64, 0), [])
        for axis, index in indices.items():
            extent, stride, origin = self.axes[axis]
            moved = b.add(index, origin)
            offset = b.add(_product(b, moved, stride), offset)
            tests.append(b.is_index(moved, extent))
        return Offset(offset, b.all_of(tests))

    def load(self, *places: Offset) -> Value:
        b, address = self.b, self._address(places)
        is_inside = b.all_of([place.is_inside for place in places])
        return b.when(is_inside, lambda: [b.load(self.type, address)], [Const(self.type, 0)])[0]

    def store(self, value: Value, place: Offset) -> None:
        def write() -> list[Value]:
            self.b.store(value, self._address([place]))
            return []

        self.b.when(place.is_inside, write)

    def _address(self, places: Sequence[Offset]) -> Value:
        address = self.data
        for place in places:
            address = self.b.element(address, place.offset, self.type.size)
        return address


def take_memory(call: TensorCall, rank: int, space: str, type: Type) -> BoundedView:
    """Reads an operation's next two operands: a pointer to a tensor, and its kind."""
    b, address, kind = call.b, call.pointer(), call.number("kind of tensor")
    if kind == _INLINE:
        view = _read_view(b, address, rank)
    elif kind in (_HANDLE, _HANDLE_WITH_OFFSETS) and SPACES[space] == DEVICE:
        origins = _integers(b, address, rank) if kind == _HANDLE_WITH_OFFSETS else []
        handle_at = -(-len(origins) // 2) * 8
        view = _bound_view(b, b.load(pointer(DEVICE), address, handle_at), rank)
        for n, origin in enumerate(origins):
            view.axes[n] = view.axes[n]._replace(origin=origin)
    else:
        call.refuse(f"a tensor of kind {kind} in {space} memory")
    axes = []
    for axis in view.axes:  # A slice that starts past the end has a negative extent.
        is_positive = b.compare(axis.extent, Relation.Greater, 0, True)
        axes.append(axis._replace(extent=b.select(is_positive, axis.extent, 0)))
    return BoundedView(b, b.element(view.data[SPACES[space]], view.offset, type.size), axes, type)


def _product(b: FunctionBuilder, index: Value, stride: Value) -> Value:
    return b.mul(b.resize(index, I64, True), b.resize(stride, I64, True))


def _offset(b: FunctionBuilder, view: View, indices: Sequence[Value]) -> Value:
    offset = view.offset
    for index, axis in zip(indices, view.axes, strict=True):
        offset = b.add(_product(b, index, axis.stride), offset)
    return offset


def _integers(b: FunctionBuilder, address: Value, count: int) -> list[Value]:
    return [b.load(I32, address, n * I32.size) for n in range(count)]


def _read_view(b: FunctionBuilder, address: Value, rank: int) -> View:
    data = {space: b.load(pointer(space), address, at) for space, at in _DATA_AT.items()}
    starts = (_DIMENSIONS_AT + n * _DIMENSION_BYTES for n in range(rank))
    axes = [Axis(b.load(I32, address, at), b.load(I32, address, at + I32.size)) for at in starts]
    return View(data, b.load(I64, address, _OFFSET_AT), axes)


def _write_view(b: FunctionBuilder, address: Value, view: View) -> None:
    for space, at in _DATA_AT.items():
        b.store(view.data[space], address, at)
    b.store(view.offset, address, _OFFSET_AT)
    for n, axis in enumerate(view.axes):
        at = _DIMENSIONS_AT + n * _DIMENSION_BYTES
        b.store(axis.extent, address, at)
        b.store(axis.stride, address, at + I32.size)


def _only(data: Value) -> dict[int, Value]:
    return {space: Const(pointer(space), 0) for space in _DATA_AT} | {data.type.space: data}


def _shape_words(b: FunctionBuilder, handle: Value, offsets: Sequence[int]) -> list[Value]:
    return [b.call(TENSOR_SHAPE, I32, handle, Const(I32, at // I32.size)) for at in offsets]


def _bound_view(b: FunctionBuilder, handle: Value, rank: int) -> View:
    """Indices have 32 bits, so only the low word of an extent or a stride is read."""
    steps = [n * tensors.DIMENSION_BYTE_STRIDE for n in range(rank)]
    extents = _shape_words(b, handle, [tensors.EXTENT_BYTE_OFFSET + step for step in steps])
    strides = _shape_words(b, handle, [tensors.STRIDE_BYTE_OFFSET + step for step in steps])
    return View(_only(handle), Const(I64, 0), list(map(Axis, extents, strides)))


def _take_rank(call: TensorCall) -> int:
    rank = call.number("rank", I16)
    if not 0 <= rank <= tensors.MAX_RANK:
        call.refuse(f"a tensor of rank {rank}")
    return rank


def _take_view(call: TensorCall, owner: str) -> View:
    """Reads two operands: a view or a handle, and its rank."""
    if owner == "private":
        return _read_view(call.b, call.pointer(), _take_rank(call))
    return _bound_view(call.b, call.pointer(DEVICE), _take_rank(call))


def _size(call: TensorCall) -> Value:
    rank, index_bytes = _take_rank(call), call.number("index size", I16)
    if index_bytes != I32.size:
        call.refuse(f"a tensor with indices of {index_bytes} bytes")
    return Const(I16, _DIMENSIONS_AT + rank * _DIMENSION_BYTES)


def _initialize(call: TensorCall, space: str) -> None:
    b, address, rank, data = call.b, call.pointer(), _take_rank(call), call.pointer(SPACES[space])
    extents, strides = _integers(b, call.pointer(), rank), _integers(b, call.pointer(), rank)
    call.take(I8)  # The element type. Every function that needs it is told it again.
    _write_view(b, address, View(_only(data), Const(I64, 0), list(map(Axis, extents, strides))))


def _slice(call: TensorCall, owner: str) -> None:
    b, address, view = call.b, call.pointer(), _take_view(call, owner)
    origin, extents = (_integers(b, call.pointer(), len(view.axes)) for _ in range(2))
    axes = [Axis(extent, axis.stride) for extent, axis in zip(extents, view.axes, strict=True)]
    _write_view(b, address, View(view.data, _offset(b, view, origin), axes))


def _dimension(call: TensorCall, field: str, owner: str) -> Value:
    axes = _take_view(call, owner).axes
    values = [axis.extent if field == "extent" else axis.stride for axis in axes]
    if not values:
        call.refuse("a tensor of rank 0 has no dimension")
    return call.b.choose(call.take(I16), values)


def _take_element(call: TensorCall, owner: str, space: str) -> tuple[Value, Value]:
    """Reads a tensor, its rank and a pointer to indices. Gives the data and an offset in it."""
    view = _take_view(call, owner)
    indices = _integers(call.b, call.pointer(), len(view.axes))
    return view.data[SPACES[space]], _offset(call.b, view, indices)


def _address(call: TensorCall, owner: str, space: str) -> Value:
    data, offset = _take_element(call, owner, space)
    code = call.number("element type", I8)
    if not 0 <= code < len(_ADDRESSED_TYPES):
        call.refuse(f"the element type with code {code}")
    return call.b.element(data, offset, _ADDRESSED_TYPES[code].size)


def _access(call: TensorCall, verb: str, owner: str, space: str) -> Value | None:
    data, offset = _take_element(call, owner, space)
    if bits_of(call.pointer()) != 0:
        call.refuse("its fourth operand is not null")
    value = call.take(None) if verb == "store" else None
    type = value.type if value else call.result
    if type.kind not in (Kind.Int, Kind.Float, Kind.BFloat):
        call.refuse()
    address = call.b.element(data, offset, type.size)
    if value is None:
        return call.b.load(type, address)
    call.b.store(value, address)
    return None


def _is_null(call: TensorCall) -> Value:
    (is_bound,) = _shape_words(call.b, call.pointer(DEVICE), [tensors.IS_BOUND_BYTE_OFFSET])
    return call.b.equals(is_bound, 0)


_TENSOR: Final = r"(private|global)_tensor"
_INDEXED: Final = rf"{_TENSOR}\.s\.i32\.(global|local)"
EXPANDERS: Final[dict[str, Expander]] = {
    r"air\.get_descriptor_size_tensor": _size,
    r"air\.init_strided_private_tensor\.i32\.(global|local)": _initialize,
    rf"air\.slice_private_tensor_{_TENSOR}\.s\.i32": _slice,
    rf"air\.get_(extent|stride)_{_TENSOR}\.i32": _dimension,
    rf"air\.get_data_pointer_typed_{_INDEXED}": _address,
    rf"air\.(load|store)_{_INDEXED}\.(?:i|f|bf)\d+": _access,
    r"air\.get_null_global_tensor": lambda call: Const(pointer(DEVICE), 0),
    r"air\.is_null_global_tensor": _is_null,
}
