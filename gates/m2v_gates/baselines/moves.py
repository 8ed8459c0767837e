"""Finds the cases that have a new id and the same input, so that their baselines follow them.

    own/add.ll:add  e78af3c8782b   ->   own/math/sum.ll:add  e78af3c8782b

The entry points of one file share its input digest, so a case is known by that digest together with
the name of its entry point. A move is one to one: a copy is a new case, and of two equal cases that
become one, the other is lost. Throughout, `moves` maps each new id to the old one.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from posixpath import basename
from typing import Final, TypeAlias, TypeVar

from m2v_gates.baselines.changes import Change, ChangeKind, new_excuses
from m2v_gates.baselines.ids import split_id
from m2v_gates.baselines.ledger import Baseline, OnDriver
from m2v_gates.baselines.renamed_entries import match_renamed_entries
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.profiles import profile_of
from m2v_gates.corpus.selection import Selection

T = TypeVar("T")
_Loses: TypeAlias = Callable[[str, str], bool]
"""Whether a move from the first id to the second would give something up."""

_LIKENESSES: Final[Sequence[Callable[[str], Hashable]]] = (
    lambda case_id: case_id.partition("/")[2],  # Only the source is another.
    basename,  # Only folders are.
    lambda case_id: case_id.rpartition("/")[0],  # Only the file's name is.
    lambda case_id: None,
)
"""What two ids may have in common, from the most to the least."""


def find_moves(old: Mapping[str, Baseline], corpus: Sequence[Case]) -> dict[str, str]:
    """Find the moves between baselines and the corpus as it is now."""
    cases = {case.id: case for case in corpus}
    entries = {i: (profile_of(i), split_id(i).entry) for i in old.keys() | cases.keys()}
    namesakes = Counter(entries.values())
    # Reading every input is slow, and only a case with a namesake can have the input of another.
    inputs = {
        case.id: case.input_digest()
        if namesakes[entries[case.id]] > 1
        else old.get(case.id, Baseline()).input
        for case in corpus
    }

    def loses(source: str, target: str) -> bool:
        kept = carried(old[source], cases[target])
        return bool(Change(target, old[source], kept, moved_from=source).loss)

    return _match(old, inputs, corpus, loses)


def match_moves(
    old: Mapping[str, Baseline], new: Mapping[str, Baseline], corpus: Sequence[Case] = ()
) -> dict[str, str]:
    """Find the moves between two sets of baselines. Only `corpus` shows a renamed entry point."""

    def loses(source: str, target: str) -> bool:
        return bool(Change(target, old[source], new[target], moved_from=source).loss)

    inputs = {case_id: baseline.input for case_id, baseline in new.items()}
    return _match(old, inputs, [case for case in corpus if case.id in new], loses)


def after_moves(cases: Mapping[str, T], moves: Mapping[str, str]) -> dict[str, T]:
    """The same values, such as baselines, under their cases' new ids."""
    targets = {source: target for target, source in moves.items()}
    return {targets.get(case_id, case_id): value for case_id, value in cases.items()}


def selected_moves(
    moves: Mapping[str, str], corpus: Sequence[Case], selection: Selection
) -> dict[str, str]:
    """The moves that a selection names by either id, with all that must be made along with them."""
    families = {case.id: case.family for case in corpus}
    waiting = [
        case_id
        for pair in moves.items()
        for case_id in pair
        if selection.admits(case_id)
        and (not selection.families or families.get(case_id) in selection.families)
    ]
    targets = {source: target for target, source in moves.items()}
    chosen: dict[str, str] = {}
    for case_id in waiting:  # It grows along swaps and chains of moves.
        for target in (case_id, targets.get(case_id, "")):
            if target in moves and target not in chosen:
                chosen[target] = moves[target]
                waiting += (target, moves[target])
    return dict(sorted(chosen.items()))


def without_overwrites(changes: Iterable[Change], old: Mapping[str, Baseline]) -> list[Change]:
    """Leave out the changes that need an id whose baseline stays, as half of a swap would."""
    kept = list(changes)
    while True:
        occupied = old.keys() - {change.moved_from for change in kept}
        possible = [c for c in kept if c.case not in occupied or (c.old and not c.moved_from)]
        if len(possible) == len(kept):
            return kept
        kept = possible


def carried(baseline: Baseline, case: Case) -> Baseline:
    """What a case keeps of the baseline that moves to it, before anything is measured."""
    if baseline.spirv and case.sampled:
        return replace(baseline, on_driver=OnDriver.of(case.executions))
    return baseline.floor_only()


def changes_between(old: Baselines, new: Baselines, moves: Mapping[str, str]) -> list[Change]:
    """Every change from one set of baselines to another, by id. A move is one change."""
    before = after_moves(old.cases, moves)
    changes = []
    for case_id in sorted(before.keys() | new.cases.keys()):
        was, now = before.get(case_id), new.cases.get(case_id)
        if was != now or case_id in moves:
            accepted = (was or Baseline()).excuses
            excused = new_excuses(now.excuses, accepted) if now and old.lists_excuses else ""
            changes.append(Change(case_id, was, now, excused, moves.get(case_id, "")))
    return changes


def with_moves(changes: Iterable[Change], old: Baselines, corpus: Sequence[Case]) -> list[Change]:
    """Restate changes that were found id by id, so that each case is compared with its old self."""
    moves = find_moves(old.cases, corpus)
    vacated = set(moves.values())
    restated = []
    for change in changes:
        if source := moves.get(change.case):
            was, now = old.cases[source], change.new or Baseline()
            now = replace(now, matches=was.matches, needs=was.needs, excuses=was.excuses)
            now = replace(now, forced=was.forced if now.spirv else ())
            restated.append(Change(change.case, was, now, moved_from=source))
        elif change.case not in vacated:
            restated.append(change)
        elif change.kind is not ChangeKind.Removed:
            restated.append(replace(change, old=None))
    return restated


def _match(
    old: Mapping[str, Baseline], inputs: Mapping[str, str], corpus: Sequence[Case], loses: _Loses
) -> dict[str, str]:
    """Pair the baselines that no longer fit their id with the cases that have no fitting one."""
    sources: dict[tuple[str, str], list[str]] = defaultdict(list)
    targets: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case_id, baseline in old.items():
        if baseline.input and baseline.input != inputs.get(case_id):
            sources[baseline.input, split_id(case_id).entry].append(case_id)
    for case_id, digest in inputs.items() if sources else ():
        if case_id not in old or old[case_id].input != digest:
            targets[digest, split_id(case_id).entry].append(case_id)
    moves: dict[str, str] = {}
    for identity in sources.keys() & targets.keys():
        # One with much to lose chooses before one with little.
        left = sorted(sources[identity], key=lambda i: (-len(old[i].matches), not old[i].spirv, i))
        free = sorted(targets[identity], key=lambda i: (i in old, i))
        # A case whose id lives on may as well have been edited, so it moves only without a loss.
        for is_gone, may_lose in ((True, False), (True, True), (False, False)):
            waiting = [i for i in left if (i not in inputs) is is_gone]
            paired = _pair(waiting, free, None if may_lose else loses)
            moves |= paired
            placed = set(paired.values())
            left, free = [i for i in left if i not in placed], [i for i in free if i not in paired]
    moves = _without_edits(moves, old)
    placed = set(moves.values())
    gone = {i: each.input for i, each in old.items() if i not in inputs and i not in placed}
    unplaced = [case for case in corpus if case.id not in old and case.id not in moves]
    return moves | match_renamed_entries(gone, unplaced)


def _pair(sources: Sequence[str], targets: Sequence[str], loses: _Loses | None) -> dict[str, str]:
    """Pair cases of one input by the likeness of their ids. With `loses`, only without a loss."""
    moves: dict[str, str] = {}
    for likeness in _LIKENESSES:
        free: dict[Hashable, list[str]] = defaultdict(list)
        for target in targets if sources else ():
            if target not in moves:
                free[likeness(target)].append(target)
        left = []
        for source in sources:
            alike = free[likeness(source)]
            if found := next((t for t in alike if not (loses and loses(source, t))), None):
                alike.remove(found)
                moves[found] = source
            else:
                left.append(source)
        sources = left
    return moves


def _without_edits(moves: Mapping[str, str], old: Mapping[str, Baseline]) -> dict[str, str]:
    """Leave out each move to an id whose own baseline has nowhere to go. That case was edited."""
    kept = dict(moves)
    while blocked := (kept.keys() & old.keys()) - set(kept.values()):
        kept = {target: source for target, source in kept.items() if target not in blocked}
    return kept
