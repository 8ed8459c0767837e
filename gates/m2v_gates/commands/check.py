"""`m2v-gates check`: the gates against the baselines."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path

from m2v_gates import git
from m2v_gates.baselines.store import Baselines, load_baselines, require_baselines
from m2v_gates.commands import arguments, diff, steps
from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError
from m2v_gates.reports import terminal
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, GATES
from m2v_gates.suites.measuring import collect, measure
from m2v_gates.suites.run import Run, judge, lowering_findings, orphan_findings, require_comparable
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


def prepare(this: Run, against: str | None = None) -> tuple[Sequence[Case], Baselines]:
    """The cases to measure and their baselines. Notes the findings that need no measurement."""
    corpus, cases = steps.find_cases(this)
    folder = Path(this.baselines)
    baselines = require_baselines(folder)
    this.baselines_digest = baselines.digest
    this.standing += (f for f in orphan_findings(this, corpus, baselines) if f.gate in this.gates)
    if against:
        with tempfile.TemporaryDirectory() as scratch:
            exported = Path(scratch, "baselines")
            git.export(against, folder, exported)
            earlier = load_baselines(exported)
        if not earlier.digest:
            raise GateError(f"{against} has no baselines in {folder} to compare with")
        this.standing += lowering_findings(this, against, earlier, baselines)
    return cases, baselines


def show(this: Run) -> None:
    terminal.show_findings(this)
    terminal.show_rates(this)
    terminal.show_executions(this, by_family=False)
    terminal.show_gates(this)
