"""Drivers for CPUs run a few lanes at a time, and go on computing for a lane that has left a loop.
Its loads then give zero. So on SwiftShader, a value that depends on a load and is used after its
loop is wrong in each lane that left early, unless it is a phi of the loop's merge block."""

from __future__ import annotations

from typing import Final

from metal2vulkan.legalize.divergence import BETWEEN_LANES, find_divergent
from metal2vulkan.legalize.outline import Outline
from metal2vulkan.legalize.rewriting import statements_in
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import NOTHING, If, Loop, Node, Set, Statement, is_unshared, operands_of

_READS: Final = frozenset(
    (Op.Load, *range(Op.ImageSampleImplicitLod, Op.ImageWrite), Op.AtomicLoad, *BETWEEN_LANES)
)
"""With the effects that have a result, these give a lane that has left something new."""


def leave_loops_through_phis(module: ModuleTree) -> bool:
    """Gives each such loop a first exit that is never taken, and says whether there was one.

                              n = 0
    loop:                     loop:
      x = load p                if n | 1 == 0: break
      if x > 0: break    ->     n = n + 1
    use x                       x = load p
                                if x > 0: break
                              use x

    `x` then no longer dominates its use, so `legalize.ssa` gives it a phi. A phi with one value
    would not do, nor would a constant condition: SwiftShader's optimizer removes both.

    Left out are the loops that all threads leave together, and those with a barrier, which they
    must leave together.
    """
    outline = Outline(module.body)
    users = _users(outline)
    loops = [loop for loop in outline.breaks if _loses_values(loop, users)]
    divergent = find_divergent(outline, module.uniform, loops) if loops else set()
    loops = [loop for loop in loops if loop in divergent]
    b = Builder(module)
    for loop in loops:
        before: list[Statement] = []
        with b.inside(before):
            trips = b.var(b.u32(0))
        first: list[Statement] = []
        with b.inside(first):
            count = b.get(trips)
            b.break_if(b.compare(Op.IEqual, b.binary(Op.BitwiseOr, count, 1), 0))
            b.set(trips, b.add(count, 1))
        loop.body[:0] = first
        around = outline.place[loop].body
        at = around.index(loop)
        around[at:at] = before
    return bool(loops)


def _users(outline: Outline) -> dict[Statement, list[Statement]]:
    """The statements that take each result. Those of a `Set` are the `Get`s of its variable."""
    users: dict[Statement, list[Statement]] = {}
    for statement in outline.place:
        if isinstance(statement, Set):
            users[statement] = [*outline.gets.get(statement.var, ())]
            taken = [statement.value]
        elif isinstance(statement, If):
            taken = [statement.condition]
        else:
            taken = operands_of(statement) if isinstance(statement, Node) else []
        for operand in taken:
            users.setdefault(operand, []).append(statement)
    return users


def _loses_values(loop: Loop, users: dict[Statement, list[Statement]]) -> bool:
    """Whether a loop without barriers reads something, and hands something on. A store to a
    thread's own memory counts, since the optimizer may turn that into a value."""
    inside = set(statements_in(loop.body))
    nodes = [each for each in inside if isinstance(each, Node)]
    if any(node.op == Op.ControlBarrier for node in nodes):
        return False
    if not any(node.op in _READS or (node.live and node.type is not NOTHING) for node in nodes):
        return False
    stored = (operands_of(node)[0].type for node in nodes if node.op == Op.Store)
    is_used_outside = any(not inside.issuperset(users.get(each, ())) for each in inside)
    return is_used_outside or any(map(is_unshared, stored))
