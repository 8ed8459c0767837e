"""Lanes of vectors, members of aggregates, and `select`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.values import Instr, Value, bits_of
from metal2vulkan.lower.bitcasts import from_lanes, lanes_of
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.values import Data, Lowered, native
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import U32, Constant, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def select(b: Builder, condition: Node, x: Data, y: Data) -> Data:
    if isinstance(x, Node) and isinstance(y, Node):
        return x if x is y else b.op(Op.Select, x.type, condition, x, y)
    assert isinstance(x, list) and isinstance(y, list)
    return [select(b, condition, p, q) for p, q in zip(x, y, strict=True)]


def _select(cx: Context, instr: Instr) -> Lowered:
    condition, x, y = (cx.values[arg] for arg in instr.args)
    if not instr.type.is_pointer:
        return select(cx.b, condition, x, y)
    pairs = zip(cx.memory.parts(x, instr), cx.memory.parts(y, instr), strict=True)
    return cx.memory.from_parts([cx.b.select(condition, p, q) for p, q in pairs], instr)


def _result(cx: Context, instr: Instr, value: Data) -> Lowered:
    if instr.type.is_pointer and isinstance(value, Node):
        return cx.memory.decode(value, instr)
    return value


def _position(cx: Context, index: Value) -> Node:
    lowered = cx.values[index]
    if isinstance(lowered, list):
        lowered = lowered[0]
    return as_number(cx.b, lowered, index.type.bits, False, U32)


def _extract_element(cx: Context, instr: Instr) -> Lowered:
    b, (vector, index) = cx.b, instr.args
    value = cx.values[vector]
    lane = bits_of(index)
    if lane is not None:
        lane = min(lane, vector.type.count - 1)  # Past the end is poison.
        if isinstance(value, Node) and lane < value.type.lanes:
            return _result(cx, instr, b.lane(value, lane))
        return _result(cx, instr, lanes_of(b, value, vector.type)[lane])
    position = _position(cx, index)
    if isinstance(value, Node):
        return _result(cx, instr, b.op(Op.VectorExtractDynamic, value.type.scalar, value, position))
    result = value[0]
    for n, other in enumerate(value[1:], 1):
        result = select(b, b.compare(Op.IEqual, position, n), other, result)
    return _result(cx, instr, result)


def _insert_element(cx: Context, instr: Instr) -> Data:
    b, (vector, element, index) = cx.b, instr.args
    value, new = cx.values[vector], cx.data(element)
    lane = bits_of(index)
    if lane is None:
        position = _position(cx, index)
        if isinstance(value, Node) and isinstance(new, Node):
            return b.op(Op.VectorInsertDynamic, value.type, value, new, position)
        return [select(b, b.compare(Op.IEqual, position, n), new, v) for n, v in enumerate(value)]
    if isinstance(value, Node) and isinstance(new, Node):
        rebuilt = isinstance(value, Constant) or value.op == Op.CompositeConstruct
        if not rebuilt and lane < value.type.lanes:
            return b.op(Op.CompositeInsert, value.type, new, value, lane)
    lanes = lanes_of(b, value, instr.type)
    return from_lanes(b, [new if n == lane else v for n, v in enumerate(lanes)], instr.type)


def _shuffle(cx: Context, instr: Instr) -> Data:
    b, source = cx.b, instr.args[0].type
    operands = [cx.values[arg] for arg in instr.args]
    ty = native(instr.type)
    mask = instr.detail[: ty.lanes] if ty else instr.detail
    picks = [divmod(max(lane, 0), source.count) for lane in mask]
    held = native(source)
    if ty and held and all(lane < held.lanes for _, lane in picks):
        width = held.lanes
        chosen = [which * width + lane for which, lane in picks]
        if chosen == list(range(width)):
            whole: Data = operands[0]
            return whole
        return b.op(Op.VectorShuffle, ty, *operands, *chosen)
    lanes = [lanes_of(b, operand, source) for operand in operands]
    return from_lanes(b, [lanes[which][lane] for which, lane in picks], instr.type)


def _extract_value(cx: Context, instr: Instr) -> Lowered:
    value = cx.values[instr.args[0]]
    for index in instr.detail:
        value = value[index]
    return _result(cx, instr, value)


def _insert_value(cx: Context, instr: Instr) -> Data:
    def replaced(value: Data, path: list[int]) -> Data:
        if not path:
            return cx.data(instr.args[1])
        assert isinstance(value, list)
        return [*value[: path[0]], replaced(value[path[0]], path[1:]), *value[path[0] + 1 :]]

    return replaced(cx.values[instr.args[0]], instr.detail)


TABLE: Final[dict[str, Handler]] = {
    "select": _select,
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": _shuffle,
    "extractvalue": _extract_value,
    "insertvalue": _insert_value,
}
