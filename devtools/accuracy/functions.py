"""Each function's true value, Metal's bound for it, and the arguments that it is tried on."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from devtools.accuracy.operations import SUFFIXES, Array, Column, call, evaluate, scalar_of
from m2v_gates.runner import Device

Doubles: TypeAlias = NDArray[np.float64]

CORRECTLY_ROUNDED: Final = 0.5


class FloatFormat(NamedTuple):
    precision: int
    """Bits of the significand, with the implicit one."""
    least_exponent: int
    """Of a normal number."""
    flushes: bool
    """Whether a device may flush its denormals to zero."""

    @property
    def overflow(self) -> float:
        return 2.0 ** (2 - self.least_exponent)


FORMATS: Final = {
    "float": FloatFormat(24, -126, flushes=True),
    "half": FloatFormat(11, -14, flushes=False),
    "bfloat": FloatFormat(8, -126, flushes=True),
}


class MathsFunction(NamedTuple):
    true: Callable[..., Doubles]
    """Computes it in double precision."""
    bound: float
    """The error that Metal allows, in ulp of a float."""
    span: tuple[float, float] = (-8, 8)
    """Where arguments are drawn densely."""
    operands: int = 1

    def bound_for(self, type: str) -> float:
        return self.bound if type == "float" else min(self.bound, 1)


def _sinpi(x: Doubles) -> Doubles:
    whole = np.rint(x)
    value = np.sin(np.pi * (x - whole)) * (1 - 2 * np.abs(np.fmod(whole, 2)))
    return np.where(value == 0, np.copysign(0, x), value)


def _cospi(x: Doubles) -> Doubles:
    return np.asarray(_sinpi(0.5 - np.fmod(np.abs(x), 2)) + 0.0)


def _powr(x: Doubles, y: Doubles) -> Doubles:
    return np.where(np.isnan(y * np.log(x)), np.nan, np.abs(x) ** y)


def _fma(x: Doubles, y: Doubles, z: Doubles) -> Doubles:
    """x * y + z rounded to odd, so that rounding it again gives what one rounding would."""
    product = x * y
    total = product + z
    part = total - z
    error = (product - part) + (z - (total - part))
    even = (total.view(np.uint64) & 1) == 0
    return np.asarray(
        np.where(even & (np.abs(error) > 0), np.nextafter(total, error * np.inf), total)
    )


def _round(x: Doubles) -> Doubles:
    return np.asarray(np.copysign(np.floor(np.abs(x) + 0.5), x))


FUNCTIONS: Final = {
    "divide": MathsFunction(np.divide, CORRECTLY_ROUNDED, operands=2),
    "fma": MathsFunction(_fma, CORRECTLY_ROUNDED, operands=3),
    "sqrt": MathsFunction(np.sqrt, CORRECTLY_ROUNDED, (0, 16)),
    "rsqrt": MathsFunction(lambda x: 1 / np.sqrt(x), CORRECTLY_ROUNDED, (0, 16)),
    "fmod": MathsFunction(np.fmod, 0, operands=2),
    "round": MathsFunction(_round, 0),
    "exp": MathsFunction(np.exp, 4, (-88, 89)),
    "exp2": MathsFunction(np.exp2, 4, (-127, 129)),
    "exp10": MathsFunction(lambda x: 10.0**x, 4, (-38, 39)),
    "log": MathsFunction(np.log, 4, (0, 4)),
    "log2": MathsFunction(np.log2, 4, (0, 4)),
    "log10": MathsFunction(np.log10, 4, (0, 4)),
    "pow": MathsFunction(np.power, 16, (0, 24), 2),
    "powr": MathsFunction(_powr, 16, (0, 24), 2),
    "sin": MathsFunction(np.sin, 4),
    "cos": MathsFunction(np.cos, 4),
    "tan": MathsFunction(np.tan, 6),
    "sinpi": MathsFunction(_sinpi, 4),
    "cospi": MathsFunction(_cospi, 4),
    "tanpi": MathsFunction(lambda x: _sinpi(x) / _cospi(x), 6),
    "asin": MathsFunction(np.arcsin, 4, (-1, 1)),
    "acos": MathsFunction(np.arccos, 4, (-1, 1)),
    "atan": MathsFunction(np.arctan, 5),
    "atan2": MathsFunction(np.arctan2, 6, operands=2),
    "sinh": MathsFunction(np.sinh, 4),
    "cosh": MathsFunction(np.cosh, 4),
    "tanh": MathsFunction(np.tanh, 5, (-4, 4)),
    "asinh": MathsFunction(np.arcsinh, 4),
    "acosh": MathsFunction(np.arccosh, 4, (1, 4)),
    "atanh": MathsFunction(np.arctanh, 5, (-1, 1)),
}

_EDGES: Final = np.array(
    [
        *(0, np.inf, np.nan, 1, 2, 3, 0.5, 1.5, 2.5, 1 - 2.0**-24, 1 + 2.0**-23, 0.5 - 2.0**-25),
        *(2.0**-126, 2.0**-14, 2.0**-24, 65504, 2.0**23 + 1, 2.0**24 - 1, 2.0**127, 3.4028234e38),
        *(88.72283, 89.41598, 127.99999, np.pi / 2, np.pi, 16367173 * 2.0**72, 10741887 * 2.0**11),
    ]
)
"""The last two lie very near a multiple of pi/2."""


def unit(x: Doubles, type: str) -> Doubles:
    """The ulp at x."""
    format = FORMATS[type]
    exponent = np.frexp(np.maximum(np.abs(x), 2.0**format.least_exponent))[1]
    return np.asarray(np.ldexp(1.0, exponent - format.precision))


@np.errstate(all="ignore")
def nearest(x: Doubles, type: str, to_whole: Callable[[Doubles], Doubles] = np.rint) -> Doubles:
    """Doubles rounded to values of `type`."""
    rounded = to_whole(x / unit(x, type)) * unit(x, type)
    return np.where(np.abs(rounded) >= FORMATS[type].overflow, x * np.inf, rounded)


def encode(x: Doubles, type: str) -> Column:
    """A column of `type`, from doubles that it holds exactly."""
    return Column(
        type, x.astype(np.float32).view(np.uint32) >> 16 if scalar_of(type) == "bfloat" else x
    )


@np.errstate(all="ignore")
def decode(values: Array, type: str) -> Doubles:
    if scalar_of(type) == "bfloat":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float64)


@np.errstate(all="ignore")
def arguments(name: str, type: str, count: int, dense_only: bool = False) -> list[Doubles]:
    """Edge values in every combination, then `count` rows of each kind of random value."""
    function, format, random = FUNCTIONS[name], FORMATS[type], np.random.default_rng(0)
    shape = (function.operands, count)
    kinds = [random.uniform(*function.span, shape)]
    if not dense_only:
        signs = random.choice([-1, 1], shape)
        edges = np.concatenate([_EDGES, -_EDGES])[:: function.operands // 3 + 1]
        exponents = random.uniform(format.least_exponent - 10, 2 - format.least_exponent, shape)
        kinds += [
            np.reshape(np.meshgrid(*[edges] * function.operands), (function.operands, -1)),
            signs * 2.0**exponents,
            signs * 2.0 ** random.uniform(-14, 8, shape),
            1 + signs * 2.0 ** random.uniform(-24, 0, shape),
            random.integers(-2000, 2000, shape) * random.choice([0.5, np.pi / 2], shape),
        ]
    if name in ("pow", "powr") and not dense_only:
        base = nearest(2.0 ** (random.uniform(-1, 1, count) ** 5 * 8), type)
        kinds.append(
            np.stack(
                [base, random.uniform(-1, 1, count) * np.log2(format.overflow) / np.log2(base)]
            )
        )
    if name == "fma" and not dense_only:
        x, y = nearest(random.uniform(-8, 8, (2, count)), type)
        kinds.append(np.stack([x, y, -x * y]))
    rows = nearest(np.concatenate(kinds, axis=1), type)
    denormal = format.flushes & (np.abs(rows) < 2.0**format.least_exponent)
    rows = np.where(denormal, rows * 0, rows)
    if name == "fma":  # docs/maths.md gives the range in which it is fused on any device
        sizes = np.abs(np.stack([*rows, rows[0] * rows[1]]))
        extreme = (sizes != 0) & np.isfinite(sizes) & ((sizes < 2.0**-78) | (sizes > 2.0**126))
        rows = rows[:, ~extreme.any(axis=0)]
    return list(rows)


@np.errstate(all="ignore")
def errors(actual: Doubles, true: Doubles, type: str) -> Doubles:
    """The error of each result in ulp.

    It is infinite for a wrong NaN, and for a zero of the wrong sign unless a denormal was flushed.
    """
    format = FORMATS[type]
    limit = format.overflow
    distance = np.abs(np.clip(actual, -limit, limit) - np.clip(true, -limit, limit))
    error = distance / unit(np.minimum(np.abs(true), limit / 2), type)
    flushed = (
        format.flushes & (actual == 0) & (true != 0) & (np.abs(true) < 2.0**format.least_exponent)
    )
    wrong_zero = (actual == 0) & (np.signbit(actual) != np.signbit(true))
    error = np.where(np.isnan(error) | wrong_zero, np.inf, error)
    return np.where(flushed | (np.isnan(actual) & np.isnan(true)), 0, error)


class Worst(NamedTuple):
    error: float
    arguments: tuple[float, ...]
    result: float


@np.errstate(all="ignore")
def measure(
    name: str, type: str, count: int, device: Device | int | str | None = "cpu", fast: bool = False
) -> Worst:
    """The greatest error of `air.NAME`, or of `air.fast_NAME` on ordinary arguments."""
    rows = arguments(name, type, count, dense_only=fast)
    intrinsic = f"air.{'fast_' * fast}{name}.{SUFFIXES[type]}"
    operation = call(type, intrinsic, *[type] * len(rows))
    (result,) = evaluate([operation], [encode(row, type) for row in rows], device, fast)
    actual = decode(result, type)
    error = errors(actual, FUNCTIONS[name].true(*rows), type)
    at = int(np.argmax(error))
    return Worst(float(error[at]), tuple(float(row[at]) for row in rows), float(actual[at]))
