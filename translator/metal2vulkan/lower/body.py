"""Walks the structured tree and lowers each block where it stands."""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Repeat
from metal2vulkan.ir.values import Block, Instr
from metal2vulkan.lower.context import Context, Interface
from metal2vulkan.lower.instructions import HANDLERS, lower_wide_instruction
from metal2vulkan.lower.integers import as_number
from metal2vulkan.lower.values import build, leaves, native
from metal2vulkan.options import SimdMode
from metal2vulkan.spirv.names import LoopControl, Op
from metal2vulkan.spv.nodes import U32, Break, Get, If, Loop, Node, Set, Statement, Var

_CONTROLS: Final[dict[str | None, int]] = {
    "full": LoopControl.Unroll,
    "enable": LoopControl.Unroll,
    "disable": LoopControl.DontUnroll,
}


class Body:
    def __init__(
        self, cx: Context, interface: Interface, announce: Callable[[Instr], None] | None
    ) -> None:
        self.cx = cx
        self.b = cx.b
        self.interface = interface
        self.announce = announce
        """Told of each instruction before it is lowered."""
        self.tree = cx.program.tree
        self.label = Var(U32)
        self.phis: dict[Instr, list[Var]] = {}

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
            elif type(item) is Repeat:
                # Unrolled barriers cost a driver far more than they gain.
                hinted = self.cx.options.simd is not SimdMode.Emulate
                control = _CONTROLS.get(item.unrolling, 0) if hinted else 0
                b.body.append(Loop(self._nested(item.body), control))
            else:
                b.body.append(Break())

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
        for phi in block.phis:
            self._read_phi(phi)
        for instr in block.body:
            if announce:
                announce(instr)
            if instr.type.wide or (instr.args and instr.args[0].type.wide):
                values[instr] = lower_wide_instruction(cx, instr)
            else:
                values[instr] = HANDLERS[instr.op](cx, instr)
        if announce:
            announce(block.end)
        # A phi's variable is read only after an edge that is taken, so the others do no harm.
        for successor in dict.fromkeys(block.successors):
            for phi in successor.phis:
                self._write_phi(phi, block)
        if block.end.op == "switch":
            self._switch(block)
        elif block.end.op == "ret" and block.end.args:
            self.interface.output(cx.data(block.end.args[0]))

    def _variables(self, phi: Instr) -> list[Var]:
        if phi not in self.phis:
            if phi.type.is_pointer:
                types = self.cx.memory.part_types(phi)
            elif ty := native(phi.type):
                types = [ty]
            else:
                types = [node.type for node in leaves(build(phi.type, self.cx.module.zero))]
            self.phis[phi] = [Var(ty) for ty in types]
        return self.phis[phi]

    def _read_phi(self, phi: Instr) -> None:
        nodes: list[Node] = [Get(var) for var in self._variables(phi)]
        self.b.body += nodes
        if phi.type.is_pointer:
            self.cx.values[phi] = self.cx.memory.from_parts(nodes, phi)
        elif native(phi.type):
            self.cx.values[phi] = nodes[0]
        else:
            rest = iter(nodes)
            self.cx.values[phi] = build(phi.type, lambda _: next(rest))

    def _write_phi(self, phi: Instr, source: Block) -> None:
        value = self.cx.values[phi.args[phi.detail.index(source)]]
        nodes = self.cx.memory.parts(value, phi) if phi.type.is_pointer else leaves(value)
        self.b.body += map(Set, self._variables(phi), nodes)

    def _switch(self, block: Block) -> None:
        b, selector = self.b, block.end.args[0]
        if selector.type.wide:
            raise UnsupportedError("switch on an integer of more than 64 bits")
        value = as_number(b, self.cx.node(selector), selector.type.bits, False)
        default, *targets = (b.u32(self.tree.labels[successor]) for successor in block.successors)
        label: Node = default
        for case, target in zip(block.end.detail, targets, strict=True):
            label = b.select(b.compare(Op.IEqual, value, case), target, label)
        b.set(self.label, label)
