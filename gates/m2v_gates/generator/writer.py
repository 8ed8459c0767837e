"""Writes instructions into blocks, and knows which values may be used where."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Final, NamedTuple

from m2v_gates.generator.module import pointer_type


class Type(NamedTuple):
    """An integer, or a vector of them."""

    bits: int
    lanes: int = 1

    def __str__(self) -> str:
        return self.spelled(f"i{self.bits}")

    def spelled(self, scalar: str) -> str:
        return scalar if self.lanes == 1 else f"<{self.lanes} x {scalar}>"

    @property
    def size(self) -> int:
        return self.bits * self.lanes // 8

    @property
    def suffix(self) -> str:
        """As in the name of an intrinsic."""
        return f"i{self.bits}" if self.lanes == 1 else f"v{self.lanes}i{self.bits}"


I1: Final = Type(1)
I16: Final = Type(16)
I32: Final = Type(32)
I64: Final = Type(64)


class Value(NamedTuple):
    type: Type
    name: str

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


@dataclass(frozen=True)
class Pointer:
    """A pointer, and what holds wherever it points."""

    name: str
    space: int
    writable: bool
    align: int
    room: int
    """The bytes from it on that no other thread writes, or reads if it is writable."""
    root: str | None = None
    """The one object that it points into, if that is known."""

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    @property
    def type(self) -> str:
        return pointer_type(self.space)


@dataclass
class Block:
    values: list[Value]
    pointers: list[Pointer]
    digest: Value
    """A hash of the thread's path and of all that it computed on the way."""
    lines: list[str] = field(default_factory=list)


class Writer:
    def __init__(self, rng: Random, block: Block) -> None:
        self.rng = rng
        self.block = block
        self.declarations: dict[str, None] = {}
        self._numbers = count()

    def fresh(self) -> str:
        return f"%v{next(self._numbers)}"

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def let(self, instruction: str) -> str:
        name = self.fresh()
        self.do(f"{name} = {instruction}")
        return name

    def value(self, type: Type, instruction: str) -> Value:
        return Value(type, self.let(instruction))

    def call(self, result: Type | str, name: str, *operands: object) -> str:
        """Each operand prints as its type and then one word."""
        types = ", ".join(str(operand).rpartition(" ")[0] for operand in operands)
        self.declarations[f"declare {result} @{name}({types})"] = None
        instruction = f"call {result} @{name}({', '.join(map(str, operands))})"
        if result != "void":
            return self.let(instruction)
        self.do(instruction)
        return ""

    def binary(self, op: str, x: Value, y: Value | int) -> Value:
        if isinstance(y, Value):
            return self.value(x.type, f"{op} {x}, {y.name}")
        y %= 1 << x.type.bits
        lanes = ", ".join([f"i{x.type.bits} {y}"] * x.type.lanes)
        return self.value(x.type, f"{op} {x}, {y if x.type.lanes == 1 else f'<{lanes}>'}")

    def resize(self, x: Value, bits: int) -> Value:
        if bits == x.type.bits:
            return x
        op = "trunc" if bits < x.type.bits else self.rng.choice(("zext", "sext"))
        type = Type(bits, x.type.lanes)
        return self.value(type, f"{op} {x} to {type}")

    def operand(self, type: Type) -> Value:
        """A value that is at hand, or one made from such."""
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
        lane = self.operand(Type(type.bits))
        where = rng.randrange(type.lanes)
        return self.value(type, f"insertelement {type} <{lanes}>, {lane}, i32 {where}")

    def below(self, limit: int, source: Value | None = None) -> Value:
        """An i32 that varies from 0 up to `limit`."""
        bits = self.binary("lshr", source or self.block.digest, self.rng.randint(8, 24))
        return self.binary("urem", bits, limit)

    def condition(self, source: Value | None = None) -> Value:
        return self.value(
            I1, f"icmp ult {source or self.block.digest}, {self.rng.getrandbits(30) + (3 << 29)}"
        )

    def observe(self, x: Value) -> None:
        """Makes every bit of `x` count in the digest, and offers it to later instructions."""
        self.block.values.append(x)
        if x.type.lanes == 1:
            self._mix(x)
        elif x.type.bits * x.type.lanes <= 64 and self.rng.random() < 0.5:
            whole = Type(x.type.bits * x.type.lanes)
            self._mix(self.value(whole, f"bitcast {x} to {whole}"))
        else:
            for lane in range(x.type.lanes):
                self._mix(self.value(Type(x.type.bits), f"extractelement {x}, i32 {lane}"))

    def _mix(self, x: Value) -> None:
        if x.type.bits > 32:
            self._mix(self.resize(self.binary("lshr", x, 32), 32))
        self.block.digest = self.stirred(self.binary("add", self.block.digest, self.resize(x, 32)))

    def stirred(self, x: Value) -> Value:
        return self.binary("mul", x, self.rng.getrandbits(32) | 1)
