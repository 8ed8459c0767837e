"""The accesses whose order lockstep may fix, and which of them follow which."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from metal2vulkan.analysis.ordering import accessed, is_meeting
from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.analysis.reaching import reaching
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.intrinsics.rows import Family
from metal2vulkan.ir.ops import Call, Instr, Load, Store
from metal2vulkan.ir.values import Value


class LaneAccess(NamedTuple):
    instr: Instr
    block: Block
    pointer: Value
    roots: frozenset[Root]
    writes: bool


class Meeting(Enum):
    """A barrier or a simdgroup function. `analysis.ordering` makes it order memory."""

    OfAll = auto()
    OfActive = auto()
    """Some lanes of the simdgroup may be elsewhere."""


class Accesses(list[LaneAccess]):
    """A set of accesses is an int, with a bit for each position in this list."""

    def __init__(self, function: Function, pointers: PointerFacts, watched: set[Root]) -> None:
        self._pointers = pointers
        self._watched = watched
        self._in_block = dict.fromkeys(function.blocks, 0)
        self.events = {block: list(self._events(block)) for block in function.blocks}
        """The meetings of each block and the numbers of its accesses, in order."""

    def _events(self, block: Block) -> Iterator[int | Meeting]:
        for instr in block.body:
            if type(instr) is Call:
                callee = instr.callee
                if is_meeting(instr):
                    takes_all = callee.effects.waits or callee.intrinsic.family is Family.Matrix
                    yield Meeting.OfAll if takes_all else Meeting.OfActive
                if callee.effects.lanes:
                    continue
            elif type(instr) is not Load and type(instr) is not Store:
                continue
            # A copy loads before it stores. An atomic counts as its store alone, if it has one.
            made = list(accessed(instr))
            is_atomic = type(instr) is Call and instr.callee.effects.atomic
            for pointer, writes in made[:1] if is_atomic else made[::-1]:
                if roots := self._pointers.of(pointer).roots & self._watched:
                    self._in_block[block] |= 1 << len(self)
                    yield len(self)
                    self.append(LaneAccess(instr, block, pointer, roots, writes))

    def count_meetings_outside(self, divergent: set[Block]) -> None:
        """Marks the meetings that all lanes take part in, since they stand in uniform flow."""
        for block in self.events.keys() - divergent:
            events = self.events[block]
            events[:] = (Meeting.OfAll if event is Meeting.OfActive else event for event in events)

    def source(self, event: int | Meeting) -> Instr | Meeting:
        """The instruction that makes an access, or the meeting itself."""
        return self[event].instr if isinstance(event, int) else event

    def within(self, blocks: Iterable[Block]) -> int:
        return sum(map(self._in_block.__getitem__, blocks))

    def reaching(self, *, backward: bool = False) -> dict[Block, int]:
        """The accesses that come to each block with no meeting of all lanes on the way."""
        return reaching(self.events, _past, backward=backward)

    def pairs(self) -> dict[int, int]:
        """For an access, the earlier ones to the same object, where either of the two writes."""
        stores = sum(access.writes << n for n, access in enumerate(self))
        of_root = dict.fromkeys(self._watched, 0)
        for number, access in enumerate(self):
            for root in access.roots:
                of_root[root] |= 1 << number
        found: dict[int, int] = {}
        for block, earlier in self.reaching().items():
            for event in self.events[block]:
                if isinstance(event, int):
                    rivals = earlier if self[event].writes else earlier & stores
                    for root in self[event].roots:
                        if rivals & of_root[root]:
                            found[event] = found.get(event, 0) | rivals & of_root[root]
                earlier = _past(event, earlier)
        return found


def _past(event: int | Meeting, accesses: int) -> int:
    if isinstance(event, int):
        return accesses | 1 << event
    return 0 if event is Meeting.OfAll else accesses


def members(accesses: int) -> Iterator[int]:
    while accesses:
        yield (accesses & -accesses).bit_length() - 1
        accesses &= accesses - 1
