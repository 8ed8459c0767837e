"""The handlers of the intrinsics, one module a family.

Each module has `HANDLERS`, from the name of a row of `ir.intrinsics.table` to a `Handler`.
"""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from metal2vulkan.ir.intrinsics.rows import Family

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Handler


@cache
def handlers_of(family: Family) -> dict[str, Handler]:
    """A family's module is imported when a shader first calls into it."""
    handlers: dict[str, Handler] = import_module(f"{__name__}.{family}").HANDLERS
    return handlers
