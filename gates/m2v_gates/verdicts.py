"""What the execution suite hands to its judge, and what it gets back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from metal2vulkan.options import TransformOptions
from metal2vulkan.reflect import ShaderReflection


class Status(StrEnum):
    Match = "match"
    Mismatch = "mismatch"
    Inconclusive = "inconclusive"


@dataclass(frozen=True)
class Verdict:
    """Whether a module computes what its AIR computes."""

    status: Status
    reason: str = ""
    """A few words that are the same for every case that ends in this way: `out of bounds`."""
    detail: str = ""
    """What is particular to this case, such as the first differing elements."""
    coverage: float | None = None
    """The share of AIR blocks that ran."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Anything else for the reports, as plain JSON values."""


@dataclass(frozen=True)
class ValidModule:
    """A validated translation."""

    spirv: bytes
    reflection: ShaderReflection | None
    """None from an outside translator, whose bindings follow the module contract."""


@dataclass(frozen=True)
class Subject:
    """One case, as a worker sees it."""

    id: str
    entry: str
    stage: str
    """`kernel`, `vertex`, `fragment`, or a kind of function that has no translation."""
    data: bytes
    """The entry point's module: bitcode or IR text."""
    sidecar: str | None
    """The text of the TOML file beside the input."""
    options: TransformOptions
    """The case's own options under those of the command line."""
    translate: Callable[[TransformOptions], ValidModule]
    """The only way to a module, since the cache is keyed on what it returns. It raises
    `TranslationError` when there is no valid one."""
    on_device: Callable[[], None]
    """Called just before Vulkan runs. A crash or a hang from then on is a mismatch."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """`device`, and the judge's own command-line flags."""
