"""Shrinks simdgroup matrices from vectors of 64 elements to 2, which compile and run much faster.

    %m = insertelement <64 x float> %a, float %x, i64 1    ->    ... <2 x float> %a, float %x, i64 1

AIR gives a matrix the type `<64 x T>`, but each lane keeps its two cells in elements 0 and 1. The
other 62 are only passed along. A module that may look at one of those is left as it is.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference import air
from m2v_gates.reference.syntax import VectorShape, split, take_type

_WIDE: Final = "<64 x "
_NARROW: Final = "<2 x "


def narrow_matrices(module: air.PrintedModule) -> None:
    """Rewrites the module in place, either wholly or not at all."""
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
    """The instruction on narrow vectors, or None if it may use an element that is dropped."""
    target, _, text = line.partition(" = ") if line[0] == "%" else ("", "", line)
    opcode, _, text = text.partition(" ")
    if opcode in ("getelementptr", "alloca"):
        return line  # Memory keeps its layout, so addresses do not change.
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
        # Other threads may see all 64 elements, and an aggregate's layout would change.
        if "addrspace" in line or re.search("[\\[{]", line):
            return None
        if opcode == "store" and "%" not in split(text)[0]:
            return line  # A constant may fill an array that is no matrix.
    elif opcode not in ("phi", "select", "call", "tail", "ret", "freeze"):
        return None
    lists_elements = re.search(r"<(?:half|b?float) ", line)  # As `<float 1.0, ...>` does.
    return None if lists_elements else line.replace(_WIDE, _NARROW)
