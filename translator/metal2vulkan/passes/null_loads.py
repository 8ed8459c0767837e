"""Removes the loads through null whose values cannot matter.

    %v = load (gep null, %i)
    store %v, %array           ->     store undef, %array       if %array reaches no output

Templates leave such loads behind, and they run: a sort without indices still moves them, from a
null array to one that it never copies out. Any other access through null is refused in lowering.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.ir.values import Const, Function, Instr, Value

if TYPE_CHECKING:
    from metal2vulkan.analysis.pointers.solver import PointerFacts


def drop_idle_null_loads(facts: PointerFacts, function: Function, instrs: list[Instr]) -> None:
    loads = [
        instr
        for instr in instrs
        if instr.op == "load"
        and instr not in facts.facts
        and facts.roots_of(instr.args[0]) == (facts.sources.null,)
    ]
    if not loads:
        return
    observed = _observed(facts, function, instrs)
    idle: dict[Value, Value] = {i: Const(i.type, None) for i in loads if i not in observed}
    for instr in instrs:
        instr.args = [idle.get(arg, arg) for arg in instr.args]
    for block in function.blocks:
        block.body = [instr for instr in block.body if instr not in idle]


def _observed(facts: PointerFacts, function: Function, instrs: list[Instr]) -> set[Value]:
    """The values that may reach a branch, a call, a result, or memory beyond the thread's own."""
    pending: list[Value] = [block.end for block in function.blocks]
    stores: dict[Root, list[Instr]] = {}
    for instr in instrs:
        if instr.op == "call":
            pending.append(instr)
        elif instr.op == "store":
            pending.append(instr.args[1])
            for root in facts.roots_of(instr.args[1]):
                if root.kind is RootKind.Thread:
                    stores.setdefault(root, []).append(instr)
                else:
                    pending.append(instr)
    observed: set[Value] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, Instr) and value not in observed:
            observed.add(value)
            pending += value.args
            for arg in value.args if value.op in ("load", "call") else ():
                for root in facts.roots_of(arg):
                    pending += stores.pop(root, ())
    return observed
