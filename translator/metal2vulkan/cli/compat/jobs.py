"""The part of the mode that runs in a worker."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.cli.compat.reflection import crate_json
from metal2vulkan.cli.compat.refusals import require_any_subgroup_size, require_describable
from metal2vulkan.cli.jobs import Product
from metal2vulkan.errors import TranslationError
from metal2vulkan.host.cache.store import CacheChoice
from metal2vulkan.host.cascade import Job
from metal2vulkan.options import Tier


class CrateRequest(NamedTuple):
    job: Job
    passthrough: bool
    reflect: bool
    knows_subgroups: bool
    """The user has vouched for the device's subgroups, by a simd mode or a profile."""


class CrateReply(NamedTuple):
    tried: list[tuple[Tier, TranslationError | None]]
    """Each tier that was tried, with what was wrong with it."""
    result: Product | TranslationError
    extensions: tuple[str, ...] = ()
    """The Vulkan extensions that the module needs."""


def produce_for_crate(request: CrateRequest) -> CrateReply:
    job = request.job
    if request.passthrough:
        from metal2vulkan.host.linking import passthrough_cascade

        cache: CacheChoice = job.cache.folder if job.cache else False
        cascade = passthrough_cascade(
            job.module, job.options, tmp=job.tmp, isolate=False, cache=cache
        )
    else:
        cascade = job.run()
    tried = [(attempt.tier, attempt.error) for attempt in cascade.attempts]
    try:
        reflection = cascade.unwrap().reflection
        require_describable(cascade)
        if not request.knows_subgroups:
            require_any_subgroup_size(reflection)
    except TranslationError as error:
        return CrateReply(tried, error)
    product = Product.of(cascade, job.module, False, job.options.target)
    if request.reflect:
        air = None if request.passthrough else job.module.data
        product = product._replace(reflection=crate_json(reflection, air))
    return CrateReply(tried, product, reflection.required_extensions)
