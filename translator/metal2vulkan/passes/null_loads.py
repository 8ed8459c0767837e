"""Removes the loads through null whose values cannot matter."""

from __future__ import annotations

from metal2vulkan.analysis.pointers.facts import PointerFacts
from metal2vulkan.analysis.pointers.roots import Root, RootKind
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.ops import Call, Instr, Load, Store
from metal2vulkan.ir.values import Const, Value


def drop_null_loads(function: Function, pointers: PointerFacts) -> None:
    """Replaces such a load by undef.

        %v = load (getelementptr null, %i)
        store %v, %array           ->     store undef, %array       if %array reaches no output

    Templates leave such loads behind, and they run: a sort without indices still moves them, from a
    null array to one that it never copies out. Lowering refuses any other access through null.

    A load that may give a pointer stays, so `pointers` still holds afterwards.
    """
    only_null = {pointers.null}
    loads = [
        instr
        for block in function.blocks
        for instr in block.body
        if type(instr) is Load
        and pointers.of(instr.args[0]).roots == only_null
        and pointers.fact(instr) is None
    ]
    if loads:
        observed = _observed(function, pointers)
        function.replace({load: Const(load.type, None) for load in loads if load not in observed})


def _observed(function: Function, pointers: PointerFacts) -> set[Value]:
    """The values that may reach a branch, a call, a result, or memory beyond the thread's own."""
    pending: list[Value] = [block.end for block in function.blocks]
    private_stores: dict[Root, list[Store]] = {}
    for instr in function.instructions():
        if isinstance(instr, Call):
            pending.append(instr)
        elif isinstance(instr, Store):
            pending.append(instr.args[1])
            for root in pointers.roots_of(instr.args[1]):
                if root.kind is RootKind.Thread:
                    private_stores.setdefault(root, []).append(instr)
                else:
                    pending.append(instr)
    observed: set[Value] = set()
    while pending:
        value = pending.pop()
        if isinstance(value, Instr) and value not in observed:
            observed.add(value)
            pending += value.args
            # What is stored in a thread's object matters once an observed value is read from it.
            for arg in value.args if isinstance(value, Load | Call) else ():
                for root in pointers.roots_of(arg):
                    pending += private_stores.pop(root, ())
    return observed
