"""Writes instructions into blocks, and tracks the values that are available in each."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Final, NamedTuple

from m2v_gates.generator.module import pointer_type


class IntType(NamedTuple):
    """An integer, or a vector of them."""

    bits: int
    lanes: int = 1

    def __str__(self) -> str:
        return self.spelled(f"i{self.bits}")

    def spelled(self, scalar: str) -> str:
        """The type with as many lanes of `scalar`."""
        return scalar if self.lanes == 1 else f"<{self.lanes} x {scalar}>"

    @property
    def size(self) -> int:
        return self.bits * self.lanes // 8

    @property
    def suffix(self) -> str:
        """As in the name of an intrinsic."""
        return f"i{self.bits}" if self.lanes == 1 else f"v{self.lanes}i{self.bits}"


I1: Final = IntType(1)
I16: Final = IntType(16)
I32: Final = IntType(32)
I64: Final = IntType(64)


class IntValue(NamedTuple):
    type: IntType
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass(frozen=True)
class BoundedPointer:
    """A pointer, with what is guaranteed of it on every path."""

    name: str
    space: int
    writable: bool
    align: int
    room: int
    """How many bytes can be accessed from it on, without a race."""
    root: str | None = None
    """The one object that it points into, if that is known."""

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def type(self) -> str:
        return pointer_type(self.space)


@dataclass
class BlockText:
    """The lines of a node of the graph, and the values and pointers that dominate its end.

    A node is one basic block, or several if `Writer.only_if` or `Writer.loop` was used in it.
    """

    values: list[IntValue]
    pointers: list[BoundedPointer]
    digest: IntValue
    """A hash of the thread's path and of all that it computed on the way."""
    label: str
    """Of its last basic block."""
    lines: list[str] = field(default_factory=list)


class Writer:
    """Appends instructions to `block`."""

    def __init__(self, rng: Random, block: BlockText) -> None:
        self.rng = rng
        self.block = block
        self.declarations: dict[str, None] = {}
        self._numbers = count()

    def fresh(self) -> str:
        return f"%v{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def let(self, instruction: str) -> str:
        """Appends an instruction that has a result, and gives the result's name."""
        name = self.fresh()
        self.do(f"{name} = {instruction}")
        return name

    def value(self, type: IntType, instruction: str) -> IntValue:
        return IntValue(type, self.let(instruction))

    def call(
        self, result: IntType | str, name: str, *operands: IntValue | BoundedPointer | str
    ) -> str:
        """Declares and calls a function. An operand given as text is its type and then one word."""
        types = ", ".join(str(operand).rpartition(" ")[0] for operand in operands)
        self.declarations[f"declare {result} @{name}({types})"] = None
        instruction = f"call {result} @{name}({', '.join(map(str, operands))})"
        if result != "void":
            return self.let(instruction)
        self.do(instruction)
        return ""

    def _start(self, label: str) -> None:
        self.block.lines.append(f"{label[1:]}:")
        self.block.label = label

    @contextmanager
    def only_if(self, condition: IntValue, *, leaves_by: str | None = None) -> Iterator[None]:
        """What is written meanwhile runs only under the condition.

        With `leaves_by`, it ends in that terminator and does not come back.
        """
        block, then, after = self.block, self.fresh(), self.fresh()
        skipped = block.digest, block.label
        values, pointers = len(block.values), len(block.pointers)
        self.do(f"br {condition}, label {then}, label {after}")
        self._start(then)
        yield
        self.do(leaves_by or f"br label {after}")
        ends = [skipped] if leaves_by else [skipped, (block.digest, block.label)]
        self._start(after)
        del block.values[values:], block.pointers[pointers:]
        incoming = ", ".join(f"[ {digest.name}, {label} ]" for digest, label in ends)
        block.digest = self.value(I32, f"phi i32 {incoming}")

    @contextmanager
    def loop(self, last: IntValue) -> Iterator[IntValue]:
        """What is written meanwhile runs once for each turn from 0 to `last`. Yields the turn."""
        block, header, after = self.block, self.fresh(), self.fresh()
        first_digest, before = block.digest, block.label
        self.do(f"br label {header}")
        self._start(header)
        phis_at = len(block.lines)
        turn, digest = IntValue(I32, self.fresh()), IntValue(I32, self.fresh())
        block.digest = digest
        yield turn
        following, more = self.binary("add", turn, 1), self.let(f"icmp ult {turn}, {last.name}")
        self.do(f"br i1 {more}, label {header}, label {after}")
        block.lines[phis_at:phis_at] = [
            f"{phi.name} = phi i32 [ {first}, {before} ], [ {again.name}, {block.label} ]"
            for phi, first, again in (
                (turn, 0, following),
                (digest, first_digest.name, block.digest),
            )
        ]
        self._start(after)

    def binary(self, op: str, x: IntValue, y: IntValue | int) -> IntValue:
        if isinstance(y, IntValue):
            return self.value(x.type, f"{op} {x}, {y.name}")
        y %= 1 << x.type.bits
        lanes = ", ".join([f"i{x.type.bits} {y}"] * x.type.lanes)
        return self.value(x.type, f"{op} {x}, {y if x.type.lanes == 1 else f'<{lanes}>'}")

    def resize(self, x: IntValue, bits: int) -> IntValue:
        if bits == x.type.bits:
            return x
        op = "trunc" if bits < x.type.bits else self.rng.choice(("zext", "sext"))
        type = IntType(bits, x.type.lanes)
        return self.value(type, f"{op} {x} to {type}")

    def operand(self, type: IntType) -> IntValue:
        """A random value of `type`: an available one, or one that is made from those."""
        rng = self.rng
        known = [value for value in self.block.values if value.type == type]
        if known and rng.random() < 0.7:
            return rng.choice(known)
        alike = [value for value in self.block.values if value.type.lanes == type.lanes]
        if type.lanes == 1:
            return self.resize(rng.choice([*alike, self.block.digest]), type.bits)
        if alike:
            return self.resize(rng.choice(alike), type.bits)
        lanes = ", ".join(f"i{type.bits} {rng.getrandbits(type.bits)}" for _ in range(type.lanes))
        lane = self.operand(IntType(type.bits))
        where = rng.randrange(type.lanes)
        return self.value(type, f"insertelement {type} <{lanes}>, {lane}, i32 {where}")

    def below(self, limit: int, source: IntValue | None = None) -> IntValue:
        """An i32 below `limit` that depends on `source`, by default the digest."""
        bits = self.binary("lshr", source or self.block.digest, self.rng.randint(8, 24))
        return self.binary("urem", bits, limit)

    def condition(self, source: IntValue | None = None) -> IntValue:
        """An i1 that depends on `source`, and is true for about half of its values."""
        return self.value(
            I1, f"icmp ult {source or self.block.digest}, {self.rng.getrandbits(30) + (3 << 29)}"
        )

    def observe(self, x: IntValue) -> None:
        """Folds every bit of `x` into the digest, and makes `x` available as an operand."""
        self.block.values.append(x)
        if x.type.lanes == 1:
            self._mix(x)
        elif x.type.bits * x.type.lanes <= 64 and self.rng.random() < 0.5:
            whole = IntType(x.type.bits * x.type.lanes)
            self._mix(self.value(whole, f"bitcast {x} to {whole}"))
        else:
            for lane in range(x.type.lanes):
                self._mix(self.value(IntType(x.type.bits), f"extractelement {x}, i32 {lane}"))

    def _mix(self, x: IntValue) -> None:
        if x.type.bits > 32:
            self._mix(self.resize(self.binary("lshr", x, 32), 32))
        self.block.digest = self.scrambled(
            self.binary("add", self.block.digest, self.resize(x, 32))
        )

    def scrambled(self, x: IntValue) -> IntValue:
        """Multiplies by a random odd number, which spreads the bits and loses none."""
        return self.binary("mul", x, self.rng.getrandbits(32) | 1)
