"""Follows pointers that may be copied a byte or a word at a time.

    %w = load i32, %pair + 4k         %w may be a piece of a pointer in pair
    store %w, %copy + 4k       ->     so may every word of copy
    %p = load ptr, %copy              %p may have any of `roots`

Such a load nearly always reads an array beside the pointers. So the roots that it passes over
count only once its bits become a pointer again.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from metal2vulkan.analysis.pointers.facts import Span
from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.ir.values import Instr, Value

_MOVES: Final = (
    *("phi", "select", "freeze", "zext", "sext", "trunc", "bitcast", "shl", "lshr", "and"),
    *("insertelement", "extractelement", "shufflevector", "insertvalue", "extractvalue"),
)


class Pieces:
    def __init__(self) -> None:
        self.roots: set[Root] = set()
        self.values: set[Value] = set()
        self.places: dict[Root, set[Span]] = {}

    @property
    def size(self) -> int:
        """Grows with all that is learnt."""
        return len(self.roots) + len(self.values) + sum(map(len, self.places.values()))

    def follow(self, instr: Instr) -> None:
        """Notes a result that holds bits of a piece, alone or joined to a shifted one."""
        given = [arg for arg in instr.args if isinstance(arg, Instr) and arg in self.values]
        joins = instr.op in ("or", "add") and any(arg.op == "shl" for arg in given)
        if joins or (given and instr.op in _MOVES):
            self.values.add(instr)

    def put(self, roots: Iterable[Root], span: Span) -> None:
        for root in roots:
            self.places.setdefault(root, set()).add(span)

    def lie_in(self, root: Root, span: Span) -> bool:
        return any(span.overlaps(place) for place in self.places.get(root, ()))
