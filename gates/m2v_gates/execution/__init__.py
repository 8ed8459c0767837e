"""The execution gate's judge: does a module compute what its AIR computes?

The names are imported on first use, so that parsing a command line does not load NumPy.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from m2v_gates.execution.judging import describe_device, judge

__all__ = ["describe_device", "judge"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(importlib.import_module("m2v_gates.execution.judging"), name)
