"""The reference really recurses. corpus/recursion has barriers, lanes and arguments by value."""

import pytest

from gates.tests.reference.kernels import kernel_text
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.result import Inconclusive, Reason

CALL = "%n = load i32, @in[%id]\n%r = call i32 @f(i32 %n)\nstore i32 %r, @out[%id]"
TRIANGLE = """define i32 @f(i32 %n) {
    %own = alloca i32
    store i32 %n, ptr %own
    %last = icmp eq i32 %n, 0
    br i1 %last, label %done, label %more
more:
    %less = sub i32 %n, 1
    %rest = call i32 @f(i32 %less)
    %at = getelementptr i32, ptr %own, i32 0
    %kept = load i32, ptr %at
    %sum = add i32 %rest, %kept
    ret i32 %sum
done:
    ret i32 0
}"""


def test_each_call_has_variables_of_its_own(run):
    counts = [0, 1, 2, 10, 255]
    assert run(CALL, counts, top=TRIANGLE, threads=5)[0] == [n * (n + 1) // 2 for n in counts]


def test_an_access_past_a_variable_does_not_reach_the_next_call(run):
    with pytest.raises(Inconclusive, match="reaches byte 4 of a variable of type i32"):
        run(CALL, [3], top=TRIANGLE.replace("%own, i32 0", "%own, i32 1"), threads=1)


def test_runaway_recursion_is_inconclusive(run):
    with pytest.raises(Inconclusive, match=r"thread 1 .* more than 256 calls deep") as raised:
        run(CALL, [1, -1], top=TRIANGLE, threads=2)
    assert raised.value.reason is Reason.Undefined


def test_a_promised_depth_is_held_to():
    kernel = Kernel(kernel_text(CALL, TRIANGLE), recursion_depth=4)

    def launch(n):
        return Launch({0: Buffer.of("i32", [n]), 1: Buffer.of("i32", [0])}, (1, 1, 1), (1, 1, 1))

    assert kernel.run(launch(3)).outputs[1].data[0] == 6
    with pytest.raises(Inconclusive, match="more than 4 calls deep"):
        kernel.run(launch(4))


def test_simdgroups_at_different_depths_are_at_different_barriers(run):
    barrier = "done:\ncall void @air.wg.barrier(i32 2, i32 1)"
    top = "declare void @air.wg.barrier(i32, i32)\n" + TRIANGLE.replace("done:", barrier)
    assert run(CALL, [2] * 64, top=top, threads=64)[0] == [3] * 64
    with pytest.raises(Inconclusive, match="same barrier"):
        run(CALL, [2] * 32 + [3] * 32, top=top, threads=64)


def test_the_search_finds_launches_that_keep_the_promise():
    text = kernel_text("%r = call i32 @f(i32 %id)\nstore i32 %r, @out[%id]", TRIANGLE)
    evidence = gather_here(text, None, [], {}, None, recursion_depth=10)
    assert evidence.coverage == 1
    assert 2 < max(result.launch.threads[0] for result in evidence.results) <= 10
