"""Loads a corpus's recipes and the built-in ones, and runs those that fit a kernel."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from types import ModuleType
from typing import NamedTuple

from m2v_gates.inputs.recipes.built_in import MODULES
from m2v_gates.inputs.recipes.interface import Recipe, Search
from m2v_gates.inputs.search import ONE_VALUE, KernelSearch
from m2v_gates.reference.result import Inconclusive
from m2v_gates.verdicts import RecipeFile


class RecipeError(Exception):
    """A corpus's recipe raised an exception, or its file defines none."""


class Followed(NamedTuple):
    family: str | None
    """That of the recipe whose launches the search now holds."""
    failures: list[str]
    """For each of the corpus's recipes that fitted and found no launch, why."""


def follow_recipes(search: KernelSearch, files: Sequence[RecipeFile]) -> Followed:
    """Runs the recipes that fit until one finds varied output. Those of the corpus come first."""
    failures: list[str] = []
    for file in files:
        for recipe in _fitting(_load(file), search):
            with _blaming(file):
                recipe(Search(search))
            if search.varied:
                return Followed(recipe.family, failures)
            why = search.failure if search.failure and not search.results else ONE_VALUE
            failures.append(f"the recipe `{recipe.family}` in {file.name} found no launch: {why}")
            search.forget()
            search.failure = None
    for recipe in _fitting(_built_in(), search):
        # A stranger's kernel may have these names by chance, with other types behind them.
        with suppress(LookupError, TypeError):
            recipe(Search(search))
        if search.varied:
            return Followed(recipe.family, failures)
        search.forget()
    return Followed(None, failures)


def _fitting(recipes: Iterable[Recipe], search: KernelSearch) -> list[Recipe]:
    """The recipes that the kernel has a signature of. Those that ask for more names are first."""
    fits = [(r, len(names)) for r in recipes for names in r.signatures if names <= search.names]
    return list(dict.fromkeys(recipe for recipe, _ in sorted(fits, key=lambda fit: -fit[1])))


def _recipes_in(module: ModuleType) -> Iterator[Recipe]:
    for value in vars(module).values():
        while isinstance(value, Recipe):  # A function may have several decorators.
            yield value
            value = value.find_launches


@cache
def _built_in() -> list[Recipe]:
    return [recipe for module in MODULES for recipe in _recipes_in(module)]


@cache
def _load(file: RecipeFile) -> list[Recipe]:
    name = f"recipes in {file.name}"
    module = sys.modules[name] = ModuleType(name)  # `dataclasses` looks for it there.
    with _blaming(file):
        exec(compile(file.text, file.name, "exec"), vars(module))
    if not (recipes := list(_recipes_in(module))):
        raise RecipeError(f"{file.name} has no function that is marked with @recipe")
    return recipes


@contextmanager
def _blaming(file: RecipeFile) -> Iterator[None]:
    """Turns an exception into a `RecipeError` that names the last line of the file on its way."""
    try:
        yield
    except Inconclusive:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f":{frame.lineno}" for frame in frames if frame.filename == file.name]
        place = "".join([file.name, *lines[-1:]])
        raise RecipeError(f"{place}: {type(error).__name__}: {error}") from None
