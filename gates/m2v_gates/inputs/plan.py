"""A plan: the grid of a launch and a few named values, from which `buffers` makes all the rest."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias, TypedDict, Unpack

from m2v_gates.inputs.cells import Learned
from m2v_gates.inputs.mutations import ParameterChange
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.launch import (
    Alias,
    Constant,
    Extent,
)
from m2v_gates.reference.scalars import FLOATS, Numbers
from m2v_gates.reference.signature import (
    Signature,
)

PlanValue: TypeAlias = float | Sequence[float] | Sequence[Sequence[float]] | Numbers | DataStyle
"""A number, numbers that repeat to fill a buffer or a member, or a style of random data."""
PlanValues: TypeAlias = dict[str, PlanValue]


class _PlanChanges(TypedDict, total=False):
    threadgroup: tuple[int, ...]
    threadgroups: tuple[int, ...]
    style: DataStyle
    count: int
    flags: bool
    seed: int
    is_extra: bool


@dataclass(frozen=True)
class LaunchPlan:
    """The few choices from which a whole launch is made."""

    threadgroup: tuple[int, ...]
    threadgroups: tuple[int, ...] = (1,)
    values: Mapping[str, PlanValue] = field(default_factory=dict)
    """By the name of an argument, a `member`, an `argument.member` or a function constant."""
    style: DataStyle = DataStyle.Plain
    """Of the data that is not named."""
    count: int = 69
    """The value of an integer parameter whose name says nothing about it."""
    flags: bool = False
    """The value of each boolean parameter and function constant."""
    seed: int = 0
    changes: tuple[ParameterChange, ...] = ()
    """Made to the parameters in turn."""
    is_extra: bool = False
    """As `LaunchResult.is_extra`."""
    aliases: Mapping[int, Alias] = field(default_factory=dict)
    """The slots that share another's buffer, if the function constants enable both."""
    learned: Learned | None = None

    def given(self, /, **values: PlanValue) -> LaunchPlan:
        """A copy with more named values."""
        return replace(self, values={**self.values, **values})

    def but(self, **changes: Unpack[_PlanChanges]) -> LaunchPlan:
        """A copy with other fields."""
        return replace(self, **changes)

    def changed(self, change: ParameterChange) -> LaunchPlan:
        """A copy with one more change to its parameters."""
        return replace(self, changes=(*self.changes, change))

    def flag(self, name: str, value: bool) -> bool:
        """What the changes make of a boolean."""
        for change in self.changes:
            value = change.flag(name, value)
        return value

    def integers(self, name: str, numbers: list[int]) -> list[int]:
        """What the changes make of an integer parameter."""
        for change in self.changes:
            numbers = change.integers(name, numbers)
        return numbers


def extent(sizes: tuple[int, ...]) -> Extent:
    """One to three sizes, filled up with ones."""
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


def constants_for(signature: Signature, plan: LaunchPlan) -> dict[int, Constant]:
    """A value for every function constant. The lanes of a vector differ, so that a swap shows."""
    constants: dict[int, Constant] = {}
    for constant in signature.constants:
        lanes: tuple[float, ...]
        if constant.element == "bool":
            first = plan.flag(constant.name, bool(plan.values.get(constant.name, plan.flags)))
            lanes = tuple(first != lane % 2 for lane in range(constant.lanes))
        else:
            usual = 0.75 if constant.element in FLOATS else 1 + 2 * plan.flags
            value = plan.values.get(constant.name, usual)
            if not isinstance(value, int | float):
                raise TypeError(f"the function constant {constant.name} takes a number")
            lanes = tuple(value + type(value)(lane) for lane in range(constant.lanes))
        constants[constant.index] = lanes if constant.lanes > 1 else lanes[0]
    return constants
