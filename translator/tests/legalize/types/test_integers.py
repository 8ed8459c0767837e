"""Integers of 8, 16 and 64 bits give exactly the same results on a device that lacks them."""

import random
import re

import numpy as np
import pytest

from m2v_gates.runner import Launch, run_kernel
from metal2vulkan import TierError, contract
from translator.tests.legalize.types.computing import STORAGE, TYPES, computed


def signed(x, bits):
    return x - (x >> bits - 1 << bits)


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


def float_bits(n):
    """Of the float that is nearest to the integer `n`. A double would round twice."""
    lost = max(abs(n).bit_length() - 24, 0)
    kept, rest = divmod(abs(n), 1 << lost)
    kept += 2 * rest + (kept & 1) > 1 << lost if lost else 0
    return int(np.float32((kept << lost) * (-1 if n < 0 else 1)).view("u4"))


def operands(bits):
    draw, mask = random.Random(bits), (1 << bits) - 1
    powers = [n for n in (0, 4, 7, 8, 15, 16, 24, 31, 32, 33, 56, 63) if n < bits]
    edges = sorted({sign * (2**n + d) & mask for n in powers for d in (-1, 0) for sign in (1, -1)})
    pairs = [(x, y) for x in edges for y in draw.sample(edges, 8)] + [(x, x) for x in edges]
    pairs += [(draw.getrandbits(bits) >> draw.randrange(bits), n & mask) for n in range(128)]
    pairs += [(draw.getrandbits(bits), draw.getrandbits(bits)) for _ in range(64)]
    if bits == 64:  # Ties between two floats, and what lies just beside them.
        pairs += [
            ((2**24 + odd << n) + d, 1) for odd in (1, 3) for n in (9, 39) for d in (-1, 0, 1)
        ]
    return pairs


def table(bits, lanes):
    """Each operation, the type of its result, and its value."""
    own, mask = f"i{bits}", (1 << bits) - 1

    def of(type):
        return type if lanes == 1 else f"<{lanes} x {type}>"

    def number(n):
        n = signed(n & mask, bits)
        return n if lanes == 1 else "<" + ", ".join([f"{own} {n}"] * lanes) + ">"

    def s(x):
        return signed(x, bits)

    def intrinsic(name, *more):
        suffix = own if lanes == 1 else f"v{lanes}{own}"
        return f"%r = call T @llvm.{name}.{suffix}({', '.join(('T %x', *more))})"

    count = f"%$n = and T %y, {number(bits - 1)}\n"
    divisor = f"%$o = or T %y, {number(1)}\n%$d = and T %$o, {number(~2)}\n"  # Not 0 or -1.

    def d(y):
        return (y | 1) & ~2

    rows = {
        "%r = add T %x, %y": lambda x, y: x + y,
        "%r = sub T %x, %y": lambda x, y: x - y,
        "%r = mul T %x, %y": lambda x, y: x * y,
        f"%r = xor T %x, {number(-1)}": lambda x, y: ~x,
        f"%$m = mul T %x, %y\n%r = lshr T %$m, {number(3)}": lambda x, y: (x * y & mask) >> 3,
        count + "%r = shl T %x, %$n": lambda x, y: x << y % bits,
        count + "%r = lshr T %x, %$n": lambda x, y: x >> y % bits,
        count + "%r = ashr T %x, %$n": lambda x, y: s(x) >> y % bits,
        divisor + "%r = udiv T %x, %$d": lambda x, y: x // d(y),
        divisor + "%r = urem T %x, %$d": lambda x, y: x % d(y),
        divisor + "%r = sdiv T %x, %$d": lambda x, y: quotient(s(x), s(d(y))),
        intrinsic("smin", "T %y"): lambda x, y: min(s(x), s(y)),
        intrinsic("umax", "T %y"): max,
        intrinsic("ctlz", "i1 false"): lambda x, y: bits - x.bit_length(),
        intrinsic("uadd.sat", "T %y"): lambda x, y: min(x + y, mask),
    }
    for n in (1, bits // 2, bits - 1):
        rows[f"%r = shl T %x, {number(n)}"] = lambda x, y, n=n: x << n
        rows[f"%r = ashr T %x, {number(n)}"] = lambda x, y, n=n: s(x) >> n
    found = [(text, own, value) for text, value in rows.items()]
    for name, test in comparisons(bits).items():
        text = f"%$c = icmp {name} T %x, %y\n%r = zext {of('i1')} %$c to {of('i32')}"
        found.append((text, "i32", test))
    for other in {8, 16, 32, 64} - {bits}:
        for name, value in (("zext", int), ("sext", s)) if other > bits else (("trunc", int),):
            text = f"%r = {name} T %x to {of(f'i{other}')}"
            found.append((text, f"i{other}", lambda x, y, value=value: value(x)))
    to_float = f"T %x to {of('float')}"
    return [
        *found,
        (f"%r = uitofp {to_float}", "float", lambda x, y: float_bits(x)),
        (f"%r = sitofp {to_float}", "float", lambda x, y: float_bits(s(x))),
    ]


def comparisons(bits):
    orders = {"lt": int.__lt__, "le": int.__le__, "gt": int.__gt__, "ge": int.__ge__}
    return {
        "eq": int.__eq__,
        "ne": int.__ne__,
        **{f"u{name}": test for name, test in orders.items()},
        **{
            f"s{name}": lambda x, y, test=test: test(signed(x, bits), signed(y, bits))
            for name, test in orders.items()
        },
    }


def assert_computes(kernel, bits, pairs, rows, excluded, tier="primary", lanes=1):
    calls = {call for text, *_ in rows for call in re.findall(r"call (T @[^(]+\(.*\))", text)}
    full = f"i{bits}" if lanes == 1 else f"<{lanes} x i{bits}>"
    outside = "\n".join(
        "declare " + re.sub(r" %\w+| false", "", call).replace("T", full) for call in calls
    )
    inputs = np.array(pairs, f"u{bits // 8}").T
    operations = [row[:2] for row in rows]
    for found in computed(kernel, f"i{bits}", inputs, operations, excluded, tier, outside, lanes):
        for text, _, value in rows:
            mask = (1 << 8 * found[text].itemsize) - 1
            assert found[text].tolist() == [value(x, y) & mask for x, y in pairs], text


@pytest.mark.parametrize(
    ("bits", "lanes", "excluded"),
    [
        *((bits, 1, TYPES + STORAGE) for bits in (8, 16, 64)),
        *((bits, 4, TYPES) for bits in (8, 16)),
        (64, 2, ("shaderInt64",)),
        (8, 1, ("shaderInt8",)),
        (16, 1, ("shaderInt16",)),
    ],
)
def test_every_operation_is_exact(kernel, bits, lanes, excluded):
    tier = "raw" if STORAGE[0] in excluded else "primary"
    assert_computes(kernel, bits, operands(bits), table(bits, lanes), excluded, tier, lanes)


@pytest.mark.parametrize("first", ["zext", "sext"])
@pytest.mark.parametrize("second", ["zext", "sext"])
def test_extended_words_are_exact_though_they_are_narrowed(kernel, first, second):
    def long(word, how):
        return signed(word, 32) if how == "sext" else word

    start = f"%$a = {first} i32 %x to i64\n%$b = {second} i32 %y to i64\n"
    mask = 2**64 - 1
    rows = [
        ("%r = add i64 %$a, %$b", "i64", int.__add__),
        ("%r = sub i64 %$a, %$b", "i64", int.__sub__),
        ("%r = mul i64 %$a, %$b", "i64", int.__mul__),
        ("%r = xor i64 %$a, %$b", "i64", int.__xor__),
        ("%r = and i64 %$a, %$b", "i64", int.__and__),
        ("%r = lshr i64 %$a, 32", "i64", lambda a, b: (a & mask) >> 32),
        ("%r = sdiv i64 %$a, %$b", "i64", quotient),
        ("%r = srem i64 %$a, %$b", "i64", lambda a, b: a - b * quotient(a, b)),
        ("%r = udiv i64 %$a, %$b", "i64", lambda a, b: (a & mask) // (b & mask)),
        ("%r = urem i64 %$a, %$b", "i64", lambda a, b: (a & mask) % (b & mask)),
        ("%r = uitofp i64 %$a to float", "float", lambda a, b: float_bits(a & mask)),
        ("%r = sitofp i64 %$a to float", "float", lambda a, b: float_bits(a)),
        *(
            (
                f"%$c = icmp {name} i64 %$a, %$b\n%r = zext i1 %$c to i32",
                "i32",
                lambda a, b, test=test: test(a & mask, b & mask),
            )
            for name, test in comparisons(64).items()
        ),
    ]
    rows = [
        (start + text, type, lambda x, y, value=value: value(long(x, first), long(y, second)))
        for text, type, value in rows
    ]
    pairs = [(x, y) for x, y in [*operands(32), (2**31, 2**32 - 1)] if y]
    assert_computes(kernel, 32, pairs, rows, TYPES)


def test_floats_become_long_integers_exactly(kernel):
    sizes = [0, 0.75, 1.5, 2**31, 2**32, 2**32 - 256, 2**40 + 2**17, 2**62, 2**63, 2**64, 1e30]
    values = np.array([sign * size for size in sizes for sign in (1, -1)], "f4")
    limits = {"fptoui": (0, 2**64 - 1), "fptosi": (-(2**63), 2**63 - 1)}
    operations = [(f"%r = {name} float %x to i64", "i64") for name in limits]
    for found in computed(kernel, "float", (values, values), operations, TYPES):
        for (text, _), (least, most) in zip(operations, limits.values(), strict=True):
            assert found[text].tolist() == [min(max(int(x), least), most) % 2**64 for x in values]


@pytest.mark.parametrize("excluded", [TYPES, *([name] for name in TYPES)])
def test_a_bitcast_keeps_the_order_of_the_bytes(kernel, excluded):
    shapes = ["i64", "<4 x i16>", "<4 x half>", "<2 x float>", "<2 x i32>", "<8 x i8>"]
    small = ["i16", "half", "<2 x i8>"]
    rows = [
        (
            f"%$a = bitcast i64 %x to {first}\n%$b = bitcast {first} %$a to {second}\n"
            f"%r = bitcast {second} %$b to i64",
            "i64",
            lambda x, y: x,
        )
        for first in shapes
        for second in shapes
    ] + [
        (
            f"%$t = trunc i64 %x to i16\n%$a = bitcast i16 %$t to {first}\n"
            f"%$b = bitcast {first} %$a to <2 x i8>\n%r = extractelement <2 x i8> %$b, i32 1",
            "i8",
            lambda x, y: x >> 8,
        )
        for first in small
    ]
    assert_computes(kernel, 64, [(0x0123_3567_09AB_4DEF, 0)], rows, excluded)


INDEXED = """
%long = zext i32 %i to i64
%size = load i32, ptr addrspace(1) %b1
%width = zext i32 %size to i64
%row = udiv i64 %long, %width
%column = urem i64 %long, %width
%start = mul i64 %column, 1000
%index = add i64 %start, %row
br label %loop
loop:
%n = phi i64 [0, %entry], [%next, %loop]
%part = udiv i64 %n, 3
%at = add i64 %index, %part
%p = getelementptr i32, ptr addrspace(1) %b0, i64 %at
store i32 %i, ptr addrspace(1) %p
%next = add i64 %n, 1
%again = icmp ult i64 %next, %width
br i1 %again, label %loop, label %end
end:
ret void"""


def test_index_arithmetic_takes_single_words(kernel):
    listing = kernel(INDEXED).listing(excluded_features=["shaderInt64"])
    assert "OpUDiv" in listing
    assert listing.count("OpPhi") == 1
    assert not re.search("Carry|Borrow|Extended|OpTypeFloat", listing)


@pytest.mark.parametrize("test", ["icmp ult", "icmp slt", "icmp ne"])
def test_a_counter_that_passes_32_bits_keeps_its_high_word(kernel, test):
    body = f"""
%size = load i32, ptr addrspace(1) %b1
%width = zext i32 %size to i64
%stop = shl i64 %width, 31
br label %loop
loop:
%n = phi i64 [0, %entry], [%next, %loop]
%next = add i64 %n, 2147483648
%again = {test} i64 %next, %stop
br i1 %again, label %loop, label %end
end:
store i64 %n, ptr addrspace(1) %b0
ret void"""
    emitted = kernel(body).emit(excluded_features=["shaderInt64"])
    launch = Launch({0: np.zeros(2, "u8"), 1: np.array([6], "u4")}, threads=1, local_size=1)
    result = run_kernel(emitted.spirv, emitted.reflection, launch, device="cpu")
    assert result.buffers[0][0] == 5 << 31


def test_narrow_storage_serves_without_narrow_arithmetic(kernel):
    body = "%x = load i8, ptr addrspace(1) %b0\n%y = add i8 %x, 1\n"
    body += "store i8 %y, ptr addrspace(1) %b0\nstore half 1.0, ptr addrspace(1) %b1\nret void"
    wanted = {"Shader", "StorageBuffer8BitAccess", "StorageBuffer16BitAccess"}
    assert kernel(body).capabilities(excluded_features=TYPES) == wanted


def test_a_long_atomic_is_refused(kernel):
    shader = kernel("%old = atomicrmw add ptr addrspace(1) %b0, i64 1 monotonic\nret void")
    with pytest.raises(TierError, match="shaderInt64"):
        shader.emit(excluded_features=["shaderInt64"])


def test_no_id_of_a_high_word_is_another_constants():
    assert contract.high_word_id(0) > contract.lane_id(65535, 3)
