"""Reads the differences between two modules as rewrites of expressions.

    - %4 = OpFSub %f32 %2 %3
    + %5 = OpFNegate %f32 %3              OpFSub(%2, %3) -> OpFAdd(%2, OpFNegate(%3))
    + %6 = OpFAdd %f32 %2 %5
    - OpStore %1 %4
    + OpStore %1 %6

An instruction that both modules have is *kept*. Where a kept instruction takes another operand than
before, the old and the new operand are the roots of a rewrite. Its expressions reach from there
down to kept instructions, constants and the roots of other rewrites. So a rewrite says nothing of
what computes its operands or uses its result, and one rule of the translator gives one shape
wherever it applies. Every changed instruction is in some rewrite.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Final

from m2v_gates.diffs.dataflow import (
    STRUCTURE,
    CodeNode,
    Value,
    aligned_code,
    as_changed,
    is_label,
    leads_elsewhere,
)
from m2v_gates.diffs.edits import Rewrite
from m2v_gates.diffs.matching import Matching
from m2v_gates.diffs.shapes import SLOT, lane_type, make_rewrite

_MAX_EXPRESSION: Final = 48
"""In instructions. The rest of a larger expression makes rewrites of its own."""
_VARIADIC: Final = re.compile(
    r"Op(Phi|Switch|FunctionCall|CompositeConstruct|VectorShuffle|.*Chain)"
)


def code_rewrites(matching: Matching) -> set[Rewrite]:
    """The rewrites in the functions of two modules."""
    old, new, aligned = aligned_code(matching)
    return _Finder(aligned).find(old, new)


class _Finder:
    """Works from the kept instructions to the operands that differ, and on from those."""

    def __init__(self, aligned: Sequence[tuple[CodeNode, CodeNode]]) -> None:
        self._aligned = dict(aligned)
        self._found: set[Rewrite] = set()
        self._covered: set[CodeNode] = set()
        self._waiting: list[tuple[Value, Value]] = []
        self._seen: set[tuple[Value, Value]] = set()
        self._has_other_blocks = False
        self._roots: set[Value] = set()
        self._stands_for: dict[Value, Value] = {new: old for old, new in aligned if old.partner}
        """Leads from the values that mean the same in both modules to one of them."""

    def find(self, old: Sequence[CodeNode], new: Sequence[CodeNode]) -> set[Rewrite]:
        self._has_other_blocks = any(is_label(e) and not e.partner for e in (*old, *new))
        if self._has_other_blocks:
            self._count_structure(old, new)
        for each in old:
            if each.partner:
                self._compare_operands(each, each.partner)
        self._drain()
        # What is left has no kept user: stores, branches, and the values that only they use.
        for before, after in reversed(self._aligned.items()):
            if as_changed(before) and as_changed(after) and not {before, after} & self._covered:
                self._add_roots(before, after)
                self._drain()
        for sign, code in (("-", old), ("+", new)):
            for each in reversed(code):
                if not (each.partner or each in self._covered):
                    text, leaves = self._expression(each)
                    sides = (leaves, []) if sign == "-" else ([], leaves)
                    self._found.add(make_rewrite(f"{sign} {text}", *sides, each.type))
        return self._found

    def _count_structure(self, old: Sequence[CodeNode], new: Sequence[CodeNode]) -> None:
        """Say which kinds of labels, branches and merges have become more or fewer.

        Empty blocks all look alike, so it cannot be told which of them came or went.
        """
        ours, theirs = ([e for e in code if STRUCTURE.fullmatch(e.head)] for code in (old, new))
        self._covered.update(ours, theirs)
        before, after = (Counter(each.head for each in code) for code in (ours, theirs))
        texts = [f"+ {head}" for head in after - before] + [f"- {head}" for head in before - after]
        self._found.update(Rewrite((text,)) for text in texts or ["the blocks are rearranged"])

    def _identity(self, value: Value) -> Value:
        seen = set()
        while value in self._stands_for and value not in seen:
            seen.add(value)
            value = self._stands_for[value]
        return value

    def _add_roots(self, old: Value, new: Value) -> None:
        if (old, new) not in self._seen:
            self._seen.add((old, new))
            self._waiting.append((old, new))
            self._roots.update((old, new))
            changed, other = (new, old) if as_changed(new) else (old, new)
            self._stands_for.setdefault(changed, other)

    def _drain(self) -> None:
        while self._waiting:
            old, new = self._waiting.pop()
            before, after = as_changed(old), as_changed(new)
            if not (before or after) and self._identity(old) == self._identity(new):
                continue  # They have been kept since.
            if before and after and before.head == after.head:
                self._compare_operands(before, after)
                self._note_move(before, after)
                continue
            if before and after and not self._keep_wrapped(before, after):
                self._compare_decorations(before, after)
                self._split_chain(before, after)
            self._add_rewrite(old, new)

    def _keep_wrapped(self, old: CodeNode, new: CodeNode) -> bool:
        """Keep one root after all, if the other only wraps it, as `f(g(x'))` does `g(x)`."""
        ours, theirs = self._members(old), self._members(new)
        for x, y in (*product([old], theirs), *product(ours, [new])):
            if x.head == y.head and self._aligned.get(x) is y:
                x.partner, y.partner = y, x
                self._stands_for |= {each: x for each in (old, new, y) if each is not x}
                self._compare_operands(x, y)
                return True
        return False

    def _compare_operands(self, old: CodeNode, new: CodeNode) -> None:
        """Look into one operation that both modules have."""
        self._covered.update((old, new))
        self._compare_decorations(old, new)
        if old.type != new.type:
            self._found.add(Rewrite((f"type {lane_type(old.type)} -> {lane_type(new.type)}",)))
        if len(old.operands) != len(new.operands):
            self._found.add(Rewrite((f"{old.head} has another number of operands",)))
            return
        rewired: dict[int, tuple[Value, Value]] = {}
        for place, (before, after) in enumerate(zip(old.operands, new.operands, strict=True)):
            if as_changed(before) or as_changed(after):
                self._add_roots(before, after)
            elif (one := self._identity(before)) != (other := self._identity(after)):
                rewired[place] = one, other
        if self._has_other_blocks:  # Other labels follow from that, but other work does not.
            is_choice = old.head in ("OpBranchConditional", "OpSwitch")
            rewired = {
                place: pair
                for place, pair in rewired.items()
                if not is_label(pair[0])
                or (is_choice and leads_elsewhere(old.operands[place], new.operands[place]))
            }
        if _VARIADIC.fullmatch(old.head):
            calls = [(f"{old.head}(.., {SLOT}, ..)", [pair]) for pair in rewired.values()]
        else:
            shown = (SLOT if n in rewired else "_" for n in range(max(rewired, default=0) + 1))
            calls = [(f"{old.head}({', '.join(shown)})", [*rewired.values()])] if rewired else []
        for call, pairs in calls:
            inputs, outputs = zip(*pairs, strict=True)
            self._found.add(make_rewrite(f"{call} -> {call}", inputs, outputs, new.type))

    def _compare_decorations(self, old: CodeNode, new: CodeNode) -> None:
        for decoration in old.decorations ^ new.decorations:
            sign = "+" if decoration in new.decorations else "-"
            self._found.add(Rewrite((f"{sign} OpDecorate {decoration.partition(' ')[0]}",)))

    def _note_move(self, old: CodeNode, new: CodeNode) -> None:
        if (old.after and old.after.partner) is not new.after:
            self._found.add(Rewrite(("an instruction moves past a label, a store or a barrier",)))

    def _split_chain(self, old: CodeNode, new: CodeNode) -> None:
        """Find the rewrites whose results only this one uses, as in `(a - b) - c`.

        Two inner instructions are the roots of one if they depend on the same values, and either
        repeat the outer rewrite's opcodes or are aligned or alike.
        """
        while True:
            (_, *ours), (_, *theirs) = self._members(old), self._members(new)
            ranked = [
                (rank, x, y)
                for x, y in product(ours, theirs)
                if (rank := self._likeness(x, y, (old.head, new.head)))
            ]
            ranked.sort(key=lambda each: -each[0])
            pairs = ((x, y) for _, x, y in ranked if self._sources(x) == self._sources(y))
            if (pair := next(pairs, None)) is None:
                return
            self._add_roots(*pair)

    def _likeness(self, old: CodeNode, new: CodeNode, outer: tuple[str, str]) -> int:
        if old.type != new.type:
            return 0
        if (old.head, new.head) == outer:
            return 2
        return int(old.head == new.head or self._aligned.get(old) is new)

    def _sources(self, root: CodeNode) -> set[Value]:
        """The instructions that an expression starts from."""
        members = self._members(root)
        operands = (each for member in members for each in member.operands if each not in members)
        return {each for each in map(self._identity, operands) if isinstance(each, CodeNode)}

    def _members(self, root: CodeNode) -> list[CodeNode]:
        """The instructions of the expression at `root`, the nearest first."""
        members = [root]
        for member in members:
            for each in filter(None, map(as_changed, member.operands)):
                if not (each in self._roots or each in members or len(members) >= _MAX_EXPRESSION):
                    members.append(each)
        return members

    def _expression(self, root: CodeNode) -> tuple[str, list[Value]]:
        """The text of the expression at `root`, and its leaves. `#N` repeats its Nth operation."""
        members = self._members(root)
        self._covered.update(members)
        written: list[Value] = []
        leaves: list[Value] = []

        def write(value: Value) -> str:
            if value in written:
                return f"#{written.index(value) + 1}"
            if isinstance(value, str) or value not in members:
                leaves.append(self._identity(value))
                return SLOT
            written.append(value)
            operands = ", ".join(map(write, value.operands))
            return f"{value.head}({operands})" if operands else value.head

        return write(root), leaves

    def _add_rewrite(self, old: Value, new: Value) -> None:
        (before, inputs), (after, outputs) = (
            self._expression(changed)
            if (changed := as_changed(root))
            else (SLOT, [self._identity(root)])
            for root in (old, new)
        )
        is_flat = before.count("(") == after.count("(") == 1
        if is_flat and inputs == outputs and _VARIADIC.match(before):
            self._found.add(Rewrite((re.sub(r"\(.*?\)", "(..)", f"{before} -> {after}"),)))
            return
        types = (root.type for root in (new, old) if isinstance(root, CodeNode))
        self._found.add(make_rewrite(f"{before} -> {after}", inputs, outputs, next(types)))
