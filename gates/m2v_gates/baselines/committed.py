"""The baselines of a git revision, and the moves that lead from them to today's."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

from m2v_gates import git
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.moves import after_moves, match_moves
from m2v_gates.baselines.store import Baselines, load_baselines
from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError


def baselines_at(revision: str, folder: Path) -> Baselines:
    """What `folder` held at a revision. Committed conflict markers give the floor of both sides."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve() / "baselines"
        git.export(revision, folder, copy)
        try:
            return load_baselines(copy, merge=True)
        except GateError as error:
            raise GateError(str(error).replace(str(copy), f"{revision}:{folder}")) from None


def moves_since(
    revision: str,
    folder: Path,
    old: Mapping[str, Baseline],
    now: Mapping[str, Baseline],
    corpus: Sequence[Case],
) -> dict[str, str]:
    """Find the moves since a revision.

    A case that one commit moved and another edited shares neither id nor input with its old self.
    So if a case seems to be lost while another is new, they are followed from commit to commit.
    """
    moves = match_moves(old, now, corpus)
    moved = after_moves(old, moves).keys()
    if moved <= now.keys() or now.keys() <= moved:
        return moves
    log = ("rev-list", "--reverse", "--topo-order", "--end-of-options", f"{revision}..HEAD")
    commits = git.git(folder, *log, "--", ".").decode().split()
    origins, followed = {case_id: case_id for case_id in old}, dict(old)
    for step in chain((baselines_at(commit, folder).cases for commit in commits), [now]):
        made = match_moves(followed, step, corpus)
        origins = after_moves(origins, made)
        followed = {i: step.get(i, kept) for i, kept in after_moves(followed, made).items()}
    if len(origins.keys() - now.keys()) >= len(moved - now.keys()):
        return moves
    return {case_id: origin for case_id, origin in origins.items() if case_id != origin}
