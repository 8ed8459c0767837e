"""Measures the execution gate: how many faults, planted in matching modules, does it catch?"""

from __future__ import annotations

import random
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Final

from m2v_gates.corpus.cases import Case
from m2v_gates.errors import GateError
from m2v_gates.execution.drivers import judge_device
from m2v_gates.execution.judging import EarlyVerdict, first_difference, prepare
from m2v_gates.execution.trials import Trial
from m2v_gates.measure.translating import valid_module
from m2v_gates.mutation.mutants import Mutant, mutants
from m2v_gates.reference.signature import STAGES
from m2v_gates.verdicts import Subject
from m2v_gates.workers.child import Lost, mark
from m2v_gates.workers.pool import Pool
from metal2vulkan import Entry, tools
from metal2vulkan.errors import ValidationError

_DRAWS_PER_MUTATION: Final = 5
_SITES_TRIED: Final = 50
_BATCH: Final = 64


@dataclass(frozen=True)
class Mutation:
    """One draw. `kind` is empty if its case gave no mutant, and `outcome` then says why."""

    draw: int
    case: str
    origin: str
    family: str
    outcome: str
    caught: bool = False
    kind: str = ""
    site: int | None = None
    change: str = ""


@dataclass(frozen=True)
class _Planted:
    mutant: Mutant
    trials: list[Trial]
    seconds: float
    """The CPU time that the sound module took."""


def measure(
    cases: Sequence[Case],
    count: int,
    seed: int,
    pool: Pool,
    settings: Mapping[str, Any],
    step: Callable[[], None],
) -> list[Mutation]:
    """Draws until there are `count` mutants: families in turn, then a case, then a site."""
    # With constants left open, every launch of a case runs the one module that is mutated.
    settings = {**settings, "constants": "specialized"}
    draws = islice(enumerate(_draw(cases, seed)), _DRAWS_PER_MUTATION * count)
    done: list[Mutation] = []
    while missing := count - sum(bool(mutation.kind) for mutation in done):
        plantings = [
            (
                Mutation(draw, case.id, case.origin, case.family, ""),
                partial(_plant, case.loaded(), f"{seed}/{draw}", settings),
            )
            for draw, case in islice(draws, min(missing, _BATCH))
        ]
        if not plantings:
            raise GateError(f"too few of these cases match to plant {count} faults in them")
        hunts = []
        for drawn, reply in pool.map(plantings):
            if isinstance(reply, _Planted):
                kind, site, change = reply.mutant.kind, reply.mutant.site, reply.mutant.change
                mutation = replace(drawn, kind=str(kind), site=site, change=change)
                hunts.append((mutation, partial(_hunt, reply, settings)))
            else:
                done.append(
                    replace(drawn, outcome=reply.outcome if isinstance(reply, Lost) else reply)
                )
        for mutation, found in pool.map(hunts):
            if isinstance(found, Lost):
                if not found.marked:
                    raise GateError(f"{mutation.case}: {found.cause}\n{found.detail}")
                found = "crash or hang on the device"
            done.append(replace(mutation, outcome=found or "match", caught=found is not None))
            step()
    return sorted(done, key=lambda mutation: mutation.draw)


def _draw(cases: Sequence[Case], seed: int) -> Iterator[Case]:
    families: dict[tuple[str, str], list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: case.id):
        if case.stage in STAGES:
            families[case.origin, case.family].append(case)
    generator = random.Random(seed)
    while families:
        for members in generator.sample(list(families.values()), len(families)):
            yield generator.choice(members)


def _plant(case: Case, seed: str, settings: Mapping[str, Any]) -> _Planted | str:
    """A mutant that validates, of a module that matches. Otherwise why there is none."""
    entry, device = case.entry, judge_device(settings)
    if not isinstance(entry, Entry):
        return "not translated"
    translate = partial(valid_module, case, outside=None)
    facts = (case.id, entry.name, entry.kind, entry.data, case.sidecar, case.options)
    try:
        trials, _ = prepare(Subject(*facts, translate, mark, settings), device)
    except EarlyVerdict as settled:
        return settled.verdict.reason
    start = time.process_time()
    if first_difference(trials, device):
        return "mismatch before the mutation"
    seconds = time.process_time() - start
    generator = random.Random(seed)
    sound = generator.choice(trials).spirv
    for mutant in islice(mutants(sound, generator), _SITES_TRIED):
        try:
            tools.spirv_val(mutant.spirv)
        except ValidationError:
            continue
        mutated = [replace(trial, spirv=mutant.spirv) for trial in trials if trial.spirv == sound]
        return _Planted(mutant, mutated, seconds)
    return "no site"


def _hunt(planted: _Planted, settings: Mapping[str, Any]) -> str | None:
    device = judge_device(settings)
    mark()
    # The timer ends this worker. It counts CPU time, so that a busy machine catches nothing.
    signal.setitimer(signal.ITIMER_PROF, 3 + 10 * planted.seconds)
    try:
        found = first_difference(planted.trials, device)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return found.reason if found else None
