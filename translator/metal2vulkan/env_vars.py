"""Every environment variable that the project reads. `metal2vulkan --help` lists them."""

from __future__ import annotations

import os
from typing import Final, NamedTuple


class Variable(NamedTuple):
    name: str
    help: str

    def get(self) -> str | None:
        """The value now. An empty one counts as unset."""
        return os.environ.get(self.name) or None


SPIRV_VAL: Final = Variable("METAL2VULKAN_SPIRV_VAL", "the validator (default: spirv-val on PATH)")
REPRO_DIR: Final = Variable(
    "METAL2VULKAN_REPRO_DIR", "the folder for repro bundles (default: in the temp folder)"
)
TIMEOUT: Final = Variable("METAL2VULKAN_TIMEOUT", "seconds for one entry point (default: 120)")
VERIFY: Final = Variable("METAL2VULKAN_VERIFY", "if set, check the IR after every pass (slower)")
TRANSLATION_CACHE: Final = Variable(
    "METAL2VULKAN_TRANSLATION_CACHE", "a folder to cache translations in (default: none)"
)
TRANSLATION_CACHE_MIB: Final = Variable(
    "METAL2VULKAN_TRANSLATION_CACHE_MIB", "the most that this cache keeps (default: 1024)"
)
CACHE_DIR: Final = Variable(
    "METAL2VULKAN_CACHE_DIR", "the gates' downloads and results (default: ~/.cache/metal2vulkan)"
)
COMPAT: Final = Variable("METAL2VULKAN_COMPAT", "the default of --compat")
TIER_CENSUS: Final = Variable("METAL2VULKAN_TIER_CENSUS", "with --compat: print each module's tier")
RETRY_DEBUG: Final = Variable("METAL2VULKAN_RETRY_DEBUG", "with --compat: print each tier tried")

REGISTRY: Final = (
    SPIRV_VAL,
    REPRO_DIR,
    TIMEOUT,
    VERIFY,
    TRANSLATION_CACHE,
    TRANSLATION_CACHE_MIB,
    CACHE_DIR,
    COMPAT,
    TIER_CENSUS,
    RETRY_DEBUG,
)


def describe() -> str:
    """The registry as a section of a command's help."""
    width = max(len(variable.name) for variable in REGISTRY)
    rows = (f"  {variable.name:{width}}  {variable.help}" for variable in REGISTRY)
    return "\n".join(("environment:", *rows))
