"""Ties each emitted instruction to the instruction of the IR that it comes from."""

from __future__ import annotations

from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.context import Context
from metal2vulkan.spv.nodes import NOTHING, Everyone, If, Loop, Node, Statement


class Origins:
    def __init__(self, cx: Context) -> None:
        self.b = cx.b
        self.printer = Printer(cx.program.function)
        self.texts: dict[Node, str] = {}
        self.open: tuple[Instr, list[Statement], int] | None = None

    def announce(self, instr: Instr) -> None:
        """What was appended since the last call belongs to the last instruction."""
        if self.open:
            last, body, start = self.open
            text = self.printer.instruction(last)
            work = body[start:]
            while work:
                statement = work.pop()
                if isinstance(statement, Node):
                    self.texts.setdefault(statement, text)
                elif isinstance(statement, If):
                    work += statement.then + statement.otherwise
                elif isinstance(statement, Loop | Everyone):
                    work += statement.body
        is_end = instr.op in ("br", "switch", "ret")
        self.open = None if is_end else (instr, self.b.body, len(self.b.body))

    def of(self, words: list[Node | int]) -> tuple[str | None, ...]:
        """An instruction with no result is known by its opcode and operands."""
        effects = {
            (node.op, *node.args): text for node, text in self.texts.items() if node.type is NOTHING
        }
        origins = []
        at = 0
        while at < len(words):
            head = words[at]
            assert isinstance(head, int)
            operands = words[at + 1 : at + (head >> 16)]
            result = operands[1] if len(operands) > 1 else None
            if isinstance(result, Node) and result.op == head & 0xFFFF:
                origins.append(self.texts.get(result))
            else:
                origins.append(effects.get((head & 0xFFFF, *operands)))
            at += head >> 16
        return tuple(origins)
