"""The differences between two modules. Ids are matched first, so that renumbering shows nowhere."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Final

from m2v_gates.baselines.differences import differences
from m2v_gates.diffs.alignment import Pair, align, indices_by_key
from m2v_gates.diffs.edits import EditClass, ModuleEdit, remark
from m2v_gates.diffs.listing import Line, Listing

_REQUIREMENTS: Final = ("OpCapability", "OpExtension", "OpMemoryModel", ";")
_INTERFACE: Final = ("OpEntryPoint", "OpExecutionMode", "OpSpecConstant")
_NUMBERED: Final = re.compile(r"%(old)?\d+")


def module_edits(old_text: str, new_text: str) -> list[ModuleEdit]:
    """List the edits between two disassemblies.

    Ids are those of the new module, and `%oldN` is one that only the old module has.
    """
    if old_text == new_text:
        return []
    old, new = Listing(old_text), Listing(new_text)
    new_names = {line.result: line.result for line in new.globals} | new.descriptive_names()
    old_names = {line.result: f"%old{line.result[1:]}" for line in old.globals}
    global_pairs = _match_globals(old, new)
    old_names |= {old.globals[i].result: new.globals[j].result for i, j in global_pairs}
    old_names |= old.descriptive_names()
    code_pairs = _match_code(old.code, old_names, new.code, new_names)
    decorated = {*old_names.values(), *new_names.values()}
    old_names |= {line.result: f"%old{line.result[1:]}" for line in old.code if line.result}
    for i, j in code_pairs:
        if old.code[i].result and new.code[j].result:
            old_names[old.code[i].result] = new.code[j].result

    def kind(line: Line) -> EditClass:
        opcode, *operands = line.words
        if opcode in _REQUIREMENTS:
            return EditClass.Capability
        is_host_visible = opcode == "OpVariable" and not {"Private", "Function"} & set(operands)
        is_layout = "Decorate" in opcode and bool(decorated.intersection(operands[:1]))
        return (
            EditClass.Interface
            if opcode.startswith(_INTERFACE) or is_host_visible or is_layout
            else EditClass.Body
        )

    def renamed(part: Callable[[Listing], list[Line]]) -> tuple[list[Line], list[Line]]:
        return (
            [line.renamed(old_names) for line in part(old)],
            [line.renamed(new_names) for line in part(new)],
        )

    changed = [
        *_unordered_changes(*renamed(lambda listing: listing.statements)),
        *_unordered_changes(*renamed(lambda listing: listing.globals)),
        *_ordered_changes(*renamed(lambda listing: listing.code), code_pairs),
    ]
    edits = [_edit(kind(lines[-1][1]), lines) for lines in changed]
    return edits or [remark(EditClass.Body, "the same declarations in another order")]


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
            re.sub(r"\.\d+(?=[.:])", "", line),
        )
        for line in differences(old, new)
    ]


def _match_globals(old: Listing, new: Listing) -> list[Pair]:
    """Pair the types, constants and variables of two modules.

    Equal ones are paired first, then those that differ in decorations, then those that differ in
    type. Those with a descriptive name are left out, since that name already identifies them.
    """

    def identities(listing: Listing) -> list[Hashable]:
        return [(line.words[0], listing.decorations_of(line)) for line in listing.globals]

    rounds = [
        (old.structural_keys(decorated=d), new.structural_keys(decorated=d)) for d in (True, False)
    ]
    pairs: dict[int, int] = {}
    for ours, theirs in (*rounds, (identities(old), identities(new))):
        taken, candidates = set(pairs.values()), indices_by_key(theirs)
        for key, indices in indices_by_key(ours).items():
            free = (j for j in candidates.get(key, ()) if j not in taken)
            pairs.update(zip([i for i in indices if i not in pairs], free, strict=False))
    old_named, new_named = old.descriptive_names(), new.descriptive_names()
    return [
        (i, j)
        for i, j in pairs.items()
        if old.globals[i].result not in old_named and new.globals[j].result not in new_named
    ]


def _match_code(
    old: Sequence[Line],
    old_names: Mapping[str, str],
    new: Sequence[Line],
    new_names: Mapping[str, str],
) -> list[Pair]:
    """Pair the instructions of two modules' functions, in order."""
    exact = list(zip(_matching_keys(old, old_names), _matching_keys(new, new_names), strict=True))
    opcodes = [line.words[0] for line in old], [line.words[0] for line in new]
    results = [bool(line.result) for line in old], [bool(line.result) for line in new]
    return align(exact, [opcodes, results])


def _matching_keys(code: Sequence[Line], names: Mapping[str, str]) -> list[Sequence[Hashable]]:
    """Give each instruction several keys for `align`, from the strictest to the loosest.

    The strictest hashes the instruction with its operands and its users, three steps deep. The
    loosest hashes the instruction alone.
    """
    defined = {line.result: index for index, line in enumerate(code) if line.result}
    sources = [[defined[word] for word in line.words if word in defined] for line in code]
    users: list[list[int]] = [[] for _ in code]
    for index, line in enumerate(code):
        for source in sources[index]:
            users[source].append(index)
        if line.words[0] == "OpLabel" and index + 1 < len(code):
            sources[index] = [index + 1]

    def propagate(keys: list[int], links: list[list[int]], steps: int) -> list[int]:
        """Mix into each key those of the instructions that it links to, `steps` times."""
        for _ in range(steps):
            keys = [hash((keys[n], *(keys[m] for m in near))) for n, near in enumerate(links)]
        return keys

    def neighbourhood(keys: list[int], steps: int) -> list[tuple[int, int]]:
        return list(
            zip(propagate(keys, sources, steps), propagate(keys, users, steps), strict=True)
        )

    masked = [tuple("%" if w in defined else names.get(w, w) for w in line.words) for line in code]
    own = [hash(words) for words in masked]
    far, near = neighbourhood(own, 3), neighbourhood(own, 1)
    # Keys without opcodes: an instruction that gets its neighbour's opcode keeps its own partner.
    shapes = neighbourhood([hash(words[1:]) for words in masked], 3)
    one_way = [[key[side] for key in keys] for keys in (far, near) for side in (1, 0)]
    return [far, shapes, *one_way[:2], near, *one_way[2:], own]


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
    """Make an edit of signed lines.

    Its signature leaves out numbered ids, result types, and the operands that a replacement keeps.
    """
    lines = tuple(f"{sign} {line}" for sign, line in signed)
    first, last = signed[0][1], signed[-1][1]
    if first.words[0].startswith(("OpType", "OpConstant", "OpUndef", "OpExtInstImport")):
        return ModuleEdit(kind, lines, "")
    shared = set(first.words[1:]) & set(last.words[1:]) if len(signed) == 2 else set()
    if len(signed) == 1 and first.result:
        shared.update(first.words[1:2])
    parts = [
        " ".join([sign, *(w for w in line.words if w not in shared and not _NUMBERED.fullmatch(w))])
        for sign, line in signed
    ]
    only_rewired = len({part[1:] for part in parts}) < len(parts)
    return ModuleEdit(kind, lines, "" if only_rewired else " ".join(parts))
