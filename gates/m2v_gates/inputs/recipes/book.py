"""How a recipe is chosen: by the names of arguments, members, function constants and roles."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final, TypeAlias

from m2v_gates.inputs.search import KernelSearch

Cook: TypeAlias = Callable[[KernelSearch], None]


@dataclass(frozen=True)
class Recipe:
    family: str
    names: frozenset[str]
    cook: Cook


RECIPES: Final[list[Recipe]] = []
"""Those that ask for more names come first."""


def recipe(family: str, *signatures: str) -> Callable[[Cook], Cook]:
    """Registers a recipe for kernels that have all the names in one of the signatures."""

    def register(cook: Cook) -> Cook:
        RECIPES.extend(Recipe(family, frozenset(names.split()), cook) for names in signatures)
        RECIPES.sort(key=lambda item: -len(item.names))
        return cook

    return register
