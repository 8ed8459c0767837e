"""Tensor operations on AIR that is written here, against NumPy."""

import itertools

import numpy as np
import pytest

from gates.tests.reference.tensor_kernels import TensorKernel, bound_product, convolved
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import AssumedLayout, Buffer, Launch, LaunchError, TensorGeometry
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode

ELEMENTS = {"b16": "bf16", "ui8": "u8"}
BOTH = (False, True)


def whole_numbers(*shape, low=-4):
    return np.random.default_rng(shape).integers(low, 5, shape)


def evaluate(kernel, arrays, threads=32, **more):
    elements = [ELEMENTS.get(type, type) for type in kernel.types]
    buffers = dict(enumerate(map(Buffer.of, elements, arrays)))
    launch = Launch(buffers, (threads, 1, 1), (threads, 1, 1), **more)
    return Kernel(kernel.text()).run(launch).outputs[2], elements[2]


def run(kernel, arrays, threads=32, **more):
    output, element = evaluate(kernel, arrays, threads, **more)
    assert not output.unstable.any()
    return decode(element, output.data).reshape(np.shape(arrays[2]))


def refusal(kernel, arrays, threads=32):
    with pytest.raises(Inconclusive) as caught:
        run(kernel, arrays, threads)
    return caught.value


def product(arrays, tile, where="mmm", types=("f16", "f16", "f32"), threads=32, **descriptor):
    """A kernel with each of the arrays in [m]emory, [t]hreadgroup memory or [r]egisters."""
    k = TensorKernel(types, threads, (*tile,), **descriptor)
    views = [k.view(role, array.shape[::-1]) for role, array in enumerate(arrays)]
    operands = list(views)
    for role, place in enumerate(where):
        if place != "m":
            operands[role] = k.load(role, views[role])
        if place == "t":
            shared = k.view(role, arrays[role].shape[::-1], shared=True)
            k.store(role, operands[role], shared)
            operands[role] = shared
    k.multiply(*operands)
    if where[2] == "r":
        k.store(2, operands[2], views[2])
    return k


@pytest.mark.parametrize(("left", "right"), list(itertools.product(BOTH, BOTH)))
@pytest.mark.parametrize(
    ("where", "tile", "threads", "layout"),
    [
        ("rrr", (16, 32, 32), 32, "apple9"),
        ("rtr", (32, 16, 16), 32, "apple10"),
        ("mrm", (24, 16, 14), 32, "apple10"),
        ("mmr", (15, 18, -1), 96, "apple10"),
        ("mmm", (64, 32, -1), 128, "apple10"),
    ],
)
def test_a_product_of_views_that_are_smaller_than_the_tile(
    where, tile, threads, layout, left, right
):
    a, b, c = whole_numbers(13, 11), whole_numbers(11, 14), whole_numbers(15, 14)
    arrays = a.T if left else a, b.T if right else b, c
    kernel = product(arrays, tile, where, threads=threads, transposed=(left, right), adds=left)
    expected = left * c + np.pad(a @ b, ((0, 2), (0, 0)))
    got = run(kernel, arrays, threads, tensor_layout=AssumedLayout(layout))
    np.testing.assert_array_equal(got, expected)


@pytest.mark.parametrize(
    "types", [("i8", "i8", "i32"), ("ui8", "f16", "f16"), ("b16", "f32", "b16")], ids=str
)
def test_other_types_in_an_operation_of_one_thread(types):
    a = whole_numbers(5, 7, low=0 if types[0] == "ui8" else -4) * (40 if types[0] == "ui8" else 1)
    arrays = a, whole_numbers(7, 3), np.ones((5, 3))
    got = run(product(arrays, (4, 3, 6), "rmr", types, threads=1), arrays, 1)
    np.testing.assert_array_equal(got, [*(a[:4, :6] @ arrays[1][:6]), [1, 1, 1]])


def numbered_slots(role, tile, threads=32, **descriptor):
    """A kernel that stores a tensor in which each slot holds 100 times its thread, plus itself."""
    kernel = TensorKernel(("f32",) * 3, threads, tile, **descriptor)
    tensor = kernel.cooperative(role)
    with kernel.each_slot(role, tensor) as (slot, pointer):
        number = kernel.emit(f"add i32 {kernel.emit('mul i32 %id, 100')}, {slot}")
        kernel.lines.append(
            f"store float {kernel.emit(f'uitofp i32 {number} to float')}, {pointer}"
        )
    kernel.store(role, tensor, kernel.view(2, (32, 32)))
    return kernel


@pytest.mark.parametrize(
    ("layout", "is_transposed", "cells"),
    [
        # Lane 27 is in row 5 of its blocks. The cells are those of its slots 0, 3, 4, 8 and 15.
        ("apple10", False, [(5, 12), (5, 15), (13, 12), (5, 28), (13, 31)]),
        ("apple10", True, [(5, 12), (5, 15), (13, 12), (21, 12), (29, 15)]),
        ("apple9", False, [(5, 6), (5, 15), (5, 22), (13, 6), (13, 31)]),
        ("apple9", True, [(6, 5), (15, 5), (22, 5), (6, 13), (31, 13)]),
    ],
)
def test_the_lane_layouts(layout, is_transposed, cells):
    kernel = numbered_slots(1, (16, 32, 16), transposed=(False, is_transposed))
    got = run(kernel, [[0], [0], np.zeros((32, 32))], tensor_layout=AssumedLayout(layout))
    assert [got[cell] for cell in cells] == [2700, 2703, 2704, 2708, 2715]


def test_relying_on_a_layout_that_the_gpu_chooses_is_undefined():
    kernel = numbered_slots(2, (32, 32, -1), threads=64)
    assert refusal(kernel, [[0], [0], np.zeros((32, 32))], 64).reason is Reason.Undefined


@pytest.mark.parametrize(("tile", "threads"), [((32, 16, 16), 32), ((9, 7, -1), 64)])
def test_each_valid_slot_has_the_coordinates_of_its_cell(tile, threads):
    cells = np.arange(tile[0] * tile[1]).reshape(tile[:2])
    kernel = TensorKernel(("f32",) * 3, threads, tile)
    kernel.scatter(kernel.load(2, kernel.view(0, cells.shape[::-1])), cells.shape[::-1])
    np.testing.assert_array_equal(run(kernel, [cells, [0], 0 * cells], threads), cells)


def test_a_slice_moves_the_origin_and_keeps_the_strides():
    a = whole_numbers(20, 24)
    kernel = TensorKernel(("f32",) * 3, 32, (16, 16, 16))
    inner = kernel.slice(kernel.slice(kernel.view(0, (24, 20)), (2, 1), (22, 19)), (1, 3), (5, 16))
    kernel.store(2, kernel.load(2, inner), kernel.view(2, (16, 16)))
    got = run(kernel, [a, [0], np.ones((16, 16))])
    np.testing.assert_array_equal(got, np.pad(a[4:, 3:8], ((0, 0), (0, 11))))


@pytest.mark.parametrize("in_memory", BOTH)
def test_a_convolution_with_strides_dilations_and_padding(in_memory):
    images, weights = whole_numbers(2, 7, 9, 3), whole_numbers(2, 3, 3, 5)
    shape = {"strides": (2, 1), "dilations": (1, 3), "offset": (-1, 2)}
    before = np.ones((2, 5, 6, 5))
    kernel = TensorKernel(("f16", "f16", "f32"), 64, (5, 6, 5, 2))
    kernel.convolve(images.shape[::-1], weights.shape[::-1], in_memory, **shape)
    # The first tap of the first output lies at (-1 - 1, 2 - 2).
    expected = convolved(images, weights, (5, 6), (0, -2), (1, 2), (3, 1)) + in_memory
    np.testing.assert_array_equal(run(kernel, [images, weights, before], 64), expected)


def test_a_convolution_with_dynamic_channels_may_read_all_of_its_source():
    kernel = TensorKernel(("f32",) * 3, 32, (1, 1, 1, 1))
    kernel.convolve((3, 1, 1, 1), (1, 2, 1, 1), True, (1, 1), (1, 1), (0, 0))
    kernel.top["shape"] = kernel.top["shape"].replace("i32 3,", "i32 -1,")
    assert run(kernel, [[1, 2, 3], [10, 100], [0]]) == [210]
    assert refusal(kernel, [[1, 2], [10, 100], [0]]).reason is Reason.OutOfBounds


def test_a_sum_that_rounds_has_a_tolerance_that_a_dropped_term_exceeds():
    a, b = np.random.default_rng(0).uniform(1, 2, (2, 16, 16)).astype(np.float32)
    arrays = a, b, np.zeros((16, 16))
    output, _ = evaluate(product(arrays, (16, 16, 16), "rrr", ("f32",) * 3), arrays)
    terms = a[:, :, None] * b
    for order, is_wrong in ((terms, False), (terms[:, ::-1], False), (terms[:, 1:], True)):
        sums = order.cumsum(1, np.float32)[:, -1].copy()
        assert output.wrong(sums.reshape(-1).view(np.uint8)).any() == is_wrong
    assert output.floats[0].tolerance.max() < 1e-4


def test_a_cell_outside_a_view_times_an_infinity_is_not_compared():
    b = np.ones((4, 4))
    b[3, 1] = np.inf
    arrays = whole_numbers(4, 3), b, np.zeros((4, 4))
    output, _ = evaluate(product(arrays, (4, 4, 4)), arrays)
    assert output.unstable[::4].reshape(4, 4).tolist() == [[False, True, False, False]] * 4


def test_faults_are_found_through_an_operation():
    arrays = whole_numbers(16, 16), whole_numbers(16, 16), np.zeros((16, 16))
    short = [arrays[0][1:], *arrays[1:]]
    assert refusal(product(arrays, (16, 16, 16)), short).reason is Reason.OutOfBounds
    assert "inactive lanes" in refusal(product(arrays, (16, 16, 16)), arrays, 30).detail
    shared = product(arrays, (16, 16, 16), threads=64)
    assert "for 64 threads" in refusal(shared, arrays, 128).detail
    # Each simdgroup stores half of the operand, and no barrier follows.
    racy = product(arrays, (16, 16, 16), "tmm", threads=64)
    assert refusal(racy, arrays, 64).reason is Reason.Race
    for in_place, reason in ((True, Reason.Race), (False, Reason.Undefined)):
        kernel = TensorKernel(("f32",) * 3, 32, (16, 16, 16))
        left = kernel.view(2, (16, 16), shared=not in_place)
        kernel.multiply(left, kernel.view(1, (16, 16)), kernel.view(2, (16, 16)))
        assert refusal(kernel, [*arrays[:2], arrays[0]]).reason is reason


def test_tensors_that_the_host_binds():
    a, b, c = whole_numbers(9, 12), whole_numbers(7, 6), np.ones((9, 6))
    tensors = {
        0: TensorGeometry((7, 9), (1, 12)),
        1: TensorGeometry((6, 7), (1, 6)),
        2: TensorGeometry((6, 9), (1, 6)),
    }
    expected = c.copy()
    expected[1:, 2:] = np.pad(a[:7, :7], ((1, 0), (0, 0))) @ b[:, :4]
    expected[0, :2] = a[1, 2], 1200 + 9
    np.testing.assert_array_equal(run(bound_product(), [a, b, c], tensors=tensors), expected)
    with pytest.raises(LaunchError, match=r"tensors\.0 `a` needs a buffer of 206 bytes"):
        run(bound_product(), [a[1:], b, c], tensors=tensors)
    with pytest.raises(LaunchError, match=r"tensors\.1 `b` needs 2 extents"):
        run(bound_product(), [a, b, c], tensors={**tensors, 1: TensorGeometry((6,), (1,))})
    with pytest.raises(Inconclusive, match="uses the index 2 in tensor 0"):
        run(bound_product(), [a, b, c], tensors={**tensors, 0: TensorGeometry((2, 9), (1, 12))})


def test_a_sidecar_gives_shapes_and_null_tensors():
    (launch,) = read_launches(
        """[[run]]
        threadgroup = 32
        tensors = { 0 = "null", 1 = "null", 2 = { extents = [2, 3] } }
        buffers.2 = { type = "f32", count = 6 }"""
    )
    assert launch.tensors == {0: None, 1: None, 2: TensorGeometry((2, 3), (1, 2))}
    output = Kernel(bound_product().text()).run(launch).outputs[2]
    assert decode("f32", output.data).tolist() == [0, -1, 0, 0, 0, 0]
    with pytest.raises(LaunchError, match=r"tensors\.0: give one stride for each extent"):
        read_launches("[[run]]\nthreadgroup = 1\ntensors.0 = { extents = [2], strides = [] }")


def test_made_up_launches_cover_each_bound_tensor_whole():
    results = gather_here(bound_product().text(), None, [], {}, None).results
    assert len({result.launch.tensors[0] for result in results}) > 1
    for launch in (result.launch for result in results):
        assert launch.tensors[1].extents[0] == 6  # Its type says so.
        assert len(launch.buffers[2].data) >= 4 * launch.tensors[2].span


def test_the_search_finds_the_threadgroup_and_traces_a_fault_to_a_stride():
    kernel = TensorKernel(("i32", "f32", "f32"), 96, (16, 16, 16))
    stride = kernel.emit(f"sub i32 {kernel.emit('load i32, ptr addrspace(1) %a')}, 300")
    left = kernel.view(1, (16, 16), strides=(1, stride))
    kernel.multiply(left, kernel.view(1, (16, 16)), kernel.view(2, (16, 16)))
    evidence = gather_here(kernel.text(), None, [], {}, None)
    assert evidence.results[0].launch.threadgroup == (96, 1, 1)
    assert decode("i32", evidence.results[0].launch.buffers[0].data)[0] >= 300
