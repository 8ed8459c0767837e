"""The steps that subcommands share: begin a run, find its cases, and report it."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from m2v_gates.baselines.store import Baselines, require_baselines
from m2v_gates.commands import arguments
from m2v_gates.commands.outputs import check_report, check_reports
from m2v_gates.corpus.cases import Case, load_cases
from m2v_gates.corpus.manifest import Publication, load_manifest
from m2v_gates.corpus.profile_cases import load_with_profiles
from m2v_gates.corpus.profiles import profile_of, target_to_json
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.measure.session import Session
from m2v_gates.reports import WRITERS, markdown, terminal
from m2v_gates.storage import digest, write_text
from m2v_gates.suites.run import GateRun, RunProfile
from m2v_gates.suites.standing import follow_moves, orphan_findings


def begin(args: argparse.Namespace) -> GateRun:
    """A run from the arguments of `add_selection` and `add_workers`."""
    run = GateRun(
        args.command,
        str(args.corpus),
        Selection(),
        recorded_only=getattr(args, "recorded", False),
        baselines=str(args.baselines or ""),
        translator=args.translator,
    )
    try:
        run.selection, run.floor = arguments.selection(args), arguments.held_floor(args)
        if floor := arguments.named_floor(args):
            run.profile = RunProfile(floor.name, digest(target_to_json(floor.profile.target)))
    except GateError:
        with reporting(run, args):
            raise
    return run


@contextmanager
def reporting(run: GateRun, args: argparse.Namespace) -> Iterator[None]:
    """Write the reports when the block ends.

    They are written when it cannot judge, too, so that no earlier run's file stands for this one.
    """
    check_reports(args, args.shards if run.command == "merge" else [args.corpus])
    began = time.monotonic()
    try:
        yield
    except GateError as error:
        run.error = str(error)
        write_reports(run, args)
        raise
    run.seconds = run.seconds or round(time.monotonic() - began, 2)
    write_reports(run, args)
    terminal.show_verdict(run, everything=getattr(args, "all", False))


def open_session(run: GateRun, args: argparse.Namespace) -> Session:
    run.flags = arguments.replay_flags(args)
    return Session(arguments.setup(args), terminal.progress)


def find_cases(run: GateRun) -> tuple[list[Case], list[Case]]:
    """Load the whole corpus and this run's part of it."""
    corpus = load_corpus(run)
    return corpus, choose_cases(run, corpus)


def load_corpus(run: GateRun) -> list[Case]:
    """Load the whole corpus, and settle where the baselines are."""
    manifest = load_manifest(Path(run.corpus))
    run.baselines = run.baselines or str(manifest.baselines)
    if run.command == "rate":
        stated = (source for source in manifest.sources if source.publication != Publication())
        run.publication = {source.name: source.publication for source in stated}
    if run.floor and run.floor not in manifest.profiles:
        manifest = replace(manifest, profiles=(*manifest.profiles, run.floor))
    is_named = bool(run.selection.profile) or any(map(profile_of, run.selection.cases))
    if run.selection.profile == "" and not is_named:
        return load_cases(manifest)
    return load_with_profiles(manifest, samples_only=not is_named)


def choose_cases(run: GateRun, corpus: Sequence[Case], recorded: Iterable[str] = ()) -> list[Case]:
    """Plan this run's part of the corpus. Its filters may also name the ids in `recorded`."""
    chosen = run.selection.choose(corpus, recorded)
    run.plan(case.id for case in chosen)
    return run.selection.shard_of(chosen)


def hold_to_baselines(run: GateRun, corpus: Sequence[Case]) -> Baselines:
    """Load the baselines that judge a run, and note those whose case has moved or is gone."""
    baselines = require_baselines(Path(run.baselines))
    run.baselines_digest = baselines.digest
    baselines = follow_moves(run, corpus, baselines)
    run.standing += orphan_findings(run, corpus, baselines)
    return baselines


def write_reports(run: GateRun, args: argparse.Namespace) -> None:
    for name, writer in WRITERS.items():
        if path := getattr(args, name):
            # The run itself may have put a file there, such as a baseline. A link is spared this,
            # since /dev/stdout may lead to a file that holds the run's own messages by now.
            if not path.is_symlink():
                check_report(f"--{name}", path, writer.opening)
            write_text(path, import_module(writer.module).render(run))
    add_to_step_summary(lambda: markdown.render(run), run.notes)


def add_to_step_summary(render: Callable[[], str], notes: list[str]) -> None:
    """Append Markdown to GitHub's step summary, if there is one. A failure is only a note."""
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(summary, "a", encoding="utf-8") as file:
                file.write(render())
        except OSError as error:
            notes.append(f"cannot add to the step summary {summary}: {error.strerror}")
