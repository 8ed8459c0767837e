"""Writes integer operations of any width, each of which is defined for all operands."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Final

from m2v_gates.generator.writer import I32, IntType, IntValue, Writer

WIDTHS: Final = (8, 16, 32, 64)
PREDICATES: Final = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")


def random_type(rng: Random) -> IntType:
    draw = rng.random()
    if draw < 0.25:
        return IntType(rng.choice(WIDTHS), rng.choice((2, 3, 3, 4)))
    return IntType(rng.randint(2, 63) if draw < 0.5 else rng.choice(WIDTHS))


def compute(w: Writer) -> None:
    """Writes one random operation, and folds its result into the digest."""
    type = random_type(w.rng)
    w.observe(w.rng.choice(_OPERATIONS)(w, w.operand(type), w.operand(type)))


def _wrapping(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    return w.binary(w.rng.choice(("add", "sub", "mul", "and", "or", "xor")), x, y)


def _shift(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    bits = x.type.bits
    amount = w.binary("urem", y, bits) if w.rng.random() < 0.5 else w.rng.randrange(bits)
    return w.binary(w.rng.choice(("shl", "lshr", "ashr")), x, amount)


def _divide(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    # With bit 1 set and bit 0 clear the divisor is neither 0 nor -1, so the result is defined.
    divisor = w.binary("or", w.binary("and", y, -2), 2)
    return w.binary(w.rng.choice(("udiv", "sdiv", "urem", "srem")), x, divisor)


def _compare_and_select(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    test = w.value(IntType(1, x.type.lanes), f"icmp {w.rng.choice(PREDICATES)} {x}, {y.name}")
    return w.value(x.type, f"select {test}, {x}, {w.operand(x.type)}")


def _min_or_max(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    name = w.rng.choice(("smin", "smax", "umin", "umax"))
    return IntValue(x.type, w.call(x.type, f"llvm.{name}.{x.type.suffix}", x, y))


def _rearrange(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    bits, lanes = x.type
    if lanes == 1:
        return w.value(x.type, f"freeze {x}")
    if w.rng.random() < 0.5:
        lane = w.value(IntType(bits), f"extractelement {y}, {w.below(lanes)}")
        return w.value(x.type, f"insertelement {x}, {lane}, {w.below(lanes)}")
    width = w.rng.randint(2, 4)
    mask = ", ".join(f"{I32} {w.rng.randrange(2 * lanes)}" for _ in range(width))
    return w.value(IntType(bits, width), f"shufflevector {x}, {y}, <{width} x i32> <{mask}>")


def _reinterpret(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    total = x.type.bits * x.type.lanes
    others = [IntType(n, total // n) for n in WIDTHS if total % n == 0 and total // n <= 8]
    other = w.rng.choice(others or [x.type])
    return w.value(other, f"bitcast {x} to {other}")


def _aggregate(w: Writer, x: IntValue, y: IntValue) -> IntValue:
    pair = f"{{ {x.type}, [2 x {y.type}] }}"
    first = w.let(f"insertvalue {pair} zeroinitializer, {x}, 0")
    both = w.let(f"insertvalue {pair} {first}, {y}, 1, 1")
    chosen = w.let(f"select {w.condition()}, {pair} {both}, {pair} {first}")
    return w.binary("xor", x, w.value(y.type, f"extractvalue {pair} {chosen}, 1, 1"))


_OPERATIONS: Final[tuple[Callable[[Writer, IntValue, IntValue], IntValue], ...]] = (
    *(
        _wrapping,
        _wrapping,
        _shift,
        _divide,
        _compare_and_select,
        _min_or_max,
        _rearrange,
        _reinterpret,
        _aggregate,
    ),
)
