"""Converts between floats and the bits of halves, with the same result on every device.

`PackHalf2x16` may truncate, and it and `OpQuantizeToF16` may flush denormals. So the rounding is
done on integers. The float operations here are exact, and do not depend on denormal floats.
"""

from __future__ import annotations

from typing import Final

from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.nodes import F32, U32

_LOST: Final = 13
"""The bits of a float's fraction that a half lacks."""
_BIAS: Final = 127 - 15 << 23
"""The difference of the two exponents' biases, at its place in a float."""
_DENORMAL_UNIT: Final = 2.0**-24

# The bits of some positive floats, and then of halves.
_LEAST_NORMAL: Final = 0x38800000
"""2^-14, the least normal half."""
_OVERFLOWS: Final = 0x477FF000
"""65520, the least number that rounds to infinity."""
_INFINITY: Final = 0x7F800000
_HALF_LEAST_NORMAL: Final = 0x0400
_HALF_INFINITY: Final = 0x7C00


def to_float(half: Expr) -> Expr:
    """The value of the 16 bits `half`. A NaN keeps its payload."""
    size = half & 0x7FFF
    bias = size.like(_BIAS).where(size >= _HALF_INFINITY, 2 * _BIAS)
    denormal = size.op(Op.ConvertUToF, scalar=F32) * _DENORMAL_UNIT
    bits = ((size << _LOST) + bias).where(size < _HALF_LEAST_NORMAL, denormal.bits())
    return (bits | (half ^ size) << 16).bitcast(F32)


def constant_to_float(half: int) -> int:
    """`to_float` of a constant, as the float's bits."""
    size = half & 0x7FFF
    if size >= _HALF_LEAST_NORMAL:
        bits = (size << _LOST) + (2 * _BIAS if size >= _HALF_INFINITY else _BIAS)
    else:
        shift = 11 - size.bit_length()  # This brings its first one to the place of the hidden bit.
        bits = (size << shift + _LOST) + _BIAS - (shift << 23) if size else 0
    return bits | (half ^ size) << 16


def to_half(x: Expr) -> Expr:
    """The bits of the half that is nearest to the float `x`. A NaN keeps the top of its payload."""
    bits = x.bits()
    size = bits & 0x7FFFFFFF
    half = (_rounded_up(size) - _BIAS >> _LOST).min(_HALF_INFINITY)
    half = half.where(size < _LEAST_NORMAL, _denormal_units(size).op(Op.ConvertFToU, scalar=U32))
    half = half.where(size > _INFINITY, (size >> _LOST & 0x7FFF).max(_HALF_INFINITY + 1))
    return half | (bits ^ size) >> 16


def rounded(x: Expr) -> Expr:
    """`to_float(to_half(x))`, in half as many steps."""
    bits = x.bits()
    size = bits & 0x7FFFFFFF
    near = (_rounded_up(size) & -1 << _LOST).where(size >= _OVERFLOWS, size.max(_INFINITY))
    near = near.where(size < _LEAST_NORMAL, (_denormal_units(size) * _DENORMAL_UNIT).bits())
    return (near | bits ^ size).bitcast(F32)


def _rounded_up(size: Expr) -> Expr:
    """The bits of a positive float, raised so that cutting off the lost ones rounds to even."""
    return size + (size >> _LOST & 1) + ((1 << _LOST - 1) - 1)


def _denormal_units(size: Expr) -> Expr:
    """How many of the least denormal half come nearest to a float that is below the normal ones."""
    return (size.min(_LEAST_NORMAL).bitcast(F32) * (1 / _DENORMAL_UNIT)).rint()
