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
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Final, TypeAlias

from m2v_gates.diffs.edits import Rewrite, RewriteOperand
from m2v_gates.diffs.listing import Line, Listing
from m2v_gates.diffs.matching import Matching

_MAX_EXPRESSION: Final = 48
"""In instructions. The rest of a larger expression makes rewrites of its own."""
_ALWAYS_LEAVES: Final = ("OpLabel", "OpFunction", "OpFunctionParameter", "OpVariable")
_STRUCTURE: Final = re.compile(r"Op(Label|Branch|BranchConditional|SelectionMerge|LoopMerge)\b.*")
_VARIADIC: Final = re.compile(
    r"Op(Phi|Switch|FunctionCall|CompositeConstruct|VectorShuffle|.*Chain)"
)
_LITERAL: Final = re.compile(r"-?\d.*")
_CONSTANT: Final = re.compile(r"%(?:v\d+)?([uif])(\d+)_([^_]+)")
"""Matches the descriptive name of a scalar, or of a vector with equal lanes."""
_SLOT: Final = "\0"


@dataclass(eq=False)
class _Instruction:
    head: str
    """The opcode, with the operands that are neither ids nor numbers."""
    type: str = ""
    operands: list[_Value] = field(default_factory=list)
    decorations: frozenset[str] = frozenset()
    has_result: bool = True
    partner: _Instruction | None = None
    """Itself in the other module, if it is kept."""
    after: _Instruction | None = None
    """The last kept label, store or barrier before it."""
    following: _Instruction | None = None


_Value: TypeAlias = _Instruction | str
"""An instruction of a function, or the name of a global, or a literal number."""


def code_rewrites(matching: Matching) -> set[Rewrite]:
    """The rewrites in the functions of two modules."""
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
    return _Finder(aligned).find(old, new)


def declaration_rewrites(
    matching: Matching, changes: Iterable[Sequence[tuple[str, Line]]]
) -> Iterator[Rewrite]:
    """The rewrites among these changed lines from before the functions.

    Left out are the lines that follow from rewrites in the code: types and constants that came or
    went, and decorations of instructions.
    """
    local = {matching.old_names.get(line.result) for line in matching.old.code}
    local.update(line.result for line in matching.new.code)
    for signed in changes:
        sign, line = signed[0]
        if line.words[0] == "OpDecorate" and local.intersection(line.words[1:2]):
            continue
        if len(signed) == 1:
            if not line.is_type_or_constant:
                yield Rewrite((f"{sign} {_head(line)}",))
            continue
        other = signed[1][1]
        changed = [pair for pair in zip(line.words, other.words, strict=False) if len({*pair}) > 1]
        if _head(line) != _head(other):
            yield Rewrite((f"{_head(line)} -> {_head(other)}",))
        elif line.words[0] != "OpEntryPoint":  # Its variables have lines of their own.
            for before, after in changed:
                text = f"{_head(line)}({_SLOT}) -> {_head(line)}({_SLOT})"
                yield _rewrite(text, [before], [after])
            if len(line.words) != len(other.words):
                yield Rewrite((f"{_head(line)} has another number of operands",))


def _head(line: Line) -> str:
    is_named = line.words[0] in ("OpName", "OpMemberName", "OpString", "OpSource")
    words = (word for word in line.words if word[0] != "%" and not _LITERAL.fullmatch(word))
    return line.words[0] if is_named else " ".join(words).replace(_SLOT, "")


def _instructions(listing: Listing, names: Mapping[str, str]) -> list[_Instruction]:
    """The code of a module as a graph."""
    code = [_Instruction(_head(line), has_result=bool(line.result)) for line in listing.code]
    defined = {line.result: each for line, each in zip(listing.code, code, strict=True)}
    for line, each in zip(listing.code, code, strict=True):
        words = [word for word in line.words[1:] if word[0] == "%" or _LITERAL.fullmatch(word)]
        if line.result and words:
            each.type = names.get(words[0], words[0])
            del words[: 2 if line.words[0] == "OpExtInst" else 1]
        each.operands = [defined.get(word) or names.get(word, word) for word in words]
        each.decorations = frozenset(map(" ".join, listing.decorations.get(line.result, ())))
    for each, following in pairwise(code):
        each.following = following
    return code


def _mark_kept(aligned: Sequence[tuple[_Instruction, _Instruction]]) -> None:
    """Make partners of the aligned instructions that are the same operation.

    Two that share no user and differ in an operand only happen to stand in the same place.
    """
    alike = {old: new for old, new in aligned if old.head == new.head}
    used = {
        operand
        for old, new in alike.items()
        for operand in old.operands
        if isinstance(operand, _Instruction) and alike.get(operand) in new.operands
    }
    operands = {operand for old in alike for operand in old.operands}
    for old, new in alike.items():
        now = [alike.get(each) if isinstance(each, _Instruction) else each for each in old.operands]
        if old in used or old not in operands or now == new.operands:
            old.partner, new.partner = new, old


def _as_changed(value: _Value) -> _Instruction | None:
    """The value, if it is an instruction that can be inside a rewrite's expression."""
    if isinstance(value, str) or value.partner or value.head.partition(" ")[0] in _ALWAYS_LEAVES:
        return None
    return value


class _Finder:
    """Works from the kept instructions to the operands that differ, and on from those."""

    def __init__(self, aligned: Sequence[tuple[_Instruction, _Instruction]]) -> None:
        self._aligned = dict(aligned)
        self._found: set[Rewrite] = set()
        self._covered: set[_Instruction] = set()
        self._waiting: list[tuple[_Value, _Value]] = []
        self._seen: set[tuple[_Value, _Value]] = set()
        self._has_other_blocks = False
        self._roots: set[_Value] = set()
        self._stands_for: dict[_Value, _Value] = {new: old for old, new in aligned if old.partner}
        """Leads from the values that mean the same in both modules to one of them."""

    def find(self, old: Sequence[_Instruction], new: Sequence[_Instruction]) -> set[Rewrite]:
        self._has_other_blocks = any(_is_label(e) and not e.partner for e in (*old, *new))
        if self._has_other_blocks:
            self._count_structure(old, new)
        for each in old:
            if each.partner:
                self._compare_operands(each, each.partner)
        self._drain()
        # What is left has no kept user: stores, branches, and the values that only they use.
        for before, after in reversed(self._aligned.items()):
            if _as_changed(before) and _as_changed(after) and not {before, after} & self._covered:
                self._add_roots(before, after)
                self._drain()
        for sign, code in (("-", old), ("+", new)):
            for each in reversed(code):
                if not (each.partner or each in self._covered):
                    text, leaves = self._expression(each)
                    sides = (leaves, []) if sign == "-" else ([], leaves)
                    self._found.add(_rewrite(f"{sign} {text}", *sides, each.type))
        return self._found

    def _count_structure(self, old: Sequence[_Instruction], new: Sequence[_Instruction]) -> None:
        """Say which kinds of labels, branches and merges have become more or fewer.

        Empty blocks all look alike, so it cannot be told which of them came or went.
        """
        ours, theirs = ([e for e in code if _STRUCTURE.fullmatch(e.head)] for code in (old, new))
        self._covered.update(ours, theirs)
        before, after = (Counter(each.head for each in code) for code in (ours, theirs))
        texts = [f"+ {head}" for head in after - before] + [f"- {head}" for head in before - after]
        self._found.update(Rewrite((text,)) for text in texts or ["the blocks are rearranged"])

    def _identity(self, value: _Value) -> _Value:
        seen = set()
        while value in self._stands_for and value not in seen:
            seen.add(value)
            value = self._stands_for[value]
        return value

    def _add_roots(self, old: _Value, new: _Value) -> None:
        if (old, new) not in self._seen:
            self._seen.add((old, new))
            self._waiting.append((old, new))
            self._roots.update((old, new))
            changed, other = (new, old) if _as_changed(new) else (old, new)
            self._stands_for.setdefault(changed, other)

    def _drain(self) -> None:
        while self._waiting:
            old, new = self._waiting.pop()
            before, after = _as_changed(old), _as_changed(new)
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

    def _keep_wrapped(self, old: _Instruction, new: _Instruction) -> bool:
        """Keep one root after all, if the other only wraps it, as `f(g(x'))` does `g(x)`."""
        ours, theirs = self._members(old), self._members(new)
        for x, y in (*product([old], theirs), *product(ours, [new])):
            if x.head == y.head and self._aligned.get(x) is y:
                x.partner, y.partner = y, x
                self._stands_for |= {each: x for each in (old, new, y) if each is not x}
                self._compare_operands(x, y)
                return True
        return False

    def _compare_operands(self, old: _Instruction, new: _Instruction) -> None:
        """Look into one operation that both modules have."""
        self._covered.update((old, new))
        self._compare_decorations(old, new)
        if old.type != new.type:
            self._found.add(Rewrite((f"type {_lane(old.type)} -> {_lane(new.type)}",)))
        if len(old.operands) != len(new.operands):
            self._found.add(Rewrite((f"{old.head} has another number of operands",)))
            return
        rewired: dict[int, tuple[_Value, _Value]] = {}
        for place, (before, after) in enumerate(zip(old.operands, new.operands, strict=True)):
            if _as_changed(before) or _as_changed(after):
                self._add_roots(before, after)
            elif (one := self._identity(before)) != (other := self._identity(after)):
                rewired[place] = one, other
        if self._has_other_blocks:  # Other labels follow from that, but other work does not.
            is_choice = old.head in ("OpBranchConditional", "OpSwitch")
            rewired = {
                place: pair
                for place, pair in rewired.items()
                if not _is_label(pair[0])
                or (is_choice and _leads_elsewhere(old.operands[place], new.operands[place]))
            }
        if _VARIADIC.fullmatch(old.head):
            calls = [(f"{old.head}(.., {_SLOT}, ..)", [pair]) for pair in rewired.values()]
        else:
            shown = (_SLOT if n in rewired else "_" for n in range(max(rewired, default=0) + 1))
            calls = [(f"{old.head}({', '.join(shown)})", [*rewired.values()])] if rewired else []
        for call, pairs in calls:
            inputs, outputs = zip(*pairs, strict=True)
            self._found.add(_rewrite(f"{call} -> {call}", inputs, outputs, new.type))

    def _compare_decorations(self, old: _Instruction, new: _Instruction) -> None:
        for decoration in old.decorations ^ new.decorations:
            sign = "+" if decoration in new.decorations else "-"
            self._found.add(Rewrite((f"{sign} OpDecorate {decoration.partition(' ')[0]}",)))

    def _note_move(self, old: _Instruction, new: _Instruction) -> None:
        if (old.after and old.after.partner) is not new.after:
            self._found.add(Rewrite(("an instruction moves past a label, a store or a barrier",)))

    def _split_chain(self, old: _Instruction, new: _Instruction) -> None:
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

    def _likeness(self, old: _Instruction, new: _Instruction, outer: tuple[str, str]) -> int:
        if old.type != new.type:
            return 0
        if (old.head, new.head) == outer:
            return 2
        return int(old.head == new.head or self._aligned.get(old) is new)

    def _sources(self, root: _Instruction) -> set[_Value]:
        """The instructions that an expression starts from."""
        members = self._members(root)
        operands = (each for member in members for each in member.operands if each not in members)
        return {each for each in map(self._identity, operands) if isinstance(each, _Instruction)}

    def _members(self, root: _Instruction) -> list[_Instruction]:
        """The instructions of the expression at `root`, the nearest first."""
        members = [root]
        for member in members:
            for each in filter(None, map(_as_changed, member.operands)):
                if not (each in self._roots or each in members or len(members) >= _MAX_EXPRESSION):
                    members.append(each)
        return members

    def _expression(self, root: _Instruction) -> tuple[str, list[_Value]]:
        """The text of the expression at `root`, and its leaves. `#N` repeats its Nth operation."""
        members = self._members(root)
        self._covered.update(members)
        written: list[_Value] = []
        leaves: list[_Value] = []

        def write(value: _Value) -> str:
            if value in written:
                return f"#{written.index(value) + 1}"
            if isinstance(value, str) or value not in members:
                leaves.append(self._identity(value))
                return _SLOT
            written.append(value)
            operands = ", ".join(map(write, value.operands))
            return f"{value.head}({operands})" if operands else value.head

        return write(root), leaves

    def _add_rewrite(self, old: _Value, new: _Value) -> None:
        (before, inputs), (after, outputs) = (
            self._expression(changed)
            if (changed := _as_changed(root))
            else (_SLOT, [self._identity(root)])
            for root in (old, new)
        )
        is_flat = before.count("(") == after.count("(") == 1
        if is_flat and inputs == outputs and _VARIADIC.match(before):
            self._found.add(Rewrite((re.sub(r"\(.*?\)", "(..)", f"{before} -> {after}"),)))
            return
        types = (root.type for root in (new, old) if isinstance(root, _Instruction))
        self._found.add(_rewrite(f"{before} -> {after}", inputs, outputs, next(types)))


def _is_label(value: _Value) -> bool:
    return isinstance(value, _Instruction) and value.head == "OpLabel"


def _leads_elsewhere(old: _Value, new: _Value) -> bool:
    """Whether jumps to these two labels are known to reach different instructions."""
    before, after = _first_work(old), _first_work(new)
    if not (before and after and before.partner and after.partner):
        return False
    return before.partner is not after


def _first_work(label: _Value) -> _Instruction | None:
    """The first instruction after a label that is no label, merge or plain branch."""
    seen = set()
    at: _Value | None = label
    while isinstance(at, _Instruction) and at not in seen:
        seen.add(at)
        if at.head == "OpBranchConditional" or not _STRUCTURE.fullmatch(at.head):
            return at
        at = at.operands[0] if at.head == "OpBranch" and at.operands else at.following
    return None


def _lane(type_name: str) -> str:
    """The scalar of a type's descriptive name."""
    found = re.search(r"(?:^%|_)(?:v\d+)?([uif]\d+|bool)$", type_name)
    return found[1] if found else "other"


def _rewrite(
    text: str, inputs: Sequence[_Value], outputs: Sequence[_Value], type_name: str = ""
) -> Rewrite:
    identities = {value: n for n, value in enumerate(dict.fromkeys([*inputs, *outputs]))}
    old, new = (
        tuple(RewriteOperand(identities[value], _number(value)) for value in side)
        for side in (inputs, outputs)
    )
    bits = _lane(type_name)[1:]
    return Rewrite(tuple(text.split(_SLOT)), old, new, int(bits) if bits.isdecimal() else None)


def _number(value: _Value) -> int | float | None:
    if not isinstance(value, str):
        return None
    constant = _CONSTANT.fullmatch(value)
    kind, width, text = constant.groups() if constant else ("i", "64", value)
    with suppress(ValueError):
        if kind == "f":
            return float(text.replace("null", "0"))
        half: int = 1 << int(width) - 1
        return (int(text.replace("null", "0")) + half) % (2 * half) - half
    return None
