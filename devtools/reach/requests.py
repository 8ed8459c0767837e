"""Records the translations that `check` asks for, by watching its own measuring code at work.

Tiers, simd modes and baked constants depend on the manifest, the launches and the device. Watching
keeps this tool right when any of those rules changes.
"""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar
from unittest import mock

from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.selection import Selection
from m2v_gates.errors import GateError
from m2v_gates.measure.cache import Cache
from m2v_gates.measure.executing import Execution
from m2v_gates.measure.session import Session, Setup
from m2v_gates.reports import terminal
from m2v_gates.storage import digest
from m2v_gates.suites import DETERMINISM
from m2v_gates.suites.measuring import measure
from m2v_gates.suites.run import GateRun
from m2v_gates.verdicts import Status
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import FIRST_SEED, Pool
from metal2vulkan import Cascade, TransformOptions
from metal2vulkan.host.cascade import Job

Key = TypeVar("Key")
T = TypeVar("T")


@dataclass(frozen=True)
class Requests:
    """The options with which one case is translated. A forced tier is one of the options."""

    executed: tuple[TransformOptions, ...] = ()
    """Those that give a module whose bytes ran and matched."""
    others: tuple[TransformOptions, ...] = ()


@dataclass(frozen=True)
class _Made:
    """One translation, with a digest of its module. A refusal has none."""

    options: TransformOptions
    module: str | None


def record_requests(corpus: Path, cases: Sequence[Case], workers: int) -> dict[str, Requests]:
    """Measure the cases as `check` does. Verdicts come from the cache where it has them."""
    run = GateRun("check", str(corpus), Selection())
    run.choose_gates((), [DETERMINISM.name])  # It repeats translations, and adds none.
    session = Session(Setup(workers), terminal.progress)
    session.cache.close()
    session.cache = _ReadOnlyCache()
    session.pool = pool = _WatchedPool(workers)
    with session:
        session.identify(driver=True)
        # For a translator that it has not seen, a session makes every module again.
        session.tools["translator"] = uuid.uuid4().hex
        measure(session, run, cases)
    return {case.id: _requests(pool.made[case.id], pool.matched[case.id]) for case in cases}


def _requests(made: Iterable[_Made], matched: set[str]) -> Requests:
    # Keyed by text, since options with the constants 0.0 and -0.0 compare equal.
    unique = [each for _, each in sorted({repr(each.options): each for each in made}.items())]
    return Requests(
        tuple(each.options for each in unique if each.module in matched),
        tuple(each.options for each in unique if each.module not in matched),
    )


class _ReadOnlyCache(Cache):
    def put(self, key: str, plain: object) -> None:
        pass


class _WatchedPool(Pool):
    """A pool that notes, by case, what its jobs translate and which modules match."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self.made: dict[str, list[_Made]] = defaultdict(list)
        self.matched: dict[str, set[str]] = defaultdict(set)

    def map(
        self,
        jobs: Iterable[tuple[Key, Callable[[], T]]],
        seed: int = FIRST_SEED,
        *,
        retry: bool = True,
    ) -> Iterator[tuple[Key, T | Lost]]:
        watched = (((key, _case_of(job)), partial(_watch, job)) for key, job in jobs)
        for (key, case), reply in super().map(watched, seed, retry=retry):
            if isinstance(reply, Lost):
                raise GateError(f"{case}: {reply.cause}\n{reply.detail}")
            result, made = reply
            self.made[case] += made
            ran = set(_matched_options(result))
            self.matched[case] |= {e.module for e in made if e.module and repr(e.options) in ran}
            yield key, result


def _matched_options(result: object) -> Iterator[str]:
    """The options of each module that matched in a job, as text."""
    for each in result.values() if isinstance(result, dict) else ():
        if isinstance(each, Execution) and each.verdict.status is Status.Match:
            yield from (repr(options) for options in each.options)


def _case_of(job: object) -> str:
    assert isinstance(job, partial)
    return next(argument.id for argument in job.args if isinstance(argument, Case))


def _watch(job: Callable[[], T]) -> tuple[T, list[_Made]]:
    """Run a job inside a worker, and list the translations that it makes."""
    made: list[_Made] = []
    run = Job.run

    def noting(translation: Job) -> Cascade:
        options = translation.options
        if not translation.exhaustive:
            made.append(_Made(options, None))  # This stands if the input is refused outright.
        cascade = run(translation)
        for attempt in cascade.attempts:
            forced = replace(options, tier=attempt.tier) if translation.exhaustive else options
            made.append(_Made(forced, digest(attempt.spirv) if attempt.spirv else None))
        return cascade

    with mock.patch.object(Job, "run", noting):
        return job(), made
