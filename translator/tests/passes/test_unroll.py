import numpy as np
import pytest

from m2v_gates.runner import Launch
from m2v_gates.strict import run_strictly

HINTS = '!8 = distinct !{!8, !9}\n!9 = !{!"llvm.loop.unroll.full"}'
MASK = 2**32 - 1


def nest(rows="40", hint=", !llvm.loop !8", early="false"):
    """Each row is left for one of two blocks if `early` can hold. Values outlive both loops."""
    return f"""
%p = getelementptr i32, ptr addrspace(1) %b0, i32 %i
%seed = load i32, ptr addrspace(1) %p
%limit = load i32, ptr addrspace(1) %b1
br label %row
row:
%r = phi i32 [0, %entry], [%r.next, %row.end]
%a = phi i32 [%seed, %entry], [%mixed, %row.end]
br label %cell
cell:
%c = phi i16 [60, %row], [%c.next, %cell.end]
%x = phi i32 [%a, %row], [%y, %cell.end]
%odd = trunc i32 %x to i1
%found = icmp eq i32 %x, 1
br i1 %odd, label %triple, label %halve
triple:
%tripled = mul i32 %x, 3
%up = add i32 %tripled, 1
{"br label %cell.end" if early == "false" else f"br i1 {early}, label %row.end, label %cell.end"}
halve:
%down = lshr i32 %x, 1
br label %cell.end
cell.end:
%y = phi i32 [%up, %triple], [%down, %halve]
%c.next = add i16 %c, -2
%more = icmp sgt i16 %c.next, 0
br i1 %more, label %cell, label %row.end{hint}
row.end:
%mixed = add i32 %x, %r
%r.next = add i32 %r, 1
%last = icmp eq i32 %r.next, {rows}
br i1 %last, label %done, label %row{hint}
done:
%result = xor i32 %mixed, %a
store i32 %result, ptr addrspace(1) %p
ret void"""


def expected(mixed, rows, stops_at_one):
    for r in range(rows):
        a = y = mixed
        for _ in range(30):
            x = y
            if stops_at_one and x == 1:
                break
            y = 3 * x + 1 & MASK if x & 1 else x >> 1
        mixed = x + r & MASK
    return mixed ^ a


@pytest.mark.parametrize(
    ("shape", "rows", "loops", "hints"),
    [
        pytest.param({}, 40, 0, 0, id="a large nest"),
        pytest.param({"rows": "2"}, 2, 2, 2, id="a small nest"),
        pytest.param({"rows": "300"}, 300, 2, 2, id="too many trips"),
        pytest.param({"rows": "%limit"}, 3, 2, 2, id="trips from a buffer"),
        pytest.param({"hint": ""}, 40, 2, 0, id="no hint"),
        pytest.param({"early": "%found"}, 40, 2, 2, id="a second exit"),
    ],
)
def test_only_large_nests_of_known_trips_are_unrolled(kernel, shape, rows, loops, hints):
    shader = kernel(nest(**shape), outside=HINTS)
    listing = shader.listing()
    assert (listing.count("OpLoopMerge"), listing.count(" Unroll")) == (loops, hints)

    seeds = [1, 6, 27, 97, 2**31 + 5, MASK]
    spirv, reflection, _ = shader.emit()
    launch = Launch({0: np.array(seeds, "u4"), 1: np.array([3], "u4")}, groups=1, local_size=6)
    result = run_strictly(spirv, reflection, launch)
    assert result.buffers[0].tolist() == [expected(s, rows, "early" in shape) for s in seeds]


def test_emulated_simdgroups_keep_their_loops(kernel):
    assert kernel(nest(), outside=HINTS).listing(simd="emulate").count("OpLoopMerge") == 2


def test_a_nest_that_would_be_huge_keeps_its_loops(kernel):
    text = nest(rows="250").replace("[60, %row]", "[500, %row]")
    assert kernel(text, outside=HINTS).listing().count("OpLoopMerge") == 2
