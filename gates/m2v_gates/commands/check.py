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
from m2v_gates.suites.findings import Finding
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
    gate_run = steps.begin(args)
    with steps.reporting(gate_run, args):
        gate_run.choose_gates(args.gate, args.skip)
        with steps.open_session(gate_run, args) as session:
            session.pool.start(OTHER_SEED)
            with session.identifying(driver=EXECUTION.name in gate_run.gates):
                cases, baselines = prepare(gate_run, args.against)
            gate_run.tools = session.tools
            require_comparable(gate_run, baselines)
            measure(session, gate_run, cases)
            collect(session, gate_run)
        judge(gate_run, baselines)
        if any(finding.gate == BYTE_BASELINE.name for finding in gate_run.findings):
            gate_run.notes.append("`m2v-gates diff` shows the changes in groups")
            if args.html:
                diff.describe(gate_run, args, list(diff.byte_changes(gate_run, baselines)), cases)
        show(gate_run)
    return gate_run.exit_code


def prepare(gate_run: GateRun, against: str | None = None) -> tuple[Sequence[Case], Baselines]:
    """Load the cases to measure and their baselines, and note the findings that need no
    measurement.
    """
    corpus, cases = steps.find_cases(gate_run)
    folder = Path(gate_run.baselines)
    baselines = require_baselines(folder)
    gate_run.baselines_digest = baselines.digest
    gate_run.standing += (
        f for f in orphan_findings(gate_run, corpus, baselines) if f.gate in gate_run.gates
    )
    if against:
        with tempfile.TemporaryDirectory() as scratch:
            gate_run.standing += _lowered_since(gate_run, against, baselines, Path(scratch))
    return cases, baselines


def _lowered_since(
    gate_run: GateRun, revision: str, baselines: Baselines, scratch: Path
) -> Iterator[Finding]:
    """Find what the baselines and the manifest asked for at a revision, and no longer do."""
    git.export(revision, Path(gate_run.baselines), scratch / "baselines")
    earlier = load_baselines(scratch / "baselines")
    if not earlier.digest:
        raise GateError(f"{revision} has no baselines in {gate_run.baselines} to compare with")
    yield from lowering_findings(gate_run, revision, earlier, baselines)
    manifest = Path(gate_run.corpus)
    if manifest.suffix.lower() == ".toml" and manifest.is_file():
        git.export(revision, manifest.parent, scratch / "corpus", manifest.name)
        if (exported := scratch / "corpus" / manifest.name).exists():
            before, now = load_manifest(exported), load_manifest(manifest)
            yield from narrowing_findings(gate_run, revision, before, now)


def show(gate_run: GateRun) -> None:
    terminal.show_findings(gate_run)
    terminal.show_rates(gate_run)
    terminal.show_executions(gate_run, by_family=False)
    terminal.show_gates(gate_run)
