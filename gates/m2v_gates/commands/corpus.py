"""`m2v-gates corpus add|list|verify`: look after a manifest."""

from __future__ import annotations

import argparse
import json
import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Final

from m2v_gates.baselines.changes import orphans
from m2v_gates.baselines.moves import after_moves, find_moves
from m2v_gates.baselines.store import load_baselines
from m2v_gates.commands import arguments
from m2v_gates.corpus.cases import Case, load_cases
from m2v_gates.corpus.manifest import (
    DEFAULT_MANIFEST,
    REQUIREMENT,
    Manifest,
    Origin,
    Source,
    Wheel,
    load_manifest,
)
from m2v_gates.corpus.selection import Selection
from m2v_gates.corpus.tables import toml_lines
from m2v_gates.corpus.wheels import locate, wheel_sha256
from m2v_gates.errors import GateError
from m2v_gates.outcomes import FailureKind
from m2v_gates.reports.terminal import say, show_table
from m2v_gates.storage import locked
from m2v_gates.typed_json import Json
from metal2vulkan import Entry
from metal2vulkan.errors import TranslationError
from metal2vulkan.files import write_atomic

_KEYS: Final = ("origin", "readable", "sample", "execute", "licence")


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, metavar="ACTION")
    add = actions.add_parser("add", help="add a source to a manifest").add_argument
    add("source", metavar="SOURCE", help="a folder, a library, or a wheel as NAME==VERSION")
    add("corpus", nargs="?", type=Path, default=Path(DEFAULT_MANIFEST), metavar="MANIFEST")
    add("--name", help="the first part of its cases' ids (default: from SOURCE)")
    add(
        "--member",
        action="append",
        metavar="PATH",
        help="the file in the wheel, or with * all that match; repeat to descend",
    )
    add("--platform", metavar="TAG", help=f"the wheel's (default: {Wheel.platform})")
    add("--sha256", help="the wheel's (default: that of the one that pip downloads now)")
    add("--origin", choices=[Origin.Compiler.value, Origin.Project.value], help="who wrote the AIR")
    add("--readable", action="store_true", default=None, help="keep disassembly in the baselines")
    add("--sample", type=int, metavar="N", help="check only so many cases on every change")
    add("--execute", type=int, metavar="N", help="and execute so many of those")
    add("--licence", "--license", metavar="TEXT", help="for the reader")
    listing = actions.add_parser("list", help="show the sources, or their cases")
    arguments.add_corpus(listing)
    add = listing.add_argument
    add("--cases", action="store_true", help="a line for each case")
    add("-k", dest="keyword", default="", metavar="EXPR", help="these cases only")
    add("--json", action="store_true", help="print the cases as JSON")
    verifying = actions.add_parser("verify", help="check hashes, files and the baselines' inputs")
    arguments.add_corpus(verifying)
    verifying.add_argument("--baselines", type=Path, metavar="DIR", help="default: the manifest's")


def run(args: argparse.Namespace) -> int:
    return {"add": _add, "list": _list, "verify": _verify}[args.action](args)


def source_name(path: str) -> str:
    """Derive from a path a name that a manifest accepts for a source."""
    return re.sub(r"[^a-z0-9_]+", "-", Path(path).stem.lower()).strip("-_")[:64] or "shaders"


def _add(args: argparse.Namespace) -> int:
    """Append a source to the manifest, once a draft with it loads and has a case to read."""
    path: Path = args.corpus
    if path.suffix.lower() != ".toml" or not path.is_file():
        raise GateError(f"no manifest at {path}: `m2v-gates init` writes one")
    table = _location(args) | {k: v for k in _KEYS if (v := getattr(args, k)) is not None}
    wheel_name = str(table.get("requirement", "")).partition("==")[0]
    name = args.name or source_name(wheel_name or args.source)
    with locked(path.parent):
        sources = load_manifest(path).sources
        if name in (source.name for source in sources):
            raise GateError(f"{path} has a source called {name} already: choose another --name")
        old = path.read_bytes()
        addition = f"\n[sources.{toml_lines({name: 0}).rpartition(' =')[0]}]\n{toml_lines(table)}"
        addition = "\n" * (not old.endswith(b"\n")) + addition
        new = old + addition.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
        with tempfile.NamedTemporaryFile(suffix=".toml", prefix=".", dir=path.parent) as draft:
            Path(draft.name).write_bytes(new)
            try:
                added = load_manifest(Path(draft.name)).sources[-1]
            except GateError as error:
                raise GateError(str(error).replace(draft.name, str(path))) from None
        _refuse_overlap(added, sources)
        cases = load_cases(Manifest(path, (added,)))
        if not any(isinstance(case.entry, Entry) for case in cases):
            raise GateError(f"{args.source} holds no entry point that can be read")
        write_atomic(path, new)
    say(f"added {name} to {path}, with {len(cases)} cases; `m2v-gates refresh` records them")
    return 0


def _location(args: argparse.Namespace) -> dict[str, Json]:
    """The keys that say where a new source is: a path, or a pinned wheel."""
    if os.path.exists(args.source) or not re.fullmatch(REQUIREMENT, args.source):
        if args.member or args.sha256 or args.platform:
            flags = "--platform, --member and --sha256"
            raise GateError(f"{flags} are for a wheel, given as NAME==VERSION")
        relative = os.path.relpath(Path(args.source).resolve(), args.corpus.parent.resolve())
        return {"path": Path(relative).as_posix()}
    if not args.member:
        raise GateError("a wheel needs --member: the path of the library in it, or '*' for all")
    wheel = Wheel(args.source, "", (), args.platform or Wheel.platform)
    return {
        "requirement": args.source,
        "sha256": args.sha256 or wheel_sha256(wheel),
        **({"platform": args.platform} if args.platform else {}),
        "member": args.member if len(args.member) > 1 else args.member[0],
    }


def _refuse_overlap(added: Source, sources: Sequence[Source]) -> None:
    for source in sources:
        ours, theirs = added.location, source.location
        if isinstance(ours, Path) and isinstance(theirs, Path):
            ours, theirs = ours.resolve(), theirs.resolve()
            if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
                raise GateError(
                    f"{ours} overlaps the source {source.name}: cases would count twice"
                )
        elif ours == theirs:
            raise GateError(f"that is the source {source.name} already")


def _list(args: argparse.Namespace) -> int:
    manifest = load_manifest(args.corpus)
    cases = load_cases(manifest)
    if args.keyword:
        cases = Selection(full=True, keyword=args.keyword).choose(cases)
    cases.sort(key=lambda case: case.id)
    if args.json:
        keys = ("id", "origin", "family", "stage", "size", "sampled")
        plain = [{key: getattr(case, key) for key in keys} for case in cases]
        print(json.dumps({"format": "m2v-gates cases", "version": 1, "cases": plain}, indent=1))
    elif args.cases or args.keyword:
        for case in cases:
            say(f"{case.id}  {case.stage}  {case.family}{'' if case.sampled else '  (--full)'}")
    else:
        header = ("source", "origin", "from", "licence", "stages", "cases", "sampled", "executed")
        show_table(str(args.corpus), header, (_row(s, cases) for s in manifest.sources), 5)
    return 0


def _row(source: Source, corpus: Sequence[Case]) -> Sequence[object]:
    cases = [case for case in corpus if case.id.partition("/")[0] == source.name]
    stages = sorted(Counter(case.stage for case in cases).items())
    return (
        source.name,
        source.origin.value,
        getattr(source.location, "requirement", source.location),
        source.licence,
        ", ".join(f"{count} {stage}" for stage, count in stages),
        len(cases),
        sum(case.sampled for case in cases),
        sum(bool(case.executions) for case in cases),
    )


def _verify(args: argparse.Namespace) -> int:
    manifest = load_manifest(args.corpus)
    manifest = replace(manifest, baselines=args.baselines or manifest.baselines)
    for source in manifest.sources:
        locate(source, verify=True)
    cases = Selection(full=True).choose(load_cases(manifest))
    problems = [*_damaged_cases(cases), *_baseline_problems(manifest, cases)]
    for case_id, problem in problems:
        say(f"FAIL {case_id}: {problem}", "red")
    counts = f"{len(manifest.sources)} sources, {len(cases)} cases, {len(problems)} problems"
    say(f"m2v-gates corpus verify: {'FAIL' if problems else 'PASS'}; {counts}")
    return int(bool(problems))


def _damaged_cases(cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
    for case in cases:
        try:
            if not isinstance(case.entry, Entry):
                raise case.entry
            if not case.entry.matches_hash():
                yield case.id, "its bytes do not have the hash that the library records"
        except TranslationError as error:
            if not (case.expect and case.expect.outcome is FailureKind.Refused):
                yield case.id, f"cannot be read: {error}"


def _baseline_problems(manifest: Manifest, cases: Sequence[Case]) -> Iterator[tuple[str, str]]:
    """Find the cases whose input is not the recorded one, and the baselines with no case."""
    baselines = load_baselines(manifest.baselines)
    if not baselines.digest:
        say(f"note: no baselines in {manifest.baselines} to hold the inputs to", "yellow")
        return
    moves = find_moves(baselines.cases, cases)
    baselines = replace(baselines, cases=after_moves(baselines.cases, moves))
    for case in cases:
        if case.id in moves:
            yield case.id, f"it has moved from {moves[case.id]}: `m2v-gates refresh` records that"
        elif recorded := baselines.cases.get(case.id):
            if recorded.input != case.input_digest():
                yield case.id, "its input is not the recorded one"
        elif case.sampled:
            yield case.id, "it has no baseline"
    for case_id in orphans(cases, Selection(), baselines):
        yield case_id, "it has a baseline, but has left the corpus or the sample"
