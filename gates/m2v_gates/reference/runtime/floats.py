"""Float formats, and the freedom that Metal leaves in computing with them.

Operations work on doubles, which hold every operand exactly, and round once. A parameter `fmt` is
one of `F16`, `BF16` and `F32`.

Where Metal allows an error or a choice, the first run gives the nearest result. A *perturbed* run,
which has a `STATE.direction`, picks another from its seed. The pick is a function of the value, so
threads that compute the same thing still agree.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import STATE, Event, scramble
from m2v_gates.reference.runtime.taint import TAINT, TAINTED, TAINTED_BITS, run_taints

F16: Final = 1
BF16: Final = 2
F32: Final = 3
FORMATS: Final = {"half": F16, "bfloat": BF16, "float": F32}
ELEMENTS: Final = {F16: "f16", BF16: "bf16", F32: "f32"}

_LEAST_HALF: Final = 2.0**-14
_LEAST_SINGLE: Final = 2.0**-126
_HALF_QUANTUM: Final = 2.0**-24
_ROUNDER: Final = 1.5 * 2.0**52
"""Adding and then subtracting this rounds a double to a whole number, to nearest even."""
_EXPONENT: Final = 0x7FF << 52
_HALF_BIAS: Final = (1023 - 15) << 10
"""The difference between a double's exponent bias and a half's, in a half's exponent field."""

SMALL_ERROR_SEEDS: Final = 68
"""From this seed on, an error is less than its bound. That finds a peak which larger ones pass."""

MAX_TERMS: Final = 1 << 16
TERMS: Final = NativeArray[float]("f8", MAX_TERMS)
"""The numbers that `total` adds up."""


class Choice(IntEnum):
    """Something that a GPU may or may not do."""

    Flush = 0
    """Flush a denormal to zero."""
    Unfuse = 1
    """Round the product of a multiply-add."""
    Sign = 2
    """Give a zero or a NaN the other sign."""
    FlushCompared = 3
    """Take a denormal for zero in a comparison, whether or not arithmetic does."""


bits_of: Callable[[float], int] = primitive("bits", "float -> int", "%r = bitcast double %a to i64")
from_bits: Callable[[int], float] = primitive(
    "from_bits", "int -> float", "%r = bitcast i64 %a to double"
)
rint: Callable[[float], float] = primitive("rint", "float -> float")
round_half_away: Callable[[float], float] = primitive("round", "float -> float")
logb: Callable[[float], float] = primitive("logb", "float -> float")
_single_bits: Callable[[float], int] = primitive(
    "single_bits",
    "float -> int",
    "%f = fptrunc double %a to float",
    "%i = bitcast float %f to i32",
    "%r = zext i32 %i to i64",
)
_from_single: Callable[[int], float] = primitive(
    "from_single",
    "int -> float",
    "%i = trunc i64 %a to i32",
    "%f = bitcast i32 %i to float",
    "%r = fpext float %f to double",
)


@inline
def finite(x: float) -> bool:
    return abs(x) < math.inf


@inline
def least_normal(fmt: int) -> float:
    return _LEAST_HALF if fmt == F16 else _LEAST_SINGLE


@inline
def ulp(x: float, fmt: int) -> float:
    """The spacing of a format's numbers around `x`."""
    power = from_bits(bits_of(max(abs(x), least_normal(fmt))) & _EXPONENT)
    return power / (1 << (10 if fmt == F16 else 7 if fmt == BF16 else 23))


@inline
def _to_multiple(x: float, quantum: float) -> float:
    return (x + quantum * _ROUNDER) - quantum * _ROUNDER


@inline
def rounded(x: float, fmt: int) -> float:
    """`x` rounded to a format, to nearest even."""
    if fmt != F32 and abs(x) < 1e200:
        x = math.copysign(_to_multiple(x, ulp(x, fmt)), x)
    if fmt == F16:
        return x * math.inf if abs(x) > 65504 else x
    return _from_single(_single_bits(x))


@inline
def _hash_of(x: float) -> int:
    """Random bits that depend only on a value and the run's seed."""
    return scramble(bits_of(x) + STATE.seed * 0x9E3779B97F4A7C15)


@native
def chooses(choice: int, x: float) -> bool:
    """Whether this run takes a `Choice` for the value `x`. Only a perturbed run takes any.

    With seeds 0 and 1 the answer is the same for every value. With other seeds it depends on `x`.
    """
    STATE.events |= Event.Choice
    flip = STATE.seed & choice if STATE.seed < 2 else _hash_of(x) >> choice
    return STATE.direction != 0 and (STATE.direction > 0) != flip & 1


@native
def within(x: float, error: float) -> float:
    """`x` with an absolute error bound: a perturbed run moves it by once to twice `error`."""
    STATE.events |= Event.Rounding
    if STATE.direction == 0 or not finite(x) or not finite(error):
        return x
    if STATE.seed == 0:
        return x + STATE.direction * math.copysign(2 * error, x)
    draw = _hash_of(x)
    size = (STATE.seed < SMALL_ERROR_SEEDS) + (draw & 255) / 255
    return x + STATE.direction * math.copysign(error * size, draw)


@inline
def within_ulps(x: float, count: float, fmt: int) -> float:
    """`x` with an error bound of `count` ulps. The error never changes the sign, or moves zero."""
    return within(x, min(count * ulp(x, fmt), abs(x) / 2)) if x != 0 else x


@native
def unspecified(x: float) -> float:
    """A result that Metal leaves open: `x` in the first run, and far from it in perturbed ones.

    So whatever depends on it is unstable, and is not compared. `taint` has the rules.
    """
    STATE.events |= Event.Choice
    if STATE.direction == 0:
        return x
    return TAINTED if run_taints() else STATE.direction * (_hash_of(x) & 1023) / 7


@inline
def is_tainted(x: float) -> bool:
    return bits_of(abs(x)) == TAINTED_BITS


@inline
def tainted_bits(fmt: int) -> int:
    """`TAINTED` in a format."""
    return 0x7EA8 if fmt == F16 else 0x7FD5 if fmt == BF16 else 0x7FD5 << 16


@inline
def either_zero(x: float) -> float:
    """`x`, except that a zero may have either sign."""
    return -x if x == 0 and chooses(Choice.Sign, x) else x


@inline
def _flush(x: float, fmt: int, choice: int) -> float:
    """`x`, except that a denormal may be flushed to zero. Apple's GPUs keep those of a half."""
    if fmt != F16 and abs(x) < _LEAST_SINGLE and x != 0 and chooses(choice, x):
        return x * 0
    return x


@inline
def decode(bits: int, fmt: int) -> float:
    """The value of a float's bits."""
    if fmt != F16:
        return _from_single(bits << 16 if fmt == BF16 else bits)
    size = bits & 0x7FFF
    x = from_bits(size + _HALF_BIAS << 42)
    if size < 0x400:
        x = size * _HALF_QUANTUM
    elif size >= 0x7C00:
        x = math.inf if size == 0x7C00 else math.nan
    return from_bits(bits_of(x) | bits >> 15 << 63)


@inline
def encode(x: float, fmt: int) -> int:
    """The bits of a value that the format holds exactly."""
    if fmt != F16:
        return _single_bits(x) >> 16 if fmt == BF16 else _single_bits(x)
    size = (bits_of(abs(x)) >> 42) - _HALF_BIAS
    if abs(x) < _LEAST_HALF:
        size = int(abs(x) / _HALF_QUANTUM)
    elif not finite(x):
        size = 0x7E00 if x != x else 0x7C00
    return bits_of(x) >> 48 & 0x8000 | size


@inline
def _read(bits: int, fmt: int, flush: int) -> float:
    if bits == tainted_bits(fmt) and STATE.direction != 0:
        TAINT.operand = 1
        return TAINTED
    return _flush(decode(bits, fmt), fmt, flush)


@inline
def operand(bits: int, fmt: int) -> float:
    """The value of a float's bits as an operation sees it, which may flush a denormal."""
    return _read(bits, fmt, Choice.Flush)


@inline
def compared(bits: int, fmt: int) -> float:
    """As `operand`, for a comparison."""
    return _read(bits, fmt, Choice.FlushCompared)


@inline
def outcome(x: float, fmt: int, relaxed: bool) -> int:
    """Rounds an operation's result to a format, and returns its bits. A denormal may be flushed.

    `relaxed` is fast math, which promises nothing of NaN or of the sign of zero.
    """
    if x != x:
        if not is_tainted(x):
            x = from_bits(bits_of(math.nan) | chooses(Choice.Sign, 0) << 63)
            x = unspecified(x) if relaxed else x
        if is_tainted(x):
            return tainted_bits(fmt)
    x = _flush(rounded(x, fmt), fmt, Choice.Flush)
    return encode(either_zero(x) if relaxed else x, fmt)


@inline
def total(count: int, fmt: int) -> float:
    """The sum of the first `count` of `TERMS`, which a GPU may add in any order and round at any
    step.

    It is exact if every term is a multiple of the ulp of the sum of magnitudes, since no order then
    rounds. It is unspecified if some order may overflow.
    """
    result = -0.0
    size = 0.0
    for index in range(count):
        result += TERMS[index]
        size += abs(TERMS[index])
    if not finite(rounded(size, fmt)):
        size = 0.0
        for index in range(count):
            size += abs(TERMS[index]) if finite(TERMS[index]) else 0.0
        return result if finite(rounded(size, fmt)) else unspecified(result)
    quantum = ulp(size, fmt)
    for index in range(count):
        if _to_multiple(TERMS[index], quantum) != TERMS[index]:
            error = quantum * math.sqrt(count) / 2
            if fmt != F16 and size < 1024 * _LEAST_SINGLE and chooses(Choice.Flush, result):
                error += min(size, _LEAST_SINGLE)
            return within(result, error)
    # Whether negative zeros add up to one depends on where the sum starts.
    return either_zero(0.0) if bits_of(result) == 1 << 63 and count else result + 0.0
