"""Intrinsics against NumPy, and how tight the tolerances are."""

import numpy as np
import pytest

from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.launch import Buffer, Launch
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import decode, encode

TYPES = {"f32": "float", "f16": "half", "bf16": "bfloat", "bool": "i8"}
X = np.linspace(0.07, 0.93, 24).astype(np.float32).astype(float)
NAN, INF = np.nan, np.inf


@pytest.fixture
def apply(text):
    """Maps an instruction over columns of operands, which it calls %a, %b and %c."""

    def apply(instruction, source, target, *columns):
        given, made = (TYPES.get(name, f"i{name[1:]}") for name in (source, target))
        count = len(columns[0])
        lines = []
        for n, name in enumerate("abc"[: len(columns)]):
            lines += [
                f"%i{n} = add i32 %id, {n * count}",
                f"%q{n} = getelementptr {given}, ptr addrspace(1) %in, i32 %i{n}",
                f"%{name} = load {given}, ptr addrspace(1) %q{n}",
            ]
        if instruction.startswith("@"):
            operands = ", ".join(f"{given} %{name}" for name in "abc"[: len(columns)])
            instruction = f"call {made} {instruction}({operands})"
        lines += [
            f"%v = {instruction}",
            f"%to = getelementptr {made}, ptr addrspace(1) %out, i32 %id",
            f"store {made} %v, ptr addrspace(1) %to",
        ]
        buffers = {0: Buffer.of(source, columns), 1: Buffer.of(target, np.zeros(count))}
        launch = Launch(buffers, (count, 1, 1), (min(count, 64), 1, 1))
        return Kernel(text("\n".join(lines))).run(launch).outputs[1]

    return apply


FUNCTIONS = {
    **{name: getattr(np, name) for name in ("exp", "exp2", "log", "log2", "log10", "sqrt")},
    **{name: getattr(np, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{name: getattr(np, f"arc{name[1:]}") for name in ("asin", "acos", "atan", "asinh", "atanh")},
    "exp10": lambda x: 10**x,
    "rsqrt": lambda x: x**-0.5,
    "sinpi": lambda x: np.sin(np.pi * x),
    "cospi": lambda x: np.cos(np.pi * x),
    "tanpi": lambda x: np.tan(np.pi * x),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_accepts_the_true_value_and_little_else(apply, name):
    true = FUNCTIONS[name](X)
    precise = apply(f"@air.{name}.f32", "f32", "f32", X)
    assert not precise.wrong(encode("f32", true)).any()
    assert precise.wrong(encode("f32", true * (1 + 2.0**-18))).reshape(-1, 4).any(axis=1).all()
    fast = apply(f"@air.fast_{name}.f32", "f32", "f32", X)
    assert not fast.wrong(encode("f32", true)).any()
    assert fast.wrong(encode("f32", true * 1.02)).reshape(-1, 4).any(axis=1).all()


def test_an_error_within_metals_bound_is_accepted(apply):
    output = apply("@air.exp.f32", "f32", "f32", X)
    for ulps in (-4, 4):
        assert not output.wrong((output.data.view(np.int32) + ulps).view(np.uint8)).any()


@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_is_exact(apply, element, name):
    a, b = (decode(element, encode(element, x)).astype(np.float32) for x in (X * 9, X[::-1] + 1))
    output = apply(f"f{name[:3]} {TYPES[element]} %a, %b", element, element, a, b)
    assert output.data.tolist() == encode(element, getattr(np, name)(a, b)).tolist()
    assert not output.floats[0].tolerance.any()


def test_every_half_survives_widening_and_narrowing(apply):
    halves = np.arange(0, 1 << 16, 7, dtype=np.uint16).view(np.float16)
    wide = halves.astype(np.float32)
    assert np.array_equal(
        decode("f32", apply("fpext half %a to float", "f16", "f32", halves).data),
        wide,
        equal_nan=True,
    )
    with np.errstate(over="ignore", invalid="ignore"):
        ties = wide * np.float32(1 + 2.0**-11)
        narrow = apply("fptrunc float %a to half", "f32", "f16", ties)
        assert np.array_equal(decode("f16", narrow.data), ties.astype(np.float16), equal_nan=True)


EXACT = [
    ("@air.round.f32", "f32", "f32", [[0.5, -1.5, 2.5, 0.49999997]], [1, -2, 3, 0]),
    ("@air.rint.f32", "f32", "f32", [[0.5, -1.5, 2.5]], [0, -2, 2]),
    ("@air.fract.f32", "f32", "f32", [[1.25, -1.25, -1e-20]], [0.25, 0.75, 1 - 2.0**-24]),
    ("@air.fmod.f32", "f32", "f32", [[7.5, -7.5, 1e30], [2, 2, 3]], [1.5, -1.5, 0]),
    ("@air.fmax.f32", "f32", "f32", [[NAN, 1, -INF], [2, NAN, 3]], [2, 1, 3]),
    ("@air.sign.f32", "f32", "f32", [[-3, 2, NAN]], [-1, 1, 0]),
    ("@air.pow.f32", "f32", "f32", [[-2, -2, 0], [3, 0.5, 0]], [-8, NAN, 1]),
    ("@air.nextafter.f16", "f16", "f16", [[1, 1], [2, 0]], [1 + 2.0**-10, 1 - 2.0**-11]),
    ("@air.convert.s.i8.f.f32", "f32", "i8", [[-1.9, 300, -INF, NAN]], [-1, 127, -128, 0]),
    ("@air.convert.u.i64.f.f32", "f32", "u64", [[-1, 2.0**63, 1e30]], [0, 1 << 63, (1 << 64) - 1]),
    ("@air.convert.s.i32.f.f32.rtn", "f32", "i32", [[-1.5, 1.5]], [-2, 1]),
    ("@air.convert.f.f32.u.i64", "u64", "f32", [[(1 << 63) + (1 << 39) + 1]], [2.0**63 + 2.0**40]),
    ("@air.convert.f.bf16.s.i32", "i32", "bf16", [[257, 259, -0x1010001]], [256, 260, -0x1020000]),
    ("@air.convert.f.f16.f.f32.rtz", "f32", "f16", [[1e9, 2049.9]], [65504, 2048]),
    ("@air.convert.u.i8.s.i32.sat", "i32", "u8", [[-1, 7, 999]], [0, 7, 255]),
    ("@air.mul_hi.u.i64", "u64", "u64", [[(1 << 64) - 1], [(1 << 64) - 1]], [(1 << 64) - 2]),
    ("@air.mad_sat.s.i8", "i8", "i8", [[20, -20, 2], [20, 20, 3], [0, 0, 1]], [127, -128, 7]),
    ("@air.sub_sat.u.i16", "u16", "u16", [[1, 9], [2, 4]], [0, 5]),
    ("@air.rhadd.s.i32", "i32", "i32", [[2**31 - 1, -3], [2**31 - 2, 0]], [2**31 - 1, -1]),
    ("@air.abs_diff.s.i8", "i8", "u8", [[-128], [127]], [255]),
    ("@air.rotate.i8", "u8", "u8", [[0x81, 0x81], [1, 12]], [3, 0x18]),
    ("@air.clz.i16", "u16", "u16", [[0, 1, 0x8000]], [16, 15, 0]),
    ("@air.reverse_bits.i32", "u32", "u32", [[1, 6]], [1 << 31, 0x60000000]),
    ("@air.extract_bits.s.i32", "i32", "i32", [[0xF0, 0x70, 9], [4, 4, 1], [4, 4, 0]], [-1, 7, 0]),
    ("@air.clamp.u.i32", "u32", "u32", [[1 << 31, 0], [1, 1], [9, 9]], [9, 1]),
    ("@llvm.smax.i32", "i32", "i32", [[-1, 5], [2, 3]], [2, 5]),
]


@pytest.mark.parametrize(("name", "source", "target", "columns", "expected"), EXACT)
def test_edge_cases(apply, name, source, target, columns, expected):
    values = decode(target, apply(name, source, target, *columns).data)
    np.testing.assert_array_equal(values, decode(target, encode(target, expected)))


def test_packing(run):
    body = """
    %x = load <4 x float>, ptr addrspace(1) %in
    %v = call i32 @air.pack.snorm4x8.v4f32(<4 x float> %x)
    store i32 %v, @out[%id]"""
    data = Buffer.of("f32", [-2, 1, 0.25, -0.25])
    assert run(body, data, element="u32", threads=1)[0] == [0xE0207F81]


def test_a_multiply_add_may_be_fused_or_not(apply):
    a = np.float32([1 + 2.0**-12] + [1.5] * 3)
    c = np.float32([-1] + [1] * 3)
    output = apply("@llvm.fmuladd.f32", "f32", "f32", a, a, c)
    fused, unfused = encode("f32", a.astype(float) ** 2 + c), encode("f32", a * a + c)
    assert output.data.tolist() == fused.tolist() != unfused.tolist()
    assert not output.wrong(unfused).any()
    assert output.wrong(encode("f32", (a * a + c) * 1.001)).reshape(-1, 4).any(axis=1).all()


def test_a_denormal_may_be_flushed_but_a_zero_keeps_its_sign(apply):
    output = apply("fmul float %a, %b", "f32", "f32", [1e-20, -1], [1e-20, 0])
    assert not output.wrong(encode("f32", [1e-40, -0.0])).any()
    assert not output.wrong(encode("f32", [0, -0.0])).any()
    assert output.wrong(encode("f32", [0, 0.0])).any()


def test_a_comparison_may_keep_a_denormal_that_arithmetic_flushes(run):
    body = """
%x = load float, @in[%id]
%positive = fcmp ogt float %x, 0.0
%root = call float @air.rsqrt.f32(float %x)
%product = fmul float %x, %root
%v = select i1 %positive, float %product, float 0.0
store float %v, @out[%id]"""
    _, result = run(body, [1e-40, 4, 16], element="f32", threads=3)
    assert result.outputs[1].unstable.reshape(3, 4).all(axis=1).tolist() == [True, False, False]


def test_a_half_denormal_is_kept_as_an_operand_and_as_a_result(apply):
    output = apply("fmul half %a, %b", "f16", "f16", [2**-15, 2**-10], [2**14, 2**-10])
    assert not output.wrong(encode("f16", [0.5, 2**-20])).any()
    assert output.wrong(encode("f16", [0, 0])).reshape(2, 2).any(axis=1).all()


def test_a_simdgroup_sum_may_be_taken_in_any_order(apply):
    rows = np.random.default_rng(1).uniform(-1, 3, (50, 32)).astype(np.float32)
    output = apply("@air.simd_sum.f32", "f32", "f32", rows.ravel())
    for sums in (rows.sum(axis=1), rows.cumsum(axis=1)[:, -1], np.sort(rows).cumsum(axis=1)[:, -1]):
        assert not output.wrong(encode("f32", sums.repeat(32))).any()
    assert output.wrong(encode("f32", rows[:, 1:].sum(axis=1).repeat(32))).any()


FLOOR = """
%a = load float, @in[%id]
%e = call float @air.exp2.f32(float %a)
%v = call i32 @air.convert.s.i32.f.f32(float %e)
store i32 %v, @out[%id]"""


def test_a_result_that_flips_is_unstable(run):
    output = run(FLOOR, Buffer.of("f32", [3, 3.5, 4.5]), threads=3)[1].outputs[1]
    assert output.unstable.tolist() == [True] * 4 + [False] * 8
    with pytest.raises(Inconclusive) as raised:
        run(FLOOR, Buffer.of("f32", [3, 4, 4.5]), threads=3)
    assert raised.value.reason is Reason.Unstable


def test_bytes_that_were_left_alone_must_not_change(run):
    output = run("store i32 %id, @out[%id]", threads=2, count=3)[1].outputs[1]
    assert output.written.tolist() == [True] * 8 + [False] * 4
    assert output.wrong(encode("i32", [0, 1, 1])).any()


@pytest.mark.parametrize(("cast", "true"), [("sitofp", -1.0), ("uitofp", 1.0)])
def test_one_bit_converts_by_its_sign(text, cast, true):
    body = f"""
        %odd = trunc i32 %id to i1
        %v = {cast} i1 %odd to float
        %to = getelementptr float, ptr addrspace(1) %out, i32 %id
        store float %v, ptr addrspace(1) %to"""
    buffers = {0: Buffer.of("f32", [0]), 1: Buffer.of("f32", [7, 7])}
    output = Kernel(text(body)).run(Launch(buffers, (2, 1, 1), (2, 1, 1))).outputs[1]
    assert not output.wrong(encode("f32", np.array([0.0, true]))).any()
    assert output.wrong(encode("f32", np.array([0.0, -true]))).any()
