"""Textures, samplers and the other things that a shader holds by a handle."""

from __future__ import annotations

from metal2vulkan.lower.context import Context
from metal2vulkan.lower.textures.resources import resources
from metal2vulkan.reflect import Binding


def bindings(cx: Context) -> list[Binding]:
    """Every handle is declared, used or not."""
    return resources(cx).bindings
