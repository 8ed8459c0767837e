"""Calls of `air.*` and `llvm.*`, one module a family.

Each family has a `TABLE` from a name, without its suffixes, to a `Handler`.
"""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, Final

from metal2vulkan.errors import UnsupportedError

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Handler

FAMILIES: Final = (
    "hints",
    "bulk",
    "barriers",
    "convert",
    "integer",
    "maths",
    "simd",
    "matrix",
    "atomics",
    "async_copy",
    "pack",
    "textures",
    "fragment",
    "acceleration",
)
"""Imported in this order, and only as far as a name needs."""


def table(family: str) -> dict[str, Handler]:
    found: dict[str, Handler] = import_module(f"{__name__}.{family}").TABLE
    return found


@lru_cache(maxsize=4096)
def handler_for(name: str) -> Handler:
    """`air.min.s.i32` is looked up as itself, as `air.min.s` and as `air.min`."""
    for family in FAMILIES:
        handlers = table(family)
        stem = name
        while "." in stem:
            if stem in handlers:
                return handlers[stem]
            stem = stem.rpartition(".")[0]
    if name.startswith(("air.", "llvm.")):
        raise UnsupportedError(f"unsupported intrinsic {name}")
    raise UnsupportedError("call of a function that the module does not define", name)
