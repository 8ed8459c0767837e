"""Makes the length of a variable the result of a function, where AIR computes it.

    %n = call i64 @tensor.MTL_SIZEAS()    ->    %n = call i64 @tensor.MTL_SIZEAS()
    %t = alloca i8, i64 %n                      %t = alloca i8, i64 @m2v.length.0

A tensor takes as many bytes as the implementation says. The new function repeats the instructions
behind the length, and runs once with the static initializers, before thread memory is laid out.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Final

from m2v_gates.reference.air import PrintedFunction, PrintedModule
from m2v_gates.reference.convergence import reverse_postorder
from m2v_gates.reference.syntax import NAME

LENGTH_FUNCTION: Final = "m2v.length."
"""How the name of each such function starts."""

_COMPUTED: Final = re.compile(rf"(.* = alloca .*, (i\d+) )(%{NAME})(.*)")
_LOCAL: Final = re.compile(f"%{NAME}")
_VARYING: Final = re.compile(r" = (?:phi|alloca) ")


def outline_lengths(module: PrintedModule) -> None:
    """Rewrites the module in place. A length that may differ between threads stays as it is."""
    outlined: dict[tuple[str, ...], str] = {}
    for function in list(module.functions.values()):
        definitions: dict[str, str] = {}
        for block in function.blocks.values():
            for number, line in enumerate(block):
                if " = alloca " not in line or not (match := _COMPUTED.fullmatch(line)):
                    continue
                head, type, length, tail = match.groups()
                definitions = definitions or _definitions(function)
                if lines := _behind(length, definitions):
                    body = (*lines, f"ret {type} {length}")
                    name = outlined.setdefault(body, f"{LENGTH_FUNCTION}{len(outlined)}")
                    module.functions[name] = PrintedFunction(type, [], {"m2v.entry": list(body)})
                    block[number] = f"{head}@{name}{tail}"


def _definitions(function: PrintedFunction) -> dict[str, str]:
    """The instruction that defines each value. It is empty for a parameter."""
    lines = (line for block in function.blocks.values() for line in block if line[0] == "%")
    parameters = {name: "" for _, name in function.parameters}
    return parameters | {line.partition(" = ")[0]: line for line in lines}


def _behind(value: str, definitions: Mapping[str, str]) -> list[str]:
    """The instructions that give a value, in order. None if they depend on the thread's state."""
    uses: dict[str, list[str]] = {}
    pending = [value]
    while pending:
        line = definitions[name := pending.pop()]
        if not line or _VARYING.search(line):
            return []
        uses[name] = [used for used in _LOCAL.findall(line)[1:] if used in definitions]
        pending += (used for used in uses[name] if used not in uses)
    return [definitions[name] for name in reversed(reverse_postorder(uses, value))]
