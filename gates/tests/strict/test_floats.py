"""The freedoms that a module leaves a device in computing with floats."""

import numpy as np
import pytest

from m2v_gates.strict import RuleBroken, run_strictly
from m2v_gates.strict.rules import FREEDOM_RULES, Freedom
from m2v_gates.verdicts import VerdictReason

A, B, C = np.random.default_rng(0).uniform(1, 2, (3, 64))
MODES = ["DenormPreserve", "RoundingModeRTE", "SignedZeroInfNanPreserve"]
MULTIPLY_ADD = "%p = OpFMul %T %a %b; %r = OpFAdd %T %p %c"


def run(kernels, body, expected, *operands, ulps=0, **more):
    module, launch = kernels.elementwise(body, expected.dtype, *operands, **more)

    def is_right(result):
        actual, wanted = (
            x.view(f"i{x.itemsize}") for x in (result.buffers[len(operands)], expected)
        )
        return (abs(actual.astype(object) - wanted) <= ulps).all()

    run_strictly(module, kernels.reflection(launch), launch, is_right)


def assert_takes(freedom, instruction, *arguments, **more):
    with pytest.raises(RuleBroken, match=f"= Op{instruction} ") as raised:
        run(*arguments, **more)
    assert raised.value.reason == VerdictReason.DeviceChoice
    assert raised.value.detail.endswith(FREEDOM_RULES[freedom])


@pytest.mark.parametrize("width", [16, 32])
@pytest.mark.parametrize(
    ("mode", "freedom"),
    [*zip(MODES, [Freedom.Denormals, Freedom.Truncation, Freedom.SignOfZero], strict=True)],
)
def test_an_execution_mode_takes_a_freedom_away(kernels, width, mode, freedom):
    dtype = np.dtype(f"f{width // 8}")
    a = np.array([np.finfo(dtype).smallest_subnormal * 4, -0.0, *A], dtype)
    b = np.array([0.5, 1, *B], dtype)
    product = kernels, "%r = OpFMul %T %a %b", a * b, a, b
    modes = [f"{each} {size}" for each in MODES for size in (16, 32)]
    run(*product, modes=modes)
    modes.remove(f"{mode} {width}")
    assert_takes(freedom, "FMul", *product, modes=modes)


def test_modes_can_demand_flushing_and_truncation(kernels):
    a, b = np.float32([1e-40, 1, -1]), np.float32([1e-40, 0.9e-7, -0.9e-7])
    modes = ["DenormFlushToZero 32", "RoundingModeRTZ 32"]
    run(kernels, "%r = OpFAdd %T %a %b", np.float32([0, 1, -1]), a, b, modes=modes)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("exact", ["%p", "%r"])
def test_only_no_contraction_keeps_a_product_rounded(kernels, dtype, exact):
    a, b, c = (each.astype(dtype) for each in (A, B, -C))
    stepwise = kernels, MULTIPLY_ADD, a * b + c, a, b, c
    run(*stepwise, decorations=f"OpDecorate {exact} NoContraction")
    assert_takes(Freedom.Contraction, "FAdd", *stepwise)


@pytest.mark.parametrize(("operands", "sign"), [("%p %c", 1), ("%c %p", -1)])
def test_a_difference_is_contracted_too(kernels, operands, sign):
    a, b, c = np.float32([A, B, C])
    body = f"%p = OpFMul %T %a %b; %r = OpFSub %T {operands}"
    fused, stepwise = kernels.computed(body, np.float32, a, b, c)
    assert (fused == np.float32(sign * (np.float64(a) * b - c))).all()
    assert (stepwise == sign * (a * b - c)).all()


def test_fma_need_not_be_fused(kernels):
    a, b, c = np.float32([A, B, -C])
    fused = np.float32(np.float64(a) * b + c)
    assert_takes(
        Freedom.UnfusedFma,
        "ExtInst",
        kernels,
        "%r = OpExtInst %T %glsl Fma %a %b %c",
        fused,
        a,
        b,
        c,
    )


def test_a_quotient_is_as_far_off_as_vulkan_allows(kernels):
    a, b = np.float32([A, B])
    quotient = kernels, "%r = OpFDiv %T %a %b", a / b, a, b
    run(*quotient, ulps=3)
    assert_takes(Freedom.Inaccuracy, "FDiv", *quotient, ulps=1)


@pytest.mark.parametrize(
    ("name", "exact", "bound"),
    [
        ("Sin", np.sin, lambda x, y: 2.0**-11),
        ("Log2", np.log2, lambda x, y: 2.0**-21),
        ("Exp2", np.exp2, lambda x, y: (3 + 2 * x) * np.spacing(np.float32(y))),
        ("InverseSqrt", lambda x: x**-0.5, lambda x, y: 2 * np.spacing(np.float32(y))),
        ("Atan", np.arctan, lambda x, y: 4096 * np.spacing(np.float32(y))),
    ],
)
def test_a_function_uses_most_of_its_error_and_no_more(kernels, name, exact, bound):
    x = np.float32(A)
    y = exact(np.float64(x))
    for actual in kernels.computed(f"%r = OpExtInst %T %glsl {name} %a", np.float32, x):
        assert 0.5 < (abs(actual - y) / bound(x, y)).max() <= 1


NARROWED = "%half = OpFConvert %f16 %a; "


@pytest.mark.parametrize(
    "between",
    [
        "%h = OpCopyObject %f16 %half",
        "%is = OpFOrdEqual %bool %a %a; %h = OpSelect %f16 %is %half %half",
    ],
)
def test_a_conversion_to_half_and_back_need_not_round(kernels, between):
    a = np.float32(A)
    body = f"{NARROWED}{between}; %r = OpFConvert %T %h"
    rounded = np.float32(np.float16(a))
    modes = ["RoundingModeRTE 16"]
    assert_takes(Freedom.SkippedRounding, "FConvert", kernels, body, rounded, a, modes=modes)


def test_arithmetic_keeps_a_half_rounded(kernels):
    a = np.float32(A)
    body = f"{NARROWED}%h = OpFAdd %f16 %half %half; %r = OpFConvert %T %h"
    run(kernels, body, 2 * np.float32(np.float16(a)), a, modes=["RoundingModeRTE 16"])
