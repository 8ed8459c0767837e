"""`m2v-gates diff`: how the translations differ from their baselines."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from m2v_gates.baselines.changes import Change, orphans
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.store import Baselines, require_baselines
from m2v_gates.commands import arguments, steps
from m2v_gates.corpus.cases import Case
from m2v_gates.diffs.earlier import BaselineModules
from m2v_gates.diffs.edits import EditClass
from m2v_gates.diffs.groups import DiffGroup, group_changes
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.reports import terminal
from m2v_gates.reports.review import show_group
from m2v_gates.suites import BYTE_BASELINE
from m2v_gates.suites.findings import EditClasses, Finding
from m2v_gates.suites.judging import require_comparable
from m2v_gates.suites.measuring import collect
from m2v_gates.suites.run import GateRun


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=False)
    parser.add_argument("--all", action="store_true", help="every line of every case")
    add_old_translator(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def add_old_translator(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--old-translator",
        metavar="COMMAND",
        help="what wrote the hashes in the baselines, where git cannot supply it; "
        "with the placeholders of --translator",
    )


def run(args: argparse.Namespace) -> int:
    gate_run = steps.begin(args)
    with steps.reporting(gate_run, args):
        with steps.open_session(gate_run, args) as session:
            with session.identifying(driver=False):
                corpus, cases = steps.find_cases(gate_run)
                baselines = require_baselines(Path(gate_run.baselines))
            gate_run.tools = session.tools
            require_comparable(gate_run, baselines)
            session.translate(cases, fresh=False)
            collect(session, gate_run)
        changes = list(byte_changes(gate_run, baselines))
        for case_id, kept in orphans(corpus, gate_run.selection, baselines).items():
            changes.append(Change(case_id, baselines.cases[case_id], kept))
        groups = describe(gate_run, args, changes, corpus)
        for index, group in enumerate(groups):
            show_group(groups, index, everything=args.all)
            for case_id in group.edits:
                command = gate_run.replay("diff", "--case", case_id, "--all")
                kind = EditClasses(tuple(group.classes))
                gate_run.findings.append(Finding(BYTE_BASELINE.name, case_id, kind, "", command))
        if unknown := sum(
            len(group.edits) for group in groups if EditClass.Unknown in group.classes
        ):
            gate_run.error = f"{unknown} changed modules could not be compared"
        summary = f"{len(gate_run.findings)} of {len(cases)} cases differ, in {len(groups)} group"
        summary += "s" * (len(groups) != 1)
        terminal.say(summary if groups else "no differences")
    return gate_run.exit_code


def describe(
    gate_run: GateRun, args: argparse.Namespace, changes: Sequence[Change], corpus: Sequence[Case]
) -> list[DiffGroup]:
    """Group these changes by their edits, and note the groups in the run for its reports."""
    given = getattr(args, "old_translator", None)
    command = OutsideTranslator.parse(given) if given else None
    recorded = BaselineModules(
        Path(gate_run.baselines), command, arguments.setup(args), terminal.progress
    )
    groups = group_changes(changes, corpus, recorded)
    gate_run.diffs = [group.summary() for group in groups]
    return groups


def byte_changes(gate_run: GateRun, baselines: Baselines) -> Iterator[Change]:
    """The measured cases whose input, outcome, bytes or reflection is not the recorded one."""
    for record in gate_run.records:
        old = baselines.cases.get(record.id)
        if record.result is None or not (old or record.sampled):
            continue
        new = replace(old or Baseline(), input=record.input, outcome=record.result.outcome)
        if record.sampled:
            new = replace(new, spirv=record.result.fingerprint, reflection=record.result.reflection)
        if new != old:
            texts = record.result.disassembly, record.result.reflection_json
            yield Change(
                record.id, old, replace(new, disassembly=texts[0], reflection_json=texts[1])
            )
