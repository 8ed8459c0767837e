"""The jobs that hand one case to the execution judge inside a worker.

They import the judge when they run. It loads NumPy, LLVM and Vulkan, which the controller and a
worker that only translates do not need.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from m2v_gates.corpus.cases import Case, chosen_options
from m2v_gates.measure.translating import valid_module
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.storage import digest
from m2v_gates.verdicts import (
    TIMEOUTS,
    JudgeSettings,
    Status,
    Subject,
    ValidModule,
    Verdict,
    VerdictReason,
)
from m2v_gates.workers.child import LossKind, Lost, mark
from metal2vulkan import Entry
from metal2vulkan.errors import CrashError, TranslationError, ValidatorError
from metal2vulkan.options import TransformOptions


@dataclass(frozen=True)
class Execution:
    """A verdict, with the modules that it was reached on."""

    verdict: Verdict
    modules: Sequence[tuple[str, str]] = ()
    """For each translation that the judge asked for: its options as JSON, and a digest of the
    module or the error that it got."""
    reused: bool = False
    """It is an earlier verdict, whose modules have not changed."""
    translator_crashed: bool = False
    """The translator or the validator crashed in one of those translations."""

    @property
    def is_cacheable(self) -> bool:
        """Whether to cache it. A mismatch is judged anew, which writes its pictures again."""
        is_mismatch = self.verdict.status is Status.Mismatch
        return not (is_mismatch or self.translator_crashed or self.verdict.reason in TIMEOUTS)


@dataclass(frozen=True)
class CachedExecution:
    """What the cache holds of an execution."""

    execution: Execution
    translator: str | None
    """Identifies the translator. While it is the same, the modules need not be made again."""


def describe_driver(settings: JudgeSettings) -> str:
    from m2v_gates.execution.judging import describe_device

    return describe_device(settings)


def execute_case(
    case: Case,
    outside: OutsideTranslator | None,
    settings: JudgeSettings,
    earlier: Execution | None,
) -> Execution:
    """Judge a case, unless every module behind its earlier verdict is still the same."""
    # Keyed by text, since options with the constants 0.0 and -0.0 compare equal.
    answers: dict[str, ValidModule | TranslationError] = {}

    def answer(options: TransformOptions) -> ValidModule | TranslationError:
        if repr(options) not in answers:
            try:
                answers[repr(options)] = valid_module(case, options, outside)
            except TranslationError as error:
                answers[repr(options)] = error
        return answers[repr(options)]

    if earlier and all(
        _digest(answer(_options_from_json(given))) == was for given, was in earlier.modules
    ):
        return replace(earlier, reused=True)
    asked: dict[str, tuple[str, str]] = {}

    def translate(options: TransformOptions) -> ValidModule:
        module = answer(options)
        asked[repr(options)] = _options_to_json(options), _digest(module)
        if isinstance(module, TranslationError):
            raise module
        return module

    try:
        if not isinstance(case.entry, Entry):
            raise case.entry
        entry, data = case.entry, case.entry.data
    except TranslationError as error:
        return Execution(Verdict(Status.Inconclusive, VerdictReason.NotTranslated, str(error)))
    from m2v_gates.execution.judging import judge

    subject = Subject(
        case.id, entry.name, entry.kind, data, case.sidecar, case.options, translate, mark, settings
    )
    verdict = judge(subject)
    crashed = any(isinstance(each, CrashError | ValidatorError) for each in answers.values())
    return Execution(verdict, list(asked.values()), translator_crashed=crashed)


def lost_verdict(lost: Lost) -> Verdict:
    """The verdict on a lost job: a mismatch if the device had the module, else inconclusive."""
    is_late, detail = lost.outcome is LossKind.TimedOut, f"{lost.cause}\n{lost.detail}".strip()
    if lost.marked:
        reason = VerdictReason.TimeoutOnDevice if is_late else VerdictReason.CrashOnDevice
        return Verdict(Status.Mismatch, reason, detail)
    reason = VerdictReason.Timeout if is_late else VerdictReason.Crash
    return Verdict(Status.Inconclusive, reason, detail)


def _digest(answer: ValidModule | TranslationError) -> str:
    if isinstance(answer, TranslationError):
        return digest(str(answer))
    return digest(answer.spirv, answer.reflection and answer.reflection.to_dict())


def _options_to_json(options: TransformOptions) -> str:
    """A constant that is given as bytes becomes a string of hexadecimal digits."""
    constants = dict(options.constants).items()
    plain = [(i, value.hex() if isinstance(value, bytes) else value) for i, value in constants]
    return json.dumps(chosen_options(replace(options, constants=())) | {"constants": plain})


def _options_from_json(text: str) -> TransformOptions:
    plain = json.loads(text)
    constants = [(i, bytes.fromhex(v) if isinstance(v, str) else v) for i, v in plain["constants"]]
    return TransformOptions(**{**plain, "constants": constants})
