"""The precise functions meet Metal's bounds, special values included."""

import numpy as np
import pytest

from devtools.accuracy.functions import FORMATS, FUNCTIONS, arguments, errors, measure
from devtools.accuracy.operations import Column, call, evaluate
from metal2vulkan.lower.maths.expr import Expr
from metal2vulkan.spirv.names import Glsl


@pytest.mark.parametrize("type", FORMATS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_metals_bound(name, type):
    worst = measure(name, type, 2000)
    assert worst.error <= FUNCTIONS[name].bound_for(type), worst


@pytest.mark.parametrize("name", ["asin", "acos", "atan", "atan2"])
def test_fast_inverses_are_as_tight_as_metals(name):
    assert measure(name, "float", 2000, fast=True).error <= 5


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "fmod"])
def test_fast_variant_is_the_same_function(name):
    rows = arguments(name, "float", 500, dense_only=True)
    operation = call("float", f"air.fast_{name}.f32", *["float"] * len(rows))
    (actual,) = evaluate([operation], [Column("float", row) for row in rows], fast_math=True)
    with np.errstate(all="ignore"):
        true = FUNCTIONS[name].true(*rows)
    ordinary = np.abs(true) < 1e38
    np.testing.assert_allclose(actual[ordinary], true[ordinary], rtol=1e-3, atol=1e-4)


def test_the_measure_sees_each_kind_of_fault():
    true = np.array([1.0, 1.0, np.nan, -0.0, np.inf, 2.0**-130])
    actual = np.array([1 + 3 * 2.0**-23, np.nan, 1.0, 0.0, 2.0**127, 0.0])
    assert errors(actual, true, "float").tolist() == [3, np.inf, np.inf, np.inf, 2**23, 0]


@pytest.fixture(params=[-2, 2])
def loose_device(request, monkeypatch):
    """Makes each quotient and root 2 ulp worse and splits each `Fma`, as Vulkan allows."""
    divide, ext = Expr.__truediv__, Expr.ext

    def nudged(x):
        ordinary = (abs(x) > 2.0**-120) & (abs(x) < 2.0**127)
        return x.where(ordinary, (x.bits() + request.param).bitcast(x.type.scalar))

    def loose_ext(x, instruction, *others):
        result = ext(x, instruction, *others)
        return nudged(result) if instruction in (Glsl.Sqrt, Glsl.InverseSqrt) else result

    monkeypatch.setattr(Expr, "__truediv__", lambda x, y: nudged(divide(x, y)))
    monkeypatch.setattr(Expr, "ext", loose_ext)
    monkeypatch.setattr(Expr, "mad", lambda x, factor, term: x * factor + term)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_metals_bound_on_a_loose_device(name, loose_device):
    worst = measure(name, "float", 2000)
    assert worst.error <= FUNCTIONS[name].bound, worst
