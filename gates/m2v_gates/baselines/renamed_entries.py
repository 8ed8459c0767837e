"""Recognizes an entry point of IR text that has a new name, and no other change.

The name is part of the input, so the digest is new too. But if putting the old name back gives the
recorded digest, then the AIR, the options and the sidecar are proven to be otherwise the same.
Bitcode is left out: it cannot be edited as bytes, and has the name in other symbols and strings.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, permutations
from typing import Final

from m2v_gates.baselines.ids import split_id
from m2v_gates.corpus.cases import Case
from metal2vulkan import Entry
from metal2vulkan.errors import TranslationError

_MAX_TRIALS: Final = 5000
"""Of old names for new ones. It keeps a change that replaces hundreds of files from taking long."""
_TOKEN: Final = re.compile(rb'@"(?P<quoted>[^"]*)"|@(?P<bare>[-\w$.]+)|(?P<comment>;.*)|"[^"]*"')
"""A global's name or a comment. A string is matched too, so that nothing in it counts as either."""
_WORD: Final = re.compile(rb"\w+")


def match_renamed_entries(gone: Mapping[str, str], unrecorded: Sequence[Case]) -> dict[str, str]:
    """Map new ids to old ones. `gone` has the input digest of each case that is no longer there."""
    moves: dict[str, str] = {}
    taken: set[str] = set()
    for cases, old_ids in islice(_trials(gone, unrecorded), _MAX_TRIALS):
        if taken.intersection(old_ids) or any(case.id in moves for case in cases):
            continue
        pairs = list(zip(cases, old_ids, strict=True))
        names = {split_id(c.id).entry.encode(): split_id(i).entry.encode() for c, i in pairs}
        for case, old_id in pairs:
            if gone[old_id] in _digests_with_names(case, names):
                moves[case.id] = old_id
                taken.add(old_id)
    return moves


def _trials(
    gone: Mapping[str, str], unrecorded: Sequence[Case]
) -> Iterator[tuple[Sequence[Case], Sequence[str]]]:
    """Yield the new cases of one file with as many old ids of one file, the likeliest first."""
    old_files: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case_id in sorted(gone):
        old_files[split_id(case_id)[:2]].append(case_id)
    new_files: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in sorted(unrecorded, key=lambda case: case.id) if gone else ():
        if isinstance(case.entry, Entry) and (case.entry.path or "").lower().endswith(".ll"):
            new_files[split_id(case.id)[:2]].append(case)
    for is_same_file in (True, False):
        for file, cases in new_files.items():
            for other, old_ids in old_files.items():
                if (file == other) is is_same_file and len(cases) == len(old_ids):
                    yield from _pairings(cases, old_ids)


def _pairings(
    cases: Sequence[Case], old_ids: Sequence[str]
) -> Iterator[tuple[Sequence[Case], Sequence[str]]]:
    """Pair the entry points that kept their names with themselves, and the rest in every order."""
    old = {split_id(case_id).entry: case_id for case_id in old_ids}
    kept = [case for case in cases if split_id(case.id).entry in old]
    renamed = [case for case in cases if split_id(case.id).entry not in old]
    same = [old.pop(split_id(case.id).entry) for case in kept]
    if renamed and len(renamed) == len(old):
        for order in islice(permutations(old.values()), _MAX_TRIALS // 10):
            yield [*kept, *renamed], [*same, *order]


def _digests_with_names(case: Case, names: Mapping[bytes, bytes]) -> Iterator[str]:
    """Yield a case's input digest with its globals renamed, and then with its comments too."""
    assert isinstance(case.entry, Entry)
    try:
        text = case.entry.data
    except TranslationError:
        return
    for in_comments in (False, True):
        renamed = _with_names(text, names, in_comments)
        yield replace(case, entry=case.entry.with_data(renamed)).input_digest()


def _with_names(text: bytes, names: Mapping[bytes, bytes], in_comments: bool) -> bytes:
    def renamed(token: re.Match[bytes]) -> bytes:
        if token["quoted"] in names:
            return b'@"%s"' % names[token["quoted"]]
        if token["bare"] in names:
            return b"@" + names[token["bare"]]
        if token["comment"] and in_comments:
            return _WORD.sub(lambda word: names.get(word[0], word[0]), token[0])
        return token[0]

    return _TOKEN.sub(renamed, text)
