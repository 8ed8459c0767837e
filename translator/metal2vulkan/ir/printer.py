"""The IR as text, for people. Values and blocks have the names that they have in the AIR."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final, TypeVar

from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block, Function
from metal2vulkan.ir.ops import Instr
from metal2vulkan.ir.types import VOID
from metal2vulkan.ir.values import Const, Global, Param, Value

_Named = TypeVar("_Named", bound=Block | Instr | Param)
_PLAIN: Final = re.compile(r"[-\w$.]+", re.ASCII)


def _quoted(name: str) -> str:
    """A name from a shader, in a form that cannot be taken for syntax."""
    return name if _PLAIN.fullmatch(name) else ascii(name)


def _distinct_names(things: Iterable[_Named], stem: str) -> dict[_Named, str]:
    """Each thing's own name. One whose name is missing or taken gets `stem` and a number."""
    owners: dict[str, _Named] = {}
    listed = list(things)
    for thing in listed:
        owners.setdefault(thing.name, thing)
    names = {}
    number = 0
    for thing in listed:
        name = thing.name
        while not name or owners.setdefault(name, thing) is not thing:
            name, number = f"{stem}{number}", number + 1
        names[thing] = _quoted(name)
    return names


class Printer:
    """Prints one function, or parts of it."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.labels = _distinct_names(function.blocks, "block.")
        results: list[Instr | Param] = [*function.params]
        results += (instr for instr in function.instructions() if instr.type is not VOID)
        self.names: dict[Value, str] = {
            value: f"%{name}" for value, name in _distinct_names(results, "new.").items()
        }

    def label(self, block: Block) -> str:
        return self.labels.get(block, "?")

    def operand(self, value: Value) -> str:
        if isinstance(value, Global):
            return f"@{_quoted(value.name)}"
        if not isinstance(value, Const):
            return self.names.get(value, "%?")
        if isinstance(value.value, tuple):
            return "(" + ", ".join(map(self.operand, value.value)) + ")"
        return f"{value.type} {'undef' if value.value is None else hex(value.value)}"

    def instruction(self, instr: Instr) -> str:
        text = f"{instr.opcode} {self._operands(instr)}".rstrip()
        return text if instr.type is VOID else f"{self.operand(instr)}: {instr.type} = {text}"

    def _operands(self, instr: Instr) -> str:
        """All that follows the opcode."""
        operands = [self.operand(arg) for arg in instr.args]
        listed = ", ".join(operands)
        match instr:
            case ops.IntCompare():
                is_ordering = instr.relation not in (ops.Relation.Equal, ops.Relation.NotEqual)
                return f"{'us'[instr.signed] * is_ordering}{instr.relation} {listed}"
            case ops.FloatCompare():
                return f"{'ou'[instr.if_unordered]}{str(instr.relation).lower()} {listed}"
            case ops.FloatBinary():
                grouping = "reassoc " if instr.may_regroup else "contract " * instr.may_contract
                return grouping + "afn " * instr.may_approximate + listed
            case ops.ShuffleVector():
                return f"{listed}, {list(instr.mask)}"
            case ops.ExtractValue() | ops.InsertValue():
                return f"{listed}, {list(instr.path)}"
            case ops.Alloca():
                return instr.content.name
            case ops.GetElementPtr():
                terms = map("{} * {}".format, operands[1:], instr.scales)
                return " + ".join([operands[0], *terms, *[str(instr.offset)] * bool(instr.offset)])
            case ops.Load() | ops.Store():
                return f"{'volatile ' * instr.is_volatile}{listed}, align {instr.align}"
            case ops.Call():
                return f"@{instr.callee.symbol}({listed})"
            case ops.UnknownCall():
                return f"{'%?' if instr.symbol is None else '@' + _quoted(instr.symbol)}({listed})"
            case ops.SpecConstant() | ops.IsDefined():
                return str(instr.index)
            case ops.Phi():
                return ", ".join(map("[{}, {}]".format, operands, map(self.label, instr.sources)))
            case ops.Branch(unroll=ops.Unroll() as unroll):
                return f"{listed} (unroll {unroll})".lstrip()
            case ops.Switch():
                return f"{listed}, {list(instr.cases)}"
        return listed

    def __str__(self) -> str:
        params = ", ".join(f"{self.names[p]}: {p.type}" for p in self.function.params)
        lines = [f"function {_quoted(self.function.name)}({params})"]
        for block, label in self.labels.items():
            lines.append(f"{label}:")
            lines += (f"  {self.instruction(i)}" for i in (*block.phis, *block.body, block.end))
            if block.successors:
                lines[-1] += " -> " + ", ".join(map(self.label, block.successors))
        return "\n".join(lines) + "\n"
