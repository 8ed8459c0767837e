"""`--compat crate-0.1`: the command as hosts of the Rust crate metal2vulkan 0.1 know it.

docs/compat.md says what such a host can rely on, and why.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile
from typing import Final

from metal2vulkan import env_vars

CRATE: Final = "crate-0.1"


def is_requested(argv: Sequence[str]) -> bool:
    """Whether the flag or the variable is there. It is asked before the words are parsed, because
    the mode has its own way to report a mistake in them."""
    flags = takewhile(lambda word: word != "--", argv)
    has_flag = any(word.partition("=")[0] == "--compat" for word in flags)
    return has_flag or env_vars.COMPAT.get() is not None
