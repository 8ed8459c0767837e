"""Chooses the commits to try. It knows git's graph, and nothing of cases.

It searches one chain of commits at a time, and enters a merged branch only if the merge is where
that chain turns bad. A branch may lack a fix that came after its start, so a commit on it that is
bad says nothing about the chain.
"""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise
from typing import Protocol

from m2v_gates.history.repository import Commit, Repository


class Mark(StrEnum):
    Good = "good"
    Bad = "bad"
    Absent = "absent"
    """The commit lacks the case."""
    Skipped = "skipped"


@dataclass(frozen=True)
class Reading:
    mark: Mark
    text: str
    """What was seen, or why nothing was."""
    manner: object = None
    """Equal for two commits that are bad in the same way."""


class CommitJudge(Protocol):
    def read(self, commit: Commit) -> Reading: ...

    def for_branch(self, base: Commit, merge: Commit) -> CommitJudge:
        """The judge of a branch that starts at `base` and ends in `merge`."""


@dataclass(frozen=True)
class Culprit:
    commit: Commit
    """The first that is known to be bad."""
    before: Commit
    """The last that is known not to be."""
    judge: CommitJudge
    """What has read these two."""
    unjudged: Sequence[Commit] = ()
    """The commits between them, which were skipped. Any of them may be the culprit instead."""
    merges: Sequence[Commit] = ()
    """Those that brought it in, the first one first."""
    later: Sequence[Commit] = ()
    """Those that made the case bad in another way afterwards, the first one first."""


def find_start(
    repository: Repository, judge: CommitJudge, bad: Commit, likely: Iterable[Commit]
) -> Commit | None:
    """Find a commit before `bad` that is good, or else one that lacks the case.

    After the `likely` ones it tries first parents, at distances that double up to the root.
    """
    for commit in likely:
        if commit != bad and judge.read(commit).mark is Mark.Good:
            return commit
    line = repository.first_parents(bad)
    far = len(line) - 1
    distances = sorted({min(2**power, far) for power in range(far.bit_length() + 1)} - {0})
    oldest_bad = 0
    for distance in distances:
        mark = judge.read(line[distance]).mark
        if mark in (Mark.Good, Mark.Absent):
            return line[distance]
        oldest_bad = distance if mark is Mark.Bad else oldest_bad
    if oldest_bad < far:  # The oldest commits cannot be judged, but good ones may follow them.
        too_old = next(distance for distance in distances if distance > oldest_bad)
        while too_old - oldest_bad > 1:
            middle = (too_old + oldest_bad) // 2
            mark = judge.read(line[middle]).mark
            if mark in (Mark.Good, Mark.Absent):
                return line[middle]
            oldest_bad, too_old = (middle, too_old) if mark is Mark.Bad else (oldest_bad, middle)
    return None


def find_culprit(repository: Repository, judge: CommitJudge, start: Commit, bad: Commit) -> Culprit:
    """Find the commit since which the case has been bad without a break.

    `start` is an ancestor of `bad`, and is taken not to be bad.
    """
    return _enter_merge(repository, _narrow(judge, repository.path_between(start, bad)))


def _narrow(judge: CommitJudge, chain: Sequence[Commit]) -> Culprit:
    """Search a chain whose last commit is bad, and whose first is not.

    Each round looks for where one manner of being bad began, so a fault that has since been fixed
    is not blamed. If the commit before that is bad too, the next round goes on from there.
    """

    def mark(index: int) -> Mark:
        return judge.read(chain[index]).mark

    def is_as_bad(index: int, other: int) -> bool:
        """Whether a commit is bad in the manner of `other`, or in any if that has no reading."""
        one, two = judge.read(chain[index]), judge.read(chain[other])
        return one.mark is Mark.Bad and (two.mark is not Mark.Bad or one.manner == two.manner)

    high, later = len(chain) - 1, list[Commit]()
    lows, skipped = [0], list[int]()
    while True:
        while (middle := _choose(lows[-1], high, skipped)) is not None:
            # A case that is missing after a commit which had it was only taken out for a while.
            is_gap = mark(middle) is Mark.Absent and any(
                mark(low) is not Mark.Absent for low in lows
            )
            if is_gap or mark(middle) is Mark.Skipped:
                insort(skipped, middle)
            elif is_as_bad(middle, high):
                high = middle
            else:
                lows.append(middle)
        if len(lows) == 1 or mark(lows[-1]) is not Mark.Bad:
            return Culprit(
                chain[high], chain[lows[-1]], judge, chain[lows[-1] + 1 : high], (), later
            )
        later.insert(0, chain[high])
        high = lows.pop()
        while len(lows) > 1 and is_as_bad(lows[-1], high):
            high = lows.pop()


def _choose(low: int, high: int, skipped: Sequence[int]) -> int | None:
    """The middle of the longest untried stretch, since commits to be skipped come in runs."""
    known = [low, *(index for index in skipped if low < index < high), high]
    start, end = max(pairwise(known), key=lambda ends: ends[1] - ends[0])
    return (start + end) // 2 if end - start > 1 else None


def _enter_merge(repository: Repository, found: Culprit) -> Culprit:
    """If the culprit merges a branch that was bad already, find the commit on that branch."""
    merge = found.commit
    for judge, chain in () if found.unjudged else _bad_branches(repository, found):
        inner = _narrow(judge, chain)
        if inner.commit == merge:
            return replace(found, unjudged=inner.unjudged)
        inner = _enter_merge(repository, inner)
        later = [*(each for each in inner.later if each != merge), *found.later]
        return replace(inner, merges=[*inner.merges, merge], later=later)
    return found


def _bad_branches(
    repository: Repository, found: Culprit
) -> Iterator[tuple[CommitJudge, list[Commit]]]:
    """Yield each merged branch that may have turned bad, as a judge and a chain for `_narrow`."""
    for parent in found.commit.parents:
        if parent == found.before.id:
            continue
        tip = repository.commit(parent)
        if (base := repository.merge_base(found.before, tip)) is None or base == tip:
            continue
        is_new = found.judge.read(found.before).mark is Mark.Absent
        judge = found.judge if is_new else found.judge.for_branch(base, found.commit)
        mark = judge.read(tip).mark
        if mark in (Mark.Bad, Mark.Skipped) and judge.read(base).mark is not Mark.Bad:
            end = [found.commit] * (mark is Mark.Skipped)
            yield judge, [*repository.path_between(base, tip), *end]
