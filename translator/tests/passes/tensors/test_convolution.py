from itertools import product

import numpy as np
import pytest

from metal2vulkan import UnsupportedError
from translator.tests.passes.tensors.writing import DEVICE, TYPES, Air, encoded, small

OF_TENSOR = "__tensorops_impl_conv2d_cooperative_destination_"
RUN = "__tensorops_impl_convolution2d_op_run_"
CODES = [TYPES[type][1] for type in ("f32", "f16", "f16")]
TILE = 6, 5, 3, 2
"""Channels, width, height and images."""
SOURCE = 3, 9, 7, 2


def descriptor(air, kernel, strides=(1, 1), dilations=(1, 1), depth=-1, groups=1, layout=0, mode=0):
    def vector(numbers):
        return f"<{len(numbers)} x i32> <{', '.join(f'i32 {n}' for n in numbers)}>"

    source = vector((depth, 16384, 16384, 2))
    fields = [vector(TILE), source, vector(kernel), f"i32 {layout}", "i32 0", vector(strides)]
    fields += [vector(dilations), f"i32 {groups}", "i8 0", f"i32 {mode}"]
    type = "{ <4 x i32>, <4 x i32>, <2 x i32>, i32, i32, <2 x i32>, <2 x i32>, i32, i8, i32 }"
    return air.descriptor(type, ", ".join(fields), 80)


def factors(air, kernel):
    """The operands for the activations and the weights, and their values."""
    shapes = SOURCE, (TILE[0], SOURCE[0], *kernel)
    views = [air.view(f"{DEVICE} %b{n}", shape) for n, shape in enumerate(shapes)]
    return (views[0], 2, views[1], 2), [small(n, *shape[::-1]) for n, shape in enumerate(shapes)]


def convolved(source, weights, offset, strides=(1, 1), dilations=(1, 1)):
    result = np.zeros(TILE[::-1])
    kernel = weights.shape[1::-1]
    for *pixel, tap_x, tap_y in product(*map(range, (*TILE[1:3], *kernel))):
        x, y = (
            offset[n] + pixel[n] * strides[n] + tap * dilations[n]
            - int(np.ceil((kernel[n] - 1) * dilations[n] / 2))
            for n, tap in enumerate((tap_x, tap_y))
        )  # fmt: skip
        if 0 <= x < SOURCE[1] and 0 <= y < SOURCE[2]:
            result[:, pixel[1], pixel[0]] += source[:, y, x] @ weights[tap_y, tap_x]
    return result


@pytest.mark.parametrize(
    ("kernel", "offset", "strides", "dilations", "simdgroups"),
    [
        ((1, 1), (0, 0), (1, 1), (1, 1), 1),
        ((3, 3), (0, 0), (2, 3), (1, 1), 2),
        ((2, 4), (-1, 3), (1, 2), (3, 1), 4),
    ],
)
def test_a_cooperative_destination_holds_each_cell_once(
    kernel, offset, strides, dilations, simdgroups
):
    air = Air()
    described, threads = descriptor(air, kernel, strides, dilations), air.threads(simdgroups)
    size = air.call("i64", OF_TENSOR + "data_size", described, *CODES, threads)
    tensor, out = "ptr " + air.op(f"alloca i8, i64 {size}"), air.op("alloca [4 x i32]")
    air.call("void", OF_TENSOR + "tensor_init", tensor, described, *CODES, threads)

    def slot_pointer(slot):
        return "ptr " + air.call(
            "ptr", OF_TENSOR + "tensor_elements", tensor, slot, CODES[0], threads
        )

    operands, (source, weights) = factors(air, kernel)
    rest = slot_pointer("i16 -1"), threads, air.integers(*offset)
    air.call("void", RUN + "cooperative_dv_f16_dv_f16_f32", described, *operands, *rest)

    def add_to_output(slot):
        rest = CODES[0], f"ptr {out}", TYPES["i32"][1], *CODES, threads
        air.call("void", OF_TENSOR + "tensor_get_coordinate", described, tensor, slot, *rest)
        found = [air.op(f"load i32, ptr {air.at('i32', out, n)}") for n in range(4)]
        index = 0
        for coordinate, extent in zip(found[::-1], TILE[::-1], strict=True):
            index = air.op(f"add i32 {air.op(f'mul i32 {index}, {extent}')}, {coordinate}")
        cell = f"{DEVICE} {air.at('float', '%b2', index, DEVICE)}"

        def add():
            old, new = air.op(f"load float, {cell}"), air.op(f"load float, {slot_pointer(slot)}")
            air.lines.append(f"store float {air.op(f'fadd float {old}, {new}')}, {cell}")

        air.when(air.op(f"icmp slt i32 {found[0]}, 1000"), add)

    count = air.call("i16", OF_TENSOR + "tensor_num_elements", described, tensor, *CODES, threads)
    air.each(count, add_to_output)
    air.call("void", OF_TENSOR + "tensor_destory", tensor, described, threads)
    buffers = [encoded(source, "f16"), encoded(weights, "f16"), np.zeros(TILE[::-1], np.float32)]
    found = air.run(buffers, 32 * simdgroups)[2]
    np.testing.assert_array_equal(found, convolved(source, weights, offset, strides, dilations))


def into_memory(**fields):
    air = Air()
    operands, values = factors(air, (3, 2))
    rest = air.view(f"{DEVICE} %b2", TILE), 2, air.threads(2), air.integers(1, 0)
    air.call(
        "void", RUN + "dv_f16_dv_f16_dv_f32", descriptor(air, (3, 2), **fields), *operands, *rest
    )
    return air, *values


def test_a_destination_in_memory_is_added_to():
    air, source, weights = into_memory(mode=1, depth=2)
    old = small(5, *TILE[::-1])
    found = air.run([encoded(source, "f16"), encoded(weights, "f16"), encoded(old, "f32")], 64)[2]
    expected = convolved(source[..., :2], weights[:, :, :2], (1, 0))
    np.testing.assert_array_equal(found, old + expected)


@pytest.mark.parametrize(
    ("fields", "message"),
    [({"groups": 2}, "2 groups"), ({"layout": 1}, "NHWC"), ({"strides": (0, 1)}, "not positive")],
)
def test_a_descriptor_that_is_not_known_is_refused(fields, message):
    with pytest.raises(UnsupportedError, match=message):
        into_memory(**fields)[0].translate()
