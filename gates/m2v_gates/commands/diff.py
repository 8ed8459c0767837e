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
from m2v_gates.diffs.groups import UNKNOWN, DiffGroup, group_changes
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.reports import terminal
from m2v_gates.reports.review import show_group
from m2v_gates.suites import BYTE_BASELINE
from m2v_gates.suites.gate import Finding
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
    this = steps.begin(args)
    with steps.reporting(this, args):
        with steps.open_session(this, args) as session:
            corpus, cases = steps.find_cases(this)
            baselines = require_baselines(Path(this.baselines))
            session.identify(driver=False)
            this.tools = session.tools
            require_comparable(this, baselines)
            session.translate(cases, fresh=False)
            collect(session, this)
        changes = list(byte_changes(this, baselines))
        for case_id, kept in orphans(corpus, this.selection, baselines).items():
            changes.append(Change(case_id, baselines.cases[case_id], kept))
        groups = describe(this, args, changes, corpus)
        for index, group in enumerate(groups):
            show_group(groups, index, everything=args.all)
            for case_id in group.edits:
                command = this.replay("diff", "--case", case_id, "--all")
                kind = ", ".join(group.classes)
                this.findings.append(Finding(BYTE_BASELINE.name, case_id, kind, "", command))
        if unknown := sum(len(group.edits) for group in groups if UNKNOWN in group.classes):
            this.error = f"{unknown} changed modules could not be compared"
        summary = f"{len(this.findings)} of {len(cases)} cases differ, in {len(groups)} group"
        summary += "s" * (len(groups) != 1)
        terminal.say(summary if groups else "no differences")
    return this.exit_code


def describe(
    this: GateRun, args: argparse.Namespace, changes: Sequence[Change], corpus: Sequence[Case]
) -> list[DiffGroup]:
    """The groups of these changes. They are noted in the run, for its reports."""
    given = getattr(args, "old_translator", None)
    command = OutsideTranslator.parse(given) if given else None
    past = BaselineModules(Path(this.baselines), command, arguments.setup(args), terminal.progress)
    groups = group_changes(changes, corpus, past)
    this.diffs = [group.to_json() for group in groups]
    return groups


def byte_changes(this: GateRun, baselines: Baselines) -> Iterator[Change]:
    """The measured cases whose input, outcome, bytes or reflection is not the recorded one."""
    for record in this.records:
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
