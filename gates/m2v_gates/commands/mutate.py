"""`m2v-gates mutate`: plants faults in matching modules, and counts those that are caught."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from m2v_gates.commands import arguments
from m2v_gates.commands.outputs import check_report
from m2v_gates.corpus.cases import load_cases
from m2v_gates.corpus.manifest import load_manifest
from m2v_gates.errors import GateError
from m2v_gates.execution.judging import describe_device
from m2v_gates.mutation.campaign import Mutation, MutationOutcome, run_campaign, settings_for
from m2v_gates.mutation.mutants import MutantKind
from m2v_gates.reports import terminal
from m2v_gates.storage import write_text
from m2v_gates.verdicts import TIMEOUTS
from m2v_gates.workers.child import LossKind
from m2v_gates.workers.pool import Pool
from metal2vulkan import tools
from metal2vulkan.errors import ValidatorError

FORMAT: Final = 1
_OPENING: Final = rb'\{\s*"version":\s*\d+,\s*"seed":\s*-?\d+,\s*"driver"'


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=True)
    arguments.add_overrides(parser)
    arguments.add_device(parser)
    arguments.add_workers(parser)
    parser.add_argument("--count", type=int, default=200, help="faults to plant (default: 200)")
    parser.add_argument("--seed", type=int, default=1, help="of the cases and sites (default: 1)")
    parser.add_argument("--json", type=Path, metavar="F", help="write every mutation to F")


def run(args: argparse.Namespace) -> int:
    if args.count < 1:
        raise GateError("--count must be at least 1")
    if args.translator or args.baselines:
        raise GateError("mutate takes neither --translator nor --baselines")
    if args.json:
        check_report("--json", args.json, _OPENING)
    try:
        tools.require_validator()
    except ValidatorError as error:
        raise GateError(str(error)) from None
    setup = arguments.setup(args)
    chosen = arguments.selection(args).choose(load_cases(load_manifest(args.corpus)))
    cases = arguments.overridden(chosen, args)
    by_stage = {case.stage: settings_for(case, setup.judge) for case in cases}
    driver = " and ".join(sorted(set(map(describe_device, by_stage.values()))))
    with (
        Pool(setup.workers, setup.timeout, setup.remotes) as pool,
        terminal.progress("mutating", args.count) as step,
    ):
        mutations = run_campaign(cases, args.count, args.seed, pool, setup.judge, step)

    planted = [mutation for mutation in mutations if mutation.kind]
    for mutation in planted:
        if not mutation.caught:
            place = f"{mutation.change}, instruction {mutation.site}"
            said = "missed" if mutation.outcome is MutationOutcome.Missed else mutation.outcome
            terminal.say(f"{said}: {mutation.case}: {mutation.kind} ({place})")
    for origin in sorted({mutation.origin for mutation in planted}):
        rows = _rates([mutation for mutation in planted if mutation.origin == origin])
        header = ("fault", "planted", "caught", "rate")
        terminal.show_table(f"Faults caught, origin {origin}", header, rows, 1)
    for reason, count in Counter(m.outcome for m in mutations if not m.kind).most_common():
        terminal.say(f"drawn again: {count} {reason}")
    terminal.say(f"seed {args.seed} on {driver}")
    if args.json:
        document = {"version": FORMAT, "seed": args.seed, "driver": driver}
        listed = {"mutations": [mutation.to_json() for mutation in mutations]}
        write_text(args.json, json.dumps(document | listed, indent=1) + "\n")
    if late := sum(m.outcome in (*TIMEOUTS, LossKind.TimedOut) for m in mutations):
        raise GateError(f"could not judge {late} draws that ran out of time: raise --timeout")
    return 0


def _rates(planted: Sequence[Mutation]) -> Iterator[tuple[str, int, int, str]]:
    groups = {str(kind): [m for m in planted if m.kind is kind] for kind in MutantKind}
    for name, members in (*groups.items(), ("all", planted)):
        if members:
            caught = sum(mutation.caught for mutation in members)
            yield name, len(members), caught, f"{caught / len(members):.1%}"
