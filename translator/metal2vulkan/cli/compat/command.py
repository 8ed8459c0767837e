"""One run of the crate's command, with its messages in its order."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Final

from metal2vulkan import env_vars
from metal2vulkan.cli.arguments import build_options
from metal2vulkan.cli.compat.arguments import (
    for_crate_host,
    parse_crate_arguments,
)
from metal2vulkan.cli.compat.jobs import CrateReply, CrateRequest, produce_for_crate
from metal2vulkan.cli.jobs import Product, job_of
from metal2vulkan.cli.outputs import (
    REFLECTION,
    default_output,
    require_distinct,
    write_together,
)
from metal2vulkan.cli.report import FAILURE, complain, explanation, report_success, say
from metal2vulkan.cli.streams import input_name, output_name, read_inputs
from metal2vulkan.container.entry import Entry, StoredModule
from metal2vulkan.errors import TranslationError
from metal2vulkan.files import printable
from metal2vulkan.host import isolation
from metal2vulkan.host.cascade import as_stage
from metal2vulkan.host.library import answers_to, open_library, pick_entry
from metal2vulkan.options import Stage, Tier

_ANY_REFLECTION: Final = REFLECTION._replace(
    opening=REFLECTION.opening + rb'|\{\s*"reflection_version":\s*\d+,'
)


def parse_or_report(argv: Sequence[str]) -> argparse.Namespace | None:
    """The arguments, or None once a mistake in them has been reported."""
    try:
        return parse_crate_arguments(argv)
    except TranslationError as error:
        from metal2vulkan.cli.repro import write_misuse_bundle

        _fall_back(str(error), partial(write_misuse_bundle, argv))
        return None


def run_as_crate(args: argparse.Namespace) -> int:
    """Translates one function, and returns the exit status."""
    sources: Sequence[StoredModule | str | bytes] = ()
    try:
        (source,) = sources = read_inputs([args.input])
        entry = _find_entry(args, source)
        sources = [entry]
        if args.stage == "auto" and entry.stage:
            complain(f"auto-detected stage {entry.stage}")
        reply = _translate(args, entry)
        _report_tiers(reply.tried)
        if isinstance(reply.result, TranslationError):
            raise reply.result
        output = _write(args, entry, reply.result)
    except TranslationError as error:
        from metal2vulkan.cli.repro import write_bundle

        _count("fallback")
        _fall_back(explanation(input_name(args.input), error), partial(write_bundle, args, sources))
        return FAILURE
    tier, _ = reply.tried[-1]
    _count("default" if tier is Tier.Primary else tier)
    if reply.extensions:
        complain(f"note: the device must have enabled {', '.join(reply.extensions)}")
    report_success(args, reply.result, output)
    if args.emit_meta:
        say(f"wrote reflection {output_name(args.emit_meta)}")
    return 0


def _expected_stage(args: argparse.Namespace) -> Stage | None:
    return Stage.Fragment if args.stage == "passthrough" else as_stage(args.stage)


def _find_entry(args: argparse.Namespace, source: str | bytes) -> Entry:
    """`--entry` matters only where it names one of several functions. It is never an error."""
    library = open_library(source)
    stage = _expected_stage(args)
    candidates = (entry for entry in library.entries if stage in (None, entry.stage))
    is_named = args.entry and any(answers_to(entry, args.entry) for entry in candidates)
    name = args.entry if is_named else None
    entry = pick_entry(library, name, stage, lambda note: complain(f"note: {note}"))
    assert isinstance(entry, Entry)
    return entry


def _translate(args: argparse.Namespace, entry: Entry) -> CrateReply:
    passthrough = args.stage == "passthrough"
    names_simd = bool(args.simd or args.simd_cluster32)
    options = for_crate_host(build_options(args), entry.stage, names_simd)
    knows_subgroups = names_simd or options.target.subgroup_sizes is not None
    with job_of(entry, None, _expected_stage(args), options, args.cache) as job:
        request = CrateRequest(job, passthrough, bool(args.emit_meta), knows_subgroups)
        return isolation.call(produce_for_crate, request)


def _write(args: argparse.Namespace, entry: Entry, product: Product) -> str:
    """Returns the module's path."""
    output: str = args.output or default_output(args.input, entry, ".vk.spv")
    require_distinct([args.input], filter(None, (output, args.emit_meta)))
    module, *reflections = product.files(output, args.emit_meta)
    write_together([module, *(file._replace(kind=_ANY_REFLECTION) for file in reflections)])
    return output


def _report_tiers(tried: Sequence[tuple[Tier, TranslationError | None]]) -> None:
    if env_vars.RETRY_DEBUG.get():
        for tier, error in tried:
            print(printable(f"[retry-debug] {tier}: {error or 'accepted'}"), file=sys.stderr)


def _count(label: str) -> None:
    if env_vars.TIER_CENSUS.get():
        print(f"[tier-census] {label}", file=sys.stderr)


def _fall_back(why: str, write_bundle: Callable[[str], Path | None]) -> None:
    try:
        if bundle := write_bundle(why):
            complain(f"wrote repro {bundle}")
    except OSError as problem:
        complain(f"no repro bundle: {problem}")
    complain(f"FALLBACK ({why})")
