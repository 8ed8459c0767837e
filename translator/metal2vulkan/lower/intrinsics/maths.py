"""Functions of floats. Each `air.X` also has a less exact variant, `air.fast_X`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import BFLOAT, DOUBLE, Kind, Type
from metal2vulkan.ir.values import bits_of
from metal2vulkan.lower.maths import exact, rounded, trigonometric
from metal2vulkan.lower.maths.fast import sincos as fast_sincos
from metal2vulkan.lower.maths.formats import PRECISION, infinity_bits, narrow, widen
from metal2vulkan.lower.maths.functions import FUNCTIONS, FloatFunction, maximum, minimum
from metal2vulkan.lower.maths.geometric import GEOMETRIC
from metal2vulkan.lower.maths.operands import demote, operands, promote, scalars
from metal2vulkan.lower.values import Data
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.expr import Expr, vector
from metal2vulkan.spv.nodes import U32, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _floats(cx: Context, call: Call, count: int) -> tuple[Type, list[Expr]]:
    """The scalar type of the first operand, and the first `count` operands widened to 32 bits."""
    type = call.args[0].type.scalar
    return type, [widen(x, type) for x in operands(cx, call, count)]


def _apply(function: FloatFunction, type: Type, fast: bool, *held: Expr) -> Expr:
    compute = (fast and function.fast) or function.precise
    if function.any_width and type is not BFLOAT:
        return compute(*held)
    return narrow(compute(*[widen(x, type) for x in held]), type)


def _elementwise(function: FloatFunction, fast: bool = False) -> Handler:
    def lower(cx: Context, call: Call) -> Node:
        return _apply(function, call.type.scalar, fast, *operands(cx, call, len(call.args))).node

    return lower


def _multiply_add(cx: Context, call: Call) -> Node:
    """a * b + c, fused or not, as the device likes."""
    if call.type.scalar is BFLOAT:
        _, (x, y, z) = _floats(cx, call, 3)
        return narrow(x.mad(y, z), BFLOAT).node
    a, b, c = cx.nodes(call)
    result = cx.b.ext(Glsl.Fma, a.type, a, b, c)
    return result if cx.fast_math else cx.b.exact(result)


def _fma(cx: Context, call: Call) -> Node:
    type, (x, y, z) = call.type.scalar, operands(cx, call, 3)
    if type is DOUBLE or (cx.fast_math and type is not BFLOAT):
        return x.mad(y, z).node
    return rounded.fma(x, y, z, type).node


def _copysign(cx: Context, call: Call) -> Node:
    x, y = operands(cx, call, 2)
    return exact.copysign(x, y).node


def _nextafter(cx: Context, call: Call) -> Node:
    x, y = operands(cx, call, 2)
    return exact.nextafter(x, y, call.type.scalar).node


def _fract(cx: Context, call: Call) -> Node:
    """x - floor(x), kept below 1 where a tiny negative number would round up to it."""
    type, (x,) = _floats(cx, call, 1)
    fraction, below_one = x - x.ext(Glsl.Floor), 1 - 2.0 ** -PRECISION[type]
    return narrow(fraction.where(fraction > below_one, below_one), type).node


def _ldexp(cx: Context, call: Call) -> Node:
    type, (x,) = _floats(cx, call, 1)
    exponent = operands(cx, call, 2)[1]
    exponent = promote(exponent, call.args[1].type.scalar.bits, signed=True)
    if exponent.type.bits > 32:
        exponent = exponent.clamp(-(2**31), 2**31 - 1).resize(U32)
    if exponent.type.lanes < x.type.lanes:
        exponent = vector([exponent] * x.type.lanes)
    return narrow(exact.ldexp(x, exponent), type).node


def _ilogb(cx: Context, call: Call) -> Node:
    _, (x,) = _floats(cx, call, 1)
    return demote(exact.ilogb(x), call.type).node


def _two_results(function: Callable[[Expr], tuple[Expr, Expr]]) -> Handler:
    """The handler of a function with two results. AIR stores the second through a pointer, and
    LLVM returns a struct."""

    def lower(cx: Context, call: Call) -> Data:
        type, (x,) = _floats(cx, call, 1)
        first, second = function(x)
        first = narrow(first, type)
        if second.type.is_float:
            second = narrow(second, type)
        if call.type.kind is Kind.Struct:
            if not second.type.is_float:
                second = demote(second, call.type.members[1])
            return [first.node, second.node]
        cx.memory.store(cx.pointer(call.args[1]), second.node, second.type.scalar.size)
        return first.node

    return lower


def _classify(x: Expr, type: Type, classes: int) -> Expr:
    """Whether `x` is in one of `classes`, which has LLVM's ten bits: signalling and quiet NaN, then
    infinite, normal, denormal and zero below zero, then the same in reverse order above it."""
    bits = x.bits()
    sign, infinity, normal = 1 << type.bits - 1, infinity_bits(type), 1 << PRECISION[type] - 1
    size = bits & sign - 1
    kind = (size > 0).number() + (size >= normal).number() + (size >= infinity).number()
    index = (kind + 6).where(bits.negative(), 5 - kind)
    index = index.where(size > infinity, (size >= infinity + normal // 2).number())
    return (index.like(classes) >> index & 1).ne(0)


def _class_test(classes: int | None) -> Handler:
    """Tests for a set of classes, as `_classify` takes it. With None, the second operand is
    that."""

    def lower(cx: Context, call: Call) -> Node:
        type, (x,) = call.args[0].type.scalar, operands(cx, call, 1)
        return _classify(x, type, classes or bits_of(call.args[1]) or 0).node

    return lower


def _signbit(cx: Context, call: Call) -> Node:
    (x,) = operands(cx, call, 1)
    return demote(x.negative().number(), call.type).node


def _geometric(function: Callable[..., Expr], fast: bool) -> Handler:
    def lower(cx: Context, call: Call) -> Node:
        type, found = _floats(cx, call, len(call.args))
        return narrow(function(fast, *found), type).node

    return lower


def _reduction(function: FloatFunction) -> Handler:
    """Combines the lanes of a vector in order, after a starting value if the call has one."""

    def lower(cx: Context, call: Call) -> Node:
        lanes = [lane for arg in call.args for lane in scalars(cx, arg)]
        return reduce(lambda x, y: _apply(function, call.type, False, x, y), lanes).node

    return lower


def _metal_functions(fast: bool) -> dict[str, Handler]:
    """The handlers of `air.X`, or of `air.fast_X`, by X. Many are the same in both."""
    return {
        **{name: _elementwise(function, fast) for name, function in FUNCTIONS.items()},
        "fma": _fma,
        "copysign": _copysign,
        "nextafter": _nextafter,
        "fract": _fract,
        "ldexp": _ldexp,
        "ilogb": _ilogb,
        "frexp": _two_results(exact.frexp),
        "modf": _two_results(exact.modf),
        "sincos": _two_results(fast_sincos if fast else trigonometric.sincos),
        "isnan": _class_test(0x003),
        "isinf": _class_test(0x204),
        "isfinite": _class_test(0x1F8),
        "isnormal": _class_test(0x108),
        "signbit": _signbit,
        **{name: _geometric(function, fast) for name, function in GEOMETRIC.items()},
    }


_AIR: Final = _metal_functions(fast=False)
_SAME_IN_LLVM: Final = (
    "fabs floor ceil trunc rint round copysign fma sqrt ldexp frexp modf exp exp2 exp10 log log2 "
    "log10 pow sin cos tan sincos asin acos atan atan2 sinh cosh tanh"
)

HANDLERS: Final[dict[str, Handler]] = {
    **{f"air.{name}": lower for name, lower in _AIR.items()},
    **{f"air.fast_{name}": lower for name, lower in _metal_functions(fast=True).items()},
    **{f"llvm.{name}": _AIR[name] for name in _SAME_IN_LLVM.split()},
    "llvm.fmuladd": _multiply_add,
    "llvm.nearbyint": _AIR["rint"],
    "llvm.roundeven": _AIR["rint"],
    "llvm.minnum": _AIR["fmin"],
    "llvm.maxnum": _AIR["fmax"],
    "llvm.minimumnum": _AIR["fmin"],
    "llvm.maximumnum": _AIR["fmax"],
    "llvm.minimum": _elementwise(minimum),
    "llvm.maximum": _elementwise(maximum),
    "llvm.canonicalize": _elementwise(FloatFunction(lambda x: x * 1, any_width=True)),
    "llvm.is.fpclass": _class_test(None),
    "llvm.vector.reduce.fadd": _reduction(FloatFunction(operator.add, any_width=True)),
    "llvm.vector.reduce.fmul": _reduction(FloatFunction(operator.mul, any_width=True)),
    "llvm.vector.reduce.fmin": _reduction(FUNCTIONS["fmin"]),
    "llvm.vector.reduce.fmax": _reduction(FUNCTIONS["fmax"]),
    "llvm.vector.reduce.fminimum": _reduction(minimum),
    "llvm.vector.reduce.fmaximum": _reduction(maximum),
}
