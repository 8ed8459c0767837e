"""Makes a launch from a signature and a few named values. Whatever is not named is made up."""

from __future__ import annotations

import functools
import random
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.inputs.values import random_values
from m2v_gates.reference.launch import FIRST_INDIRECT, Buffer, Constant, Extent, StoredPointer
from m2v_gates.reference.scalars import DTYPES, FLOATS, Bytes, encode
from m2v_gates.reference.signature import BUFFER_ROLES, BufferField, EntryArgument, Signature

SHAPE: Final = (3, 2, 4, 5, 2, 3, 4, 2)
"""For an array named like a shape."""

_POOL: Final = 16381
_CONSTANT_SPACE: Final = 2
_ARGUMENT_BUFFER_LENGTH: Final = 4
_LAYOUT: Final = re.compile("shape|stride")
_INDICES: Final = re.compile(r"ind(ex|ices)|idx|(^|_)ids?($|_)|targets|labels")


@dataclass(frozen=True)
class LaunchPlan:
    threadgroup: tuple[int, ...]
    threadgroups: tuple[int, ...] = (1,)
    values: Mapping[str, Any] = field(default_factory=dict)
    """By the name of an argument, a `member`, an `argument.member` or a function constant: a
    number, a sequence that repeats to fill it, or a style of `random_values`."""
    style: str = "plain"
    """Of the data that is not named."""
    count: int = 69
    """For an integer parameter whose name says nothing more."""
    flags: bool = False
    """For a boolean parameter or function constant."""
    seed: int = 0
    shake: int = 0
    """If not 0, the seed of small changes to the integer parameters."""
    odds: float = 0
    """That a shake changes any one parameter."""

    def given(self, **values: Any) -> LaunchPlan:
        return replace(self, values={**self.values, **values})

    def but(self, **changes: Any) -> LaunchPlan:
        return replace(self, **changes)


def extent(sizes: tuple[int, ...]) -> Extent:
    x, y, z, *_ = *sizes, 1, 1
    return x, y, z


def constants_for(signature: Signature, plan: LaunchPlan) -> dict[int, Constant]:
    constants: dict[int, Constant] = {}
    for constant in signature.constants:
        usual = 0.75 if constant.element in FLOATS else 1 + 2 * plan.flags
        value = plan.values.get(constant.name, plan.flags if constant.element == "bool" else usual)
        lanes = tuple(value + type(value)(lane) for lane in range(constant.lanes))
        if constant.element == "bool":
            lanes = tuple(bool(value) != lane % 2 for lane in range(constant.lanes))
        constants[constant.index] = lanes if constant.lanes > 1 else lanes[0]
    return constants


@functools.cache
def _pool(element: str, style: str) -> Bytes:
    return random_values(element, style, _POOL, np.random.default_rng(list(style.encode())))


def _repeat(data: Bytes, start: int, size: int) -> Bytes:
    if start + size > len(data):
        data = np.frombuffer(data.tobytes() * ((start + size) // len(data) + 1), np.uint8)
    return data[start : start + size]


def _parameter(name: str, element: str, length: int, key: int, plan: LaunchPlan) -> Any:
    """A small value that suits a parameter of this name."""
    name = name.lower()
    if element == "bool":
        return plan.flags
    if element in FLOATS:
        return 2.0**-7 if "eps" in name else "small"
    if re.search("ndim|rank|nc_dim", name):
        return 3 if "batch" in name or "reduce" in name else 4
    if "shape" in name:
        return SHAPE
    if "stride" in name and length > 1:
        return (601, 97, 15, 2) if key % 2 else (307, 53, 7, 1)
    if "stride" in name or "offset" in name:
        return 2 + key % 3
    return plan.count if length == 1 else [max(1, plan.count - n) for n in range(length)]


def _shaken(numbers: NDArray[Any], name: str, dice: random.Random, odds: float) -> NDArray[Any]:
    """Mostly the same numbers. Those that keep stores apart and aligned seldom change."""
    if dice.random() > (odds / 4 if re.search("stride|ld|jump", name) else odds):
        return numbers

    def shake(n: int) -> int:
        unit = dice.choice((4, 8, 16, 32, 64))
        edge = max(unit, n - n % unit)
        near = (n - 1, n + 1, n + 2, n - 3, n // 2, dice.randint(1, max(1, n)), 1)
        return max(0, dice.choice((*near, edge, edge, edge - 1, edge + 1) if n > 7 else near))

    return np.array(
        [
            shake(n) if numbers.size == 1 or dice.random() < 0.8 else n
            for n in numbers.reshape(-1).tolist()
        ]
    )


class BufferMaker:
    """The buffers of one launch."""

    def __init__(self, plan: LaunchPlan, capacity: int) -> None:
        """Buffers of no fixed length get `capacity` bytes."""
        self.plan = plan
        self.capacity = capacity
        self._dice = random.Random(plan.shake)
        self.buffers: dict[int, Buffer] = {}
        self.least: dict[int, int] = {}
        """Each buffer's length stays a multiple of this."""

    def add(self, key: int, argument: EntryArgument) -> None:
        fields, size = argument.fields, argument.element_size
        self.least[key] = size
        self.buffers[key] = Buffer(np.zeros(0, np.uint8))  # Keeps the key from being reused.
        if argument.role.endswith("acceleration_structure"):
            children = self._column(argument, BufferField("", "u64", (0,)), key, 256, "bits")
            self.buffers[key] = Buffer(np.concatenate([encode("u64", 256), children]))
            self.least[key] = len(self.buffers[key].data)
            return
        count = max(1, self.capacity // size)
        if declared := argument.get("buffer_size"):
            count = max(1, declared // size)
            self.least[key] = count * size
        if any(item.indirect for item in fields):
            count = min(count, _ARGUMENT_BUFFER_LENGTH)
        elif argument.space == _CONSTANT_SPACE and (
            len(fields) > 2 or _LAYOUT.search(argument.name)
        ):
            count = min(count, 64)
        first = fields[0]
        if len(first.offsets) * DTYPES[first.element].itemsize == size and not first.indirect:
            self.buffers[key] = Buffer(self._column(argument, first, key, count))
            return
        rows = np.zeros((count, size), np.uint8)
        pointers = []
        for number, item in enumerate(fields):
            if not item.indirect:
                columns = np.add.outer(item.offsets, np.arange(DTYPES[item.element].itemsize))
                data = self._column(argument, item, key + 37 * number, count)
                rows[:, columns.reshape(-1)] = data.reshape(count, -1)
            elif item.indirect.role in BUFFER_ROLES:
                for offset in np.add.outer(np.arange(count) * size, item.offsets).reshape(-1):
                    target = max(FIRST_INDIRECT - 1, *self.buffers) + 1
                    self.add(target, item.indirect)
                    pointers.append(StoredPointer(int(offset), target))
        self.buffers[key] = Buffer(rows.reshape(-1), None, tuple(pointers))
        if pointers:
            self.least[key] = rows.size

    def _column(
        self, argument: EntryArgument, item: BufferField, key: int, count: int, value: Any = None
    ) -> Bytes:
        """One field of `count` elements."""
        plan, name = self.plan, item.name or argument.name
        for spelling in (argument.name, item.name, f"{argument.name}.{item.name}"):
            value = plan.values.get(spelling, value)
        single = bool(argument.get("buffer_size"))
        layout = _LAYOUT.search(name) and item.element not in FLOATS
        scalars = item.name and item.element not in FLOATS
        if value is None and (single or layout or (argument.space == _CONSTANT_SPACE and scalars)):
            length = len(item.offsets) * (1 if item.name else count)
            value = _parameter(name, item.element, length, key, plan)
        elif value is None and item.element not in FLOATS and _INDICES.search(name):
            value = "small"
        elif value is None:
            value = "plain" if argument.writable and plan.style != "small" else plan.style
        unit = DTYPES[item.element].itemsize
        size = count * len(item.offsets) * unit
        if isinstance(value, str):
            start = (key * 1009 + plan.seed * 211) % _POOL
            return _repeat(_pool(item.element, value), start * unit, size)
        numbers = np.asarray(value, bool if item.element == "bool" else None)
        if plan.shake and item.element[0] in "iu" and (single or argument.space == _CONSTANT_SPACE):
            numbers = _shaken(numbers, name, self._dice, plan.odds)
        typed = numbers if item.element in FLOATS else numbers.astype(DTYPES[item.element])
        return _repeat(encode(item.element, typed), 0, size)
