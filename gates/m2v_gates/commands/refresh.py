"""`m2v-gates refresh`: rewrite the baselines."""

from __future__ import annotations

import argparse
import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from m2v_gates.baselines.changes import Change, ChangeKind
from m2v_gates.baselines.moves import without_overwrites
from m2v_gates.baselines.settling import settle
from m2v_gates.baselines.store import Baselines, load_baselines, save_baselines
from m2v_gates.commands import arguments, diff, steps
from m2v_gates.errors import GateError
from m2v_gates.reports import terminal
from m2v_gates.reports.review import review
from m2v_gates.suites import EXECUTION, RETRY_TIER
from m2v_gates.suites.judging import require_comparable
from m2v_gates.suites.measuring import collect, measure
from m2v_gates.suites.refreshing import (
    Permissions,
    apply_changes,
    plan_refresh,
    with_standing_excuses,
)
from m2v_gates.suites.run import GateRun

_SHOWN_CHANGES: Final = 30


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=False)
    add = parser.add_argument
    add("--dry-run", action="store_true", help="show the changes and write nothing")
    add("--review", action="store_true", help="accept or reject each group or case of changes")
    diff.add_old_translator(parser)
    add("--prune", action="store_true", help="drop the baselines of cases that are gone")
    add("--lower-floor", type=_reason, metavar="REASON", help="accept losses")
    add("--keep-going", action="store_true", help="record the sound cases though others are not")
    add(
        "--skip",
        action="append",
        default=[],
        choices=[RETRY_TIER.name, EXECUTION.name],
        help="keep what is recorded for this gate; repeatable",
    )
    arguments.add_devices(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    gate_run = steps.begin(args)
    with steps.reporting(gate_run, args):
        gate_run.choose_gates((), args.skip)
        with steps.open_session(gate_run, args) as session:
            with session.identifying(driver=EXECUTION.name in gate_run.gates):
                corpus = steps.load_corpus(gate_run)
                folder = Path(gate_run.baselines)
                _require_own_folder(folder, args.corpus)
                merged = load_baselines(folder, merge=True)
                old = with_standing_excuses(settle(merged, corpus), corpus)
                cases = steps.choose_cases(gate_run, corpus, merged.cases)
            gate_run.tools = session.tools
            if not gate_run.has_every_case or gate_run.selection.profile is not None:
                require_comparable(gate_run, old)
            measure(session, gate_run, cases, old.cases)
            collect(session, gate_run)
        allowed = Permissions(args.lower_floor or "", args.prune)
        changes = plan_refresh(gate_run, corpus, old, allowed)
        is_refused = bool(gate_run.findings or gate_run.out_of_time) and not args.keep_going
        terminal.show_findings(gate_run)
        if args.review and not is_refused:
            accepted = set(review(diff.describe(gate_run, args, changes, corpus)))
            if rejected := len(changes) - len(accepted):
                gate_run.notes.append(f"{rejected} rejected cases keep their old baselines")
            changes = [change for change in changes if change.case in accepted]
        elif args.html:
            diff.describe(gate_run, args, changes, corpus)
        possible = without_overwrites(changes, old.cases)
        if waiting := len(changes) - len(possible):
            gate_run.notes.append(f"{waiting} cases wait for an id whose baseline has not moved")
        changes = possible
        _show_changes(gate_run, changes)
        if args.dry_run or is_refused:
            why = "a dry run" if args.dry_run else "--keep-going would record the sound cases"
            conflict = ", with its merge conflict" if old.conflicts.causes else ""
            terminal.say(f"{folder} is left as it was{conflict} ({why})")
        else:
            new = apply_changes(gate_run, corpus, old, changes, allowed)
            save_baselines(folder, new, old.digest)
            if old.version != new.version:
                gate_run.notes.append(f"the baselines are now in format version {new.version}")
            if old.conflicts.causes:
                _show_settled(gate_run, folder, old)
            else:
                terminal.say(f"{folder} is written" if changes else f"no case in {folder} changed")
    return gate_run.exit_code


def _reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("give the reason, which is recorded")
    return text


def _require_own_folder(folder: Path, corpus: Path) -> None:
    if any(path.resolve().is_relative_to(folder.resolve()) for path in (Path.cwd(), corpus)):
        raise GateError(
            f"{folder} holds the corpus or the working folder; baselines need a folder of their own"
        )


def _show_settled(gate_run: GateRun, folder: Path, old: Baselines) -> None:
    files = terminal.counted(len(old.conflicts.causes), "file")
    terminal.say(
        f"the merge conflict in {files} is settled, with the floor of both sides: "
        f"`git add {shlex.quote(str(folder))}` marks it resolved"
    )
    unsettled = old.cases.keys() & old.conflicts.rival_bytes
    if left := sorted(unsettled - {each.id for each in gate_run.records}):
        gate_run.notes.append(
            f"these were not selected, and keep the bytes of one side: {terminal.some_of(left)}"
        )


def _show_changes(gate_run: GateRun, changes: Sequence[Change]) -> None:
    """Note the changes in the run, and print every loss and the first few of the rest."""
    shown: Counter[ChangeKind] = Counter()
    for change in changes:
        gate_run.changes.append(change.summary())
        shown[change.kind] += 1
        if change.loss:
            origin = f"from {change.moved_from}; " if change.moved_from else ""
            terminal.say(f"{change.kind:8}{change.case}: {origin}{change.loss}", "yellow")
        elif shown[change.kind] <= _SHOWN_CHANGES:
            terminal.say(f"{change.kind:8}{change.case}: {change.describe()}")
    if max(shown.values(), default=0) > _SHOWN_CHANGES:
        terminal.say("... (--json lists every change)")
    kinds = (kind for kind in ChangeKind if shown[kind] or kind is not ChangeKind.Moved)
    terminal.say(", ".join(f"{shown[kind]} {kind}" for kind in kinds))
