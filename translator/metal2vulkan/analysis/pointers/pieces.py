"""Follows pointers that may be copied a byte or a word at a time.

    %w = load i32, %pair + 4k         %w may be a piece of a pointer in pair
    store %w, %copy + 4k       ->     so may every word of copy
    %p = load ptr, %copy              %p may have any of `roots`

A narrow load at a varying offset into a struct that holds pointers nearly always reads an array
member, and no pointer. Giving its result the pointers' roots would make every number computed from
it look like an address. So the roots are kept aside here, and count only if such bits are used as a
pointer again.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from metal2vulkan.analysis.pointers.facts import Span
from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.ir import ops
from metal2vulkan.ir.ops import Instr, IntOp
from metal2vulkan.ir.values import Value

_MOVES: Final = (
    *(ops.Phi, ops.Select, ops.Extend, ops.Trunc, ops.Bitcast, ops.ShuffleVector),
    *(ops.InsertElement, ops.ExtractElement, ops.InsertValue, ops.ExtractValue),
)
_SHIFTS_AND_MASKS: Final = (IntOp.Shl, IntOp.LShr, IntOp.And)
_JOINS: Final = (IntOp.Or, IntOp.Add)


def _is_binary(instr: Instr, choices: tuple[IntOp, ...]) -> bool:
    return isinstance(instr, ops.IntBinary) and instr.op in choices


class Pieces:
    def __init__(self) -> None:
        self.roots: set[Root] = set()
        """Of all the pointers that a piece may come from."""
        self.values: set[Value] = set()
        """The values that may hold a piece."""
        self.places: dict[Root, set[Span]] = {}
        """The memory that may hold one."""

    @property
    def size(self) -> int:
        """Grows whenever anything is learnt."""
        return len(self.roots) + len(self.values) + sum(map(len, self.places.values()))

    def follow(self, instr: Instr) -> None:
        """Notes that `instr` gives a piece, if it moves, shifts or masks one, or puts a pointer
        together again as `high << 32 | low`."""
        pieces = [arg for arg in instr.args if isinstance(arg, Instr) and arg in self.values]
        if not pieces:
            return
        joins = _is_binary(instr, _JOINS) and any(_is_binary(arg, (IntOp.Shl,)) for arg in pieces)
        if joins or isinstance(instr, _MOVES) or _is_binary(instr, _SHIFTS_AND_MASKS):
            self.values.add(instr)

    def put(self, roots: Iterable[Root], span: Span) -> None:
        """Notes that a piece may be stored in `span` of each of `roots`."""
        for root in roots:
            self.places.setdefault(root, set()).add(span)

    def lie_in(self, root: Root, span: Span) -> bool:
        return any(span.overlaps(place) for place in self.places.get(root, ()))
