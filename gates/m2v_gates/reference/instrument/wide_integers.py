"""Rewrites divisions and shifts of integers that are wider than the runtime's 64 bits.

    %q = udiv i128 %x, %y    ->    %bad = icmp eq i128 %y, 0
                                   %safe = select i1 %bad, i128 1, i128 %y
                                   %whole = udiv i129 (zext %x), (zext %safe)
                                   %q = select i1 %bad, i128 <undefined>, i128 (trunc %whole)

LLVM computes the result, and the runtime supplies the undefined value where there is none.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Final

from m2v_gates.reference.instrument.emitter import CheckEmitter
from m2v_gates.reference.intrinsics.rules import CallSignature, resolve
from m2v_gates.reference.syntax import VectorShape

_LEAST_INLINE_DIVISION: Final = 129
"""LLVM writes out a division of this many bits or more. From 65 bits to 128 it would call the C
compiler's support library, which this process need not have."""


class _Lines:
    """Instructions on integers of one shape."""

    def __init__(self, emitter: CheckEmitter, type: str) -> None:
        self.emitter = emitter
        self.shape = VectorShape.of(type)
        self.lines: list[str] = []

    def type(self, bits: int) -> str:
        return str(replace(self.shape, scalar=f"i{bits}"))

    def constant(self, number: int) -> str:
        return f"splat ({self.shape.scalar} {number})" if self.shape.vector else str(number)

    def emit(self, text: str) -> str:
        """Appends an instruction, and returns its name."""
        name = self.emitter.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def compare(self, predicate: str, value: str, number: int) -> str:
        return self.emit(f"icmp {predicate} {self.shape} {value}, {self.constant(number)}")

    def select(self, condition: str, then: str, otherwise: str) -> str:
        """The text of a `select`."""
        return f"select {self.type(1)} {condition}, {self.shape} {then}, {self.shape} {otherwise}"

    def unless(self, is_undefined: str, cause: str, result: str) -> list[str]:
        """All the lines. The last gives `result`, but an undefined value in the marked lanes."""
        rule = resolve(CallSignature(f"op.undefined.{cause}", self.type(64), (self.type(1),)))
        bits = self.emit(self.emitter.call(rule.function, f"{self.type(1)} {is_undefined}"))
        undefined = self.emit(f"sext {self.type(64)} {bits} to {self.shape}")
        return [*self.lines, self.select(is_undefined, undefined, result)]


def rewrite_wide_division(
    emitter: CheckEmitter, opcode: str, type: str, left: str, right: str
) -> list[str]:
    """`udiv`, `sdiv`, `urem` or `srem`."""
    out, is_signed = _Lines(emitter, type), opcode.startswith("s")
    is_undefined = out.compare("eq", right, 0)
    if is_signed:
        is_least = out.compare("eq", left, -1 << out.shape.bits - 1)
        overflows = out.emit(f"and {out.type(1)} {is_least}, {out.compare('eq', right, -1)}")
        is_undefined = out.emit(f"or {out.type(1)} {is_undefined}, {overflows}")
    divisor = out.emit(out.select(is_undefined, out.constant(1), right))
    if out.shape.bits >= _LEAST_INLINE_DIVISION:
        result = out.emit(f"{opcode} {type} {left}, {divisor}")
    else:
        wider, extend = out.type(_LEAST_INLINE_DIVISION), "sext" if is_signed else "zext"
        x, y = (out.emit(f"{extend} {type} {value} to {wider}") for value in (left, divisor))
        result = out.emit(f"trunc {wider} {out.emit(f'{opcode} {wider} {x}, {y}')} to {type}")
    return out.unless(is_undefined, "division", result)


def rewrite_wide_shift(
    emitter: CheckEmitter, opcode: str, type: str, left: str, right: str
) -> list[str]:
    """`shl`, `lshr` or `ashr`."""
    out = _Lines(emitter, type)
    is_undefined = out.compare("uge", right, out.shape.bits)
    return out.unless(is_undefined, "shift", out.emit(f"{opcode} {type} {left}, {right}"))
