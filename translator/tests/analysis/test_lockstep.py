"""Lanes meet between accesses that may pass a value with no barrier, and nowhere else."""

import operator
import random
from itertools import product

import pytest

OUTSIDE = """
@s = internal addrspace(3) global [4096 x i32] undef
declare void @air.wg.barrier(i32, i32)
declare i32 @air.simd_sum.u.i32(i32)
declare i32 @air.atomic.local.add.u.i32(ptr addrspace(3), i32, i32, i32, i1)
"""
INDICES = """%n = load i32, ptr addrspace(1) %b1
%own = getelementptr i32, ptr addrspace(1) %b1, i32 %i
%data = load i32, ptr addrspace(1) %own
%some = icmp eq i32 %data, 0
%all = icmp eq i32 %n, 0
%low = icmp ult i32 %i, %n
%few = icmp ult i32 %i, 4
%next = add i32 %i, 1
%fourth = add i32 %i, 4
%far = add i32 %i, 256
%pair = xor i32 %i, 1
%group = lshr i32 %i, 5
%cell = shl i32 %i, 2
%small = and i32 %n, 3
%within = add i32 %cell, %small
%beyond = add i32 %cell, %n
%window = add i32 %i, %n
%partner = xor i32 %i, %n
%leads = icmp ugt i32 %partner, %i
%strided = mul i32 %i, %n
%after = add i32 %strided, %n"""
STEPS = {
    "sum": "call i32 @air.simd_sum.u.i32(i32 %i)",
    "barrier": "call void @air.wg.barrier(i32 2, i32 1)",
    "end": "br label %end\nend:",
    "do": "br label %top\ntop:\nbr label %loop\nloop:\n%k = phi i32 [0, %top], [%k1, %loop]\n"
    "%k1 = add i32 %k, 1\n%slot = add i32 %cell, %k\n%row = mul i32 %k, 32\n"
    "%column = add i32 %row, %i\n%turn = xor i32 %i, %k",
}
ACCESSES = {
    "put": "store {}i32 %i, ptr addrspace(3) %p#",
    "get": "%v# = load {}i32, ptr addrspace(3) %p#\nstore i32 %v#, ptr addrspace(1) %b0",
    "add": "call i32 @air.atomic.local.add.u.i32(ptr addrspace(3) %p#, i32 1, i32 0, i32 1, i1 0)",
}


def line(step):
    """`put:next` stores to `s[next]`, and `PUT:next` does so as volatile."""
    name, _, operand = step.partition(":")
    if name == "if":
        return f"br i1 %{operand}, label %then, label %end\nthen:"
    if name == "times":
        return f"%more = icmp ult i32 %k1, {operand}\nbr i1 %more, label %loop, label %done\ndone:"
    if not operand:
        return STEPS[name]
    access = ACCESSES[name.lower()].format("volatile " * name.isupper())
    return f"%p# = getelementptr i32, ptr addrspace(3) @s, i32 %{operand}\n{access}"


def steps(kernel, names, indices=INDICES):
    lines = [line(step).replace("#", str(n)) for n, step in enumerate(names.split())]
    subject = kernel("\n".join([indices, *lines, "ret void"]), outside=OUTSIDE)
    subject.text = subject.text.replace("position_in_grid", "index_in_threadgroup")
    return subject


@pytest.mark.parametrize(
    ("names", "meetings"),
    [
        ("put:i get:next", "load"),
        ("put:i get:pair put:i", "load store"),
        ("get:next put:i", "store"),
        ("put:i put:pair", "store"),
        ("put:i get:data", "load"),
        ("put:i put:data", "store"),
        ("put:i get:window", "load"),
        ("put:cell get:beyond", "load"),
        ("get:group put:group", "store"),
        ("get:data put:data", "store"),
        ("put:i add:data get:i", "call load"),
        ("put:window put:partner", "store"),
        ("put:i put:strided", "store"),
        ("PUT:strided PUT:after", "store"),
        ("sum put:strided put:after", "store"),
        # Nothing passes between lanes.
        ("put:i barrier get:next", ""),
        ("put:i sum get:pair", ""),
        ("get:i put:i get:i get:far", ""),
        ("put:cell get:within", ""),
        ("get:strided put:strided", ""),
        ("add:data add:group", ""),
        ("if:few get:fourth put:i end", ""),
        ("if:low get:window put:i end", ""),
        ("if:leads get:i get:partner put:i put:partner end", ""),
        ("put:strided put:after", ""),
        # Only active lanes meet.
        ("if:some put:group end get:group", "load"),
        ("put:i if:some get:pair end", "br"),
        ("put:i if:all get:pair end", "load"),
        ("put:i if:some sum get:pair end", "br"),
        ("if:some put:i sum end get:pair", "load"),
        ("put:i if:some sum end get:pair", "load"),
        ("if:some put:i sum get:pair end", ""),
        ("if:some put:i get:pair end get:next", "load load"),
        # Loops.
        ("do put:slot times:4", ""),
        ("do put:slot times:5", "store"),
        ("do put:turn times:3", "store"),
        ("do get:column put:column times:%n", ""),
        ("put:i do get:k times:%n", "br"),
    ],
)
def test_where_lanes_meet(kernel, names, meetings):
    lockstep = steps(kernel, names).program().uses.lockstep.meetings
    assert " ".join(instr.opcode for instr in lockstep) == meetings


@pytest.mark.parametrize("simd", ["native", "cluster32", "emulate"])
@pytest.mark.parametrize("names", ["PUT:i GET:next", "put:i get:next"])
def test_a_meeting_is_a_barrier_in_every_mode(kernel, simd, names):
    subject = steps(kernel, names)
    listing, is_volatile = subject.listing(simd=simd), "PUT" in names
    assert listing.count("OpControlBarrier") == 1
    assert listing.count("Volatile") == 2 * is_volatile
    # A kernel that knows nothing of simdgroups goes on running on any device.
    assert subject.emit(simd=simd).reflection.simd_mode == (simd if is_volatile else None)


@pytest.mark.parametrize(
    ("names", "meets"),
    [
        ("put:i put:second get:second get:i", False),
        ("do get:each put:each times:%n", False),
        ("put:i get:mirror", True),
        ("if:few get:half put:i end", True),
    ],
)
def test_a_thread_lies_below_the_size_of_its_threadgroup(kernel, names, meets, monkeypatch):
    indices = f"""{INDICES}
    %second = add i32 %i, %size
    %beside = sub i32 %size, %i
    %mirror = add i32 %beside, -1
    %middle = lshr i32 %size, 1
    %half = add i32 %i, %middle"""
    each = "%each = phi i32 [%i, %top], [%each1, %loop]\n%each1 = add i32 %each, %size\n%k1 ="
    monkeypatch.setitem(STEPS, "do", STEPS["do"].replace("%k1 =", each))
    subject = steps(kernel, names, indices)
    role = '!"air.thread_index_in_threadgroup"}'
    subject.text = subject.text.replace("i32 %i) {", "i32 %i, i32 %size) {").replace(
        role, role + ', !{i32 3, !"air.threads_per_threadgroup"}'
    )
    assert bool(subject.program().uses.lockstep.meetings) == meets


@pytest.mark.parametrize(("second", "meets"), [("%cell0", False), ("%cell1", True)])
def test_a_pointer_is_followed_through_a_threads_own_memory(kernel, second, meets):
    body = f"""%kept = alloca [4 x ptr addrspace(3)]
    %n = load i32, ptr addrspace(1) %b1
    %slot = getelementptr ptr addrspace(3), ptr %kept, i32 %n
    %cell0 = getelementptr i32, ptr addrspace(3) @s, i32 %i
    %cell1 = getelementptr i32, ptr addrspace(3) %cell0, i32 1
    store ptr addrspace(3) %cell0, ptr %kept
    store ptr addrspace(3) {second}, ptr %slot
    %p = load ptr addrspace(3), ptr %kept
    store i32 %i, ptr addrspace(3) %p"""
    assert bool(steps(kernel, "get:i", body).program().uses.lockstep.meetings) == meets


OPERATORS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": operator.rshift,
    "udiv": operator.floordiv,
    "urem": operator.mod,
}


def random_values(rng):
    """Lines of IR, and each value that they define as a function of `i` and `n`."""
    lines = ["%n = load i32, ptr addrspace(1) %b1"]
    values = {"i": lambda i, n: i, "n": lambda i, n: n}
    for number in range(5):
        name, left, right = (rng.choice(list(each)) for each in (OPERATORS, values, values))
        x, y, right = values[left], values[right], f"%{right}"
        if name in ("shl", "lshr", "udiv", "urem") or rng.random() < 0.6:
            right = rng.randint(1, 4) if "sh" in name else rng.choice([1, 2, 3, 4, 7, 8, 31, 32])
            y = lambda i, n, constant=right: constant  # noqa: E731
        lines.append(f"%x{number} = {name} i32 %{left}, {right}")
        values[f"x{number}"] = lambda i, n, f=OPERATORS[name], x=x, y=y: f(x(i, n), y(i, n)) % 2**32
    return lines, values


def test_no_exchange_that_a_search_finds_is_missed(kernel):
    """The store's own cells are distinct: otherwise it races with itself on Apple's GPUs too."""
    rng, found = random.Random(1), 0
    for _ in range(400):
        lines, values = random_values(rng)
        load, store, low, high = rng.choices(list(values), k=4)
        lines.append(f"%test = icmp ult i32 %{low}, %{high}")
        is_guarded = rng.random() < 0.5
        names = f"get:{load} put:{store}"
        names = f"if:test {names} end" if is_guarded else names
        for n, first in product((0, 1, 2, 5, 16), (0, 32)):
            lanes = range(first, first + 32)
            lanes = [i for i in lanes if not is_guarded or values[low](i, n) < values[high](i, n)]
            owners = {values[store](i, n): i for i in lanes}
            is_sound = len(owners) == len(lanes) and max(owners, default=0) < 4096
            if is_sound and any(owners.get(values[load](i, n), i) != i for i in lanes):
                assert steps(kernel, names, "\n".join(lines)).program().uses.lockstep.meetings, (
                    lines,
                    names,
                )
                found += 1
                break
    assert found > 50


@pytest.mark.parametrize(("word", "count"), [("", 0), ("volatile", 1)])
def test_a_volatile_load_from_a_buffer_is_volatile_and_coherent(kernel, word, count):
    body = f"%v = load {word} i32, ptr addrspace(1) %b1\nstore i32 %v, ptr addrspace(1) %b0"
    listing = kernel(f"{body}\nret void").listing()
    assert (listing.count("Coherent"), listing.count("Volatile")) == (count, count)
