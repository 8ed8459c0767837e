"""Float arithmetic, and the functions that are exact or made of it."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.intrinsics.rules import rule
from m2v_gates.reference.runtime.floats import (
    F16,
    F32,
    TERMS,
    Choice,
    bits_of,
    chooses,
    decode,
    either_zero,
    finite,
    from_bits,
    least_normal,
    logb,
    outcome,
    rint,
    round_half_away,
    rounded,
    total,
    ulp,
    unspecified,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.native import inline
from m2v_gates.reference.runtime.state import STATE, Event

_HUGE: Final = 2.0**126
"""A fast division by more than this is unspecified: the divisor's reciprocal is a denormal."""
_PREDICATES: Final = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
"""Those of `fcmp`. From bit 0 on, a predicate's index says whether it accepts equal, greater, less
and unordered."""


def named(names: str) -> str:
    """The pattern for these functions in AIR, fast or precise, and among LLVM's intrinsics."""
    return rf"(?:air\.(?:fast_|precise_)?|llvm\.)(?:{names})"


@inline
def bounded(x: float, ulps: float, fmt: int) -> float:
    """`x` with an error bound of `ulps` for a float, and of 1 ulp for a half or a bfloat."""
    return within_ulps(x, ulps if fmt == F32 else 1.0, fmt)


@inline
def _fast_math_error(x: float, size: float, fmt: int, relaxed: bool) -> float:
    """`x`, with half an ulp of `size` as its error bound if it has to be rounded under fast math.

    Fast math may fuse and reassociate operations, which changes where the rounding happens.
    """
    return within(x, ulp(size, fmt) / 2) if relaxed and rounded(x, fmt) != x else x


@rule(r"op\.fadd")
@inline
def add(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return _fast_math_error(x + y, abs(x) + abs(y), fmt, relaxed)


@rule(r"op\.fsub")
@inline
def subtract(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return add(x, -y, fmt, relaxed)


@rule(r"op\.fmul")
@inline
def multiply(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return _fast_math_error(x * y, 2 * x * y, fmt, relaxed)


@rule(r"op\.fdiv|" + named("divide"))
@inline
def divide(x: float, y: float, fmt: int, relaxed: bool) -> float:
    if relaxed and _HUGE < abs(y) < math.inf:
        return unspecified(x / y)
    return bounded(x / y, 2.5, fmt) if relaxed else x / y


@rule(r"op\.fneg")
@inline
def negate(x: float) -> float:
    return -x


@rule(
    r"op\.fcmp\.(\w+)",
    compares=True,
    derive=lambda _, match: {"accepted": _PREDICATES.index(match[1])},
)
@inline
def compare(x: float, y: float, accepted: int, relaxed: bool) -> int:
    """`fcmp`. Fast math assumes that there is no NaN, so with one it may give either answer."""
    relation = 0 if x == y else 1 if x > y else 2 if x < y else 3
    if relaxed and relation == 3:
        return chooses(Choice.Sign, x)
    return accepted >> relation & 1


@rule(r"llvm\.is\.fpclass", raw=True)
@inline
def is_class(raw: int, classes: int, fmt: int) -> int:
    """`classes` has two bits for NaNs, and then one for each class from -infinity to +infinity."""
    x = decode(raw, fmt)
    if x != x:
        return classes & 3 != 0
    rank = 0 if x == 0 else 1 if abs(x) < least_normal(fmt) else 2 if finite(x) else 3
    return classes >> (5 - rank if bits_of(x) < 0 else 6 + rank) & 1


@rule(named("fma|fmuladd|mad"))
@inline
def multiply_add(x: float, y: float, z: float, fmt: int, relaxed: bool) -> float:
    """x * y + z, fused or not: a GPU may do either."""
    product = rounded(x * y, fmt)
    if product != x * y or (product != 0 and abs(product) < least_normal(fmt)):
        STATE.events |= Event.Rounding
        if chooses(Choice.Unfuse, product):
            is_denormal = fmt != F16 and abs(product) < least_normal(fmt)
            flush = is_denormal and chooses(Choice.Flush, product)
            return add(product * 0 if flush else product, z, fmt, relaxed)
    # Rounding to a double and then to the format could round twice. So find what the double sum
    # lost (Knuth's two-sum) and round it to odd, which keeps the second rounding right.
    result = x * y + z
    part = result - z
    rest = (x * y - part) + (z - (result - part))
    if finite(result) and rest != 0 and not bits_of(result) & 1:
        result = from_bits(bits_of(result) + (1 if (rest > 0) == (result > 0) else -1))
    return _fast_math_error(result, abs(product) + abs(z), fmt, relaxed)


@rule(named("fabs"))
@inline
def magnitude(x: float) -> float:
    return abs(x)


@rule(named("copysign"))
@inline
def copysign(x: float, y: float) -> float:
    return math.copysign(x, y)


@rule(named("floor"))
@inline
def floor(x: float) -> float:
    return math.floor(x)


@rule(named("ceil"))
@inline
def ceil(x: float) -> float:
    return math.ceil(x)


@rule(named("trunc"))
@inline
def trunc(x: float) -> float:
    return math.trunc(x)


@rule(named("rint|nearbyint|roundeven"))
@inline
def round_to_even(x: float) -> float:
    return rint(x)


@rule(named("round"))
@inline
def round_away(x: float) -> float:
    return round_half_away(x)


@rule(named("fract"))
@inline
def fract(x: float, fmt: int) -> float:
    if x != x or x == 0:
        return either_zero(x)
    return min(x - math.floor(x), 1 - ulp(0.5, fmt)) if finite(x) else unspecified(0.0)


@rule(named("sign"))
@inline
def sign_of(x: float) -> float:
    return 0.0 if x != x else x if x == 0 else math.copysign(1, x)


@rule(named("fmin|minnum"))
@inline
def fmin(x: float, y: float, relaxed: bool) -> float:
    if x != x or y != y:
        result = y if x != x else x
        return unspecified(result) if relaxed else result
    return either_zero(x) if x == y and bits_of(x) != bits_of(y) else min(x, y)


@rule(named("fmax|maxnum"))
@inline
def fmax(x: float, y: float, relaxed: bool) -> float:
    return -fmin(-x, -y, relaxed)


@rule(r"llvm\.minimum", sign=1)
@rule(r"llvm\.maximum", sign=-1)
@inline
def extreme(x: float, y: float, sign: int) -> float:
    """LLVM's minimum and maximum, which pass a NaN on."""
    return x + y if x != x or y != y else sign * fmin(sign * x, sign * y, False)


@rule(named("fmin3"))
@inline
def fmin3(x: float, y: float, z: float, relaxed: bool) -> float:
    return fmin(fmin(x, y, relaxed), z, relaxed)


@rule(named("fmax3"))
@inline
def fmax3(x: float, y: float, z: float, relaxed: bool) -> float:
    return fmax(fmax(x, y, relaxed), z, relaxed)


@rule(named("fmedian3"))
@inline
def fmedian3(x: float, y: float, z: float) -> float:
    result = either_zero(max(min(x, y), min(max(x, y), z)))
    return unspecified(result) if x != x or y != y or z != z else result


@rule(r"air\.(?:fast_)?clamp\.(?:v\d+)?b?f\d+")
@rule(named("saturate"), low=0.0, high=1.0)
@inline
def clamp(x: float, low: float, high: float, relaxed: bool) -> float:
    result = fmin(fmax(x, low, relaxed), high, relaxed)
    return unspecified(result) if low > high else result


@rule(named("fdim"))
@inline
def fdim(x: float, y: float) -> float:
    return 0.0 if x <= y else x - y


@rule(named("step"))
@inline
def step(edge: float, x: float) -> float:
    return 0.0 if x < edge else 1.0


@rule(named("smoothstep"))
@inline
def smoothstep(low: float, high: float, x: float, fmt: int) -> float:
    t = clamp(bounded((x - low) / (high - low), 4, fmt), 0.0, 1.0, True)
    result = within_ulps(t * t * (3 - 2 * t), 3, fmt)
    return result if low < high and finite(rounded(high - low, fmt)) else unspecified(result)


@rule(named("mix"))
@inline
def mix(x: float, y: float, a: float, fmt: int) -> float:
    TERMS[0] = x
    TERMS[1] = -x * a
    TERMS[2] = y * a
    result = total(3, fmt)
    return result if finite(rounded(abs(x) + abs(y) + a, fmt)) else unspecified(result)


@rule(named("signbit"), raw=True)
@inline
def signbit(raw: int, fmt: int) -> int:
    return raw >> (31 if fmt == F32 else 15) & 1


@rule(r"op\.frem|" + named("fmod"))
@inline
def fmod(x: float, y: float, fmt: int, relaxed: bool) -> float:
    if not relaxed:
        return math.fmod(x, y)
    return within(x - y * math.trunc(divide(x, y, fmt, True)), ulp(x, fmt))


@rule(named("ldexp"), signed=True)
@inline
def ldexp(x: float, exponent: int) -> float:
    return x * math.exp2(max(-400, min(400, exponent)))


@rule(named("ilogb"))
@inline
def ilogb(x: float) -> int:
    return int(logb(x)) if finite(x) and x != 0 else bits_of(unspecified(0.0)) >> 40


@rule(named("nextafter"), raw=True)
@inline
def nextafter(start: int, toward: int, bits: int, fmt: int) -> int:
    x = decode(start, fmt)
    y = decode(toward, fmt)
    if x != x or y != y or x == y:
        return start if x != x else toward
    result = start + (1 if (x < y) == (x > 0) else -1) if x != 0 else (y < 0) << bits - 1 | 1
    return outcome(decode(result, fmt), fmt, False)
