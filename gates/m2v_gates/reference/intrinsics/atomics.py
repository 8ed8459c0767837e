"""Atomics, fences and barriers. One thread runs at a time, so every memory order holds."""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.intrinsics.maths import extreme, fmin
from m2v_gates.reference.intrinsics.rules import CallSignature, Constants, rule
from m2v_gates.reference.intrinsics.simd import OPERATIONS, combine
from m2v_gates.reference.runtime.floats import TERMS, operand, outcome, total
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
from m2v_gates.reference.syntax import UnknownFormError, VectorShape

_PREFIX: Final = r"air\.atomic\.(?:global|local)\."
_LLVM_ONLY: Final = ("nand", "uinc_wrap", "udec_wrap", "usub_sat", "usub_cond")
_NAND, _INCREMENT, _DECREMENT, _SATURATE = range(4)


def _size(call: CallSignature, _: re.Match[str]) -> Constants:
    """The bytes of the value that an atomic operation works on."""
    type = call.operands[1] if call.result == "void" else call.result
    if type == "double":
        raise UnknownFormError("the reference has no doubles")
    return {"size": VectorShape.of(type).bits // 8}


def _operation(call: CallSignature, match: re.Match[str]) -> Constants:
    """How a read-modify-write combines its operands. A subtraction adds the negated value."""
    name = {"add": "sum", "sub": "sum"}.get(match[1], match[1])
    sign = -1 if match[1] == "sub" else 1
    return {**_size(call, match), "operation": OPERATIONS.index(name), "sign": sign}


def _llvm_operation(call: CallSignature, match: re.Match[str]) -> Constants:
    return {**_size(call, match), "operation": _LLVM_ONLY.index(match[1])}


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


@rule(_PREFIX + "swap_if_equal", raw=True, derive=_size)
@inline
def swap_if_equal(pointer: int, expected: int, value: int, size: int) -> int:
    """LLVM's `cmpxchg`. Returns the old value."""
    old = load(pointer, size)
    if old == expected:
        store(pointer, value, size, 0)
    interleave()
    return old


@rule(_PREFIX + r"(add|sub)\.b?f\d+", derive=_operation)
@inline
def add_float(pointer: int, value: float, sign: int, size: int, fmt: int) -> float:
    """Adds to a float, with the error of a sum whose order is not fixed."""
    TERMS[0] = operand(load(pointer, size), fmt)
    TERMS[1] = sign * value
    store(pointer, outcome(total(2, fmt), fmt, False), size, fmt)
    return TERMS[0]


@rule(_PREFIX + r"min\.b?f\d+", derive=_size, sign=1, keeps_nan=False)
@rule(_PREFIX + r"max\.b?f\d+", derive=_size, sign=-1, keeps_nan=False)
@rule(_PREFIX + "minimum", derive=_size, sign=1, keeps_nan=True)
@rule(_PREFIX + "maximum", derive=_size, sign=-1, keeps_nan=True)
@inline
def bound_float(
    pointer: int, value: float, sign: int, keeps_nan: bool, size: int, fmt: int
) -> float:
    """Lowers a float to `value`, or with a negative `sign` raises it."""
    old = operand(load(pointer, size), fmt)
    new = extreme(old, value, sign) if keeps_nan else sign * fmin(sign * old, sign * value, False)
    store(pointer, outcome(new, fmt, False), size, fmt)
    interleave()
    return old


@inline
def _is_below(x: int, y: int) -> bool:
    """Compares two unsigned numbers of up to 64 bits."""
    return x ^ 1 << 63 < y ^ 1 << 63


@rule(_PREFIX + f"({'|'.join(_LLVM_ONLY)})", derive=_llvm_operation)
@inline
def update_as_llvm(pointer: int, value: int, operation: int, size: int) -> int:
    """The integer operations of `atomicrmw` that Metal lacks."""
    old = load(pointer, size)
    new = old - value
    if operation == _NAND:
        new = old & value ^ -1
    elif operation == _INCREMENT:
        new = old + 1 if _is_below(old, value) else 0
    elif operation == _DECREMENT:
        new = value if old == 0 or _is_below(value, old) else old - 1
    elif _is_below(old, value):
        new = 0 if operation == _SATURATE else old
    store(pointer, new, size, 0)
    interleave()
    return old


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
