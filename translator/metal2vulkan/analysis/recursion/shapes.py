"""What the walk needs to know of a function, whoever calls it."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable
from typing import Final

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.analysis.ranges.memory import TRACKED_SPACES
from metal2vulkan.analysis.ranges.terms import is_number, is_pure
from metal2vulkan.ir.function import Block, Function, reached_blocks
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Call, Instr, Load, Phi, Select, Store, UnknownCall
from metal2vulkan.ir.types import THREAD, pointer
from metal2vulkan.ir.values import Const, Value

_ANY_VARIABLE: Final = Const(pointer(THREAD), None)
"""A pointer that may lead into any of the thread's variables."""


def calls_in(blocks: Iterable[Block], names: Container[str | None]) -> list[UnknownCall]:
    """The calls of the functions with these names."""
    instrs = (instr for block in blocks for instr in block.body)
    return [instr for instr in instrs if type(instr) is UnknownCall and instr.symbol in names]


def written_pointers(instr: Instr) -> list[Value]:
    """The pointers through which an instruction may store."""
    if isinstance(instr, Store):
        return instr.args[1:]
    if isinstance(instr, Call):
        effects = instr.callee.effects
        if effects.transfer in (Transfer.Copy, Transfer.Fill) or effects.atomic:
            return instr.args[:1]
        if effects.accesses:
            return [instr.args[access.pointer] for access in effects.accesses if access.writes]
    if isinstance(instr, Load | Select) or is_pure(instr):
        return []
    # An operation on a tensor, say, may also follow the pointers that it finds in memory.
    has_pointer = any(arg.type.holds_pointer and arg.type.space == THREAD for arg in instr.args)
    return [_ANY_VARIABLE] * has_pointer


def written_spaces(blocks: Collection[Block], names: Container[str | None]) -> set[int]:
    """The address spaces that these blocks may store to, leaving aside their calls of `names`."""
    calls = set(calls_in(blocks, names))
    instrs = (instr for block in blocks for instr in block.body if instr not in calls)
    return {target.type.space for instr in instrs for target in written_pointers(instr)}


class FunctionShape:
    def __init__(self, function: Function, names: Container[str | None], is_entry: bool) -> None:
        """`names` are those of the recursive functions."""
        self.function = function
        self.size = len(function.instructions())
        self.calls = set(calls_in(function.blocks, names))
        predecessors = function.predecessors()
        calling = {block for block in function.blocks if not self.calls.isdisjoint(block.body)}
        self.blocks = function.blocks
        """Those to walk, in order. What an entry point does after its last call does not matter."""
        if is_entry:
            leading = reached_blocks(calling, predecessors.__getitem__)
            self.blocks = [block for block in function.blocks if block in leading]
        self.numbers = {block: n for n, block in enumerate(function.blocks)}
        self.loops: dict[Block, set[Block]] = {}
        """The blocks of each loop, by its header."""
        self.side_entrances: set[Block] = set()
        """The targets of those back edges that close an irreducible loop."""
        dominance = Dominance(function.successor_numbers())
        for header in self.blocks:
            number = self.numbers[header]
            latches = [b for b in predecessors[header] if self.numbers[b] >= number]
            if not all(dominance.dominates(number, self.numbers[latch]) for latch in latches):
                self.side_entrances.add(header)
            elif latches:
                inside = reached_blocks(latches, predecessors.__getitem__, {header}.__contains__)
                self.loops[header] = inside | {header}
        self.needed = self._needed_values()
        """What the branches, the calls, the results and the thread's variables are made from."""
        self.counters: set[Phi] = {
            phi
            for header, inside in self.loops.items()
            if not calling.isdisjoint(inside)
            for phi in header.phis
            if phi in self.needed and is_number(phi.type)
        }
        """The numbers that change from trip to trip of a loop with a call."""

    def _needed_values(self) -> set[Value]:
        work = [arg for block in self.blocks for arg in block.end.args]
        work += (arg for call in self.calls for arg in call.args)
        for instr in (instr for block in self.blocks for instr in block.body):
            if any(target.type.space in TRACKED_SPACES for target in written_pointers(instr)):
                work += instr.args
        needed: set[Value] = set()
        while work:
            value = work.pop()
            if value not in needed and isinstance(value, Instr):
                work += value.args
            needed.add(value)
        return needed
