"""`m2v-gates compare REV`: a git revision against the working tree, as Markdown."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Final

import metal2vulkan
from m2v_gates.commands import arguments, steps
from m2v_gates.commands.outputs import check_report
from m2v_gates.diffs.comparison import BuildSummary, compare
from m2v_gates.diffs.revisions import build_all, checked_out, tracked_translator, working_copy
from m2v_gates.diffs.timing import DEFAULT_REPEATS, FEWEST_REPEATS, time_changes
from m2v_gates.errors import GateError
from m2v_gates.measure.toolchain import identify_tools
from m2v_gates.outcomes import FailureKind
from m2v_gates.reports import terminal
from m2v_gates.reports.comparison import to_markdown
from m2v_gates.storage import write_text

_OPENING: Final = rb'\{\s*"format":\s*"m2v-gates comparison"'


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("revision", metavar="REV", help="a commit, branch or tag")
    arguments.add_selection(parser, everything=False)
    arguments.add_overrides(parser)
    arguments.add_local_workers(parser)
    parser.add_argument(
        "--repeats",
        type=_repeats,
        default=DEFAULT_REPEATS,
        metavar="N",
        help=f"how often to time both, to tell a change from noise (default: {DEFAULT_REPEATS}; "
        "0 leaves time out)",
    )
    parser.add_argument("--json", type=Path, metavar="F", help="also write every case to F")


def run(args: argparse.Namespace) -> int:
    if args.json:
        check_report("--json", args.json, _OPENING)
    gate_run = steps.begin(args)
    package = _translator()
    with checked_out(package, args.revision) as copy, working_copy(package) as current:
        cases = arguments.overridden(steps.find_cases(gate_run)[1], args)
        validator = identify_tools()["validator"]
        setup = arguments.setup(args)
        old, new = (
            {
                i: BuildSummary.of(b)
                for i, b in build_all(folder, cases, setup, terminal.progress, title)
            }
            for folder, title in ((copy, f"at {args.revision}"), (current, "in the working tree"))
        )
        both = [case for case in cases if old[case.id].instructions and new[case.id].instructions]
        times = time_changes((copy, current), both, args.repeats, setup.timeout, terminal.progress)
    sources = compare(old, new)
    for source in sources:
        source.time = times.get(source.name)
    print(to_markdown(sources, args.revision, validator, gate_run.selection.is_filtered), end="")
    if args.json:
        plain = {
            "format": "m2v-gates comparison",
            "version": 1,
            "revision": args.revision,
            "validator": validator,
            "sources": sources,
            "cases": {i: {"old": old[i], "new": new[i]} for i in sorted(old)},
        }
        write_text(args.json, json.dumps(plain, indent=1, default=asdict) + "\n")
    worse = {move[0] for source in sources for move in (*source.lost, *source.later)}
    late = {case_id for case_id in worse if new[case_id].outcome == FailureKind.TimedOut}
    if late and late == worse:
        raise GateError(f"could not judge {len(late)} cases that ran out of time: raise --timeout")
    return int(bool(worse))


def _repeats(text: str) -> int:
    if not text.isdecimal() or 0 < int(text) < FEWEST_REPEATS:
        raise argparse.ArgumentTypeError(f"{text!r} is neither 0 nor at least {FEWEST_REPEATS}")
    return int(text)


def _translator() -> Path:
    """Find the translator in the working folder's repository, or else in the running one's."""
    try:
        return tracked_translator(Path.cwd())
    except GateError:
        running = Path(metal2vulkan.__file__).parent
    try:
        return tracked_translator(running)
    except GateError:
        raise GateError("compare needs a git checkout of the translator: run it in one") from None
