import re
from itertools import product

import numpy as np
import pytest

from metal2vulkan import LimitError, UnsupportedError, disassemble
from translator.tests.passes.tensors.writing import (
    DESTINATION,
    DEVICE,
    LEFT,
    RIGHT,
    TYPES,
    Air,
    Product,
    decoded,
    encoded,
    small,
)

TRANSPOSES = list(product((0, 1), repeat=2))


def by_slot(matrix, layout):
    """A matrix of one or two 16 by 16 blocks as [lane, slot], by the formulas that kernels use."""
    blocks = np.split(matrix, max(matrix.shape) // 16, axis=int(np.argmax(matrix.shape)))
    slots = np.zeros((32, 8 * len(blocks)), matrix.dtype)
    for lane, (n, block), s in product(range(32), enumerate(blocks), range(8)):
        row, j = 4 * (lane >> 4 & 1) + (lane >> 1 & 3) + 8 * (s >> 2), s & 3
        if layout == "apple10":
            slots[lane, 8 * n + s] = block[row, 8 * (lane >> 3 & 1) + 4 * (lane & 1) + j]
        else:
            column = 4 * (lane >> 3 & 1) + 2 * (lane & 1) + (j & 1) + 8 * (j >> 1)
            slots[lane, 4 * len(blocks) * (s >> 2) + 4 * n + j] = block[row, column]
    return slots


def copy_slots(p, role, storage, count, to_buffer=False):
    air, type = p.air, TYPES[p.types[role]][0]

    def copy(slot):
        index = air.op(f"add i32 {air.op(f'mul i32 %t, {count}')}, {air.op(f'zext {slot} to i32')}")
        ends = f"{DEVICE} {air.at(type, f'%b{role}', index, DEVICE)}", p.slot(role, storage, slot)
        source, target = reversed(ends) if to_buffer else ends
        air.lines.append(f"store {type} {air.op(f'load {type}, {source}')}, {target}")

    p.each_slot(role, storage, copy)


def in_registers(sizes, transposes, layout, types=("f16", "b16", "f32"), mode=1, **options):
    m, n, k = sizes
    p = Product(Air(), sizes, types, transposes, mode)
    a, b, c = small(1, m, k), small(2, k, n), small(3, m, n)
    flips = [t and layout == "apple10" for t in (*transposes, 0)]
    held = [by_slot(x.T if flip else x, layout) for x, flip in zip((a, b, c), flips, strict=True)]
    tensors = [p.tensor(role) for role in range(3)]
    for role, tensor in enumerate(tensors):
        copy_slots(p, role, tensor, held[role].shape[1])
    p.run(*tensors)
    copy_slots(p, DESTINATION, tensors[2], held[2].shape[1], to_buffer=True)
    found = p.air.run(list(map(encoded, held, types)), tensor_layout=layout, **options)[2]
    np.testing.assert_array_equal(decoded(found, types[2]), by_slot(a @ b + mode * c, layout))


@pytest.mark.parametrize("layout", ["apple10", "apple9"])
@pytest.mark.parametrize("transposes", TRANSPOSES)
@pytest.mark.parametrize("sizes", [(16, 32, 16), (16, 16, 32), (32, 16, 16)])
def test_a_product_in_registers_follows_the_lane_layout(sizes, transposes, layout):
    in_registers(sizes, transposes, layout)


def test_mode_0_forgets_the_destination():
    in_registers((16, 32, 16), (0, 1), "apple10", mode=0)


@pytest.mark.parametrize("tier", ["raw", "raw-threadgroup", "psb", "bda"])
def test_every_tier_gives_the_same_product(tier):
    in_registers((16, 32, 16), (0, 0), "apple10", tier=tier)


def from_memory(p, registers=(), real=None, scope="", low=-3, threads=None, **options):
    """Multiplies views of the sizes `real`. The operands with the roles `registers` go through
    cooperative tensors. Every view has a margin, which must be neither read nor written."""
    (m, n, k), air = real or p.sizes, p.air
    a, b, c = small(1, m, k, low=low), small(2, k, n, low=low), small(3, m, n)
    stored = [x.T if flip else x for x, flip in zip((a, b, c), (*p.transposes, 0), strict=True)]
    padded = [np.pad(x, ((1, 2), (2, 1)), constant_values=99) for x in stored]
    operands, views = [], []
    for role, matrix in enumerate(stored):
        whole = air.view(f"{DEVICE} %b{role}", padded[role].shape[::-1])
        views.append(air.slice(whole, (2, 1), matrix.shape[::-1]))
        operands.append(p.tensor(role) if role in registers else ("dv", views[role], 2))
        if role in registers:
            p.transfer("load", role, operands[role], views[role])
    p.run(*operands, scope=scope)
    if DESTINATION in registers:
        p.transfer("store", DESTINATION, operands[2], views[2])
    buffers = list(map(encoded, padded, p.types))
    found = air.run(buffers, threads or 32 * p.simdgroups, **options)[2]
    rows, columns = min(m, p.sizes[0]), min(n, p.sizes[1])
    depth = k if p.sizes[2] < 1 else p.sizes[2]
    tile = a[:rows, :depth] @ b[:depth, :columns] + p.mode * c[:rows, :columns]
    padded[2][1 : 1 + rows, 2 : 2 + columns] = tile
    np.testing.assert_array_equal(decoded(found, p.types[2]), padded[2])


@pytest.mark.parametrize("transposes", TRANSPOSES)
@pytest.mark.parametrize("simdgroups", [1, 3])
def test_views_smaller_than_the_tile_read_zero_and_drop_writes(transposes, simdgroups):
    p = Product(Air(), (24, 40, 12), ("f16", "f16", "f32"), transposes, 1, simdgroups)
    from_memory(p, real=(21, 37, 9))


@pytest.mark.parametrize("k", [-1, 0, 2**31 - 1, 5])
def test_views_larger_than_the_tile_are_cut_and_may_decide_k(k):
    from_memory(Product(Air(), (8, 20, k), simdgroups=2), [DESTINATION], real=(11, 25, 19))


@pytest.mark.parametrize("layout", ["apple10", "apple9"])
@pytest.mark.parametrize("transposes", [(0, 0), (1, 1)])
@pytest.mark.parametrize("registers", [(LEFT, DESTINATION), (RIGHT,), (LEFT, RIGHT, DESTINATION)])
def test_operands_may_be_loaded_into_registers(registers, transposes, layout):
    p = Product(Air(), (40, 24, 20), ("b16", "f32", "f16"), transposes, 1)
    from_memory(p, registers, real=(39, 22, 18), tensor_layout=layout)


@pytest.mark.parametrize(
    ("types", "low"),
    [(("i8", "i8", "i32"), -3), (("i8", "f16", "f16"), -3), (("ui8", "ui8", "f32"), 0)],
)
def test_factors_may_be_integers(types, low):
    from_memory(Product(Air(), (16, 16, 16), types, mode=1), [RIGHT], low=low)


def test_the_calls_of_the_first_release_mean_the_same():
    p = Product(Air(), (20, 24, 8), ("f16", "f16", "f32"), mode=1, simdgroups=2)
    from_memory(p._replace(is_first_release=True), [DESTINATION])


def test_one_thread_may_do_it_alone():
    from_memory(
        Product(Air(), (3, 6, -1), mode=1), real=(3, 6, 7), scope="single_thread_", threads=1
    )


@pytest.mark.parametrize("simdgroups", [1, 2])
def test_coordinates_name_each_cell_once(simdgroups):
    p = Product(air := Air(1), (20, 24, 8), ("f32", "f32", "i32"), simdgroups=simdgroups)
    tensor, out = p.tensor(DESTINATION), air.op("alloca [2 x i32]")

    def count(slot):
        operands = tensor, slot, f"ptr {out}", TYPES["i32"][1], p.threads, *p.codes
        p.call("void", "get_coordinate", DESTINATION, *operands)
        x, y = (air.op(f"load i32, ptr {air.at('i32', out, n)}") for n in range(2))
        valid = p.call("i1", "is_valid_element", DESTINATION, tensor, slot, *p.codes, p.threads)
        # A slot that holds no cell must fail a test against the size of any real output.
        inside = air.op(f"icmp slt i32 {air.op(f'or i32 {x}, {y}')}, 1000000")
        index = air.op(f"add i32 {air.op(f'mul i32 {y}, 24')}, {x}")
        cell = f"{DEVICE} {air.at('i32', '%b0', index, DEVICE)}"
        add = "air.atomic.global.add.u.i32", cell, 1, 0, 2, "i1 1"
        air.when(air.op(f"or i1 {valid}, {inside}"), lambda: air.call("i32", *add))

    p.each_slot(DESTINATION, tensor, count)
    assert (air.run([np.zeros(20 * 24, np.int32)], 32 * simdgroups)[0] == 1).all()


def test_lanes_see_what_a_store_left_in_threadgroup_memory():
    p = Product(air := Air(), (16, 16, 16))
    air.outside["tile"] = "@tile = internal addrspace(3) global [256 x float] undef"
    a, b, c = (air.view(f"{DEVICE} %b{n}", (16, 16)) for n in range(3))
    tile, tensor = air.view("ptr addrspace(3) @tile", (16, 16)), p.tensor(DESTINATION)
    p.run(("dv", a, 2), ("dv", b, 2), tensor)
    p.transfer("store", DESTINATION, tensor, tile, "tg")
    p.run(("tg", tile, 2), ("tg", tile, 2), ("dv", c, 2))
    x, y = small(1, 16, 16), small(2, 16, 16)
    found = air.run([encoded(m, "f32") for m in (x, y, x)])[2]
    np.testing.assert_array_equal(found, x @ y @ x @ y)


def test_the_reflection_states_the_layout():
    p = Product(Air(), (16, 16, 16))
    assert p.air.translate(tensor_layout="apple9")[1].tensor_layout is None
    p.tensor(LEFT)
    assert p.air.translate()[1].tensor_layout == "apple10"
    assert p.air.translate(tensor_layout="apple9")[1].tensor_layout == "apple9"


def test_an_operation_of_several_simdgroups_needs_no_subgroups():
    p = Product(air := Air(), (32, 32, -1), simdgroups=4)
    p.run(*(("dv", air.view(f"{DEVICE} %b{n}", (32, 32)), 2) for n in range(3)))
    assert air.translate()[1].simd_mode is None


@pytest.mark.parametrize(
    ("fields", "role", "message"),
    [
        ({"sizes": (16, 16, -1)}, LEFT, "needs a constant k"),
        ({"simdgroups": 2}, RIGHT, "operation of one simdgroup"),
        ({"simdgroups": "%t"}, DESTINATION, "number of threads is not constant"),
        ({"simdgroups": 0}, DESTINATION, "operation of 0 threads"),
        ({"sizes": (0, 16, 16)}, DESTINATION, "product of 0 by 16"),
        ({"sizes": ("%t", 16, 16)}, DESTINATION, "descriptor is not constant"),
        ({"mode": 2}, DESTINATION, "mode 2"),
        ({}, 3, "role 3"),
    ],
)
def test_a_form_that_is_not_known_is_refused(fields, role, message):
    p = Product(Air(), (16, 16, 16))._replace(**fields)
    p.tensor(role)
    with pytest.raises(UnsupportedError, match=message):
        p.air.translate()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("i32 268435488", "i32 536870916", "element type of a tensor: 0x20000004"),
        ("_f32_f32_f32", "_f32_i4_f32", "element type of a tensor: i4"),
        ("run_cooperative_f32", "reduce_rows_f32", "does not define.*reduce_rows"),
        ("run_cooperative_f32", "run_cooperative_dv_f32", "unsupported form of .*_run_"),
        ("i64 20, i1 0", "i64 12, i1 0", "descriptor is not constant"),
    ],
)
def test_a_call_that_is_not_known_is_refused(old, new, message):
    p = Product(Air(), (16, 16, 16))
    p.run(*map(p.tensor, range(3)))
    p.air.lines = [line.replace(old, new) for line in p.air.lines]
    p.air.outside = {name: line.replace(old, new) for name, line in p.air.outside.items()}
    with pytest.raises(UnsupportedError, match=message):
        p.air.translate()


def test_a_huge_tile_is_a_limit():
    p = Product(Air(), (1 << 14, 1 << 14, 16))
    p.tensor(DESTINATION)
    with pytest.raises(LimitError, match="cooperative tensor too large"):
        p.air.translate()


def test_only_the_loops_around_a_product_are_unrolled():
    p = Product(air := Air(), (16, 16, 16), mode=1)
    tensors = [p.tensor(role) for role in range(3)]
    copy_slots(p, LEFT, tensors[LEFT], 8)
    air.each(3, lambda _: p.run(*tensors))
    copy_slots(p, DESTINATION, tensors[DESTINATION], 8, to_buffer=True)
    air.lines = [re.sub(r"(label %l\d+.out)$", r"\1, !llvm.loop !8", line) for line in air.lines]
    air.outside["hint"] = '!8 = distinct !{!8, !9}\n!9 = !{!"llvm.loop.unroll.full"}'
    hints = re.findall(r"OpLoopMerge .* (\w+)", disassemble(air.translate()[0]))
    assert hints == ["Unroll", "DontUnroll", "DontUnroll", "DontUnroll", "Unroll"]
