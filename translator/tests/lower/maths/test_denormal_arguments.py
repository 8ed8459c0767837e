"""A function takes a denormal for zero only on a device whose comparisons do so too.

The strict executor runs each launch on a device that flushes denormals, and on one that keeps them.
"""

import numpy as np
import pytest

from devtools.accuracy.operations import kernel
from m2v_gates.runner import Launch
from m2v_gates.strict import run_strictly
from metal2vulkan import translate_sanitized_native_reflected

DENORMALS = np.resize(np.float32([1e-45, 3e-42, 1.1e-38]), 64)
CASES = {
    "log": ("%r = call float @air.log.f32(float %a)", np.log),
    "log2": ("%r = call float @air.log2.f32(float %a)", np.log2),
    "pow": ("%r = call float @air.pow.f32(float %a, float -0.25)", lambda a: a**-0.25),
    "ilogb": (
        "%n = call i32 @air.ilogb.f32(float %a)\n%r = sitofp i32 %n to float",
        lambda a: np.frexp(a)[1] - 1,
    ),
    "frexp": (
        "%e = alloca i32\n%r = call float @air.frexp.f32(float %a, ptr %e)",
        lambda a: np.frexp(a)[0],
    ),
    "fmod": (
        "%m = frem float 1.0, %a\n%bits = bitcast float %m to i32\n%r = uitofp i32 %bits to float",
        lambda a: np.fmod(1, a).astype("f4").view("u4"),
    ),
}
DECLARATIONS = [
    *(f"declare float @air.{name}.f32(float)" for name in ("log", "log2")),
    "declare float @air.pow.f32(float, float)",
    "declare i32 @air.ilogb.f32(float)",
    "declare float @air.frexp.f32(float, ptr)",
]


@pytest.mark.parametrize(("text", "exact"), CASES.values(), ids=CASES)
def test_a_denormal_that_is_above_zero_gives_its_own_result(text, exact):
    body = f"""
%a = bitcast i32 %x to float
{text}
%positive = fcmp ogt float %a, 0.0
%chosen = select i1 %positive, float %r, float 7.0
%y = bitcast float %chosen to i32"""
    spirv, reflection = translate_sanitized_native_reflected(kernel(body, DECLARATIONS))
    seen = set()

    def is_right(result):
        values = result.buffers[0].view("f4")
        flushed = (values == 7).all()
        seen.add(flushed)
        return flushed or np.allclose(values, exact(DENORMALS.astype(float)), rtol=1e-6, atol=0)

    launch = Launch({0: DENORMALS.copy()}, groups=1)
    assert is_right(run_strictly(spirv, reflection, launch, is_right))
    assert seen == {False, True}
