"""The types of a tensor's elements. A parameter `code` is Apple's number for one."""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.floats import BF16, F16, F32, operand, outcome
from m2v_gates.reference.runtime.memory import FORMAT_SHIFT, bits_at, read, store_bits
from m2v_gates.reference.runtime.native import inline, native

_FLOAT: Final = 0x1000_0000
_SIGNED: Final = 0x2000_0000
_BRAIN: Final = 0x8000_0000
CODES: Final = {
    "f16": _FLOAT | 16,
    "f32": _FLOAT | 32,
    "b16": _BRAIN | _FLOAT | 16,
    "bf": _BRAIN | _FLOAT | 16,
    "i8": _SIGNED | 8,
    "ui8": 8,
    "i32": _SIGNED | 32,
}
"""By the type's spelling in the name of a call. The lowest byte is its width."""
ELEMENT: Final = "|".join(CODES)


@inline
def size_of(code: int) -> int:
    return (code & 255) >> 3


@inline
def format_of(code: int) -> int:
    """The float format, or 0 for an integer."""
    if not code & _FLOAT:
        return 0
    return BF16 if code & _BRAIN else F32 if code & 32 else F16


@inline
def sign_extended(bits: int, size: int) -> int:
    return bits << 64 - 8 * size >> 64 - 8 * size


@native
def load_bits(pointer: int, size: int) -> int:
    """A checked load of up to 8 bytes, as an unsigned number."""
    return bits_at(read(pointer, size, size), size)


@inline
def load_integer(pointer: int, size: int) -> int:
    return sign_extended(load_bits(pointer, size), size)


@native
def store_element(pointer: int, bits: int, code: int) -> None:
    store_bits(pointer, size_of(code), bits, format_of(code) << FORMAT_SHIFT)


@native
def value_of(bits: int, code: int) -> float:
    """An element as an operand. A double holds any of them exactly."""
    if format_of(code):
        return operand(bits, format_of(code))
    return float(sign_extended(bits, size_of(code)) if code & _SIGNED else bits)


@inline
def bits_for(x: float, code: int) -> int:
    """A result as an element: a float is rounded, and an integer wraps."""
    return outcome(x, format_of(code), False) if format_of(code) else int(x)
