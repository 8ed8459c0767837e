"""The differences between two modules. Ids are matched first, so that renumbering shows nowhere."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Final

from m2v_gates.baselines.differences import differences
from m2v_gates.diffs.alignment import Pair, indices_by_key
from m2v_gates.diffs.declarations import declaration_rewrites
from m2v_gates.diffs.edits import CaseDiff, EditClass, ModuleEdit, Rewrite, remark
from m2v_gates.diffs.listing import Line
from m2v_gates.diffs.matching import Matching
from m2v_gates.diffs.rewrites import code_rewrites

REORDERED: Final = remark(EditClass.Body, "the same declarations in another order")
"""The only edit between two texts that have the same instructions."""
_REQUIREMENTS: Final = ("OpCapability", "OpExtension", "OpMemoryModel", ";")
_INTERFACE: Final = ("OpEntryPoint", "OpExecutionMode", "OpSpecConstant")


def module_edits(old_text: str, new_text: str) -> list[ModuleEdit]:
    """List the edits between two disassemblies, with the names of `Matching`."""
    return [] if old_text == new_text else _edits(Matching(old_text, new_text))


def module_diff(old_text: str, new_text: str) -> CaseDiff:
    """The edits between two disassemblies, and the rewrites that they amount to."""
    if old_text == new_text:
        return CaseDiff()
    matching = Matching(old_text, new_text)
    edits = _edits(matching)
    if edits == [REORDERED]:
        return CaseDiff.of(REORDERED)
    rewrites = {*code_rewrites(matching), *declaration_rewrites(matching, _declarations(matching))}
    if not rewrites:
        rewrites = {Rewrite(("other declarations, or instructions in another order",))}
    return CaseDiff(tuple(edits), frozenset(rewrites))


def reflection_edits(old_json: str, new_json: str) -> list[ModuleEdit]:
    """List the edits between two reflections. Raises `ValueError` if one is missing or damaged."""
    old, new = json.loads(old_json), json.loads(new_json)
    for reflection in (old, new):
        for key in ("required_features", "required_extensions"):
            if isinstance(reflection, dict) and key in reflection:
                reflection[key] = dict.fromkeys(reflection[key], True)
    return [
        remark(
            EditClass.Capability if line.startswith("required_") else EditClass.Interface,
            f"reflection {line}",
            f"reflection {_without_figures(line)}",
        )
        for line in differences(old, new)
    ]


def _without_figures(difference: str) -> str:
    """A line of `differences` without indices, widths, numbers and the contents of records."""
    return re.sub(r"\d+", "N", re.sub(r"\.\d+(?=[.:])|(?<=[{\[]).*(?=[}\]])", "", difference))


def _edits(matching: Matching) -> list[ModuleEdit]:
    old, new = matching.old, matching.new
    declared = {matching.old_names[line.result] for line in old.globals}
    declared.update(matching.new_names.values())

    def kind(line: Line) -> EditClass:
        opcode, *operands = line.words
        if opcode in _REQUIREMENTS:
            return EditClass.Capability
        is_host_visible = opcode == "OpVariable" and not {"Private", "Function"} & set(operands)
        is_layout = "Decorate" in opcode and bool(declared.intersection(operands[:1]))
        return (
            EditClass.Interface
            if opcode.startswith(_INTERFACE) or is_host_visible or is_layout
            else EditClass.Body
        )

    code = _ordered_changes(*_renamed(matching, old.code, new.code), matching.code_pairs)
    changed = [*_declarations(matching), *code]
    return [_edit(kind(lines[-1][1]), lines) for lines in changed] or [REORDERED]


def _renamed(
    matching: Matching, old: Sequence[Line], new: Sequence[Line]
) -> tuple[list[Line], list[Line]]:
    return (
        [line.renamed(matching.old_names) for line in old],
        [line.renamed(matching.new_names) for line in new],
    )


def _declarations(matching: Matching) -> Iterator[list[tuple[str, Line]]]:
    """Yield the changes among the lines that stand before the functions."""
    old, new = matching.old, matching.new
    yield from _unordered_changes(*_renamed(matching, old.statements, new.statements))
    yield from _unordered_changes(*_renamed(matching, old.globals, new.globals))


def _unordered_changes(
    old: Sequence[Line], new: Sequence[Line]
) -> Iterator[list[tuple[str, Line]]]:
    """Yield the changes among lines whose order means nothing, each as signed lines.

    A removed and an added line with the same id or the same target are one replacement.
    """

    def subject(line: Line) -> Hashable:
        return line.result or line.words[: 3 if "Decorate" in line.words[0] else 2]

    came = list((Counter(new) - Counter(old)).elements())
    waiting = indices_by_key([subject(line) for line in came])
    for line in (Counter(old) - Counter(new)).elements():
        successors = waiting.get(subject(line))
        yield [("-", line), *([("+", came[successors.pop(0)])] if successors else [])]
    for index in sorted(index for indices in waiting.values() for index in indices):
        yield [("+", came[index])]


def _ordered_changes(
    old: Sequence[Line], new: Sequence[Line], pairs: Sequence[Pair]
) -> Iterator[list[tuple[str, Line]]]:
    """Yield the changes among instructions, given the pairs that correspond."""
    start = 0, 0
    for i, j in (*pairs, (len(old), len(new))):
        yield from ([("-", line)] for line in old[start[0] : i])
        yield from ([("+", line)] for line in new[start[1] : j])
        if i < len(old) and old[i] != new[j]:
            yield [("-", old[i]), ("+", new[j])]
        start = i + 1, j + 1


def _edit(kind: EditClass, signed: Sequence[tuple[str, Line]]) -> ModuleEdit:
    """Make an edit of signed lines. Its signature leaves out ids, and what a replacement keeps."""
    lines = tuple(f"{sign} {line}" for sign, line in signed)
    first, last = signed[0][1], signed[-1][1]
    if first.is_type_or_constant:
        return ModuleEdit(kind, lines, "")
    shared = set(first.words[1:]) & set(last.words[1:]) if len(signed) == 2 else set()
    parts = [
        " ".join([sign, *(word for word in line.words if word not in shared and word[0] != "%")])
        for sign, line in signed
    ]
    only_rewired = len({part[1:] for part in parts}) < len(parts)
    return ModuleEdit(kind, lines, "" if only_rewired else " ".join(parts))
