"""`m2v-gates refresh`: rewrite the baselines."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Final

from m2v_gates.baselines.changes import Change
from m2v_gates.baselines.store import load_baselines, save_baselines
from m2v_gates.commands import arguments, diff, steps
from m2v_gates.errors import GateError
from m2v_gates.reports import terminal
from m2v_gates.reports.review import review
from m2v_gates.suites import EXECUTION, RETRY_TIER
from m2v_gates.suites.judging import require_comparable
from m2v_gates.suites.measuring import collect, measure
from m2v_gates.suites.refreshing import Permissions, apply_changes, plan_refresh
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
    arguments.add_device(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    this = steps.begin(args)
    with steps.reporting(this, args):
        this.choose_gates((), args.skip)
        with steps.open_session(this, args) as session:
            corpus, cases = steps.find_cases(this)
            folder = Path(this.baselines)
            _require_own_folder(folder, args.corpus)
            old = load_baselines(folder)
            session.identify(driver=EXECUTION.name in this.gates)
            this.tools = session.tools
            if not this.has_every_case:
                require_comparable(this, old)
            measure(session, this, cases)
            collect(session, this)
        allowed = Permissions(args.lower_floor or "", args.prune)
        changes = plan_refresh(this, corpus, old, allowed)
        is_refused = bool(this.findings) and not args.keep_going
        terminal.show_findings(this)
        if args.review and not is_refused:
            accepted = set(review(diff.describe(this, args, changes, corpus)))
            if rejected := len(changes) - len(accepted):
                this.notes.append(f"{rejected} rejected cases keep their old baselines")
            changes = [change for change in changes if change.case in accepted]
        elif args.html:
            diff.describe(this, args, changes, corpus)
        _show_changes(this, changes)
        if args.dry_run or is_refused:
            why = "a dry run" if args.dry_run else "--keep-going would record the sound cases"
            terminal.say(f"{folder} is left as it was ({why})")
        else:
            save_baselines(folder, apply_changes(this, old, changes, allowed), old.digest)
            terminal.say(f"{folder} is written" if changes else f"no case in {folder} changed")
    return this.exit_code


def _reason(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("give the reason, which is recorded")
    return text


def _require_own_folder(folder: Path, corpus: Path) -> None:
    if any(path.resolve().is_relative_to(folder.resolve()) for path in (Path.cwd(), corpus)):
        raise GateError(
            f"{folder} holds the corpus or the working folder; baselines need a folder of their own"
        )


def _show_changes(this: GateRun, changes: Sequence[Change]) -> None:
    """Every loss, and the first few of the rest."""
    shown: Counter[str] = Counter()
    for change in changes:
        this.changes.append({"case": change.case, "kind": change.kind, "loss": change.loss})
        shown[change.kind] += 1
        if change.loss:
            terminal.say(f"{change.kind:8}{change.case}: {change.loss}", "yellow")
        elif shown[change.kind] <= _SHOWN_CHANGES:
            terminal.say(f"{change.kind:8}{change.case}: {change.describe()}")
    if max(shown.values(), default=0) > _SHOWN_CHANGES:
        terminal.say("... (--json lists every change)")
    terminal.say(", ".join(f"{shown[kind]} {kind}" for kind in ("added", "changed", "removed")))
