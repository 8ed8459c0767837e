"""The changes that make one plan from another: other values for suspects, and other grids."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Final, TypeAlias, TypeVar

from m2v_gates.inputs.cells import Cell, CellValue, Ramp
from m2v_gates.inputs.learning.suspects import Suspect
from m2v_gates.inputs.plan import LaunchPlan, extent
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.scalars import FLOATS, is_integer

Change: TypeAlias = Callable[[Suspect], CellValue | None]
"""Gives a suspect's new value, or None to leave it."""
Item = TypeVar("Item")

_GREATEST: Final = 1 << 17
_MAX_SINGLES: Final = 16
_THREADGROUPS: Final = {
    1: ((32,), (256,), (128,), (64,), (512,), (1024,)),
    2: ((16, 16), (8, 8), (32, 8), (32, 4), (32, 32), (32, 2)),
    3: ((32, 2, 2), (4, 4, 4), (8, 8, 4)),
}


def interleave(*streams: Iterable[Item]) -> Iterator[Item]:
    """The first of each stream, then the second of each, and so on."""
    return (item for row in zip_longest(*streams) for item in row if item is not None)


def with_values(plan: LaunchPlan, values: Mapping[Cell | str, CellValue]) -> LaunchPlan:
    """The plan with new values, which override any that overlap them."""
    assert plan.learned
    cells = {place: value for place, value in values.items() if isinstance(place, Cell)}
    kept = {cell: value for cell, value in plan.learned.values.items() if cell not in cells}
    constants = {
        place: value
        for place, value in values.items()
        if isinstance(place, str) and isinstance(value, int | float)
    }
    return replace(plan.given(**constants), learned=replace(plan.learned, values=kept | cells))


def changed(plan: LaunchPlan, changes: Iterable[tuple[Suspect, Change]]) -> Iterator[LaunchPlan]:
    """The plan with these changes, unless they change nothing."""
    values: dict[Cell | str, CellValue] = {}
    for suspect, change in changes:
        value = change(suspect)
        is_same = value == suspect.numbers or set(suspect.numbers) == {value}
        if value is not None and not is_same:
            values[suspect.place] = value
    if values:
        yield with_values(plan, values)


def sweep(plan: LaunchPlan, suspects: Sequence[Suspect], *changes: Change) -> Iterator[LaunchPlan]:
    """Each change for all the nearest suspects at once, and in turn for each suspect alone."""
    nearest = [suspect for suspect in suspects if suspect.distance == suspects[0].distance]
    together = (new for change in changes for new in changed(plan, ((s, change) for s in nearest)))
    alone = (
        new
        for change in changes
        for suspect in suspects[:_MAX_SINGLES]
        for new in changed(plan, [(suspect, change)])
    )
    return interleave(together, alone, alone)


def at_random(
    plan: LaunchPlan, suspects: Sequence[Suspect], generator: random.Random, *changes: Change
) -> Iterator[LaunchPlan]:
    """Random changes to random suspects, for failures that have several causes."""
    for _ in range(8 * len(suspects)):
        odds = generator.choice((2 / len(suspects), 0.5))
        chosen = [suspect for suspect in suspects if generator.random() < odds]
        yield from changed(plan, [(suspect, generator.choice(changes)) for suspect in chosen])


def to(number: int) -> Change:
    """Sets an integer or a flag, or every entry of a table of them."""

    def change(suspect: Suspect) -> CellValue | None:
        is_flag = suspect.element == "bool" and number in (0, 1)
        return number if is_flag or is_integer(suspect.element) else None

    return change


def times(factor: float, plus: int = 0) -> Change:
    """Scales an integer, or the entries of a table of them. None becomes 0."""

    def change(suspect: Suspect) -> CellValue | None:
        if not is_integer(suspect.element):
            return None
        numbers = [min(max(1, int(n * factor) + plus), _GREATEST) for n in suspect.numbers]
        return tuple(numbers) if len(set(numbers)) > 1 else numbers[0]

    return change


def aligned(unit: int) -> Change:
    """Scales integers that are no multiples of `unit`."""
    return lambda suspect: times(unit)(suspect) if any(n % unit for n in suspect.numbers) else None


def ramp(step: int, first: int = 0) -> Change:
    """Gives a table's entries distinct values, as those of indices and offsets often must be."""
    return lambda s: Ramp(first, step) if s.is_table and is_integer(s.element) else None


def powers(unit: int, base: int, *, falling: bool) -> Change:
    """Makes a short table the strides of an array whose axes have `base` elements."""

    def change(suspect: Suspect) -> CellValue | None:
        if not (suspect.is_table and is_integer(suspect.element)) or suspect.used > 6:
            return None
        strides = tuple(unit * base**n for n in range(max(2, suspect.used)))
        return strides[::-1] if falling else strides

    return change


def floats(value: float | DataStyle) -> Change:
    return lambda suspect: value if suspect.element in FLOATS else None


def data(style: DataStyle) -> Change:
    return lambda suspect: style if suspect.is_table else None


def strides(plan: LaunchPlan, suspects: Sequence[Suspect], unit: int) -> Iterator[LaunchPlan]:
    """Makes neighbouring scalars offsets that lie far apart, or the strides of an array."""
    scalars = [s for s in suspects if not (s.is_table or s.distance) and is_integer(s.element)]
    cells = sorted(
        (s.place for s in scalars if isinstance(s.place, Cell)), key=lambda c: (c.path, c.start)
    )
    for gap in (unit * 256, unit * 4096):
        yield with_values(plan, {cell: n * gap for n, cell in enumerate(cells)})
    for last in (len(cells), 4, 3, 2):
        chosen = cells[-last:]
        for base in (8, 32) if 1 < last <= len(cells) else ():
            numbers = [unit * base**n for n in range(len(chosen))]
            for order in (numbers, numbers[::-1]) if numbers[-1] < 8 * _GREATEST else ():
                yield with_values(plan, dict(zip(chosen, order, strict=True)))


def fewer_threads(plan: LaunchPlan) -> Iterator[LaunchPlan]:
    """Grids with fewer axes, threadgroups or threads. The last has one thread."""
    size, groups = extent(plan.threadgroup), extent(plan.threadgroups)
    yield plan.but(threadgroups=(1,))
    yield plan.but(threadgroup=(size[0],), threadgroups=(groups[0],))
    yield plan.but(threadgroup=(min(32, math.prod(size)),))
    yield plan.but(threadgroup=(1,), threadgroups=tuple(n + 2 * (n > 1) for n in groups))
    for axis in range(3):
        if groups[axis] > 1:
            yield plan.but(threadgroups=tuple(1 if n == axis else groups[n] for n in range(3)))
        if size[axis] > 1:
            yield plan.but(threadgroup=tuple(1 if n == axis else size[n] for n in range(3)))
    yield plan.but(threadgroup=tuple(max(1, n // 2) for n in size))
    yield plan.but(threadgroup=(4,), threadgroups=(1,))
    yield plan.but(threadgroup=(1,), threadgroups=(1,))


def other_threadgroups(plan: LaunchPlan, axes: int, declared: int | None) -> Iterator[LaunchPlan]:
    """The sizes that kernels whose threads cooperate are commonly written for."""
    sizes = interleave(*(_THREADGROUPS[rank] for rank in range(1, axes + 1)))
    whole = [(declared,), (32, declared // 32)][:axes] if declared else []
    return (plan.but(threadgroup=size) for size in (*whole, *sizes) if all(size))


def wider_threadgroups(plan: LaunchPlan, factor: float, axes: int) -> Iterator[LaunchPlan]:
    """Threadgroups that are about so many times as large, along each axis in turn."""
    size = extent(plan.threadgroup)
    for times in dict.fromkeys((2 ** math.ceil(math.log2(factor)), 2 ** round(math.log2(factor)))):
        for axis in range(axes):
            yield plan.but(
                threadgroup=tuple(size[n] * (times if n == axis else 1) for n in range(3))
            )


def more_threads(plan: LaunchPlan, axes: int) -> Iterator[LaunchPlan]:
    groups = extent(plan.threadgroups)
    for axis in range(axes):
        yield plan.but(threadgroups=tuple(groups[n] * (3 if n == axis else 1) for n in range(3)))
