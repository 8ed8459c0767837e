"""Generalizes the rewrites of many cases into rules.

    OpIMul(x, 4)  -> OpShiftLeftLogical(x, 2)
    OpIMul(y, 8)  -> OpShiftLeftLogical(y, 3)         IMul(a, b) -> ShiftLeftLogical(a, log2(b))
    OpIMul(z, 32) -> OpShiftLeftLogical(z, 5)
    OpIMul(w, 8)  -> OpShiftLeftLogical(w, 4)         IMul(a, b) -> ShiftLeftLogical(a, ?)

Rewrites of one shape are compared operand by operand. Each new operand gets a formula that gives it
from the old ones, or `?`. Those with the same formulas follow one rule. So constants split no rule,
but a case that breaks the formula of the others stands out.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from enum import IntEnum
from string import ascii_lowercase
from typing import Final, NamedTuple

from m2v_gates.diffs.edits import Rewrite

_UNEXPLAINED: Final = "?"
_MAX_NUMBERS: Final = 6
"""Formulas are tried on so many of a rewrite's old constants."""
_CONVINCING_INPUTS: Final = 3
"""A formula that holds for so many different constants is no coincidence."""


class _Kind(IntEnum):
    """Of formulas that explain equally much, the first kind is taken."""

    Copy = 0
    Fixed = 1
    Function = 2
    Linear = 3


class _Formula(NamedTuple):
    kind: _Kind
    text: str


class InferredRule(NamedTuple):
    key: tuple[str, ...]
    """Its shape and how operands are passed on, which another shard's cases give too."""
    text: str


def infer_rules(rewrites: Mapping[str, Collection[Rewrite]]) -> dict[str, frozenset[InferredRule]]:
    """Find the rules that each case's rewrites follow."""
    shapes: dict[tuple[str, ...], Counter[Rewrite]] = defaultdict(Counter)
    for found in rewrites.values():
        for rewrite in found:
            shapes[rewrite.shape][rewrite] += 1
    rules: dict[Rewrite, InferredRule] = {}
    for shape, counts in shapes.items():
        first = next(iter(counts))
        operands = [_explain(counts, place) for place in range(len(first.outputs))]
        names = [_name(place) for place in range(len(first.inputs))]
        for rewrite in counts:
            keys, texts = ([each[rewrite][part] for each in operands] for part in (0, 1))
            text = "".join(map("".join, zip(shape, [*names, *texts, ""], strict=True)))
            rules[rewrite] = InferredRule((*shape, *keys), re.sub(r"\bOp(?=[A-Z])", "", text))
    return {case: frozenset(rules[each] for each in found) for case, found in rewrites.items()}


def _explain(counts: Counter[Rewrite], place: int) -> dict[Rewrite, tuple[str, str]]:
    """Give one new operand of each rewrite a formula, as a key and a text.

    The formula that explains the most comes first, and then those for the exceptions to it.
    """
    holders: dict[_Formula, set[Rewrite]] = defaultdict(set)
    for rewrite in counts:
        for formula in _formulas(rewrite, place):
            holders[formula].add(rewrite)
    explained: dict[Rewrite, tuple[str, str]] = {}
    left = set(counts)
    while left:
        ranked = sorted((-sum(counts[r] for r in rs & left), f) for f, rs in holders.items())
        believed = (
            f
            for _, f in ranked
            if _is_believed(f, holders[f] & left, counts, place, bool(explained))
        )
        if (best := next(believed, None)) is None:
            break
        key = best.text if explained or best.kind is _Kind.Copy else ""
        explained |= dict.fromkeys(holders[best] & left, (key, best.text))
        left -= holders[best]
    return explained | dict.fromkeys(left, (_UNEXPLAINED if explained else "", _UNEXPLAINED))


def _is_believed(
    formula: _Formula, holders: set[Rewrite], counts: Counter[Rewrite], place: int, is_late: bool
) -> bool:
    """Whether a formula sets its rewrites apart from the others, or only happens to fit them.

    `is_late`: another formula has been believed for this operand.
    """
    if not holders:
        return False
    weight, total = sum(counts[each] for each in holders), counts.total()
    if formula.kind is _Kind.Copy:
        return 2 * weight >= total or any(each.outputs[place].number is None for each in holders)
    inputs = set(map(_dropped_numbers, holders))
    if formula.kind is not _Kind.Fixed and len(inputs) >= _CONVINCING_INPUTS:
        return True
    if is_late or 3 * weight < 2 * total:
        return False
    others = counts.keys() - holders
    if formula.kind is _Kind.Fixed and any(each.outputs[place].number is None for each in others):
        return False  # The operand is any value, and most often this constant.
    # What holds for one constant alone says nothing about another.
    return not others or len(inputs) > 1 or any(_dropped_numbers(r) in inputs for r in others)


def _dropped_numbers(rewrite: Rewrite) -> Hashable:
    """What new constants may be made from: the width, and the constants that are not passed on."""
    passed = {each.identity for each in rewrite.outputs}
    dropped = (each.number for each in rewrite.inputs if each.identity not in passed)
    return rewrite.width, *(number for number in dropped if number is not None)


def _formulas(rewrite: Rewrite, place: int) -> Iterator[_Formula]:
    """Yield each formula that gives one of a rewrite's new operands."""
    identity, number = rewrite.outputs[place]
    named = [(_name(n), each) for n, each in enumerate(rewrite.inputs)]
    yield from (_Formula(_Kind.Copy, name) for name, each in named if each.identity == identity)
    if number is None:
        return
    yield _Formula(_Kind.Fixed, str(number))
    sources = [(name, each.number) for name, each in named if each.number is not None]
    for name, source in sources[:_MAX_NUMBERS]:
        yield from _relations(name, source, number)
    if width := rewrite.width:
        yield from _relations("width", width, number)
        limits = {"smallest": -(1 << width - 1), "largest": (1 << width - 1) - 1}
        yield from (_Formula(_Kind.Function, name) for name, n in limits.items() if n == number)


def _relations(name: str, x: float, y: float) -> Sequence[_Formula]:
    """The formulas that make `y` of `x`, which is called `name`."""
    functions = {f"-{name}": y == -x, f"1 / {name}": x * y == 1}
    linear = [f"{name} * {y / x:g}"] if x and y else []
    if isinstance(x, int) and isinstance(y, int):
        # The highest bit of a word reads as a negative number.
        functions[f"log2({name})"] = 0 <= y < 64 and abs(x) == 1 << y
        functions[f"1 << {name}"] = 0 <= x < 64 and abs(y) == 1 << x
        functions[f"(1 << {name}) - 1"] = 0 <= x < 64 and y == (1 << x) - 1
        linear += [f"{name} {'-' if y < x else '+'} {abs(y - x)}", f"{x + y} - {name}"]
    return [
        *(_Formula(_Kind.Function, text) for text, holds in functions.items() if holds),
        *(_Formula(_Kind.Linear, text) for text in linear),
    ]


def _name(place: int) -> str:
    return ascii_lowercase[place] if place < len(ascii_lowercase) else f"x{place}"
