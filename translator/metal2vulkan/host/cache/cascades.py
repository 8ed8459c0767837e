"""Keeps the cascades that ended in an accepted module.

An entry is one line of JSON, with the reflection and why each earlier tier refused, and then the
module. A failure is never kept: it may be due to the machine, as a time limit is.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import astuple, replace

from metal2vulkan.errors import DecidingConstant, TargetError, TierError, TranslationError
from metal2vulkan.host.cache.keys import code_has_changed, key_of
from metal2vulkan.host.cache.store import DiskCache
from metal2vulkan.host.cascade import Attempt, Cascade, Job
from metal2vulkan.options import Tier
from metal2vulkan.reflect import ShaderReflection


def through_cache(cache: DiskCache, job: Job, translate: Callable[[Job], Cascade]) -> Cascade:
    """What `translate(job)` gives, from the cache if it is there."""
    job = replace(job, module=job.module.in_memory())  # The bytes of the key are those translated.
    key = key_of(job)
    if key is None:
        return translate(job)
    if (contents := cache.load(key)) and (kept := _decode(contents, job)):
        return kept
    cascade = translate(job)
    if (contents := _encode(cascade)) and not code_has_changed():
        cache.save(key, contents)
    return cascade


def _encode(cascade: Cascade) -> bytes | None:
    if cascade.error is not None:
        return None
    *earlier, accepted = cascade.attempts
    refusals = []
    for attempt in earlier:
        if not isinstance(error := attempt.error, TierError):
            return None  # The validator rejected a module, which is a bug.
        avoided_by = error.avoided_by if isinstance(error, TargetError) else None
        constants = map(astuple, error.constants)
        refusals.append((attempt.tier, error.cause, error.detail, avoided_by, *constants))
    translation = accepted.unwrap()
    head = (refusals, accepted.tier, translation.reflection.to_dict())
    return json.dumps(head, separators=(",", ":")).encode() + b"\n" + translation.spirv


def _decode(contents: bytes, job: Job) -> Cascade | None:
    head, _, spirv = contents.partition(b"\n")
    try:
        refusals, tier, reflection = json.loads(head)
        attempts = [_refused(*refusal) for refusal in refusals]
        attempts.append(Attempt(Tier(tier), spirv, ShaderReflection.from_dict(reflection)))
    except (TranslationError, TypeError, ValueError):
        return None
    return Cascade(tuple(attempts), None, job.validator is not None)


def _refused(
    tier: str, cause: str, detail: str, avoided_by: list[str] | None, *constants: tuple[int, str]
) -> Attempt:
    error = TierError(cause, detail)
    if avoided_by is not None:
        error = TargetError(cause, detail)
        error.avoided_by = tuple(avoided_by)
    error.constants = tuple(DecidingConstant(*constant) for constant in constants)
    return Attempt(Tier(tier), error=error)
