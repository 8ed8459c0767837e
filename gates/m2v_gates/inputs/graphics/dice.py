"""Seeded choices, of which a few can be made anew while the others stay."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

_CHANGED_SHARE = 0.2


class Dice:
    def __init__(self, seed: int, changed: Mapping[int, int] | None = None) -> None:
        self.seed = seed
        self._changed = changed or {}
        self._rolled = 0

    def roll(self) -> np.random.Generator:
        """The generator of the next choice."""
        self._rolled += 1
        return np.random.default_rng([self._changed.get(self._rolled, self.seed), self._rolled])

    def mutated(self, seed: int) -> Dice:
        """New dice that repeat most of the choices that these have made."""
        anew = np.random.default_rng(seed).random(self._rolled + 1) < _CHANGED_SHARE
        return Dice(
            self.seed, {**self._changed, **dict.fromkeys(np.flatnonzero(anew).tolist(), seed)}
        )
