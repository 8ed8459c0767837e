"""Ties each node to the instruction of the IR that it comes from."""

from __future__ import annotations

from metal2vulkan.ir.ops import Instr, Terminator
from metal2vulkan.ir.printer import Printer
from metal2vulkan.lower.context import Context
from metal2vulkan.spv.nodes import Everyone, If, Loop, Node, Statement


class Origins:
    def __init__(self, cx: Context) -> None:
        self.b = cx.b
        self.printer = Printer(cx.program.function)
        self.texts = cx.module.origins
        self.open: tuple[Instr, list[Statement], int, int] | None = None

    def announce(self, instr: Instr) -> None:
        """Called before each instruction is lowered. The nodes that were appended since the last
        call come from the instruction before."""
        if self.open:
            last, body, start, first_need = self.open
            text = self.printer.instruction(last)
            self.b.module.attribute_needs(first_need, f"`{text}`")
            work = body[start:]
            while work:
                statement = work.pop()
                if isinstance(statement, Node):
                    self.texts.setdefault(statement, text)
                elif isinstance(statement, If):
                    work += statement.then + statement.otherwise
                elif isinstance(statement, Loop | Everyone):
                    work += statement.body
        is_end = isinstance(instr, Terminator)
        body, needs = self.b.body, self.b.module.needs
        self.open = None if is_end else (instr, body, len(body), len(needs))
