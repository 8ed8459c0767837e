"""What Vulkan leaves to a device, and what it forbids a module. Reports quote these rules."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntEnum, IntFlag
from typing import Final


class Freedom(IntFlag):
    """Something that a conforming device may do. A right module computes the same regardless."""

    Race = 1 << 0
    InactiveLane = 1 << 1
    Uninitialized = 1 << 2
    UndefinedResult = 1 << 3
    Denormals = 1 << 4
    Contraction = 1 << 5
    UnfusedFma = 1 << 6
    Truncation = 1 << 7
    SignOfZero = 1 << 8
    Inaccuracy = 1 << 9
    Apart = 1 << 10
    SkippedRounding = 1 << 11


NO_FREEDOM: Final = Freedom(0)
UNDEFINED_VALUES: Final = (
    Freedom.Race | Freedom.InactiveLane | Freedom.Uninitialized | Freedom.UndefinedResult
)
"""The freedoms that give a value with no relation to the right one."""


class Breach(IntEnum):
    """What a module may never do. The run ends there."""

    OutOfBounds = 1
    Misaligned = 2
    NonWritable = 3
    NonReadable = 4
    DivergentBarrier = 5
    Unreachable = 6
    Endless = 7
    WrongDescriptor = 8
    DivergentDescriptor = 9


class RaceCause(IntEnum):
    """Why two accesses to the same bytes, of which one writes, are not ordered."""

    NoBarrier = 1
    NotCoherent = 2
    NotAliased = 3
    AtomicScope = 4
    Apart = 5


_APART: Final = (
    "lanes that parted at a branch need not have met again. Without MaximallyReconvergesKHR they "
    "reconverge only where the workgroup's flow was uniform, or with SubgroupUniformControlFlowKHR "
    "the subgroup's"
)
FREEDOM_RULES: Final[Mapping[Freedom, str]] = {
    Freedom.Race: "a data race leaves the value undefined",
    Freedom.InactiveLane: "a value read from an inactive lane is undefined",
    Freedom.Uninitialized: "what is not initialized holds an undefined value",
    Freedom.UndefinedResult: "the result is undefined for these operands",
    Freedom.Denormals: "without DenormPreserve, a denormal may be flushed to zero",
    Freedom.Contraction: "without NoContraction, a product and a sum may be fused",
    Freedom.UnfusedFma: "Fma may round its product",
    Freedom.Truncation: "without RoundingModeRTE, a result may be rounded toward zero",
    Freedom.SignOfZero: "without SignedZeroInfNanPreserve, a zero may have either sign",
    Freedom.Inaccuracy: "the result may be off by the error that Vulkan allows this instruction",
    Freedom.Apart: _APART,
    Freedom.SkippedRounding: (
        "a float that is converted to a half and back, with no arithmetic in between, need not "
        "be rounded"
    ),
}
BREACH_RULES: Final[Mapping[Breach, str]] = {
    Breach.OutOfBounds: "an access must lie within its buffer, array or variable",
    Breach.Misaligned: "an address must have the alignment that its access states",
    Breach.NonWritable: "what is decorated NonWritable must not be written",
    Breach.NonReadable: "what is decorated NonReadable must not be read",
    Breach.DivergentBarrier: "all invocations of a workgroup must reach the same barrier together",
    Breach.Unreachable: "OpUnreachable must not be reached",
    Breach.Endless: "a kernel must end, and no invocation is promised progress while another waits",
    Breach.WrongDescriptor: "an image's type must match the view and the format that are bound",
    Breach.DivergentDescriptor: "a descriptor that differs between lanes must be NonUniform",
}
RACE_RULES: Final[Mapping[RaceCause, str]] = {
    RaceCause.NoBarrier: "no barrier between them has the scope and the semantics to order them",
    RaceCause.NotCoherent: "a barrier orders accesses to a resource only if both are Coherent",
    RaceCause.NotAliased: "two variables may share memory only if both are Aliased",
    RaceCause.AtomicScope: "the scope of each atomic must include the other's invocation",
    RaceCause.Apart: f"a subgroup barrier orders only those that reach it together, and {_APART}",
}
ASSIGNMENT_RULE: Final = (
    "a device chooses which invocations share a subgroup, and its size unless that is required, "
    "and need fill it only if the workgroup's X is a multiple of that size"
)


class NotModelled(Exception):
    """The module uses something that the strict executor does not have. The text names it."""
