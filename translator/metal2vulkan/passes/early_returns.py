"""Lets a thread that returns early finish before the barriers that the others go on to."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.analysis.ordering import conflict, is_barrier, shared_accesses
from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.analysis.pointers.roots import Root
from metal2vulkan.ir.function import Block, Function, reached_blocks, reverse_postorder
from metal2vulkan.ir.ops import Branch
from metal2vulkan.ir.types import I1
from metal2vulkan.ir.values import Const, Value
from metal2vulkan.meta import EntryPoint


class _Exit(NamedTuple):
    """An edge after which a thread reaches no barrier, though it could have before."""

    source: Block
    target: Block
    header: Block | None
    """Of the innermost loop that it leaves."""


def finish_early_returns(function: Function, pointers: PointerFacts, entry: EntryPoint) -> bool:
    """Moves what a returning thread still does to the branch at which it leaves, and says whether
    there was any.

        loop:                               loop:
            if done: break                      if done: out[i] = s[i]; return
            barrier                 ->          barrier
            s[j] = x                            s[j] = x
        out[i] = s[i]

    In Metal a barrier waits until such a thread has returned. A structured module would run its
    last statements after the whole loop, or after the branch that holds the barrier. They are
    moved only if threads can part there, and if they conflict with an access of those that stay.
    """
    barriers = [block for block in function.blocks if any(map(is_barrier, block.body))]
    if not barriers:
        return False
    staying = reached_blocks(barriers, function.predecessors().__getitem__)
    exits = list(_conflicting_exits(function, pointers, staying))
    if exits:
        from metal2vulkan.analysis.lockstep.lanes import Among, LaneValues

        splits = LaneValues(function, pointers, entry, Among.Threads).splits
        # A uniform branch parts threads too, if others that stay have gone another way before.
        parting = set(splits)
        for block, split in splits.items():
            if len(staying.intersection(block.successors)) > 1:
                parting |= split.apart
        exits = [exit for exit in exits if exit.source in parting]
    for exit in exits:
        _give_own_tail(exit)
    if exits:
        function.blocks = reverse_postorder(function.blocks[0])
        function.drop_stale_phi_operands()
    return bool(exits)


def _conflicting_exits(
    function: Function, pointers: PointerFacts, staying: set[Block]
) -> Iterator[_Exit]:
    """`staying` has the blocks that hold a barrier or lead to one."""
    blocks, predecessors = function.blocks, function.predecessors()
    headers = _innermost_headers(function)
    accesses = {block: shared_accesses([block], pointers) for block in blocks}

    def accesses_in(region: Iterable[Block]) -> set[tuple[Root, bool]]:
        return set[tuple[Root, bool]]().union(*(accesses[block] for block in region))

    for source in (block for block in blocks if block in staying):
        onward = [block for block in source.successors if block in staying]
        for target in dict.fromkeys(b for b in source.successors if onward and b not in staying):
            late = reached_blocks([target])
            if source not in headers:  # What only this edge leads to is in its own arm already.
                late = reached_blocks(_shared(late, source, target, predecessors))
            if conflict(accesses_in(late), accesses_in(reached_blocks(onward))):
                yield _Exit(source, target, headers.get(source))


def _shared(
    tail: set[Block], source: Block, target: Block, predecessors: dict[Block, list[Block]]
) -> Iterator[Block]:
    """The blocks of a tail that other ways lead to as well."""
    for block in tail:
        if any(p not in tail and (p, block) != (source, target) for p in predecessors[block]):
            yield block


def _innermost_headers(function: Function) -> dict[Block, Block]:
    blocks, (cycles, _) = function.blocks, find_cycles(function.successor_numbers())
    headers = {blocks[m]: blocks[header] for header, cycle in cycles.items() for m in cycle.members}
    return headers | {blocks[header]: blocks[header] for header in cycles}


def _give_own_tail(exit: _Exit) -> None:
    """Leads the edge to a copy of all that follows it.

    A block counts as part of a loop only if it leads back to the header. So in a loop, each return
    of the copy gets such an edge, which is never taken.
    """
    originals = reverse_postorder(exit.target)
    copies = {block: Block(block.name) for block in originals}
    values: dict[Value, Value] = {}
    for block, copy in copies.items():
        copy.phis = [phi.with_operands(phi.type, phi.args) for phi in block.phis]
        copy.body = [instr.with_operands(instr.type, instr.args) for instr in block.body]
        copy.end = block.end.with_operands(block.end.type, block.end.args)
        copy.successors = [copies[successor] for successor in block.successors]
        values.update(zip((*block.phis, *block.body), (*copy.phis, *copy.body), strict=True))
    for copy in copies.values():
        for instr in (*copy.phis, *copy.body, copy.end):
            instr.args = [values.get(arg, arg) for arg in instr.args]
        for phi in copy.phis:
            phi.sources = [copies.get(source, source) for source in phi.sources]
        if exit.header and not copy.successors:
            last = Block(copy.name)
            last.end, copy.end = copy.end, Branch([Const(I1, 0)])
            copy.successors = [exit.header, last]
            for phi in exit.header.phis:
                phi.args, phi.sources = [*phi.args, Const(phi.type, None)], [*phi.sources, copy]
    source = exit.source
    source.successors = [copies[b] if b is exit.target else b for b in source.successors]
