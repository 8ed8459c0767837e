"""`m2v-gates fuzz`: random kernels must compute the same in the reference, in every tier and
under every profile."""

from __future__ import annotations

import argparse
import shlex
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from m2v_gates.commands import arguments
from m2v_gates.commands.outputs import check_case_output
from m2v_gates.corpus.profiles import GivenProfile
from m2v_gates.corpus.tables import toml_lines
from m2v_gates.errors import GateError
from m2v_gates.execution.judging import describe_device
from m2v_gates.generator.checking import NEEDS_ADDRESSES, check
from m2v_gates.generator.kernels import Generated, generate
from m2v_gates.generator.targets import PARTIAL, targets_for
from m2v_gates.measure.executing import settle_lost
from m2v_gates.reports import terminal
from m2v_gates.storage import write_text
from m2v_gates.verdicts import JudgeSettings, Status, Verdict
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool
from metal2vulkan import tools
from metal2vulkan.errors import ValidatorError
from metal2vulkan.options import SimdMode, Tier
from metal2vulkan.target import BUILT_IN, DEFAULT, PLAIN, Target


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--count", type=int, default=200, help="kernels to generate (default: 200)")
    add("--seed", type=int, default=1, help="names the series of kernels (default: 1)")
    add("--first", type=int, default=0, metavar="N", help="start at kernel N of the series")
    add("--keep", type=Path, metavar="DIR", help="write each kernel that does not match to DIR")
    add("--simd", choices=[mode.value for mode in SimdMode], help="simdgroup mode")
    arguments.add_profile(parser)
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
    chosen = None if args.profile is None else GivenProfile.named(args.profile, Path(), "--profile")
    only = [chosen.target] if chosen else []
    driver = describe_device(settings)
    statuses: Counter[Status] = Counter()
    traits: Counter[tuple[str, Status]] = Counter()
    tiers: Counter[Tier | None] = Counter()
    profiles: Counter[str] = Counter()
    left_out = 0
    for number, kernel, verdict in _verdicts(args, settings, only):
        if verdict.detail == NEEDS_ADDRESSES:
            left_out += 1
            continue
        statuses[verdict.status] += 1
        traits.update((trait, verdict.status) for trait in kernel.traits)
        tiers.update(verdict.extra.get("tiers", ()))
        if verdict.status is not Status.Match:
            _report(number, kernel, verdict, args, chosen)
        else:
            profiles.update(verdict.extra["profiles"])
    names = sorted({trait for trait, _ in traits})
    rows = ((name, *(traits[name, status] for status in Status)) for name in names)
    terminal.show_table("Kernels", ("trait", *Status), rows, 1)
    terminal.show_table("Tiers", ("tier", "match"), ((tier, tiers[tier]) for tier in Tier), 1)
    _show_profiles(profiles)
    if left_out:
        terminal.say(f"{terminal.counted(left_out, 'kernel')} left out: {NEEDS_ADDRESSES}")
    totals = ", ".join(f"{statuses[status]} {status}" for status in Status)
    terminal.say(f"{totals} with seed {args.seed} on {driver}")
    # No generated kernel has undefined behaviour, so the reference must answer for each.
    is_unjudged = statuses[Status.Inconclusive] or not statuses[Status.Match]
    return 1 if statuses[Status.Mismatch] else 2 if is_unjudged else 0


def _show_profiles(matches: Counter[str]) -> None:
    partial_names = matches.keys() & {target.name for target in PARTIAL}
    rows = [(name, count) for name, count in sorted(matches.items()) if name not in partial_names]
    if partial_names:
        label = f"{len(partial_names)} of the {len(PARTIAL)} partial ones"
        rows.append((label, sum(matches[name] for name in partial_names)))
    terminal.show_table("Profiles", ("profile", "match"), rows, 1)


def _verdicts(
    args: argparse.Namespace, settings: JudgeSettings, only: list[Target]
) -> Iterator[tuple[int, Generated, Verdict]]:
    def job(number: int, kernel: Generated, settings: JudgeSettings) -> partial[Verdict]:
        takes_plain = args.simd in (None, SimdMode.Emulate)  # It promises no size of subgroup.
        targets = only or [each for each in targets_for(number) if takes_plain or each != PLAIN]
        return partial(check, kernel, settings, targets=targets)

    kernels = ((n, generate(args.seed, n)) for n in range(args.first, args.first + args.count))
    jobs = (((n, kernel), job(n, kernel, settings)) for n, kernel in kernels)
    with (
        Pool(args.n, args.timeout, args.tx) as pool,
        terminal.progress("fuzzing", args.count) as step,
    ):
        for (number, kernel), reply in pool.map(jobs):
            if isinstance(reply, Lost):
                count = job(number, kernel, {**settings, "count_work": True})
                reply = settle_lost(pool, reply, count)
            yield number, kernel, reply
            step()


def _report(
    number: int,
    kernel: Generated,
    verdict: Verdict,
    args: argparse.Namespace,
    chosen: GivenProfile | None,
) -> None:
    names = "device", "simd", "profile"
    flags = [f"--{name}={value}" for name in names if (value := getattr(args, name))]
    replay = ["m2v-gates", "fuzz", f"--seed={args.seed}", f"--first={number}", "--count=1", *flags]
    terminal.say(f"kernel {number}: {verdict.status}: {verdict.reason}: {verdict.detail}")
    terminal.say(f"  {shlex.join(replay)}")
    if args.keep:
        path = args.keep / f"fuzz-{args.seed}-{number}.ll"
        check_case_output("--keep", path, b"; m2v-gates fuzz, ")
        write_text(path, kernel.text)
        write_text(path.with_suffix(".toml"), kernel.sidecar + _options(verdict, chosen))


def _options(verdict: Verdict, chosen: GivenProfile | None) -> str:
    """The table of a sidecar that gives the profile of a verdict. Of a partial profile, it gives
    only the missing features."""
    (name,) = verdict.extra.get("profiles", [DEFAULT.name])
    options: dict[str, object] = {}
    if chosen or (name in BUILT_IN and name != DEFAULT.name):
        options["profile"] = chosen.given if chosen else name
    elif missing := next((each.excluded for each in PARTIAL if each.name == name), ()):
        options["excluded_features"] = missing
    return f"\n[options]\n{toml_lines(options)}" if options else ""
