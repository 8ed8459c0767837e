"""Removes what an edit has left behind, and so keeps the module well formed."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Final

from m2v_gates.reduction.program import IDENTIFIER, TextFunction, TextInstruction, TextProgram

_REFERENCE: Final = re.compile(rf'[@%$]{IDENTIFIER}|[!#]\d+|"[^"]*"')
_DEFINED: Final = re.compile(
    rf"([@%$]{IDENTIFIER}|!\d+) =|attributes (#\d+)|declare .*?(@{IDENTIFIER})"
)
_EFFECTS: Final = ("call", "atomicrmw", "cmpxchg")


def substitute(function: TextFunction, values: Mapping[str, str]) -> TextFunction:
    """Removes the instructions that `values` names, and puts its values in their uses."""
    resolved = {}
    for name, value in values.items():
        seen = {name}
        while value in values and value not in seen:
            seen.add(value)
            value = values[value]
        resolved[name] = "zeroinitializer" if value in seen else value
    return function.mapped(lambda each: None if each.name in values else each.renamed(resolved))


def tidy(function: TextFunction, *, thoroughly: bool) -> TextFunction:
    """Drops unreachable blocks. If `thoroughly`, also dead values and needless jumps."""
    function = _without_unreachable_blocks(function)
    return (
        _merge_blocks(_without_dead_values(_without_trivial_phis(function)))
        if thoroughly
        else function
    )


def without_unused(program: TextProgram) -> TextProgram:
    """Drops the functions, globals, types, attributes and metadata that nothing refers to."""
    texts = {function.name: str(function) for function in program.functions}
    roots, names = [], []
    for line in program.lines:
        match = None if line.startswith("@llvm.") else _DEFINED.match(line)
        names.append(match[match.lastindex or 0] if match else None)
        if name := names[-1]:
            texts[name] = line
        else:
            roots.append(line)
    used: set[str | None] = {None}
    while roots:
        for word in _REFERENCE.findall(roots.pop()):
            if word in texts and word not in used:
                used.add(word)
                roots.append(texts[word])
    return TextProgram(
        tuple(function for function in program.functions if function.name in used),
        tuple(line for line, name in zip(program.lines, names, strict=True) if name in used),
    )


def _without_unreachable_blocks(function: TextFunction) -> TextFunction:
    edges: dict[str, Counter[str]] = defaultdict(Counter)
    work = [next(iter(function.blocks))]
    reached = set(work)
    while work:
        for target in function.blocks[label := work.pop()][-1].targets:
            edges[target][label] += 1
            work += {target} - reached
            reached.add(target)

    def with_current_edges(label: str, instruction: TextInstruction) -> TextInstruction:
        """Gives a phi one entry for each edge that is left."""
        if instruction.opcode != "phi":
            return instruction
        values = {block: value for value, block in instruction.incoming}
        return instruction.with_incoming([(values[b], b) for b in edges[label].elements()])

    blocks = {
        label: tuple(with_current_edges(label, instruction) for instruction in block)
        for label, block in function.blocks.items()
        if label in reached
    }
    return replace(function, blocks=blocks)


def _without_trivial_phis(function: TextFunction) -> TextFunction:
    copies = {}
    for phi in (each for each in function.instructions if each.opcode == "phi"):
        if len(values := {value for value, _ in phi.incoming} - {phi.name}) == 1:
            copies[phi.name] = values.pop()
    return _without_trivial_phis(substitute(function, copies)) if copies else function


def _without_dead_values(function: TextFunction) -> TextFunction:
    named = {each.name: each for each in function.instructions}
    work = [each for each in named.values() if _has_effect(each)]
    live = {each.name for each in work}
    while work:
        for name in work.pop().uses:
            if name in named and name not in live:
                live.add(name)
                work.append(named[name])
    return function.mapped(lambda each: each if each.name in live else None)


def _has_effect(instruction: TextInstruction) -> bool:
    """Whether it must stay even if unused. A call with a result must only if given a pointer."""
    if instruction.type == "void":
        return not (instruction.callee or "").startswith("@llvm.lifetime.")
    return instruction.opcode in _EFFECTS and bool(re.search(r"[( ]ptr ", instruction.text))


def _merge_blocks(function: TextFunction) -> TextFunction:
    """Merges each block into its predecessor, if one unconditional jump is its only way in."""
    entries = Counter(t for block in function.blocks.values() for t in block[-1].targets)
    blocks, absorbed = dict(function.blocks), {}
    for label in function.blocks:
        while label in blocks and blocks[label][-1].text.startswith("br label "):
            (target,) = blocks[label][-1].targets
            if entries[target] != 1 or target == label:
                break
            blocks[label] = blocks[label][:-1] + blocks.pop(target)
            absorbed[target] = label
    return substitute(replace(function, blocks=blocks), absorbed)
