"""Measures one version of a case with one version of the translator, as today's gates would."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from m2v_gates.bisection.translators import RevisionTranslator, TranslatorVersion
from m2v_gates.corpus.cases import Case
from m2v_gates.measure.executing import count_case, execute_case, settle_lost
from m2v_gates.measure.records import TranslationResult
from m2v_gates.measure.translating import lost_result, translate_case
from m2v_gates.verdicts import JudgeSettings, Verdict
from m2v_gates.workers.child import Lost
from m2v_gates.workers.pool import Pool
from metal2vulkan.options import Tier

T = TypeVar("T")


@dataclass
class TrialResults:
    """What is known of one input under one translator. Commits that have both share it."""

    translations: dict[tuple[Tier | None, bool], TranslationResult] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)


@dataclass(frozen=True)
class CommitTrial:
    """A commit's case and translator. Its methods raise `GateError` if they cannot be run."""

    case: Case
    version: TranslatorVersion
    pool: Pool
    settings: JudgeSettings
    known: TrialResults

    def translation(self, tier: Tier | None = None, *, static: bool = False) -> TranslationResult:
        """Translate the case, in a forced tier if one is given.

        The static checks are today's, and an older module may fail one that came after it. So they
        run only where `static` asks for them.
        """
        if (tier, static) not in self.known.translations:
            case, translator = self.case, self.version.translator
            if tier:
                case = replace(case, options=replace(case.options, tier=tier))
            reply = self._run(partial(translate_case, case, translator, False, static=static))
            result = lost_result(reply) if isinstance(reply, Lost) else reply
            self.known.translations[tier, static] = result
            if not result.failed:
                self.known.translations[tier, False] = result
        return self.known.translations[tier, static]

    def verdicts(self, executions: Sequence[str]) -> list[Verdict]:
        """Run these executions, by their names in `m2v_gates.executions`."""
        if lacking := dict.fromkeys(name for name in executions if name not in self.known.verdicts):
            given = self.case, self.version.translator, self.settings
            reply = self._run(partial(execute_case, *given, lacking))
            for name in lacking:
                if not isinstance(reply, Lost):
                    self.known.verdicts[name] = reply[name].verdict
                elif len(lacking) == 1:
                    count = self._job(partial(count_case, *given, name))
                    self.known.verdicts[name] = settle_lost(self.pool, reply, count)
                else:  # Only one of them may be at fault.
                    self.verdicts([name])
        return [self.known.verdicts[name] for name in executions]

    def _run(self, job: Callable[[], T]) -> T | Lost:
        ((_, reply),) = self.pool.map([(None, self._job(job))])
        return reply

    def _job(self, job: Callable[[], T]) -> Callable[[], T]:
        return partial(_closing, self.version.translator, job)


def _closing(translator: object, job: Callable[[], T]) -> T:
    """Run a job in a worker, and then end the process that its translator may have started."""
    try:
        return job()
    finally:
        if isinstance(translator, RevisionTranslator):
            translator.close()
