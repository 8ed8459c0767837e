"""Quad functions and compare-exchange loops, in fragment functions that have helper threads."""

import numpy as np
import pytest

from metal2vulkan import UnsupportedError
from translator.tests.cases import Translated, edited
from translator.tests.drawing import COVERED, SIDE, X, Y, drawn


def test_a_quad_shuffle_reads_helpers():
    color = drawn(Translated("graphics/quad_helper", None)).frame.colors[0]
    assert np.allclose(color, np.where(COVERED, (X ^ 1) + SIDE * Y, -1), atol=1e-3)


def test_only_covered_pixels_add_to_a_float():
    result = drawn(Translated("graphics/helper_atomic_float", None), {0: np.zeros(4, np.float32)})
    assert result.fragment.buffers[0][0] == pytest.approx((X + SIDE * Y)[COVERED].sum(), abs=0.01)
    assert np.allclose(result.frame.colors[0], np.where(COVERED, 1, -1), atol=1e-3)


@pytest.mark.parametrize("simd", ["native", "cluster32", "emulate"])
@pytest.mark.parametrize("entry", ["shuffles", "reductions", "in_a_branch", "in_a_loop"])
def test_quad_functions_need_only_quad_instructions(entry, simd):
    reflection = Translated("graphics/quads", entry, simd=simd).reflection
    assert set(reflection.subgroup_operations) - {"basic"} == {"quad"}
    assert (reflection.simd_mode, reflection.subgroup_size) == (None, None)
    # Only a loop leaves quads to meet again in flow that differs from one quad to the next.
    reconverging = ("VK_KHR_shader_maximal_reconvergence",) if entry == "in_a_loop" else ()
    assert reflection.required_extensions == reconverging


def test_a_constant_neighbour_takes_one_instruction():
    module = Translated("graphics/quad_helper", None)
    assert len(module.operands(r"GroupNonUniform\w+")) == 1


def test_quad_functions_stay_so_beside_simdgroup_functions():
    source = edited("graphics/quads", "air.quad_min.", "air.simd_min.")
    module = Translated(source, "in_a_branch")
    assert {"arithmetic", "quad"} == set(module.reflection.subgroup_operations) - {"basic"}
    assert module.reflection.subgroup_size == 32
    with pytest.raises(UnsupportedError, match="emulated simdgroups outside a kernel"):
        Translated(source, "in_a_branch", simd="emulate")
