"""Finds the handler of an instruction."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Final

from metal2vulkan.errors import TranslationError, UnsupportedError
from metal2vulkan.ir.types import VOID, Kind, Type
from metal2vulkan.ir.values import Instr, Value
from metal2vulkan.lower import accesses, bitcasts, composites, constants, floats, integers
from metal2vulkan.lower.intrinsics import handler_for
from metal2vulkan.lower.values import MATRIX_CELLS, Data, Lowered

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _call(cx: Context, instr: Instr) -> Lowered | None:
    """A handler takes its operands as it finds them declared, and may find a form it does not
    know. That is a refusal like any other."""
    handler = handler_for(instr.detail)
    try:
        result = handler(cx, instr)
        if result is None and instr.type is not VOID:
            raise TypeError("it has no result")
        return result
    except TranslationError:
        raise
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        operands = ", ".join(arg.type.name for arg in instr.args)
        cause = f"unsupported form of {instr.detail}"
        raise UnsupportedError(cause, f"{instr.type} ({operands})") from error


HANDLERS: Final[dict[str, Handler]] = {
    **accesses.TABLE,
    **bitcasts.TABLE,
    **composites.TABLE,
    **floats.TABLE,
    **integers.TABLE,
    "call": _call,
    "constant": constants.function_constant,
    "defined": constants.is_defined,
}
_BY_LANE: Final = {*floats.TABLE, *integers.TABLE}


def lower_wide_instruction(cx: Context, instr: Instr) -> Lowered | None:
    """For one whose result or first operand has a `wide` type."""
    type, op = instr.type, instr.op
    first = instr.args[0].type if instr.args else type
    if op == "call":
        by_lane = type.kind is Kind.Vector and "simdgroup_matrix" not in instr.detail
    else:
        by_lane = op in _BY_LANE or (op == "select" and first.kind is Kind.Vector)
    if not by_lane:
        return HANDLERS[op](cx, instr)
    if type.kind is Kind.Vector:
        return _lane_by_lane(cx, instr)
    if op not in integers.TABLE:
        raise UnsupportedError(f"unsupported form of {op}", f"{first} to {type}")
    from metal2vulkan.lower.wide import lower_wide

    return lower_wide(cx, instr)


def _lane_by_lane(cx: Context, instr: Instr) -> Data:
    columns = [
        _lane_values(cx, arg) if arg.type.kind is Kind.Vector else [arg] * instr.type.count
        for arg in instr.args
    ]
    lanes: list[Data] = []
    for args in islice(zip(*columns, strict=True), MATRIX_CELLS if instr.type.is_matrix else None):
        lane = Instr(instr.op, instr.type.element, list(args), instr.detail)
        is_wide = lane.type.wide or args[0].type.wide
        cx.values[lane] = (lower_wide_instruction if is_wide else HANDLERS[lane.op])(cx, lane)
        lanes.append(cx.data(lane))
    return bitcasts.from_lanes(cx.b, lanes, instr.type)


def _lane_values(cx: Context, vector: Value) -> list[Value]:
    type: Type = vector.type
    values: list[Value] = []
    for lane in bitcasts.lanes_of(cx.b, cx.values[vector], type):
        values.append(Instr("extractelement", type.element, [vector]))
        cx.values[values[-1]] = lane
    return values
