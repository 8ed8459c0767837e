"""A difference counts only if the launch has one answer."""

from dataclasses import replace

import numpy as np

from gates.tests.execution.test_planning import subject_of
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.execution.doubts import doubt
from m2v_gates.execution.judging import judge
from m2v_gates.execution.trials import Difference
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.result import Reason
from m2v_gates.verdicts import Status, VerdictReason

SHARED = "@shared = internal addrspace(3) global i32 undef"
RARELY_UNDEFINED = """
%u = load i32, ptr addrspace(3) @shared
%digit = and i32 %u, 7
%hit = icmp eq i32 %digit, 3
%v = select i1 %hit, i32 -1, i32 %id
store i32 %v, @out[%id]"""
"""Zeros and ones miss the digit, and so do seven random values in eight."""
HARMLESS_RACE = "%n = xor i32 %id, 1\n%o = load i32, @out[%n]\n%v = or i32 %o, -1\n"


def doubt_of(body, reason, top=""):
    text = kernel_text(body, top)
    buffers = {slot: Buffer.of("i32", np.arange(32) + 9 * slot) for slot in (0, 1)}
    result = Kernel(text).run(Launch(buffers, (32, 1, 1), (32, 1, 1), name="one"))
    return doubt(subject_of(text.encode(), "k"), result, Difference(reason, ""))


def test_more_undefined_values_show_what_three_missed():
    found = doubt_of(RARELY_UNDEFINED, VerdictReason.WrongValues, SHARED)
    assert found.reason is Reason.Undefined
    assert "uninitialized" in found.detail


def test_more_orders_of_threads_show_what_two_missed():
    """Only the thread that comes first takes ticket 0. In the two usual orders that is 0 or 31."""
    body = """
%t = call i32 @air.atomic.global.add.u.i32(ptr addrspace(1) %in, i32 1, i32 0, i32 2)
%is_first = icmp eq i32 %t, 0
%is_third = icmp eq i32 %id, 2
%hit = and i1 %is_first, %is_third
%v = select i1 %hit, i32 -1, i32 %id
store i32 %v, @out[%id]"""
    found = doubt_of(body, VerdictReason.WrongValues)
    assert found.reason is Reason.Race
    assert "order of atomic" in found.detail


def test_a_race_of_the_air_excuses_a_data_race_and_nothing_else():
    body = HARMLESS_RACE + "store i32 %v, @out[%id]"
    assert doubt_of(body, VerdictReason.DataRace).detail == "one: the AIR races in buffer 1"
    assert doubt_of(body, VerdictReason.WrongValues) is None
    assert doubt_of(COPY, VerdictReason.DataRace) is None


def test_a_launch_with_no_one_answer_is_neither_a_mismatch_nor_a_match():
    """The module stands for a device whose undefined value has the digit."""
    subject = subject_of(kernel_text(RARELY_UNDEFINED, SHARED).encode(), "k", device="strict")
    hits = subject_of(kernel_text("%x = load i32, @in[0]\nstore i32 -1, @out[%id]").encode(), "k")
    verdict = judge(replace(subject, translate=hits.translate))
    assert (verdict.status, verdict.reason) == (Status.Inconclusive, VerdictReason.Undefined)

    sound = subject_of(kernel_text(COPY).encode(), "k", device="strict")
    assert judge(replace(sound, translate=hits.translate)).status is Status.Mismatch
