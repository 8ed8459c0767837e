"""Checks that a generated kernel agrees with the reference in each tier that accepts it, under
each of some profiles."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Final

from m2v_gates.corpus.rules import with_options
from m2v_gates.execution.executors import open_executor
from m2v_gates.execution.planning import Planner
from m2v_gates.generator.kernels import Generated
from m2v_gates.generator.module import ENTRY
from m2v_gates.inputs.evidence import gather_here
from m2v_gates.inputs.sidecar import read_launches
from m2v_gates.measure.static_checks import static_faults
from m2v_gates.outcomes import ADDRESS_TIERS
from m2v_gates.reference.result import Evidence, Inconclusive
from m2v_gates.runner import DeviceLimitError
from m2v_gates.verdicts import (
    JudgeSettings,
    Status,
    Subject,
    ValidModule,
    Verdict,
    VerdictExtra,
    VerdictReason,
)
from m2v_gates.workers.child import mark
from metal2vulkan import run_cascade
from metal2vulkan.errors import TierError, TranslationError, ValidationError
from metal2vulkan.options import Tier, TransformOptions
from metal2vulkan.target import DEFAULT, Target

NEEDS_ADDRESSES: Final = "it needs device addresses, which the profile lacks"
"""The detail of the verdict on a kernel that none of the targets can take."""


def check(
    kernel: Generated,
    settings: JudgeSettings,
    tiers: Iterable[Tier] = tuple(Tier),
    targets: Iterable[Target] = (DEFAULT,),
) -> Verdict:
    """A generated kernel is sound AIR, so a refusal or an invalid module is a mismatch too.

    `extra["tiers"]` names the tiers that agreed under the first target that takes the kernel, and
    `extra["profiles"]` the targets. One without device addresses is left out if the kernel needs
    them. Tiers that give the same bytes share one run.
    """
    data, tiers = kernel.text.encode(), tuple(tiers)
    try:
        evidence = gather_here(data, ENTRY, read_launches(kernel.sidecar), {}, None)
    except Inconclusive as inconclusive:
        return Verdict(Status.Inconclusive, VerdictReason(inconclusive.reason), inconclusive.detail)
    given = TransformOptions(buffer_offsets=evidence.results[0].launch.needs_offset_table)
    if simd := settings.get("simd"):
        given = with_options(given, {"simd": simd})
    agreed: dict[str, Verdict] = {}
    for target in targets:
        if not target.has("bufferDeviceAddress") and _needs_addresses(data, given):
            continue
        verdict = _check_under(kernel, evidence, settings, replace(given, profile=target), tiers)
        if verdict.status is not Status.Match:
            under = "" if target == DEFAULT else f"under {target.name}: "
            extra = VerdictExtra(profiles=[target.name])
            return replace(verdict, detail=under + verdict.detail, extra=extra)
        agreed[target.name] = verdict
    if not agreed:
        return Verdict(Status.Inconclusive, VerdictReason.DeviceLimit, NEEDS_ADDRESSES)
    first = next(iter(agreed.values()))
    return replace(first, extra={**first.extra, "profiles": list(agreed)})


def _needs_addresses(data: bytes, options: TransformOptions) -> bool:
    result = run_cascade(data, options=replace(options, validate=False), isolate=False).result
    return result is not None and result.tier in ADDRESS_TIERS


def _shipped(data: bytes, options: TransformOptions) -> ValidModule:
    module = run_cascade(data, options=replace(options, validate=False), isolate=False).unwrap()
    return ValidModule(module.spirv, module.reflection)


def _check_under(
    kernel: Generated,
    evidence: Evidence,
    settings: JudgeSettings,
    given: TransformOptions,
    tiers: Iterable[Tier],
) -> Verdict:
    data, executor = kernel.text.encode(), open_executor(settings, given.target)
    modules: dict[Tier | None, ValidModule] = {}
    facts = (ENTRY, ENTRY, "kernel", data, kernel.sidecar, given)
    subject = Subject(*facts, lambda options: modules[options.tier], mark, settings)
    options = executor.options(replace(subject, translate=partial(_shipped, data)))
    try:
        modules.update(_modules(data, options, tiers))
    except TranslationError as error:
        return Verdict(Status.Mismatch, VerdictReason.NotTranslated, str(error))
    run = executor.count if settings.get("count_work") else executor.run
    for tier in {module.spirv: tier for tier, module in reversed(modules.items())}.values():
        for trial, result in Planner(subject, replace(options, tier=tier)).trials(evidence):
            mark()
            try:
                executor.check(trial)
                found = run(replace(trial, steps=result.steps))
            except DeviceLimitError as limit:
                return Verdict(Status.Inconclusive, VerdictReason.DeviceLimit, str(limit))
            if found:
                return Verdict(Status.Mismatch, found.reason, f"tier {tier}, {found.detail}")
    return Verdict(Status.Match, coverage=evidence.coverage, extra={"tiers": list(modules)})


def _modules(
    data: bytes, options: TransformOptions, tiers: Iterable[Tier]
) -> Iterator[tuple[Tier, ValidModule]]:
    cascade = run_cascade(
        data, options=options, tiers=tiers, exhaustive=True, isolate=False, verify=True
    )
    cascade.unwrap()
    for attempt in cascade.attempts:
        if not isinstance(attempt.error, TierError):
            module = attempt.unwrap()
            translated = (replace(options, tier=attempt.tier), module.spirv, module.reflection)
            for cause, detail in static_faults(data, ENTRY, *translated):
                raise ValidationError(cause, detail)
            yield attempt.tier, ValidModule(module.spirv, module.reflection)
