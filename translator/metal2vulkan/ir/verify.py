"""Checks the rules at the top of `ir.values`. Tests run it between passes."""

from __future__ import annotations

from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.values import Block, Function, Instr, Value, reverse_postorder


def verify(function: Function) -> list[str]:
    """Each rule that `function` breaks."""
    if function.blocks != reverse_postorder(function.blocks[0]):
        return ["the blocks are not the reachable ones in reverse postorder"]
    predecessors: dict[Block, set[Block]] = {block: set() for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            predecessors[successor].add(block)
    faults = []
    show = Printer(function).instruction
    defined: set[Value] = set()
    for block in function.blocks:
        for phi in block.phis:
            if set(phi.detail) != predecessors[block] or len(phi.args) != len(set(phi.detail)):
                return ["a phi does not have one value for each predecessor"]
            if any(arg.type is not phi.type for arg in phi.args):
                faults.append(f"mixed types in {show(phi)}")
            defined.add(phi)
        for instr in (*block.body, block.end):
            if any(isinstance(arg, Instr) and arg not in defined for arg in instr.args):
                faults.append(f"use before definition in {show(instr)}")
            defined.add(instr)
    for block in function.blocks:
        for phi in block.phis:
            if any(isinstance(arg, Instr) and arg not in defined for arg in phi.args):
                faults.append(f"undefined value in {show(phi)}")
    return faults
