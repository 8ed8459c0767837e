"""Metal's functions from floats to a float, by name. docs/maths.md says how exact each is."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Final, NamedTuple

from metal2vulkan.lower.maths import exact, exponential, rounded, trigonometric
from metal2vulkan.lower.maths.expr import Expr
from metal2vulkan.spirv.names import Glsl


class FloatFunction(NamedTuple):
    precise: Callable[..., Expr]
    fast: Callable[..., Expr] | None = None
    """None when `precise` serves."""
    any_width: bool = False
    """Whether it works on halves and doubles as they are. Otherwise it takes floats."""


def _native(instruction: int) -> Callable[..., Expr]:
    return lambda x, *others: x.ext(instruction, *others)


def _of_half_turns(instruction: int) -> Callable[[Expr], Expr]:
    return lambda x: ((x * 0.5).rint().mad(-2, x) * math.pi).ext(instruction)


def _fast_power(x: Expr, y: Expr) -> Expr:
    """`pow`, also for a negative base and for 0 to the 0, where GLSL's has no value."""
    return exponential.signed_power(abs(x).ext(Glsl.Pow, y), x, y)


def _fast_tanh(x: Expr) -> Expr:
    """`tanh` of a clamped operand: Vulkan lets a driver divide two exponentials, which overflow."""
    return x.clamp(-10, 10).ext(Glsl.Tanh)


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
    "sqrt": FloatFunction(rounded.sqrt, _native(Glsl.Sqrt)),
    "rsqrt": FloatFunction(rounded.rsqrt, _native(Glsl.InverseSqrt)),
    "exp": FloatFunction(exponential.exp, _native(Glsl.Exp)),
    "exp2": FloatFunction(lambda x: exponential.exp(x, 2), _native(Glsl.Exp2)),
    "exp10": FloatFunction(
        lambda x: exponential.exp(x, 10), lambda x: (x * math.log2(10)).ext(Glsl.Exp2)
    ),
    "log": FloatFunction(exponential.log, _native(Glsl.Log)),
    "log2": FloatFunction(lambda x: exponential.log(x, 2), _native(Glsl.Log2)),
    "log10": FloatFunction(
        lambda x: exponential.log(x, 10), lambda x: x.ext(Glsl.Log2) * math.log10(2)
    ),
    "pow": FloatFunction(exponential.power, _fast_power),
    "powr": FloatFunction(exponential.powr, _native(Glsl.Pow)),
    "sinh": FloatFunction(exponential.sinh, _native(Glsl.Sinh)),
    "cosh": FloatFunction(exponential.cosh, _native(Glsl.Cosh)),
    "tanh": FloatFunction(exponential.tanh, _fast_tanh),
    "asinh": FloatFunction(exponential.asinh, _native(Glsl.Asinh)),
    "acosh": FloatFunction(exponential.acosh, _native(Glsl.Acosh)),
    "atanh": FloatFunction(exponential.atanh, _native(Glsl.Atanh)),
    "sin": FloatFunction(lambda x: trigonometric.sincos(x)[0], _native(Glsl.Sin)),
    "cos": FloatFunction(lambda x: trigonometric.sincos(x)[1], _native(Glsl.Cos)),
    "tan": FloatFunction(lambda x: rounded.divide(*trigonometric.sincos(x)), _native(Glsl.Tan)),
    "sinpi": FloatFunction(lambda x: trigonometric.sincospi(x)[0], _of_half_turns(Glsl.Sin)),
    "cospi": FloatFunction(lambda x: trigonometric.sincospi(x)[1], _of_half_turns(Glsl.Cos)),
    "tanpi": FloatFunction(
        lambda x: rounded.divide(*trigonometric.sincospi(x)), _of_half_turns(Glsl.Tan)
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
