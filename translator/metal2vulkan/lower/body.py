"""Walks the structured tree and lowers each block where it stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.ops import Instr, Phi, Return, Switch, Unroll
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Leave, Repeat
from metal2vulkan.lower.context import Context
from metal2vulkan.lower.instructions import LOWERINGS, lower_wide_instruction
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.intrinsics.barriers import order_lanes
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.lower.values import build, leaves, native
from metal2vulkan.options import SimdMode
from metal2vulkan.spirv.names import LoopControl, Op
from metal2vulkan.spv.nodes import U32, Break, Get, If, Loop, Node, Set, Statement, Var

_LOOP_CONTROLS: Final[dict[Unroll | None, int]] = {
    Unroll.Full: LoopControl.Unroll,
    Unroll.Never: LoopControl.DontUnroll,
}


class Body:
    """A phi becomes mutable variables, which each predecessor sets and its own block reads."""

    def __init__(self, cx: Context, announce: Callable[[Instr], None] | None) -> None:
        self.cx = cx
        self.b = cx.b
        self.announce = announce
        """Told of each instruction before it is lowered."""
        self.tree = cx.program.tree
        self.label = Var(U32)
        self.phis: dict[Phi, list[Var]] = {}

    def lower(self, items: list[Item]) -> None:
        b = self.b
        for item in items:
            if type(item) is Code:
                self._block(item.block)
            elif type(item) is Goto:
                if self.tree.reads_label:
                    b.set(self.label, b.u32(item.label))
            elif type(item) is Fork:
                condition = self._test(item.test)
                b.body.append(If(condition, self._nested(item.then), self._nested(item.otherwise)))
            elif type(item) is Guard:
                label = b.get(self.label)
                condition, *others = (b.compare(Op.IEqual, label, n) for n in item.labels)
                for other in others:
                    condition = b.binary(Op.LogicalOr, condition, other)
                b.body.append(If(condition, self._nested(item.body), []))
            elif type(item) is Repeat and item.trips:
                self._unrolled(item.body, item.trips)
            elif type(item) is Repeat:
                # Unrolled barriers cost a driver far more than they gain.
                hinted = self.cx.options.simd is not SimdMode.Emulate
                control = _LOOP_CONTROLS.get(item.unroll, 0) if hinted else 0
                b.body.append(Loop(self._nested(item.body), control))
            else:
                b.body.append(Break())

    def _unrolled(self, body: list[Item], trips: int) -> None:
        """Each trip replaces the values of the one before, so later code sees the last one's."""
        *trip, test = body
        assert type(test) is Fork
        self.lower(trip * trips)
        to_the_exit, _ = test.then if type(test.then[-1]) is Leave else test.otherwise
        self.lower([to_the_exit])

    def _nested(self, items: list[Item]) -> list[Statement]:
        outer = self.b.body
        inner = self.b.body = []
        self.lower(items)
        self.b.body = outer
        return inner

    def _test(self, test: Block | int) -> Node:
        if isinstance(test, int):
            return self.b.compare(Op.ULessThan, self.b.get(self.label), test)
        return self.cx.node(test.end.args[0])

    def _block(self, block: Block) -> None:
        cx, values, announce = self.cx, self.cx.values, self.announce
        meetings = cx.program.uses.lockstep.meetings
        for phi in block.phis:
            self._read_phi(phi)
        try:
            for instr in block.body:
                if announce:
                    announce(instr)
                if instr in meetings:
                    order_lanes(cx, meetings[instr])
                if instr.type.wide or (instr.args and instr.args[0].type.wide):
                    values[instr] = lower_wide_instruction(cx, instr)
                else:
                    values[instr] = LOWERINGS[type(instr)](cx, instr)
        except UnsupportedError as error:
            cx.program.deciders.blame(error, instrs=block.body)
            raise
        if announce:
            announce(block.end)
        if block.end in meetings:
            order_lanes(cx, meetings[block.end])
        # The phis of all successors are set before the branch. Only those of the successor that is
        # taken are read, so the others do no harm.
        for successor in dict.fromkeys(block.successors):
            for phi in successor.phis:
                self._write_phi(phi, block)
        if isinstance(block.end, Switch):
            self._switch(block.end, block.successors)
        elif isinstance(block.end, Return) and block.end.args:
            cx.interface.output(cx.data(block.end.args[0]))

    def _variables(self, phi: Phi) -> list[Var]:
        if phi not in self.phis:
            if phi.type.is_pointer:
                types = self.cx.memory.part_types(phi)
            elif ty := native(phi.type):
                types = [ty]
            else:
                types = [node.type for node in leaves(build(phi.type, self.cx.module.zero))]
            self.phis[phi] = [Var(ty) for ty in types]
        return self.phis[phi]

    def _read_phi(self, phi: Phi) -> None:
        nodes: list[Node] = [Get(var) for var in self._variables(phi)]
        self.b.body += nodes
        if phi.type.is_pointer:
            self.cx.values[phi] = self.cx.memory.from_parts(nodes, phi)
        elif native(phi.type):
            self.cx.values[phi] = nodes[0]
        else:
            rest = iter(nodes)
            self.cx.values[phi] = build(phi.type, lambda _: next(rest))

    def _write_phi(self, phi: Phi, source: Block) -> None:
        value = self.cx.values[phi.args[phi.sources.index(source)]]
        nodes = (
            self.cx.memory.parts(value, phi) if isinstance(value, LoweredPointer) else leaves(value)
        )
        self.b.body += map(Set, self._variables(phi), nodes)

    def _switch(self, switch: Switch, successors: list[Block]) -> None:
        """Sets the label to the successor that is taken."""
        b, selector = self.b, switch.args[0]
        if selector.type.wide:
            raise UnsupportedError("switch on an integer of more than 64 bits")
        value = as_number(b, self.cx.node(selector), selector.type.bits, False)
        default, *targets = (b.u32(self.tree.labels[successor]) for successor in successors)
        label: Node = default
        for case, target in zip(switch.cases, targets, strict=True):
            label = b.select(b.compare(Op.IEqual, value, case), target, label)
        b.set(self.label, label)
