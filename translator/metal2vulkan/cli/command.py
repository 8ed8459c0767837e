"""The command's three modes, and how it ends."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from metal2vulkan import isolation
from metal2vulkan.cascade import as_stage
from metal2vulkan.cli.arguments import parse_arguments
from metal2vulkan.cli.jobs import job_for, produce
from metal2vulkan.cli.report import (
    FAILURE,
    OutputError,
    complain,
    report_failure,
    report_success,
)
from metal2vulkan.container import Entry, Library, Module, locate, open_library
from metal2vulkan.errors import OptionError, TranslationError
from metal2vulkan.files import printable, replacing


def _write_together(outputs: dict[str, bytes]) -> None:
    """No file is replaced until all have been written."""
    try:
        with ExitStack() as stack:
            for path, data in outputs.items():
                file = stack.enter_context(replacing(path))
                file.write(data)
                file.flush()
    except OSError as error:
        raise OutputError.of(path, error) from None


def _translate_one(args: argparse.Namespace, module: Module) -> int:
    output = args.output or os.path.splitext(args.input)[0] + ".spv"
    paths = [os.path.realpath(path) for path in (args.input, output, args.emit_meta) if path]
    if len(set(paths) - {os.devnull}) < len(paths) - paths.count(os.devnull):
        raise OptionError("bad option", "the input and the outputs must be different files")
    with job_for(args, module) as job:
        product = isolation.call(produce, job, bool(args.emit_meta))
    outputs = {output: product.spirv}
    if product.reflection is not None:
        outputs[args.emit_meta] = product.reflection.encode()
    _write_together(outputs)
    report_success(job, product, output)
    return 0


def _selected(args: argparse.Namespace, library: Library) -> list[Entry]:
    stage = as_stage(args.stage)
    return [
        entry
        for entry in library.entries
        if stage in (None, entry.stage) and args.entry in (None, entry.name, entry.label)
    ]


def _run(args: argparse.Namespace) -> int:
    source: Module | str = args.input
    try:
        if not (args.all or args.list):
            source = locate(args.input, args.entry, as_stage(args.stage))
            return _translate_one(args, source)
        library = open_library(args.input)
        for path, problem in library.problems:
            report_failure(args, path, problem, os.path.join(args.input, path))
        if args.all:
            from metal2vulkan.cli.batch import translate_all

            return translate_all(args, _selected(args, library), len(library.problems))
        for entry in _selected(args, library):
            print(f"{printable(entry.label)}\t{printable(entry.kind)}")
        return FAILURE if library.problems else 0
    except TranslationError as error:
        report_failure(args, args.input, error, source)
        return FAILURE


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command. Without `argv` it takes the process as its own, and may fork it."""
    args = parse_arguments(argv)
    if argv is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        if not args.all:
            isolation.start_by_forking()
    try:
        code = _run(args)
        print(end="", flush=True)
        return code
    except KeyboardInterrupt:
        complain("interrupted")
        return 128 + signal.SIGINT
    except OSError as error:  # Standard output is full, or its reader has gone.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        if not isinstance(error, BrokenPipeError):
            complain(f"FALLBACK ({error})")
        return FAILURE
