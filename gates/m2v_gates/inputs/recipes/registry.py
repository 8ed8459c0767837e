"""How a recipe is chosen: by the names of arguments, members, function constants and roles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, TypeAlias

from m2v_gates.inputs.search import KernelSearch

FindLaunches: TypeAlias = Callable[[KernelSearch], None]


@dataclass(frozen=True)
class Recipe:
    """How to find launches for a kernel that has all of `names`."""

    family: str
    names: frozenset[str]
    find_launches: FindLaunches


RECIPES: Final[list[Recipe]] = []
"""In the order to try them: those that ask for more names come first."""


def recipe(family: str, *signatures: str) -> Callable[[FindLaunches], FindLaunches]:
    """Registers a recipe for kernels that have every name in any one of the signatures."""

    def register(find_launches: FindLaunches) -> FindLaunches:
        RECIPES.extend(
            Recipe(family, frozenset(names.split()), find_launches) for names in signatures
        )
        RECIPES.sort(key=lambda item: -len(item.names))
        return find_launches

    return register
