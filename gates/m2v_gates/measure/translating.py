"""The jobs that translate one case inside a worker."""

from __future__ import annotations

import json
import re
import resource
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib import import_module

from m2v_gates.corpus.cases import Case
from m2v_gates.measure.records import TranslationResult
from m2v_gates.measure.static_checks import static_faults
from m2v_gates.measure.translator_command import OutsideTranslator
from m2v_gates.storage import digest
from m2v_gates.verdicts import ValidModule
from metal2vulkan import Attempt, Cascade, Entry, limits, run_cascade, tools
from metal2vulkan.errors import (
    CrashError,
    TimeLimitError,
    TranslationError,
    ValidationError,
    ValidatorError,
)
from metal2vulkan.options import Tier, TransformOptions
from metal2vulkan.reflect import ShaderReflection
from metal2vulkan.spirv import disassemble


def warm_up(outside: OutsideTranslator | None) -> None:
    if outside is None:
        import_module("metal2vulkan.host.pipeline")


def translate_case(
    case: Case, outside: OutsideTranslator | None, readable: bool
) -> TranslationResult:
    """The case's one outcome, with digests of what was emitted."""
    cascade = _cascade(case, case.options, outside)
    result = attempt_result(cascade.result, cascade.error)
    passed_over = (f"{a.tier}: {a.error}" for a in cascade.attempts[:-1])
    result = replace(result, attempts=tuple(passed_over))
    first = next((attempt for attempt in cascade.attempts if attempt.spirv is not None), None)
    if first is None or first.spirv is None:
        return result
    reflection = _reflection_digest(first.reflection)
    result = replace(result, primary=digest(first.spirv, length=12), reflection=reflection)
    if readable and not result.failed:
        text = first.reflection.to_json() if first.reflection else ""
        result = replace(result, disassembly=disassemble(first.spirv), reflection_json=text)
    return result


def force_tiers(case: Case, tiers: Sequence[str]) -> dict[str, TranslationResult]:
    """The outcome of each tier, forced."""
    assert isinstance(case.entry, Entry)
    options = replace(case.options, tier=None)
    chosen = [Tier(tier) for tier in tiers]
    cascade = run_cascade(case.entry, None, options, tiers=chosen, exhaustive=True, isolate=False)
    if not cascade.attempts:
        return dict.fromkeys(tiers, attempt_result(None, cascade.error))
    return {
        attempt.tier.value: attempt_result(attempt, attempt.error) for attempt in cascade.attempts
    }


def valid_module(
    case: Case, options: TransformOptions, outside: OutsideTranslator | None
) -> ValidModule:
    """The shipped module. Raises `TranslationError` when there is none."""
    cascade = _cascade(case, replace(options, validate=True), outside)
    if cascade.error is not None:
        raise cascade.error
    assert cascade.result is not None and cascade.result.spirv is not None
    return ValidModule(cascade.result.spirv, cascade.result.reflection)


@contextmanager
def bounded_memory() -> Iterator[None]:
    """Damaged bitcode can make LLVM ask for all memory. A driver, later, may rightly need it."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if not 0 <= before[0] < limits.MAX_WORKER_BYTES:
        with suppress(ValueError):  # not every system has this limit
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_WORKER_BYTES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def _reflection_digest(reflection: ShaderReflection | None) -> str:
    if reflection is None:
        return ""
    # `to_dict` would give the same values, but copies each one first.
    return digest(json.dumps(reflection, default=vars, sort_keys=True).encode(), length=8)


def _cascade(case: Case, options: TransformOptions, outside: OutsideTranslator | None) -> Cascade:
    if not isinstance(case.entry, Entry):
        return Cascade((), case.entry)
    if outside is None:
        with bounded_memory():
            cascade = run_cascade(case.entry, None, options, isolate=False)
        if cascade.result is not None and not cascade.validated:
            return Cascade((), ValidatorError("spirv-val not found"))
        return cascade
    spirv = None
    try:
        spirv = outside.translate(case.entry, options)
        tools.require_validator().require_valid(spirv, in_process=True)
    except TranslationError as error:
        return Cascade((Attempt(Tier.Primary, spirv, error=error),), error, True)
    return Cascade((Attempt(Tier.Primary, spirv),), None, True)


def attempt_result(attempt: Attempt | None, error: TranslationError | None) -> TranslationResult:
    if error is not None:
        return _failure(error)
    assert attempt is not None and attempt.spirv is not None
    if attempt.reflection is not None:
        for cause, detail in static_faults(attempt.spirv, attempt.reflection):
            return TranslationResult("invalid", cause, detail)
    return TranslationResult(attempt.tier.value, shipped=digest(attempt.spirv))


def _failure(error: TranslationError) -> TranslationResult:
    if isinstance(error, ValidationError):
        return TranslationResult("invalid", f"{error.cause} ({_gist(error.detail)})", error.detail)
    if isinstance(error, TimeLimitError):
        return TranslationResult("timed-out", error.cause, error.detail)
    crashed = isinstance(error, CrashError | ValidatorError)
    return TranslationResult("crashed" if crashed else "refused", error.cause, error.detail)


def _gist(message: str) -> str:
    """A validator's complaint without its ids and numbers, to group equal ones."""
    line = re.sub(r"^error: (line \d+: )?", "", message.partition("\n")[0])
    return re.sub(r"'[^']*'|\b\d+(\[%\w+\])?", "_", line)[:120]
