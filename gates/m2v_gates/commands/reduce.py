"""`m2v-gates reduce CASE`: the smallest AIR that still fails as the case does."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Final, TypeVar

from m2v_gates import git
from m2v_gates.commands import arguments, one_case
from m2v_gates.commands.outputs import check_case_output
from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Origin
from m2v_gates.errors import GateError
from m2v_gates.measure.session import Session
from m2v_gates.outcomes import FailureKind
from m2v_gates.reduction.failures import (
    MISMATCH,
    Failure,
    is_well_formed,
    observe,
    portable_sidecar,
    with_module,
)
from m2v_gates.reduction.program import TextProgram, printed, read_program
from m2v_gates.reduction.search import Reducer
from m2v_gates.reports.terminal import say
from m2v_gates.storage import write_text
from m2v_gates.verdicts import TIMEOUTS, ConstantRoute, JudgeSettings, VerdictReason
from m2v_gates.workers.child import Lost
from metal2vulkan import env_vars, tools
from metal2vulkan.errors import TranslationError
from metal2vulkan.files import printable, safe_name

_HEADING: Final = "; Reduced from"
_LEAST_SECONDS: Final = 10
_TIMEOUT_FACTOR: Final = 5
"""A candidate may take this many times as long as the case did: an edit can make a loop endless."""

Answer = TypeVar("Answer")


def configure(parser: argparse.ArgumentParser) -> None:
    one_case.add_case(parser)
    add = parser.add_argument
    add("-o", "--output", type=Path, metavar="F", help="default: a .ll in a new temp folder")
    add(
        "--max-seconds",
        type=arguments.seconds,
        default=600.0,
        metavar="SECONDS",
        help="then stop with the smallest so far (default: 600)",
    )
    arguments.add_device(parser)
    arguments.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    began = time.monotonic()
    case = one_case.find_case(args)
    entry = one_case.entry_of(case)
    _check_output(args, case)
    sidecar = portable_sidecar(case)
    case = replace(case.loaded(), sidecar=sidecar)
    setup = arguments.setup(args)
    # By default a case's id chooses the route of its constants, and the result has another id.
    with Session(replace(setup, judge={**setup.judge, "constants": ConstantRoute.Both})) as session:
        failure = _failure(session, case)
        say(f"{case.id}: {failure}")

        def fails(texts: Sequence[str]) -> list[bool]:
            jobs = ((text, partial(is_well_formed, text)) for text in texts)
            sound = [text for text, reply in session.pool.map(jobs) if reply is True]
            cases = [with_module(case, text) for text in sound]
            seen = observe(session.pool, session.setup, cases, failure.outcome == MISMATCH)
            failing = {text for text, each in zip(sound, seen, strict=True) if each == failure}
            return [text in failing for text in texts]

        first = next(
            (each for each in _starting_points(session, case) if fails([str(each)])[0]), None
        )
        if first is None:
            raise GateError("the failure does not remain once LLVM has read and printed the module")
        output = args.output or _new_folder(case) / "reduced.ll"
        search = Reducer(first, entry.name, fails, max(args.n, 1))

        def save() -> None:
            text = _ask(session, partial(printed, str(search.best).encode())) or str(search.best)
            heading = printable(f"{_HEADING} {case.id} ({failure})")
            write_text(output, f"{heading}\n{text}")

        save()
        if sidecar or output.with_suffix(".toml").exists():
            write_text(output.with_suffix(".toml"), sidecar)
        try:
            size = first.size
            for program in search.steps():
                if program.size < size:
                    print(f"m2v-gates: {(size := program.size)} instructions", file=sys.stderr)
                    save()
                if time.monotonic() - began > args.max_seconds:
                    say("stopped by --max-seconds")
                    break
        except KeyboardInterrupt:
            say(f"the smallest so far is in {output}")
            raise
        save()
    effort = f"{search.tried} candidates, {time.monotonic() - began:.1f} s"
    say(f"{first.size} -> {search.best.size} instructions ({effort})")
    say(f"wrote {output}", "bold")
    say(f"    $ {_replay(args, output, failure)}")
    if case.origin == Origin.Compiler:
        say("note: this is still its author's IR; write it anew before it becomes a case", "yellow")
    return 0


def _failure(session: Session, case: Case) -> Failure:
    """Find how a case fails, in translation or else in execution, and set the candidates' time
    limit.
    """
    for executing in (False, True):
        session.identify(driver=executing)
        began = time.monotonic()
        if failure := observe(session.pool, session.setup, [case], executing, retry=True)[0]:
            if failure.cause in (VerdictReason.BadSidecar, VerdictReason.BadRecipe):
                raise GateError(
                    f"{case.id} has a {failure.cause}, not a fault to reduce: {failure.detail}"
                )
            if failure.cause in TIMEOUTS:
                late = f"{failure.cause}: {failure.detail}"
                raise GateError(f"could not judge {case.id}: {late}\nRaise --timeout.")
            if failure.cause == VerdictReason.Endless:  # A count shows that, with no wait.
                counting: JudgeSettings = {**session.setup.judge, "count_work": True}
                session.setup = replace(session.setup, judge=counting)
            limit = max(_LEAST_SECONDS, _TIMEOUT_FACTOR * (time.monotonic() - began))
            if failure.outcome != FailureKind.TimedOut:
                session.pool.timeout = min(session.pool.timeout, limit)
            return failure
    raise GateError(f"nothing to reduce: {case.id} translates, and execution finds no mismatch")


def _starting_points(session: Session, case: Case) -> Iterator[TextProgram]:
    """Yield the forms to start from: with calls inlined and allocas split, then as it is."""
    entry = one_case.entry_of(case)
    forms = [entry.data]
    with suppress(TranslationError):
        forms.insert(0, tools.sanitize(entry).encode())
    yield from filter(None, (_ask(session, partial(read_program, data)) for data in forms))


def _ask(session: Session, job: Callable[[], Answer]) -> Answer | None:
    (reply,) = session.pool.ask_machines(job)[:1]
    return None if isinstance(reply, Lost) else reply


def _new_folder(case: Case) -> Path:
    root = Path(env_vars.REPRO_DIR.get() or tempfile.gettempdir())
    root.mkdir(parents=True, exist_ok=True)
    name = safe_name(one_case.entry_of(case).name)[:60]
    return Path(tempfile.mkdtemp(prefix=f"m2v-reduced-{name}-", dir=root))


def _check_output(args: argparse.Namespace, case: Case) -> None:
    """Refuse an `-o` that would replace an input, or put a compiler's output in the repository."""
    if args.output is None:
        return
    if args.output.suffix.lower() != ".ll":
        raise GateError(f"-o {args.output}: the name must end in .ll")
    source = Path(one_case.entry_of(case).path or os.devnull).resolve()
    target, beside = args.output.resolve(), args.output.with_suffix(".toml")
    if (
        target.with_suffix("") == source.with_suffix("")
        or beside.resolve() == args.corpus.resolve()
    ):
        raise GateError(f"-o {args.output} would replace the case, its sidecar or its manifest")
    check_case_output("-o", args.output, _HEADING.encode())
    if case.origin == Origin.Compiler:
        try:
            top = git.git(args.corpus.parent, "rev-parse", "--show-toplevel")
        except GateError:
            return
        if target.is_relative_to(os.fsdecode(top.rstrip(b"\n"))):
            raise GateError(
                f"-o {args.output} is inside the repository, and {case.id} is not the project's own"
            )


def _replay(args: argparse.Namespace, output: Path, failure: Failure) -> str:
    """The command that shows the failure on the reduced file, whose sidecar has the profile."""
    flags = [f for f in arguments.replay_flags(args) if not f.startswith("--profile")]
    if failure.outcome == MISMATCH:
        words = ["exec", str(output), "--constants=both", *flags]
    else:
        words = ["rate", str(output), *(f for f in flags if not f.startswith("--device"))]
    outside = ["--translator", args.translator] if args.translator else []
    return shlex.join(["m2v-gates", *words, *outside])
