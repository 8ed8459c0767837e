"""What only a fragment function can do: derivatives, discard, interpolation and sample queries."""

from __future__ import annotations

from functools import partial
from typing import Final

from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.errors import InputError, OptionError, UnsupportedError
from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.context import Context, Handler
from metal2vulkan.lower.graphics.fragment import FragmentInterface
from metal2vulkan.lower.helper_threads import is_helper
from metal2vulkan.lower.values import held_as
from metal2vulkan.lower.widths import narrow, widen
from metal2vulkan.spirv.names import Capability, Decoration, Glsl, Op
from metal2vulkan.spv.nodes import F32, U32, Node, vec

_SAMPLE_POSITIONS: Final = {  # In sixteenths of a pixel: standard in both APIs.
    1: ((8, 8),),
    2: ((12, 12), (4, 4)),
    4: ((6, 2), (14, 6), (2, 10), (10, 14)),
    8: ((9, 5), (7, 11), (13, 9), (5, 3), (3, 13), (1, 7), (11, 15), (15, 1)),
}


def _interface(cx: Context, call: Call) -> FragmentInterface:
    """Refuses the call in any other stage."""
    if not isinstance(cx.interface, FragmentInterface):
        raise UnsupportedError(f"{call.callee.symbol} outside a fragment function")
    return cx.interface


def _derivative(op: int, cx: Context, call: Call) -> Node:
    _interface(cx, call)
    value = widen(cx.b, cx.node(call.args[0]), F32)
    return narrow(cx.b, cx.b.op(op, value.type, value), held_as(call.type).scalar)


def _discard(cx: Context, call: Call) -> None:
    """The thread goes on as a helper: its neighbours' derivatives hold, and its stores do not."""
    _interface(cx, call).discards = True
    cx.b.effect(Op.DemoteToHelperInvocation)


def _is_helper(cx: Context, call: Call) -> Node:
    return is_helper(cx)


def _interpolate(place: str, linear: bool, cx: Context, call: Call) -> Node:
    b, interpolants = cx.b, _interface(cx, call).interpolants
    ty = held_as(call.type)

    def of(root: Root) -> Node:
        variable = interpolants.get(root.argument.position) if root.argument else None
        if variable is None or variable.type.args[1] is not ty.like(F32):
            raise InputError(f"{call.callee.symbol} takes an interpolant of its type")
        if linear != ((Decoration.NoPerspective,) in cx.module.decorations[variable]):
            raise InputError(f"{call.callee.symbol} takes an interpolant of its mode")
        if place == "center":
            return b.load(variable)
        cx.module.require(Capability.InterpolationFunction)
        if place == "centroid":
            return b.ext(Glsl.InterpolateAtCentroid, ty.like(F32), variable)
        where = cx.node(call.args[1])
        if place == "sample":
            return b.ext(Glsl.InterpolateAtSample, ty.like(F32), variable, b.resize(where, U32))
        # Metal measures from the pixel's corner, and Vulkan from its centre.
        offset = b.binary(Op.FSub, widen(b, where, F32), 0.5)
        return b.ext(Glsl.InterpolateAtOffset, ty.like(F32), variable, offset)

    value = cx.memory.each_root(cx.pointer(call.args[0]), of)
    return narrow(b, value, ty.scalar) if value else cx.module.zero(ty)


def _sample_count(cx: Context, call: Call) -> int:
    _interface(cx, call)
    if cx.options.sample_count is None:
        detail = f"Vulkan has no {call.callee.symbol}; give sample_count (--sample-count)"
        raise OptionError("the number of samples is needed", detail)
    return cx.options.sample_count


def _number_of_samples(cx: Context, call: Call) -> Node:
    return cx.b.const(held_as(call.type), _sample_count(cx, call))


def _sample_position(cx: Context, call: Call) -> Node:
    b = cx.b
    index = b.resize(cx.node(call.args[0]), U32)
    position: Node = b.const(vec(F32, 2), 0)
    for number, point in enumerate(_SAMPLE_POSITIONS[_sample_count(cx, call)]):
        candidate = b.vector([b.const(F32, sixteenths / 16) for sixteenths in point])
        position = b.select(b.compare(Op.IEqual, index, number), candidate, position)
    return narrow(b, position, held_as(call.type).scalar)


HANDLERS: Final[dict[str, Handler]] = {
    "air.dfdx": partial(_derivative, Op.DPdxFine),
    "air.dfdy": partial(_derivative, Op.DPdyFine),
    "air.fwidth": partial(_derivative, Op.FwidthFine),
    "air.discard_fragment": _discard,
    "air.simd_is_helper_thread": _is_helper,
    "air.quad_is_helper_thread": _is_helper,
    "air.get_num_samples": _number_of_samples,
    "air.get_sample_position": _sample_position,
    **{
        f"air.interpolate_{place}_{mode}": partial(_interpolate, place, mode != "perspective")
        for place in ("center", "centroid", "sample", "offset")
        for mode in ("perspective", "no_perspective")
    },
}
