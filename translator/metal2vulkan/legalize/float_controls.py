"""Asks for the float behaviour that Metal has and that Vulkan leaves to the driver."""

from __future__ import annotations

from collections.abc import Collection
from typing import Final, NamedTuple

from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.spirv.names import Capability, ExecutionMode
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import F16, F32, F64, Ty


class _Control(NamedTuple):
    mode: int
    capability: int
    feature: str
    """Vulkan's name for it, without the width."""
    with_fast_math: tuple[Ty, ...]
    """The types that need it even under fast math."""


_CONTROLS: Final = (
    _Control(
        ExecutionMode.SignedZeroInfNanPreserve,
        Capability.SignedZeroInfNanPreserve,
        "shaderSignedZeroInfNanPreserveFloat",
        (),
    ),
    # Metal rounds to half to the nearest even with fast math too. Vulkan may truncate.
    _Control(
        ExecutionMode.RoundingModeRTE,
        Capability.RoundingModeRTE,
        "shaderRoundingModeRTEFloat",
        (F16,),
    ),
)


def add_float_controls(module: ModuleTree, declared: Declared, excluded: Collection[str]) -> None:
    """Adds the execution modes for each width of float that the module uses.

    A control whose feature is among `excluded` is left to the driver.
    """
    for control in _CONTROLS:
        for ty in (F16, F32, F64) if module.float_controls else control.with_fast_math:
            feature = f"{control.feature}{ty.bits}"
            if ty in declared and feature not in excluded:
                module.modes.append([control.mode, ty.bits])
                module.require(control.capability)
                module.require(feature)
