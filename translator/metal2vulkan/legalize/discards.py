"""Without `shaderDemoteToHelperInvocation`, the only way to discard is `OpKill`. That ends the
thread, and its neighbours' derivatives with it, where Metal has it go on as a helper."""

from __future__ import annotations

from typing import Final

from metal2vulkan.legalize.divergence import BETWEEN_LANES
from metal2vulkan.legalize.outline import Outline
from metal2vulkan.legalize.rewriting import give_result, nodes_in, replace_statements
from metal2vulkan.spirv.names import BuiltIn, Glsl, Op, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import (
    BOOL,
    NOTHING,
    WRITES,
    Loop,
    Node,
    Set,
    Statement,
    Var,
    operands_of,
)

_NEED_HELPERS: Final = frozenset(
    (
        *range(Op.DPdx, Op.FwidthCoarse + 1),
        *(Op.ImageSampleImplicitLod, Op.ImageSampleDrefImplicitLod, Op.ImageQueryLod),
        *BETWEEN_LANES,
        Op.ControlBarrier,
        Op.EndInvocationInterlockEXT,  # Each thread must run it exactly once.
    )
)
_INTERPOLATIONS: Final = range(Glsl.InterpolateAtCentroid, Glsl.InterpolateAtOffset + 1)
"""A driver may compute these from derivatives."""
_SHARED: Final = (
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.Image,
)


def discard_without_demoting(module: ModuleTree) -> None:
    """Puts each discard off until no neighbour needs the thread, and drops its stores meanwhile.

                            discarded = false
    if c: demote            if c: discarded = true
    store p, x              if not discarded: store p, x
    d = DPdx y        ->    d = DPdx y
                            if discarded: kill
    if e: demote            if e: kill

    A discard in a loop that has no exit ends the thread at once, since nothing else would.
    """
    discards = _Discards(module)
    body = module.body
    needing = (n for n, statement in enumerate(body, 1) if _needs_helpers(statement))
    end = max(needing, default=0)
    first = next((n for n in range(end) if any(map(_is_discard, nodes_in([body[n]])))), end)
    before, between, after = body[:first], body[first:end], body[end:]
    b = discards.b
    for part in (before, after):
        replace_statements(b, part, discards.at_once)
    if between:
        replace_statements(b, between, discards.put_off)
        between.insert(0, Set(discards.flag, b.bits(BOOL, 0)))
        with b.inside(between), b.when(b.get(discards.flag)):
            b.effect(Op.Kill)
    module.body = before + between + after


def _is_discard(node: Node) -> bool:
    return node.op == Op.DemoteToHelperInvocation


def _needs_helpers(statement: Statement) -> bool:
    return any(
        node.op in _NEED_HELPERS or (node.op == Op.ExtInst and node.args[1] in _INTERPOLATIONS)
        for node in nodes_in([statement])
    )


def _writes_shared_memory(node: Node) -> bool:
    if node.op in WRITES:
        return operands_of(node)[0].type.args[0] in _SHARED
    return node.op == Op.ImageWrite


class _Discards:
    def __init__(self, module: ModuleTree) -> None:
        self.b = Builder(module)
        self.outline = Outline(module.body)
        self.flag = Var(BOOL)
        """Whether the thread has discarded."""

    def _covers_nothing(self) -> Node:
        """Whether the thread has been a helper from its start."""
        return self.b.load(self.b.module.builtin(BuiltIn.HelperInvocation, BOOL))

    def at_once(self, node: Node) -> None:
        """Replaces a node that no discarded thread reaches."""
        if _is_discard(node):
            self.b.effect(Op.Kill)
        elif node.op == Op.IsHelperInvocationEXT:
            give_result(self.b, node, self._covers_nothing())

    def put_off(self, node: Node) -> None:
        """Replaces a node that a discarded thread may reach."""
        b = self.b
        if _is_discard(node):
            owners = (place.owner for place in self.outline.place[node].outwards())
            if all(self.outline.breaks[loop] for loop in owners if isinstance(loop, Loop)):
                b.set(self.flag, b.bits(BOOL, 1))
            else:
                b.effect(Op.Kill)
        elif node.op == Op.IsHelperInvocationEXT:
            give_result(b, node, b.binary(Op.LogicalOr, self._covers_nothing(), b.get(self.flag)))
        elif _writes_shared_memory(node):
            self._guard(node)

    def _guard(self, write: Node) -> None:
        """What a helper's atomic finds is undefined. Here it is zero."""
        b = self.b
        is_kept = b.op(Op.LogicalNot, BOOL, b.get(self.flag))
        if write.type is NOTHING:
            b.branch(is_kept).then.append(write)
            return
        found = b.var(b.bits(write.type, 0))
        with b.when(is_kept):
            b.set(found, b.effect(write.op, *write.args, ty=write.type))
        give_result(b, write, b.get(found))
