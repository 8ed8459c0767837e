"""Atomics, fences and barriers. One thread runs at a time, so every memory order holds."""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.rules import CallSignature, Constants, rule
from m2v_gates.reference.intrinsics.simd import OPERATIONS, combine
from m2v_gates.reference.runtime.floats import F32, TERMS, operand, outcome, total
from m2v_gates.reference.runtime.memory import (
    ATOMIC,
    FORMAT_SHIFT,
    bits_at,
    read,
    read_atomically,
    store_bits,
)
from m2v_gates.reference.runtime.native import inline
from m2v_gates.reference.runtime.state import STATE, Event
from m2v_gates.reference.runtime.threads import barrier, exchange, interleave
from m2v_gates.reference.syntax import VectorShape

_PREFIX: Final = r"air\.atomic\.(?:global|local)\."


def _size(call: CallSignature, _: re.Match[str]) -> Constants:
    """The bytes of the value that an atomic operation works on."""
    type = call.operands[1] if call.result == "void" else call.result
    return {"size": VectorShape.of(type).bits // 8}


def _operation(call: CallSignature, match: re.Match[str]) -> Constants:
    """How a read-modify-write combines its operands. A subtraction adds the negated value."""
    name = {"add": "sum", "sub": "sum"}.get(match[1], match[1])
    sign = -1 if match[1] == "sub" else 1
    return {**_size(call, match), "operation": OPERATIONS.index(name), "sign": sign}


@rule(_PREFIX + "load", raw=True, derive=_size)
@inline
def load(pointer: int, size: int) -> int:
    return bits_at(read_atomically(pointer, size), size)


@rule(_PREFIX + "store", raw=True, derive=_size)
@inline
def store(pointer: int, value: int, size: int, fmt: int) -> None:
    STATE.events |= Event.Atomic
    store_bits(pointer, size, value, ATOMIC | fmt << FORMAT_SHIFT)


@rule(_PREFIX + "xchg", raw=True, derive=_size)
@inline
def swap(pointer: int, value: int, size: int, fmt: int) -> int:
    old = load(pointer, size)
    store(pointer, value, size, fmt)
    interleave()
    return old


@rule(_PREFIX + r"cmpxchg\.(?:weak|strong)", raw=True, derive=_size)
@inline
def compare_and_swap(pointer: int, expected: int, value: int, size: int, fmt: int) -> int:
    """Returns the old value, and also stores it through the pointer `expected`."""
    old = load(pointer, size)
    if old == bits_at(read(expected, size, size), size):
        store(pointer, value, size, fmt)
    store_bits(expected, size, old, 0)
    interleave()
    return old


@rule(_PREFIX + r"(add|sub)\.f32", derive=_operation)
@inline
def add_float(pointer: int, value: float, sign: int) -> float:
    """Adds to a float, with the error of a sum whose order is not fixed."""
    TERMS[0] = operand(load(pointer, 4), F32)
    TERMS[1] = sign * value
    store(pointer, outcome(total(2, F32), F32, False), 4, F32)
    return TERMS[0]


@rule(_PREFIX + "(add|sub|min|max|and|or|xor)", derive=_operation)
@inline
def update(pointer: int, value: int, operation: int, sign: int, size: int, signed: bool) -> int:
    """An integer read-modify-write, which returns the old value."""
    old = load(pointer, size)
    if signed:
        old = old << 64 - 8 * size >> 64 - 8 * size
    store(pointer, combine(operation, old, sign * value, signed), size, 0)
    interleave()
    return old


@rule(r"air\.atomic\.fence|air\.mem_barrier")
@inline
def fence() -> None:
    """Does nothing, since threads run one at a time."""


rule(r"air\.wg\.barrier", converges=True)(barrier)
rule(r"air\.simdgroup\.barrier|air\.wait_simdgroup_events", converges=True)(exchange)
