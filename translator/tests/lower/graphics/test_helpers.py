"""Quad functions and compare-exchange loops, in fragment functions that have helper threads."""

import numpy as np
import pytest

from m2v_gates.runner import Frame, Geometry, Stage, State, draw, open_device
from m2v_gates.runner.helper_shaders import Passthrough, passthrough_shader
from metal2vulkan import UnsupportedError
from translator.tests.cases import Translated, edited

SIDE = 8
Y, X = np.indices((SIDE, SIDE))
COVERED = X + Y < SIDE - 1
"""By the triangle below, whose long edge cuts through quads."""
CORNERS = np.float32([[-1, 1, 0, 1], [0.875, 1, 0, 1], [-1, -0.875, 0, 1]])


def drawn(module, buffers=()):
    """The varying at location 0 is the pixel's x + 8y."""
    wires = [Passthrough("position", "float", 4), Passthrough(0, "float", 1)]
    geometry = Geometry({0: CORNERS, 1: np.float32([[-4.5], [3], [55.5]])})
    result = draw(
        Stage(*passthrough_shader("vertex", wires)),
        Stage(module.spirv, module.reflection, dict(buffers)),
        geometry,
        Frame({0: np.full((SIDE, SIDE), -1, np.float32)}),
        State(),
        device=open_device("cpu", validation=True),
    )
    assert not result.messages
    return result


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
