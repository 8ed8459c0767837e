"""Functions of floats: `air.X`, `air.fast_X` and LLVM's own."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.types import BFLOAT, DOUBLE, Kind, Type
from metal2vulkan.ir.values import Instr, bits_of
from metal2vulkan.lower.maths import exact, rounded, trigonometric
from metal2vulkan.lower.maths.expr import Expr, vector
from metal2vulkan.lower.maths.formats import PRECISION, infinity_bits, narrow, widen
from metal2vulkan.lower.maths.functions import FUNCTIONS, FloatFunction, maximum, minimum
from metal2vulkan.lower.maths.geometric import GEOMETRIC
from metal2vulkan.lower.maths.operands import demote, operands, promote, scalars, unsupported
from metal2vulkan.lower.values import Data
from metal2vulkan.spirv.names import Glsl
from metal2vulkan.spv.nodes import BOOL, U32, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _is_fast(instr: Instr) -> bool:
    name: str = instr.detail
    return name.startswith("air.fast_")


def _held(cx: Context, instr: Instr, count: int) -> tuple[Type, list[Expr]]:
    """The scalar type of the first `count` operands, which are floats of one type, and those."""
    found = operands(cx, instr, count)
    type = instr.args[0].type
    if type.scalar not in PRECISION or any(arg.type is not type for arg in instr.args[1:count]):
        raise unsupported(instr)
    return type.scalar, found


def _floats(cx: Context, instr: Instr, count: int) -> tuple[Type, list[Expr]]:
    """As `_held`, widened to 32 bits. Metal has no doubles."""
    type, found = _held(cx, instr, count)
    if type is DOUBLE:
        raise unsupported(instr)
    return type, [widen(x, type) for x in found]


def _apply(function: FloatFunction, type: Type, fast: bool, *held: Expr) -> Expr:
    compute = (fast and function.fast) or function.precise
    if function.any_width and type is not BFLOAT:
        return compute(*held)
    return narrow(compute(*(widen(x, type) for x in held)), type)


def _elementwise(function: FloatFunction) -> Handler:
    def lower(cx: Context, instr: Instr) -> Node:
        type, held = _held(cx, instr, function.operands)
        if instr.type is not instr.args[0].type or (type is DOUBLE and not function.any_width):
            raise unsupported(instr)
        return _apply(function, type, _is_fast(instr), *held).node

    return lower


def _multiply_add(cx: Context, instr: Instr) -> Node:
    """Fused or not, as the device likes."""
    if instr.type.scalar is BFLOAT:
        _, (x, y, z) = _floats(cx, instr, 3)
        return narrow(x.mad(y, z), BFLOAT).node
    values = cx.values
    a, b, c = [values[arg] for arg in instr.args]
    result = cx.b.ext(Glsl.Fma, a.type, a, b, c)
    return result if cx.fast_math else cx.b.exact(result)


def _fma(cx: Context, instr: Instr) -> Node:
    type, (x, y, z) = _held(cx, instr, 3)
    if type is DOUBLE or (cx.fast_math and type is not BFLOAT):
        return x.mad(y, z).node
    return rounded.fma(x, y, z, type).node


def _copysign(cx: Context, instr: Instr) -> Node:
    _, (x, y) = _held(cx, instr, 2)
    return exact.copysign(x, y).node


def _nextafter(cx: Context, instr: Instr) -> Node:
    type, (x, y) = _held(cx, instr, 2)
    return exact.nextafter(x, y, type).node


def _fract(cx: Context, instr: Instr) -> Node:
    """Stays below 1 where a tiny negative number would round up to it."""
    type, (x,) = _floats(cx, instr, 1)
    fraction, below_one = x - x.ext(Glsl.Floor), 1 - 2.0 ** -PRECISION[type]
    return narrow(fraction.where(fraction > below_one, below_one), type).node


def _ldexp(cx: Context, instr: Instr) -> Node:
    type, (x,) = _floats(cx, instr, 1)
    exponent = operands(cx, instr, 2)[1]
    if instr.args[1].type.scalar.kind is not Kind.Int:
        raise unsupported(instr)
    exponent = promote(exponent, instr.args[1].type.scalar.bits, signed=True)
    if exponent.type.bits > 32:
        exponent = exponent.clamp(-(2**31), 2**31 - 1).resize(U32)
    if exponent.type.lanes < x.type.lanes:
        exponent = vector([exponent] * x.type.lanes)
    return narrow(exact.ldexp(x, exponent), type).node


def _ilogb(cx: Context, instr: Instr) -> Node:
    _, (x,) = _floats(cx, instr, 1)
    return demote(exact.ilogb(x), instr.type).node


def _fast_sincos(x: Expr) -> tuple[Expr, Expr]:
    return x.ext(Glsl.Sin), x.ext(Glsl.Cos)


def _two_results(function: Callable[[Expr], tuple[Expr, Expr]]) -> Handler:
    """AIR stores the second result through a pointer, and LLVM returns a struct."""

    def lower(cx: Context, instr: Instr) -> Data:
        type, (x,) = _floats(cx, instr, 1)
        first, second = function(x)
        first = narrow(first, type)
        if second.type.is_float:
            second = narrow(second, type)
        if instr.type.kind is Kind.Struct:
            if not second.type.is_float and instr.type.members[1].scalar.kind is Kind.Int:
                second = demote(second, instr.type.members[1])
            return [first.node, second.node]
        if len(instr.args) != 2 or not instr.args[1].type.is_pointer:
            raise unsupported(instr)
        cx.memory.store(cx.pointer(instr.args[1]), second.node, second.type.scalar.size)
        return first.node

    return lower


def _classify(x: Expr, type: Type, classes: int) -> Expr:
    """`classes` has LLVM's bits: two kinds of NaN, then from -infinity up to +infinity."""
    bits = x.bits()
    sign, infinity, normal = 1 << type.bits - 1, infinity_bits(type), 1 << PRECISION[type] - 1
    size = bits & sign - 1
    kind = (size > 0).number() + (size >= normal).number() + (size >= infinity).number()
    index = (kind + 6).where(bits.negative(), 5 - kind)
    index = index.where(size > infinity, (size >= infinity + normal // 2).number())
    return (index.like(classes) >> index & 1).ne(0)


def _class_test(classes: int | None) -> Handler:
    """None takes the classes from the second operand."""

    def lower(cx: Context, instr: Instr) -> Node:
        type, (x,) = _held(cx, instr, 1)
        if instr.type.scalar.bits != BOOL.bits:
            raise unsupported(instr)
        return _classify(x, type, classes or bits_of(instr.args[1]) or 0).node

    return lower


def _signbit(cx: Context, instr: Instr) -> Node:
    _, (x,) = _held(cx, instr, 1)
    return demote(x.negative().number(), instr.type).node


def _geometric(count: int, function: Callable[..., Expr]) -> Handler:
    def lower(cx: Context, instr: Instr) -> Node:
        type, _ = _floats(cx, instr, min(count, 2))
        found = [widen(x, type) for x in operands(cx, instr, count)]
        return narrow(function(_is_fast(instr), *found), type).node

    return lower


def _reduction(function: FloatFunction, start: bool = False) -> Handler:
    """In the order of the lanes, after a starting value if there is one."""

    def lower(cx: Context, instr: Instr) -> Node:
        lanes = [lane for arg in instr.args[: 1 + start] for lane in scalars(cx, arg)]
        return reduce(lambda x, y: _apply(function, instr.type, False, x, y), lanes).node

    return lower


_AIR: Final[dict[str, Handler]] = {
    **{name: _elementwise(function) for name, function in FUNCTIONS.items()},
    "fma": _fma,
    "copysign": _copysign,
    "nextafter": _nextafter,
    "fract": _fract,
    "ldexp": _ldexp,
    "ilogb": _ilogb,
    "frexp": _two_results(exact.frexp),
    "modf": _two_results(exact.modf),
    "sincos": _two_results(trigonometric.sincos),
    "isnan": _class_test(0x003),
    "isinf": _class_test(0x204),
    "isfinite": _class_test(0x1F8),
    "isnormal": _class_test(0x108),
    "signbit": _signbit,
    **{name: _geometric(*row) for name, row in GEOMETRIC.items()},
}
_SAME_IN_LLVM: Final = (
    "fabs floor ceil trunc rint round copysign fma sqrt ldexp frexp modf exp exp2 exp10 log log2 "
    "log10 pow sin cos tan sincos asin acos atan atan2 sinh cosh tanh"
)

TABLE: Final[dict[str, Handler]] = {
    **{f"air.{prefix}{name}": lower for name, lower in _AIR.items() for prefix in ("", "fast_")},
    **{f"llvm.{name}": _AIR[name] for name in _SAME_IN_LLVM.split()},
    "air.fast_sincos": _two_results(_fast_sincos),
    "llvm.fmuladd": _multiply_add,
    "llvm.nearbyint": _AIR["rint"],
    "llvm.roundeven": _AIR["rint"],
    "llvm.minnum": _AIR["fmin"],
    "llvm.maxnum": _AIR["fmax"],
    "llvm.minimumnum": _AIR["fmin"],
    "llvm.maximumnum": _AIR["fmax"],
    "llvm.minimum": _elementwise(minimum),
    "llvm.maximum": _elementwise(maximum),
    "llvm.canonicalize": _elementwise(FloatFunction(1, lambda x: x * 1, any_width=True)),
    "llvm.is.fpclass": _class_test(None),
    "llvm.vector.reduce.fadd": _reduction(
        FloatFunction(2, operator.add, any_width=True), start=True
    ),
    "llvm.vector.reduce.fmul": _reduction(
        FloatFunction(2, operator.mul, any_width=True), start=True
    ),
    "llvm.vector.reduce.fmin": _reduction(FUNCTIONS["fmin"]),
    "llvm.vector.reduce.fmax": _reduction(FUNCTIONS["fmax"]),
    "llvm.vector.reduce.fminimum": _reduction(minimum),
    "llvm.vector.reduce.fmaximum": _reduction(maximum),
}
