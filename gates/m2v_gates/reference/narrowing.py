"""Keeps simdgroup matrices in vectors of two lanes, which compile and run much faster than 64.

A lane holds two cells, and the other 62 elements are only carried along. A module that looks at
one of those is left as it is.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference import air
from m2v_gates.reference.syntax import VectorShape, split, take_type

_WIDE: Final = "<64 x "
_NARROW: Final = "<2 x "


def narrow_matrices(module: air.PrintedModule) -> None:
    if not any(name.startswith("air.simdgroup_matrix") for name in module.functions):
        return
    edits = []
    for function in module.functions.values():
        for block in function.blocks.values():
            for number, line in enumerate(block):
                if _WIDE in line:
                    if (narrow := _narrow(line)) is None:
                        return
                    edits.append((block, number, narrow))
    for block, number, line in edits:
        block[number] = line
    for function in module.functions.values():
        function.result = function.result.replace(_WIDE, _NARROW)
        function.parameters = [(t.replace(_WIDE, _NARROW), n) for t, n in function.parameters]


def _narrow(line: str) -> str | None:
    target, _, text = line.partition(" = ") if line[0] == "%" else ("", "", line)
    opcode, _, text = text.partition(" ")
    if opcode in ("getelementptr", "alloca"):
        return line
    if opcode == "shufflevector":
        left, right, mask = split(text)
        lanes = VectorShape.of(take_type(left)[0]).lanes
        type, value = take_type(mask)
        picks = re.findall(r"i32 (\w+)", value) or ["0"] * VectorShape.of(type).lanes
        picks = picks[:2] if type.startswith(_WIDE) else picks
        if lanes == 64:
            if not set(picks) <= {"0", "1", "64", "65", "poison", "undef"}:
                return None
            picks = [{"64": "2", "65": "3"}.get(pick, pick) for pick in picks]
        mask = f"<{len(picks)} x i32> <{', '.join(f'i32 {pick}' for pick in picks)}>"
        line = f"{target} = {opcode} {left}, {right}, {mask}"
    elif opcode in ("extractelement", "insertelement"):
        if not line.endswith((" 0", " 1")):
            return None
    elif opcode in ("load", "store"):
        if "addrspace" in line or re.search("[\\[{]", line):
            return None
    elif opcode not in ("phi", "select", "call", "tail", "ret", "freeze"):
        return None
    return None if re.search(r"<(?:half|b?float) ", line) else line.replace(_WIDE, _NARROW)
