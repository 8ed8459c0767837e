"""The jobs that hand one case to the execution judge inside a worker.

They import the judge when they run. It loads NumPy, LLVM and Vulkan, which the controller and a
worker that only translates do not need.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from m2v_gates.corpus.cases import Case, chosen_options
from m2v_gates.measure.records import verdict_from_json
from m2v_gates.measure.translating import valid_module
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.storage import digest
from m2v_gates.verdicts import Status, Subject, ValidModule, Verdict
from m2v_gates.workers.child import Lost, mark
from metal2vulkan import Entry
from metal2vulkan.errors import CrashError, TranslationError, ValidatorError
from metal2vulkan.options import TransformOptions


@dataclass(frozen=True)
class Execution:
    """A verdict, with what it rests on."""

    verdict: Verdict
    modules: Sequence[tuple[Mapping[str, Any], str]] = ()
    """The options of each translation that the judge asked for, and a digest of the answer."""
    reused: bool = False
    had_trouble: bool = False
    """The translator or the validator crashed on the way."""

    @property
    def is_lasting(self) -> bool:
        """Whether to keep it. A mismatch is judged anew, so that its evidence is written again."""
        is_mismatch = self.verdict.status is Status.Mismatch
        return not (is_mismatch or self.had_trouble or "timeout" in self.verdict.reason)

    def to_json(self) -> dict[str, Any]:
        return {"verdict": asdict(self.verdict), "modules": self.modules}

    @staticmethod
    def from_json(plain: Mapping[str, Any]) -> Execution:
        return Execution(verdict_from_json(plain["verdict"]), plain["modules"], reused=True)


def describe_driver(settings: Mapping[str, Any]) -> str:
    from m2v_gates.execution.judging import describe_device

    return describe_device(settings)


def execute_case(
    case: Case,
    outside: OutsideTranslator | None,
    settings: Mapping[str, Any],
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

    if earlier and all(_digest(answer(_options(given))) == was for given, was in earlier.modules):
        return earlier
    asked: dict[str, tuple[Mapping[str, Any], str]] = {}

    def translate(options: TransformOptions) -> ValidModule:
        module = answer(options)
        asked[repr(options)] = _plain(options), _digest(module)
        if isinstance(module, TranslationError):
            raise module
        return module

    try:
        if not isinstance(case.entry, Entry):
            raise case.entry
        entry, data = case.entry, case.entry.data
    except TranslationError as error:
        return Execution(Verdict(Status.Inconclusive, "not translated", str(error)))
    from m2v_gates.execution.judging import judge

    subject = Subject(
        case.id, entry.name, entry.kind, data, case.sidecar, case.options, translate, mark, settings
    )
    verdict = judge(subject)
    trouble = any(isinstance(each, CrashError | ValidatorError) for each in answers.values())
    return Execution(verdict, list(asked.values()), had_trouble=trouble)


def lost_verdict(lost: Lost) -> Verdict:
    """A crash or a hang is a mismatch once the device has the module, and no verdict before."""
    what = "timeout" if lost.outcome == "timed-out" else "crash"
    detail = f"{lost.cause}\n{lost.detail}".strip()
    if lost.marked:
        return Verdict(Status.Mismatch, f"{what} on the device", detail)
    return Verdict(Status.Inconclusive, what, detail)


def _digest(answer: ValidModule | TranslationError) -> str:
    if isinstance(answer, TranslationError):
        return digest(str(answer))
    return digest(answer.spirv, answer.reflection and answer.reflection.to_dict())


def _plain(options: TransformOptions) -> dict[str, Any]:
    """Options as JSON values. A constant given as bytes becomes a string of hex digits."""
    constants = dict(options.constants).items()
    plain = [(i, value.hex() if isinstance(value, bytes) else value) for i, value in constants]
    return chosen_options(replace(options, constants=())) | {"constants": plain}


def _options(plain: Mapping[str, Any]) -> TransformOptions:
    constants = [(i, bytes.fromhex(v) if isinstance(v, str) else v) for i, v in plain["constants"]]
    return TransformOptions(**{**plain, "constants": constants})
