"""The few operations between lanes that every simdgroup and quad function is built from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from metal2vulkan.spv.nodes import Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

Reader: TypeAlias = Callable[[int, Node], Node]
"""`read(n, lane)` gives the n-th value that `lane` shared. It is good until lanes next share
any."""


class Reduction(NamedTuple):
    group_op: int
    identity: int
    """The bits of the value that changes no result."""
    combine: Callable[[Node, Node], Node]


class MatrixLayout(NamedTuple):
    """Where this lane's two cells lie in a simdgroup matrix, and which lanes hold the others."""

    row: Node
    column: Node
    along_row: list[Node]
    """The four lanes that hold this lane's row."""
    down_columns: list[Node]
    """The eight lanes that hold its two columns."""


class Lanes(ABC):
    """Lanes are numbered within the simdgroup, for quads too. Only active lanes take part."""

    def __init__(self, cx: Context) -> None:
        self.cx = cx
        self.b = cx.b
        self.lane = cx.threads["thread_index_in_simdgroup"]
        self.matrix_layout: MatrixLayout | None = None
        """Computed in the prologue, when a matrix function first needs it."""

    @abstractmethod
    def share(self, values: list[Node]) -> Reader:
        """Lets the other lanes read `values`. What is read from an inactive lane is undefined."""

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

    def finish(self) -> int:
        """Called last. Returns the bytes of threadgroup memory that this mode takes for a
        thread."""
        return 0
