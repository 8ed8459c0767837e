"""The profiles under which generated kernels run: the built-in ones, and partial ones."""

from __future__ import annotations

from itertools import compress, product
from typing import Final

from metal2vulkan.target import BUILT_IN, Target

TYPE_FEATURES: Final = (
    "shaderInt64",
    "shaderInt16",
    "shaderInt8",
    "shaderFloat16",
    "storageBuffer16BitAccess",
    "storageBuffer8BitAccess",
)
_STRIDE: Final = 37
"""It shares no factor with the number of partial profiles, so that many kernels in a row meet each
once, and a few meet profiles that differ in every feature."""


def _partial(minor: int, lacks: tuple[bool, ...]) -> Target:
    missing = list(compress(TYPE_FEATURES, lacks))
    name = f"vulkan1.{minor}" + f" without {', '.join(missing)}" * bool(missing)
    return Target(name, (1, minor)).without(missing)


PARTIAL: Final = tuple(
    _partial(minor, lacks)
    for lacks in product((False, True), repeat=len(TYPE_FEATURES))
    for minor in (1, 2)
)
"""Vulkan 1.1 and 1.2, each with every feature but some of `TYPE_FEATURES`."""


def targets_for(number: int) -> list[Target]:
    """Those of kernel `number` of a series."""
    return [*BUILT_IN.values(), PARTIAL[(number * _STRIDE - 1) % len(PARTIAL)]]
