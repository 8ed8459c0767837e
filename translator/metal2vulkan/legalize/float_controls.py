"""Asks for the float behaviour that Metal has and that Vulkan leaves to the driver."""

from __future__ import annotations

from typing import Final, NamedTuple

from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.spirv.names import Capability, ExecutionMode, Op
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F16, F32, F64, Node, Ty
from metal2vulkan.target import Target


class _Control(NamedTuple):
    mode: int
    capability: int
    feature: str
    """Vulkan's name for it, without the width."""


_SPECIAL_VALUES: Final = _Control(
    ExecutionMode.SignedZeroInfNanPreserve,
    Capability.SignedZeroInfNanPreserve,
    "shaderSignedZeroInfNanPreserveFloat",
)
_ROUNDING: Final = _Control(
    ExecutionMode.RoundingModeRTE, Capability.RoundingModeRTE, "shaderRoundingModeRTEFloat"
)
_DENORMALS: Final = _Control(
    ExecutionMode.DenormPreserve, Capability.DenormPreserve, "shaderDenormPreserveFloat"
)

_MOVES: Final = frozenset(
    (
        *(Op.Load, Op.Store, Op.Select, Op.Bitcast, Op.GroupNonUniformShuffle),
        *(Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert),
        *(Op.VectorShuffle, Op.VectorExtractDynamic, Op.VectorInsertDynamic),
    )
)
"""These pass a value's bits on, and compute nothing."""
_ROUNDS: Final = frozenset(
    (
        *(Op.FAdd, Op.FSub, Op.FMul, Op.FDiv, Op.Dot, Op.VectorTimesScalar, Op.ExtInst),
        *(Op.FConvert, Op.ConvertSToF, Op.ConvertUToF),
        *(Op.GroupNonUniformFAdd, Op.GroupNonUniformFMul, Op.AtomicFAddEXT),
    )
)
"""These may round, if their result is a float."""


def add_float_controls(
    module: ModuleTree, graph: FlowGraph, declared: Declared, target: Target
) -> None:
    """Adds the execution modes for the widths of float that the module uses.

    A control that the target lacks is left to the driver.
    """

    def ask(control: _Control, types: list[Ty]) -> None:
        for width in target.float_modes(control.feature, (ty.bits for ty in types)):
            module.modes.append([control.mode, width])
            module.require(control.capability)
            module.require(f"{control.feature}{width}")

    used = [ty for ty in (F16, F32, F64) if ty in declared]
    if module.float_controls:
        ask(_SPECIAL_VALUES, used)
    # Apple's GPUs round to the nearest even with fast math too, where Vulkan may truncate. Some
    # devices take only one rounding mode for all widths (`roundingModeIndependence`).
    if module.float_controls or F16 in used or (used and _rounds(graph)):
        ask(_ROUNDING, used)
    # Apple's GPUs keep half denormals, and FP4 and FP8 are decoded through them. Doubles go along,
    # since some devices have one setting for both (`denormBehaviorIndependence`).
    # Where floats would have to go along too, the matter is left to the driver.
    can_keep = target.has(f"{_DENORMALS.feature}16") and target.denorm_independence != "none"
    if F16 in used and can_keep and _computes_in_half(graph):
        ask(_DENORMALS, [ty for ty in used if ty is not F32])


def _rounds(graph: FlowGraph) -> bool:
    return any(
        node.op in _ROUNDS and node.type.is_float for block in graph.blocks for node in block.nodes
    )


def _computes_in_half(graph: FlowGraph) -> bool:
    return any(
        isinstance(value, Node) and value.type.scalar is F16
        for block in graph.blocks
        for node in block.nodes
        if node.op not in _MOVES
        for value in (node, *node.args)
    )
