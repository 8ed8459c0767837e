"""Threadgroups, barriers, simdgroups and reconvergence."""

import numpy as np
import pytest

from m2v_gates.reference.convergence import LoopEnd, schedule
from m2v_gates.reference.launch import Buffer

LANES = np.arange(32)
SHARED = "@shared = internal addrspace(3) global [64 x i32] undef"


def test_a_barrier_orders_threadgroup_memory(run):
    body = """
    %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %lid
    store i32 %id, ptr addrspace(3) %mine
    call void @air.wg.barrier(i32 2, i32 1)
    %last = sub i32 %size, 1
    %mirror = sub i32 %last, %lid
    %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %mirror
    %v = load i32, ptr addrspace(3) %theirs
    store i32 %v, @out[%id]"""
    values, result = run(body, top=SHARED, threads=70, group=64)
    assert values == [*range(63, -1, -1), *range(69, 63, -1)]
    assert result.varied


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("simd_sum.s.i32(i32 %x)", [(LANES - 5).sum()] * 32),
        ("simd_min.s.i32(i32 %x)", [-5] * 32),
        ("simd_min.u.i32(i32 %x)", [0] * 32),
        ("simd_max.u.i32(i32 %x)", [-1] * 32),
        ("simd_xor.u.i32(i32 %x)", [np.bitwise_xor.reduce(LANES - 5)] * 32),
        ("simd_prefix_inclusive_sum.s.i32(i32 %x)", np.cumsum(LANES - 5)),
        ("simd_prefix_exclusive_sum.s.i32(i32 %lane)", np.cumsum(LANES) - LANES),
        ("simd_prefix_exclusive_product.s.i32(i32 %x)", [1, -5, 20, -60, 120, -120] + [0] * 26),
        ("quad_sum.s.i32(i32 %lane)", LANES // 4 * 16 + 6),
        ("simd_broadcast.s.i32(i32 %x, i16 7)", [2] * 32),
        ("quad_broadcast.s.i32(i32 %lane, i16 1)", LANES // 4 * 4 + 1),
        ("simd_shuffle_xor.s.i32(i32 %lane, i16 5)", LANES ^ 5),
        ("simd_shuffle_down.s.i32(i32 %lane, i16 3)", np.where(LANES < 29, LANES + 3, LANES)),
        ("simd_shuffle_up.s.i32(i32 %lane, i16 3)", np.where(LANES >= 3, LANES - 3, LANES)),
        ("simd_shuffle_rotate_down.s.i32(i32 %lane, i16 3)", (LANES + 3) % 32),
        ("quad_shuffle_rotate_up.s.i32(i32 %lane, i16 1)", LANES // 4 * 4 + (LANES - 1) % 4),
        (
            "simd_shuffle_and_fill_up.s.i32(i32 %lane, i32 %x, i16 2, i16 8)",
            np.where(LANES % 8 >= 2, LANES - 2, LANES + 6 - 5),
        ),
        (
            "simd_shuffle_and_fill_down.s.i32(i32 %lane, i32 %x, i16 2, i16 32)",
            np.where(LANES < 30, LANES + 2, LANES - 30 - 5),
        ),
    ],
)
def test_simdgroup_operations(run, call, expected):
    body = f"%x = sub i32 %lane, 5\n%v = call i32 @air.{call}\nstore i32 %v, @out[%id]"
    assert run(body, threads=64)[0] == list(expected) * 2


def test_the_arms_of_a_branch_have_their_own_lanes_and_meet_again(run):
    body = """
    %few = icmp ult i32 %lane, 5
    br i1 %few, label %a, label %b
    join:
    %part = phi i32 [%x, %a], [%y, %b]
    %all = call i32 @air.simd_sum.u.i32(i32 100)
    %v = add i32 %part, %all
    store i32 %v, @out[%id]
    br label %end
    a:
    %x = call i32 @count()
    br label %join
    b:
    %y = call i32 @count()
    br label %join
    end:"""
    top = "define i32 @count() {\n%n = call i32 @air.simd_sum.u.i32(i32 1)\nret i32 %n\n}"
    assert run(body, top=top)[0] == [3205] * 5 + [3227] * 27


def test_lanes_do_not_run_ahead_into_the_next_iteration(run):
    """In iteration i only the lanes with lane % 4 == i vote, so each vote has 8 lanes."""
    body = """
    %turn = and i32 %lane, 3
    br label %head
    head:
    %i = phi i32 [0, %entry], [%next, %latch]
    %mine = icmp eq i32 %i, %turn
    br i1 %mine, label %vote, label %latch
    vote:
    %votes = call i64 @air.simd_ballot.i64(i1 true)
    %low = trunc i64 %votes to i32
    store i32 %low, @out[%id]
    br label %latch
    latch:
    %next = add i32 %i, 1
    %more = icmp ult i32 %next, 4
    br i1 %more, label %head, label %end
    end:"""
    assert run(body, element="u32")[0] == [0x11111111 << lane % 4 for lane in range(32)]


def test_lanes_that_leave_a_loop_wait_for_the_others(run):
    body = """
    br label %head
    head:
    %i = phi i32 [0, %entry], [%next, %head]
    %left = call i32 @air.simd_sum.u.i32(i32 1)
    %next = add i32 %i, 1
    %more = icmp ult i32 %i, %lane
    br i1 %more, label %head, label %end
    end:
    %all = call i32 @air.simd_sum.u.i32(i32 100)
    %v = add i32 %left, %all
    store i32 %v, @out[%id]"""
    assert run(body, threads=20)[0] == [2020 - lane for lane in range(20)]


def test_an_irreducible_loop_is_ordered_like_any_other():
    graph = {"in": ["a", "b"], "a": ["b"], "b": ["a", "out"], "out": [], "dead": ["a"]}
    assert list(schedule(graph, "in")) == ["in", "a", "b", LoopEnd("a", frozenset("ab")), "out"]


@pytest.mark.parametrize("peek", ["", "%other = extractelement <64 x float> %c, i32 9"])
def test_matrices_multiply_whether_or_not_their_vectors_can_be_narrowed(run, peek):
    load = "call <64 x float> @air.simdgroup_matrix_8x8_load.v64f32.p1f32"
    matrix = "<64 x float>"
    body = f"""
    %a = {load}(ptr addrspace(1) %in, i64 16, <2 x i64> zeroinitializer, i1 false)
    %b = {load}(ptr addrspace(1) %in, i64 16, <2 x i64> <i64 8, i64 1>, i1 true)
    %c = call {matrix} @air.simdgroup_matrix_8x8_init_diag.v64f32.f32(float 3.0)
    {peek}
    %d = call {matrix} @air.simdgroup_matrix_8x8_multiply_accumulate.v64f32.v64f32.v64f32.v64f32(\
{matrix} %a, {matrix} %b, {matrix} %c)
    call void @air.simdgroup_matrix_8x8_store.v64f32.p1f32(\
{matrix} %d, ptr addrspace(1) %out, i64 8, <2 x i64> zeroinitializer, i1 false)"""
    data = np.random.default_rng(0).integers(-9, 9, (9, 16))
    values, result = run(body, Buffer.of("f32", data), element="f32", count=64)
    assert values == (data[:8, :8] @ data[1:, 8:].T + 3 * np.eye(8)).ravel().tolist()
    assert not result.outputs[1].floats[0].tolerance.any()


def test_an_asynchronous_copy_pads_with_zeros(run):
    body = """
    %e = call ptr @air.simdgroup_async_copy_2d.p3i8.p1i8(i64 4, i64 4, ptr addrspace(3) @shared, \
i64 8, i64 1, <2 x i64> <i64 8, i64 4>, ptr addrspace(1) %in, i64 10, i64 1, \
<2 x i64> <i64 6, i64 3>, <2 x i64> zeroinitializer, i32 0)
    call void @air.wait_simdgroup_events(i32 1, ptr null)
    %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %lid
    %v = load i32, ptr addrspace(3) %mine
    store i32 %v, @out[%id]"""
    data = np.arange(1, 31).reshape(3, 10)
    assert run(body, data, top=SHARED)[0] == np.pad(data[:, :6], ((0, 1), (0, 2))).ravel().tolist()


def test_atomics_from_several_threadgroups(run):
    body = """
    %x = sub i32 %id, 70
    %a = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %out, i32 %id, i32 0, i32 2)
    %p = getelementptr i32, ptr addrspace(1) %out, i32 1
    %b = call i32 @air.atomic.global.min.s.i32(ptr addrspace(1) %p, i32 %x, i32 0, i32 2, i1 true)
    %q = getelementptr i32, ptr addrspace(1) %out, i32 2
    %c = call i32 @air.atomic.global.max.u.i32(ptr addrspace(1) %q, i32 %x, i32 0, i32 2)"""
    assert run(body, threads=96, group=32, count=3)[0] == [95 * 48, -70, -1]


def test_function_constants_reach_the_kernel_through_the_initializer(run):
    top = """
    @c = internal addrspace(2) externally_initialized constant i32 undef
    @copy = internal addrspace(2) global i32 undef
    @llvm.global_ctors = appending global [1 x {i32, ptr, ptr}] [{i32, ptr, ptr} {i32 1, ptr @"a b", ptr null}]
    declare i1 @air.is_function_constant_defined(ptr addrspace(2))
    define internal void @"a b"() {
      %v = load i32, ptr addrspace(2) @c
      %has = call i1 @air.is_function_constant_defined(ptr addrspace(2) @c)
      %w = select i1 %has, i32 %v, i32 7
      store i32 %w, ptr addrspace(2) @copy
      ret void
    }
    !air.function_constants = !{!9}
    !9 = !{ptr addrspace(2) @c, !"int", !"c", i32 3, i1 false}"""  # noqa: E501
    body = "%v = load i32, ptr addrspace(2) @copy\nstore i32 %v, @out[%id]"
    assert run(body, top=top, threads=1)[0] == [7]
    assert run(body, top=top, threads=1, constants={3: -4})[0] == [-4]


def test_coverage_counts_the_blocks_that_ran(run):
    body = "%no = icmp ugt i32 %id, 99\nbr i1 %no, label %a, label %b\na:\nbr label %b\nb:"
    assert run(body)[1].blocks.tolist() == [True, False, True]


def test_a_byval_argument_is_the_callees_own_copy(run):
    top = """define i32 @bump(ptr byval({ i32 }) align 4 %p) {
      %v = load i32, ptr %p
      store i32 99, ptr %p
      ret i32 %v
    }"""
    body = """
    %a = alloca { i32 }
    store i32 %id, ptr %a
    %x = call i32 @bump(ptr byval({ i32 }) align 4 %a)
    %y = load i32, ptr %a
    %v = add i32 %x, %y
    store i32 %v, @out[%id]"""
    assert run(body, top=top, threads=3)[0] == [0, 2, 4]
