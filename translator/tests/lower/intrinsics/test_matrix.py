import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan.errors import UnsupportedError

FILLED = "air.simdgroup_matrix_8x8_init_filled.v64f32.f32"
DECLARED = f"declare <64 x float> @{FILLED}(float)"
MATRIX = f"%m = call <64 x float> @{FILLED}(float 2.0)\n"
STORE = "\nstore float %v, ptr addrspace(1) %b0\nret void"


def first_float(subject):
    emitted = subject.emit(simd="emulate")
    buffers = {0: np.zeros(4, np.float32), 1: np.arange(64, dtype=np.float32)}
    launch = Launch(buffers, groups=1, local_size=1)
    return run_kernel(emitted.spirv, emitted.reflection, launch, device="cpu").buffers[0][0]


def test_cells_can_be_written_through_another_type(kernel):
    body = """%h = bitcast <64 x float> %m to <128 x bfloat>
    %w = insertelement <128 x bfloat> %h, bfloat 1.5, i32 3
    %f = bitcast <128 x bfloat> %w to <64 x float>
    %v = extractelement <64 x float> %f, i32 1"""
    assert first_float(kernel(MATRIX + body + STORE, outside=DECLARED)) == 1.5


def test_an_element_that_no_lane_holds_is_refused(kernel):
    body = MATRIX + "%v = extractelement <64 x float> %m, i32 2" + STORE
    with pytest.raises(UnsupportedError, match="a lane holds two"):
        kernel(body, outside=DECLARED).emit()


def test_without_matrix_functions_it_is_a_plain_vector(kernel):
    body = (
        "%m = load <64 x float>, ptr addrspace(1) %b1\n%v = extractelement <64 x float> %m, i32 41"
    )
    assert first_float(kernel(body + STORE)) == 41
