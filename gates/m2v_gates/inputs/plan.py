"""Makes a launch from a signature and a few named values. Whatever is not named is made up."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Final, TypeAlias, TypedDict, Unpack

import numpy as np

from m2v_gates.inputs.mutations import RANKS, ParameterChange
from m2v_gates.inputs.values import DataStyle, random_values
from m2v_gates.reference.launch import (
    FIRST_INDIRECT,
    Alias,
    Buffer,
    Constant,
    Extent,
    Launch,
    StoredPointer,
)
from m2v_gates.reference.scalars import DTYPES, FLOATS, Bytes, Numbers, encode, is_integer
from m2v_gates.reference.signature import (
    ACCELERATION_ROLES,
    BUFFER_ROLES,
    CONSTANT,
    BufferField,
    EntryArgument,
    Signature,
)

_SHAPE: Final = (3, 2, 4, 5, 2, 3, 4, 2)
"""The value of a parameter that is named like a shape."""

_POOL_LENGTH: Final = 16381
"""How many random elements there are of each type and style. A prime, so rows differ."""
_ARGUMENT_BUFFER_LENGTH: Final = 4
"""The most structs in an argument buffer, since each brings buffers of its own."""
_LAYOUT: Final = re.compile("shape|stride")
_INDICES: Final = re.compile(r"ind(ex|ices)|idx|(^|_)ids?($|_)|targets|labels")
"""The names of buffers that hold indices, which must be small to stay in bounds."""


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


@functools.cache
def _pool(element: str, style: DataStyle) -> Bytes:
    """Random elements, made once. Each buffer takes them from an offset of its own."""
    return random_values(element, style, _POOL_LENGTH, np.random.default_rng(list(style.encode())))


def _repeat(data: Bytes, start: int, size: int) -> Bytes:
    """`size` bytes from `start` on, of the data repeated without end."""
    if start + size > len(data):
        data = np.frombuffer(data.tobytes() * ((start + size) // len(data) + 1), np.uint8)
    return data[start : start + size]


def with_aliases(launch: Launch, wanted: Mapping[int, Alias]) -> Launch:
    """The launch with each of these aliases whose two slots it has.

    A buffer that is shared is repeated until it is as long as all who share it were.
    """
    buffers = dict(launch.buffers)
    aliases = {n: alias for n, alias in wanted.items() if {n, alias.same_as} <= buffers.keys()}
    for slot, alias in aliases.items():
        shared = buffers[alias.same_as]
        size = max(len(shared.data), alias.offset + len(buffers.pop(slot).data))
        buffers[alias.same_as] = replace(shared, data=_repeat(shared.data, 0, size))
    return replace(launch, buffers=buffers, aliases=aliases)


def _parameter(name: str, element: str, length: int, key: int, plan: LaunchPlan) -> PlanValue:
    """A small value that suits a parameter, guessed from the words in its name.

    `length` is its number of elements. `key` tells parameters apart, so that two strides differ.
    """
    name = name.lower()
    if element == "bool":
        return plan.flags
    if element in FLOATS:
        return 2.0**-7 if "eps" in name else DataStyle.Small
    if RANKS.search(name):
        return 3 if "batch" in name or "reduce" in name else 4
    if "shape" in name:
        return _SHAPE
    if "stride" in name and length > 1:
        return (601, 97, 15, 2) if key % 2 else (307, 53, 7, 1)
    if "stride" in name or "offset" in name:
        return (2 + key % 3) * (16 if plan.style is DataStyle.Aligned else 1)
    return plan.count if length == 1 else [max(1, plan.count - n) for n in range(length)]


class BufferMaker:
    """Makes the buffers of one launch from a plan."""

    def __init__(self, plan: LaunchPlan, capacity: int) -> None:
        """Buffers of no fixed length get `capacity` bytes."""
        self.plan = plan
        self.capacity = capacity
        self.buffers: dict[int, Buffer] = {}
        self.granules: dict[int, int] = {}
        """For each buffer, the bytes of which its length must stay a multiple when it is cut."""

    def add(self, key: int, argument: EntryArgument) -> None:
        """Makes the buffer of an argument, and any buffers that its pointers lead to."""
        fields, size = argument.fields, argument.element_size
        self.granules[key] = size
        self.buffers[key] = Buffer(np.zeros(0, np.uint8))  # Keeps the key from being reused.
        if argument.role in ACCELERATION_ROLES:
            # A count, and then an opaque word for each instance.
            children = self._field_bytes(
                argument, BufferField("", "u64", (0,)), key, 256, DataStyle.Bits
            )
            self.buffers[key] = Buffer(np.concatenate([encode("u64", 256), children]))
            self.granules[key] = len(self.buffers[key].data)
            return
        count = max(1, self.capacity // size)
        if declared := argument.buffer_size:
            count = max(1, declared // size)
            self.granules[key] = count * size
        if any(item.indirect for item in fields):
            count = min(count, _ARGUMENT_BUFFER_LENGTH)
        elif argument.space == CONSTANT and (len(fields) > 2 or _LAYOUT.search(argument.name)):
            count = min(count, 64)  # Parameters, shapes and strides are short arrays.
        first = fields[0]
        # If one field fills the element, there is nothing to interleave.
        if len(first.offsets) * DTYPES[first.element].itemsize == size and not first.indirect:
            self.buffers[key] = Buffer(self._field_bytes(argument, first, key, count))
            return
        rows = np.zeros((count, size), np.uint8)
        pointers = []
        for number, item in enumerate(fields):
            if not item.indirect:
                columns = np.add.outer(item.offsets, np.arange(DTYPES[item.element].itemsize))
                data = self._field_bytes(argument, item, key + 37 * number, count)
                rows[:, columns.reshape(-1)] = data.reshape(count, -1)
            elif item.indirect.role in BUFFER_ROLES:
                for offset in np.add.outer(np.arange(count) * size, item.offsets).reshape(-1):
                    target = max(FIRST_INDIRECT - 1, *self.buffers) + 1
                    self.add(target, item.indirect)
                    pointers.append(StoredPointer(int(offset), target))
        self.buffers[key] = Buffer(rows.reshape(-1), None, tuple(pointers))
        if pointers:
            self.granules[key] = rows.size

    def _field_bytes(
        self,
        argument: EntryArgument,
        item: BufferField,
        key: int,
        count: int,
        value: PlanValue | None = None,
    ) -> Bytes:
        """The bytes of one field in each of `count` elements.

        They come from the plan's value for the field, or else from `value`, or else from a guess.
        """
        plan, name = self.plan, item.name or argument.name
        for spelling in (argument.name, item.name, f"{argument.name}.{item.name}"):
            value = plan.values.get(spelling, value)
        by_reference = bool(argument.buffer_size)
        is_layout = _LAYOUT.search(name) and item.element not in FLOATS
        is_setting = argument.space == CONSTANT and item.name and item.element not in FLOATS
        if value is None and (by_reference or is_layout or is_setting):
            length = len(item.offsets) * (1 if item.name else count)
            value = _parameter(name, item.element, length, key, plan)
        elif value is None and item.element not in FLOATS and _INDICES.search(name):
            value = plan.style if plan.style is DataStyle.Aligned else DataStyle.Small
        elif value is None and argument.writable and plan.style != DataStyle.Small:
            value = DataStyle.Plain
        elif value is None:
            value = plan.style
        unit = DTYPES[item.element].itemsize
        size = count * len(item.offsets) * unit
        if isinstance(value, DataStyle):
            start = (key * 1009 + plan.seed * 211) % _POOL_LENGTH
            return _repeat(_pool(item.element, value), start * unit, size)
        numbers = np.asarray(value, bool if item.element == "bool" else None)
        is_parameter = by_reference or argument.space == CONSTANT
        if plan.changes and is_parameter and item.element == "bool":
            numbers = numbers ^ plan.flag(name, False)
        elif plan.changes and is_parameter and is_integer(item.element):
            numbers = np.array(plan.integers(name, numbers.reshape(-1).tolist()))
        typed = numbers if item.element in FLOATS else numbers.astype(DTYPES[item.element])
        return _repeat(encode(item.element, typed), 0, size)
