"""The few operations between lanes that every simdgroup and quad function is built from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from metal2vulkan.reflect import ThreadgroupMemory
from metal2vulkan.spv.nodes import Node, Statement

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

Reader: TypeAlias = Callable[[int, Node], Node]
"""Gives the n-th shared value of a lane. It holds until lanes next share anything."""


class Reduction(NamedTuple):
    group_op: int
    identity: int
    """Its bits."""
    combine: Callable[[Node, Node], Node]


class Lanes(ABC):
    """Lanes are numbered within the simdgroup, for quads too. Only active lanes take part."""

    def __init__(self, cx: Context) -> None:
        self.cx = cx
        self.b = cx.b
        self.lane = cx.threads["thread_index_in_simdgroup"]

    @abstractmethod
    def share(self, values: list[Node]) -> Reader:
        """What is read from a lane that is not active is undefined."""

    @abstractmethod
    def shuffle(self, values: list[Node], lane: Node) -> list[Node]:
        """The values of `lane`, or zeros if it is not active."""

    @abstractmethod
    def ballot(self, condition: Node) -> Node:
        """A u32 with the bit of each lane in which `condition` holds."""

    @abstractmethod
    def reduce(self, how: Reduction, value: Node, width: int, operation: int) -> Node:
        """Over groups of `width` lanes. `operation` is a reduction or one of the two scans."""

    @abstractmethod
    def barrier(self, kinds: int, scope: int) -> None:
        """Waits for the simdgroup, and orders those kinds of memory for at least `scope`."""

    def finish(self, body: list[Statement]) -> list[Statement]:
        return body

    def scratch_bytes(self) -> ThreadgroupMemory:
        return ThreadgroupMemory()
