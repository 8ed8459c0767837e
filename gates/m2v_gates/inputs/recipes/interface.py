"""All that a recipe may use. `m2v_gates.recipes` exports it, and docs/recipes.md describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from m2v_gates.inputs.automatic import with_styles, with_threadgroups
from m2v_gates.inputs.plan import LaunchPlan, PlanValue, PlanValues
from m2v_gates.inputs.search import KernelSearch
from m2v_gates.inputs.values import DataStyle
from m2v_gates.reference.result import Trait
from m2v_gates.reference.scalars import DTYPES, FLOATS, Mask

__all__ = [
    "BufferArgument",
    "DataStyle",
    "LaunchPlan",
    "PlanValue",
    "PlanValues",
    "Recipe",
    "Search",
    "Trait",
    "recipe",
    "with_styles",
    "with_threadgroups",
]


@dataclass(frozen=True)
class BufferArgument:
    """What the AIR declares of a buffer."""

    type_name: str
    """As in the Metal source, such as `half4`."""
    dtype: np.dtype[Any]
    """Of its first scalar. That of a bfloat is `uint16`."""
    holds_floats: bool
    members: Mapping[str, int]
    """Of a struct, the number of scalars in each member."""


class Search:
    """The search for one kernel's launches, as a recipe sees it."""

    def __init__(self, search: KernelSearch) -> None:
        self._search = search
        signature = search.kernel.signature
        self.names = frozenset(search.names)
        """The names of its buffers, their members, its function constants and its roles."""
        self.traits: frozenset[Trait] = frozenset(search.kernel.source.traits)
        self.max_threads: int | None = signature.max_threads or None
        """The threadgroup size that the kernel declares."""
        self.buffers: Mapping[str, BufferArgument] = {
            argument.name: BufferArgument(
                argument.type_name,
                DTYPES[argument.fields[0].element],
                argument.fields[0].element in FLOATS,
                {item.name: len(item.offsets) for item in reversed(argument.fields) if item.name},
            )
            for argument in reversed(signature.buffers)  # Of two with one name, the first counts.
        }

    @property
    def varied(self) -> bool:
        """Whether the launches kept so far store more than one value, as a verdict needs."""
        return self._search.varied

    def keep(self, plans: Iterable[LaunchPlan], *, new_blocks: bool = False) -> LaunchPlan | None:
        """Keeps the first of these plans that has one answer and varied output, and returns it.

        Failing that, it keeps the one with the most variety. With `new_blocks`, it keeps a plan
        only if that runs a block which no kept launch has.
        """
        return self._search.keep(map(_checked, plans), new_blocks=new_blocks)

    def stored(self, plan: LaunchPlan) -> Mapping[str, Mask]:
        """Runs a plan without keeping it. For each buffer that it stores to, by name, the result
        says which elements. It is empty if the run fails."""
        probe = self._search.probe(_checked(plan))
        return probe.written if probe else {}


def _checked(plan: LaunchPlan) -> LaunchPlan:
    for sizes in (plan.threadgroup, plan.threadgroups):
        if not (1 <= len(sizes) <= 3 and min(sizes) > 0):
            raise ValueError(f"{sizes} is not one to three positive sizes")
    return plan


FindLaunches: TypeAlias = Callable[[Search], None]


@dataclass(frozen=True)
class Recipe:
    """How to find launches for a kernel that has all the names in one of `signatures`."""

    family: str
    signatures: tuple[frozenset[str], ...]
    find_launches: FindLaunches

    def __call__(self, search: Search) -> None:
        self.find_launches(search)


def recipe(family: str, *signatures: str) -> Callable[[FindLaunches], Recipe]:
    """Makes a function a recipe. Each signature is a list of names with spaces between them."""
    if not isinstance(family, str) or not signatures:
        raise TypeError('`recipe` takes a family and signatures, as in @recipe("scan", "in out n")')
    return lambda find: Recipe(family, tuple(frozenset(s.split()) for s in signatures), find)
