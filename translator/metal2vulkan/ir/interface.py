"""The part of an entry point's interface that remains under its function constants."""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.meta import Argument


class Enabled(NamedTuple):
    """An input or output that the function constants do not turn off."""

    argument: Argument
    slot: int | None
    """Its `air.location_index` or render target."""
    optional: bool
    """A function constant that is not baked may still turn it off."""
