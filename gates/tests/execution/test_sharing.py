"""Launches in which arguments share a buffer, from a sidecar to a verdict and a bundle."""

from dataclasses import replace

import numpy as np
import pytest

from gates.tests.execution.test_planning import subject_of
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.execution.bundles import read_case
from m2v_gates.execution.judging import judge
from m2v_gates.execution.packing import pack, unpack
from m2v_gates.execution.replay import main
from m2v_gates.runner import Launch
from m2v_gates.verdicts import Status, VerdictReason

STORE_THEN_LOAD = kernel_text("""store i32 7, @out[0]
%v = load i32, @in[64]
store i32 %v, @out[1]""")
DISTANCE = kernel_text("""%a = ptrtoint ptr addrspace(1) %in to i64
%b = ptrtoint ptr addrspace(1) %out to i64
%d = sub i64 %b, %a
%v = trunc i64 %d to i32
store i32 %v, @out[0]""")
DEVICES = pytest.mark.parametrize("device", ["cpu", "strict"])


def shared(text, offset, expected, threads=1, **settings):
    sidecar = f"""[[run]]
threadgroup = {threads}
buffers.0 = {{ type = "i32", count = 80, start = 100 }}
buffers.1 = {{ same_as = 0, offset = {offset} }}
expected.1 = {{ type = "i32", values = {expected} }}"""
    return replace(subject_of(text.encode(), "k", **settings), sidecar=sidecar)


@DEVICES
@pytest.mark.parametrize(
    ("offset", "expected", "options"),
    [(0, [7, 164], []), (256, [7, 7], []), (4, [7, 164], ["buffer_offsets"])],
)
def test_a_store_shows_through_the_other_argument(device, offset, expected, options):
    verdict = judge(shared(STORE_THEN_LOAD, offset, expected, device=device))
    assert verdict.status is Status.Match, verdict
    assert [module["options"] for module in verdict.extra["modules"]] == [options]


@DEVICES
@pytest.mark.parametrize("offset", [0, 12, 256])
@pytest.mark.parametrize("has_reflection", [True, False])
def test_two_arguments_lie_their_offset_apart(device, offset, has_reflection):
    case = shared(DISTANCE, offset, [offset], device=device)

    def translate(options):
        module = case.translate(replace(options, tier="bda"))
        return module if has_reflection else replace(module, reflection=None)

    assert judge(replace(case, translate=translate)).status is Status.Match


@pytest.mark.parametrize(
    ("offset", "threads", "reason", "words"),
    [
        (4, 8, VerdictReason.Race, "races with a store"),
        (316, 2, VerdictReason.OutOfBounds, "byte 320 of buffer 0"),
        (2, 1, VerdictReason.BadSidecar, "its type is aligned to 4 bytes"),
    ],
)
def test_races_bounds_and_alignment_are_those_of_the_one_buffer(offset, threads, reason, words):
    verdict = judge(shared(kernel_text(COPY), offset, [100], threads, device="strict"))
    assert verdict.reason is reason and words in verdict.detail


@DEVICES
def test_a_module_with_no_offset_table_is_not_blamed_for_a_fine_offset(device):
    case = shared(STORE_THEN_LOAD, 4, [7, 164], device=device)
    outside = replace(case.translate(case.options), reflection=None)
    verdict = judge(replace(case, translate=lambda _: outside))
    assert (verdict.status, verdict.reason) == (Status.Inconclusive, VerdictReason.DeviceLimit)


def test_a_bundle_keeps_the_buffer_shared(tmp_path):
    judge(shared(STORE_THEN_LOAD, 256, [7, 7], device="cpu", export=tmp_path))
    (trial,) = read_case(*(tmp_path / "cases").iterdir()).trials
    assert trial.launch.buffers[0] is trial.launch.buffers[1]
    assert main(["--device", "cpu"], tmp_path) == 0


def test_a_packed_launch_tells_shared_buffers_from_equal_ones():
    one, arrays = np.zeros(4, np.uint8), {"zeros": np.zeros(4, np.uint8)}
    packed = pack(Launch({0: one, 1: one.copy(), 2: one}, groups=1), lambda _: "zeros")
    buffers = unpack(packed, arrays).buffers
    assert buffers[2] is buffers[0] and buffers[1] is not buffers[0]
