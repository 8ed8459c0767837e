"""Pairs the items of two sequences in order, in near-linear time on long repetitive ones."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from typing import Final, TypeAlias

Keys: TypeAlias = Sequence[Hashable]
Pair: TypeAlias = tuple[int, int]

_MAX_SEARCHED: Final = 250_000
"""The largest product of two lengths that is worth a quadratic search."""


def align(exact: Sequence[tuple[Keys, Keys]], loose: Sequence[tuple[Keys, Keys]]) -> list[Pair]:
    """Return the pairs of indices of the items that correspond.

    Each level gives a key for every old and every new item, and the strictest comes first. Items
    are paired by a later level only in the gaps that the earlier ones leave. The last of the
    `exact` levels is searched thoroughly before any `loose` one is tried.
    """
    steps = [(_patience_pairs, level) for level in exact]
    steps += [(_difflib_pairs, exact[-1]), *((_patience_pairs, level) for level in loose)]
    pairs: list[Pair] = []
    gaps = [(range(len(exact[0][0])), range(len(exact[0][1])))]
    while gaps:
        old, new = gaps.pop()
        for find, (left, right) in steps if old and new else ():
            if found := find(left[old.start : old.stop], right[new.start : new.stop]):
                found = [(old[i], new[j]) for i, j in found]
                pairs += found
                before = [(old.start - 1, new.start - 1), *found]
                for (i, j), (k, m) in zip(before, [*found, (old.stop, new.stop)], strict=True):
                    gaps.append((range(i + 1, k), range(j + 1, m)))
                break
    return sorted(pairs)


def indices_by_key(keys: Keys) -> dict[Hashable, list[int]]:
    found = defaultdict(list)
    for index, key in enumerate(keys):
        found[key].append(index)
    return found


def _patience_pairs(old: Keys, new: Keys) -> list[Pair]:
    """Pair the items whose key is equally frequent on both sides, as patience diff does.

    Of those pairs, the longest subsequence that is in order on both sides is returned.
    """
    theirs = indices_by_key(new)
    candidates = sorted(
        pair
        for key, ours in indices_by_key(old).items()
        if len(ours) == len(theirs.get(key, ()))
        for pair in zip(ours, theirs[key], strict=True)
    )
    ends: list[Pair] = []
    previous: dict[Pair, Pair | None] = {}
    for pair in candidates:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    run = ends[-1:]
    while run and (earlier := previous[run[-1]]):
        run.append(earlier)
    return run[::-1]


def _difflib_pairs(old: Keys, new: Keys) -> list[Pair]:
    matcher = SequenceMatcher(None, old, new, autojunk=len(old) * len(new) > _MAX_SEARCHED)
    return [(i + n, j + n) for i, j, size in matcher.get_matching_blocks() for n in range(size)]
