"""No NaN reaches a minimum with 1. corpus/values/limits_of_nan.ll has the values that are right."""

import pytest

PRECISE = '!air.compile_options = !{!9}\n!9 = !{!"air.compile.fast_math_disable"}'
FAST = '!air.compile_options = !{!9}\n!9 = !{!"air.compile.fast_math_enable"}'


@pytest.mark.parametrize(
    ("operands", "mode", "tests"),
    [
        ("float %x, float 1.0", PRECISE, 1),
        ("float 1.0, float %x", PRECISE, 1),
        ("float %x, float 6.0", PRECISE, 0),
        ("float %x, float 1.0", FAST, 0),
    ],
)
def test_only_a_minimum_with_one_tests_for_nan(kernel, operands, mode, tests):
    body = f"""
%x = load float, ptr addrspace(1) %b0
%m = call float @air.fmin.f32({operands})
store float %m, ptr addrspace(1) %b1
ret void"""
    shader = kernel(body, outside=f"declare float @air.fmin.f32(float, float)\n{mode}")
    assert shader.listing().count("OpIsNan") == tests
