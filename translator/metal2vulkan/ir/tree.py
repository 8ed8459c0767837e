"""A function's control flow as nested loops and branches, which `passes.structure` builds.

Control only falls forward, repeats a loop or leaves the innermost one. Where that is not enough, a
hidden variable, the label, holds the number of the block that a thread is on its way to. Every
block of the function stands in the tree once.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias, final

from metal2vulkan.ir.function import Block
from metal2vulkan.ir.ops import Unroll
from metal2vulkan.ir.printer import Printer


@final
class Code(NamedTuple):
    """Runs a block, and hands its successors' phis their values. A switch also sets the label."""

    block: Block


@final
class Fork(NamedTuple):
    """Branches on a block's condition, or, given a number, on whether the label is below it."""

    test: Block | int
    then: list[Item]
    otherwise: list[Item]


@final
class Goto(NamedTuple):
    """Sets the label. Control then falls forward as usual."""

    label: int


@final
class Guard(NamedTuple):
    """Runs `body` if the label is one of `labels`."""

    labels: list[int]
    body: list[Item]


@final
class Repeat(NamedTuple):
    """Runs `body` again and again, until a `Leave`."""

    body: list[Item]
    unroll: Unroll | None
    trips: int | None = None
    """If set, it is written out so many times. Its last item is then the `Fork` that leaves it."""


@final
class Leave(NamedTuple):
    """Ends the innermost `Repeat`."""


Item: TypeAlias = Code | Fork | Goto | Guard | Repeat | Leave


class Tree(NamedTuple):
    body: list[Item]
    labels: dict[Block, int]
    """The number of each block. One more than the last stands for the function's end."""
    reads_label: bool
    """False if no item tests the label, so that `Goto` need not set it."""

    def describe(self, printer: Printer) -> str:
        return "".join(f"{line}\n" for line in self._lines(self.body, printer, ""))

    def _lines(self, items: list[Item], printer: Printer, indent: str) -> Iterator[str]:
        for item in items:
            for head, body in self._parts(item, printer):
                yield indent + head
                yield from self._lines(body, printer, indent + "  ")

    def _parts(self, item: Item, printer: Printer) -> list[tuple[str, list[Item]]]:
        """Each line that `item` prints at its own level, with the items that go below it."""
        match item:
            case Code(block):
                number = f" (label {self.labels[block]})" * self.reads_label
                return [(f"block {printer.label(block)}{number}", [])]
            case Fork(int(label), then, otherwise):
                return [(f"if label < {label}:", then), ("else:", otherwise)]
            case Fork(Block() as block, then, otherwise):
                return [(f"if {printer.operand(block.end.args[0])}:", then), ("else:", otherwise)]
            case Guard(labels, body):
                return [(f"if label in {labels}:", body)]
            case Repeat(body, trips=trips):
                return [(f"loop, unrolled {trips} times:" if trips else "loop:", body)]
            case Goto(label):
                return [(f"label = {label}", [])] if self.reads_label else []
        return [("break", [])]
