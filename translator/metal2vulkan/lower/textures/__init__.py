"""Textures and samplers."""

from __future__ import annotations

from metal2vulkan.lower.context import Context
from metal2vulkan.lower.textures.resources import resources
from metal2vulkan.reflect import Binding


def bindings(cx: Context) -> list[Binding]:
    """Declares what the body did not use, and gives the reflection of every handle."""
    return resources(cx).finish()
