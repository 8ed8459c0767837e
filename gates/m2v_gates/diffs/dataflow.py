"""The code of two modules as graphs of values, with the instructions that both have marked kept."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Final, NamedTuple, TypeAlias

from m2v_gates.diffs.listing import Listing
from m2v_gates.diffs.matching import Matching
from m2v_gates.diffs.shapes import head_of, operands_of

STRUCTURE: Final = re.compile(r"Op(Label|Branch|BranchConditional|SelectionMerge|LoopMerge)\b.*")
"""Matches the heads of the instructions that only form and connect blocks."""
_ALWAYS_LEAVES: Final = ("OpLabel", "OpFunction", "OpFunctionParameter", "OpVariable")


@dataclass(eq=False)
class CodeNode:
    """An instruction of a function, linked to those that give its operands."""

    head: str
    """The opcode, with the operands that are neither ids nor numbers."""
    type: str = ""
    operands: list[Value] = field(default_factory=list)
    decorations: frozenset[str] = frozenset()
    has_result: bool = True
    partner: CodeNode | None = None
    """Itself in the other module, if it is kept."""
    after: CodeNode | None = None
    """The last kept label, store or barrier before it."""
    following: CodeNode | None = None


Value: TypeAlias = CodeNode | str
"""An instruction of a function, or the name of a global, or a literal number."""


class AlignedCode(NamedTuple):
    old: list[CodeNode]
    new: list[CodeNode]
    pairs: list[tuple[CodeNode, CodeNode]]
    """The instructions that stand in the same place, kept or not."""


def aligned_code(matching: Matching) -> AlignedCode:
    old = _instructions(matching.old, matching.old_names)
    new = _instructions(matching.new, matching.new_names)
    aligned = [(old[i], new[j]) for i, j in matching.code_pairs]
    _mark_kept(aligned)
    for code in (old, new):
        last = None
        for each in code:
            each.after = last
            if each.partner and (each.head == "OpLabel" or not each.has_result):
                last = each
    return AlignedCode(old, new, aligned)


def _instructions(listing: Listing, names: Mapping[str, str]) -> list[CodeNode]:
    """The code of a module as a graph."""
    code = [CodeNode(head_of(line), has_result=bool(line.result)) for line in listing.code]
    defined = {line.result: each for line, each in zip(listing.code, code, strict=True)}
    for line, each in zip(listing.code, code, strict=True):
        words = operands_of(line)
        if line.result and words:
            each.type = names.get(words[0], words[0])
            del words[: 2 if line.words[0] == "OpExtInst" else 1]
        each.operands = [defined.get(word) or names.get(word, word) for word in words]
        each.decorations = frozenset(map(" ".join, listing.decorations.get(line.result, ())))
    for each, following in pairwise(code):
        each.following = following
    return code


def _mark_kept(aligned: Sequence[tuple[CodeNode, CodeNode]]) -> None:
    """Make partners of the aligned instructions that are the same operation.

    Two that share no user and differ in an operand only happen to stand in the same place.
    """
    alike = {old: new for old, new in aligned if old.head == new.head}
    used = {
        operand
        for old, new in alike.items()
        for operand in old.operands
        if isinstance(operand, CodeNode) and alike.get(operand) in new.operands
    }
    operands = {operand for old in alike for operand in old.operands}
    for old, new in alike.items():
        now = [alike.get(each) if isinstance(each, CodeNode) else each for each in old.operands]
        if old in used or old not in operands or now == new.operands:
            old.partner, new.partner = new, old


def as_changed(value: Value) -> CodeNode | None:
    """The value, if it is an instruction that can be inside a rewrite's expression."""
    if isinstance(value, str) or value.partner or value.head.partition(" ")[0] in _ALWAYS_LEAVES:
        return None
    return value


def is_label(value: Value) -> bool:
    return isinstance(value, CodeNode) and value.head == "OpLabel"


def leads_elsewhere(old: Value, new: Value) -> bool:
    """Whether jumps to these two labels are known to reach different instructions."""
    before, after = _first_work(old), _first_work(new)
    if not (before and after and before.partner and after.partner):
        return False
    return before.partner is not after


def _first_work(label: Value) -> CodeNode | None:
    """The first instruction after a label that is no label, merge or plain branch."""
    seen = set()
    at: Value | None = label
    while isinstance(at, CodeNode) and at not in seen:
        seen.add(at)
        if at.head == "OpBranchConditional" or not STRUCTURE.fullmatch(at.head):
            return at
        at = at.operands[0] if at.head == "OpBranch" and at.operands else at.following
    return None
