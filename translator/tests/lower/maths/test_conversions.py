"""Conversions and packing, against exact arithmetic."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from devtools.accuracy.functions import FORMATS, arguments, decode, encode, errors, nearest
from devtools.accuracy.operations import SUFFIXES, Column, Operation, call, evaluate

MODES = {".rte": np.rint, ".rtz": np.trunc, ".rtp": np.ceil, ".rtn": np.floor}
EXACT_MODES = {".rte": round, ".rtz": math.trunc, ".rtp": math.ceil, ".rtn": math.floor}
INTEGERS = [(sign, width) for sign in "su" for width in (8, 16, 32, 64)]


def limits(sign, width):
    return (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if sign == "s" else (0, 2**width - 1)


def integers(sign, width):
    """Near every power of two, and near the points where each float format rounds up."""
    (low, high), draw = limits(sign, width), random.Random(0)
    sizes = [
        (1 << top) + (odd << top >> precision)
        for top in range(65)
        for precision in (8, 11, 24, 53)
        for odd in (0, 1, 3)
    ]
    values = [side * (size + step) for size in sizes for side in (1, -1) for step in (-1, 0, 1)]
    return [x for x in values if low <= x <= high] + [draw.randint(low, high) for _ in range(200)]


def floats(type):
    edges = np.ldexp(1.0, np.array([7, 8, 15, 16, 31, 32, 63, 64]))[:, None] * [1, 1 - 2.0**-24, -1]
    ties = np.arange(256, 2304) * 2.0**-9 + np.array([[0], [2.0**-21], [-(2.0**-21)]])
    values = [*arguments("round", type, 300), edges.ravel(), ties.ravel(), [65519.99, 65520]]
    return nearest(np.concatenate(values), type)


def in_mode(x, type, mode):
    """Towards zero, a finite number stays finite."""
    result = nearest(x, type, MODES[mode or ".rte"])
    largest = FORMATS[type].overflow * (1 - 2.0 ** -FORMATS[type].precision)
    inwards = {".rtz": True, ".rtp": x < 0, ".rtn": x > 0}.get(mode, False)
    return np.where(inwards & np.isfinite(x), np.clip(result, -largest, largest), result)


def assert_same(actual, expected, type, label):
    wrong = errors(decode(actual, type), expected, type) > 0
    assert not wrong.any(), (label, expected[wrong][:3], decode(actual, type)[wrong][:3])


@pytest.mark.parametrize("source", FORMATS)
def test_float_to_float(source):
    x, forms = floats(source), [(target, mode) for target in FORMATS for mode in ("", *MODES)]
    operations = [
        call(t, f"air.convert.f.{SUFFIXES[t]}.f.{SUFFIXES[source]}{m}", source) for t, m in forms
    ]
    for (target, mode), actual in zip(
        forms, evaluate(operations, [encode(x, source)]), strict=True
    ):
        assert_same(actual, in_mode(x, target, mode), target, (target, mode))


def test_double_is_rounded_once():
    x = (np.arange(128, 256)[:, None] + 0.5 + np.array([0, 2.0**-40, -(2.0**-40)])).ravel()
    operations = [
        Operation(type, f"%r = fptrunc double %a0 to {type}") for type in ("bfloat", "float")
    ]
    for operation, actual in zip(
        operations, evaluate(operations, [Column("double", x)]), strict=True
    ):
        assert_same(actual, nearest(x, operation.type), operation.type, operation.text)


@pytest.mark.parametrize("source", FORMATS)
def test_float_to_integer_saturates(source):
    x = floats(source)[:2000]
    forms = [
        (*integer, mode) for integer in INTEGERS for mode in ("", ".sat.rte", ".rtp.sat", ".rtn")
    ]
    suffix = SUFFIXES[source]
    operations = [call(f"i{w}", f"air.convert.{s}.i{w}.f.{suffix}{m}", source) for s, w, m in forms]
    for sign, width in [("s", 5), ("u", 24), ("s", 33), ("s", 32)]:
        forms.append((sign, width, ""))
        operations.append(call(f"i{width}", f"llvm.fpto{sign}i.sat.i{width}.{suffix}", source))
    operations.append(call("i1", f"air.convert.u.i1.f.{suffix}", source))
    *results, truth = evaluate(operations, [encode(x, source)])
    assert list(truth) == list(x != 0)
    for (sign, width, mode), actual in zip(forms, results, strict=True):
        low, high = limits(sign, width)
        whole = np.nan_to_num(MODES[mode.replace(".sat", "") or ".rtz"](x))
        assert list(actual) == [min(max(int(v), low), high) % 2**width for v in whole], (
            sign,
            width,
            mode,
        )


@pytest.mark.parametrize(("sign", "width"), [("u", 1), *INTEGERS])
def test_integer_to_float(sign, width):
    values, forms = integers(sign, width), [(t, mode) for t in FORMATS for mode in ("", *MODES)]
    source = f"i{width}"
    operations = [
        call(t, f"air.convert.f.{SUFFIXES[t]}.{sign}.{source}{m}", source) for t, m in forms
    ]
    operations.append(Operation("double", f"%r = {sign}itofp {source} %a0 to double"))
    *results, doubles = evaluate(operations, [Column(source, values)])
    assert list(doubles) == [float(x) for x in values]
    for (target, mode), actual in zip(forms, results, strict=True):
        units = [2 ** max(x.bit_length() - FORMATS[target].precision, 0) for x in values]
        rounded = [
            EXACT_MODES[mode or ".rte"](Fraction(x, u)) * u
            for x, u in zip(values, units, strict=True)
        ]
        assert_same(actual, in_mode(np.array(rounded, float), target, mode), target, (target, mode))


@pytest.mark.parametrize(("sign", "width"), [("u", 1), *INTEGERS])
def test_integer_to_integer(sign, width):
    values, source = integers(sign, width), f"i{width}"
    forms = [(*integer, sat) for integer in INTEGERS for sat in ("", ".sat")]
    operations = [
        call(f"i{w}", f"air.convert.{s}.i{w}.{sign}.{source}{sat}", source) for s, w, sat in forms
    ]
    operations.append(call("i1", f"air.convert.u.i1.{sign}.{source}", source))
    *results, truth = evaluate(operations, [Column(source, values)])
    assert list(truth) == [x != 0 for x in values]
    for (to_sign, to_width, sat), actual in zip(forms, results, strict=True):
        low, high = limits(to_sign, to_width) if sat else (-math.inf, math.inf)
        assert list(actual) == [min(max(x, low), high) % 2**to_width for x in values]


def packing(name, widths, lanes):
    """The functions from rows of floats to rows of fields, and back."""
    vector, word = f"<{lanes} x float>", f"i{sum(widths)}"
    shifts = np.cumsum([0, *widths[:-1]]).astype(object)

    def pack(x):
        operation = call(word, f"air.pack.{name}.v{lanes}f32", vector)
        (words,) = evaluate([operation], [Column(vector, x.ravel())])
        return (words[:, None] >> shifts & 2 ** np.array(widths, object) - 1).astype(np.int64)

    def unpack(fields):
        operation = call(vector, f"air.unpack.{name}.v{lanes}f32", word)
        (x,) = evaluate([operation], [Column(word, (fields.astype(object) << shifts).sum(axis=1))])
        return x.reshape(-1, lanes)

    return pack, unpack


@pytest.mark.parametrize(
    ("name", "widths"),
    [
        ("unorm4x8", [8] * 4),
        ("snorm4x8", [8] * 4),
        ("unorm2x16", [16] * 2),
        ("snorm2x16", [16] * 2),
        ("snorm4x16", [16] * 4),
        ("unorm.rgb10a2", [10, 10, 10, 2]),
        ("snorm.rgb10a2", [10, 10, 10, 2]),
        ("unorm.rgb565", [5, 6, 5]),
    ],
)
def test_normalized_formats(name, widths):
    (pack, unpack), moduli = packing(name, widths, len(widths)), 2 ** np.array(widths)
    signed = name[0] == "s"
    scale = moduli // (1 + signed) - 1
    fields = (np.arange(moduli.max())[:, None] + np.arange(len(widths))) % moduli
    numbers = np.where(fields > scale, fields - moduli, fields)
    np.testing.assert_array_equal(unpack(fields), np.maximum(numbers / scale, -1).astype("f4"))
    x = np.random.default_rng(0).uniform(-1.2, 1.2, (500, len(widths))).astype("f4")
    x[:4] = np.array([[np.nan], [0.5], [np.inf], [-np.inf]])
    expected = np.rint(np.clip(np.nan_to_num(x), -signed, 1) * scale.astype("f4")) % moduli
    np.testing.assert_array_equal(pack(x), expected)


def test_srgb():
    pack, unpack = packing("unorm4x8.srgb", [8] * 4, 4)
    fields = (np.arange(256)[:, None] + np.arange(4)) % 256
    level = fields / 255
    linear = np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    linear[:, 3] = level[:, 3]
    np.testing.assert_allclose(unpack(fields), linear, rtol=1e-6)
    np.testing.assert_array_equal(pack(linear), fields)


def test_small_floats():
    pack, unpack = packing("unorm.rg11b10f", [11, 11, 10], 3)
    fields = np.arange(31 * 64 + 1)[:, None] >> np.array([0, 0, 1])
    x = (fields << np.array([4, 4, 5])).astype("u2").view("f2").astype("f4")
    np.testing.assert_array_equal(unpack(fields), x)
    np.testing.assert_array_equal(pack(x), fields)
    odd = np.array([[-1, 1e9, np.nan], [1 + 2**-7, 1 + 3 * 2**-7, 1.02]])
    assert pack(odd).tolist() == [[0, 31 * 64 - 1, 1023], [15 * 64, 15 * 64 + 2, 15 * 32 + 1]]


def test_shared_exponent():
    pack, unpack = packing("unorm.rgb9e5", [9, 9, 9, 5], 3)
    fields = np.random.default_rng(0).integers([256, 0, 0, 0], [512, 512, 512, 32], (500, 4))
    x = np.ldexp(fields[:, :3], fields[:, 3:] - 24)
    np.testing.assert_array_equal(unpack(fields), x)
    np.testing.assert_array_equal(pack(x), fields)
    odd = np.array([[np.nan, -1, 1e9], [511.5, 3, 2.9]])
    assert pack(odd).tolist() == [[0, 0, 511, 31], [256, 2, 1, 25]]


def test_two_halves():
    pack, unpack = packing("half2x16", [16, 16], 2)
    assert pack(np.array([[1 + 2.0**-11, -2]])).tolist() == [[0x3C00, 0xC000]]
    assert unpack(np.array([[0x3C00, 0xC000]])).tolist() == [[1, -2]]
