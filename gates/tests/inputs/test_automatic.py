"""Launches made from a signature alone."""

import numpy as np
import pytest

import metal2vulkan
from gates.tests.reference.kernels import COPY, kernel_text
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode


def test_automatic_inputs_are_seeded_and_hold_edge_values():
    first, again = (
        gather_here(kernel_text(COPY, types=("float",) * 2), "k", [], {}, None) for _ in "12"
    )
    data = first.results[0].launch.buffers[0].data
    assert np.array_equal(data, again.results[0].launch.buffers[0].data)
    values = decode("f32", data)
    assert np.isnan(values).any() and np.isinf(values).any()


def test_automatic_inputs_avoid_undefined_behaviour():
    body = "%d = load i32, @in[%id]\n%v = shl i32 3, %d\nstore i32 %v, @out[%id]"
    assert gather_here(kernel_text(body), "k", [], {}, None).coverage == 1


@pytest.mark.parametrize("body", ["", "store i32 7, @out[%id]", "store i32 7, @out[0]"])
def test_constant_output_is_trivial(body):
    with pytest.raises(Inconclusive) as raised:
        gather_here(kernel_text(body), "k", [], {}, None)
    assert raised.value.reason is Reason.Trivial


def test_output_that_varies_only_between_launches_counts():
    evidence = gather_here(kernel_text(COPY.replace("@in[%id]", "@in[0]")), "k", [], {}, None)
    assert len({result.extremes for result in evidence.results}) > 1


def test_mutation_finds_the_launch_that_meets_a_bound_exactly(real):
    """A vector kernel takes its slow path when `index + 2 > size`."""
    entry = metal2vulkan.open_library(real("mlx")).find("vn_copyfloat32float32")
    evidence = gather_here(entry.data, entry.name, [], {}, None)
    sizes = {int(decode("u32", result.launch.buffers[2].data)[0]) for result in evidence.results}
    assert {size % 2 == 0 for size in sizes} == {True, False}
