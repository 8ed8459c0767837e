"""`m2v-gates fuzz`: random kernels must compute the same in the reference and in every tier."""

from __future__ import annotations

import argparse
import shlex
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from m2v_gates.commands import arguments
from m2v_gates.commands.outputs import check_case_output
from m2v_gates.errors import GateError
from m2v_gates.execution.judging import describe_device
from m2v_gates.generator.checking import check
from m2v_gates.generator.kernels import Generated, generate
from m2v_gates.measure.executing import settle_lost
from m2v_gates.reports import terminal
from m2v_gates.storage import write_text
from m2v_gates.verdicts import JudgeSettings, Status, Verdict
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool
from metal2vulkan import tools
from metal2vulkan.errors import ValidatorError
from metal2vulkan.options import SimdMode, Tier


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=int, default=200, help="kernels to generate (default: 200)")
    add("--seed", type=int, default=1, help="names the series of kernels (default: 1)")
    add("--first", type=int, default=0, metavar="N", help="start at kernel N of the series")
    add("--keep", type=Path, metavar="DIR", help="write each kernel that does not match to DIR")
    add("--simd", choices=[mode.value for mode in SimdMode], help="simdgroup mode")
    arguments.add_device(parser)
    arguments.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    if args.count < 1 or args.first < 0:
        raise GateError("--count must be at least 1, and --first at least 0")
    if args.translator:
        raise GateError("fuzz forces tiers, so it takes no --translator")
    try:
        tools.require_validator()
    except ValidatorError as error:
        raise GateError(str(error)) from None
    settings = JudgeSettings(device=args.device, simd=args.simd)
    driver = describe_device(settings)
    statuses: Counter[Status] = Counter()
    traits: Counter[tuple[str, Status]] = Counter()
    tiers: Counter[Tier | None] = Counter()
    for number, kernel, verdict in _verdicts(args, settings):
        statuses[verdict.status] += 1
        traits.update((trait, verdict.status) for trait in kernel.traits)
        tiers.update(verdict.extra.get("tiers", ()))
        if verdict.status is not Status.Match:
            _report(number, kernel, verdict, args)
    names = sorted({trait for trait, _ in traits})
    rows = ((name, *(traits[name, status] for status in Status)) for name in names)
    terminal.show_table("Kernels", ("trait", *Status), rows, 1)
    terminal.show_table("Tiers", ("tier", "match"), ((tier, tiers[tier]) for tier in Tier), 1)
    totals = ", ".join(f"{statuses[status]} {status}" for status in Status)
    terminal.say(f"{totals} with seed {args.seed} on {driver}")
    # No generated kernel has undefined behaviour, so the reference must answer for each.
    return 1 if statuses[Status.Mismatch] else 2 if statuses[Status.Inconclusive] else 0


def _verdicts(
    args: argparse.Namespace, settings: JudgeSettings
) -> Iterator[tuple[int, Generated, Verdict]]:
    kernels = ((n, generate(args.seed, n)) for n in range(args.first, args.first + args.count))
    jobs = (((n, kernel), partial(check, kernel, settings)) for n, kernel in kernels)
    with (
        Pool(args.n, args.timeout, args.tx) as pool,
        terminal.progress("fuzzing", args.count) as step,
    ):
        for (number, kernel), reply in pool.map(jobs):
            if isinstance(reply, Lost):
                count = partial(check, kernel, {**settings, "count_work": True})
                reply = settle_lost(pool, reply, count)
            yield number, kernel, reply
            step()


def _report(number: int, kernel: Generated, verdict: Verdict, args: argparse.Namespace) -> None:
    flags = [f"--{name}={value}" for name in ("device", "simd") if (value := getattr(args, name))]
    replay = ["m2v-gates", "fuzz", f"--seed={args.seed}", f"--first={number}", "--count=1", *flags]
    terminal.say(f"kernel {number}: {verdict.status}: {verdict.reason}: {verdict.detail}")
    terminal.say(f"  {shlex.join(replay)}")
    if args.keep:
        path = args.keep / f"fuzz-{args.seed}-{number}.ll"
        check_case_output("--keep", path, b"; m2v-gates fuzz, ")
        write_text(path, kernel.text)
        write_text(path.with_suffix(".toml"), kernel.sidecar)
