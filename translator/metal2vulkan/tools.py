"""The outside tools: spirv-val, and LLVM as a reader of AIR."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from metal2vulkan import limits
from metal2vulkan.host import isolation
from metal2vulkan.host.validator import TARGET_ENV, Validator, find_validator, require_validator

if TYPE_CHECKING:
    from metal2vulkan.host.library import Source

__all__ = [
    "TARGET_ENV",
    "Validator",
    "find_validator",
    "require_validator",
    "sanitize",
    "spirv_val",
]


def spirv_val(
    spirv: bytes,
    tmp: str | os.PathLike[str] | None = None,
    *,
    timeout: float = limits.MAX_VALIDATOR_SECONDS,
    environment: str = TARGET_ENV,
) -> None:
    """Raises `ValidationError` if the module is invalid, `ValidatorError` if nobody can tell."""
    require_validator().require_valid(spirv, timeout=timeout, tmp=tmp, environment=environment)


def sanitize(src: Source, *, entry: str | None = None) -> str:
    """A module as IR text in LLVM's normal form: what `translate_sanitized_native` takes."""
    from metal2vulkan.host.library import locate

    return isolation.call(_normal_form, locate(src, entry, None).data)


def _normal_form(data: bytes) -> str:
    from metal2vulkan.read.llvm import normal_form

    return normal_form(data)
