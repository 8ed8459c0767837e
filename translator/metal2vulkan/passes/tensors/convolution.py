"""The functions of `convolution2d`.

A convolution is a sum of matrix products, one for each tap of the kernel. The result has a row for
each pixel of the destination tile, and a column for each of its channels.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, NamedTuple

from metal2vulkan.ir.builder import FunctionBuilder
from metal2vulkan.ir.types import I16, I32, vector
from metal2vulkan.ir.values import Value
from metal2vulkan.passes.tensors.calls import Expander, TensorCall
from metal2vulkan.passes.tensors.cooperative import Cooperative, slot_count, slot_pointer
from metal2vulkan.passes.tensors.elements import Element, element_by_name
from metal2vulkan.passes.tensors.layouts import GridLayout, take_threads
from metal2vulkan.passes.tensors.matmul import OPERAND_NAME, destination_of, take_stored
from metal2vulkan.passes.tensors.product import Accumulators, Stored

_RANK: Final = 4


class Convolution(NamedTuple):
    """The descriptor. Each pair is for x and y."""

    channels: int
    tile: Sequence[int]
    batch: int
    source_channels: int
    """-1 if the activations' view decides. Its extents always bound the source's other axes."""
    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    accumulates: bool

    def pixel(self, b: FunctionBuilder, row: Value) -> tuple[Value, Value, Value]:
        """The x, the y and the image that a row of the result stands for."""
        width, height = self.tile
        line = b.quotient(row, width)
        return b.remainder(row, width), b.remainder(line, height), b.quotient(line, height)

    def tensor(self, call: TensorCall, element: Element, threads: int) -> Cooperative:
        pixels = self.tile[0] * self.tile[1] * self.batch
        layout = GridLayout(call, pixels, self.channels, threads)
        return Cooperative(layout, element, lambda row, column: (column, *self.pixel(call.b, row)))

    def take_tensor(self, call: TensorCall) -> Cooperative:
        """Reads the types of the destination and of both factors, and the number of threads."""
        element, _, _ = call.element(), call.element(), call.element()
        return self.tensor(call, element, take_threads(call))


def _take_convolution(call: TensorCall) -> Convolution:
    fields = call.descriptor("<17iB3xi")
    tile, source, kernel, layouts = fields[:4], fields[4:8], fields[8:10], fields[10:12]
    strides, dilations, (groups, _, mode) = fields[12:14], fields[14:16], fields[16:]
    if any(layouts):
        call.refuse("activations other than NHWC, or weights other than HWIO")
    if groups != 1:
        call.refuse(f"a convolution of {groups} groups")
    if min(*tile, *kernel, *strides, *dilations) < 1 or mode not in (0, 1):
        call.refuse("a size in its descriptor is not positive, or its mode is not known")
    return Convolution(
        tile[0], tile[1:3], tile[3], source[0], kernel, strides, dilations, bool(mode)
    )


def _initialize(call: TensorCall) -> None:
    storage = call.pointer()
    _take_convolution(call).take_tensor(call).clear(storage)


def _destroy(call: TensorCall) -> None:
    call.pointer(), call.pointer(), call.take(I32)


def _slot_count(call: TensorCall) -> Value:
    convolution, _ = _take_convolution(call), call.pointer()
    return slot_count(convolution.take_tensor(call).layout)


def _slot_pointer(call: TensorCall) -> Value:
    storage, slot, element, _ = call.pointer(), call.take(I16), call.element(), call.take(I32)
    return slot_pointer(call, storage, slot, element.type)


def _coordinates(call: TensorCall) -> None:
    convolution, _, slot = _take_convolution(call), call.pointer(), call.take(I16)
    _, target, index = call.element(), call.pointer(), call.element()
    convolution.take_tensor(call).write_coordinates(slot, target, index)


def _run(call: TensorCall, *names: str) -> None:
    b, convolution = call.b, _take_convolution(call)
    activations, weights, result = (take_stored(call, _RANK, name) for name in names)
    if not (isinstance(activations, Stored) and isinstance(weights, Stored)):
        call.refuse("a convolution of factors in registers")
    element = element_by_name(names[-1].rpartition("_")[2])
    tensor = convolution.tensor(call, element, take_threads(call))
    offset = b.load(vector(I32, 2), call.pointer())
    sums = Accumulators(destination_of(tensor, result), convolution.accumulates)
    depth = convolution.source_channels
    kernel_width, kernel_height = convolution.kernel

    def add_tap(number: Value) -> None:
        tap = b.remainder(number, kernel_width), b.quotient(number, kernel_width)
        starts = []
        for axis, dilation in enumerate(convolution.dilations):
            reach = (convolution.kernel[axis] - 1) * dilation  # The kernel is centred on the pixel.
            start = b.add(b.lane(offset, axis), -reach // 2)
            starts.append(b.add(start, b.mul(tap[axis], dilation)))

        def source(row: Value) -> dict[int, Value]:
            *pixel, image = convolution.pixel(b, row)
            x, y = map(b.add, starts, map(b.mul, pixel, convolution.strides))
            return {1: x, 2: y, 3: image}

        # The activations' axes are channel, x, y and image. The weights' are the destination's
        # channel, the source's channel, x and y.
        pixels = activations.row_places(tensor.layout, source)
        channels = [
            weights.memory.place({2: tap[0], 3: tap[1]}, place)
            for place in weights.column_places(tensor.layout, 0)
        ]
        sums.add_products(
            depth if depth > 0 else activations.memory.length(0),
            activations.rows(sums, pixels, 0),
            weights.quads(sums, channels, 1),
        )

    sums.repeat(kernel_width * kernel_height, add_tap)
    sums.finish()


_OF_TENSOR: Final = "__tensorops_impl_conv2d_cooperative_destination_"
EXPANDERS: Final[dict[str, Expander]] = {
    _OF_TENSOR + "data_size": lambda call: _take_convolution(call).take_tensor(call).size(),
    _OF_TENSOR + "tensor_init": _initialize,
    _OF_TENSOR + "tensor_destory": _destroy,  # Apple spells it so.
    _OF_TENSOR + "tensor_num_elements": _slot_count,
    _OF_TENSOR + "tensor_elements": _slot_pointer,
    _OF_TENSOR + "tensor_get_coordinate": _coordinates,
    "__tensorops_impl_convolution2d_op_run_(?:cooperative_)?" + "_".join([OPERAND_NAME] * 3): _run,
}
