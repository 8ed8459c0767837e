"""`m2v-gates check`: the gates against the baselines."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from m2v_gates.baselines.store import Baselines
from m2v_gates.commands import arguments, diff, steps
from m2v_gates.commands.against import load_earlier
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.diffs.describing import describe_readable
from m2v_gates.diffs.groups import group_cases
from m2v_gates.errors import GateError
from m2v_gates.reports import terminal
from m2v_gates.suites import BYTE_BASELINE, EXECUTION, GATES
from m2v_gates.suites.judging import judge, require_comparable
from m2v_gates.suites.measuring import collect, measure
from m2v_gates.suites.run import GateRun
from m2v_gates.suites.standing import EarlierFloor, lowering_findings, narrowing_findings
from m2v_gates.workers.pool import OTHER_SEED


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=False)
    names = list(GATES)
    add = parser.add_argument
    add("--gate", action="append", default=[], choices=names, help="only this gate; repeatable")
    add("--skip", action="append", default=[], choices=names, help="not this gate; repeatable")
    add("--recorded", action="store_true", help="with --full: only what the baselines record")
    add("--shard", type=arguments.shard, metavar="I/N", help="part I of N, for `merge`")
    add("--against", metavar="REV", help="also fail if the floor is lower than at this revision")
    add_all(parser)
    arguments.add_devices(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def add_all(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="every finding, not one of each group")


def run(args: argparse.Namespace) -> int:
    gate_run = steps.begin(args)
    with steps.reporting(gate_run, args):
        gate_run.choose_gates(args.gate, args.skip)
        with steps.open_session(gate_run, args) as session:
            session.pool.start(OTHER_SEED)
            with session.identifying(driver=EXECUTION.name in gate_run.gates):
                cases, baselines, earlier = prepare(gate_run, args.against)
            gate_run.tools = session.tools
            require_comparable(gate_run, baselines)
            measure(session, gate_run, cases, baselines.cases)
            collect(session, gate_run)
        judge(gate_run, baselines, earlier)
        if any(finding.gate == BYTE_BASELINE.name for finding in gate_run.findings):
            gate_run.notes.append("`m2v-gates diff` shows the changes in groups")
            changes = list(diff.byte_changes(gate_run, baselines))
            if args.html:
                diff.describe(gate_run, args, changes, cases)
            else:
                gate_run.diffs = [
                    each.summary() for each in group_cases(describe_readable(changes))
                ]
        show(gate_run, args.all)
    return gate_run.exit_code


def prepare(
    gate_run: GateRun, against: str | None = None
) -> tuple[Sequence[Case], Baselines, EarlierFloor | None]:
    """Load the cases to measure, their baselines and the floor at `against`, and note the findings
    that need no measurement.
    """
    if gate_run.recorded_only and not gate_run.selection.full:
        raise GateError("--recorded narrows --full: give both")
    corpus, cases = steps.find_cases(gate_run)
    baselines = steps.hold_to_baselines(gate_run, corpus)
    if gate_run.recorded_only:
        cases = _recorded_cases(gate_run, corpus, baselines)
    if not against:
        return cases, baselines, None
    earlier = load_earlier(gate_run, against, corpus, baselines)
    gate_run.standing += lowering_findings(gate_run, earlier, corpus, baselines)
    gate_run.standing += narrowing_findings(gate_run, earlier, load_manifest(Path(gate_run.corpus)))
    return cases, baselines, earlier


def _recorded_cases(gate_run: GateRun, corpus: Sequence[Case], baselines: Baselines) -> list[Case]:
    """Plan the run again, without the cases outside the samples that have no baseline."""
    chosen = gate_run.selection.choose(corpus)
    kept = [case for case in chosen if case.sampled or case.id in baselines.cases]
    if not kept:
        raise GateError("empty selection: the baselines record none of the cases that match")
    gate_run.unrecorded = len(chosen) - len(kept)
    gate_run.plan(case.id for case in kept)
    return gate_run.selection.shard_of(kept)


def show(gate_run: GateRun, everything: bool = False) -> None:
    terminal.show_findings(gate_run, everything)
    terminal.show_rates(gate_run)
    terminal.show_executions(gate_run, by_family=False)
    terminal.show_gates(gate_run)
