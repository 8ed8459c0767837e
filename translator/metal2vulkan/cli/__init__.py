"""The `metal2vulkan` command."""

from metal2vulkan.cli.command import main

__all__ = ["main"]
