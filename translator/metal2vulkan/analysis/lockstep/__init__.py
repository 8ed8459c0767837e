"""Finds where the lanes of a simdgroup pass values through memory with no barrier.

| module | answers |
|---|---|
| `meetings` | where must lanes wait for each other? |
| `accesses` | which accesses follow which, with no barrier in between? |
| `pairs` | for which of those may the order matter? |
| `overlap` | can two accesses, made by different lanes, touch the same byte? |
| `sums` | of which parts is an address the sum, and what range has each? |
| `lanes` | how does a value differ from lane to lane? |
| `flow` | which conditions hold in a block, and which blocks does a branch part lanes for? |
"""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.ir.ops import Instr


class Lockstep(NamedTuple):
    """Where lanes meet, though no barrier or simdgroup function stands there."""

    meetings: dict[Instr, int]
    """The `mem_flags` that lanes must order before each access or branch that needs any."""
    in_copies: frozenset[Instr] = frozenset()
    """The copies in which lanes must also meet between loading a piece and storing it."""
    may_spin: bool = False
    """Whether a loop reads the result of an atomic, as one does that waits for another thread."""
