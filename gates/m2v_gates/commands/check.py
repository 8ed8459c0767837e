"""`m2v-gates check`: the gates against the baselines."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from m2v_gates import git
from m2v_gates.baselines.store import Baselines, load_baselines, require_baselines
from m2v_gates.commands import arguments, diff, steps
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError
from m2v_gates.reports import terminal
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, GATES
from m2v_gates.suites.gate import Finding
from m2v_gates.suites.judging import judge, require_comparable
from m2v_gates.suites.measuring import collect, measure
from m2v_gates.suites.run import GateRun
from m2v_gates.suites.standing import lowering_findings, narrowing_findings, orphan_findings
from m2v_gates.workers.pool import OTHER_SEED


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=False)
    names = list(GATES)
    add = parser.add_argument
    add("--gate", action="append", default=[], choices=names, help="only this gate; repeatable")
    add("--skip", action="append", default=[], choices=names, help="not this gate; repeatable")
    add("--shard", type=arguments.shard, metavar="I/N", help="part I of N, for `merge`")
    add("--against", metavar="REV", help="also fail if the floor is lower than at this revision")
    arguments.add_device(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    this = steps.begin(args)
    with steps.reporting(this, args):
        this.choose_gates(args.gate, args.skip)
        with steps.open_session(this, args) as session:
            session.pool.start(OTHER_SEED)
            cases, baselines = prepare(this, args.against)
            session.identify(driver=EXECUTION.name in this.gates)
            this.tools = session.tools
            require_comparable(this, baselines)
            measure(session, this, cases)
            collect(session, this)
        judge(this, baselines)
        if any(finding.gate == BYTE_BASELINE.name for finding in this.findings):
            this.notes.append("`m2v-gates diff` shows the changes in groups")
            if args.html:
                diff.describe(this, args, list(diff.byte_changes(this, baselines)), cases)
        show(this)
    return this.exit_code


def prepare(this: GateRun, against: str | None = None) -> tuple[Sequence[Case], Baselines]:
    """The cases to measure and their baselines. Notes the findings that need no measurement."""
    corpus, cases = steps.find_cases(this)
    folder = Path(this.baselines)
    baselines = require_baselines(folder)
    this.baselines_digest = baselines.digest
    this.standing += (f for f in orphan_findings(this, corpus, baselines) if f.gate in this.gates)
    if against:
        with tempfile.TemporaryDirectory() as scratch:
            this.standing += _given_up(this, against, baselines, Path(scratch))
    return cases, baselines


def _given_up(
    this: GateRun, revision: str, baselines: Baselines, scratch: Path
) -> Iterator[Finding]:
    """What the baselines and the manifest asked for at a revision, and no longer do."""
    git.export(revision, Path(this.baselines), scratch / "baselines")
    earlier = load_baselines(scratch / "baselines")
    if not earlier.digest:
        raise GateError(f"{revision} has no baselines in {this.baselines} to compare with")
    yield from lowering_findings(this, revision, earlier, baselines)
    manifest = Path(this.corpus)
    if manifest.suffix.lower() == ".toml" and manifest.is_file():
        git.export(revision, manifest.parent, scratch / "corpus", manifest.name)
        if (exported := scratch / "corpus" / manifest.name).exists():
            before, now = load_manifest(exported), load_manifest(manifest)
            yield from narrowing_findings(this, revision, before, now)


def show(this: GateRun) -> None:
    terminal.show_findings(this)
    terminal.show_rates(this)
    terminal.show_executions(this, by_family=False)
    terminal.show_gates(this)
