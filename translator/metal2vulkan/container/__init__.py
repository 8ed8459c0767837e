"""Finds the AIR modules in a file or a folder. Nothing here reads a module's contents."""

from metal2vulkan.container.entry import Entry, Module
from metal2vulkan.container.library import Library, Source, locate, open_library

__all__ = ["Entry", "Library", "Module", "Source", "locate", "open_library"]
