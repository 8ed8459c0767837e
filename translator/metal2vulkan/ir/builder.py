"""Appends instructions, branches and loops to a function, for a pass that writes new code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.intrinsics.lookup import find_callee
from metal2vulkan.ir.ops import Instr, IntOp, Relation, Unroll
from metal2vulkan.ir.types import I1, I32, Type, vector
from metal2vulkan.ir.values import Const, Value, bits_of

Integer: TypeAlias = Value | int
"""A Python number takes the type of the other operand, or else `i32`."""

_New = TypeVar("_New", bound=Instr)


def as_value(number: Integer, type: Type = I32) -> Value:
    return Const(type, number % (1 << type.bits)) if isinstance(number, int) else number


class FunctionBuilder:
    """Writes at the end of `block`. After a branch or a loop that is the block that follows it.

    The caller ends the last block, and puts the function's blocks in order again.
    """

    def __init__(self, block: Block) -> None:
        self.block = block

    def put(self, instr: _New) -> _New:
        self.block.body.append(instr)
        return instr

    def _binary(self, op: IntOp, left: Value, right: Integer, neutral: int | None) -> Value:
        other = as_value(right, left.type)
        if neutral is not None and bits_of(other) == neutral:
            return left
        return self.put(ops.IntBinary(op, left, other))

    def add(self, left: Value, right: Integer) -> Value:
        return self._binary(IntOp.Add, left, right, 0)

    def mul(self, left: Value, right: Integer) -> Value:
        return self._binary(IntOp.Mul, left, right, 1)

    def mask(self, left: Value, right: Integer) -> Value:
        return self._binary(IntOp.And, left, right, None)

    def quotient(self, left: Value, right: int) -> Value:
        """Of unsigned numbers. So is `remainder`."""
        if right.bit_count() == 1:
            return self._binary(IntOp.LShr, left, right.bit_length() - 1, 0)
        return self._binary(IntOp.UDiv, left, right, 1)

    def remainder(self, left: Value, right: int) -> Value:
        if right.bit_count() == 1:
            return self.mask(left, right - 1)
        return self._binary(IntOp.URem, left, right, None)

    def compare(self, left: Value, relation: Relation, right: Integer, signed: bool) -> Value:
        return self.put(ops.IntCompare(I1, [left, as_value(right, left.type)], relation, signed))

    def equals(self, left: Value, right: Integer) -> Value:
        return self.compare(left, Relation.Equal, right, False)

    def is_index(self, index: Value, length: Integer) -> Value:
        """Whether 0 <= index < length, for a length that is not negative."""
        return self.compare(index, Relation.Less, length, False)

    def all_of(self, conditions: Sequence[Value]) -> Value:
        result = conditions[0] if conditions else Const(I1, 1)
        for condition in conditions[1:]:
            result = self.mask(result, condition)
        return result

    def select(self, condition: Value, then: Value, otherwise: Integer) -> Value:
        return self.put(ops.Select(then.type, [condition, then, as_value(otherwise, then.type)]))

    def choose(self, index: Value, choices: Sequence[Value]) -> Value:
        """`choices[index]`, or the first if there is no such choice."""
        result = choices[0]
        for n, choice in enumerate(choices[1:], 1):
            result = self.select(self.equals(index, n), choice, result)
        return result

    def resize(self, value: Value, type: Type, signed: bool) -> Value:
        if value.type is type:
            return value
        if value.type.bits > type.bits:
            return self.put(ops.Trunc(type, [value]))
        return self.put(ops.Extend(type, [value], signed))

    def lane(self, value: Value, index: int) -> Value:
        """One lane of a vector. A scalar is its own only lane."""
        if value.type.scalar is value.type:
            return value
        return self.put(ops.ExtractElement(value.type.scalar, [value, Const(I32, index)]))

    def vector(self, lanes: Sequence[Value]) -> Value:
        """A single lane stays a scalar."""
        if len(lanes) == 1:
            return lanes[0]
        result: Value = Const(vector(lanes[0].type, len(lanes)), 0)
        for n, lane in enumerate(lanes):
            result = self.put(ops.InsertElement(result.type, [result, lane, Const(I32, n)]))
        return result

    def splat(self, value: Value, index: int, count: int) -> Value:
        """A vector of `count` copies of one lane."""
        if value.type.scalar is value.type:
            return self.vector([value] * count)
        type = vector(value.type.scalar, count)
        return self.put(ops.ShuffleVector(type, [value, value], (index,) * count))

    def element(self, base: Value, index: Integer, size: int) -> Value:
        """`base` plus `index * size` bytes."""
        if isinstance(index, int):
            return self.put(ops.GetElementPtr([base], index * size, ())) if index else base
        return self.put(ops.GetElementPtr([base, index], 0, (size,)))

    def load(self, type: Type, address: Value, offset: int = 0) -> Value:
        """Loads and stores are aligned to one lane."""
        return self.put(ops.Load(type, self.element(address, offset, 1), type.scalar.size))

    def store(self, value: Value, address: Value, offset: int = 0) -> None:
        self.put(ops.Store(value, self.element(address, offset, 1), value.type.scalar.size))

    def call(self, symbol: str, result: Type, *args: Value) -> Value:
        callee = find_callee(symbol, result, tuple(arg.type for arg in args))
        assert callee is not None, symbol
        return self.put(ops.Call(result, list(args), callee))

    def when(
        self, condition: Value, then: Callable[[], Sequence[Value]], otherwise: Sequence[Value] = ()
    ) -> list[Value]:
        """Runs `then` if `condition` holds. Gives what that returns, or else `otherwise`."""
        before, inside, after = self.block, Block(), Block()
        before.end, before.successors = ops.Branch([condition]), [inside, after]
        self.block = inside
        pairs = list(zip(then(), otherwise, strict=True))
        self.block.end, self.block.successors = ops.Branch([]), [after]
        after.phis = [ops.Phi(a.type, [a, b], [self.block, before]) for a, b in pairs]
        self.block = after
        return list(after.phis)

    def count(
        self,
        trips: Integer,
        body: Callable[[Value, list[Value]], Sequence[Value]],
        carried: Sequence[Value],
        unroll: Unroll,
    ) -> list[Value]:
        """Runs `body(i, values)` for each i below `trips`. The values are `carried` at first, and
        then what the body last returned. Gives their final state."""

        def loop() -> list[Value]:
            before, header = self.block, Block()
            before.end, before.successors = ops.Branch([]), [header]
            header.phis = [ops.Phi(v.type, [v], [before]) for v in (Const(I32, 0), *carried)]
            self.block = header
            index, *values = header.phis
            results = list(body(index, list(values)))
            following = self.add(index, 1)
            is_last = self.equals(following, trips)
            for phi, value in zip(header.phis, (following, *results), strict=True):
                phi.args.append(value)
                phi.sources.append(self.block)
            after = Block()
            self.block.end, self.block.successors = ops.Branch([is_last], unroll), [after, header]
            self.block = after
            return results

        if isinstance(trips, int):
            return loop() if trips > 0 else list(carried)
        return self.when(self.compare(trips, Relation.Greater, 0, True), loop, carried)
