"""The bits of a function constant's lane. Its type is `bool`, `i8` to `i64`, `f16`, `bf16`, ..."""

from __future__ import annotations

import math
import struct


def width_of(scalar: str) -> int:
    return 8 if scalar == "bool" else int(scalar.lstrip("bfi"))


def scalar_bits(value: object, scalar: str) -> int:
    """Raises `ValueError` or `OverflowError` if the value does not fit."""
    if not isinstance(value, int | float):
        raise ValueError(f"{value!r} is not a number")
    if scalar == "bool":
        if value not in (0, 1):
            raise ValueError(f"{value!r} is not a bool")
        return int(value)
    width = width_of(scalar)
    if scalar[0] == "i":
        if not (-(1 << width - 1) <= value < 1 << width and value == int(value)):
            raise ValueError(f"{value!r} is not an integer of {width} bits")
        return int(value) % (1 << width)
    if scalar == "bf16":
        single = scalar_bits(value, "f32")
        return 0x7FC0 if math.isnan(value) else single + 0x7FFF + (single >> 16 & 1) >> 16
    code = {16: "<e", 64: "<d"}.get(width, "<f")
    return int.from_bytes(struct.pack(code, value), "little")
