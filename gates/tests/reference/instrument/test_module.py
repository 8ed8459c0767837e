"""What instrumentation adds to a module, and what it leaves alone."""

import pytest

from gates.tests.reference.kernels import kernel_text
from m2v_gates.reference.air import PrintedModule
from m2v_gates.reference.instrument.module import instrument
from m2v_gates.reference.result import Inconclusive, Reason, Trait


def instrumented(body, top=""):
    return instrument(PrintedModule(kernel_text(body, top)), "k")


@pytest.mark.parametrize(
    ("instruction", "checked"),
    [
        ("udiv i32 %id, 3", False),
        ("udiv i32 %id, 0", True),
        ("sdiv i32 %id, -1", True),
        ("urem i32 %id, %lid", True),
        ("shl i32 %id, 31", False),
        ("shl i32 %id, 32", True),
    ],
)
def test_only_what_may_be_undefined_goes_through_the_runtime(instruction, checked):
    text = instrumented(f"%v = {instruction}").text
    assert ("%v = call" in text, instruction in text) == (checked, not checked)


@pytest.mark.parametrize(
    ("call", "joins"), [("", False), ("%s = call i32 @air.simd_sum.u.i32(i32 %id)", True)]
)
def test_lanes_wait_at_the_end_of_an_iteration_only_if_the_loop_cooperates(call, joins):
    body = f"br label %loop\nloop:\n{call}\nbr i1 false, label %loop, label %end\nend:"
    module = instrumented(body)
    assert ("threads.join" in module.text) == joins
    assert module.traits == ({Trait.Simdgroup} if joins else set())


@pytest.mark.parametrize("count", ["%id", "undef", "-1"])
def test_an_alloca_of_unknown_size_is_refused_by_name(count):
    with pytest.raises(Inconclusive, match="alloca of a size that is not constant") as raised:
        instrumented(f"%v = alloca float, i32 {count}, align 4")
    assert raised.value.reason is Reason.Unsupported


def test_an_alloca_with_a_count_is_an_array(run):
    body = """%v = alloca i32, i32 32, align 4
        %at = getelementptr i32, ptr %v, i32 %id
        store i32 %id, ptr %at
        %r = load i32, ptr %at
        store i32 %r, @out[%id]"""
    assert run(body)[0] == list(range(32))
