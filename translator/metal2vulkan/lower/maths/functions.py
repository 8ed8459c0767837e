"""Metal's functions from floats to a float, by name. docs/maths.md says how exact each is."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Final, NamedTuple

from metal2vulkan.lower.maths import exact, exponential, fast, rounded, trigonometric
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import Expr


class FloatFunction(NamedTuple):
    precise: Callable[..., Expr]
    fast: Callable[..., Expr] | None = None
    """None when `precise` serves."""
    any_width: bool = False
    """Whether it works on halves and doubles as they are. Otherwise it takes floats."""


def _native(instruction: int) -> Callable[..., Expr]:
    return lambda x, *others: x.ext(instruction, *others)


def _smoothstep(low: Expr, high: Expr, x: Expr, divide: Callable[[Expr, Expr], Expr]) -> Expr:
    """`smoothstep`, also for edges in falling order, where GLSL's has no value."""
    t = divide(x - low, high - low).clamp(0, 1)
    return t * t * t.mad(-2, 3)


def _with_nan(choose: Callable[[Expr, Expr], Expr], zeros: Callable[..., Expr]) -> FloatFunction:
    """IEEE's `minimum` or `maximum`: NaN wins, and -0 is below +0."""

    def function(x: Expr, y: Expr) -> Expr:
        tie = zeros(x.bits(), y.bits()).bitcast(x.type.scalar)
        return choose(x, y).where(x.eq(y), tie).where(x.is_nan() | y.is_nan(), math.nan)

    return _plain(function)


def _plain(function: Callable[..., Expr]) -> FloatFunction:
    """A function that needs no approximation, and so works in any width."""
    return FloatFunction(function, any_width=True)


minimum: Final = _with_nan(Expr.min, operator.or_)
maximum: Final = _with_nan(Expr.max, operator.and_)

FUNCTIONS: Final = {
    "fabs": _plain(abs),
    "floor": _plain(_native(Glsl.Floor)),
    "ceil": _plain(_native(Glsl.Ceil)),
    "trunc": _plain(_native(Glsl.Trunc)),
    "rint": _plain(Expr.rint),
    "round": _plain(exact.round_half_away),
    "sign": _plain(exact.sign),
    "fmin": _plain(Expr.min),
    "fmax": _plain(Expr.max),
    "fmin3": _plain(lambda x, y, z: x.min(y).min(z)),
    "fmax3": _plain(lambda x, y, z: x.max(y).max(z)),
    "fmedian3": _plain(lambda x, y, z: x.min(y).max(x.max(y).min(z))),
    "fdim": _plain(lambda x, y: (x - y).where(y >= x, 0)),
    "clamp": _plain(lambda x, low, high: x.max(low).min(high)),
    "saturate": _plain(lambda x: x.clamp(0, 1)),
    "step": _plain(lambda edge, x: x.like(1).where(x < edge, 0)),
    "mix": FloatFunction(lambda x, y, weight: (y - x).mad(weight, x)),
    "smoothstep": FloatFunction(
        lambda low, high, x: _smoothstep(low, high, x, rounded.divide),
        lambda low, high, x: _smoothstep(low, high, x, operator.truediv),
    ),
    "divide": FloatFunction(rounded.divide, operator.truediv),
    "fmod": FloatFunction(exact.fmod, lambda x, y: (x / y).ext(Glsl.Trunc).mad(-y, x)),
    "sqrt": FloatFunction(rounded.sqrt, fast.sqrt),
    "rsqrt": FloatFunction(rounded.rsqrt, _native(Glsl.InverseSqrt)),
    "exp": FloatFunction(exponential.exp, _native(Glsl.Exp)),
    "exp2": FloatFunction(lambda x: exponential.exp(x, 2), _native(Glsl.Exp2)),
    "exp10": FloatFunction(
        lambda x: exponential.exp(x, 10), lambda x: (x * math.log2(10)).ext(Glsl.Exp2)
    ),
    "log": FloatFunction(exponential.log, _native(Glsl.Log)),
    # Metal bounds the fast log2 by 2 ulp, where Vulkan allows 3.
    "log2": FloatFunction(lambda x: exponential.log(x, 2)),
    "log10": FloatFunction(lambda x: exponential.log(x, 10)),
    "pow": FloatFunction(exponential.power, fast.power),
    "powr": FloatFunction(exponential.powr, fast.powr),
    "sinh": FloatFunction(exponential.sinh, _native(Glsl.Sinh)),
    "cosh": FloatFunction(exponential.cosh, _native(Glsl.Cosh)),
    "tanh": FloatFunction(exponential.tanh, fast.tanh),
    "asinh": FloatFunction(exponential.asinh, fast.asinh),
    "acosh": FloatFunction(exponential.acosh, fast.acosh),
    "atanh": FloatFunction(exponential.atanh, _native(Glsl.Atanh)),
    "sin": FloatFunction(lambda x: trigonometric.sincos(x)[0], lambda x: fast.sincos(x)[0]),
    "cos": FloatFunction(lambda x: trigonometric.sincos(x)[1], lambda x: fast.sincos(x)[1]),
    "tan": FloatFunction(
        lambda x: rounded.divide(*trigonometric.sincos(x)),
        lambda x: operator.truediv(*fast.sincos(x)),
    ),
    "sinpi": FloatFunction(lambda x: trigonometric.sincospi(x)[0], lambda x: fast.sincospi(x)[0]),
    "cospi": FloatFunction(lambda x: trigonometric.sincospi(x)[1], lambda x: fast.sincospi(x)[1]),
    "tanpi": FloatFunction(
        lambda x: rounded.divide(*trigonometric.sincospi(x)),
        lambda x: operator.truediv(*fast.sincospi(x)),
    ),
    # Metal bounds even the fast inverses by 5 ulp, where Vulkan allows 4096.
    "asin": FloatFunction(trigonometric.asin),
    "acos": FloatFunction(trigonometric.acos),
    "atan": FloatFunction(trigonometric.atan),
    "atan2": FloatFunction(
        lambda y, x: trigonometric.atan2(y, x, rounded.divide),
        lambda y, x: trigonometric.atan2(y, x, operator.truediv),
    ),
}
