"""Records which ways each comparison went, to guide the search for inputs.

    %c = fcmp olt float %x, 0.0    ->    %c = fcmp olt float %x, 0.0
                                         call void @m2v.outcome(i32 7, i1 %c)

Graphics shaders choose with `select` more than they branch, so block coverage says little.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference import air
from m2v_gates.reference.intrinsics.rules import rule
from m2v_gates.reference.runtime.native import NativeArray, inline

_MAX_COMPARISONS: Final = 1 << 12
_COMPARISON: Final = re.compile(r"(%\S+) = [fi]cmp [^<]*")

SEEN: Final = NativeArray[int]("u1", 2 * _MAX_COMPARISONS)
"""For each comparison, whether it was false and whether it was true."""


@rule(r"m2v\.outcome")
@inline
def record(number: int, outcome: int) -> None:
    SEEN[2 * number + outcome] = 1


def watch_comparisons(module: air.PrintedModule, functions: list[str]) -> int:
    """Makes these functions record their scalar comparisons. Returns the bytes of `SEEN` used."""
    count = 0
    for name in functions:
        for block in module.functions[name].blocks.values():
            for at in reversed(range(len(block))):
                if count < _MAX_COMPARISONS and (match := _COMPARISON.fullmatch(block[at])):
                    block.insert(at + 1, f"call void @m2v.outcome(i32 {count}, i1 {match[1]})")
                    count += 1
    module.functions["m2v.outcome"] = air.PrintedFunction("void", [("i32", "%n"), ("i1", "%c")])
    return 2 * count
