"""`m2v-gates diff`: how translations differ from their baselines, or these from a revision's."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from m2v_gates.baselines.changes import Change, orphans
from m2v_gates.baselines.committed import baselines_at, moves_since
from m2v_gates.baselines.ledger import Baseline
from m2v_gates.baselines.moves import changes_between, with_moves
from m2v_gates.baselines.store import Baselines, require_baselines
from m2v_gates.commands import arguments, steps
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.corpus.profiles import without_profile
from m2v_gates.diffs.describing import describe_changes
from m2v_gates.diffs.earlier import BaselineModules
from m2v_gates.diffs.edits import EditClass
from m2v_gates.diffs.groups import DiffGroup, group_cases
from m2v_gates.diffs.other_llvm import find_llvmlite, workers_using
from m2v_gates.errors import GateError
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.reports import rates, summaries, terminal
from m2v_gates.reports.review import show_group
from m2v_gates.suites import BYTE_BASELINE
from m2v_gates.suites.findings import EditClasses, Finding
from m2v_gates.suites.gate import Drivers
from m2v_gates.suites.lateness import late_in_case, report_late_work, without_late_translations
from m2v_gates.suites.measuring import collect
from m2v_gates.suites.run import GateRun


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=False)
    add = parser.add_argument
    add("--all", action="store_true", help="every line of every case")
    add("--against", metavar="REV", help="compare the baselines with those of this revision")
    add("--llvmlite", type=Path, metavar="DIR", help="translate with this environment's LLVM")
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
    parser.add_argument(
        "--old-llvmlite",
        type=Path,
        metavar="DIR",
        help="an environment with the LLVM that wrote those hashes",
    )


def run(args: argparse.Namespace) -> int:
    gate_run = steps.begin(args)
    with steps.reporting(gate_run, args):
        groups = (_since_revision if args.against else _since_baselines)(gate_run, args)
        for index, group in enumerate(groups):
            show_group(groups, index, everything=args.all)
            kind = EditClasses(tuple(group.classes))
            for case_id in group.edits:
                command = gate_run.replay("diff", "--case", case_id, "--all", *_own_flags(args))
                gate_run.findings.append(Finding(BYTE_BASELINE.name, case_id, kind, "", command))
        for record in gate_run.records:
            gate_run.out_of_time += late_in_case(
                gate_run, BYTE_BASELINE.name, record, Drivers("", "")
            )
        report_late_work(gate_run)
        differing = {finding.case for finding in gate_run.findings}
        records = [record for record in gate_run.records if record.id in differing]
        failures = summaries.failure_groups(records) + rates.constant_groups(records)
        terminal.show_groups("Why some of these have no module", failures)
        # Cases that are gone differ too, though none was translated.
        total = len(differing.union(r.id for r in gate_run.records))
        summary = f"{len(differing)} of {max(total, gate_run.planned)} cases differ, in "
        terminal.say(
            summary + terminal.counted(len(groups), "group") if groups else "no differences"
        )
    return gate_run.exit_code


def _since_baselines(gate_run: GateRun, args: argparse.Namespace) -> list[DiffGroup]:
    """Translate the corpus, and compare it with the baselines."""
    args.cold |= bool(args.llvmlite)  # The cache does not tell two llvmlites with one LLVM apart.
    with workers_using(_llvmlite(args, "llvmlite")), steps.open_session(gate_run, args) as session:
        with session.identifying(driver=False):
            corpus = steps.load_corpus(gate_run)
            baselines = require_baselines(Path(gate_run.baselines))
            cases = steps.choose_cases(gate_run, corpus, baselines.cases)
        gate_run.tools = session.tools
        session.translate(cases, fresh=False)
        collect(session, gate_run)
    changes = list(byte_changes(gate_run, baselines))
    for case_id, kept in orphans(corpus, gate_run.selection, baselines).items():
        changes.append(Change(case_id, baselines.cases[case_id], kept))
    groups = describe(gate_run, args, with_moves(changes, baselines, corpus), corpus)
    recorded, now = baselines.tools.get("llvm"), gate_run.tools["llvm"]
    if recorded != now and not gate_run.translator:
        gate_run.notes.append(f"this previews LLVM {now}; the baselines were made with {recorded}")
        gate_run.notes += _not_compared(groups)
    else:
        gate_run.error = "".join(_not_compared(groups))
    return groups


def _since_revision(gate_run: GateRun, args: argparse.Namespace) -> list[DiffGroup]:
    """Compare the baselines with those of a revision. Only changed hashes need a translation."""
    gate_run.flags = arguments.replay_flags(args)
    gate_run.baselines = gate_run.baselines or str(load_manifest(args.corpus).baselines)
    folder = Path(gate_run.baselines)
    new = require_baselines(folder)
    old = baselines_at(args.against, folder)
    load_corpus = cache(lambda: steps.load_corpus(gate_run))
    # Only the corpus can show that an entry point was renamed.
    may_have_moves = old.cases.keys() - new.cases.keys() and new.cases.keys() - old.cases.keys()
    corpus = load_corpus() if may_have_moves else ()
    moves = moves_since(args.against, folder, old.cases, new.cases, corpus)
    changes = changes_between(old, new, moves)
    chosen = _chosen(gate_run, old.cases.keys() | new.cases.keys(), load_corpus)
    gate_run.plan(chosen - {c.moved_from for c in changes if c.moved_from not in new.cases})
    changes = [change for change in changes if chosen & {change.case, change.moved_from}]
    groups = _groups(gate_run, args, changes, load_corpus)
    gate_run.notes += [*_revision_notes(args.against, old, new), *_not_compared(groups)]
    return groups


def _chosen(
    gate_run: GateRun, ids: set[str], load_corpus: Callable[[], Sequence[Case]]
) -> set[str]:
    """Those of these ids that the run's filters let through."""
    selection = replace(gate_run.selection, full=True)
    if selection.families:
        ids = ids & {case.id for case in selection.choose(load_corpus())}
    chosen = set(filter(selection.admits, ids))
    if unknown := set(selection.cases) - chosen - set(map(without_profile, chosen)):
        raise GateError(f"the selection has no case {min(unknown)}")
    if selection.is_filtered and not chosen:
        raise GateError("empty selection: no recorded case matches")
    return chosen


def _revision_notes(revision: str, old: Baselines, new: Baselines) -> Iterator[str]:
    """Yield what has changed in the baselines besides their cases."""
    if not old.digest:
        yield f"{revision} has no baselines, so every case is added"
    for tool, was in old.tools.items():
        if (now := new.tools.get(tool, was)) != was:
            yield f"the baselines' {tool} was {was}, and is {now}"
    for entry in new.lowerings:
        if entry not in old.lowerings:
            cases = terminal.counted(len(entry["cases"]), "case")
            yield f"the floor of {cases} was lowered: {entry['reason']}"


def _not_compared(groups: Sequence[DiffGroup]) -> list[str]:
    """A line on the modules that could not be had, if there are any."""
    count = sum(len(group.edits) for group in groups if EditClass.Unknown in group.classes)
    return [f"{count} changed modules could not be compared"] if count else []


def _own_flags(args: argparse.Namespace) -> Iterator[str]:
    """The arguments that only `diff` has, for a command that shows one case."""
    yield from ["--full"] * args.full
    for name in ("against", "llvmlite", "old_llvmlite", "old_translator"):
        if value := getattr(args, name):
            yield f"--{name.replace('_', '-')}={value}"


def _llvmlite(args: argparse.Namespace, name: str) -> Path | None:
    if not (environment := getattr(args, name, None)):
        return None
    if args.tx or args.translator:
        raise GateError(f"--{name.replace('_', '-')} reaches neither --tx nor --translator")
    return find_llvmlite(environment)


def describe(
    gate_run: GateRun, args: argparse.Namespace, changes: Sequence[Change], corpus: Sequence[Case]
) -> list[DiffGroup]:
    """Group these changes by their rules, and note the groups in the run for its reports."""
    return _groups(gate_run, args, changes, lambda: corpus)


def _groups(
    gate_run: GateRun,
    args: argparse.Namespace,
    changes: Sequence[Change],
    load_corpus: Callable[[], Sequence[Case]],
) -> list[DiffGroup]:
    after = BaselineModules(
        Path(gate_run.baselines),
        Path(gate_run.corpus),
        arguments.setup(args),
        terminal.progress,
        remedy="run this with the translator and the LLVM of the new baselines",
        llvmlite=_llvmlite(args, "llvmlite"),
    )
    command = getattr(args, "old_translator", None)
    before = replace(
        after,
        remedy="pass --old-translator, or --old-llvmlite if LLVM has changed",
        revision=(gate_run.command == "diff" and args.against) or after.revision,
        command=OutsideTranslator.parse(command) if command else None,
        llvmlite=_llvmlite(args, "old_llvmlite"),
    )
    groups = group_cases(describe_changes(changes, load_corpus, before, after))
    gate_run.diffs = [group.summary() for group in groups]
    return groups


def byte_changes(gate_run: GateRun, baselines: Baselines) -> Iterator[Change]:
    """The measured cases whose input, outcome, bytes or reflection is not the recorded one."""
    for record in map(without_late_translations, gate_run.records):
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
