"""`check --against REV`: what the baselines and the corpus asked for at a git revision."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from m2v_gates import git
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.moves import after_moves, match_moves
from m2v_gates.baselines.store import Baselines, load_baselines
from m2v_gates.corpus.cases import Case, expectation_under, sidecar_paths
from m2v_gates.corpus.manifest import Manifest, load_manifest
from m2v_gates.corpus.rules import CaseRule, Expectation, sidecar_rules
from m2v_gates.corpus.tables import parse_toml
from m2v_gates.errors import GateError
from m2v_gates.storage import read_text
from m2v_gates.suites.run import GateRun
from m2v_gates.suites.standing import EarlierFloor
from metal2vulkan import Entry


def load_earlier(
    run: GateRun, revision: str, corpus: Sequence[Case], now: Baselines
) -> EarlierFloor:
    """`now` is the working tree's baselines, under the ids that their cases have in `corpus`."""
    folder = Path(run.baselines)
    baselines = _baselines_at(revision, folder)
    if not baselines.digest:
        raise GateError(f"{revision} has no baselines in {run.baselines} to compare with")
    with tempfile.TemporaryDirectory() as scratch:
        manifest = _manifest_at(revision, Path(run.corpus), Path(scratch))
    moves = _moves_since(revision, folder, baselines.cases, now.cases, corpus)
    rules = manifest.rules if manifest else {}
    expectations: dict[str, Expectation | None] = {
        case.id: expectation_under(
            replace(case, id=moves.get(case.id, case.id)), _sidecar_rules_at(revision, case), rules
        )
        for case in corpus
        if case.expect and case.expect.excuses
    }
    baselines = replace(baselines, cases=after_moves(baselines.cases, moves))
    return EarlierFloor(revision, baselines, manifest, expectations, moves)


def _baselines_at(revision: str, folder: Path) -> Baselines:
    with tempfile.TemporaryDirectory() as scratch:
        git.export(revision, folder, Path(scratch, "baselines"))
        return load_baselines(Path(scratch, "baselines"), merge=True)


def _moves_since(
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
    for step in chain((_baselines_at(commit, folder).cases for commit in commits), [now]):
        made = match_moves(followed, step, corpus)
        origins = after_moves(origins, made)
        followed = {i: step.get(i, kept) for i, kept in after_moves(followed, made).items()}
    if len(origins.keys() - now.keys()) >= len(moved - now.keys()):
        return moves
    return {case_id: origin for case_id, origin in origins.items() if case_id != origin}


def _manifest_at(revision: str, path: Path, scratch: Path) -> Manifest | None:
    if path.suffix.lower() != ".toml" or not path.is_file():
        return None
    git.export(revision, path.parent, scratch, path.name)
    return load_manifest(scratch / path.name) if (scratch / path.name).exists() else None


def _sidecar_rules_at(revision: str, case: Case) -> Mapping[str | None, CaseRule]:
    """The rules of a case's sidecar at a revision. One that git does not hold has none."""
    if not isinstance(case.entry, Entry) or case.entry.path is None:
        return {}
    for path in sidecar_paths(case.entry.path):
        with tempfile.TemporaryDirectory() as scratch, suppress(GateError):
            git.export(revision, path.parent, Path(scratch), path.name)
            return sidecar_rules(parse_toml(read_text(Path(scratch, path.name)), path), path)
    return {}
