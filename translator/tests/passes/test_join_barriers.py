"""Three simdgroups pass values round a ring, each in its own copy of the code."""

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan.analysis.ordering import is_barrier

THREADS, TRIPS = 96, 3
OUTSIDE = """@ring = internal addrspace(3) global [96 x i32] undef
declare void @air.wg.barrier(i32, i32)"""
BARRIER = "call void @air.wg.barrier(i32 2, i32 1)"
START = """%own = getelementptr i32, ptr addrspace(3) @ring, i32 %i
%ahead = add i32 %i, 32
%wrapped = urem i32 %ahead, 96
%other = getelementptr i32, ptr addrspace(3) @ring, i32 %wrapped
%out = getelementptr i32, ptr addrspace(1) %b0, i32 %i
%group = lshr i32 %i, 5
%trips = load i32, ptr addrspace(1) %b1
%first = icmp eq i32 %group, 0
%second = icmp eq i32 %group, 1
"""


def arm(name, factor, end):
    """x = x * factor + the next simdgroup's x, on each trip. Values, a pointer and an object that
    are made in the arm live across its barriers."""
    return f"""A:
%A.kept = alloca [2 x i32]
%A.odd = and i32 %i, 1
%A.cell = getelementptr i32, ptr %A.kept, i32 %A.odd
%A.target = getelementptr i32, ptr addrspace(1) %out, i32 0
br label %A.loop
A.loop:
%A.n = phi i32 [0, %A], [%A.m, %A.loop]
%A.x = phi i32 [%i, %A], [%A.y, %A.loop]
%A.scaled = mul i32 %A.x, {factor}
store i32 %A.scaled, ptr %A.cell
{BARRIER}
store i32 %A.x, ptr addrspace(3) %own
{BARRIER}
%A.got = load i32, ptr addrspace(3) %other
%A.back = load i32, ptr %A.cell
%A.y = add i32 %A.back, %A.got
%A.m = add i32 %A.n, 1
%A.more = icmp ult i32 %A.m, %trips
br i1 %A.more, label %A.loop, label %A.end
A.end:
store i32 %A.y, ptr addrspace(1) %A.target
{end}
""".replace("A", name)


def arms(end="ret void"):
    return arm("p", 2, end) + arm("q", 3, end) + arm("r", 5, end)


def expected(factors):
    x = np.arange(THREADS)
    for _ in range(TRIPS):
        x = x * np.repeat(factors, 32) + np.roll(x, -32)
    return x


def run(subject):
    emitted = subject.emit()
    buffers = {0: np.zeros(THREADS, np.int32), 1: np.int32([TRIPS])}
    launch = Launch(buffers, groups=1, local_size=THREADS)
    return run_kernel(emitted.spirv, emitted.reflection, launch, device="cpu").buffers[0]


def barriers(subject):
    return sum(map(is_barrier, subject.program().function.instructions()))


NESTED = "br i1 %first, label %p, label %rest\nrest:\nbr i1 %second, label %q, label %r\n"
SWITCH = "switch i32 %group, label %r [i32 0, label %p i32 1, label %q]\n"


@pytest.mark.parametrize("choice", [NESTED, SWITCH, f"{BARRIER}\n{SWITCH}"])
def test_arms_wait_for_each_other(kernel, choice):
    subject = kernel(START + choice + arms(), outside=OUTSIDE)
    np.testing.assert_array_equal(run(subject), expected([2, 3, 5]))


def test_two_ways_may_lead_to_one_arm(kernel):
    choice = NESTED.replace("label %r\n", "label %p\n")
    body = START + choice + arm("p", 2, "ret void") + arm("q", 3, "ret void")
    np.testing.assert_array_equal(run(kernel(body, outside=OUTSIDE)), expected([2, 3, 2]))


def test_the_branch_may_stand_in_a_loop_with_a_barrier_after_it(kernel):
    loop = "br label %top\ntop:\n%round = phi i1 [false, %entry], [true, %join]\n"
    join = f"""join:
    %y = phi i32 [%p.y, %p.end], [%q.y, %q.end], [%r.y, %r.end]
    {BARRIER}
    store i32 %y, ptr addrspace(3) %own
    {BARRIER}
    br i1 %round, label %last, label %top
    last:
    %z = load i32, ptr addrspace(3) %other
    store i32 %z, ptr addrspace(1) %out
    ret void"""
    subject = kernel(START + loop + NESTED + arms("br label %join") + join, outside=OUTSIDE)
    np.testing.assert_array_equal(run(subject), np.roll(expected([2, 3, 5]), -32))
    assert barriers(subject) == 3


def test_a_trip_may_pass_no_barrier(kernel):
    """The loop is then entered in its middle too."""
    skipping = f"""p.loop:
    %p.n = phi i32 [0, %p], [%p.m, %p.latch]
    %p.x = phi i32 [%i, %p], [%p.y, %p.latch]
    %p.idle = trunc i32 %p.n to i1
    br i1 %p.idle, label %p.latch, label %p.work
    p.work:
    {BARRIER}
    store i32 %p.x, ptr addrspace(3) %own
    {BARRIER}
    %p.got = load i32, ptr addrspace(3) %other
    %p.sum = add i32 %p.x, %p.got
    br label %p.latch
    p.latch:
    %p.y = phi i32 [%p.x, %p.loop], [%p.sum, %p.work]
    %p.m = add i32 %p.n, 1
    %p.more = icmp ult i32 %p.m, 6
    br i1 %p.more, label %p.loop, label %p.end
    p.end:
    store i32 %p.y, ptr addrspace(1) %out
    ret void
    """
    choice = "br i1 %first, label %p, label %q\np:\nbr label %p.loop\n"
    subject = kernel(START + choice + skipping + arm("q", 3, "ret void"), outside=OUTSIDE)
    np.testing.assert_array_equal(run(subject), expected([1, 3, 3]))


def test_arms_that_all_threads_choose_alike_keep_their_barriers(kernel):
    uniform = START.replace("lshr i32 %i, 5", "load i32, ptr addrspace(1) %b1")
    assert barriers(kernel(uniform + NESTED + arms(), outside=OUTSIDE)) == 6


def test_arms_that_share_nothing_keep_their_barriers(kernel):
    body = arms().replace("load i32, ptr addrspace(3) %other", "add i32 %i, 1")
    body = "\n".join(line for line in body.splitlines() if "%own" not in line)
    assert barriers(kernel(START + NESTED + body, outside=OUTSIDE)) == 6


@pytest.mark.parametrize(
    ("operand", "guard", "count"), [("1", "true", 6), ("%i", "true", 1), ("1", "%low", 1)]
)
def test_a_sum_parts_simdgroups_only_if_its_terms_or_its_lanes_differ(
    kernel, operand, guard, count
):
    outside = OUTSIDE + "\ndeclare i32 @air.simd_sum.u.i32(i32)"
    summed = f"""%low = icmp ult i32 %i, 40
    br i1 {guard}, label %sum, label %end
    end:
    ret void
    sum:
    %group = call i32 @air.simd_sum.u.i32(i32 {operand})"""
    start = START.replace("%group = lshr i32 %i, 5", summed)
    assert barriers(kernel(start + NESTED + arms(), outside=outside)) == count
