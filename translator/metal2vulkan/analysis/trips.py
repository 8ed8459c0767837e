"""Counts the trips of a loop whose constants decide them."""

from __future__ import annotations

from typing import Final

from metal2vulkan.analysis.evaluate import evaluate_on
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.ops import Instr, Phi
from metal2vulkan.ir.values import Const, Value, bits_of

_MOST_TRIPS: Final = 256
_DEEPEST: Final = 4
"""How many instructions may lie between a counter and its test, or its next value."""


def count_trips(header: Block, latch: Block, leaves_if: bool) -> int | None:
    """How often a loop runs, or None if that is not known or is more than 256 times.

    The loop is entered only at `header`. It is repeated and left only by the branch of `latch`,
    which leaves when its condition is `leaves_if`.
    """
    if any(len(phi.args) != 2 for phi in header.phis):
        return None
    following = {phi: phi.args[phi.sources.index(latch)] for phi in header.phis}
    values = {phi: phi.args[1 - phi.sources.index(latch)] for phi in header.phis}
    for trips in range(1, _MOST_TRIPS + 1):
        known: dict[Value, Value] = {p: v for p, v in values.items() if isinstance(v, Const)}
        holds = bits_of(_folded(latch.end.args[0], known, _DEEPEST))
        if holds is None:
            return None
        if bool(holds) == leaves_if:
            return trips
        values = {phi: _folded(following[phi], known, _DEEPEST) for phi in values if phi in known}
    return None


def _folded(value: Value, known: dict[Value, Value], depth: int) -> Value:
    """`value` as a constant if the `known` phis decide it."""
    if not isinstance(value, Instr) or isinstance(value, Phi) or not value.args or not depth:
        return known.get(value, value)
    return evaluate_on(value, [_folded(arg, known, depth - 1) for arg in value.args]) or value
