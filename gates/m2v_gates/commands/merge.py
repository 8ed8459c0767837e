"""`m2v-gates merge`: one verdict from the `--json` files of `check --shard`."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from m2v_gates.baselines.moves import after_moves
from m2v_gates.baselines.store import require_baselines
from m2v_gates.commands import arguments, check, steps
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.reports.results import read_run
from m2v_gates.suites.judging import judge
from m2v_gates.suites.merging import merge_shards
from m2v_gates.suites.run import GateRun


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shards", nargs="+", type=Path, metavar="F", help="each shard's JSON")
    parser.add_argument(
        "--baselines", type=Path, metavar="DIR", help="default: where the shards found them"
    )
    check.add_all(parser)
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    gate_run = GateRun("merge", "", Selection())
    with steps.reporting(gate_run, args):
        shards = [(str(path), read_run(path)) for path in args.shards]
        vars(gate_run).update(vars(merge_shards(shards)))
        gate_run.baselines = str(args.baselines or gate_run.baselines)
        baselines = require_baselines(Path(gate_run.baselines))
        if baselines.digest != gate_run.baselines_digest:
            raise GateError(f"the shards ran against other baselines than {gate_run.baselines}")
        moves = {c["case"]: c["moved_from"] for c in gate_run.changes if "moved_from" in c}
        baselines = replace(baselines, cases=after_moves(baselines.cases, moves))
        judge(gate_run, baselines, shards=[shard for _, shard in shards])
        check.show(gate_run, args.all)
    return gate_run.exit_code
