"""Lets a trial run on a device that does not promise to round to nearest even, such as SwiftShader.

The module contract tells a host to exclude that property there. This makes the same module from
the bytes, so it serves for bundles and for other translators too.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from m2v_gates.execution.trials import Trial
from m2v_gates.runner import DeviceFacts
from metal2vulkan import spirv
from metal2vulkan.spirv.names import Capability, ExecutionMode, Op

_PROPERTIES: Final = {bits: f"shaderRoundingModeRTEFloat{bits}" for bits in (16, 32, 64)}


def with_device_rounding(trial: Trial, facts: DeviceFacts) -> Trial:
    """The trial itself if the device has what it asks for, and else one that asks for no mode."""
    if all(map(facts.has, _PROPERTIES.values())):
        return trial
    module = spirv.parse(trial.spirv)
    modes = [
        each
        for each in module.instructions
        if each.opcode == Op.ExecutionMode and each.operands[1] == ExecutionMode.RoundingModeRTE
    ]
    if all(facts.has(_PROPERTIES[mode.operands[2]]) for mode in modes):
        return trial
    dropped = {*modes, (Op.Capability, (Capability.RoundingModeRTE,))}
    kept = [each for each in module.instructions if each not in dropped]
    features = [
        name
        for name in trial.reflection.get("required_features", ())
        if name not in _PROPERTIES.values()
    ]
    return replace(
        trial,
        spirv=spirv.assemble(module._replace(instructions=kept)),
        reflection={**trial.reflection, "required_features": features},
    )
