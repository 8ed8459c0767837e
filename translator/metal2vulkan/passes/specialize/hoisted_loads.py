"""Keeps an argument that is turned off from reading the buffer of the one that has its slot.

Compilers hoist a load from an optional argument above its test. A host binds a dummy for that, but
a shared slot holds another argument's buffer, which may be shorter, or be written meanwhile.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.ops import Branch, Load, Phi, base_pointer
from metal2vulkan.ir.values import Const, Value
from metal2vulkan.passes.specialize.conditions import Conditions, NoFormula
from metal2vulkan.passes.specialize.diagrams import Diagrams, TooComplex
from metal2vulkan.passes.specialize.formulas import Term


def find_hoisted_loads(
    function: Function, buffers: Mapping[Value, Term], conditions: Conditions, diagrams: Diagrams
) -> dict[Load, Term]:
    """The loads from `buffers` that may run while their buffer's condition is false, each with that
    condition. A load through a phi or a select is not among them: no compiler hoists one."""
    formulas, blocks = conditions.formulas, function.blocks
    dominators = Dominance(function.successor_numbers()).parents
    predecessors = function.predecessors()
    known = [formulas.true] * len(blocks)  # For each block, what the branches above it have found.
    hoisted: dict[Load, Term] = {}
    for number, block in enumerate(blocks):
        above = dominators[number]
        known[number] = known[above]
        if set(predecessors[block]) == {blocks[above]}:
            with suppress(NoFormula):
                known[number] = formulas.both(known[above], conditions.jumps(blocks[above], block))
        for load in block.body:
            if isinstance(load, Load) and (buffer := base_pointer(load.args[0])) in buffers:
                is_off = formulas.both(known[number], formulas.negate(buffers[buffer]))
                with suppress(TooComplex):
                    if not diagrams.can_hold(is_off):
                        continue
                hoisted[load] = buffers[buffer]
    return hoisted


def guard_loads(function: Function, tests: Mapping[Load, Value]) -> None:
    """Runs each load only if its test holds.

    %v = load %p      ->      br %test -> on, rest
                          on:   %w = load %p
                          rest: %v = phi [%w, on], [undef, before]
    """
    blocks: list[Block] = []
    merged: dict[Value, Value] = {}
    for first in function.blocks:
        block, body, end, successors = first, first.body, first.end, first.successors
        block.body = []
        for instr in body:
            if not (isinstance(instr, Load) and instr in tests):
                block.body.append(instr)
                continue
            on, rest = Block(first.name), Block(first.name)
            block.end, block.successors = Branch([tests[instr]]), [on, rest]
            on.body = [load := instr.with_operands(instr.type, instr.args)]
            on.end, on.successors = Branch([]), [rest]
            merged[instr] = phi = Phi(instr.type, [load, Const(instr.type, None)], [on, block])
            rest.phis = [phi]
            blocks += block, on
            block = rest
        block.end, block.successors = end, successors
        blocks.append(block)
        for phi in (phi for successor in successors for phi in successor.phis):
            phi.sources = [block if source is first else source for source in phi.sources]
    function.blocks = blocks
    function.replace(merged)
