"""`m2v-gates bisect CASE`: the commit that broke a case."""

from __future__ import annotations

import argparse
import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from m2v_gates.bisection.cases import CaseVersions
from m2v_gates.bisection.inquiry import Bisection, Inquiry
from m2v_gates.bisection.judges import Bench
from m2v_gates.bisection.records import records_of
from m2v_gates.bisection.symptoms import SymptomKind
from m2v_gates.bisection.translators import TranslatorVersions
from m2v_gates.commands import arguments, one_case
from m2v_gates.commands.outputs import check_report
from m2v_gates.corpus.cases import Case, load_cases
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError
from m2v_gates.executions import STRICT
from m2v_gates.history.repository import Repository
from m2v_gates.history.snapshots import RecordedHistory, Snapshot
from m2v_gates.measure.session import Session
from m2v_gates.reports import bisection as report
from m2v_gates.storage import write_text
from metal2vulkan import Entry


def configure(parser: argparse.ArgumentParser) -> None:
    one_case.add_case(parser)
    add = parser.add_argument
    add("--good", metavar="REV", help="default: the last commit that recorded the case as sound")
    add("--bad", metavar="REV", help="default: the working tree")
    add(
        "--symptom",
        choices=[kind.value for kind in SymptomKind],
        help="what to look for (default: the gravest that the case has)",
    )
    add("--repository", type=Path, metavar="DIR", help="default: the one that holds the corpus")
    add("--baselines", type=Path, metavar="DIR", help="default: those that the manifest names")
    add("--json", type=Path, metavar="F", help="also write the result and each step to F")
    arguments.add_device(parser)
    add_to_workers = arguments.add_local_workers(parser)
    add_to_workers("--translator", default="", metavar="COMMAND", help="as for `check`")


def run(args: argparse.Namespace) -> int:
    if args.json:
        check_report("--json", args.json, report.OPENING)
    result = Bisection(args.case)
    try:
        _bisect(result, args)
    except GateError as error:
        result.error = str(error)
    if args.json:
        write_text(args.json, report.to_json(result))
    if result.steps:
        report.show(result)
    if result.error:
        raise GateError(result.error)
    return 0


def _bisect(result: Bisection, args: argparse.Namespace) -> None:
    today: Case | GateError
    args.case = _id_in_corpus(Path(args.case), args.corpus) or args.case
    try:
        today = one_case.find_case(args)  # It settles `args.corpus` too.
    except GateError as error:
        today = error
    repository = _repository(args)
    bad = repository.commit(args.bad) if args.bad else repository.working_tree()
    good = repository.commit(args.good) if args.good else None
    recorded = RecordedHistory(repository, args.corpus, args.baselines)
    result.case = _case_id(args.case, today, recorded.snapshots(bad))
    cases = CaseVersions(repository, args.corpus, result.case, bad)
    kinds = [SymptomKind(args.symptom)] if args.symptom else list(SymptomKind)
    setup = arguments.setup(args)
    with ExitStack() as stack, Session(setup) as session:
        session.identify(driver=False)
        has_driver = SymptomKind.Execution in kinds and _has_driver(session, args, result)
        translators = TranslatorVersions(repository, setup.outside, setup.timeout, stack)
        if not translators.are_in_git:
            result.notes.append("git does not hold the translator, so all commits had today's")

        def override(case: Case) -> Case:
            return arguments.overridden([case], args)[0]

        bench = Bench(cases, translators, override, session.pool, setup.judge)
        with suppress(GateError):  # That is then its symptom.
            bench.case(bad)
        # Baselines say nothing of a case under other options than its own.
        snapshots = () if args.tier or args.simd or args.profile else recorded.snapshots(bad)
        records = records_of(result.case, snapshots, partial(_todays_cases, args.corpus))
        inquiry = Inquiry(repository, bench, records, kinds, has_driver, result, report.show_step)
        inquiry.run(good, bad)
    for path in sorted(cases.untracked):
        result.notes.append(f"git does not hold {path}, so all commits had today's")


def _id_in_corpus(file: Path, corpus: Path) -> str | None:
    """The id of a file's only case, if the corpus holds it. Alone, a file has no baselines."""
    if not os.path.isfile(file):
        return None
    entries = ((case.id, case.entry) for case in _todays_cases(corpus))
    ids = [i for i, e in entries if isinstance(e, Entry) and e.path and file.samefile(e.path)]
    return ids[0] if len(ids) == 1 else None


def _repository(args: argparse.Namespace) -> Repository:
    """The one that was asked for, else that of the corpus, else that of the working folder."""
    if args.repository:
        if not args.repository.is_dir():
            raise GateError(f"--repository {args.repository} is not a folder")
        return Repository.holding(args.repository)
    try:
        return Repository.holding(args.corpus)
    except GateError:
        return Repository.holding(Path.cwd())


def _case_id(wanted: str, today: Case | GateError, snapshots: Iterable[Snapshot]) -> str:
    """The id of the case that CASE names. One that has left the corpus is in the baselines."""

    def is_named(case_id: str) -> bool:
        return wanted in (case_id, case_id.partition("/")[2], case_id.rpartition(":")[2])

    if isinstance(today, Case) and (is_named(today.id) or Path(wanted).is_file()):
        return today.id
    for snapshot in snapshots:
        named = list(filter(is_named, snapshot.baselines.cases))
        if len(named) == 1:
            return named[0]
        if named or isinstance(today, Case):
            break
    if isinstance(today, GateError):
        raise today
    return today.id


def _has_driver(session: Session, args: argparse.Namespace, result: Bisection) -> bool:
    if args.device == STRICT:
        return False
    try:
        session.identify(driver=True)
    except GateError as error:
        if args.device:
            raise
        result.notes.append(f"only the strict executor ran: {error}")
        return False
    return True


def _todays_cases(corpus: Path) -> list[Case]:
    try:
        return load_cases(load_manifest(corpus))
    except GateError:  # That is a symptom, for the search to explain.
        return []
