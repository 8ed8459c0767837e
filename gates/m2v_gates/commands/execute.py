"""`m2v-gates exec`: the execution gate alone. With baselines, the matching set is held too."""

from __future__ import annotations

import argparse
from dataclasses import replace

from m2v_gates.baselines.store import Baselines
from m2v_gates.commands import arguments, steps
from m2v_gates.corpus.profiles import driver_tool, profile_of
from m2v_gates.execution import flags as judge_flags
from m2v_gates.executions import DEFAULT, STRICT
from m2v_gates.reports import summaries, terminal
from m2v_gates.suites import EXECUTION
from m2v_gates.suites.excuses import lacks_needs
from m2v_gates.suites.execution import strict_floor
from m2v_gates.suites.judging import judge
from m2v_gates.suites.measuring import collect
from m2v_gates.verdicts import Status


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_selection(parser, everything=True)
    arguments.add_overrides(parser)
    arguments.add_device(parser)
    judge_flags.add_flags(parser)
    arguments.add_workers(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    if args.export:  # Fails once here, and not in every worker.
        from m2v_gates.execution.bundles import prepare_bundle  # It loads NumPy and Vulkan.

        prepare_bundle(args.export)
    gate_run = steps.begin(args)
    gate_run.gates = [EXECUTION.name]
    with steps.reporting(gate_run, args):
        baselines = Baselines()
        with steps.open_session(gate_run, args) as session:
            with session.identifying(driver=True):
                corpus, chosen = steps.find_cases(gate_run)
                if args.baselines:
                    baselines = steps.hold_to_baselines(gate_run, corpus)
                if args.device == STRICT:
                    baselines = strict_floor(baselines, args.simd)
                cases = arguments.overridden(chosen, args)
            session.execute([replace(case, executions=(args.tier or DEFAULT,)) for case in cases])
            unvouched = [c for c in chosen if lacks_needs(session.records[c.id], baselines)]
            session.translate(unvouched, fresh=False, readable=False)
            collect(session, gate_run)
        judge(gate_run, baselines)
        counts = summaries.execution_counts(gate_run.records)
        if not (counts[Status.Match] or gate_run.findings or gate_run.error):
            gate_run.error = "no case was conclusive"
        terminal.show_findings(gate_run)
        terminal.show_executions(gate_run, by_family=True)
        terminal.show_groups("No match, by reason", summaries.execution_groups(gate_run.records))
        totals = ", ".join(f"{count} {status}" for status, count in counts.items())
        used = {gate_run.tools[driver_tool(profile_of(case.id))] for case in cases}
        terminal.say(f"{totals} on {' and '.join(sorted(used))}")
    return gate_run.exit_code
