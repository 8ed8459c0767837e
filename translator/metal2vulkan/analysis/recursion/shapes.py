"""What the walk needs to know of a function, whoever calls it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from enum import IntEnum, auto
from typing import Final

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.analysis.ranges.memory import TRACKED_SPACES
from metal2vulkan.analysis.ranges.terms import is_number, is_pure
from metal2vulkan.ir.function import Block, Function, reached_blocks
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import (
    Alloca,
    Call,
    Instr,
    Load,
    Phi,
    Return,
    Select,
    Store,
    UnknownCall,
    base_pointer,
)
from metal2vulkan.ir.shader import Shader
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


def shapes_of(shader: Shader) -> tuple[FunctionShape, dict[str, FunctionShape]]:
    """The shape of the entry point, and that of each recursive function by name."""
    names = shader.callees
    entry = FunctionShape(shader.function, names, Wanted.Calls)
    shapes = {name: FunctionShape(each, names, Wanted.Stores) for name, each in names.items()}
    if any(shape.calls & shape.needed for shape in (entry, *shapes.values())):
        shapes = {name: FunctionShape(each, names, Wanted.Result) for name, each in names.items()}
    return entry, shapes


class Wanted(IntEnum):
    """What is to be found out about a function. Each includes those before it."""

    Calls = auto()
    Stores = auto()
    """Those that its caller can see."""
    Result = auto()


class FunctionShape:
    def __init__(self, function: Function, names: Container[str | None], wanted: Wanted) -> None:
        """`names` are those of the recursive functions."""
        self.function = function
        self.size = len(function.instructions())
        self.calls: set[Value] = set(calls_in(function.blocks, names))
        self.numbers = {block: n for n, block in enumerate(function.blocks)}
        predecessors = function.predecessors()
        ends = (block for block in function.blocks if self._has_wanted(block, wanted))
        leading = reached_blocks(ends, predecessors.__getitem__)
        self.blocks = [block for block in function.blocks if block in leading]
        """Those that lead to something wanted, in order."""
        self.gives_result = wanted is Wanted.Result
        self.needed: set[Value] = set()
        """What the branches, the calls and all that is wanted are computed from."""
        self.stores: set[Instr] = set()
        """What may write to memory that is needed, or that is not the function's own."""
        self._find_needed()
        self.loops: dict[Block, set[Block]] = {}
        """The blocks of each loop, by its header."""
        self.side_entrances: set[Block] = set()
        """The targets of those back edges that close an irreducible loop."""
        self._find_loops(predecessors)
        self.counters: set[Phi] = {
            phi
            for header, inside in self.loops.items()
            if calls_in(inside, names)
            for phi in header.phis
            if phi in self.needed and is_number(phi.type)
        }
        """The numbers that change from trip to trip of a loop with a call."""

    def written_spaces(self, blocks: Iterable[Block]) -> set[int]:
        """The address spaces that the `stores` in these blocks write to."""
        stores = (instr for block in blocks for instr in block.body if instr in self.stores)
        return {target.type.space for instr in stores for target in written_pointers(instr)}

    def _has_wanted(self, block: Block, wanted: Wanted) -> bool:
        if not self.calls.isdisjoint(block.body):
            return True
        if wanted >= Wanted.Stores and any(None in _written_variables(i) for i in block.body):
            return True
        return wanted is Wanted.Result and isinstance(block.end, Return)

    def _find_needed(self) -> None:
        writers: defaultdict[Value | None, list[Instr]] = defaultdict(list)
        work: list[Value | None] = [None]
        for block in self.blocks:
            work += block.end.args if block.successors or self.gives_result else ()
            for instr in block.body:
                work += instr.args if instr in self.calls else ()
                for variable in () if instr in self.calls else _written_variables(instr):
                    writers[variable].append(instr)
        while work:
            value = work.pop()
            for writer in writers.pop(value, ()):
                self.stores.add(writer)
                work += writer.args
            if isinstance(value, Instr) and value not in self.needed:
                self.needed.add(value)
                work += value.args

    def _find_loops(self, predecessors: Mapping[Block, list[Block]]) -> None:
        dominance = Dominance(self.function.successor_numbers())
        for header in self.blocks:
            number = self.numbers[header]
            latches = [block for block in predecessors[header] if self.numbers[block] >= number]
            if not all(dominance.dominates(number, self.numbers[latch]) for latch in latches):
                self.side_entrances.add(header)
            elif latches:
                inside = reached_blocks(latches, predecessors.__getitem__, {header}.__contains__)
                self.loops[header] = inside | {header}


def _written_variables(instr: Instr) -> list[Value | None]:
    """The function's own variables that an instruction may store to, and None for any other memory
    whose contents a path keeps track of."""
    targets = (each for each in written_pointers(instr) if each.type.space in TRACKED_SPACES)
    return [base if isinstance(base, Alloca) else None for base in map(base_pointer, targets)]
