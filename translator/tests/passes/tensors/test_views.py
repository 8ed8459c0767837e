import numpy as np
import pytest

from metal2vulkan import InputError, UnsupportedError, tensors
from translator.tests.passes.tensors.writing import DEVICE, Air, Product, encoded, small

NULL = "air.get_null_global_tensor"


def put(air, buffer, index, value):
    air.lines.append(f"store i32 {value}, {DEVICE} {air.at('i32', f'%b{buffer}', index, DEVICE)}")


def extent(air, tensor, rank, dimension, field="extent"):
    owner = "global" if DEVICE in tensor else "private"
    name = f"air.get_{field}_{owner}_tensor.i32"
    return air.call("i32", name, tensor, f"i16 {rank}", f"i16 {dimension}")


def test_a_slice_moves_the_origin_and_keeps_the_strides():
    air = Air(2)
    whole = air.view(f"{DEVICE} %b0", (4, 5, 6), (2, 10, 100))
    part = air.slice(air.slice(whole, (1, 2, 3), (3, 3, 3)), (1, 0, 1), (2, 3, 1))
    axis = air.op("trunc i32 %t to i16")
    put(air, 1, "%t", extent(air, part, 3, axis))
    put(air, 1, air.op("add i32 %t, 3"), extent(air, part, 3, axis, "stride"))
    name = "air.get_data_pointer_typed_private_tensor.s.i32.global"
    address = air.call(DEVICE, name, part, "i16 3", air.integers(1, "%t", 0), "i8 1")
    value = air.op(f"zext i16 {air.op(f'load i16, {DEVICE} {address}')} to i32")
    put(air, 1, air.op("add i32 %t, 6"), value)
    found = air.run([np.arange(600, dtype=np.uint16), np.zeros(9, np.int32)], threads=3)[1]
    assert found.tolist() == [2, 3, 1, 2, 10, 100, 426, 436, 446]


@pytest.mark.parametrize("escapes", [False, True])
def test_a_view_may_be_chosen_at_run_time(escapes):
    air = Air()
    first, second = air.view(f"{DEVICE} %b0", (3,)), air.view(f"{DEVICE} %b1", (4,), (2,))
    is_odd = air.op("trunc i32 %t to i1")
    if escapes:
        chosen = "ptr " + air.op(f"select i1 {is_odd}, {second}, {first}")
    else:
        operands = first, second, "i16 1", air.integers(0), air.integers(4)
        name = "air.slice_private_tensor_private_tensor.s.i32"
        air.when(is_odd, lambda: air.call("void", name, *operands))
        chosen = first
    name = "air.load_private_tensor.s.i32.global.i32"
    value = air.call("i32", name, chosen, "i16 1", air.integers(1), "ptr null")
    put(air, 2, "%t", air.op(f"add i32 {value}, {extent(air, chosen, 1, 0)}"))
    buffers = [np.arange(8, dtype=np.int32) * scale for scale in (10, 100, 0)]
    assert air.run(buffers, threads=2)[2][:2].tolist() == [13, 204]


def test_a_view_leaves_nothing_in_memory():
    air = Air(2)
    put(air, 1, 0, extent(air, air.view(f"{DEVICE} %b0", ("%t", 5), (1, 9)), 2, 0))
    assert "shaderInt64" not in air.translate()[1].required_features


def test_a_bound_tensor_has_two_bindings():
    _, reflection = Air(3, ["buffer", "buffer", "tensor"]).translate(descriptor_set=1)
    found = [(b.kind, b.metal_index, b.descriptor.binding) for b in reflection.bindings[2:]]
    assert found == [("Buffer", 2, 2), ("TensorShape", 2, 226)]
    assert {b.descriptor.set for b in reflection.bindings} == {1}


@pytest.mark.parametrize("tier", ["primary", "bda"])
def test_a_bound_tensor_is_read_and_written_by_its_shape(tier):
    air = Air(2, "tensor")
    place = "i16 2", air.integers("%t", 1), "ptr null"
    value = air.call("float", "air.load_global_tensor.s.i32.global.f32", f"{DEVICE} %b0", *place)
    name = "air.store_global_tensor.s.i32.global.f32"
    air.call("void", name, f"{DEVICE} %b1", *place, f"float {value}")
    shapes = {0: tensors.pack_shape([3, 2], [2, 7])}
    buffers = [np.arange(12, dtype=np.float32), np.zeros((2, 3), np.float32)]
    found = air.run(buffers, threads=3, launch={"tensor_shapes": shapes}, tier=tier)[1]
    assert found.tolist() == [[0, 0, 0], [7, 9, 11]]


def test_a_handle_that_is_chosen_at_run_time_brings_its_shape():
    air = Air(4, ["tensor", "tensor", "tensor", "buffer"])
    handle = air.call(DEVICE, NULL)
    for n in range(3):
        is_it = air.op(f"icmp eq i32 %t, {n}")
        handle = air.op(f"select i1 {is_it}, {DEVICE} %b{n}, {DEVICE} {handle}")
    is_null = air.call("i1", "air.is_null_global_tensor", f"{DEVICE} {handle}")
    size = extent(air, f"{DEVICE} {handle}", 2, 1)
    put(air, 3, "%t", air.op(f"select i1 {is_null}, i32 -1, i32 {size}"))
    buffers = [np.zeros((5, 2)), np.zeros((6, 2)), np.zeros(1), np.zeros(4, np.int32)]
    found = air.run(buffers, threads=4, launch={"tensor_shapes": {2: tensors.NULL_SHAPE}})[3]
    assert found.tolist() == [5, 6, -1, -1]


def bound(air, buffer, offsets=None):
    """A host's tensor as an operand: its handle on the stack, after its offsets if it has any."""
    holder = air.integers(*(offsets or (0, 0)), 0, 0)
    at = air.at("i32", holder[4:], 2 if offsets else 0)
    air.lines.append(f"store {DEVICE} %b{buffer}, ptr {at}")
    return "dv", holder, 1 if offsets else 0


def test_a_product_takes_bound_tensors_with_offsets():
    p = Product(air := Air(3, "tensor"), (16, 8, -1), ("f16", "f16", "f32"), simdgroups=2)
    p.run(bound(air, 0, (0, 5)), bound(air, 1), bound(air, 2, (3, -2)))
    a, b, c = small(1, 17, 11), small(2, 11, 9), np.full((20, 10), 99)
    found = air.run([encoded(a, "f16"), encoded(b, "f16"), encoded(c, "f32")], 64)[2]
    c[:14, 3:] = (np.pad(a[5:], ((0, 4), (0, 0))) @ b)[2:, :7]
    np.testing.assert_array_equal(found, c)


def test_a_handle_from_a_buffer_is_refused():
    air = Air(2)
    put(air, 1, 0, extent(air, f"{DEVICE} {air.op(f'load {DEVICE}, {DEVICE} %b0')}", 2, 0))
    with pytest.raises(UnsupportedError, match="tensor that is no argument"):
        air.translate()


@pytest.mark.parametrize(
    ("name", "operands", "message"),
    [
        ("air.get_descriptor_size_tensor", ("i16 2", "i16 8"), "indices of 8 bytes"),
        ("air.get_descriptor_size_tensor", ("i16 17", "i16 4"), "rank 17"),
        ("air.get_descriptor_size_tensor", ("i16 2",), r"form of .*: i16 \(i16\)"),
        ("air.get_extent_global_tensor.i16", (f"{DEVICE} %b0", "i16 2", "i16 0"), "intrinsic"),
        ("air.get_extent_global_tensor.i32", (f"{DEVICE} %b0", "i16 2", "i16 0"), "form of"),
    ],
)
def test_a_form_that_is_not_known_is_refused(name, operands, message):
    air = Air(1, "tensor")
    air.call("i16", name, *operands)
    with pytest.raises(UnsupportedError, match=message):
        air.translate()


@pytest.mark.parametrize("shape", [([1, 2], [1]), ([1] * 17, None), ([-1], None), ([1.5], None)])
def test_a_bad_shape_is_an_input_error(shape):
    with pytest.raises(InputError):
        tensors.pack_shape(*shape)
