"""Drives the workers through the phases of a run, and fills in a record for each case."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Self, TypeVar

from m2v_gates.corpus.cases import Case, chosen_options
from m2v_gates.corpus.profile_cases import with_profile
from m2v_gates.corpus.profiles import GivenProfile, driver_tool, profile_of
from m2v_gates.errors import GateError
from m2v_gates.executions import STRICT, STRICT_EXECUTOR, forced_options, is_strict
from m2v_gates.measure.baking import bake_case
from m2v_gates.measure.cache import Cache
from m2v_gates.measure.executing import (
    CachedExecution,
    Execution,
    ExecutionStep,
    count_case,
    describe_driver,
    execute_case,
    execution_settings,
    settle_lost,
)
from m2v_gates.measure.pictures import save_pictures
from m2v_gates.measure.records import BakedResult, CaseRecord, TranslationResult
from m2v_gates.measure.toolchain import identify_tools
from m2v_gates.measure.translating import (
    force_tiers,
    lost_result,
    translate_case,
    verify_case,
    warm_up,
)
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.outcomes import RETRY_TIERS, TRANSIENT, FailureKind, Outcome
from m2v_gates.storage import digest
from m2v_gates.typed_json import from_json
from m2v_gates.verdicts import JudgeSettings, VerdictExtra
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import DEFAULT_TIMEOUT, FIRST_SEED, OTHER_SEED, Pool
from metal2vulkan import Entry
from metal2vulkan.options import Tier
from metal2vulkan.target import DEFAULT as DEFAULT_TARGET

Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]
"""Given a phase's name and length, a block whose value is called after each step."""

_Pending = tuple[Case, dict[str, Execution | None]]
"""A case with the executions to run, each with what the cache holds of it."""

T = TypeVar("T")


def _silently(name: str, total: int) -> AbstractContextManager[Callable[[], None]]:
    return nullcontext(lambda: None)


@dataclass(frozen=True)
class Setup:
    """How cases are measured."""

    workers: int = 1
    remotes: Sequence[str] = ()
    timeout: float = DEFAULT_TIMEOUT
    outside: OutsideTranslator | None = None
    cold: bool = False
    """Read nothing from the cache."""
    judge: JudgeSettings = field(default_factory=lambda: JudgeSettings())
    team: str = ""
    """Names the run, if several processes measure for it: see `Pool`."""
    requires_devices: bool = False
    """It is an error if the device that the manifest names for a profile is not here."""


class Session:
    """Workers and the cache, for the length of a `with` block. Each phase adds to `records`."""

    def __init__(self, setup: Setup, progress: Progress = _silently) -> None:
        self.setup = setup
        self.records: dict[str, CaseRecord] = {}
        self.tools: dict[str, str] = {}
        self.missing_devices: dict[str, str] = {}
        """By the name of each profile whose device is not here: why it cannot be opened."""
        self.pool = Pool(
            setup.workers, setup.timeout, setup.remotes, partial(warm_up, setup.outside), setup.team
        )
        # Remote workers need not share their validator and driver, which the keys name.
        self.cache = Cache(read=not setup.cold, write=not setup.remotes)
        self._progress = progress

    def __enter__(self) -> Self:
        self.pool.start(FIRST_SEED)
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.close()
        self.cache.close()

    def identify(self, *, driver: bool) -> None:
        """Fill in `tools`. Every other phase needs this first."""
        if self.setup.outside and not self.setup.remotes:
            self.setup.outside.require_program()
        found = self._ask("identify the tools", identify_tools)
        for key in ("llvm", "translator", "judge"):
            if len({tools[key] for tools in found}) > 1:
                raise GateError(f"the workers do not all have the same {key}")
        self.tools = found[0]
        self.tools["validator"] = "; ".join(sorted({tools["validator"] for tools in found}))
        if driver:
            self.tools["driver"] = self._describe_driver(self.setup.judge)

    def identify_devices(self, cases: Sequence[Case]) -> None:
        """Add to `tools` the driver of each profile that these cases are under."""
        for name, case in {profile_of(case.id): case for case in cases}.items():
            if driver_tool(name) in self.tools or name in self.missing_devices:
                continue
            try:
                self.tools[driver_tool(name)] = self._describe_driver(self._settings(case))
            except GateError as error:
                if self.setup.requires_devices or self.setup.judge.get("device") or not case.device:
                    raise GateError(f"the profile {name}: {error}") from None
                self.missing_devices[name] = str(error)

    def _describe_driver(self, settings: JudgeSettings) -> str:
        drivers = self._ask("open a Vulkan device", partial(describe_driver, settings))
        return "; ".join(sorted(set(drivers)))

    def _settings(self, case: Case) -> JudgeSettings:
        """The judge's, with the device of the case's profile unless the command line names one."""
        return {**self.setup.judge, "device": self.setup.judge.get("device") or case.device}

    def has_driver(self, case: Case) -> bool:
        """Whether a Vulkan driver runs this case. Call `identify_devices` first."""
        is_missing = profile_of(case.id) in self.missing_devices
        return not is_missing and self._settings(case)["device"] != STRICT

    @contextmanager
    def identifying(self, *, driver: bool) -> Iterator[None]:
        """`identify` while the block does other work. The block's own error comes first."""
        background = ThreadPoolExecutor(1)
        identified = background.submit(self.identify, driver=driver)
        background.shutdown(wait=False)  # If the block fails, closing the pool ends the thread.
        yield
        identified.result()

    def translate(self, cases: Sequence[Case], *, fresh: bool, readable: bool = True) -> None:
        """Translate each case. With `fresh`, a cached result is not used, but compared with the new
        one.
        """
        outside = self.setup.outside

        def jobs() -> Iterator[
            tuple[tuple[CaseRecord, str, TranslationResult | None], Callable[[], TranslationResult]]
        ]:
            for record, case in self._load(cases):
                key = self._key("translate", record, case, None)
                plain = None if outside else self.cache.get(key)
                kept = from_json(TranslationResult, plain) if plain else None
                if not fresh:
                    self.cache.count(hit=kept is not None)
                if kept and not fresh:
                    record.result = kept
                    step()
                else:
                    yield (
                        (record, key, kept),
                        partial(translate_case, case, outside, readable and case.readable),
                    )

        with self._progress("translating", len(cases)) as step:
            for (record, key, kept), reply in self.pool.map(jobs()):
                record.result = _result(reply)
                result = replace(record.result, disassembly="", reflection_json="")
                if _is_cacheable(result) and not outside and kept != result:
                    record.stale = kept is not None
                    self.cache.put(key, result.to_json())
                step()

    def bake(self, cases: Sequence[Case]) -> None:
        """Translate the cases that need function constants with those that `exec` would choose."""
        results = ((case, self.records[case.id].result) for case in cases)
        needy = [case for case, result in results if result and result.constants]
        if not needy:
            return

        def jobs() -> Iterator[tuple[tuple[CaseRecord, str], Callable[[], BakedResult]]]:
            for record, case in self._load(needy):
                recipes = [(file.name, file.text) for file in case.recipes]
                key = self._key("bake", record, case, [self.tools["judge"], recipes])
                if plain := self.cache.get(key):
                    record.baked = from_json(BakedResult, plain)
                    step()
                else:
                    yield (record, key), partial(bake_case, case)

        with self._progress("giving constants", len(needy)) as step:
            for (record, key), reply in self.pool.map(jobs()):
                record.baked = BakedResult((), _result(reply)) if isinstance(reply, Lost) else reply
                if _is_cacheable(record.baked.result):
                    self.cache.put(key, record.baked.to_json())
                step()

    def lift_profile(self, cases: Sequence[Case]) -> None:
        """Translate the cases that have no module under their profile with the default one."""
        failed = [case for case in cases if not isinstance(self._outcome(case), Tier)]
        records, self.records = self.records, {}
        try:
            lifted = list(with_profile(failed, GivenProfile(DEFAULT_TARGET.name)))
            self.translate(lifted, fresh=False, readable=False)
            self.bake(lifted)
        finally:
            records, self.records = self.records, records
        for case_id, record in records.items():
            self.records[case_id].unrestricted = (
                record.baked.result if record.baked else record.result
            )

    def repeat(self, cases: Sequence[Case]) -> None:
        """Translate again, with the translator's verifiers on.

        The processes, their hash seeds and folders, and the order of the cases all differ from the
        first time. Verifying doubles the work, so it is left out where the cache says that this
        translator has passed it on the same input, with the same result.
        """
        outside = self.setup.outside
        again = [case for case in cases if self._outcome(case) is not FailureKind.TimedOut]

        def jobs() -> Iterator[
            tuple[tuple[CaseRecord, str | None], Callable[[], TranslationResult]]
        ]:
            """A job that verifies comes with the key under which to keep whether it passed."""
            for record, case in self._load(again, largest_first=False):
                first = record.result and (record.result.fingerprint, record.result.shipped)
                key = self._key("verify", record, case, first)
                static = self._outcome(case) is FailureKind.Invalid  # Equal bytes pass them again.
                if outside or (not record.stale and self.cache.get(key)):
                    job = partial(translate_case, case, outside, readable=False, static=static)
                    yield (record, None), job
                else:
                    yield (record, key), partial(verify_case, case, static)

        with self._progress("repeating", len(again)) as step:
            for (record, key), reply in self.pool.map(jobs(), OTHER_SEED):
                record.repeat = _result(reply)
                if key:
                    self.cache.put(key, _is_cacheable(record.repeat))
                step()

    def force(self, cases: Sequence[Case]) -> None:
        """Force each retry tier on the cases that have a module."""
        translated = [case for case in cases if isinstance(self._outcome(case), Tier)]

        def jobs() -> Iterator[
            tuple[tuple[CaseRecord, str], Callable[[], dict[Tier, TranslationResult]]]
        ]:
            for record, case in self._load(translated):
                key = self._key("force", record, case, record.result and record.result.shipped)
                plain = None if record.stale else self.cache.get(key)
                self.cache.count(hit=plain is not None)
                if plain is None:
                    yield (record, key), partial(force_tiers, case, RETRY_TIERS)
                else:
                    record.forced = from_json(dict[Tier, TranslationResult], plain)
                    step()

        with self._progress("forcing tiers", len(translated)) as step:
            for (record, key), reply in self.pool.map(jobs()):
                if isinstance(reply, Lost):
                    reply = dict.fromkeys(RETRY_TIERS, _result(reply))
                record.forced = reply
                if all(map(_is_cacheable, record.forced.values())):
                    self.cache.put(key, {t: r.to_json() for t, r in record.forced.items()})
                step()

    def execute(self, cases: Sequence[Case]) -> None:
        """Run each of the cases' `executions`.

        A verdict is reused when the input, the judge and the device are the same, and either the
        translator is too or it still gives the same modules.
        """
        outside = self.setup.outside
        self.identify_devices(cases)
        translator = None if outside else self._translator()

        def pending() -> Iterator[_Pending]:
            for record, case in self._load(case for case in cases if case.executions):
                earlier: dict[str, Execution | None] = {}
                for name in case.executions:
                    plain = self.cache.get(self._execution_key(record, case, name))
                    kept = from_json(CachedExecution, plain) if plain else None
                    if kept and translator and translator == kept.translator and not record.stale:
                        record.executions[name] = kept.execution.verdict
                        self.cache.count(hit=True)
                        step()
                    else:
                        earlier[name] = kept.execution if kept else None
                if earlier:
                    yield case, earlier

        def run(batches: Iterable[_Pending]) -> Iterator[_Pending]:
            """A case is one job. If that is lost, the executions that need not be to blame are
            yielded, to be run again.
            """
            jobs = (
                (
                    (case, earlier),
                    partial(execute_case, case, outside, self._settings(case), earlier),
                )
                for case, earlier in batches
            )
            for (case, earlier), reply in self.pool.map(jobs):
                settled = _to_blame(reply, list(earlier)) if isinstance(reply, Lost) else earlier
                for name in settled:
                    self._keep(case, name, reply if isinstance(reply, Lost) else reply[name])
                    step()
                yield from ((case, {n: was}) for n, was in earlier.items() if n not in settled)

        with self._progress("executing", sum(len(case.executions) for case in cases)) as step:
            apart = list(run(pending()))
            while apart:
                apart = list(run(apart))
        for case in cases:
            if case.executions:
                record = self.records[case.id]
                record.executions = {name: record.executions[name] for name in case.executions}

    def _keep(self, case: Case, name: str, reply: Execution | Lost) -> None:
        record = self.records[case.id]
        if isinstance(reply, Lost):
            if reply.lost_device:  # A device that stays broken says nothing about a module.
                probe = partial(describe_driver, self._settings(case))
                self._ask(f"use the device since it was lost in {case.id}", probe)
            count = partial(count_case, case, self.setup.outside, self._settings(case), name)
            verdict = settle_lost(self.pool, reply, count)
            where = verdict.extra or VerdictExtra(device=self._device(case, name))
            record.executions[name] = replace(verdict, extra=where)
        else:
            record.executions[name] = save_pictures(reply.verdict, record.id)
            if reply.is_cacheable:
                kept = CachedExecution(reply, None if self.setup.outside else self._translator())
                self.cache.put(self._execution_key(record, case, name), asdict(kept))
        self.cache.count(hit=not isinstance(reply, Lost) and reply.reused)

    def _device(self, case: Case, execution: str) -> str:
        tool = driver_tool(profile_of(case.id))
        return STRICT_EXECUTOR if is_strict(execution) else self.tools[tool]

    def _execution_key(self, record: CaseRecord, case: Case, name: str) -> str:
        settings = {k: v for k, v in execution_settings(name, self._settings(case)).items() if v}
        judge = [self.tools["judge"], self._device(case, name), settings, bool(self.setup.outside)]
        options = chosen_options(forced_options(name, case.options))
        shipped = chosen_options(case.shipped_options or case.options)
        recipes = [(file.name, file.text) for file in case.recipes]
        return digest(judge, record.input, _entry(case), options, shipped, recipes, length=32)

    def _ask(self, purpose: str, job: Callable[[], T]) -> list[T]:
        """Run a job on each machine. `purpose` completes the error "cannot ..."."""
        replies = []
        for reply in self.pool.ask_machines(job):
            if isinstance(reply, Lost):
                raise GateError(f"cannot {purpose}: {reply.cause}\n{reply.detail}")
            replies.append(reply)
        return replies

    def _load(
        self, cases: Iterable[Case], largest_first: bool = True
    ) -> Iterator[tuple[CaseRecord, Case]]:
        """Yield each case with its record, reading its input only when it is asked for.

        By default the largest come first, so that no worker is left with a long case at the end.
        """
        for case in sorted(cases, key=lambda case: (case.size, case.id), reverse=largest_first):
            case = case.loaded()
            if case.id not in self.records:
                facts = case.id, case.origin, case.family, case.stage, case.size
                self.records[case.id] = CaseRecord(
                    *facts, case.input_digest(), case.sampled, case.expect
                )
            yield self.records[case.id], case

    def _outcome(self, case: Case) -> Outcome | None:
        result = self.records[case.id].result
        return result.outcome if result else None

    def _translator(self) -> str:
        """What identifies the translator and its validator in a cache key."""
        return "".join(self.tools[key] for key in ("translator", "validator", "installation"))

    def _key(self, purpose: str, record: CaseRecord, case: Case, extra: object) -> str:
        return digest([purpose, self._translator(), record.input, _entry(case), extra], length=32)


def _entry(case: Case) -> tuple[str, str]:
    """What tells apart the entry points of one module, or two unreadable files."""
    return case.entry.name if isinstance(case.entry, Entry) else str(case.entry), case.stage


def _to_blame(lost: Lost, executions: list[str]) -> list[str]:
    """Those of a lost job's executions that would be lost on their own too."""
    if len(executions) == 1:
        return executions
    if not (lost.is_late and isinstance(lost.step, ExecutionStep)):
        return []
    return executions if lost.step.is_reference else [lost.step.execution]


def _result(reply: TranslationResult | Lost) -> TranslationResult:
    return lost_result(reply) if isinstance(reply, Lost) else reply


def _is_cacheable(result: TranslationResult) -> bool:
    """Whether to cache a result. A crash or a timeout may be the machine's doing."""
    return result.outcome not in TRANSIENT
