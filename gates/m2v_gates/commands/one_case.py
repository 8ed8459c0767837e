"""The arguments of the subcommands that work on one case."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import Final

from m2v_gates.commands import arguments
from m2v_gates.corpus.cases import Case, load_cases
from m2v_gates.corpus.manifest import DEFAULT_MANIFEST, load_manifest
from m2v_gates.corpus.profiles import profile_of, without_profile
from m2v_gates.errors import GateError
from metal2vulkan import Entry

_SHOWN: Final = 10


def add_case(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "case",
        metavar="CASE",
        help="an id, an entry point's name, a part of one id, or a file with one entry point",
    )
    arguments.add_corpus(parser)
    arguments.add_profile(parser)
    arguments.add_overrides(parser)


def find_case(args: argparse.Namespace) -> Case:
    """The one case that the arguments name, under `--profile`, `--tier` and `--simd`."""
    is_swapped = args.corpus != Path(DEFAULT_MANIFEST) and not os.path.exists(args.corpus)
    if is_swapped and os.path.exists(args.case):  # the corpus first, as `check` takes it
        args.case, args.corpus = str(args.corpus), Path(args.case)
    wanted = args.case
    if os.path.isfile(wanted):
        wanted, args.corpus = "", Path(wanted)
    elif "/" in wanted and profile_of(wanted):
        args.profile = args.profile or profile_of(wanted)
        wanted = args.case = without_profile(wanted)
        if "device" in args and (floor := arguments.named_floor(args)):
            args.device = args.device or floor.device
    cases = load_cases(load_manifest(args.corpus))
    found = (
        [case for case in cases if case.id == wanted]
        or [case for case in cases if getattr(case.entry, "name", None) == wanted]
        or [case for case in cases if wanted.casefold() in case.id.casefold()]
    )
    if not found:
        raise GateError(f"none of the {len(cases)} cases of {args.corpus} is called {args.case!r}")
    if len(found) > 1:
        ids = sorted(case.id for case in found)
        listed = "\n  ".join(ids[:_SHOWN] + ["..."] * (len(ids) > _SHOWN))
        raise GateError(
            f"{len(ids)} cases fit; give one as CASE, before {args.corpus}:\n  {listed}"
        )
    return arguments.overridden(found, args)[0]


def entry_of(case: Case) -> Entry:
    if not isinstance(case.entry, Entry):
        raise GateError(f"{case.id} cannot be read: {case.entry}")
    return case.entry
