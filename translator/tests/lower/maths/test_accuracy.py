"""The precise functions meet Metal's bounds, special values included."""

import numpy as np
import pytest

from devtools.accuracy.functions import FORMATS, FUNCTIONS, arguments, errors, measure
from devtools.accuracy.operations import Column, call, evaluate
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import Expr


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
    actual = fast(name, *rows)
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
    """Worsens quotients, roots, sines and logarithms, and splits each `Fma`, as Vulkan allows."""
    divide, ext = Expr.__truediv__, Expr.ext

    def nudged(x):
        ordinary = (abs(x) > 2.0**-120) & (abs(x) < 2.0**127)
        return x.where(ordinary, (x.bits() + request.param).bitcast(x.type.scalar))

    def loose_ext(x, instruction, *others):
        result = ext(x, instruction, *others)
        if instruction in (Glsl.Sin, Glsl.Cos, Glsl.Log2):
            return result + request.param * (2.0**-22 if instruction == Glsl.Log2 else 2.0**-12)
        return nudged(result) if instruction in (Glsl.Sqrt, Glsl.InverseSqrt) else result

    monkeypatch.setattr(Expr, "__truediv__", lambda x, y: nudged(divide(x, y)))
    monkeypatch.setattr(Expr, "ext", loose_ext)
    monkeypatch.setattr(Expr, "mad", lambda x, factor, term: x * factor + term)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_metals_bound_on_a_loose_device(name, loose_device):
    worst = measure(name, "float", 2000)
    assert worst.error <= FUNCTIONS[name].bound, worst


def fast(name, *rows):
    operation = call("float", f"air.fast_{name}.f32", *["float"] * len(rows))
    return evaluate([operation], [Column("float", row) for row in rows], fast_math=True)[0]


@pytest.mark.parametrize("name", ["sin", "cos", "sinpi", "cospi"])
def test_fast_sines_are_within_their_bound_on_a_loose_device(name, loose_device):
    x = np.concatenate([[0], np.linspace(-4, 4, 999), np.linspace(-1000, 1000, 1000)])
    x = x.astype(np.float32).astype(np.float64)
    actual, true = fast(name, x), FUNCTIONS[name].true(x)
    assert actual[0] == true[0]
    assert np.abs(actual - true).max() <= 2.0**-21
    assert np.abs(fast(name, 1.9 ** np.arange(138))).max() <= 1


@pytest.mark.parametrize(("name", "bound"), [("sqrt", 2), ("log2", 2), ("log10", 2)])
def test_fast_roots_and_logarithms_are_within_metals_bound_on_a_loose_device(
    name, bound, loose_device
):
    assert measure(name, "float", 2000, fast=True).error <= bound


def test_fast_roots_and_powers_at_the_ends_of_their_range(loose_device):
    x = np.array([0, 2.0**-126, 4, np.finfo(np.float32).max])
    np.testing.assert_allclose(fast("sqrt", x), np.sqrt(x), rtol=2.0**-21)
    assert fast("pow", np.zeros(3), np.array([0, 0.01, 2])).tolist() == [1, 0, 0]
