"""Respells LLVM's atomic instructions as calls, so that all that follows sees one kind of atomic.

    %old = atomicrmw umax ptr addrspace(1) %p, i32 %x acquire, align 4
        ->    %old = call i32 @air.atomic.global.max.u.i32.p1(ptr addrspace(1) %p, i32 %x)

Orderings and scopes are dropped, since one thread runs at a time. For the operations that Metal
lacks, the names are the reference's own.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from m2v_gates.reference.syntax import VectorShape, split, take_type

_INSTRUCTION: Final = re.compile(
    r"(?:(?P<result>%\S+) = )?(?P<opcode>(?:load|store)(?= atomic )|atomicrmw|cmpxchg|fence)"
    r"(?: atomic| weak| volatile)* ?(?P<operands>.*?) ?(?:syncscope\(\S*\) )?"
    r"(?:\b(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) ?)+(?:, align \d+)?"
)
_NAMES: Final = {
    **{"min": "min.s", "max": "max.s", "umin": "min.u", "umax": "max.u"},
    **{f"f{name}": name for name in ("add", "sub", "min", "max", "minimum", "maximum")},
}
_SUFFIXES: Final = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
_SPACE: Final = re.compile(r"ptr addrspace\((\d+)\)")


class AtomicCalls:
    def __init__(self) -> None:
        self.declared: dict[str, tuple[str, list[str]]] = {}
        """The result type and the operand types of each function that is called."""
        self._values = 0

    def respell(self, line: str) -> Iterator[str]:
        """The lines that take the place of any instruction."""
        parts = _INSTRUCTION.fullmatch(line)
        if not parts:
            yield line
            return
        operation, text, result = parts["opcode"], parts["operands"], parts["result"]
        if operation == "fence":
            self.declared["air.atomic.fence.i1"] = "void", []
            yield "call void @air.atomic.fence.i1()"
            return
        if operation == "atomicrmw":
            operation, _, text = text.partition(" ")
        first, *others = split(text)
        pointer, *values = (*others, first) if operation in ("load", "store") else (first, *others)
        type = values.pop() if operation == "load" else take_type(values[0])[0]
        if operation == "cmpxchg":
            yield from self._compare_exchange(result, type, pointer, values)
        elif not type.startswith("<"):
            yield self._call(result, operation, type, pointer, values)
        elif operation in ("load", "store"):
            yield from self._as_integer(result, operation, type, pointer, values)
        else:
            yield from self._lane_by_lane(result, operation, type, pointer, values[0])

    def _fresh(self) -> str:
        self._values += 1
        return f"%m2v.atomic.{self._values}"

    def _call(
        self, result: str | None, operation: str, type: str, pointer: str, values: list[str]
    ) -> str:
        """A name has a suffix for each type, so that it has one declaration."""
        space = _space(pointer)
        suffix = f"p{_space(type)}" if type.startswith("ptr") else _SUFFIXES.get(type, type)
        memory = "global" if space in "12" else "local"
        name = f"air.atomic.{memory}.{_NAMES.get(operation, operation)}.{suffix}.p{space}"
        self.declared[name] = (
            type if result else "void",
            [take_type(operand)[0] for operand in (pointer, *values)],
        )
        call = f"call {self.declared[name][0]} @{name}({', '.join((pointer, *values))})"
        return f"{result} = {call}" if result else call

    def _compare_exchange(
        self, result: str, type: str, pointer: str, values: list[str]
    ) -> Iterator[str]:
        old, is_equal, half, pair = self._fresh(), self._fresh(), self._fresh(), f"{{ {type}, i1 }}"
        yield self._call(old, "swap_if_equal", type, pointer, values)
        yield f"{is_equal} = icmp eq {values[0]}, {old}"
        yield f"{half} = insertvalue {pair} zeroinitializer, {type} {old}, 0"
        yield f"{result} = insertvalue {pair} {half}, i1 {is_equal}, 1"

    def _as_integer(
        self, result: str | None, operation: str, type: str, pointer: str, values: list[str]
    ) -> Iterator[str]:
        """Moves a vector in one piece."""
        shape, new, old = VectorShape.of(type), self._fresh(), self._fresh()
        word = f"i{shape.bits * shape.lanes}"
        yield from (f"{new} = bitcast {value} to {word}" for value in values)
        yield self._call(result and old, operation, word, pointer, [f"{word} {new}"] * len(values))
        if result:
            yield f"{result} = bitcast {word} {old} to {type}"

    def _lane_by_lane(
        self, result: str, operation: str, type: str, pointer: str, value: str
    ) -> Iterator[str]:
        """Arithmetic on a vector of floats."""
        shape, whole = VectorShape.of(type), "zeroinitializer"
        for lane in range(shape.lanes):
            place, new, old = self._fresh(), self._fresh(), self._fresh()
            yield f"{place} = getelementptr {shape.scalar}, {pointer}, i32 {lane}"
            yield f"{new} = extractelement {value}, i32 {lane}"
            operands = f"{take_type(pointer)[0]} {place}", [f"{shape.scalar} {new}"]
            yield self._call(old, operation, shape.scalar, *operands)
            before, whole = whole, result if lane == shape.lanes - 1 else self._fresh()
            yield f"{whole} = insertelement {type} {before}, {shape.scalar} {old}, i32 {lane}"


def _space(pointer: str) -> str:
    match = _SPACE.match(pointer)
    return match[1] if match else "0"
