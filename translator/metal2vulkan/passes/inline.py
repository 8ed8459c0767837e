"""Inlines recursive functions, with a copy for each call that can be reached."""

from __future__ import annotations

from collections.abc import Mapping
from copy import copy

from metal2vulkan.analysis.recursion.shapes import calls_in
from metal2vulkan.analysis.recursion.walk import CallTree
from metal2vulkan.ir.function import Block, Function, reverse_postorder
from metal2vulkan.ir.ops import Branch, Instr, Phi, Return, Switch
from metal2vulkan.ir.types import VOID
from metal2vulkan.ir.values import Value


def inline_calls(function: Function, callees: Mapping[str, Function], tree: CallTree) -> None:
    """Replaces each call in `tree` by a copy of its callee, whose own calls are treated alike.

        a                       a; br -> f.entry
        %r = call @f(%x)   ->   f.entry: ... br -> after
        b                       after: %r = phi [%result, f.exit]; b

    A call that is not in the tree cannot be reached, so the branches that lead only to it go. One
    that is past the promised depth ends the thread.
    """
    dead: set[Block] = set()
    results: dict[Value, Value] = {}
    work = [(function.blocks, tree.calls)]
    for blocks, reached in work:
        for block in blocks:
            # The last call goes first, so that the earlier ones are still in this block.
            for call in reversed(calls_in([block], callees)):
                after = _split_at(call, block)
                if call not in reached:
                    dead.add(block)
                elif inner := reached[call]:
                    callee = callees[call.symbol or ""]
                    body, copies = _copied(callee, call.args, f"call{len(work)}.")
                    block.end, block.successors = Branch([]), [body[0]]
                    results[call] = _return_to(after, body, call)
                    work.append((body, {copies[i]: each for i, each in inner.calls.items()}))
    function.blocks = reverse_postorder(function.blocks[0])
    _bypass(function, dead)
    function.replace(results)


def _split_at(call: Instr, block: Block) -> Block:
    """Ends the thread in place of a call. Gives a new block with all that came after it."""
    after, position = Block(f"{block.name}.after.{call.name}"), block.body.index(call)
    after.body = block.body[position + 1 :]
    block.hand_over_end(after)
    block.body, block.end, block.successors = block.body[:position], Return([], True), []
    return after


def _copied(
    function: Function, args: list[Value], prefix: str
) -> tuple[list[Block], dict[Instr, Instr]]:
    """A copy of a function's blocks with these arguments, and the copy of each instruction."""
    blocks = {block: Block(prefix + block.name) for block in function.blocks}
    copies = {instr: copy(instr) for instr in function.instructions()}
    values: dict[Value, Value] = dict(zip(function.params, args, strict=True))
    values.update(copies.items())
    for instr in copies.values():
        instr.args = [values.get(arg, arg) for arg in instr.args]
        instr.name = instr.name and prefix + instr.name
    for block, other in blocks.items():
        other.phis = [phi for phi in map(copies.get, block.phis) if isinstance(phi, Phi)]
        for phi in other.phis:
            phi.sources = [blocks[source] for source in phi.sources]
        other.body = [copies[instr] for instr in block.body]
        end = copies[block.end]
        assert isinstance(end, Branch | Switch | Return)
        other.end, other.successors = end, [blocks[successor] for successor in block.successors]
    return list(blocks.values()), copies


def _return_to(after: Block, body: list[Block], call: Instr) -> Phi:
    """Makes a callee's returns go to the block after the call, and gives the call's result."""
    result = Phi(call.type, [], [])
    result.name = call.name
    for block in body:
        if isinstance(block.end, Return) and not block.end.is_unreachable:
            result.args += block.end.args
            result.sources.append(block)
            block.end, block.successors = Branch([]), [after]
    after.phis = [] if call.type is VOID else [result]
    return result


def _bypass(function: Function, dead: set[Block]) -> None:
    """Removes the edges to blocks that never run, and with them all that only those lead to."""
    predecessors = function.predecessors()
    work = [block for block in function.blocks if block in dead]
    while work:
        for block in predecessors[work.pop()]:
            if block in dead:
                continue
            if dead.issuperset(block.successors):
                dead.add(block)
                work.append(block)
    for block in function.blocks:
        if block not in dead and not dead.isdisjoint(block.successors):
            live = [successor for successor in block.successors if successor not in dead]
            if isinstance(block.end, Switch) and len(set(live)) > 1:
                cases = zip(block.end.cases, block.successors[1:], strict=True)
                kept = {case: successor for case, successor in cases if successor not in dead}
                block.end.cases, block.successors = list(kept), [live[0], *kept.values()]
            else:
                unroll = block.end.unroll if isinstance(block.end, Branch) else None
                block.end, block.successors = Branch([], unroll), live[:1]
    function.blocks = reverse_postorder(function.blocks[0])
    function.drop_stale_phi_operands()
