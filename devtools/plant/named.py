"""Bugs that lavapipe forgives and users' GPUs do not. The gates must catch every one."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Final

from devtools.plant.bugs import Bug
from m2v_gates.errors import GateError

NAMED: Final = {
    "simd_sum is a maximum": (r"Op\.GroupNonUniformFAdd(?=, lambda)", "Op.GroupNonUniformFMax"),
    "barriers have no semantics": (
        r"(Op\.ControlBarrier, .*)\.u32\(semantics\)",
        r"\1.u32(0)",
    ),
    "barriers have subgroup scope": (
        r"control_barrier\(Scope\.Workgroup, scope, kinds\)$",
        "control_barrier(Scope.Subgroup, scope, kinds)",
    ),
    "Coherent is dropped": (r"module\.decorate\(variable, Decoration\.Coherent\)$", "pass"),
    "Aliased is dropped": (r"module\.decorate\(variable, Decoration\.Aliased\)", "pass"),
    "NoContraction is dropped": (r"\S+ = _NO_CONTRACTION$", "pass"),
    "a written buffer is NonWritable": (r"is_fixed = not usage\.written .*", "is_fixed = True"),
    "an index is zero-extended": (r"(resize\(index, ty, signed=)True", r"\1False"),
    "a ballot takes the wrong word": (r"lane\(words, 0\)", "lane(words, 1)"),
    "a ballot takes the other simdgroup's word": (
        r"(U32, words, )self\.cluster",
        r"\1self.b.u32(0)",
    ),
    "no reconvergence mode is asked for": (r"module\.modes\.append\(\[_MODES\[.*", "pass"),
    "lanes never meet for lockstep": (r"if not accesses\.pairs\(\):", "if True:"),
    "pointers into two buffers are never equal": (
        r"return frozenset\(located\)",
        "return frozenset()",
    ),
    "centroid is dropped": (r'\("centroid", Decoration\.Centroid\),', ""),
    "depth modes are swapped": (
        r"(ExecutionMode\.DepthLess)(.*)(ExecutionMode\.DepthGreater)",
        r"\3\2\1",
    ),
    "the reflection has a wrong subgroup size": (r"(subgroup_size=.*)SIMD_WIDTH", r"\g<1>64"),
    "the reflection has wrong threadgroup bytes": (
        r"ThreadgroupMemory\(fixed,",
        "ThreadgroupMemory(fixed // 2,",
    ),
}
"""For each bug, a pattern that exactly one line of the translator has, and its replacement."""


def named_bugs(package: Path) -> list[Bug]:
    """Find each named bug's line, in whatever file it is."""
    lines = [
        (path.relative_to(package).as_posix(), number, text)
        for path in sorted(package.rglob("*.py"))
        for number, text in enumerate(path.read_text("utf-8").split("\n"), 1)
    ]
    bugs = []
    for name, (expression, replacement) in NAMED.items():
        pattern = re.compile(expression)
        found = [(file, number, text) for file, number, text in lines if pattern.search(text)]
        if len(found) != 1:
            raise GateError(f"{len(found)} lines fit the bug {name!r}: update {__file__}")
        file, number, text = found[0]
        bugs.append(Bug(name, file, number, text, pattern.sub(replacement, text, 1)))
    return bugs
