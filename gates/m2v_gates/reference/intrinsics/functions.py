"""Roots, exponentials and trigonometry, with the error bounds of the Metal Shading Language."""

from __future__ import annotations

import math
from typing import Final

from m2v_gates.reference.intrinsics.maths import bounded, ilogb, ldexp, named
from m2v_gates.reference.intrinsics.rules import INTS, REALS, rule
from m2v_gates.reference.runtime.floats import (
    F32,
    either_zero,
    finite,
    outcome,
    rounded,
    ulp,
    unspecified,
    within,
    within_ulps,
)
from m2v_gates.reference.runtime.memory import store_bits
from m2v_gates.reference.runtime.native import inline, native

_FAST_SINE_ERROR: Final = 2.0**-13
_FAST_LOG_ERROR: Final = 2.0**-21
_LOG2_10: Final = math.log2(10)
_SINCOS, _MODF, _FREXP = range(3)


@rule(named("sqrt"))
@inline
def sqrt(x: float, fmt: int, fast: bool) -> float:
    return bounded(math.sqrt(x), 3, fmt) if fast else math.sqrt(x)


@rule(named("rsqrt"))
@inline
def rsqrt(x: float, fmt: int, fast: bool) -> float:
    return bounded(1 / math.sqrt(x), 2 if fast else 1, fmt)


@rule(named("exp"))
@native
def exp(x: float, fmt: int, fast: bool) -> float:
    return bounded(math.exp(x), 3 + 2 * abs(x) if fast else 4.0, fmt)


@rule(named("exp2"))
@native
def exp2(x: float, fmt: int, fast: bool) -> float:
    return bounded(math.exp2(x), 3 + 2 * abs(x) if fast else 4.0, fmt)


@rule(named("exp10"))
@inline
def exp10(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return exp2(within_ulps(x * _LOG2_10, 1, fmt), fmt, True)
    return bounded(math.pow(10, x), 4, fmt)


@rule(named("log"), scale=math.log(2), ulps=3.0, error=_FAST_LOG_ERROR)
@rule(named("log2"), scale=1.0, ulps=2.0, error=_FAST_LOG_ERROR / 2)
@rule(named("log10"), scale=math.log10(2), ulps=4.0, error=_FAST_LOG_ERROR / 4)
@native
def log(x: float, scale: float, ulps: float, error: float, fmt: int, fast: bool) -> float:
    """A logarithm as `scale` times log2. The fast one has an absolute `error` near 1."""
    result = math.log2(x) * scale
    if fast and x <= 0:
        return unspecified(result)
    if fast and 0.5 <= x <= 2:
        return within(result, max(error, ulp(result, fmt)))
    return bounded(result, ulps if fast else 4.0, fmt)


@rule(named("pow"), positive=False)
@rule(named("powr"), positive=True)
@inline
def power(x: float, y: float, positive: bool, fmt: int, fast: bool) -> float:
    """`positive` is `powr`, which is defined by its formula and so only for x >= 0."""
    if fast and x == 0 and y > 0:
        return 0.0
    if fast:
        logarithm = log(x, 1.0, 2.0, _FAST_LOG_ERROR / 2, fmt, True)
        return exp2(within_ulps(y * logarithm, 0.5, fmt), fmt, True)
    if positive and not (0 < x < math.inf and finite(y)):
        return math.exp2(y * math.log2(x))
    return bounded(math.pow(x, y), 16, fmt)


@inline
def _sine_error(result: float, angle: float, fmt: int, fast: bool) -> float:
    """A sine or a cosine, with its error bound.

    Beyond pi, Metal says only that the fast error is larger. Here it grows with the angle.
    """
    if not fast:
        return bounded(result, 4, fmt)
    error = max(_FAST_SINE_ERROR * max(1.0, abs(angle) / math.pi), ulp(result, fmt))
    return within(result, error) if error < 0.1 else unspecified(result)


@rule(named("sin"))
@inline
def sin(x: float, fmt: int, fast: bool) -> float:
    return _sine_error(math.sin(x), x, fmt, fast)


@rule(named("cos"))
@inline
def cos(x: float, fmt: int, fast: bool) -> float:
    return _sine_error(math.cos(x), x, fmt, fast)


@rule(named("tan"))
@inline
def tan(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return bounded(sin(x, fmt, True) / cos(x, fmt, True), 2, fmt)
    return bounded(math.tan(x), 6, fmt)


@inline
def _sinpi(x: float) -> float:
    """sin(pi x), with the angle reduced exactly first."""
    turn = math.remainder(x, 2)
    turn = math.copysign(1, turn) - turn if abs(turn) > 0.5 else turn
    return either_zero(math.sin(turn * math.pi))


@rule(named("sinpi"))
@inline
def sinpi(x: float, fmt: int, fast: bool) -> float:
    return _sine_error(_sinpi(x), x * math.pi, fmt, fast)


@rule(named("cospi"))
@inline
def cospi(x: float, fmt: int, fast: bool) -> float:
    return _sine_error(_sinpi(0.5 - abs(math.remainder(x, 2))), x * math.pi, fmt, fast)


@rule(named("tanpi"))
@inline
def tanpi(x: float, fmt: int, fast: bool) -> float:
    if fast:
        return tan(within_ulps(x * math.pi, 1, fmt), fmt, True)
    return bounded(_sinpi(x) / _sinpi(0.5 - abs(math.remainder(x, 2))), 6, fmt)


@rule(named("asin"))
@inline
def asin(x: float, fmt: int, fast: bool) -> float:
    return bounded(math.asin(x), 5 if fast else 4, fmt)


@rule(named("acos"))
@inline
def acos(x: float, fmt: int, fast: bool) -> float:
    return bounded(math.acos(x), 5 if fast else 4, fmt)


@rule(named("atan"))
@inline
def atan(x: float, fmt: int) -> float:
    return bounded(math.atan(x), 5, fmt)


@rule(named("atan2"))
@inline
def atan2(y: float, x: float, fmt: int, fast: bool) -> float:
    if fast and (x == 0 or y == 0 or not finite(x)):
        return unspecified(math.atan2(y, x))
    return bounded(math.atan2(y, x), 8 if fast else 6, fmt)


@rule(named("sinh"), sign=-1)
@rule(named("cosh"), sign=1)
@inline
def hyperbolic(x: float, sign: int, fmt: int, fast: bool) -> float:
    if fast:
        return bounded((exp(x, fmt, True) + sign * exp(-x, fmt, True)) / 2, 1, fmt)
    return bounded(math.cosh(x) if sign > 0 else math.sinh(x), 4, fmt)


@rule(named("tanh"))
@inline
def tanh(x: float, fmt: int, fast: bool) -> float:
    if not fast:
        return bounded(math.tanh(x), 5, fmt)
    t = rounded(exp(2 * x, fmt, True), fmt)
    return bounded((t - 1) / (t + 1), 4, fmt)


@inline
def _fast_log(x: float, error: float, fmt: int) -> float:
    return log(within(x, error), math.log(2), 3.0, _FAST_LOG_ERROR, fmt, True)


@rule(named("asinh"), sign=1)
@rule(named("acosh"), sign=-1)
@inline
def inverse_hyperbolic(x: float, sign: int, fmt: int, fast: bool) -> float:
    if not fast:
        return bounded(math.asinh(x) if sign > 0 else math.acosh(x), 4, fmt)
    square = rounded(within_ulps(x * x, 1, fmt) + sign, fmt)
    root = math.sqrt(square) if finite(square) else unspecified(square)
    return _fast_log(x + root, 4 * ulp(root, fmt), fmt)


@rule(named("atanh"))
@inline
def atanh(x: float, fmt: int, fast: bool) -> float:
    ratio = (1 + x) / (1 - x)
    if fast:
        return _fast_log(ratio, 4 * ulp(ratio, fmt), fmt) / 2
    return bounded(math.atanh(x), 5, fmt)


@inline
def _frexp(x: float, pointer: int) -> float:
    exponent = ilogb(x) + 1 if x != 0 else 0
    store_bits(pointer, 4, exponent, 0)
    return ldexp(x, -exponent)


@inline
def _store(pointer: int, x: float, fmt: int) -> None:
    store_bits(pointer, 4 if fmt == F32 else 2, outcome(x, fmt, False), 0)


@rule(named("sincos"), flat=True, function=_SINCOS)
@rule(named("modf"), flat=True, function=_MODF)
@rule(named("frexp"), flat=True, function=_FREXP)
@inline
def two_results(function: int, lanes: int, fmt: int, fast: bool) -> None:
    """Functions that return one result, and store a second through a pointer to a whole vector."""
    size = 4 if fmt == F32 else 2
    for lane in range(lanes):
        x = REALS[lane]
        if function == _SINCOS:
            _store(INTS[lanes] + lane * size, cos(x, fmt, fast), fmt)
            REALS[lane] = sin(x, fmt, fast)
        elif function == _MODF:
            _store(INTS[lanes] + lane * size, math.trunc(x), fmt)
            REALS[lane] = math.copysign(0.0 if abs(x) == math.inf else x - math.trunc(x), x)
        else:
            REALS[lane] = _frexp(x, INTS[lanes] + lane * 4)
