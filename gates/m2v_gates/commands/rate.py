"""`m2v-gates rate`: how much of a corpus translates. It judges only when given baselines."""

from __future__ import annotations

import argparse

from m2v_gates.commands import arguments, rate_history, steps
from m2v_gates.errors import GateError
from m2v_gates.reports import profile_rates, rates, terminal
from m2v_gates.suites import FLOOR
from m2v_gates.suites.judging import judge
from m2v_gates.suites.measuring import collect


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=True)
    add = parser.add_argument_group("history").add_argument
    add("--history", action="store_true", help="translate nothing: show what git's commits record")
    add("--since", metavar="REV", help="with --history: leave out what is older")
    arguments.add_overrides(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    if args.history:
        return rate_history.run(args)
    if args.since:
        raise GateError("--since needs --history")
    gate_run = steps.begin(args)
    gate_run.gates = [FLOOR.name] if args.baselines else []
    with steps.reporting(gate_run, args):
        with steps.open_session(gate_run, args) as session:
            with session.identifying(driver=False):
                corpus, cases = steps.find_cases(gate_run)
                baselines = args.baselines and steps.hold_to_baselines(gate_run, corpus)
            chosen = arguments.overridden(cases, args)
            session.translate(chosen, fresh=False, readable=False)
            session.bake(chosen)
            if gate_run.profile:
                session.lift_profile(chosen)
            collect(session, gate_run)
        if baselines:
            judge(gate_run, baselines)
        terminal.show_findings(gate_run)
        terminal.show_rates(gate_run)
        terminal.show_groups(rates.LEFT_PRIMARY, rates.retry_groups(gate_run.records))
        terminal.show_groups(rates.NEED_CONSTANTS, rates.constant_groups(gate_run.records))
        terminal.show_groups(*profile_rates.failures(gate_run))
    return gate_run.exit_code
