"""`m2v-gates explain CASE`: what each tier makes of a case, and the IR after each pass."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final

from m2v_gates.commands import arguments, one_case
from m2v_gates.corpus.cases import Case, chosen_options
from m2v_gates.errors import GateError
from m2v_gates.executions import DEFAULT
from m2v_gates.measure.session import Session
from m2v_gates.measure.tracing import read_passes, trace_case
from m2v_gates.outcomes import Outcome
from m2v_gates.reports.terminal import say
from m2v_gates.storage import require_replaceable, write_text
from m2v_gates.verdicts import Status
from m2v_gates.workers.child import Lost
from metal2vulkan import Entry
from metal2vulkan.files import safe_name
from metal2vulkan.options import Tier

_HEADING: Final = "; m2v-gates explain: after"


def configure(parser: argparse.ArgumentParser) -> None:
    one_case.add_case(parser)
    passes = parser.add_mutually_exclusive_group().add_argument
    passes(
        "--pass",
        dest="passes",
        action="append",
        default=[],
        metavar="NAME",
        help="print only this pass, such as read, ssa or 'emit raw'; repeatable",
    )
    passes("--no-passes", action="store_true", help="print only the outcomes")
    passes("-o", "--output", type=Path, metavar="DIR", help="write each pass to a file instead")
    parser.add_argument("--execute", action="store_true", help="also run it against its AIR")
    arguments.add_device(parser)
    arguments.add_local_workers(parser)
    parser.set_defaults(cold=True)


def run(args: argparse.Namespace) -> int:
    case = one_case.find_case(args).loaded()
    with Session(arguments.setup(args)) as session, tempfile.TemporaryDirectory() as scratch:
        session.identify(driver=args.execute)
        session.translate([case], fresh=True, readable=False)
        tiers: list[str] = []
        if isinstance(case.entry, Entry):
            ((_, reply),) = session.pool.map([(None, partial(trace_case, case, Path(scratch)))])
            tiers = [f"{reply.outcome}: {reply.cause}"] if isinstance(reply, Lost) else reply
        passes = read_passes(Path(scratch))
        if args.execute:
            session.execute([replace(case, executions=(DEFAULT,))])
    record = session.records[case.id]
    assert record.result is not None
    _show_passes(args, passes, record.result.outcome)
    _show_case(case)
    for line in tiers:
        say(line, "" if line.startswith(" ") else "bold")
    if record.result.failed and passes:
        say(f"the last pass that finished: {list(passes)[-1]}")
    outcome = f"outcome: {record.result.outcome}: {record.result.message}".removesuffix(": ")
    say(outcome, "bold red" if record.result.failed else "bold green")
    for verdict in record.executions.values():
        words = filter(None, ("execution", verdict.status, verdict.reason, verdict.detail))
        say(": ".join(words), "bold red" if verdict.status is Status.Mismatch else "bold")
    return 0


def _show_case(case: Case) -> None:
    say(f"{case.id}: {case.stage}, {case.size} bytes of AIR", "bold")
    for name, value in chosen_options(case.options).items():
        say(f"    option {name} = {case.profile if name == 'profile' else value}")
    if case.expect and case.expect.outcome:
        say(f"    the corpus expects {case.expect.outcome} {case.expect.message}".rstrip())


def _show_passes(args: argparse.Namespace, passes: dict[str, str], outcome: Outcome) -> None:
    """Print the passes that the arguments ask for, or write all of them to files."""
    if args.output:
        _write_passes(args.output, passes)
        return
    shown = default_passes(list(passes), outcome)
    by_first_word = {name.split()[0]: name for name in shown}
    asked = [by_first_word.get(name, name) for name in args.passes]
    if unknown := set(asked) - passes.keys():
        raise GateError(f"no result of a pass {min(unknown)!r}; there are: {', '.join(passes)}")
    printed = set()
    for name in () if args.no_passes else asked or shown:
        say(f"=== after {name} ===", "bold")
        say("no change\n" if passes[name] in printed and not args.passes else passes[name])
        printed.add(passes[name])


def _write_passes(folder: Path, passes: dict[str, str]) -> None:
    paths = {
        name: folder / f"{number:02}-{safe_name(name.replace(' ', '-'))}.txt"
        for number, name in enumerate(passes, 1)
    }
    for path in paths.values():
        require_replaceable("-o", path, _HEADING.encode())
    for name, path in paths.items():
        write_text(path, f"{_HEADING} {name}\n{passes[name]}")
    say(f"wrote {len(passes)} passes to {folder}")


def default_passes(names: Sequence[str], outcome: Outcome) -> list[str]:
    """Choose the passes that all tiers share, and those of the tier that ships, else of the first.

    A tier's own passes are those whose name ends in it, such as `lower raw` and `emit raw`.
    """
    tiers = {name: tier for name in names for tier in Tier if name.endswith(f" {tier}")}
    shown = outcome if outcome in tiers.values() else next(iter(tiers.values()), None)
    return [name for name in names if tiers.get(name, shown) is shown]
