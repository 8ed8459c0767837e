"""Each operation's set of results, and of operands, has every value that brute force finds."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

from metal2vulkan.analysis.evaluate import evaluate
from metal2vulkan.analysis.ranges import floats, integers
from metal2vulkan.analysis.ranges.operations import operand_values
from metal2vulkan.analysis.ranges.sets import Outcome, of_spans
from metal2vulkan.analysis.ranges.terms import Operation, ValueTerm, unknown
from metal2vulkan.ir import types
from metal2vulkan.ir.ops import FloatOp, IntBinary, IntOp
from metal2vulkan.ir.values import Const, signed

WIDTH = 5
I5 = types.integer(WIDTH)
NUMPY = {types.HALF: np.float16, types.FLOAT: np.float32, types.DOUBLE: np.float64}


def small_sets(count):
    generator = random.Random(count)
    while count:
        starts = generator.sample(range(32), generator.choice((1, 1, 2, 3)))
        spans = [(start, start + generator.choice((0, 0, 1, 3, 9, 31))) for start in starts]
        mask, bits = generator.choice((0, 0, 1, 3, 4, 18)), generator.randrange(32)
        values = of_spans(WIDTH, spans, mask, bits)
        meant = {n % 32 for low, high in spans for n in range(low, high + 1)}
        assert set(values.members()) == {n for n in meant if not (n ^ bits) & mask}
        if list(values.members()):
            count -= 1
            yield values


PAIRS = list(itertools.pairwise(small_sets(150)))


@pytest.mark.parametrize("op", IntOp)
def test_integer_operations(op):
    table = {
        (x, y): evaluate(IntBinary(op, Const(I5, x), Const(I5, y)))
        for x, y in itertools.product(range(32), repeat=2)
    }
    term = ValueTerm(Operation.Integer, I5, (unknown(I5), unknown(I5)), op)
    for (a, b), wanted in zip(PAIRS, small_sets(len(PAIRS)), strict=True):
        results = set(integers.binary(op, a, b).members())
        before = list(operand_values(term, wanted, [a, b]))
        for pair in itertools.product(a.members(), b.members()):
            if table[pair] is None:
                assert len(results) == 32
                continue
            assert table[pair].value in results, (a, b, pair)
            if wanted.has(table[pair].value):
                assert all(values.has(pair[term.args.index(arg)]) for arg, values in before)


@pytest.mark.parametrize("is_signed", [False, True])
def test_integer_comparisons_and_conversions(is_signed):
    order, number = integers.integer_order(WIDTH, is_signed), lambda n: signed(n, 6 - is_signed)
    for a, b in PAIRS:
        assert set(a.union(b).members()) >= {*a.members(), *b.members()}
        assert set(a.intersection(b).members()) == {*a.members()} & {*b.members()}
        pairs = itertools.product(a.members(), b.members())
        for x, outcome in {(x, outcome_of(number(x), number(y))) for x, y in pairs}:
            assert outcome in order.outcomes(a, b) and order.relating(a, outcome, b).has(x)
        for x, width in itertools.product(a.members(), (2, 9)):
            assert integers.resize(a, width, is_signed).has(number(x) % 2**width)
            assert integers.absolute(a).has(abs(signed(x, WIDTH)))


def outcome_of(x, y):
    outcomes = {Outcome.Less: x < y, Outcome.Equal: x == y, Outcome.Greater: x > y}
    return next((outcome for outcome, holds in outcomes.items() if holds), Outcome.Unordered)


def bits(x):
    return int(x.view(f"u{x.itemsize}"))


def float_sets(type, count):
    """Sets around the numbers where something changes, each with its ends and another member."""
    kind, generator = NUMPY[type], random.Random(type.bits)
    limits = np.finfo(kind)
    edges = [0, limits.tiny, limits.eps, 0.5, 1, 3, 12, 200, limits.max, np.inf, np.nan]
    for _ in range(count):
        middle = bits(kind(generator.choice(edges) * generator.choice((1, -1))))
        below, above = (generator.choice((0, 0, 1, 2, 900, 1 << type.bits - 4)) for _ in "ab")
        low, high = middle - below, middle + above
        members = {n % 2**type.bits for n in (low, middle, high, generator.randint(low, high))}
        numbers = np.array(list(members), f"u{type.size}").view(kind)
        yield of_spans(type.bits, [(low, high)]), list(numbers)


def as_seen(x):
    """A float, and the zero that a device may take it for."""
    return [x, x * 0] if abs(x) < np.finfo(x.dtype).tiny else [x]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("type", NUMPY, ids=str)
def test_float_operations(type):
    order = floats.float_order(type)
    functions = {FloatOp.Add: np.add, FloatOp.Sub: np.subtract}
    functions |= {FloatOp.Mul: np.multiply, FloatOp.Div: np.divide}
    for (a, xs), (b, ys) in itertools.pairwise(float_sets(type, 200)):
        results = {op: floats.binary(op, order, a, b, False) for op in functions}
        for x, y in itertools.product(xs, ys):
            for seen in itertools.product(as_seen(x), as_seen(y)):
                outcome = outcome_of(*seen)
                assert outcome in order.outcomes(a, b) and order.relating(a, outcome, b).has(
                    bits(x)
                )
                for op, function in functions.items():
                    assert all(results[op].has(bits(r)) for r in as_seen(function(*seen))), (
                        op,
                        seen,
                    )


@pytest.mark.parametrize("type", NUMPY, ids=str)
def test_functions_of_one_float(type):
    order, half = floats.float_order(type), floats.float_order(types.HALF)
    for a, xs in float_sets(type, 200):
        for x, seen in [(each, seen) for each in xs for seen in as_seen(each)]:
            for function, ours in (np.negative, floats.negate), (np.abs, floats.absolute):
                result = bits(function(seen))
                assert ours(order, a).has(result)
                only = of_spans(type.bits, [(result, result)])
                assert floats.before_sign_change(order, only, function is np.abs).has(bits(x))
            assert floats.to_whole(order, a, math.floor, math.floor).has(bits(np.floor(seen)))
            assert floats.resize(order, half, a).has(bits(np.float16(seen)))
            whole = 0 if np.isnan(seen) else int(np.clip(seen, -128, 127))
            assert floats.to_integer(order, a, 8, True).has(whole % 256)


@pytest.mark.parametrize("type", [*NUMPY, types.BFLOAT], ids=str)
def test_an_integer_becomes_either_float_beside_it(type):
    order = floats.float_order(type)
    for n in 0, 1, 255, 257, 2049, 65503, 2**24 + 1, 2**53 + 1, 2**64 - 1:
        ranks = order.ranks(floats.from_integer(order, of_spans(64, [(n, n)]), False))
        low, high = order.number(ranks[0][0]), order.number(ranks[-1][1])
        assert Fraction(low) <= n <= high and ranks[-1][1] - ranks[0][0] <= 3
