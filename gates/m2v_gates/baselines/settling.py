"""Settles what only the corpus can tell about the baselines of two merged branches."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from m2v_gates.baselines.changes import new_excuses, orphans, pruned_cases
from m2v_gates.baselines.ids import split_id
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.merging import strongest
from m2v_gates.baselines.moves import find_moves
from m2v_gates.baselines.store import Baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.selection import Selection


def settle(merged: Baselines, corpus: Sequence[Case]) -> Baselines:
    """Fit baselines that were loaded with `merge` to the merged corpus.

    A line that one branch changed survives the merge, though the other may have moved its case or
    pruned it. The first joins the baseline under the new id, and the second is pruned again.
    """
    if not merged.conflicts.cases:
        return merged
    cases = dict(merged.cases)
    namesakes: dict[str, list[Case]] = defaultdict(list)
    for case in corpus:
        if case.id in cases:
            namesakes[split_id(case.id).entry].append(case)
        if rivals := merged.conflicts.floors.get(case.id):
            cases[case.id] = _fitted(cases[case.id], rivals, case)
    unrecorded_moves = set(find_moves(cases, corpus).values())
    pruned = pruned_cases(merged)
    orphaned = orphans(corpus, Selection(), replace(merged, cases=cases))
    for case_id in sorted((orphaned.keys() & merged.conflicts.cases) - unrecorded_moves):
        left = cases[case_id]
        if kept := orphaned[case_id]:
            cases[case_id] = kept if case_id in pruned else left
        elif twin := _twin(case_id, left, namesakes[split_id(case_id).entry], cases):
            left = left if cases[twin].spirv else left.floor_only()
            cases[twin] = strongest([cases[twin], replace(left, on_driver=None)])
            del cases[case_id]
        elif case_id in pruned or not left.input:
            del cases[case_id]
    return replace(merged, cases=cases)


def _fitted(baseline: Baseline, rivals: Sequence[Baseline], case: Case) -> Baseline:
    """Take the input and the excuses of whichever side recorded those that the case has now."""
    digest = case.input_digest()
    if any(rival.input == digest for rival in rivals):
        baseline = replace(baseline, input=digest)
    stated = case.expect.excuses if case.expect else {}
    if stated and not new_excuses(stated, *(rival.excuses for rival in rivals)):
        baseline = replace(baseline, excuses=stated)
    return baseline


def _twin(
    case_id: str, left: Baseline, namesakes: Sequence[Case], cases: dict[str, Baseline]
) -> str | None:
    """Find the recorded case to which another branch moved the one that `left` belongs to."""
    file = split_id(case_id).file
    for case in sorted(namesakes, key=lambda case: split_id(case.id).file != file):
        if left.input and left.input in (cases[case.id].input, case.input_digest()):
            return case.id
    return None
