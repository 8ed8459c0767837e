"""Reads the changed lines before a module's functions as rewrites."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from m2v_gates.diffs.edits import Rewrite
from m2v_gates.diffs.listing import Line
from m2v_gates.diffs.matching import Matching
from m2v_gates.diffs.shapes import SLOT, head_of, make_rewrite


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
                yield Rewrite((f"{sign} {head_of(line)}",))
            continue
        other = signed[1][1]
        changed = [pair for pair in zip(line.words, other.words, strict=False) if len({*pair}) > 1]
        if head_of(line) != head_of(other):
            yield Rewrite((f"{head_of(line)} -> {head_of(other)}",))
        elif line.words[0] != "OpEntryPoint":  # Its variables have lines of their own.
            for before, after in changed:
                text = f"{head_of(line)}({SLOT}) -> {head_of(line)}({SLOT})"
                yield make_rewrite(text, [before], [after])
            if len(line.words) != len(other.words):
                yield Rewrite((f"{head_of(line)} has another number of operands",))
