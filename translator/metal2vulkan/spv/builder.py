"""Appends instructions and structured statements to a function body."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Final

from metal2vulkan.spirv.names import Decoration, MemorySemantics, Op
from metal2vulkan.spv.module import ModuleTree, float_bits
from metal2vulkan.spv.nodes import (
    BOOL,
    NOTHING,
    U32,
    Break,
    Constant,
    Everyone,
    Get,
    If,
    Loop,
    Node,
    Number,
    Set,
    Statement,
    Ty,
    Var,
    vec,
)

_NO_CONTRACTION: Final = ((Decoration.NoContraction,),)


class Builder:
    """Appends to a body. Unused results are dropped later, so a caller need not be sparing."""

    def __init__(self, module: ModuleTree) -> None:
        self.module = module
        self.body: list[Statement] = []
        """Where statements go now."""
        self.bits = module.constant

    def op(self, op: int, ty: Ty, *args: Node | int) -> Node:
        """An instruction with no effect but its result. An int is a literal word."""
        node = Node(op, ty, [*args])
        self.body.append(node)
        return node

    def effect(self, op: int, *args: Node | int, ty: Ty = NOTHING) -> Node:
        """An instruction that stays even when nothing uses its result."""
        node = Node(op, ty, [*args], True)
        self.body.append(node)
        return node

    def ext(self, instruction: int, ty: Ty, *args: Node) -> Node:
        """An instruction of GLSL.std.450."""
        return self.op(Op.ExtInst, ty, self.module.glsl, instruction, *args)

    def exact(self, node: Node) -> Node:
        """Forbids the driver to fuse or reorder this float operation."""
        self.module.decorations[node] = _NO_CONTRACTION
        return node

    def const(self, ty: Ty, value: Number) -> Constant:
        """The number `value` in every lane. `bits` takes a bit pattern instead."""
        return self.bits(ty, float_bits(value, ty.bits) if ty.is_float else int(value))

    def u32(self, value: int) -> Constant:
        return self.bits(U32, value)

    def binary(self, op: int, a: Node, b: Node | Number) -> Node:
        """An operation whose result has the type of `a`. A number is a constant of that type."""
        return self.op(op, a.type, a, b if isinstance(b, Node) else self.const(a.type, b))

    def compare(self, op: int, a: Node, b: Node | Number) -> Node:
        other = b if isinstance(b, Node) else self.const(a.type, b)
        return self.op(op, vec(BOOL, a.type.lanes), a, other)

    def add(self, a: Node, b: Node | int) -> Node:
        """The integer sum, folded if an operand is constant. `mul` and `shift_right` fold too."""
        if isinstance(b, Constant):
            b = b.bits
        if isinstance(b, Node):
            return (
                self.add(b, a.bits) if isinstance(a, Constant) else self.op(Op.IAdd, a.type, a, b)
            )
        if isinstance(a, Constant):
            return self.bits(a.type, a.bits + b)
        return self.op(Op.IAdd, a.type, a, self.bits(a.type, b)) if b else a

    def mul(self, a: Node, b: Node | int) -> Node:
        if isinstance(b, Constant):
            b = b.bits
        if isinstance(b, Node):
            return (
                self.mul(b, a.bits) if isinstance(a, Constant) else self.op(Op.IMul, a.type, a, b)
            )
        if isinstance(a, Constant):
            return self.bits(a.type, a.bits * b)
        return a if b == 1 else self.op(Op.IMul, a.type, a, self.bits(a.type, b))

    def shift_right(self, a: Node, count: int) -> Node:
        if isinstance(a, Constant):
            return self.bits(a.type, a.bits >> count)
        return self.binary(Op.ShiftRightLogical, a, count) if count else a

    def select(self, condition: Node, a: Node, b: Node | Number) -> Node:
        other = b if isinstance(b, Node) else self.const(a.type, b)
        return self.op(Op.Select, a.type, condition, a, other)

    def bitcast(self, value: Node, ty: Ty) -> Node:
        if value.type is ty:
            return value
        if isinstance(value, Constant) and value.type.bits == ty.bits:
            return self.bits(ty, value.bits)
        return self.op(Op.Bitcast, ty, value)

    def resize(self, value: Node, scalar: Ty, signed: bool = False) -> Node:
        """Truncates or extends each integer lane to `scalar`."""
        ty = value.type if value.type.scalar is scalar else vec(scalar, value.type.lanes)
        width = value.type.bits
        if width == scalar.bits:
            return self.bitcast(value, ty)
        if isinstance(value, Constant):
            sign = value.bits >> (width - 1) << width if signed else 0
            return self.bits(ty, value.bits - sign)
        return self.op(Op.SConvert if signed else Op.UConvert, ty, value)

    def lane(self, value: Node, index: int) -> Node:
        ty = value.type
        if ty.lanes == 1:
            return value
        if value.op in (Op.CompositeConstruct, Op.ConstantComposite):
            part = value.args[index] if len(value.args) == ty.lanes else None
            if isinstance(part, Node):
                return part
        return self.op(Op.CompositeExtract, ty.scalar, value, index)

    def lanes(self, value: Node) -> list[Node]:
        """Each lane of `value`. A scalar has one."""
        return [self.lane(value, index) for index in range(value.type.lanes)]

    def vector(self, lanes: Sequence[Node]) -> Node:
        """One to four scalars as one value."""
        if len(lanes) == 1:
            return lanes[0]
        ty = vec(lanes[0].type, len(lanes))
        if all(isinstance(lane, Constant) for lane in lanes):
            return self.module.composite(ty, lanes)
        return self.op(Op.CompositeConstruct, ty, *lanes)

    def load(self, pointer: Node) -> Node:
        content = pointer.type.args[1]
        assert isinstance(content, Ty)
        return self.op(Op.Load, content, pointer)

    def store(self, pointer: Node, value: Node) -> None:
        self.effect(Op.Store, pointer, value)

    def element(self, base: Node, content: Ty, *indices: Node) -> Node:
        """A pointer to a part of what `base` points to."""
        storage = base.type.args[0]
        assert isinstance(storage, int)
        return self.op(Op.AccessChain, self.module.pointer(storage, content), base, *indices)

    def control_barrier(self, execution: int, memory: int, kinds: int) -> None:
        """Waits for the scope `execution`, and orders those kinds of memory within `memory`."""
        semantics = kinds | MemorySemantics.AcquireRelease if kinds else 0
        self.effect(Op.ControlBarrier, self.u32(execution), self.u32(memory), self.u32(semantics))

    def var(self, initial: Node) -> Var:
        var = Var(initial.type)
        self.set(var, initial)
        return var

    def get(self, var: Var) -> Node:
        node = Get(var)
        self.body.append(node)
        return node

    def set(self, var: Var, value: Node) -> None:
        self.body.append(Set(var, value))

    @contextmanager
    def inside(self, body: list[Statement]) -> Iterator[None]:
        """Appends to `body` for the length of the block."""
        outer, self.body = self.body, body
        yield
        self.body = outer

    def branch(self, condition: Node) -> If:
        """An empty `If`, whose arms are filled through `inside`."""
        statement = If(condition, [], [])
        self.body.append(statement)
        return statement

    @contextmanager
    def when(self, condition: Node) -> Iterator[None]:
        with self.inside(self.branch(condition).then):
            yield

    def choose(self, condition: Node, then: Callable[[], Node], other: Callable[[], Node]) -> Node:
        """Like `select`, but only the chosen side is computed."""
        statement = self.branch(condition)
        with self.inside(statement.then):
            var = self.var(then())
        with self.inside(statement.otherwise):
            self.set(var, other())
        return self.get(var)

    def pick(self, index: Node, among: range, make: Callable[[int], Node]) -> Node:
        """`make(index)`, where SPIR-V wants `index` to be a constant. It is a binary search, with a
        copy of `make` for each value in `among`."""
        if len(among) == 1:
            return make(among[0])
        low, high = among[: len(among) // 2], among[len(among) // 2 :]
        return self.choose(
            self.compare(Op.SLessThan, index, high[0]),
            lambda: self.pick(index, low, make),
            lambda: self.pick(index, high, make),
        )

    @contextmanager
    def loop(self, control: int = 0) -> Iterator[None]:
        statement = Loop([], control)
        self.body.append(statement)
        with self.inside(statement.body):
            yield

    @contextmanager
    def everyone(self, *, is_barrier: bool = False) -> Iterator[Node]:
        """Statements that the whole threadgroup runs together. It yields whether this thread's own
        control flow leads here."""
        statement = Everyone(Var(BOOL), [], is_barrier)
        self.body.append(statement)
        self.module.has_everyone = True
        with self.inside(statement.body):
            yield self.get(statement.active)

    def break_if(self, condition: Node) -> None:
        self.body.append(If(condition, [Break()], []))

    @contextmanager
    def count(
        self, start: Node, stop: Node, step: Node | int = 1, control: int = 0
    ) -> Iterator[Node]:
        """A loop over an unsigned range."""
        var = self.var(start)
        with self.loop(control):
            index = self.get(var)
            self.break_if(self.compare(Op.UGreaterThanEqual, index, stop))
            yield index
            self.set(var, self.add(index, step))
