"""Structured control flow over a function's blocks.

Control only falls forward, repeats a loop or leaves the innermost one. Where that is not enough,
a hidden variable, the label, holds the number of the block that a thread is on its way to.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias, final

from metal2vulkan.ir.values import Block


@final
class Code(NamedTuple):
    """A block's phis and body, and what its successors' phis take from it. A switch sets the
    label."""

    block: Block


@final
class Fork(NamedTuple):
    """On a block's condition, or, given a number, on whether the label is below it."""

    test: Block | int
    then: list[Item]
    otherwise: list[Item]


@final
class Goto(NamedTuple):
    """Sets the label."""

    label: int


@final
class Guard(NamedTuple):
    """Runs `body` if the label is one of `labels`."""

    labels: list[int]
    body: list[Item]


@final
class Repeat(NamedTuple):
    body: list[Item]
    unrolling: str | None


@final
class Leave(NamedTuple):
    """Ends the innermost `Repeat`."""


Item: TypeAlias = Code | Fork | Goto | Guard | Repeat | Leave


class Tree(NamedTuple):
    body: list[Item]
    labels: dict[Block, int]
    reads_label: bool

    def __str__(self) -> str:
        lines = []
        stack: list[tuple[Item | str, int]] = [(item, 0) for item in reversed(self.body)]
        while stack:
            item, depth = stack.pop()
            text, nested = (item, []) if isinstance(item, str) else self._describe(item)
            lines.append("  " * (depth - isinstance(item, str)) + text)
            stack += ((inner, depth + 1) for inner in reversed(nested))
        return "\n".join(lines) + "\n"

    def _describe(self, item: Item) -> tuple[str, list[Item | str]]:
        if isinstance(item, Code):
            return f"b{self.labels[item.block]}", []
        if isinstance(item, Fork):
            test = f"label < {item.test}" if isinstance(item.test, int) else "condition"
            return f"if {test}:", [*item.then, "else:", *item.otherwise]
        if isinstance(item, Guard):
            return f"if label in {item.labels}:", [*item.body]
        if isinstance(item, Repeat):
            return "loop:", [*item.body]
        return (f"label = {item.label}" if isinstance(item, Goto) else "break"), []
