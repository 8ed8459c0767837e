"""Writes a rewrite as its shape and its operands, so that rewrites of one rule can be compared."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Final

from m2v_gates.diffs.edits import Rewrite, RewriteOperand
from m2v_gates.diffs.listing import Line

SLOT: Final = "\0"
"""Stands for an operand in the text of a rewrite."""
_LITERAL: Final = re.compile(r"-?\d.*")
_CONSTANT: Final = re.compile(r"%(?:v\d+)?([uif])(\d+)_([^_]+)")
"""Matches the descriptive name of a scalar, or of a vector with equal lanes."""


def head_of(line: Line) -> str:
    """The opcode, with the operands that are neither ids nor numbers."""
    is_named = line.words[0] in ("OpName", "OpMemberName", "OpString", "OpSource")
    words = (word for word in line.words if not _is_operand(word))
    return line.words[0] if is_named else " ".join(words).replace(SLOT, "")


def operands_of(line: Line) -> list[str]:
    """The ids and numbers that follow the opcode."""
    return list(filter(_is_operand, line.words[1:]))


def lane_type(type_name: str) -> str:
    """The scalar of a type's descriptive name."""
    found = re.search(r"(?:^%|_)(?:v\d+)?([uif]\d+|bool)$", type_name)
    return found[1] if found else "other"


def make_rewrite(
    text: str, inputs: Sequence[Hashable], outputs: Sequence[Hashable], type_name: str = ""
) -> Rewrite:
    """`text` has a `SLOT` for each of the old expression's operands, and then the new one's."""
    identities = {value: n for n, value in enumerate(dict.fromkeys([*inputs, *outputs]))}
    old, new = (
        tuple(RewriteOperand(identities[value], _number(value)) for value in side)
        for side in (inputs, outputs)
    )
    bits = lane_type(type_name)[1:]
    return Rewrite(tuple(text.split(SLOT)), old, new, int(bits) if bits.isdecimal() else None)


def _number(value: Hashable) -> int | float | None:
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


def _is_operand(word: str) -> bool:
    return word[0] == "%" or bool(_LITERAL.fullmatch(word))
