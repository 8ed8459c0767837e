"""Runs the static initializer before the entry point, and reads what it leaves in globals."""

from __future__ import annotations

from metal2vulkan.ir.types import CONSTANT, I32, VOID, Kind
from metal2vulkan.ir.values import (
    Block,
    Const,
    Function,
    Global,
    Instr,
    Value,
    reverse_postorder,
)


def splice(function: Function, initializers: list[Function], prelude: list[Instr]) -> None:
    """Makes each initializer's returns lead to the next, and the last one's to the entry point."""
    start = function.blocks[0]
    for initializer in reversed(initializers):
        for block in initializer.blocks:
            if block.end.op == "ret":
                block.end = Instr("br", VOID, [])
                block.successors = [start]
        start = initializer.blocks[0]
    start.body[:0] = prelude
    if initializers:
        function.blocks = reverse_postorder(start)


def forward_stores(function: Function) -> tuple[dict[Value, Value], dict[Global, Value | None]]:
    """Takes constant-space globals out of memory.

        store %v, @copy
        ...                   ->      ... %v ...
        ... load @copy ...

    A global stays where a store to it is conditional, or where its address goes elsewhere. Returns
    the loads' replacements, and the last value of each global that is stored (None if unknown).
    """
    places: dict[Value, tuple[Global, int]] = {}
    accesses: dict[Global, list[tuple[Instr, int]]] = {}
    kept: set[Global] = set()
    always = _run_once(function.blocks)
    for block in function.blocks:
        for instr in (*block.phis, *block.body, block.end):
            for position, arg in enumerate(instr.args):
                if type(arg) is Global and arg.type.space == CONSTANT:
                    variable, offset = arg, 0
                elif arg in places:
                    variable, offset = places[arg]
                else:
                    continue
                if instr.op == "gep" and len(instr.args) == 1:
                    places[instr] = variable, offset + instr.detail[0]
                elif instr.op == "load" or (instr.op == "store" and position and block in always):
                    accesses.setdefault(variable, []).append((instr, offset))
                else:
                    kept.add(variable)
    replaced: dict[Value, Value] = {}
    stored: dict[Global, Value | None] = dict.fromkeys(kept)
    dropped: set[Value] = set()
    for variable, uses in accesses.items():
        outcome = None if variable in kept else _replay(variable, uses)
        if outcome is not None:
            replaced.update(outcome[0])
            stored[variable] = outcome[1]
            dropped.update(instr for instr, _ in uses)
        elif any(instr.op == "store" for instr, _ in uses):
            stored[variable] = None
    if dropped:
        for block in function.blocks:
            block.body = [i for i in block.body if i not in dropped or i.op == "extractelement"]
    return replaced, stored


def _run_once(blocks: list[Block]) -> set[Block]:
    """The blocks that no edge passes over, forwards or backwards."""
    position = {block: n for n, block in enumerate(blocks)}
    change = [0] * (len(blocks) + 1)
    for n, block in enumerate(blocks):
        for target in [position[s] for s in block.successors] or [len(blocks)]:
            first, last = (n + 1, target) if target > n else (target, n + 1)
            change[first] += 1
            change[last] -= 1
    once = set()
    passing = 0
    for block, delta in zip(blocks, change, strict=False):
        passing += delta
        if not passing:
            once.add(block)
    return once


def _replay(
    variable: Global, uses: list[tuple[Instr, int]]
) -> tuple[dict[Value, Value], Value | None] | None:
    """None unless each load reads exactly what one store, or the initial value, put there."""
    initial = variable.initializer
    contents: dict[int, Value] = {0: initial} if initial else {}
    written = False
    loads: dict[Value, Value] = {}
    lanes: list[tuple[Instr, Value, int]] = []
    for instr, offset in uses:
        if instr.op == "store":
            value = instr.args[0]
            end = offset + value.type.size
            contents = {
                at: old for at, old in contents.items() if at >= end or at + old.type.size <= offset
            }
            contents[offset] = value
            written = True
            continue
        at = max((start for start in contents if start <= offset), default=None)
        if at is None:
            return None
        whole = contents[at]
        lane, rest = divmod(offset - at, instr.type.size or 1)
        if at == offset and whole.type is instr.type:
            loads[instr] = whole
        elif written and whole.type.kind is Kind.Vector and whole.type.element is instr.type:
            if rest or lane >= whole.type.count:
                return None
            lanes.append((instr, whole, lane))
        else:
            return None
    for instr, whole, lane in lanes:
        instr.op, instr.args, instr.detail = "extractelement", [whole, Const(I32, lane)], None
    return loads, contents.get(0)
