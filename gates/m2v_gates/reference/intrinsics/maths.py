"""Float arithmetic and functions, with the error bounds of the Metal Shading Language."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Final

from m2v_gates.reference.intrinsics.rules import INTS, REALS, rule
from m2v_gates.reference.runtime.floats import (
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
    outcome,
    rounded,
    total,
    ulp,
    unspecified,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.memory import store_bits
from m2v_gates.reference.runtime.native import inline, native, primitive
from m2v_gates.reference.runtime.state import Event, S

_FAST_SINE_ERROR: Final = 2.0**-13
_FAST_LOG_ERROR: Final = 2.0**-21
_LOG2_10: Final = math.log2(10)
_HUGE: Final = 2.0**126
_PREDICATES: Final = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
)
"""The bits of an index accept: equal, greater, less, unordered."""

rint: Callable[[float], float] = primitive("rint", "float -> float")
_round: Callable[[float], float] = primitive("round", "float -> float")
_logb: Callable[[float], float] = primitive("logb", "float -> float")


def _named(names: str) -> str:
    return rf"(?:air\.(?:fast_|precise_)?|llvm\.)(?:{names})"


@inline
def _bounded(x: float, ulps: float, fmt: int) -> float:
    """The bounds given are for float. For half and bfloat they are all 1 ulp."""
    return within_ulps(x, ulps if fmt == F32 else 1.0, fmt)


@inline
def _loose(x: float, size: float, fmt: int, relaxed: bool) -> float:
    """Fast math may fuse and reassociate, which moves a result that had to be rounded."""
    return within(x, ulp(size, fmt) / 2) if relaxed and rounded(x, fmt) != x else x


@rule(r"op\.fadd")
@inline
def add(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return _loose(x + y, abs(x) + abs(y), fmt, relaxed)


@rule(r"op\.fsub")
@inline
def subtract(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return add(x, -y, fmt, relaxed)


@rule(r"op\.fmul")
@inline
def multiply(x: float, y: float, fmt: int, relaxed: bool) -> float:
    return _loose(x * y, 2 * x * y, fmt, relaxed)


@rule(r"op\.fdiv|" + _named("divide"))
@inline
def divide(x: float, y: float, fmt: int, relaxed: bool) -> float:
    if relaxed and _HUGE < abs(y) < math.inf:
        return unspecified(x / y)
    return _bounded(x / y, 2.5, fmt) if relaxed else x / y


@rule(r"op\.fneg")
@inline
def negate(x: float) -> float:
    return -x


@rule(r"op\.fcmp\.(\w+)", derive=lambda _, match: {"accepted": _PREDICATES.index(match[1])})
@inline
def compare(x: float, y: float, accepted: int, relaxed: bool) -> int:
    relation = 0 if x == y else 1 if x > y else 2 if x < y else 3
    if relaxed and relation == 3:
        return chooses(Choice.Sign, x)
    return accepted >> relation & 1


@rule(r"llvm\.is\.fpclass", raw=True)
@inline
def is_class(raw: int, classes: int, fmt: int) -> int:
    x = decode(raw, fmt)
    if x != x:
        return classes & 3 != 0
    rank = 0 if x == 0 else 1 if abs(x) < least_normal(fmt) else 2 if finite(x) else 3
    return classes >> (5 - rank if bits_of(x) < 0 else 6 + rank) & 1


@rule(_named("fma|fmuladd|mad"))
@inline
def multiply_add(x: float, y: float, z: float, fmt: int, relaxed: bool) -> float:
    product = rounded(x * y, fmt)
    if product != x * y or (product != 0 and abs(product) < least_normal(fmt)):
        S.events |= Event.Rounding
        if chooses(Choice.Unfuse, product):
            flush = abs(product) < least_normal(fmt) and chooses(Choice.Flush, product)
            return add(product * 0 if flush else product, z, fmt, relaxed)
    # Rounded to odd, the double rounds to the format as the exact sum would.
    result = x * y + z
    part = result - z
    rest = (x * y - part) + (z - (result - part))
    if finite(result) and rest != 0 and not bits_of(result) & 1:
        result = from_bits(bits_of(result) + (1 if (rest > 0) == (result > 0) else -1))
    return _loose(result, abs(product) + abs(z), fmt, relaxed)


@rule(_named("fabs"))
@inline
def magnitude(x: float) -> float:
    return abs(x)


@rule(_named("copysign"))
@inline
def copysign(x: float, y: float) -> float:
    return math.copysign(x, y)


@rule(_named("floor"))
@inline
def floor(x: float) -> float:
    return math.floor(x)


@rule(_named("ceil"))
@inline
def ceil(x: float) -> float:
    return math.ceil(x)


@rule(_named("trunc"))
@inline
def trunc(x: float) -> float:
    return math.trunc(x)


@rule(_named("rint|nearbyint|roundeven"))
@inline
def round_to_even(x: float) -> float:
    return rint(x)


@rule(_named("round"))
@inline
def round_away(x: float) -> float:
    return _round(x)


@rule(_named("fract"))
@inline
def fract(x: float, fmt: int) -> float:
    if x != x or x == 0:
        return either_zero(x)
    return min(x - math.floor(x), 1 - ulp(0.5, fmt)) if finite(x) else unspecified(0.0)


@rule(_named("sign"))
@inline
def sign(x: float) -> float:
    return 0.0 if x != x else x if x == 0 else math.copysign(1, x)


@rule(_named("fmin|minnum"))
@inline
def fmin(x: float, y: float, relaxed: bool) -> float:
    if x != x or y != y:
        result = y if x != x else x
        return unspecified(result) if relaxed else result
    return either_zero(x) if x == y and bits_of(x) != bits_of(y) else min(x, y)


@rule(_named("fmax|maxnum"))
@inline
def fmax(x: float, y: float, relaxed: bool) -> float:
    return -fmin(-x, -y, relaxed)


@rule(r"llvm\.minimum", side=1)
@rule(r"llvm\.maximum", side=-1)
@inline
def extreme(x: float, y: float, side: int) -> float:
    return x + y if x != x or y != y else side * fmin(side * x, side * y, False)


@rule(_named("fmin3"))
@inline
def fmin3(x: float, y: float, z: float, relaxed: bool) -> float:
    return fmin(fmin(x, y, relaxed), z, relaxed)


@rule(_named("fmax3"))
@inline
def fmax3(x: float, y: float, z: float, relaxed: bool) -> float:
    return fmax(fmax(x, y, relaxed), z, relaxed)


@rule(_named("fmedian3"))
@inline
def fmedian3(x: float, y: float, z: float) -> float:
    result = either_zero(max(min(x, y), min(max(x, y), z)))
    return unspecified(result) if x != x or y != y or z != z else result


@rule(r"air\.(?:fast_)?clamp\.(?:v\d+)?b?f\d+")
@rule(_named("saturate"), low=0.0, high=1.0)
@inline
def clamp(x: float, low: float, high: float, relaxed: bool) -> float:
    result = fmin(fmax(x, low, relaxed), high, relaxed)
    return unspecified(result) if low > high else result


@rule(_named("fdim"))
@inline
def fdim(x: float, y: float) -> float:
    return 0.0 if x <= y else x - y


@rule(_named("step"))
@inline
def step(edge: float, x: float) -> float:
    return 0.0 if x < edge else 1.0


@rule(_named("smoothstep"))
@inline
def smoothstep(low: float, high: float, x: float, fmt: int) -> float:
    t = clamp(_bounded((x - low) / (high - low), 4, fmt), 0.0, 1.0, True)
    result = within_ulps(t * t * (3 - 2 * t), 3, fmt)
    return result if low < high and finite(rounded(high - low, fmt)) else unspecified(result)


@rule(_named("mix"))
@inline
def mix(x: float, y: float, a: float, fmt: int) -> float:
    TERMS[0] = x
    TERMS[1] = -x * a
    TERMS[2] = y * a
    result = total(3, fmt)
    return result if finite(rounded(abs(x) + abs(y) + a, fmt)) else unspecified(result)


@rule(_named("dot"), flat=True)
@inline
def dot(lanes: int, fmt: int) -> None:
    for lane in range(lanes):
        TERMS[lane] = REALS[lane] * REALS[lanes + lane]
    REALS[0] = total(lanes, fmt)


@rule(r"op\.frem|" + _named("fmod"))
@inline
def fmod(x: float, y: float, fmt: int, relaxed: bool) -> float:
    if not relaxed:
        return math.fmod(x, y)
    return within(x - y * math.trunc(divide(x, y, fmt, True)), ulp(x, fmt))


@rule(_named("ldexp"), signed=True)
@inline
def ldexp(x: float, exponent: int) -> float:
    return x * math.exp2(max(-400, min(400, exponent)))


@rule(_named("ilogb"))
@inline
def ilogb(x: float) -> int:
    return int(_logb(x)) if finite(x) and x != 0 else bits_of(unspecified(0.0)) >> 40


@inline
def _frexp(x: float, pointer: int) -> float:
    exponent = ilogb(x) + 1 if x != 0 else 0
    store_bits(pointer, 4, exponent, 0)
    return ldexp(x, -exponent)


@inline
def _store(pointer: int, x: float, fmt: int) -> None:
    store_bits(pointer, 4 if fmt == F32 else 2, outcome(x, fmt, False), 0)


@rule(_named("sincos"), flat=True, part=0)
@rule(_named("modf"), flat=True, part=1)
@rule(_named("frexp"), flat=True, part=2)
@inline
def two_results(part: int, lanes: int, fmt: int, fast: bool) -> None:
    """The second result goes through a pointer to a whole vector."""
    size = 4 if fmt == F32 else 2
    for lane in range(lanes):
        x = REALS[lane]
        if part == 0:
            _store(INTS[lanes] + lane * size, cos(x, fmt, fast), fmt)
            REALS[lane] = sin(x, fmt, fast)
        elif part == 1:
            _store(INTS[lanes] + lane * size, math.trunc(x), fmt)
            REALS[lane] = math.copysign(0.0 if abs(x) == math.inf else x - math.trunc(x), x)
        else:
            REALS[lane] = _frexp(x, INTS[lanes] + lane * 4)


@rule(_named("nextafter"), raw=True)
@inline
def nextafter(start: int, toward: int, bits: int, fmt: int) -> int:
    x = decode(start, fmt)
    y = decode(toward, fmt)
    if x != x or y != y or x == y:
        return start if x != x else toward
    result = start + (1 if (x < y) == (x > 0) else -1) if x != 0 else (y < 0) << bits - 1 | 1
    return outcome(decode(result, fmt), fmt, False)


@rule(_named("sqrt"))
@inline
def sqrt(x: float, fmt: int, fast: bool) -> float:
    return _bounded(math.sqrt(x), 3, fmt) if fast else math.sqrt(x)


@rule(_named("rsqrt"))
@inline
def rsqrt(x: float, fmt: int, fast: bool) -> float:
    return _bounded(1 / math.sqrt(x), 2 if fast else 1, fmt)


@rule(_named("exp"))
@native
def exp(x: float, fmt: int, fast: bool) -> float:
    return _bounded(math.exp(x), 3 + 2 * abs(x) if fast else 4.0, fmt)


@rule(_named("exp2"))
@native
def exp2(x: float, fmt: int, fast: bool) -> float:
    return _bounded(math.exp2(x), 3 + 2 * abs(x) if fast else 4.0, fmt)


@rule(_named("exp10"))
@inline
def exp10(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return exp2(within_ulps(x * _LOG2_10, 1, fmt), fmt, True)
    return _bounded(math.pow(10, x), 4, fmt)


@rule(_named("log"), scale=math.log(2), ulps=3.0, error=_FAST_LOG_ERROR)
@rule(_named("log2"), scale=1.0, ulps=2.0, error=_FAST_LOG_ERROR / 2)
@rule(_named("log10"), scale=math.log10(2), ulps=4.0, error=_FAST_LOG_ERROR / 4)
@native
def log(x: float, scale: float, ulps: float, error: float, fmt: int, fast: bool) -> float:
    result = math.log2(x) * scale
    if fast and x <= 0:
        return unspecified(result)
    if fast and 0.5 <= x <= 2:
        return within(result, max(error, ulp(result, fmt)))
    return _bounded(result, ulps if fast else 4.0, fmt)


@rule(_named("pow"), positive=False)
@rule(_named("powr"), positive=True)
@inline
def power(x: float, y: float, positive: bool, fmt: int, fast: bool) -> float:
    if fast and x == 0 and y > 0:
        return 0.0
    if fast:
        logarithm = log(x, 1.0, 2.0, _FAST_LOG_ERROR / 2, fmt, True)
        return exp2(within_ulps(y * logarithm, 0.5, fmt), fmt, True)
    if positive and not (0 < x < math.inf and finite(y)):
        return math.exp2(y * math.log2(x))
    return _bounded(math.pow(x, y), 16, fmt)


@inline
def _wave(result: float, angle: float, fmt: int, fast: bool) -> float:
    """Beyond pi, Metal says only that the fast error is larger. Here it grows with the angle."""
    if not fast:
        return _bounded(result, 4, fmt)
    error = max(_FAST_SINE_ERROR * max(1.0, abs(angle) / math.pi), ulp(result, fmt))
    return within(result, error) if error < 0.1 else unspecified(result)


@rule(_named("sin"))
@inline
def sin(x: float, fmt: int, fast: bool) -> float:
    return _wave(math.sin(x), x, fmt, fast)


@rule(_named("cos"))
@inline
def cos(x: float, fmt: int, fast: bool) -> float:
    return _wave(math.cos(x), x, fmt, fast)


@rule(_named("tan"))
@inline
def tan(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return _bounded(sin(x, fmt, True) / cos(x, fmt, True), 2, fmt)
    return _bounded(math.tan(x), 6, fmt)


@inline
def _sinpi(x: float) -> float:
    turn = math.remainder(x, 2)
    turn = math.copysign(1, turn) - turn if abs(turn) > 0.5 else turn
    return either_zero(math.sin(turn * math.pi))


@rule(_named("sinpi"))
@inline
def sinpi(x: float, fmt: int, fast: bool) -> float:
    return _wave(_sinpi(x), x * math.pi, fmt, fast)


@rule(_named("cospi"))
@inline
def cospi(x: float, fmt: int, fast: bool) -> float:
    return _wave(_sinpi(0.5 - abs(math.remainder(x, 2))), x * math.pi, fmt, fast)


@rule(_named("tanpi"))
@inline
def tanpi(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return tan(within_ulps(x * math.pi, 1, fmt), fmt, True)
    return _bounded(_sinpi(x) / _sinpi(0.5 - abs(math.remainder(x, 2))), 6, fmt)


@rule(_named("asin"))
@inline
def asin(x: float, fmt: int, fast: bool) -> float:
    return _bounded(math.asin(x), 5 if fast else 4, fmt)


@rule(_named("acos"))
@inline
def acos(x: float, fmt: int, fast: bool) -> float:
    return _bounded(math.acos(x), 5 if fast else 4, fmt)


@rule(_named("atan"))
@inline
def atan(x: float, fmt: int) -> float:
    return _bounded(math.atan(x), 5, fmt)


@rule(_named("atan2"))
@inline
def atan2(y: float, x: float, fmt: int, fast: bool) -> float:
    if fast and (x == 0 or y == 0 or not finite(x)):
        return unspecified(math.atan2(y, x))
    return _bounded(math.atan2(y, x), 8 if fast else 6, fmt)


@rule(_named("sinh"), side=-1)
@rule(_named("cosh"), side=1)
@inline
def hyperbolic(x: float, side: int, fmt: int, fast: bool) -> float:
    if fast:
        return _bounded((exp(x, fmt, True) + side * exp(-x, fmt, True)) / 2, 1, fmt)
    return _bounded(math.cosh(x) if side > 0 else math.sinh(x), 4, fmt)


@rule(_named("tanh"))
@inline
def tanh(x: float, fmt: int, fast: bool) -> float:
    if not fast:
        return _bounded(math.tanh(x), 5, fmt)
    t = rounded(exp(2 * x, fmt, True), fmt)
    return _bounded((t - 1) / (t + 1), 4, fmt)


@inline
def _fast_log(x: float, error: float, fmt: int) -> float:
    return log(within(x, error), math.log(2), 3.0, _FAST_LOG_ERROR, fmt, True)


@rule(_named("asinh"), side=1)
@rule(_named("acosh"), side=-1)
@inline
def area(x: float, side: int, fmt: int, fast: bool) -> float:
    if not fast:
        return _bounded(math.asinh(x) if side > 0 else math.acosh(x), 4, fmt)
    square = rounded(within_ulps(x * x, 1, fmt) + side, fmt)
    root = math.sqrt(square) if finite(square) else unspecified(square)
    return _fast_log(x + root, 4 * ulp(root, fmt), fmt)


@rule(_named("atanh"))
@inline
def atanh(x: float, fmt: int, fast: bool) -> float:
    ratio = (1 + x) / (1 - x)
    if fast:
        return _fast_log(ratio, 4 * ulp(ratio, fmt), fmt) / 2
    return _bounded(math.atanh(x), 5, fmt)
