"""Launches for the arguments that share a slot, of which each launch can enable only one."""

from __future__ import annotations

import random
import re
from collections.abc import Iterator
from itertools import islice
from typing import Final

from m2v_gates.inputs.automatic import first_plans, with_styles
from m2v_gates.inputs.plan import LaunchPlan, PlanValues
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.signature import BUFFER_ROLES, THREADGROUP, EntryArgument

_DRAWS: Final = 300
"""How many sets of constants are drawn for one argument. Each costs a run of the initializer."""
_PROBES: Final = 24
"""How many of those that enable it are run."""
_LITERAL: Final = re.compile(r"^\s*\S+ = (?:icmp|and) .*, (\d+)$", re.MULTILINE)


def enable_alternatives(search: KernelSearch) -> None:
    """Keeps a launch for each buffer in a shared slot that no kept launch enables."""
    buffers = [a for a in search.kernel.signature.inputs if a.role in BUFFER_ROLES]
    places = [(each.space == THREADGROUP, each.get("location_index")) for each in buffers]
    for argument, place in zip(buffers, places, strict=True):
        if places.count(place) == 1:
            continue
        if not any(search.enables(plan, argument) for plan, _ in search.kept):
            search.keep(islice(_plans(search, argument), _PROBES))


def _plans(search: KernelSearch, argument: EntryArgument) -> Iterator[LaunchPlan]:
    """Plans that enable `argument`. An integer constant is often a mode, or several in bit fields,
    so it is made of the numbers that the module compares and masks with."""
    generator = random.Random(argument.index)
    literals = {int(text) for text in _LITERAL.findall(search.kernel.module.printed)}
    numbers = sorted({*range(4), *(number for number in literals if number < 1 << 15)})
    base = search.kept[0][0] if search.kept else next(first_plans(search))
    for _ in range(_DRAWS):
        values: PlanValues = {}
        for constant in search.kernel.signature.constants:
            if constant.element == "bool":
                values[constant.name] = generator.random() < 0.5
            else:
                first, second = generator.choices(numbers, k=2)
                values[constant.name] = generator.choice((first, first + 1, first | second))
        if search.enables(plan := base.given(**values), argument):
            yield from with_styles(plan, *dict.fromkeys((plan.style, DataStyle.Small)))
