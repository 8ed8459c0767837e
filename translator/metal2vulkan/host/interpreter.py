"""Everything that the translator does about CPython's garbage collector and recursion limit.

Nearly all that a translation allocates lives until its end, so collecting during one would take a
third of its time and find little. Collection is paused instead. The structures that refer to
themselves are then taken apart, so that reference counting frees them, and the collector has
nothing to do afterwards either. None of this changes a result.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

from metal2vulkan.limits import MAX_LOOP_DEPTH

if TYPE_CHECKING:
    from metal2vulkan.ir.function import Function
    from metal2vulkan.lower.context import Context
    from metal2vulkan.spv.graph import FlowGraph

_EXTRA_FRAMES: Final = 16 * MAX_LOOP_DEPTH
"""A walk of a tree takes a few frames for each level, and `MAX_LOOP_DEPTH` bounds the levels."""


@contextmanager
def tuned_for_translation() -> Iterator[None]:
    """Pauses the garbage collector and raises the recursion limit. Uses of it may nest."""
    was_collecting = gc.isenabled()
    gc.disable()
    sys.setrecursionlimit(sys.getrecursionlimit() + _EXTRA_FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - _EXTRA_FRAMES)
        if was_collecting:
            gc.enable()


def keep_startup_objects() -> None:
    """Exempts all that exists from collection, for a program that owns its process. The collector
    then does not walk every imported module when the program exits."""
    gc.freeze()


def release_function(function: Function) -> None:
    """Cuts the cycles that loops make in the IR. The function is of no use afterwards."""
    for block in function.blocks:
        block.successors = []
        for phi in block.phis:
            phi.args, phi.sources = [], []


def release_context(cx: Context) -> None:
    """Drops the helpers, which refer back to the context."""
    cx.helpers = type(cx.helpers)()


def release_graph(graph: FlowGraph) -> None:
    """Cuts the cycles between blocks, and between a block and its nodes."""
    for block in graph.blocks:
        for phi in block.phis:
            phi.args = []
        block.phis = block.nodes = []
        block.predecessors = block.targets = []
        block.branch = block.merge = block.latch = None
