"""Real kernels on Metal 4's tensors give NumPy's results, on Vulkan and in the reference."""

from functools import cache

import numpy as np
import pytest

from gates.tests.end_to_end.tensor_launches import KERNELS, on_vulkan
from m2v_gates.execution.drivers import judge_device
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.reference.launch import AssumedLayout
from metal2vulkan import open_library

TESTED = [name for name in KERNELS if name not in ("gemm", "quantized", "attention-mlx")]
"""The others add little to their neighbours, and take seconds to compile on a CPU."""


@pytest.fixture(scope="module")
def air(real):
    library = cache(lambda source: open_library(real(source)))
    return lambda kernel: library(kernel.source).find(kernel.entry).data


@pytest.fixture
def in_reference(air, reference):
    def run(kernel, layout):
        case = kernel.make()
        given = case.buffers, case.threads, case.local_size, dict(case.constants)
        return case, reference(air(kernel), *given, tensor_layout=AssumedLayout(layout))

    return run


@pytest.mark.parametrize("name", TESTED)
def test_the_reference_matches_numpy(in_reference, name):
    case, buffers = in_reference(KERNELS[name], KERNELS[name].layout)
    case.check(buffers)


@pytest.mark.parametrize("name", TESTED)
def test_the_translation_matches_numpy(air, name):
    on_vulkan(air(KERNELS[name]), KERNELS[name], judge_device({"device": "cpu"}), simd="emulate")


def test_the_wrong_layout_gives_other_numbers(in_reference):
    case, buffers = in_reference(KERNELS["attention-apple9"], "apple10")
    assert np.abs(buffers[case.slot] - case.expected).max() > 0.5


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("quantized", "tensor quantized matmul"),
        ("convolution", "tensor convolution"),
        ("lu", "tensor gemm"),
    ],
)
def test_a_recipe_reaches_most_of_the_kernel(air, name, family):
    evidence = gather_here(air(KERNELS[name]), None, [], {}, None)
    assert evidence.family == family
    assert evidence.coverage > 0.85
