"""The two devices that the strict executor can be. Each launch runs on both."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Final

import numpy as np

from m2v_gates.executions import STRICT_EXECUTOR
from m2v_gates.reference.scalars import Int64s
from m2v_gates.runner.facts import DeviceFacts, Limit
from m2v_gates.runner.interface import ShaderInterface
from m2v_gates.strict.machine.memory import ORIGIN
from m2v_gates.strict.rules import UNDEFINED_VALUES, Freedom

ABSENT: Final = -1
"""In place of an invocation, for a lane that holds none."""
_LEAST_LANES: Final = 32
_GOLDEN: Final = 0x9E3779B1
_LIMITS: Final[Mapping[str, Limit]] = {
    "maxComputeSharedMemorySize": 1 << 20,
    "maxComputeWorkGroupCount": (1 << 31,) * 3,
    "maxComputeWorkGroupInvocations": 1024,
    "maxComputeWorkGroupSize": (1024,) * 3,
    "maxComputeWorkgroupSubgroups": 1024,
    "maxStorageBufferRange": ORIGIN,
    "maxUniformBufferRange": ORIGIN,
    "minStorageBufferOffsetAlignment": 16,
    "minSubgroupSize": _LEAST_LANES,
    "requiredSubgroupSizeStages": -1,
    "subgroupSupportedOperations": -1,
    "subgroupSupportedStages": -1,
}


@dataclass(frozen=True)
class Temperament:
    """One way to make the choices that Vulkan leaves to a device."""

    lanes: int
    """In a subgroup, unless the pipeline requires 32."""
    backward: bool
    """Workgroups, subgroups and lanes take their turns from last to first."""
    seed: int
    """Of undefined values and of errors. With 0, undefined values have every bit set."""
    freedoms: Freedom

    def facts(self, interface: ShaderInterface) -> DeviceFacts:
        """This device, with whatever features a module asks for."""
        return DeviceFacts(
            0,
            STRICT_EXECUTOR,
            "other",
            "no driver",
            (1, 3, 0),
            frozenset(interface.required_extensions),
            frozenset((*interface.required_features, "subgroupSizeControl")),
            {**_LIMITS, "maxSubgroupSize": self.lanes},
        )

    def assignment(self, invocations: int, lanes: int, may_leave_gaps: bool) -> Int64s:
        """The local index of the invocation in each lane of each subgroup, or `ABSENT`."""
        scrambled = np.argsort((np.arange(1, invocations + 1) * (_GOLDEN + 2 * self.seed)) % 65521)
        if not may_leave_gaps:
            return _in_subgroups(scrambled, lanes)
        return _in_subgroups(np.stack([np.full(invocations, ABSENT), scrambled], 1).ravel(), lanes)


def _in_subgroups(invocations: Int64s, lanes: int) -> Int64s:
    padded = np.pad(invocations, (0, -invocations.size % lanes), constant_values=ABSENT)
    return padded.reshape(-1, lanes)


def usual_assignment(invocations: int, lanes: int) -> Int64s:
    """As `Temperament.assignment`, for a device that fills its subgroups in order."""
    return _in_subgroups(np.arange(invocations), lanes)


_ALWAYS: Final = UNDEFINED_VALUES | Freedom.Inaccuracy
TEMPERAMENTS: Final = (
    Temperament(
        64,
        False,
        0,
        _ALWAYS | Freedom.Denormals | Freedom.Contraction | Freedom.SignOfZero | Freedom.Apart,
    ),
    Temperament(
        _LEAST_LANES,
        True,
        1,
        _ALWAYS | Freedom.UnfusedFma | Freedom.Truncation | Freedom.SkippedRounding,
    ),
)
