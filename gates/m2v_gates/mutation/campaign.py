"""Measures the execution gate: how many faults, planted in matching modules, does it catch?"""

from __future__ import annotations

import random
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import partial
from itertools import islice
from typing import Final

from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.manifest import Origin
from m2v_gates.errors import GateError
from m2v_gates.execution.executors import open_executor
from m2v_gates.execution.judging import EarlyVerdict, first_difference, prepare
from m2v_gates.execution.trials import Trial
from m2v_gates.executions import STRICT
from m2v_gates.measure.translating import valid_module
from m2v_gates.mutation.mutants import Mutant, MutantKind, mutants
from m2v_gates.reference.signature import STAGES
from m2v_gates.strict import NotModelled
from m2v_gates.typed_json import Json
from m2v_gates.verdicts import ConstantRoute, JudgeSettings, Subject, VerdictReason
from m2v_gates.workers.child import LossKind, Lost, mark
from m2v_gates.workers.pool import Pool
from metal2vulkan import Entry, tools
from metal2vulkan.errors import ValidationError

_DRAWS_PER_MUTATION: Final = 5
_SITES_TRIED: Final = 50
_BATCH: Final = 64


class MutationOutcome(StrEnum):
    """How a draw ends, where no reason of a verdict says it."""

    Missed = "match"
    DeviceLost = "crash or hang on the device"
    AlreadyWrong = "mismatch before the mutation"
    NoSite = "no site"


@dataclass(frozen=True)
class Mutation:
    """One draw. `kind` is None if its case gave no mutant, and `outcome` then says why."""

    draw: int
    case: str
    origin: Origin
    family: str
    outcome: MutationOutcome | VerdictReason | LossKind = MutationOutcome.Missed
    caught: bool = False
    kind: MutantKind | None = None
    site: int | None = None
    change: str = ""

    def to_json(self) -> dict[str, Json]:
        return asdict(self) | {"kind": self.kind or ""}


@dataclass(frozen=True)
class _Planted:
    mutant: Mutant
    trials: list[Trial]
    seconds: float
    """The CPU time that the original module took."""
    settings: JudgeSettings


def settings_for(case: Case, settings: JudgeSettings) -> JudgeSettings:
    """Unless a device is named, a kernel's mutants run where `check` runs its shipped bytes."""
    is_open = case.stage == "kernel" and not settings.get("device")
    return {**settings, "device": STRICT} if is_open else settings


def run_campaign(
    cases: Sequence[Case],
    count: int,
    seed: int,
    pool: Pool,
    settings: JudgeSettings,
    step: Callable[[], None],
) -> list[Mutation]:
    """Plant `count` faults, and run each mutant against the reference.

    Each draw takes the next family, a case of it, and a site in its module. A draw that gives no
    mutant is kept in the result, and another is made.
    """
    # With constants left open, every launch of a case runs the one module that is mutated.
    settings = {**settings, "constants": ConstantRoute.Specialized}
    draws = islice(enumerate(_draw_cases(cases, seed)), _DRAWS_PER_MUTATION * count)
    done: list[Mutation] = []
    while missing := count - sum(bool(mutation.kind) for mutation in done):
        plantings = [
            (
                Mutation(draw, case.id, case.origin, case.family),
                partial(_plant, case.loaded(), f"{seed}/{draw}", settings_for(case, settings)),
            )
            for draw, case in islice(draws, min(missing, _BATCH))
        ]
        if not plantings:
            raise GateError(f"too few of these cases match to plant {count} faults in them")
        runs = []
        for drawn, reply in pool.map(plantings):
            if isinstance(reply, _Planted):
                kind, site, change = reply.mutant.kind, reply.mutant.site, reply.mutant.change
                mutation = replace(drawn, kind=kind, site=site, change=change)
                runs.append((mutation, partial(_run_mutant, reply)))
            else:
                done.append(
                    replace(drawn, outcome=reply.outcome if isinstance(reply, Lost) else reply)
                )
        for mutation, found in pool.map(runs):
            if isinstance(found, Lost) and not found.marked:
                raise GateError(f"{mutation.case}: {found.cause}\n{found.detail}")
            outcome = MutationOutcome.DeviceLost if isinstance(found, Lost) else found
            caught = outcome is not None
            done.append(replace(mutation, outcome=outcome or MutationOutcome.Missed, caught=caught))
            step()
    return sorted(done, key=lambda mutation: mutation.draw)


def _draw_cases(cases: Sequence[Case], seed: int) -> Iterator[Case]:
    families: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.id):
        if case.stage in STAGES:
            families[case.origin, case.family].append(case)
    generator = random.Random(seed)
    while families:
        for members in generator.sample(list(families.values()), len(families)):
            yield generator.choice(members)


def _plant(
    case: Case, seed: str, settings: JudgeSettings
) -> _Planted | MutationOutcome | VerdictReason:
    """Make a mutant that validates, of a case's module that matches. Otherwise say why not."""
    entry, executor = case.entry, open_executor(settings)
    if not isinstance(entry, Entry):
        return VerdictReason.NotTranslated
    translate = partial(valid_module, case, outside=None)
    facts = (case.id, entry.name, entry.kind, entry.data, case.sidecar, case.options)
    try:
        subject = Subject(*facts, translate, mark, settings, recipes=case.recipes)
        trials = prepare(subject, executor).trials
    except EarlyVerdict as early:
        return early.verdict.reason
    start = time.process_time()
    try:
        if first_difference(trials, executor):
            return MutationOutcome.AlreadyWrong
    except NotModelled:
        return VerdictReason.NotModelled
    seconds = time.process_time() - start
    generator = random.Random(seed)
    original = generator.choice(trials).spirv
    for mutant in islice(mutants(original, generator), _SITES_TRIED):
        try:
            tools.spirv_val(mutant.spirv)
        except ValidationError:
            continue
        mutated = [
            replace(trial, spirv=mutant.spirv) for trial in trials if trial.spirv == original
        ]
        return _Planted(mutant, mutated, seconds, settings)
    return MutationOutcome.NoSite


def _run_mutant(planted: _Planted) -> VerdictReason | None:
    """Run a mutant, and return the reason of its mismatch, or None if it matches."""
    executor = open_executor(planted.settings)
    mark()
    # A mutant may loop forever, and the timer then kills this worker. It counts CPU time, so that
    # a busy machine does not pass for a hang.
    signal.setitimer(signal.ITIMER_PROF, 3 + 10 * planted.seconds)
    try:
        found = first_difference(planted.trials, executor)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return found.reason if found else None
