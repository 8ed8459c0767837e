"""A module, ready to run."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from m2v_gates.reference.scalars import Int64s
from m2v_gates.strict.decode.constants import Globals
from m2v_gates.strict.decode.flow import FunctionRows
from m2v_gates.strict.decode.frames import CallFrame, Decoding, Traffic
from m2v_gates.strict.decode.index import ModuleIndex
from m2v_gates.strict.decode.rows import FixedValue, RowLabel
from m2v_gates.strict.decode.variables import Prologue, VariablePlaces
from m2v_gates.strict.machine import scheduler
from m2v_gates.strict.rules import NotModelled
from metal2vulkan.spirv.names import BuiltIn, Capability, Decoration, ExecutionMode, Scope

_ALL_WIDTHS: Final = 16 + 32 + 64
_SUBGROUP_CAPABILITIES: Final = range(
    Capability.GroupNonUniform, Capability.GroupNonUniformQuad + 1
)


@dataclass(frozen=True, eq=False)
class RowProgram:
    rows: Int64s
    positions: Sequence[int]
    """In the module, of each row's instruction."""
    register_count: int
    fixed: Mapping[int, FixedValue]
    local_size: tuple[int, ...]
    places: VariablePlaces
    loose_traffic: Traffic
    """Of the accesses whose variable is not known, which may reach any buffer."""
    own_bytes: int
    tables: bytes
    float_controls: Mapping[str, int]
    """The values of the fields of `STRICT` that have these names."""
    synchronizes: bool
    has_subgroups: bool
    uniform_scope: int | None
    """As in `Decoding`."""


def _local_size(index: ModuleIndex, declared: Globals) -> tuple[int, ...]:
    for constant, bits in declared.constants.items():
        if index.decorations[constant].get(Decoration.BuiltIn) == (BuiltIn.WorkgroupSize,):
            return bits
    modes = {mode[0]: mode[1:] for mode in index.modes}
    if ExecutionMode.LocalSizeId in modes:
        return tuple(map(declared.number, modes[ExecutionMode.LocalSizeId]))
    return modes[ExecutionMode.LocalSize]


def _float_controls(index: ModuleIndex) -> dict[str, int]:
    def widths(wanted: int) -> int:
        return sum({mode[1] for mode in index.modes if mode[0] == wanted})

    if widths(ExecutionMode.RoundingModeRTZ) & 64:
        raise NotModelled("RoundingModeRTZ for 64 bits")
    return {
        "may_flush": _ALL_WIDTHS - widths(ExecutionMode.DenormPreserve),
        "must_flush": widths(ExecutionMode.DenormFlushToZero),
        "may_truncate": _ALL_WIDTHS - widths(ExecutionMode.RoundingModeRTE),
        "must_truncate": widths(ExecutionMode.RoundingModeRTZ),
        "may_lose_sign": _ALL_WIDTHS - widths(ExecutionMode.SignedZeroInfNanPreserve),
    }


def _uniform_scope(index: ModuleIndex) -> int | None:
    modes = {mode[0] for mode in index.modes}
    if ExecutionMode.MaximallyReconvergesKHR in modes:
        return None
    is_subgroup = ExecutionMode.SubgroupUniformControlFlowKHR in modes
    return Scope.Subgroup if is_subgroup else Scope.Workgroup


def decode_program(index: ModuleIndex, values: Mapping[int, bytes]) -> RowProgram:
    """`values` is by specialization id. Raises `NotModelled`."""
    has_subgroups = not index.capabilities.isdisjoint(_SUBGROUP_CAPABILITIES)
    uniform_scope = _uniform_scope(index) if has_subgroups else None
    decoding = Decoding(index, Globals(index, values), uniform_scope)
    rows, local_size = decoding.rows, _local_size(index, decoding.globals)
    frame = CallFrame(decoding, rows.constant(0))
    prologue, body = RowLabel(), RowLabel()
    rows.jump(prologue)
    rows.place(body)
    FunctionRows(frame, index.functions[index.entry], ()).add()
    rows.add(scheduler.finish)
    rows.place(prologue)
    places = Prologue(frame, local_size).places
    rows.jump(body)
    return RowProgram(
        rows.finish(),
        rows.positions,
        rows.register_count,
        rows.fixed,
        local_size,
        places,
        decoding.traffic.get(None, Traffic()),
        decoding.own_bytes,
        bytes(decoding.tables),
        _float_controls(index),
        decoding.synchronizes,
        has_subgroups,
        uniform_scope,
    )
