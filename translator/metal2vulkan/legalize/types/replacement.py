"""What the passes of this package share: the replacement of every value of some scalar types.

Each such value gets *parts*: one or two values of 32-bit lanes, with as many lanes as it has. Every
instruction that makes or uses one is written again on the parts, and the old one is then dead.

No subgroup instruction, image or stage variable has such a type: lowering sees to that.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, Final, TypeAlias

from metal2vulkan.contract import HELD_TYPE_NOTE
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.legalize.dead_code import remove_unused
from metal2vulkan.legalize.declarations import used_declarations
from metal2vulkan.legalize.rewriting import insert_built, rewrite_nodes
from metal2vulkan.spirv import opname
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.expr import Expr
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import U32, Constant, Node, Ty, is_unshared, operands_of

Parts: TypeAlias = Sequence[Node]

MOVES: Final = {
    Op.Phi: slice(None),
    Op.Select: slice(1, 3),
    Op.CompositeConstruct: slice(None),
    Op.CompositeExtract: slice(1),
    Op.CompositeInsert: slice(2),
    Op.VectorShuffle: slice(2),
    Op.VectorExtractDynamic: slice(1),
    Op.VectorInsertDynamic: slice(2),
}
"""The instructions that only pass lanes on, and which of their operands hold those lanes."""


class Replacement(ABC):
    """A subclass says what the parts of a value are, and how an instruction computes on them."""

    feature: ClassVar[str]
    """The one that the device lacks, for messages."""

    def __init__(self, module: ModuleTree, graph: FlowGraph, scalars: Iterable[Ty]) -> None:
        self.module = module
        self.graph = graph
        self.b = Builder(module)
        self.scalars = frozenset(scalars)
        self.replaced: dict[Node, Parts] = {}
        """The parts of each value. A result of another type, such as a comparison's, has one."""

    @abstractmethod
    def part_types(self, value: Node) -> Sequence[Ty]:
        """The scalar type of each part of a phi or a move."""

    @abstractmethod
    def constant(self, value: Constant) -> Parts: ...

    @abstractmethod
    def specialization(self, spec_id: int, ty: Ty) -> Parts:
        """Declares a function constant as words, with `declare_word`, and gives its parts."""

    @abstractmethod
    def cell(self, ty: Ty, unshared: bool) -> Ty:
        """What holds a `ty` in memory. Unless that is unshared, it must have the same size."""

    @abstractmethod
    def to_cell(self, value: Node, cell: Ty) -> Node:
        """The old `value` as a `cell`. A constant gives a constant."""

    @abstractmethod
    def from_cell(self, loaded: Node, ty: Ty) -> Parts: ...

    @abstractmethod
    def compute(self, node: Node) -> Parts:
        """The parts of any instruction that is no move, load or store."""

    def is_replaced(self, value: Node | int) -> bool:
        return isinstance(value, Node) and value.type.scalar in self.scalars

    def parts(self, value: Node) -> Parts:
        """Of an operand. One of another type is its own only part."""
        if value in self.replaced:
            return self.replaced[value]
        if not self.is_replaced(value):
            return [value]
        if isinstance(value, Constant):
            return self.constant(value)
        assert value.op == Op.ConstantComposite
        lanes = zip(*map(self.parts, operands_of(value)), strict=True)
        return [self.b.vector(part) for part in lanes]

    def part(self, value: Node, index: int, scalar: Ty) -> Node:
        """The part of an operand that goes into part `index` of a move, which is of `scalar`."""
        return self.parts(value)[index]

    def expr(self, node: Node) -> Expr:
        return Expr(self.b, node)

    def again(self, node: Node, ty: Ty, operand: Callable[[int, Node], Node]) -> Node:
        """The instruction `node` with another type, and `operand` of each operand's position and
        value. It keeps its decorations."""
        args = [operand(n, a) if isinstance(a, Node) else a for n, a in enumerate(node.args)]
        copy = self.b.op(node.op, ty, *args)
        if node in self.module.decorations:
            self.module.decorations[copy] = self.module.decorations[node]
        return copy

    def declare_word(self, spec_id: int) -> Node:
        word = self.module.specialization(spec_id, U32, 0)
        self.module.kept.append(word)
        return word

    def refusal(self, node: Node) -> UnsupportedError:
        cause = f"an instruction has no form without {self.feature}"
        return UnsupportedError(cause, opname(node.op))

    def run(self) -> None:
        declared = used_declarations(self.module, self.graph)
        if self.scalars.isdisjoint(declared):
            return
        self._retype_memory(list(declared))
        phis = [(block, list(block.phis)) for block in self.graph.blocks if block.phis]
        for block, old in phis:
            for phi in filter(self.is_replaced, old):
                self.replaced[phi] = self.new_phis(phi, block)
        self._replace_specializations()
        rewrite_nodes(self.b, self.graph, self._rewrite)
        for block, old in phis:
            for phi in old:
                self._fill(phi, block)
        remove_unused(self.graph)
        self.module.replacements.append(self.replaced)

    def new_phis(self, phi: Node, block: BasicBlock) -> Parts:
        """They have no operands yet, since those of a loop's phi come later in the graph."""
        new = [Node(Op.Phi, phi.type.like(ty), [], True) for ty in self.part_types(phi)]
        for each in new:
            each.block = block
            if phi in self.module.origins:
                self.module.origins[each] = self.module.origins[phi]
        block.phis += new
        return new

    def enter(self, block: BasicBlock) -> None:
        """Called before anything is built in `block`."""
        self.block = block

    def _fill(self, phi: Node, block: BasicBlock) -> None:
        values = operands_of(phi)
        if not self.is_replaced(phi):
            phi.args = [self.parts(value)[0] for value in values]
            return
        for index, new in enumerate(self.replaced[phi]):
            if new.op == Op.Phi:
                for value, source in zip(values, block.predecessors, strict=True):
                    self.enter(source)
                    new.args.append(self.part(value, index, new.type.scalar))
                    insert_built(self.b, source, len(source.nodes))

    def _retype_memory(self, declared: list[Node]) -> None:
        """Changes the module's own types in place, and so every variable and pointer."""
        for node in declared:
            if type(node) is Ty and node.op != Op.TypeVector:
                unshared = node.op == Op.TypeArray or (
                    node.op == Op.TypePointer and is_unshared(node)
                )
                node.args = [
                    self.cell(arg, unshared) if type(arg) is Ty and self.is_replaced(arg) else arg
                    for arg in node.args
                ]
            elif node.op == Op.Variable or node.type.op == Op.TypeArray:  # An initial value.
                node.args = [
                    self.to_cell(arg, self.cell(arg.type, True))
                    if isinstance(arg, Node) and self.is_replaced(arg)
                    else arg
                    for arg in node.args
                ]

    def _replace_specializations(self) -> None:
        module = self.module
        for spec_id, old in list(module.specializations.items()):
            if self.is_replaced(old):
                del module.specializations[spec_id]
                self.replaced[old] = self.specialization(spec_id, old.type)
                scalar = f"{'f' if old.type.is_float else 'i'}{old.type.bits}"
                module.notes.append(HELD_TYPE_NOTE.format(spec_id, scalar))
                if old in module.names:
                    module.names[module.specializations[spec_id]] = module.names[old]
        module.kept = [node for node in module.kept if node not in self.replaced]
        insert_built(self.b, self.graph.blocks[0], 0)

    def _rewrite(self, node: Node) -> None:
        if not (self.is_replaced(node) or any(map(self.is_replaced, node.args))):
            known = self.replaced
            node.args = [
                known[a][0] if isinstance(a, Node) and a in known else a for a in node.args
            ]
            return
        assert node.block is not None
        self.enter(node.block)
        if node.op == Op.Store:
            pointer, value = operands_of(node)[:2]
            node.args[:2] = self.parts(pointer)[0], self.to_cell(value, _pointee(pointer))
        elif node.op == Op.Load:
            cell = _pointee(operands_of(node)[0])
            loaded = self.again(node, cell, lambda _, pointer: self.parts(pointer)[0])
            self.replaced[node] = self.from_cell(loaded, node.type)
        elif node.op in MOVES:
            self.replaced[node] = self.move(node)
        else:
            self.replaced[node] = self.compute(node)

    def move(self, node: Node) -> Parts:
        """Moves each part by itself. An index needs no more than its first part."""
        data = range(len(node.args))[MOVES[node.op]] if self.is_replaced(node) else ()

        def moved(index: int, scalar: Ty) -> Node:
            return self.again(
                node,
                node.type.like(scalar),
                lambda n, arg: self.part(arg, index, scalar) if n in data else self.parts(arg)[0],
            )

        scalars = self.part_types(node) if data else [node.type.scalar]
        return [moved(index, scalar) for index, scalar in enumerate(scalars)]


def _pointee(pointer: Node) -> Ty:
    pointee = pointer.type.args[1]
    assert isinstance(pointee, Ty)
    return pointee
