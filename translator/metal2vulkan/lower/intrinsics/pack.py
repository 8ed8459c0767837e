"""`air.pack.<format>.<type>` and `air.unpack.<format>.<type>`. The first lane has the lowest bits.

GLSL's own instructions are not used: they round halves as the device likes.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from itertools import accumulate
from math import inf
from typing import TYPE_CHECKING, Final, NamedTuple

from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import HALF
from metal2vulkan.lower.maths.exponential import power
from metal2vulkan.lower.maths.formats import narrow, widen
from metal2vulkan.lower.maths.operands import demote, operands
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import BIAS, FRACTION_BITS, Expr, power_of_two, vector
from metal2vulkan.spv.nodes import F16, U16, U32, Node, Number

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


class PackedFormat(NamedTuple):
    widths: tuple[int, ...]
    encode: Callable[[Expr, tuple[int, ...]], Iterable[Expr]]
    """From a vector of floats to the fields."""
    decode: Callable[[list[Expr], tuple[int, ...]], Expr]


def _constants(like: Expr, values: Iterable[Number]) -> Expr:
    return vector([Expr(like.b, like.b.const(like.type.scalar, value)) for value in values])


def _quotient(x: Expr, divisors: list[int]) -> Expr:
    """A 16-bit integer over 2^k - 1, correctly rounded, since the first product is exact."""
    first = [2.0 ** -divisor.bit_length() for divisor in divisors]
    rest = [1 / divisor - part for divisor, part in zip(divisors, first, strict=True)]
    return x.mad(_constants(x, first), x * _constants(x, rest))


def _encode_unorm(x: Expr, widths: tuple[int, ...]) -> list[Expr]:
    return (x.clamp(0, 1) * _constants(x, (2**w - 1 for w in widths))).rint().to_int().lanes()


def _decode_unorm(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    return _quotient(vector(fields).to_float(), [2**width - 1 for width in widths])


def _encode_snorm(x: Expr, widths: tuple[int, ...]) -> list[Expr]:
    scaled = x.clamp(-1, 1) * _constants(x, (2 ** (width - 1) - 1 for width in widths))
    whole = scaled.where(x.is_nan(), 0).rint().to_int()
    return (whole & _constants(whole, (2**width - 1 for width in widths))).lanes()


def _decode_snorm(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    raw = vector(fields)
    sign = _constants(raw, (2 ** (width - 1) for width in widths))
    return _quotient(((raw ^ sign) - sign).to_float(), [2 ** (w - 1) - 1 for w in widths]).max(-1)


def _with_alpha(colour: Expr, source: Expr) -> Expr:
    return vector([*colour.lanes()[:3], source.lanes()[3]])


def _encode_srgb(x: Expr, widths: tuple[int, ...]) -> list[Expr]:
    x = x.clamp(0, 1)
    curved = power(x, x.like(1 / 2.4)).mad(1.055, -0.055).where(x < 0.0031308, x * 12.92)
    return _encode_unorm(_with_alpha(curved, x), widths)


def _decode_srgb(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    x = _decode_unorm(fields, widths)
    curved = power((x - 1).mad(1 / 1.055, 1), x.like(2.4))
    return _with_alpha(curved.where(x < 0.04045, x * (1 / 12.92)), x)


def _encode_small_float(x: Expr, width: int) -> Expr:
    """Encodes a float with no sign and a half's exponent. A finite number stays finite."""
    fraction = width - 5
    infinity = 31 << fraction
    size = x.clamp(0, 65536)
    exponent = (size.bits() >> FRACTION_BITS & 0xFF).max(BIAS - 14) - BIAS
    units = (size * power_of_two(fraction - exponent)).rint().to_int()
    field = ((exponent + 14 << fraction) + units).min(infinity - 1)
    return field.where(x.eq(inf), infinity).where(x.is_nan(), 2**width - 1)


def _encode_floats(x: Expr, widths: tuple[int, ...]) -> Iterable[Expr]:
    return map(_encode_small_float, x.lanes(), widths)


def _decode_floats(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    halves = [field << 15 - width for field, width in zip(fields, widths, strict=True)]
    return _decode_halves(halves, widths)


def _encode_halves(x: Expr, widths: tuple[int, ...]) -> list[Expr]:
    return narrow(x, HALF).bits().lanes()


def _decode_halves(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    return widen(vector(fields).resize(U16).bitcast(F16), HALF)


def _encode_shared(x: Expr, widths: tuple[int, ...]) -> list[Expr]:
    """Three fractions of 9 bits and one exponent, as Vulkan defines E5B9G9R9."""
    lanes = x.clamp(0, 511 * 2**7).lanes()
    largest = reduce(Expr.max, lanes).bits() & 0x7FFFFFFF
    # The sum carries into the exponent when the largest fraction would round up to 512.
    exponent = (largest + (1 << 14) >> FRACTION_BITS).max(BIAS - 16) - (BIAS - 16)
    scale = power_of_two(25 - exponent)
    return [*((lane * scale).ext(Glsl.Floor).to_int() + 1 >> 1 for lane in lanes), exponent]


def _decode_shared(fields: list[Expr], widths: tuple[int, ...]) -> Expr:
    scale = power_of_two(fields[3] - 24)
    return vector([field.to_float() * scale for field in fields[:3]])


def _unorm(*widths: int) -> PackedFormat:
    return PackedFormat(widths, _encode_unorm, _decode_unorm)


def _snorm(*widths: int) -> PackedFormat:
    return PackedFormat(widths, _encode_snorm, _decode_snorm)


_FORMATS: Final = {
    **{f"unorm{n}x{width}": _unorm(*[width] * n) for n in (1, 2, 4) for width in (8, 16)},
    **{f"snorm{n}x{width}": _snorm(*[width] * n) for n in (1, 2, 4) for width in (8, 16)},
    "unorm4x8.srgb": PackedFormat((8, 8, 8, 8), _encode_srgb, _decode_srgb),
    "half2x16": PackedFormat((16, 16), _encode_halves, _decode_halves),
    "unorm.rgb10a2": _unorm(10, 10, 10, 2),
    "snorm.rgb10a2": _snorm(10, 10, 10, 2),
    "unorm.rgb565": _unorm(5, 6, 5),
    "unorm.rg11b10f": PackedFormat((11, 11, 10), _encode_floats, _decode_floats),
    "unorm.rgb9e5": PackedFormat((9, 9, 9, 5), _encode_shared, _decode_shared),
}


def _pack(format: PackedFormat, cx: Context, call: Call) -> Node:
    (x,) = operands(cx, call, 1)
    fields = format.encode(widen(x, call.args[0].type.scalar), format.widths)
    shifts = accumulate(format.widths, initial=0)
    placed = [demote(f, call.type) << shift for f, shift in zip(fields, shifts, strict=False)]
    return reduce(operator.or_, placed).node


def _unpack(format: PackedFormat, cx: Context, call: Call) -> Node:
    (word,) = operands(cx, call, 1)
    places = zip(accumulate(format.widths, initial=0), format.widths, strict=False)
    fields = [(word >> shift).resize(U32) & 2**width - 1 for shift, width in places]
    return narrow(format.decode(fields, format.widths), call.type.scalar).node


HANDLERS: Final[dict[str, Handler]] = {
    f"air.{verb}.{name}": partial(handler, format)
    for verb, handler in (("pack", _pack), ("unpack", _unpack))
    for name, format in _FORMATS.items()
}
