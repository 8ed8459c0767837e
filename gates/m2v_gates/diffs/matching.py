"""Finds which ids and instructions of two modules correspond, by their data flow."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Final

from m2v_gates.diffs.alignment import Pair, align, indices_by_key
from m2v_gates.diffs.listing import Line, Listing

_COMMUTATIVE: Final = re.compile(r"Op([IF](Add|Mul)|(Bitwise|Logical)(And|Or|Xor)|I(Not)?Equal)")


class Matching:
    """Two disassemblies, with one name for each pair of ids that correspond.

    A name is the id in the new module, or says what a simple type or a constant is. `%oldN` is an
    id that only the old module has.
    """

    def __init__(self, old_text: str, new_text: str) -> None:
        self.old, self.new = old, new = Listing(old_text), Listing(new_text)
        self.new_names = {line.result: line.result for line in new.globals}
        self.new_names |= new.descriptive_names()
        self.old_names = {line.result: f"%old{line.result[1:]}" for line in old.globals}
        for i, j in _match_globals(old, new):
            self.old_names[old.globals[i].result] = new.globals[j].result
        self.old_names |= old.descriptive_names()
        self.code_pairs = _match_code(old.code, self.old_names, new.code, self.new_names)
        self.old_names |= {
            each.result: f"%old{each.result[1:]}" for each in old.code if each.result
        }
        for i, j in self.code_pairs:
            if old.code[i].result and new.code[j].result:
                self.old_names[old.code[i].result] = new.code[j].result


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
    loosest hashes the instruction alone. None depends on the order of a sum's operands.
    """
    defined = {line.result: index for index, line in enumerate(code) if line.result}
    sources = [[defined[word] for word in line.words if word in defined] for line in code]
    in_order = [sorted if _COMMUTATIVE.fullmatch(line.words[0]) else list for line in code]
    users: list[list[int]] = [[] for _ in code]
    for index, line in enumerate(code):
        for source in sources[index]:
            users[source].append(index)
        if line.words[0] == "OpLabel" and index + 1 < len(code):
            sources[index] = [index + 1]

    def propagate(keys: list[int], links: list[list[int]], steps: int) -> list[int]:
        """Mix into each key those of the instructions that it links to, `steps` times."""
        for _ in range(steps):
            linked = ([keys[m] for m in near] for near in links)
            keys = [hash((keys[n], *in_order[n](near))) for n, near in enumerate(linked)]
        return keys

    def neighbourhood(keys: list[int], steps: int) -> list[tuple[int, int]]:
        return list(
            zip(propagate(keys, sources, steps), propagate(keys, users, steps), strict=True)
        )

    masked = [tuple("%" if w in defined else names.get(w, w) for w in line.words) for line in code]
    masked = [(words[0], *in_order[n](words[1:])) for n, words in enumerate(masked)]
    own = [hash(words) for words in masked]
    far, near = neighbourhood(own, 3), neighbourhood(own, 1)
    # Keys without opcodes: an instruction that gets its neighbour's opcode keeps its own partner.
    shapes = neighbourhood([hash(words[1:]) for words in masked], 3)
    one_way = [[key[side] for key in keys] for keys in (far, near) for side in (1, 0)]
    return [far, shapes, *one_way[:2], near, *one_way[2:], own]
