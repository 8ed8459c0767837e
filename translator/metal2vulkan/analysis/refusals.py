"""The parts of Metal that have no translation, by the words that AIR uses for them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.interface import Enabled
from metal2vulkan.ir.values import INDIRECT, Function

_FEATURES: Final = {
    "imageblocks are": "imageblock",
    "ray intersection is": r"^air\.intersect\.|intersection_query",
    "function tables are": "function_table",
    "indirect command buffers are": r"_command\b|command_buffer|pipeline_state",
    "mesh functions are": r"[._]mesh|payload",
    "tessellation is": r"[._]patch",
    "Core Image functions are": "ci_builtin",
    "indirect calls are": INDIRECT,
}
_ANY: Final = re.compile("|".join(_FEATURES.values()))


def refuse_by_name(function: Function, arguments: Iterable[Enabled]) -> None:
    """Names the feature before a later pass can trip over one of its pointers."""
    calls = {i.detail: None for block in function.blocks for i in block.body if i.op == "call"}
    words = [*(enabled.argument.role for enabled in arguments), *calls]
    found = [word for word in words if word.startswith("air.") and _ANY.search(word)]
    for feature, pattern in _FEATURES.items() if found else ():
        for word in found:
            if re.search(pattern, word):
                raise UnsupportedError(f"{feature} not supported", word)
