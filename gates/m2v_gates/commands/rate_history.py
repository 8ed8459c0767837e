"""`m2v-gates rate --history`: the rate and the matches that git's commits have recorded."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator
from typing import Final

from m2v_gates.baselines.ledger import Baseline
from m2v_gates.commands import arguments, steps
from m2v_gates.commands.outputs import check_reports
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError
from m2v_gates.history.repository import Repository
from m2v_gates.history.snapshots import RecordedHistory, Snapshot
from m2v_gates.history.trends import RateHistory, add_trends
from m2v_gates.reports import history as report
from m2v_gates.reports.page import history as page
from m2v_gates.storage import write_text

_NOT_RECORDED: Final = ("family", "tier", "simd", "translator", "junit")
"""The flags of `rate` that ask for something which baselines do not hold."""
_WRITERS: Final = {"json": report.to_json, "markdown": report.to_markdown, "html": page.render}


def run(args: argparse.Namespace) -> int:
    if given := [name for name in _NOT_RECORDED if getattr(args, name)]:
        raise GateError(f"--history only reads the stored baselines, so it takes no --{given[0]}")
    check_reports(args, [args.corpus])
    history = RateHistory(str(args.corpus), arguments.selection(args).is_filtered)
    try:
        _read(history, args)
    except GateError as error:
        history.error = str(error)
        _write(history, args)  # No earlier run's file may stand for this one.
        raise
    _write(history, args)
    report.show(history)
    return 0


def _read(history: RateHistory, args: argparse.Namespace) -> None:
    folder = args.baselines or load_manifest(args.corpus).baselines
    repository, selection = Repository.holding(folder), arguments.selection(args)
    recorded = RecordedHistory(repository, args.corpus, args.baselines)
    snapshots = recorded.snapshots(repository.working_tree())
    if args.since:
        snapshots = _since(repository, args.since, snapshots)

    def admits(case_id: str, baseline: Baseline) -> bool:
        return selection.admits(case_id) and bool(selection.full or baseline.spirv)

    if repository.is_shallow:
        history.notes.append(
            "this is a shallow clone, so earlier revisions are missing: `git fetch --unshallow`"
        )
    add_trends(history, snapshots, admits)
    if not history.trends:
        why = "none of their cases is selected" if selection.is_filtered else "none can be read"
        if not history.revisions:
            why = "`m2v-gates refresh` records them"
        raise GateError(
            "\n".join([f"no baselines in the history of {folder}: {why}", *history.notes])
        )


def _since(
    repository: Repository, revision: str, snapshots: Iterable[Snapshot]
) -> Iterator[Snapshot]:
    """The snapshots after a revision, and the one that it had itself."""
    later = repository.commits(f"{repository.commit(revision).id}..HEAD", "--")
    ids = {"", *(commit.id for commit in later)}
    for snapshot in snapshots:
        yield snapshot
        if snapshot.commit.id not in ids:
            return


def _write(history: RateHistory, args: argparse.Namespace) -> None:
    steps.add_to_step_summary(lambda: report.to_markdown(history), history.notes)
    for name, render in _WRITERS.items():
        if path := getattr(args, name):
            write_text(path, render(history))
