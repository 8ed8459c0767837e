"""Integer intrinsics and wide instructions, against Python's integers."""

import functools
import itertools
import operator
import random

import pytest

from devtools.accuracy.operations import Column, Operation, call, evaluate


def signed(x, width):
    return x - (x >> width - 1 << width)


def rows_of(width):
    """Three columns: edge values in every combination, then random ones of every length."""
    top, draw = 1 << width - 1, random.Random(width)
    edges = sorted({x % (2 * top) for x in (0, 1, 2, -1, -2, top, top - 1, top + 1, width)})
    rows = list(itertools.product(edges, repeat=3))
    while len(rows) < 1080:
        row = (draw.choice([1, -1]) * draw.getrandbits(draw.randint(1, width)) for _ in range(3))
        rows.append(tuple(x % (2 * top) for x in row))
    return list(zip(*rows, strict=True))


def check(cases, columns):
    """Each case is an operation and its value from a row, or None where it has none."""
    results = evaluate([operation for operation, _ in cases], columns)
    rows = list(zip(*(column.values for column in columns), strict=True))
    for (operation, expect), actual in zip(cases, results, strict=True):
        modulus = 1 << int(operation.type.rstrip(">").rpartition("i")[2])
        for row, found in zip(rows, actual, strict=True):
            expected = expect(*row)
            assert expected is None or found == expected % modulus, (operation.text, row)


def typed(width, lanes):
    return (f"i{width}",) * 2 if lanes == 1 else (f"<{lanes} x i{width}>", f"v{lanes}i{width}")


def by_sign(width, sign):
    low, high = (-(1 << width - 1), (1 << width - 1) - 1) if sign == "s" else (0, 2**width - 1)

    def saturate(x):
        return min(max(x, low), high)

    return {
        "air.abs.{}": lambda x: abs(x),
        "air.abs_diff.{}": lambda x, y: abs(x - y),
        "air.add_sat.{}": lambda x, y: saturate(x + y),
        "air.sub_sat.{}": lambda x, y: saturate(x - y),
        "air.mad_sat.{}": lambda x, y, z: saturate(x * y + z),
        "air.hadd.{}": lambda x, y: x + y >> 1,
        "air.rhadd.{}": lambda x, y: x + y + 1 >> 1,
        "air.min.{}": lambda x, y: min(x, y),
        "air.max.{}": lambda x, y: max(x, y),
        "air.min3.{}": lambda x, y, z: min(x, y, z),
        "air.max3.{}": lambda x, y, z: max(x, y, z),
        "air.median3.{}": lambda x, y, z: sorted([x, y, z])[1],
        "air.clamp.{}": lambda x, y, z: min(max(x, y), z),
        "air.mul_hi.{}": lambda x, y: x * y >> width,
        "air.mad_hi.{}": lambda x, y, z: (x * y >> width) + z,
        "air.mul24.{}": lambda x, y: x * y,
        "air.mad24.{}": lambda x, y, z: x * y + z,
        "llvm.{}min": lambda x, y: min(x, y),
        "llvm.{}max": lambda x, y: max(x, y),
        "llvm.{}add.sat": lambda x, y: saturate(x + y),
        "llvm.{}sub.sat": lambda x, y: saturate(x - y),
        "llvm.{}shl.sat": lambda x, y: saturate(x << y) if 0 <= y < width else None,
    }, saturate


FORMS = [(1, 1), (5, 1), (8, 1), (16, 3), (24, 1), (32, 1), (32, 8), (33, 1), (64, 1), (64, 2)]


@pytest.mark.parametrize("sign", "su")
@pytest.mark.parametrize(("width", "lanes"), FORMS)
def test_functions_with_a_sign(width, lanes, sign):
    (type, suffix), (flag, _), (order, _) = (typed(w, lanes) for w in (width, 1, 64))
    functions, saturate = by_sign(width, sign)

    def reading(function):
        count = function.__code__.co_argcount
        return lambda *row: function(*(signed(x, width) if sign == "s" else x for x in row[:count]))

    cases = [
        (call(type, f"{name.format(sign)}.{suffix}", *[type] * f.__code__.co_argcount), reading(f))
        for name, f in functions.items()
    ]
    cases.append(
        (call(order, f"llvm.{sign}cmp", type, type), reading(lambda x, y: (x > y) - (x < y)))
    )
    for name in ("add", "sub", "mul") if lanes <= 4 else ():
        pair, exact = f"{{{type}, {flag}}}", getattr(operator, name)
        _, text, declaration = call(pair, f"llvm.{sign}{name}.with.overflow.{suffix}", type, type)
        text = text.replace("%r", "%_pair") + f"\n%r = extractvalue {pair} %_pair, "
        value = reading(lambda x, y, *, exact=exact: exact(x, y))
        cases.append((Operation(type, text + "0", declaration), value))
        cases.append(
            (
                Operation(flag, text + "1", declaration),
                lambda *row, v=value: saturate(v(*row)) != v(*row),
            )
        )
    check(cases, [Column(type, values) for values in rows_of(width)])


@pytest.mark.parametrize(("width", "lanes"), FORMS)
def test_bit_functions(width, lanes):
    type, suffix = typed(width, lanes)

    def case(names, expect, *arguments):
        return [(call(type, f"{name}.{suffix}", *arguments), expect) for name in names.split()]

    cases = [
        *case("air.clz llvm.ctlz", lambda x, *_: width - x.bit_length(), type, "i1=false"),
        *case(
            "air.ctz llvm.cttz",
            lambda x, *_: (x & -x).bit_length() - 1 if x else width,
            type,
            "i1=false",
        ),
        *case("air.popcount llvm.ctpop", lambda x, *_: x.bit_count(), type),
        *case(
            "air.reverse_bits llvm.bitreverse", lambda x, *_: int(f"{x:0{width}b}"[::-1], 2), type
        ),
        *case("llvm.abs", lambda x, *_: abs(signed(x, width)), type, "i1=false"),
        *case("air.rotate", lambda x, n, _: (x << width | x) << n % width >> width, type, type),
        *case("llvm.fshl", lambda x, y, n: (x << width | y) << n % width >> width, *[type] * 3),
        *case("llvm.fshr", lambda x, y, n: (x << width | y) >> n % width, *[type] * 3),
    ]
    if width % 16 == 0:
        cases += case(
            "llvm.bswap", lambda x, *_: int.from_bytes(x.to_bytes(width // 8), "little"), type
        )
    check(cases, [Column(type, values) for values in rows_of(width)])


@pytest.mark.parametrize("width", [8, 16, 32, 64])
def test_bit_fields(width):
    type, draw = f"i{width}", random.Random(0)
    fields = [(offset, count) for offset in range(width + 1) for count in range(width + 1 - offset)]
    columns = [Column(type, [draw.getrandbits(width) for _ in fields]) for _ in range(2)]
    columns += [Column("i32", values) for values in zip(*fields, strict=True)]

    def field(x, _, offset, count):
        return x >> offset & 2**count - 1

    def extract(sign):
        return call(type, f"air.extract_bits.{sign}.{type}", type, "i32=%a2", "i32=%a3")

    cases = [
        (extract("u"), field),
        (extract("s"), lambda *row: row[3] and signed(field(*row), row[3])),
        (
            call(type, f"air.insert_bits.s.{type}", type, type, "i32", "i32"),
            lambda x, y, offset, count: x + (y % 2**count - field(x, y, offset, count) << offset),
        ),
    ]
    check(cases, columns)


def test_a_vectors_bit_field_has_one_offset():
    extract = call("<2 x i64>", "air.extract_bits.u.v2i64", "<2 x i64>", "i32=30", "i32=9")
    check([(extract, lambda x: x >> 30 & 511)], [Column("<2 x i64>", rows_of(64)[2])])


@pytest.mark.parametrize(("width", "lanes"), [(1, 3), (1, 8), (8, 4), (32, 6), (64, 2)])
def test_reductions(width, lanes):
    (type, suffix), values = typed(width, lanes), rows_of(width)[2]
    combine = {
        name: getattr(operator, f"__{name}__") for name in ("add", "mul", "and", "or", "xor")
    }
    combine |= {"umin": min, "umax": max}
    for name, choose in (("smin", min), ("smax", max)):
        combine[name] = functools.partial(choose, key=lambda x: signed(x, width))
    cases = {f"llvm.vector.reduce.{name}": function for name, function in combine.items()}
    if width == 1:
        cases |= {"air.all": min, "air.any": max}
    operations = [call(f"i{width}", f"{name}.{suffix}", type) for name in cases]
    rows = [values[at : at + lanes] for at in range(0, len(values), lanes)]
    for name, actual in zip(cases, evaluate(operations, [Column(type, values)]), strict=True):
        assert list(actual) == [functools.reduce(cases[name], row) % 2**width for row in rows], name


def quotient(x, y):
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)


@pytest.mark.parametrize("width", [65, 96, 128, 200])
def test_wide_instructions(width):
    type = f"i{width}"

    def s(x):
        return signed(x, width)

    binary = {
        **{
            name: getattr(operator, f"__{name}__")
            for name in ("add", "sub", "mul", "and", "or", "xor")
        },
        "udiv": lambda x, y: x // y if y else None,
        "urem": lambda x, y: x % y if y else None,
        "sdiv": lambda x, y: quotient(s(x), s(y)) if y else None,
        "srem": lambda x, y: s(x) - s(y) * quotient(s(x), s(y)) if y else None,
    }
    cases = [
        (Operation(type, f"%r = {name} {type} %a0, %a1"), lambda x, y, _, f=f: f(x, y))
        for name, f in binary.items()
    ]
    for name, f in {
        "shl": operator.lshift,
        "lshr": operator.rshift,
        "ashr": lambda x, n: s(x) >> n,
    }.items():
        for count in ("%a2", 0, 1, 32, 47, width - 1):
            shift = Operation(type, f"%r = {name} {type} %a0, {count}")
            cases.append((shift, lambda x, _, n, f=f, c=count: f(x, n if c == "%a2" else c)))
    for name in ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"):
        f, read = getattr(operator, name[-2:]), s if name[0] == "s" else int
        compare = Operation("i1", f"%r = icmp {name} {type} %a0, %a1")
        cases.append((compare, lambda x, y, _, f=f, read=read: f(read(x), read(y))))
    for narrow in (1, 7, 32, 33, 64):
        cut = f"%_cut = trunc {type} %a0 to i{narrow}\n"
        cases.append(
            (
                Operation(type, cut + f"%r = zext i{narrow} %_cut to {type}"),
                lambda x, *_, n=narrow: x % 2**n,
            )
        )
        cases.append(
            (
                Operation(type, cut + f"%r = sext i{narrow} %_cut to {type}"),
                lambda x, *_, n=narrow: signed(x % 2**n, n),
            )
        )
    cases.append((Operation("i250", f"%r = sext {type} %a0 to i250"), lambda x, *_: s(x)))
    x, y, counts = rows_of(width)
    check(cases, [Column(type, x), Column(type, y), Column(type, [n % width for n in counts])])
