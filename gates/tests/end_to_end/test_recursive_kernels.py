"""Unrolled recursion computes what the recursion does: PyTorch's lgamma, and random cycles."""

import numpy as np
import pytest

from gates.tests.end_to_end.lgamma_launch import ENTRY, lgamma_on_vulkan
from m2v_gates.execution.drivers import judge_device
from m2v_gates.execution.judging import judge
from m2v_gates.verdicts import Status, Subject, ValidModule
from metal2vulkan import TransformOptions, open_library, translate_reflected_with_options
from translator.tests.analysis.guarded_cycles import Program


def test_lgamma_matches_pythons(real):
    data = open_library(real("torch")).find(f"{ENTRY}@2").data
    lgamma_on_vulkan(data, judge_device({"device": "cpu"}))


def test_a_thread_that_breaks_the_promise_stores_nothing(own, translate, vulkan):
    module = translate(own("recursion/given"), "by_promise", recursion_depth=4)
    buffers = {0: np.full(6, 99, np.uint32), 1: np.uint32([0, 4, 1, 3, 1000, 2])}
    out = vulkan(module, buffers, groups=(1, 1, 1), local_size=(6, 1, 1))[0]
    assert out.tolist() == [0, 99, 1, 6, 99, 3]


@pytest.mark.parametrize(("depth", "status"), [(6, Status.Match), (5, Status.Inconclusive)])
def test_a_launch_that_breaks_the_promise_is_no_match(own, depth, status):
    data, sidecar = own("recursion/given"), own("recursion/given", ".toml").decode()

    def translate(options):
        return ValidModule(
            *translate_reflected_with_options(data, options=options, entry="by_promise")
        )

    options, settings = TransformOptions(recursion_depth=depth), {"device": "cpu"}
    case = "own/given", "by_promise", "kernel", data, sidecar
    verdict = judge(Subject(*case, options, translate, lambda: None, settings))
    assert verdict.status is status
    assert ("more than 5 calls deep" in verdict.detail) == (depth == 5)


@pytest.mark.parametrize("seed", [129, 141, 254])
def test_a_random_cycle_computes_what_numpy_does(translate, vulkan, seed):
    program = Program(seed)
    words = np.random.default_rng(seed).integers(0, 1 << 32, 1024, np.uint32)
    buffers = {0: np.zeros(1024, np.uint8), 1: words}
    out = vulkan(translate(program.text.encode()), buffers, groups=(16, 1, 1))[0]
    expected = program.run(words, lambda place, name: None, None)
    assert len(set(expected)) > 2 and out.tolist() == expected.tolist()
