"""Metal's geometric functions. Each first takes whether its fast variant is meant."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Final

from metal2vulkan.lower.maths import rounded
from metal2vulkan.lower.maths.fast import sqrt as fast_sqrt
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.expr import Expr, vector


def _dot(x: Expr, y: Expr) -> Expr:
    """Without fast math it is spelled out, since drivers do not keep signed zeros in `OpDot`: for
    (1, 0) and (-0, 3), lavapipe drops the second product and gives -0."""
    if x.type.lanes == 1 or x.b.module.float_controls:
        return reduce(add, (x * y).lanes())
    return Expr(x.b, x.b.op(Op.Dot, x.type.scalar, x.node, y.node))


def _square(x: Expr) -> Expr:
    return _dot(x, x)


def _length(fast: bool, x: Expr) -> Expr:
    return fast_sqrt(_square(x)) if fast else rounded.sqrt(_square(x))


def _normalize(fast: bool, x: Expr) -> Expr:
    return x.ext(Glsl.Normalize) if fast else x * vector([rounded.rsqrt(_square(x))] * x.type.lanes)


def _cross(fast: bool, x: Expr, y: Expr) -> Expr:
    return x.ext(Glsl.Cross, y)


GEOMETRIC: Final[dict[str, Callable[..., Expr]]] = {
    "dot": lambda fast, x, y: _dot(x, y),
    "length": _length,
    "length_squared": lambda fast, x: _square(x),
    "distance": lambda fast, x, y: _length(fast, x - y),
    "distance_squared": lambda fast, x, y: _square(x - y),
    "normalize": _normalize,
    "cross": _cross,
    "reflect": lambda fast, ray, normal: ray.ext(Glsl.Reflect, normal),
    "refract": lambda fast, ray, normal, ratio: ray.ext(Glsl.Refract, normal, ratio),
    "faceforward": lambda fast, normal, ray, side: normal.ext(Glsl.FaceForward, ray, side),
}
