"""Float instructions and the functions that are exact, against NumPy."""

import operator

import numpy as np
import pytest

from devtools.accuracy.functions import FORMATS, arguments, decode, encode, errors, nearest
from devtools.accuracy.operations import SUFFIXES, Column, Operation, call, evaluate
from m2v_gates.runner import open_device

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
each_format = pytest.mark.parametrize("type", FORMATS)


def check(cases, rows, type, zeros_have_signs=True):
    """Each case is an operation and its exact results."""
    results = evaluate([operation for operation, _ in cases], [encode(row, type) for row in rows])
    for (operation, true), actual in zip(cases, results, strict=True):
        if operation.type in FORMATS:
            actual = decode(actual, type)
            flushed = FORMATS[type].flushes & (actual == 0) & (np.abs(true) < 2.0**-126)
            true = np.where(flushed, true, nearest(true, type))
            if not zeros_have_signs:
                actual, true = actual + 0.0, true + 0.0
            wrong = errors(actual, true, type) > 0
        else:
            wrong = actual != np.asarray(true, np.int64) % 2**32
        at = np.argmax(wrong)
        assert not wrong[at], (operation.text, [row[at] for row in rows], actual[at], true[at])


def function(name, type, count=1):
    return call(type, f"{name}.{SUFFIXES[type]}", *[type] * count)


@each_format
def test_instructions(type):
    x, y = rows = arguments("divide", type, 500)
    exact = {"fadd": x + y, "fsub": x - y, "fmul": x * y, "fdiv": x / y, "frem": np.fmod(x, y)}
    cases = [(Operation(type, f"%r = {op} {type} %a0, %a1"), true) for op, true in exact.items()]
    cases.append((Operation(type, f"%r = fneg {type} %a0"), -x))
    cases += [
        (Operation(type, f"%r = fdiv {type} %a0, {by}"), x / by) for by in (0.25, -2.0, 3.0, 0.0)
    ]
    unordered = np.isnan(x) | np.isnan(y)
    truth = {"ord": ~unordered, "uno": unordered, "true": x * 0 != 1, "false": x * 0 == 1}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, name)(x, y)
        truth |= {f"o{name}": holds & ~unordered, f"u{name}": holds | unordered}
    cases += [
        (Operation("i1", f"%r = fcmp {p} {type} %a0, %a1"), true) for p, true in truth.items()
    ]
    check(cases, rows, type)


@each_format
def test_a_rounding_survives_being_widened_again(type):
    x = np.random.default_rng(0).normal(size=100).astype("f4")
    suffix = SUFFIXES[type]
    _, down, first = call(type, f"air.convert.f.{suffix}.f.f32", "float")
    _, up, second = call("float", f"air.convert.f.f32.f.{suffix}", f"{type}=%_narrow")
    text = down.replace("%r", "%_narrow") + "\n" + up
    trip = Operation("float", text, "\n".join({first, second}))
    (actual,) = evaluate([trip], [Column("float", x)], fast_math=True)
    np.testing.assert_array_equal(actual, nearest(x.astype("f8"), type))


@each_format
def test_a_product_and_a_sum_are_not_contracted(type):
    x, y, z = rows = arguments("fma", type, 500)
    text = f"%_product = fmul {type} %a0, %a1\n%r = fadd {type} %_product, %a2"
    product = nearest(x * y, type)
    ordinary = (np.abs(x * y) > 1e-30) | (x * y == 0)
    check([(Operation(type, text), (product + z)[ordinary])], [row[ordinary] for row in rows], type)


@each_format
def test_functions_that_keep_the_sign_of_zero(type):
    x, y = rows = arguments("divide", type, 500)
    unary = {
        "air.fabs": np.abs(x),
        "air.floor": np.floor(x),
        "air.ceil": np.ceil(x),
        "air.trunc": np.trunc(x),
        "air.rint": np.rint(x),
        "air.sign": np.where(x == 0, x, np.nan_to_num(np.sign(x))),
        "llvm.canonicalize": x,
    }
    tie = (x == 0) & (y == 0)
    binary = {
        "air.copysign": np.copysign(x, y),
        "air.fdim": np.where(x <= y, 0, x - y),
        "air.step": np.where(y < x, 0.0, 1.0),
        "llvm.minimum": np.where(tie, -(-x - y), np.minimum(x, y)),
        "llvm.maximum": np.where(tie, x + y, np.maximum(x, y)),
    }
    cases = [(function(name, type), true) for name, true in unary.items()]
    check(cases + [(function(name, type, 2), true) for name, true in binary.items()], rows, type)


@each_format
def test_choices_ignore_nan(type):
    x, y, z = rows = arguments("fma", type, 500)
    below_one = 1 - 2.0 ** -FORMATS[type].precision
    cases = [
        (function("air.fmin", type, 2), np.fmin(x, y)),
        (function("air.fmax", type, 2), np.fmax(x, y)),
        (function("air.fmin3", type, 3), np.fmin.reduce(rows)),
        (function("air.fmax3", type, 3), np.fmax.reduce(rows)),
        (function("air.fmedian3", type, 3), np.fmax(np.fmin(x, y), np.fmin(np.fmax(x, y), z))),
        (function("air.clamp", type, 3), np.fmin(np.fmax(x, y), z)),
        (function("air.saturate", type), np.fmin(np.fmax(x, 0), 1)),
        (function("air.fract", type), np.minimum(x - np.floor(x), below_one)),
    ]
    check(cases, rows, type, zeros_have_signs=False)


@each_format
def test_classes(type):
    (x,) = rows = arguments("round", type, 500)
    suffix, least = SUFFIXES[type], 2.0 ** FORMATS[type].least_exponent
    normal = np.isfinite(x) & (np.abs(x) >= least)
    tests = {"isnan": np.isnan(x), "isinf": np.isinf(x), "isfinite": np.isfinite(x)}
    tests |= {"isnormal": normal, "signbit": np.signbit(x)}
    cases = [(call("i1", f"air.{name}.{suffix}", type), true) for name, true in tests.items()]
    for rank, kind in enumerate([x == 0, (x != 0) & (np.abs(x) < least), normal, np.isinf(x)]):
        for bit, side in ((6 + rank, ~np.signbit(x)), (5 - rank, np.signbit(x))):
            test = call("i1", f"llvm.is.fpclass.{suffix}", type, f"i32={1 << bit}")
            cases.append((test, kind & side))
    check(cases, rows, type)


def second_result(name, type, second):
    _, text, declaration = call(type, f"{name}.{SUFFIXES[type]}", type, "ptr=%_slot")
    text = f"%_slot = alloca {second}\n{text}"
    through_pointer = text.replace("%r", "%_first") + f"\n%r = load {second}, ptr %_slot"
    return Operation(type, text, declaration), Operation(second, through_pointer, declaration)


@each_format
def test_taking_floats_apart(type):
    (x,) = rows = arguments("round", type, 500)
    exponent = np.select(
        [np.isinf(x), np.isnan(x) | (x == 0)], [2**31 - 1, -(2**31)], np.frexp(x)[1] - 1
    )
    cases = [
        *zip(second_result("air.frexp", type, "i32"), np.frexp(x), strict=True),
        *zip(second_result("air.modf", type, type), np.modf(x), strict=True),
        (call("i32", f"air.ilogb.{SUFFIXES[type]}", type), exponent),
    ]
    for n in (-(2**31), -280, -253, -127, -126, -20, 0, 1, 127, 128, 250, 2**31 - 1):
        ldexp = call(type, f"air.ldexp.{SUFFIXES[type]}", type, f"i32={n}")
        cases.append((ldexp, np.ldexp(x, np.clip(n, -400, 400))))
    check(cases, rows, type)


@pytest.mark.parametrize("name", ["air.sincos", "air.fast_sincos"])
def test_sincos_stores_the_cosine(name):
    x = np.linspace(-3, 3, 50, dtype="f4")
    results = evaluate(second_result(name, "float", "float"), [Column("float", x)])
    np.testing.assert_allclose(results, [np.sin(x), np.cos(x)], atol=1e-6)


def test_a_fast_power_takes_any_base_if_the_exponent_is_whole():
    grid = np.meshgrid([0, 0.5, -0.5, 1, -1, 1.75, -2, -3], range(4))
    x, y = (row.ravel().astype("f4") for row in grid)
    columns = [Column("float", x), Column("float", y)]
    (actual,) = evaluate([function("air.fast_pow", "float", 2)], columns, fast_math=True)
    np.testing.assert_allclose(actual, x**y, rtol=1e-5)


@pytest.mark.parametrize(("type", "dtype"), [("half", "f2"), ("float", "f4")])
def test_nextafter_reaches_denormals(type, dtype):
    x, y = (row.astype(dtype) for row in arguments("divide", type, 100))
    (actual,) = evaluate([function("air.nextafter", type, 2)], [Column(type, x), Column(type, y)])
    np.testing.assert_array_equal(actual, np.nextafter(x, y))


def require_exact_constants():
    if "Mesa 22." in open_device("cpu").facts.driver:
        pytest.skip("Mesa 22's lavapipe folds arithmetic on a constant zero, whatever the mode")


@each_format
def test_a_quotient_of_a_constant_keeps_its_sign_and_nan(type):
    require_exact_constants()
    _, y = rows = arguments("divide", type, 500)
    cases = [(Operation(type, f"%r = fdiv {type} {top}, %a1"), top / y) for top in (0.0, 1.0)]
    check(cases, rows, type)


def test_a_dot_product_keeps_every_term_without_fast_math():
    require_exact_constants()
    rows = np.float32([[-0.0, 3], [-0.0, -3], [1, np.inf]])
    text = "%r = call float @air.dot.v2f32(<2 x float> <float 1.0, float 0.0>, <2 x float> %a0)"
    dot = Operation("float", text, "declare float @air.dot.v2f32(<2 x float>, <2 x float>)")
    (actual,) = evaluate([dot], [Column("<2 x float>", rows.ravel())])
    assert np.signbit(actual[:2]).tolist() == [False, True]
    assert np.isnan(actual[2])


@pytest.mark.parametrize("prefix", ["air.", "air.fast_"])
def test_vector_functions(prefix):
    x, y, z = rows = np.random.default_rng(0).uniform(-1, 1, (3, 100, 3)).astype("f4")
    vector = "<3 x float>"

    def dot(a, b):
        return (a * b).sum(axis=1, keepdims=True)

    k, t = 1 - 0.25 * (1 - dot(x, y) ** 2), np.clip((z - x) / (y - x), 0, 1)
    cases = {
        "dot": (2, dot(x, y)),
        "length": (1, np.sqrt(dot(x, x))),
        "length_squared": (1, dot(x, x)),
        "distance": (2, np.sqrt(dot(x - y, x - y))),
        "distance_squared": (2, dot(x - y, x - y)),
        "normalize": (1, x / np.sqrt(dot(x, x))),
        "cross": (2, np.cross(x, y)),
        "reflect": (2, x - 2 * dot(x, y) * y),
        "refract": (2, 0.5 * x - (0.5 * dot(x, y) + np.sqrt(k)) * y, "float=0.5"),
        "faceforward": (3, np.where(dot(y, z) < 0, x, -x)),
        "mix": (3, x + (y - x) * z),
        "smoothstep": (3, t * t * (3 - 2 * t)),
        "fmod": (2, np.fmod(x, y)),
        "fma": (3, x * y + z),
        "tan": (1, np.tan(x)),
    }
    operations = [
        call(
            vector if true.shape[1] == 3 else "float",
            f"{prefix}{name}.v3f32",
            *[vector] * count,
            *more,
        )
        for name, (count, true, *more) in cases.items()
    ]
    results = evaluate(operations, [Column(vector, row.ravel()) for row in rows])
    for name, actual in zip(cases, results, strict=True):
        np.testing.assert_allclose(actual, cases[name][1].ravel(), atol=1e-5, err_msg=name)


def test_reductions_keep_their_order():
    x, vector = np.random.default_rng(0).normal(size=(50, 6)).astype("f4"), "<6 x float>"
    prefix, start = "llvm.vector.reduce.f", ("float=1.0", f"{vector}=%a0")
    operations = [call("float", f"{prefix}{name}.v6f32", *start) for name in ("add", "mul")]
    operations += [call("float", f"{prefix}{name}.v6f32", vector) for name in ("min", "maximum")]
    padded = np.insert(x, 0, 1, axis=1)
    true = [padded.cumsum(axis=1)[:, -1], padded.cumprod(axis=1)[:, -1], x.min(1), x.max(1)]
    np.testing.assert_array_equal(evaluate(operations, [Column(vector, x.ravel())]), true)
