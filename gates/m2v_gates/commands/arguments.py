"""The arguments that subcommands share, and the values made from them."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, find_floor, load_manifest
from m2v_gates.corpus.profile_cases import with_profile
from m2v_gates.corpus.profiles import GivenProfile, ProfileFloor, profile_of
from m2v_gates.corpus.rules import with_options
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.execution import flags as judge_flags
from m2v_gates.measure.session import Setup
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.reports import WRITERS
from m2v_gates.verdicts import JudgeSettings
from m2v_gates.workers.pool import DEFAULT_TIMEOUT, processors
from metal2vulkan.options import SimdMode, Tier
from metal2vulkan.target import DEFAULT as DEFAULT_TARGET

_ON_BASELINES: Final = ("check", "refresh", "diff")
"""The commands that take the cases under the manifest's profiles without being asked."""


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="?",
        type=Path,
        default=Path(DEFAULT_MANIFEST),
        metavar="CORPUS",
        help=f"a manifest, a folder or a library (default: {DEFAULT_MANIFEST})",
    )


def add_profile(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        metavar="NAME|FILE",
        help="the device to translate for: a profile's name, or a Vulkan Profiles file",
    )


def add_selection(parser: argparse.ArgumentParser, *, everything: bool) -> None:
    """Add the corpus and the filters. `everything`: by default take every case, not the samples."""
    add_corpus(parser)
    add_profile(parser)
    parser.add_argument(
        "--baselines", type=Path, metavar="DIR", help="the folder of baselines to judge by"
    )
    add = parser.add_argument_group("selection").add_argument
    add("-k", dest="keyword", default="", metavar="EXPR", help="words of ids, with and, or, not")
    add("--case", action="append", default=[], metavar="ID", help="exactly this case; repeatable")
    add("--family", action="append", default=[], metavar="NAME", help="this family; repeatable")
    add("--full", action="store_true", help="every case, not only the samples")
    if everything:
        add("--sample", dest="full", action="store_false", help="only the every-change set")
        add("--draw", type=_draw, metavar="N[:SEED]", help="N cases, spread over the families")
    parser.set_defaults(full=everything, shard=None, draw=None, history=False)


def add_local_workers(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Add `-n` and `--timeout`, and return their group's `add_argument`.

    Alone, this is for commands that need the translator of this machine.
    """
    parser.set_defaults(tx=[], cold=False, translator="")
    add = parser.add_argument_group("workers").add_argument
    add(
        "-n", type=_workers, default=processors(), metavar="N", help="workers (default: one a core)"
    )
    add(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help=f"for each translation and each run (default: {DEFAULT_TIMEOUT:g})",
    )
    return add


def add_workers(parser: argparse.ArgumentParser) -> None:
    add = add_local_workers(parser)
    add("--tx", action="append", default=[], metavar="SPEC", help="a pytest-xdist remote worker")
    add("--cold", "--no-cache", action="store_true", help="read nothing from the cache")
    add(
        "--translator",
        default="",
        metavar="COMMAND",
        help="another translator, with {input} and {output}, and optionally {stage}, {entry}, "
        "{local_size} and {profile}",
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", help="a Vulkan device (an index, a type or part of a name), or strict"
    )


def add_devices(parser: argparse.ArgumentParser) -> None:
    """For the commands that also run each profile's cases on a device of its own."""
    add_device(parser)
    parser.add_argument(
        "--require-devices",
        action="store_true",
        help="give no verdict if the device of one of the manifest's profiles is missing",
    )


def add_overrides(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--tier", choices=[tier.value for tier in Tier], help="force this tier")
    parser.add_argument("--simd", choices=[mode.value for mode in SimdMode], help="simdgroup mode")


def add_reports(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reports").add_argument
    for name, writer in WRITERS.items():
        add(f"--{name}", type=Path, metavar="F", help=writer.summary)


def selection(args: argparse.Namespace) -> Selection:
    cases, families = tuple(args.case), tuple(args.family)
    profile = None if args.command in _ON_BASELINES and args.profile is None else ""
    if floor := held_floor(args):
        profile = floor.name
    return Selection(args.full, args.keyword, cases, families, args.shard, args.draw, profile)


def named_floor(args: argparse.Namespace) -> ProfileFloor | None:
    """What `--profile` names. Its file is read once."""
    if "floor" not in args:
        text = getattr(args, "profile", None)
        args.floor = None if text is None else find_floor(load_manifest(args.corpus), text)
    floor: ProfileFloor | None = args.floor
    return floor


def held_floor(args: argparse.Namespace) -> ProfileFloor | None:
    """The profile of a run that reads baselines. It takes the cases under that profile, which
    have ids of their own. In any other run, `overridden` gives the profile to the usual cases."""
    reads_baselines = args.command in ("rate", "exec") and (args.baselines or args.history)
    if not (args.command in _ON_BASELINES or reads_baselines):
        return None
    floor = named_floor(args)
    is_usual = floor == ProfileFloor.undeclared(GivenProfile(DEFAULT_TARGET.name))
    return None if is_usual else floor


def setup(args: argparse.Namespace) -> Setup:
    judge = JudgeSettings(device=getattr(args, "device", None), simd=getattr(args, "simd", None))
    if args.command == "exec":
        judge |= judge_flags.settings(args)
    outside = OutsideTranslator.parse(args.translator) if args.translator else None
    cold = args.cold or judge_flags.has_side_effects(judge)
    requires = getattr(args, "require_devices", args.command == "exec")
    return Setup(
        args.n, tuple(args.tx), args.timeout, outside, cold, judge, requires_devices=requires
    )


def overridden(cases: Sequence[Case], args: argparse.Namespace) -> Sequence[Case]:
    """The cases under `--profile`, `--tier` and `--simd`."""
    if (floor := named_floor(args)) and not any(profile_of(case.id) for case in cases):
        cases = list(with_profile(cases, floor.profile))
    given: dict[str, object] = {"tier": args.tier} if args.tier else {}
    if args.simd:
        given |= {"simd": args.simd, "simd_cluster32": False}
    if not given:
        return cases
    if args.translator:
        raise GateError("--tier and --simd do not reach an outside translator: put them in COMMAND")
    return [
        replace(case, options=with_options(case.options, given), shipped_options=case.options)
        for case in cases
    ]


def replay_flags(args: argparse.Namespace) -> list[str]:
    """The arguments, besides the corpus and the translator, on which a result can depend."""
    given = {name: value for name, value in setup(args).judge.items() if name != "export"}
    given["profile"] = getattr(args, "profile", None)
    if args.timeout != DEFAULT_TIMEOUT:
        given["timeout"] = f"{args.timeout:g}"
    flags = {f"--{name.replace('_', '-')}": value for name, value in given.items() if value}
    return [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]


def shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]+)/([0-9]+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not I/N with I from 1 to N")
    return int(match[1]), int(match[2])


def _draw(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9][0-9]*)(?::([0-9]+))?", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of cases, or N:SEED")
    return int(match[1]), int(match[2] or 0)


def _workers(text: str) -> int:
    if text == "auto":
        return processors()
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of workers, or auto")
    return int(text)


def seconds(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,8}(\.[0-9]+)?", text) or not float(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return float(text)
