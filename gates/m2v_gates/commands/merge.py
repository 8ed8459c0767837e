"""`m2v-gates merge`: one verdict from the `--json` files of `check --shard`."""

from __future__ import annotations

import argparse
from pathlib import Path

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
    arguments.add_reports(parser)


def run(args: argparse.Namespace) -> int:
    this = GateRun("merge", "", Selection())
    with steps.reporting(this, args):
        vars(this).update(vars(merge_shards([(str(path), read_run(path)) for path in args.shards])))
        this.baselines = str(args.baselines or this.baselines)
        baselines = require_baselines(Path(this.baselines))
        if baselines.digest != this.baselines_digest:
            raise GateError(f"the shards ran against other baselines than {this.baselines}")
        judge(this, baselines)
        check.show(this)
    return this.exit_code
