"""Halves give exactly the same results on a device that lacks them, however it rounds floats."""

import numpy as np
import pytest

from metal2vulkan.legalize.types.half_bits import constant_to_float
from translator.tests.legalize.types.computing import STORAGE, TYPES, computed

EVERY_HALF = np.arange(1 << 16, dtype="u2").view("f2")
NO_ROUNDING_MODE = ("shaderRoundingModeRTEFloat32",)


def assert_same(bits, expected):
    """Any NaN will do for another."""
    found, numbers = bits.view(expected.dtype), ~np.isnan(expected)
    assert np.isnan(found[~numbers]).all()
    assert found[numbers].tobytes() == expected[numbers].tobytes()


def test_every_half_is_widened_exactly_and_moved_unchanged(kernel):
    widen = "%r = fpext half %x to float", "float"
    twice = "%$n = fneg half %x\n%r = fneg half %$n", "half"
    move = "%$c = icmp ult i32 %i, 70000\n%r = select i1 %$c, half %x, half 1.0", "half"
    for found in computed(kernel, "half", (EVERY_HALF,) * 2, [widen, twice, move], TYPES):
        assert_same(found[widen[0]], EVERY_HALF.astype("f4"))
        assert_same(found[twice[0]], EVERY_HALF)
        assert found[move[0]].tobytes() == EVERY_HALF.tobytes()


def test_every_constant_is_widened_exactly():
    bits = np.array([constant_to_float(half) for half in range(1 << 16)], "u4")
    assert_same(bits, EVERY_HALF.astype("f4"))


@np.errstate(all="ignore")
def test_a_float_is_rounded_to_the_nearest_even_half(kernel):
    halves = np.concatenate(
        [EVERY_HALF[:1100], EVERY_HALF[1100:0x7BF0:61], EVERY_HALF[0x7BF0:0x7C00]]
    )
    ties = halves.astype("f4") + np.spacing(halves.clip(max=60000)).astype("f4") / 2
    near = [(ties.view("u4") + np.uint32(step % 2**32)).view("f4") for step in (-1, 0, 1)]
    odd = np.array([1, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FFFFFFF], "u4").view("f4")
    values = np.concatenate([*near, -ties, odd, -odd])
    narrow = "%r = fptrunc float %x to half", "half"
    back = "%$h = fptrunc float %x to half\n%r = fpext half %$h to float", "float"
    excluded = TYPES + NO_ROUNDING_MODE
    for found in computed(kernel, "float", (values, values), [narrow, back], excluded):
        assert_same(found[narrow[0]], values.astype("f2"))
        assert_same(found[back[0]], values.astype("f2").astype("f4"))


def test_a_double_is_rounded_once(kernel):
    values = np.array([1 + 2.0**-11 + step * 2.0**-40 for step in (-1, 0, 1)])
    narrow = "%r = fptrunc double %x to half", "half"
    for found in computed(kernel, "double", (values, values), [narrow], ["shaderFloat16"]):
        assert found[narrow[0]].tolist() == [0x3C00, 0x3C00, 0x3C01]


@pytest.mark.parametrize(
    ("lanes", "tier", "excluded"),
    [(1, "raw", TYPES + STORAGE), (4, "primary", TYPES), (2, "primary", ("shaderFloat16",))],
)
@np.errstate(all="ignore")
def test_arithmetic_rounds_after_each_step(kernel, lanes, tier, excluded):
    x, y = np.random.default_rng(1).choice(EVERY_HALF, (2, 4096))
    expected = {
        "%r = fadd T %x, %y": x + y,
        "%r = fmul T %x, %y": x * y,
        "%$p = fmul T %x, %y\n%r = fsub T %$p, %x": x * y - x,
        "%$s = fadd T %x, %y\n%r = fsub T %$s, %y": x + y - y,
    }
    operations = [(text, "half") for text in expected]
    excluded += NO_ROUNDING_MODE
    for found in computed(kernel, "half", (x, y), operations, excluded, tier, lanes=lanes):
        for text, values in expected.items():
            assert_same(found[text], values)


def test_a_half_that_is_only_moved_is_never_converted(kernel):
    body = """
%inside = icmp ult i32 %i, 5
br i1 %inside, label %read, label %write
read:
%x = load half, ptr addrspace(1) %b0
br label %write
write:
%y = phi half [%x, %read], [1.0, %entry]
store half %y, ptr addrspace(1) %b1
ret void"""
    assert "OpTypeFloat" not in kernel(body).listing(excluded_features=TYPES)
