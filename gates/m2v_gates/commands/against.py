"""`check --against REV`: what the baselines and the corpus asked for at a git revision."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from m2v_gates import git
from m2v_gates.baselines.committed import baselines_at, moves_since
from m2v_gates.baselines.moves import after_moves
from m2v_gates.baselines.store import Baselines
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
    baselines = baselines_at(revision, folder)
    if not baselines.digest:
        raise GateError(f"{revision} has no baselines in {run.baselines} to compare with")
    with tempfile.TemporaryDirectory() as scratch:
        manifest = _manifest_at(revision, Path(run.corpus), Path(scratch))
    moves = moves_since(revision, folder, baselines.cases, now.cases, corpus)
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
