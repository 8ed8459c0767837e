"""Each kind of kernel that has no one right answer is planted, and must be named."""

import os
import time

import numpy as np
import pytest

from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.intrinsics import integers, rules
from m2v_gates.reference.launch import Buffer, Launch, LaunchError
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.sandbox import sandboxed

SHARED = "@shared = internal addrspace(3) global [64 x i32] undef"
STORE = "\nstore i32 %v, @out[%id]"
NEIGHBOUR = """
%mine = getelementptr i32, ptr addrspace(3) @shared, i32 %lid
store i32 %id, ptr addrspace(3) %mine
{}
%n = xor i32 %lid, {}
%theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %n
%v = load i32, ptr addrspace(3) %theirs"""
VOLATILE_NEIGHBOUR = NEIGHBOUR.replace("load", "load volatile")
BARRIER = "call void @air.wg.barrier(i32 2, i32 1)"
SIMD_BARRIER = "call void @air.simdgroup.barrier(i32 2, i32 1)"
ARRAY = "%a = alloca [4 x i32]\n%e = getelementptr i32, ptr %a, i32 {}\n%v = load i32, ptr %e"

OVERWRITE = "%n = xor i32 %id, 1\nstore i32 -1, @out[%n]\n{}\n%v = add i32 %id, 1"
FAULTS = {
    "past the end": ("%v = load i32, @in[%id]", Reason.OutOfBounds, "byte 4 of buffer 0 `in`"),
    "before the start": ("%v = load i32, @in[-1]", Reason.OutOfBounds, "byte -4"),
    "thread memory": (ARRAY.format(4), Reason.OutOfBounds, "byte 16 of a variable"),
    "null": ("%v = load i32, ptr addrspace(1) null", Reason.OutOfBounds, "null"),
    "misaligned": (
        "%b = getelementptr i8, ptr addrspace(1) %out, i32 1\n%v = load i32, ptr addrspace(1) %b",
        Reason.Undefined,
        "misaligned",
    ),
    "misaligned copy": (
        "%b = getelementptr i8, ptr addrspace(1) %in, i32 2\n%v = add i32 %id, 0\n%a = alloca i32\n"
        "call void @llvm.memcpy.p0.p1.i64(ptr %a, ptr addrspace(1) align 4 %b, i64 2, i1 false)",
        Reason.Undefined,
        "misaligned at byte 2",
    ),
    "division": ("%v = udiv i32 100, %id", Reason.Undefined, "division by zero"),
    "overflow": (
        "%m = xor i32 %id, -1\n%v = sdiv i32 -2147483648, %m",
        Reason.Undefined,
        "overflow",
    ),
    "shift": ("%v = shl i32 1, %id", Reason.Undefined, "shift"),
    "lane": ("%v = extractelement <2 x i32> <i32 1, i32 2>, i32 %id", Reason.Undefined, "range"),
    "uninitialized": (ARRAY.format(1), Reason.Undefined, "uninitialized"),
    "uninitialized shared": ("%v = load i32, ptr addrspace(3) @shared", Reason.Undefined, "unini"),
    "undef": ("%v = add i32 %id, undef", Reason.Undefined, "uninitialized"),
    "undef twice": ("%v = sub i32 undef, undef", Reason.Undefined, "uninitialized"),
    "undefined floats": (
        "%d = fsub float undef, undef\n%c = fcmp one float %d, 0.0\n%v = zext i1 %c to i32",
        Reason.Undefined,
        "uninitialized",
    ),
    "address": (
        "%w = ptrtoint ptr addrspace(1) %in to i64\n%v = trunc i64 %w to i32",
        Reason.Undefined,
        "address",
    ),
    "divergent barrier": (
        "%c = icmp ult i32 %id, 32\nbr i1 %c, label %a, label %b\n"
        "a:\ncall void @air.wg.barrier(i32 2, i32 1)\nbr label %b\n"
        "b:\ncall void @air.wg.barrier(i32 2, i32 1)\n%v = add i32 %id, 0",
        Reason.Undefined,
        "barrier",
    ),
    "a barrier more in one arm": (
        "%c = icmp ult i32 %id, 32\nbr i1 %c, label %a, label %b\n"
        f"a:\n{BARRIER}\n{BARRIER}\nbr label %end\nb:\n{BARRIER}\nbr label %end\n"
        f"end:\n{BARRIER}\n%v = add i32 %id, 0",
        Reason.Undefined,
        "barrier",
    ),
    "lanes at different barriers": (
        "%c = icmp ult i32 %id, 16\nbr i1 %c, label %a, label %b\n"
        f"a:\n{BARRIER}\nbr label %end\nb:\n{BARRIER}\nbr label %end\n"
        "end:\n%v = add i32 %id, 0",
        Reason.Undefined,
        "barrier",
    ),
    "no barrier": (NEIGHBOUR.format("", 32), Reason.Race, "shared"),
    "too weak a barrier": (NEIGHBOUR.format(SIMD_BARRIER, 32), Reason.Race, "shared"),
    "volatile across simdgroups": (VOLATILE_NEIGHBOUR.format("", 32), Reason.Race, "shared"),
    "lost update": (
        "%o = load i32, @out[0]\n%v = add i32 %o, 1\nstore i32 %v, @out[0]",
        Reason.Race,
        "buffer 1",
    ),
    "a racing load that only the stored value gives away": (
        "%n = xor i32 %id, 32\n%o = load i32, @out[%n]\n%seen = icmp eq i32 %o, 7\n"
        "%v = select i1 %seen, i32 8, i32 7",
        Reason.Race,
        "races with a store",
    ),
    "colliding stores": ("%v = add i32 %id, 1\nstore i32 %v, @out[0]", Reason.Race, "different"),
    "stores that only a simdgroup function keeps apart": (
        OVERWRITE.format("%s = call i32 @air.simd_sum.s.i32(i32 %id)"),
        Reason.Race,
        "different",
    ),
    "stores that only a threadgroup barrier keeps apart": (
        OVERWRITE.format("call void @air.wg.barrier(i32 2, i32 1)"),
        Reason.Race,
        "different",
    ),
    "colliding NaNs, whose bits are a device's choice": (
        "%n = fdiv float 0.0, 0.0\nstore float %n, @out[0]\nret void\nb:\n%v = add i32 0, 0",
        Reason.Race,
        "different",
    ),
    "atomic order": (
        "%v = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %in, i32 1, i32 0, i32 2)",
        Reason.Race,
        "order of atomic",
    ),
    "equal lanes that each take two tickets": (
        "%t = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %in, i32 1, i32 0, i32 2)\n"
        "%u = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %in, i32 1, i32 0, i32 2)\n"
        "%v = sub i32 %u, %t",
        Reason.Race,
        "order of atomic",
    ),
    "endless": ("br label %a\na:\nbr label %a\nb:\n%v = add i32 0, 0", Reason.Timeout, "blocks"),
    "unknown": ("%v = call i32 @air.novel.i32(i32 1)", Reason.Unsupported, "air.novel.i32"),
    "too few operands": ("%v = call i32 @air.min.s.i32(i32 1)", Reason.Unsupported, "air.min"),
    "unknown format": (
        "%v = call i32 @air.pack.unorm9x9.f32(float 1.0)",
        Reason.Unsupported,
        "unorm9x9",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named(run, name):
    body, reason, words = FAULTS[name]
    with pytest.raises(Inconclusive) as raised:
        run(body + STORE, top=SHARED, threads=64)
    assert raised.value.reason is reason
    assert words in raised.value.detail


@pytest.mark.parametrize(
    "between",
    [
        "call void @air.wg.barrier(i32 3, i32 1)",
        "call void @air.wg.barrier(i32 2, i32 1)\n%seen = load i32, @out[%id]",
    ],
    ids=["a device barrier", "a load"],
)
def test_one_thread_may_overwrite_the_store_of_another(run, between):
    assert run(OVERWRITE.format(between) + STORE, threads=64)[0] == list(range(1, 65))


@pytest.mark.parametrize("bug", [KeyError, ValueError])
def test_a_bug_in_a_rule_is_not_taken_for_an_unknown_call(monkeypatch, bug):
    def broken(call, match):
        raise bug("planted")

    monkeypatch.setattr(rules, "_RULES", [])
    rules.rule(r"air\.planted", derive=broken)(integers.magnitude)
    with pytest.raises(bug, match="planted"):
        rules.resolve(rules.CallSignature("air.planted.i32", "i32", ("i32",)))


HARMLESS = {
    "unused quotient": (
        "%q = udiv i32 %id, %id\n%z = icmp eq i32 %id, 0\n%v = select i1 %z, i32 1, i32 %q",
        [1] * 64,
    ),
    "simdgroup barrier": (NEIGHBOUR.format(SIMD_BARRIER, 1), [n ^ 1 for n in range(64)]),
    "plain lockstep": (NEIGHBOUR.format("", 1), [n ^ 1 for n in range(64)]),
    "volatile lockstep": (VOLATILE_NEIGHBOUR.format("", 1), [n ^ 1 for n in range(64)]),
    "lockstep after a simdgroup operation": (
        SIMD_BARRIER + NEIGHBOUR.format("", 1),
        [n ^ 1 for n in range(64)],
    ),
    "stores that agree": (
        "store i32 5, ptr addrspace(3) @shared\n%v = load i32, ptr addrspace(3) @shared",
        [5] * 64,
    ),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_what_cannot_change_the_output_is_no_fault(run, name):
    body, expected = HARMLESS[name]
    assert run(body + STORE, top=SHARED, threads=64)[0] == expected


def test_undefined_padding_is_left_out_of_the_comparison(text):
    body = """
    %v = insertelement <4 x float> <float 1.0, float 2.0, float 3.0, float 4.0>, float undef, i32 3
    store <4 x float> %v, ptr addrspace(1) %out"""
    zeros = Buffer.of("f32", np.zeros(4))
    launch = Launch({0: zeros, 1: zeros}, (1, 1, 1), (1, 1, 1))
    output = Kernel(text(body, types=("int", "float3"))).run(launch).outputs[1]
    assert not output.wrong(Buffer.of("f32", [1, 2, 3, 99]).data).any()
    assert output.wrong(Buffer.of("f32", [1, 2, 99, 0]).data).any()


def test_a_missing_buffer_is_named(text):
    with pytest.raises(LaunchError, match="buffer 1 `out`"):
        Kernel(text("")).run(Launch({0: Buffer.of("u8", [0])}, (1, 1, 1), (1, 1, 1)))


def test_the_sandbox_survives_a_crash_and_a_hang():
    first = sandboxed(os.getpid)
    assert sandboxed(os.getpid) == first != os.getpid()
    with pytest.raises(Inconclusive) as crash:
        sandboxed(os._exit, 3)
    with pytest.raises(Inconclusive) as hang:
        sandboxed(time.sleep, 60, seconds=0.5)
    assert (crash.value.reason, hang.value.reason) == (Reason.Crashed, Reason.Timeout)
    with pytest.raises(ValueError, match="invalid literal"):
        sandboxed(int, "x")


def test_a_second_store_mends_a_tear_within_a_simdgroup_but_not_between_two(run):
    """With two simdgroups, the first store of one may follow the second store of the other."""
    body = """store i32 %lid, ptr addrspace(3) @shared\nstore i32 7, ptr addrspace(3) @shared
%v = load i32, ptr addrspace(3) @shared"""
    assert run(body + STORE, top=SHARED, threads=32)[0] == [7] * 32
    with pytest.raises(Inconclusive) as raised:
        run(body + STORE, top=SHARED, threads=64)
    assert raised.value.reason is Reason.Race
