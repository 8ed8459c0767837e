"""Seeded random choices, of which a few can be made anew while the others stay as they were."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple

import numpy as np

from m2v_gates.inputs.graphics.restraints import Restraint, Restraints
from m2v_gates.inputs.graphics.textures import TextureExtents
from m2v_gates.reference.images import HandleKey

_CHANGED_SHARE: Final = 0.25


class LevelTest(NamedTuple):
    """The inputs of a launch that tests levels of detail. `level_tests` explains them."""

    shift: int
    """Added to the level of detail of every varying."""
    solid: range = range(0)
    """The mip levels that hold one colour."""


@dataclass(eq=False)
class SeededChoices:
    """Gives each choice in a launch its own generator, so that one can change without the rest."""

    seed: int
    sweep: int | None = None
    """If given, half of the scalar parameters take the candidate mode of this number. Counting it
    up tries each case of a `switch`."""
    changed: Mapping[int, int] = field(default_factory=dict)
    """The seeds of the choices that were made anew, by the choice's number."""
    extents: TextureExtents = field(default_factory=TextureExtents)
    """Of every texture that is made up."""
    single_level: frozenset[HandleKey] = frozenset()
    """The textures that have one mip level, whatever `extents` says."""
    level_test: LevelTest | None = None
    restraints: Restraints = field(default_factory=Restraints)
    made: int = 0
    """How many choices have been made."""
    labels: list[str] = field(default_factory=list)
    """Of the inputs that have been made."""

    def restraint(self, label: str) -> Restraint:
        """The restraint on the input that is being made."""
        self.labels.append(label)
        return self.restraints.on(label)

    def next_generator(self) -> np.random.Generator:
        """The generator of the next choice."""
        self.made += 1
        return np.random.default_rng([self.changed.get(self.made, self.seed), self.made])

    def mutated(self, seed: int) -> SeededChoices:
        """A copy, back at its first choice, that makes about a quarter of them anew."""
        anew = np.random.default_rng(seed).random(self.made + 1) < _CHANGED_SHARE
        changed = {**self.changed, **dict.fromkeys(np.flatnonzero(anew).tolist(), seed)}
        return replace(self, changed=changed, made=0, labels=[])
