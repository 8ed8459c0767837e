"""Seeded choices, of which a few can be made anew while the others stay."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Final

import numpy as np

_CHANGED_SHARE: Final = 0.25


@dataclass(eq=False)
class SeededChoices:
    seed: int
    sweep: int | None = None
    """Counts through the modes that a function may have. Half of the scalars take that one."""
    changed: Mapping[int, int] = field(default_factory=dict)
    """The choices that have seeds of their own."""
    rolled: int = 0

    def roll(self) -> np.random.Generator:
        """The generator of the next choice."""
        self.rolled += 1
        return np.random.default_rng([self.changed.get(self.rolled, self.seed), self.rolled])

    def mutated(self, seed: int) -> SeededChoices:
        """New dice that repeat most of the choices that these have made."""
        anew = np.random.default_rng(seed).random(self.rolled + 1) < _CHANGED_SHARE
        changed = {**self.changed, **dict.fromkeys(np.flatnonzero(anew).tolist(), seed)}
        return replace(self, changed=changed, rolled=0)
