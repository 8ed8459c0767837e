"""Limits on made-up inputs, which keep a launch from faulting. `lessons` finds them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from m2v_gates.reference.scalars import Numbers


class Restraint(IntEnum):
    """What an input's values are reduced to. Each leaves less variety than the one before."""

    Free = 0
    Aligned = 1
    """Integers become 16 or 32, which suit an offset or a stride in bytes."""
    Small = 2
    """Integers become 0, 1 or 2, and floats lie from 0 to 1."""
    Binary = 3
    """As `Small`, without the 2."""
    One = 4
    Zero = 5

    def apply(self, values: ArrayLike) -> Numbers:
        array: Numbers = np.asarray(values)
        is_float = array.dtype.kind == "f"
        match self:
            case Restraint.Aligned if not is_float:
                reduced = 16 * (1 + array % 2)
            case Restraint.Small | Restraint.Binary:
                reduced = array % (1 if is_float else 3 if self is Restraint.Small else 2)
            case Restraint.One | Restraint.Zero:
                reduced = np.full_like(array, self is Restraint.One)
            case _:
                return array
        return np.asarray(reduced, array.dtype)


@dataclass(frozen=True)
class Restraints:
    inputs: Mapping[str, Restraint] = field(default_factory=dict)
    """By a label that tells a launch's inputs apart. What the label says does not matter."""
    vertices: int | None = None
    """Every vertex id is below this."""
    instances: int | None = None
    """Every instance id is below this."""

    def on(self, label: str) -> Restraint:
        return self.inputs.get(label, Restraint.Free)

    def but(self, labels: list[str], restraint: Restraint) -> Restraints:
        """A copy in which these inputs have this restraint."""
        inputs = {**self.inputs, **dict.fromkeys(labels, restraint)}
        return replace(self, inputs={label: kind for label, kind in inputs.items() if kind})
