"""Helper threads: those of a fragment function that cover no sample, or have discarded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from metal2vulkan.options import Stage
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import BOOL, Node

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context


def is_helper(cx: Context) -> Node:
    """Whether the thread is a helper by now."""
    if cx.program.stage is not Stage.Fragment:
        return cx.b.bits(BOOL, 0)
    return cx.b.effect(Op.IsHelperInvocationEXT, ty=BOOL)


def succeed_in_helpers(cx: Context, found: Node, expected: Node) -> Node:
    """What a compare-exchange has `found`, or in a helper what it `expected`.

    A helper's atomics store nothing and give undefined values, so a loop that retries until one
    succeeds might never end.
    """
    if cx.program.stage is not Stage.Fragment:
        return found
    return cx.b.select(is_helper(cx), expected, found)
