"""Replaces `undef` and `poison` operands with a value that changes from run to run.

    %x = add i32 %a, undef    ->    %u = trunc (call @undefined) to i32    (in the entry block)
                                    %x = add i32 %a, %u

An output that depends on such a value then differs between runs, which is how it is found. Left
alone, LLVM would pick one value and the kernel would look deterministic. The arguments of calls
and the elements of aggregate constants are not replaced.
"""

from __future__ import annotations

import re
from typing import Final

from m2v_gates.reference.instrument.emitter import CheckEmitter
from m2v_gates.reference.runtime.memory import UNDEF_BYTES
from m2v_gates.reference.runtime.state import undefined
from m2v_gates.reference.syntax import VectorShape, split, take_type

_UNDEFINED: Final = re.compile(r"(?<= )(?:undef|poison)(?![-\w.$])")

_NUMBERS: Final = ("i8", "i16", "i32", "i64", "half", "bfloat", "float", "double")


class UndefinedOperands:
    """The stand-ins for the undefined operands of one function.

    Each scalar number is drawn anew in each call, or else `undef % undef` would always be 0. The
    values of any other type are all the same.
    """

    def __init__(self, emitter: CheckEmitter) -> None:
        self._emitter = emitter
        self._values: dict[str, str] = {}
        """The stand-in for each type that has only one."""
        self.definitions: list[str] = []
        """The instructions that give the stand-ins. They belong at the start of the entry block."""

    def replace(self, opcode: str, operands: str) -> str:
        """The text after an instruction's opcode, with stand-ins for its undefined operands."""
        # The substring tests only spare most instructions the slower search.
        mentioned = ("undef" in operands or "poison" in operands) and _UNDEFINED.search(operands)
        if opcode == "call" or not mentioned:
            return operands
        type = take_type(operands)[0]
        if opcode == "phi":
            return re.sub(r"\[ (?:undef|poison),", lambda _: f"[ {self._value(type)},", operands)
        parts = split(operands)
        for number, part in enumerate(parts):
            # The second operand of a binary instruction has no type of its own.
            own_type, _, value = part.rpartition(" ")
            if value in ("undef", "poison"):
                parts[number] = f"{own_type} {self._value(own_type.removeprefix('exact ') or type)}"
        stand_in = self._values.get(type)
        if opcode == "shufflevector" and stand_in and parts[1].endswith(stand_in):
            # The mask must stay constant, so its undefined lanes pick from the stand-in.
            first_of_second = f"i32 {VectorShape.of(type).lanes}"
            parts[2] = re.sub("i32 (?:undef|poison)", first_of_second, parts[2])
        return ", ".join(parts)

    def _value(self, type: str) -> str:
        if type in _NUMBERS:
            value = self._define(self._emitter.call(undefined, "i64 0"))
            if (bits := VectorShape.of(type).bits) < 64:
                value = self._define(f"trunc i64 {value} to i{bits}")
            return self._define(f"bitcast i{bits} {value} to {type}")
        if type not in self._values:
            source = f"ptr inttoptr (i64 {UNDEF_BYTES.address} to ptr)"
            self._values[type] = self._define(f"load {type}, {source}, align 1")
        return self._values[type]

    def _define(self, text: str) -> str:
        name = self._emitter.fresh()
        self.definitions.append(f"{name} = {text}")
        return name
