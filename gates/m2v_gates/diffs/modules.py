"""The differences between two modules. Ids are matched first, so that renumbering shows nowhere."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from m2v_gates.baselines.differences import differences
from m2v_gates.diffs.alignment import Pair, align, places
from m2v_gates.diffs.listing import Line, Listing

CAPABILITY: Final = "capability"
INTERFACE: Final = "interface"
BODY: Final = "body"
_REQUIREMENTS: Final = ("OpCapability", "OpExtension", "OpMemoryModel", ";")
_INTERFACE: Final = ("OpEntryPoint", "OpExecutionMode", "OpSpecConstant")
_NUMBERED: Final = re.compile(r"%(old)?\d+")


@dataclass(frozen=True)
class ModuleEdit:
    """One change: a line that came, went or was replaced."""

    kind: str
    """`capability`, `interface` or `body`; `outcome` for what is not in a module."""
    lines: tuple[str, ...]
    """Each starts with `-`, `+` or `~`."""
    gist: str
    """What it shares with the same change in another module. Empty if it only follows from
    other edits, as the declaration of a constant does."""


def remark(kind: str, text: str, gist: str | None = None) -> ModuleEdit:
    return ModuleEdit(kind, (f"~ {text}",), text if gist is None else gist)


def module_edits(old_text: str, new_text: str) -> list[ModuleEdit]:
    """Between two disassemblies. Ids are the new module's, and `%oldN` is one that it lacks."""
    if old_text == new_text:
        return []
    old, new = Listing(old_text), Listing(new_text)
    new_names = {line.result: line.result for line in new.globals} | new.telling_names()
    old_names = {line.result: f"%old{line.result[1:]}" for line in old.globals}
    global_pairs = _match_globals(old, new)
    old_names |= {old.globals[i].result: new.globals[j].result for i, j in global_pairs}
    old_names |= old.telling_names()
    code_pairs = _match_code(old.code, old_names, new.code, new_names)
    decorated = {*old_names.values(), *new_names.values()}
    old_names |= {line.result: f"%old{line.result[1:]}" for line in old.code if line.result}
    for i, j in code_pairs:
        if old.code[i].result and new.code[j].result:
            old_names[old.code[i].result] = new.code[j].result

    def kind(line: Line) -> str:
        opcode, *operands = line.words
        if opcode in _REQUIREMENTS:
            return CAPABILITY
        is_seen = opcode == "OpVariable" and not {"Private", "Function"} & set(operands)
        is_layout = "Decorate" in opcode and bool(decorated.intersection(operands[:1]))
        return INTERFACE if opcode.startswith(_INTERFACE) or is_seen or is_layout else BODY

    def renamed(part: Callable[[Listing], list[Line]]) -> tuple[list[Line], list[Line]]:
        return (
            [line.renamed(old_names) for line in part(old)],
            [line.renamed(new_names) for line in part(new)],
        )

    changed = [
        *_unordered(*renamed(lambda listing: listing.statements)),
        *_unordered(*renamed(lambda listing: listing.globals)),
        *_ordered(*renamed(lambda listing: listing.code), code_pairs),
    ]
    edits = [_edit(kind(lines[-1][1]), lines) for lines in changed]
    return edits or [remark(BODY, "the same declarations in another order")]


def reflection_edits(old_json: str, new_json: str) -> list[ModuleEdit]:
    """Raises `ValueError` if one of the two is missing or damaged."""
    old, new = json.loads(old_json), json.loads(new_json)
    for reflection in (old, new):
        for key in ("required_features", "required_extensions"):
            if isinstance(reflection, dict) and key in reflection:
                reflection[key] = dict.fromkeys(reflection[key], True)
    return [
        remark(
            CAPABILITY if line.startswith("required_") else INTERFACE,
            f"reflection {line}",
            re.sub(r"\.\d+(?=[.:])", "", line),
        )
        for line in differences(old, new)
    ]


def _match_globals(old: Listing, new: Listing) -> list[Pair]:
    """Equal ones first, then those with other decorations, then those of another type."""

    def identities(listing: Listing) -> list[Hashable]:
        return [(line.words[0], listing.decorations_of(line)) for line in listing.globals]

    rounds = [(old.structures(decorated=d), new.structures(decorated=d)) for d in (True, False)]
    pairs: dict[int, int] = {}
    for ours, theirs in (*rounds, (identities(old), identities(new))):
        taken, candidates = set(pairs.values()), places(theirs)
        for key, indices in places(ours).items():
            free = (j for j in candidates.get(key, ()) if j not in taken)
            pairs.update(zip([i for i in indices if i not in pairs], free, strict=False))
    telling, also_telling = old.telling_names(), new.telling_names()
    return [
        (i, j)
        for i, j in pairs.items()
        if old.globals[i].result not in telling and new.globals[j].result not in also_telling
    ]


def _match_code(
    old: Sequence[Line],
    old_names: Mapping[str, str],
    new: Sequence[Line],
    new_names: Mapping[str, str],
) -> list[Pair]:
    exact = list(zip(_levels(old, old_names), _levels(new, new_names), strict=True))
    opcodes = [line.words[0] for line in old], [line.words[0] for line in new]
    results = [bool(line.result) for line in old], [bool(line.result) for line in new]
    return align(exact, [opcodes, results])


def _levels(code: Sequence[Line], names: Mapping[str, str]) -> list[Sequence[Hashable]]:
    """Keys for each instruction, with less and less of the data flow to and from it."""
    defined = {line.result: index for index, line in enumerate(code) if line.result}
    sources = [[defined[word] for word in line.words if word in defined] for line in code]
    users: list[list[int]] = [[] for _ in code]
    for index, line in enumerate(code):
        for source in sources[index]:
            users[source].append(index)
        if line.words[0] == "OpLabel" and index + 1 < len(code):
            sources[index] = [index + 1]

    def spread(keys: list[int], links: list[list[int]], steps: int) -> list[int]:
        for _ in range(steps):
            keys = [hash((keys[n], *(keys[m] for m in near))) for n, near in enumerate(links)]
        return keys

    def around(keys: list[int], steps: int) -> list[tuple[int, int]]:
        return list(zip(spread(keys, sources, steps), spread(keys, users, steps), strict=True))

    masked = [tuple("%" if w in defined else names.get(w, w) for w in line.words) for line in code]
    own = [hash(words) for words in masked]
    far, near = around(own, 3), around(own, 1)
    # Without opcodes, so that one which turns into its neighbour's is not taken for that.
    shapes = around([hash(words[1:]) for words in masked], 3)
    one_way = [[key[side] for key in keys] for keys in (far, near) for side in (1, 0)]
    return [far, shapes, *one_way[:2], near, *one_way[2:], own]


def _unordered(old: Sequence[Line], new: Sequence[Line]) -> Iterator[list[tuple[str, Line]]]:
    """Lines whose order means nothing. One that went and one that came about the same thing are
    a replacement."""

    def subject(line: Line) -> Hashable:
        return line.result or line.words[: 3 if "Decorate" in line.words[0] else 2]

    came = list((Counter(new) - Counter(old)).elements())
    waiting = places([subject(line) for line in came])
    for line in (Counter(old) - Counter(new)).elements():
        successors = waiting.get(subject(line))
        yield [("-", line), *([("+", came[successors.pop(0)])] if successors else [])]
    for index in sorted(index for indices in waiting.values() for index in indices):
        yield [("+", came[index])]


def _ordered(
    old: Sequence[Line], new: Sequence[Line], pairs: Sequence[Pair]
) -> Iterator[list[tuple[str, Line]]]:
    start = 0, 0
    for i, j in (*pairs, (len(old), len(new))):
        yield from ([("-", line)] for line in old[start[0] : i])
        yield from ([("+", line)] for line in new[start[1] : j])
        if i < len(old) and old[i] != new[j]:
            yield [("-", old[i]), ("+", new[j])]
        start = i + 1, j + 1


def _edit(kind: str, signed: Sequence[tuple[str, Line]]) -> ModuleEdit:
    """The gist leaves out numbered ids and result types, and of a replacement all that stays."""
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
