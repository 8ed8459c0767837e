"""The IR as text, for people."""

from __future__ import annotations

from metal2vulkan.ir.types import VOID
from metal2vulkan.ir.values import Const, Function, Global, Instr, Value


class Printer:
    """Numbers the values and blocks of one function."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.labels = {block: f"b{n}" for n, block in enumerate(function.blocks)}
        results: list[Value] = [*function.params]
        for block in function.blocks:
            results += (i for i in (*block.phis, *block.body) if i.type is not VOID)
        self.names = {value: f"%{n}" for n, value in enumerate(results)}

    def operand(self, value: Value) -> str:
        if isinstance(value, Global):
            return f"@{value.name}"
        if not isinstance(value, Const):
            return self.names.get(value, "%?")
        if isinstance(value.value, tuple):
            return "(" + ", ".join(map(self.operand, value.value)) + ")"
        return f"{value.type} {'undef' if value.value is None else hex(value.value)}"

    def instruction(self, instr: Instr) -> str:
        operands = [self.operand(arg) for arg in instr.args]
        if instr.op == "phi":
            operands = [
                f"[{v}, {self.labels[p]}]" for v, p in zip(operands, instr.detail, strict=True)
            ]
        elif instr.detail or instr.detail == 0:
            shown = sorted(instr.detail) if isinstance(instr.detail, frozenset) else instr.detail
            operands.append(f"({shown})")
        text = f"{instr.op} {', '.join(operands)}".rstrip()
        return text if instr.type is VOID else f"{self.names[instr]}: {instr.type} = {text}"

    def __str__(self) -> str:
        params = ", ".join(f"{self.names[p]}: {p.type}" for p in self.function.params)
        lines = [f"function {self.function.name}({params})"]
        for block, label in self.labels.items():
            lines.append(f"{label}:")
            lines += (f"  {self.instruction(i)}" for i in (*block.phis, *block.body, block.end))
            if block.successors:
                lines[-1] += " -> " + ", ".join(self.labels[s] for s in block.successors)
        return "\n".join(lines) + "\n"
