"""Metal's geometric functions. Each first takes whether its fast variant is meant."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from metal2vulkan.lower.maths import rounded
from metal2vulkan.lower.maths.expr import Expr, vector
from metal2vulkan.spirv.names import Glsl, Op


def _dot(x: Expr, y: Expr) -> Expr:
    if x.type.lanes == 1:
        return x * y
    return Expr(x.b, x.b.op(Op.Dot, x.type.scalar, x.node, y.node))


def _square(x: Expr) -> Expr:
    return _dot(x, x)


def _length(fast: bool, x: Expr) -> Expr:
    return _square(x).ext(Glsl.Sqrt) if fast else rounded.sqrt(_square(x))


def _normalize(fast: bool, x: Expr) -> Expr:
    return x.ext(Glsl.Normalize) if fast else x * vector([rounded.rsqrt(_square(x))] * x.type.lanes)


def _cross(fast: bool, x: Expr, y: Expr) -> Expr:
    if x.type.lanes != 3:
        raise ValueError("a cross product takes three lanes")
    return x.ext(Glsl.Cross, y)


GEOMETRIC: Final[dict[str, tuple[int, Callable[..., Expr]]]] = {
    "dot": (2, lambda fast, x, y: _dot(x, y)),
    "length": (1, _length),
    "length_squared": (1, lambda fast, x: _square(x)),
    "distance": (2, lambda fast, x, y: _length(fast, x - y)),
    "distance_squared": (2, lambda fast, x, y: _square(x - y)),
    "normalize": (1, _normalize),
    "cross": (2, _cross),
    "reflect": (2, lambda fast, ray, normal: ray.ext(Glsl.Reflect, normal)),
    "refract": (3, lambda fast, ray, normal, ratio: ray.ext(Glsl.Refract, normal, ratio)),
    "faceforward": (3, lambda fast, normal, ray, side: normal.ext(Glsl.FaceForward, ray, side)),
}
"""With the number of operands."""
