"""What the stored baselines have said of one case, back through its renames."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.moves import find_moves, match_moves
from m2v_gates.corpus.cases import Case
from m2v_gates.history.repository import Commit
from m2v_gates.history.snapshots import Snapshot

Record = tuple[Commit, Baseline]
"""The baseline of the case, from a commit on."""


def records_of(
    case_id: str, newest_first: Iterable[Snapshot], load_corpus: Callable[[], Sequence[Case]]
) -> Iterator[Record]:
    """Yield the case's baseline in each snapshot that has one, under whichever id it then had.

    Today's corpus is loaded only to find a move that no refresh has recorded yet.
    """
    later: Mapping[str, Baseline] | None = None
    for snapshot in newest_first:
        if not (cases := snapshot.baselines.cases):
            continue
        if case_id not in cases:
            moves = match_moves(cases, later) if later else find_moves(cases, load_corpus())
            case_id = moves.get(case_id, case_id)
        if case_id in cases:
            yield snapshot.commit, cases[case_id]
        later = cases
