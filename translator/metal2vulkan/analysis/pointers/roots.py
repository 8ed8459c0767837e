"""The objects that pointers point into."""

from __future__ import annotations

from collections.abc import Iterable
from enum import Enum, auto
from typing import final

from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Value
from metal2vulkan.meta import Argument


class RootKind(Enum):
    Null = auto()
    Disabled = auto()
    """An optional argument that the function constants turn off."""
    Buffer = auto()
    Threadgroup = auto()
    Thread = auto()
    """An alloca."""
    Table = auto()
    """A global in the constant space. The static initializer may write it."""
    Address = auto()
    """Device memory that is known only by its address."""
    Handle = auto()
    """A texture, a sampler or an array of them. Element n is at byte offset 8n."""
    Opaque = auto()
    """64 bits in a pointer's type, which nothing is loaded through."""


@final
class Root:
    def __init__(self, number: int, kind: RootKind, space: int, source: Value | None) -> None:
        self.number = number
        """Tells it apart at run time. 0 for null."""
        self.kind = kind
        self.space = space
        self.source = source
        """The parameter, global, alloca or call that it comes from."""
        self.argument: Argument | None = None
        self.slot: int | None = None
        self.size = 0
        """Bytes, where the module fixes them."""
        self.written = False
        self.atomic = False
        self.accesses: dict[tuple[Type, int], None] = {}
        """Each type and alignment with which it is loaded or stored."""
        self.granule = 16
        """The bytes that every bulk copy or fill of it is a multiple of, and aligned to."""
        self.handles: list[tuple[int, int, Root]] = []
        """Byte ranges from which a load gives a handle, with the handle's root."""
        self.period = 0
        """The bytes of one struct, if it is an argument buffer that may hold an array of them."""
        self.repeats = False
        """Whether this handle is read from other structs of its owner than the first."""
        self.owner: Root | None = None
        """The argument buffer that a handle lies in."""


def in_order(roots: Iterable[Root]) -> tuple[Root, ...]:
    return tuple(sorted(roots, key=lambda root: (root.number, root.kind is RootKind.Disabled)))
