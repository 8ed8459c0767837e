"""Finds the function that lowers an instruction."""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice
from typing import TYPE_CHECKING, Any, Final, TypeAlias, TypeVar

from metal2vulkan.ir import ops
from metal2vulkan.ir.intrinsics.rows import Family
from metal2vulkan.ir.ops import Instr
from metal2vulkan.ir.types import I64, MATRIX_CELLS, VOID, Kind, Type
from metal2vulkan.ir.values import Value
from metal2vulkan.lower import accesses, bitcasts, composites, constants, floats, integers
from metal2vulkan.lower.intrinsics import handlers_of
from metal2vulkan.lower.intrinsics.barriers import order_lanes
from metal2vulkan.lower.maths.operands import unsupported
from metal2vulkan.lower.values import Data, Lowered

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

_Operation = TypeVar("_Operation", bound=Instr)
_Lowering: TypeAlias = "Callable[[Context, Any], Lowered]"

_NO_VALUE: Final[Data] = []
"""What holds a `void`."""


def _for(
    kind: type[_Operation], lower: Callable[[Context, _Operation], Lowered]
) -> tuple[type[Instr], _Lowering]:
    """An entry of `LOWERINGS`. It is here so that mypy checks that `lower` takes a `kind`."""
    return kind, lower


def _call(cx: Context, call: ops.Call) -> Lowered:
    intrinsic = call.callee.intrinsic
    ordering = cx.program.uses.ordering
    if call in ordering.before and intrinsic.family is not Family.Barriers:
        order_lanes(cx, ordering.before[call])
    result = handlers_of(intrinsic.family)[intrinsic.name](cx, call)
    if call in ordering.after:
        order_lanes(cx, ordering.after[call])
    if call.type is VOID:
        return _NO_VALUE
    assert result is not None, f"the handler of {intrinsic.name} gave no result"
    return result


def _store(cx: Context, store: ops.Store) -> Lowered:
    value, pointer = store.args
    accesses.store(cx, cx.pointer(pointer), cx.data(value), value.type, store.align)
    return _NO_VALUE


LOWERINGS: Final = dict(
    [
        _for(ops.IntBinary, integers.binary),
        _for(ops.IntCompare, integers.compare),
        _for(ops.Extend, integers.extend),
        _for(ops.Trunc, integers.truncate),
        _for(ops.FloatBinary, floats.binary),
        _for(ops.FNeg, floats.negate),
        _for(ops.FloatCompare, floats.compare),
        _for(ops.FloatResize, floats.resize),
        _for(ops.IntToFloat, floats.from_integer),
        _for(ops.FloatToInt, lambda cx, cast: floats.to_integer(cx, cast, cast.signed)),
        _for(ops.Bitcast, bitcasts.bitcast),
        _for(ops.PtrToInt, bitcasts.to_integer),
        _for(ops.IntToPtr, bitcasts.to_pointer),
        _for(ops.AddrSpaceCast, lambda cx, cast: cx.values[cast.args[0]]),
        _for(ops.Select, composites.select),
        _for(ops.ExtractElement, composites.extract_element),
        _for(ops.InsertElement, composites.insert_element),
        _for(ops.ShuffleVector, composites.shuffle),
        _for(ops.ExtractValue, composites.extract_value),
        _for(ops.InsertValue, composites.insert_value),
        _for(ops.Alloca, lambda cx, alloca: cx.memory.origin(alloca)),
        _for(ops.GetElementPtr, accesses.element_pointer),
        _for(ops.Load, accesses.load_instruction),
        _for(ops.Store, _store),
        _for(ops.Call, _call),
        _for(ops.SpecConstant, constants.function_constant),
        _for(ops.IsDefined, constants.is_defined),
    ]
)
"""For each class of operation that can stand in a block's body."""


def lower_wide_instruction(cx: Context, instr: Instr) -> Lowered:
    """Lowers an instruction whose result or first operand has a type that SPIR-V lacks."""
    if not _is_elementwise(instr):
        return LOWERINGS[type(instr)](cx, instr)
    if instr.type.kind is Kind.Vector:
        return _lane_by_lane(cx, instr)
    if not isinstance(instr, ops.IntArithmetic):
        raise unsupported(instr)
    from metal2vulkan.lower.wide import lower_wide

    return lower_wide(cx, instr)


def _is_elementwise(instr: Instr) -> bool:
    if isinstance(instr, ops.Call):
        return instr.callee.intrinsic.elementwise
    if isinstance(instr, ops.Select):
        return instr.args[0].type.kind is Kind.Vector
    return isinstance(instr, ops.IntArithmetic | ops.FloatArithmetic)


def _lane_by_lane(cx: Context, instr: Instr) -> Data:
    """Lowers a scalar copy of `instr` for each lane. Of a matrix, only the lane's cells count."""
    columns = [
        _lane_values(cx, arg) if arg.type.kind is Kind.Vector else [arg] * instr.type.count
        for arg in instr.args
    ]
    lanes: list[Data] = []
    for args in islice(zip(*columns, strict=True), MATRIX_CELLS if instr.type.is_matrix else None):
        lane = instr.with_operands(_lane_type(instr.type), list(args))
        is_wide = lane.type.wide or args[0].type.wide
        cx.values[lane] = (lower_wide_instruction if is_wide else LOWERINGS[type(lane)])(cx, lane)
        lanes.append(cx.data(lane))
    return bitcasts.from_lanes(cx.b, lanes, instr.type)


def _lane_type(vector: Type) -> Type:
    """A pointer lies in a vector as its 64 bits."""
    return I64 if vector.holds_pointer else vector.element


def _lane_values(cx: Context, vector: Value) -> list[Value]:
    """A stand-in value for each lane of `vector`, already lowered."""
    values: list[Value] = []
    for lane in bitcasts.lanes_of(cx.b, cx.data(vector), vector.type):
        values.append(Instr(_lane_type(vector.type), []))
        cx.values[values[-1]] = lane
    return values
