"""Removes loops that always leave in their first test.

    header: %i = phi [0, entry], [%next, body]
            br (%i > -1) -> exit, body          ->      header: br -> exit

Mojo's compiler leaves such a loop wherever it fills a short array. Its body stores far beyond the
array. Vulkan allows that in code that never runs, but a driver's compiler need not expect it.
"""

from __future__ import annotations

from metal2vulkan.analysis.cycles import find_cycles
from metal2vulkan.analysis.evaluate import evaluate_on
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.ops import Branch
from metal2vulkan.ir.values import Const, Value, bits_of


def decide_empty_loops(function: Function) -> bool:
    """Makes the test of each such loop a constant, for `fold` to act on. Says if there was one.

    It leaves out functions with irreducible loops, whose bodies can be entered past the header.
    """
    cycles, _ = find_cycles(function.successor_numbers())
    if any(len(cycle.entries) > 1 for cycle in cycles.values()):
        return False
    found = False
    for number, cycle in cycles.items():
        header = function.blocks[number]
        inside = {function.blocks[n] for n in (number, *cycle.members)}
        exits = [successor not in inside for successor in header.successors]
        if isinstance(header.end, Branch) and any(exits):
            condition = _first_condition(header, {function.blocks[n] for n in cycle.latches})
            if (holds := bits_of(condition)) is not None and exits[0 if holds else 1]:
                header.end.args = [condition]
                found = True
    return found


def _first_condition(header: Block, latches: set[Block]) -> Value:
    """The condition of a header's branch, folded with the values that its phis have on entry."""
    known: dict[Value, Value] = {}
    for phi in header.phis:
        pairs = zip(phi.args, phi.sources, strict=True)
        entering = [arg for arg, source in pairs if source not in latches]
        if len(entering) == 1 and isinstance(entering[0], Const):
            known[phi] = entering[0]
    for instr in header.body if known else ():
        if not known.keys().isdisjoint(instr.args):
            value = evaluate_on(instr, [known.get(arg, arg) for arg in instr.args])
            if isinstance(value, Const):
                known[instr] = value
    condition = header.end.args[0]
    return known.get(condition, condition)
