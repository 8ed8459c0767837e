"""Folds constants, and drops the branches that they decide."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.analysis.evaluate import evaluate
from metal2vulkan.ir.function import Block, Function, resolve, reverse_postorder
from metal2vulkan.ir.ops import Branch, Phi, Return, Switch
from metal2vulkan.ir.values import Const, Value, bits_of


class Folded(NamedTuple):
    replacements: dict[Value, Value]
    """What took the place of each deleted instruction."""
    pruned: bool
    """Whether a branch went."""


def fold(function: Function) -> Folded:
    """Replaces each instruction whose value is known, until none is left.

        %c = icmp ne 0, 0
        br %c -> then, else       ->      br -> else

    Float arithmetic is left to the device, whose rounding and denormals may differ from Python's.
    """
    cycles, _ = find_cycles(function.successor_numbers())
    irreducible = any(len(cycle.entries) > 1 for cycle in cycles.values())
    replacements: dict[Value, Value] = {}
    pruned = False
    while True:
        known = len(replacements)
        # A sweep skips each block that no earlier block leads to. In an irreducible loop such a
        # block may still be reached from a later one, so there all blocks count as reached.
        reached = function.blocks if irreducible else function.blocks[:1]
        changed = _sweep(function, replacements, reached)
        pruned |= changed
        if not changed and len(replacements) == known:
            return Folded(replacements, pruned)


def _sweep(function: Function, replacements: dict[Value, Value], starts: list[Block]) -> bool:
    """Folds each reached block once, in order. Says whether a branch went."""
    reached_from: dict[Block, set[Block]] = {block: set() for block in starts}
    unvisited = set(function.blocks)
    changed = False
    for block in function.blocks:
        if block not in reached_from:
            unvisited.remove(block)
            continue
        for phi in block.phis:
            # A back edge comes from a block that is not visited yet, and is taken to stay.
            pairs = [
                (resolve(arg, replacements), source)
                for arg, source in zip(phi.args, phi.sources, strict=True)
                if source in reached_from[block] or source in unvisited
            ]
            phi.args, phi.sources = [arg for arg, _ in pairs], [source for _, source in pairs]
        unvisited.remove(block)
        _fold_block(block, replacements)
        changed |= _decide_branch(block)
        for successor in block.successors:
            reached_from.setdefault(successor, set()).add(block)
    if changed:
        function.blocks = reverse_postorder(function.blocks[0])
    return changed


def _fold_block(block: Block, replacements: dict[Value, Value]) -> None:
    for phi in block.phis:
        if (value := _only_value(phi)) is not None:
            replacements[phi] = value
    block.phis = [phi for phi in block.phis if phi not in replacements]
    replaced = replacements.keys()
    for instr in (*block.body, block.end):
        if not replaced.isdisjoint(instr.args):
            instr.args = [resolve(arg, replacements) for arg in instr.args]
        if Const in map(type, instr.args[:2]) and (value := evaluate(instr)) is not None:
            replacements[instr] = value
    block.body = [instr for instr in block.body if instr not in replacements]


def _only_value(phi: Phi) -> Value | None:
    """The value that a phi takes from every predecessor, if there is one."""
    first, *others = (arg for arg in phi.args if arg is not phi)
    bits = bits_of(first)
    same = all(arg is first or (bits is not None and bits_of(arg) == bits) for arg in others)
    return first if same else None


def _decide_branch(block: Block) -> bool:
    """Turns a branch or a switch on a constant into a jump. Says whether it did."""
    end = block.end
    bits = None if isinstance(end, Return) or not end.args else bits_of(end.args[0])
    if bits is None:
        return False
    cases = end.cases if isinstance(end, Switch) else [0]  # A branch is a switch on false.
    taken = block.successors[cases.index(bits) + 1 if bits in cases else 0]
    for successor in set(block.successors) - {taken}:
        for phi in successor.phis:
            if block in phi.sources:
                del phi.args[phi.sources.index(block)]
                phi.sources.remove(block)
    block.end = Branch([], end.unroll if isinstance(end, Branch) else None)
    block.successors = [taken]
    return True
