"""Scalar element types, and their bytes."""

from __future__ import annotations

import math
import re
from typing import Final, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Bytes: TypeAlias = NDArray[np.uint8]
Mask: TypeAlias = NDArray[np.bool_]
Int64s: TypeAlias = NDArray[np.int64]
Doubles: TypeAlias = NDArray[np.float64]
Numbers: TypeAlias = NDArray[np.number]
"""Integers or floats, whose type is known only at run time."""

DTYPES: Final[dict[str, np.dtype[np.number]]] = {
    "bool": np.dtype("u1"),
    **{f"{kind}{8 * n}": np.dtype(f"{kind}{n}") for kind in "iu" for n in (1, 2, 4, 8)},
    "f16": np.dtype("f2"),
    "bf16": np.dtype("u2"),
    "f32": np.dtype("f4"),
}
"""How NumPy stores each element type. It has no bfloat, so `bf16` is stored as its bits."""

FLOATS: Final = {"f16": (10, -14), "bf16": (7, -126), "f32": (23, -126)}
"""For each float type, its fraction bits and the exponent of its least normal number."""

_METAL: Final = {
    "bool": "bool",
    "char": "i8",
    "uchar": "u8",
    "short": "i16",
    "ushort": "u16",
    "int": "i32",
    "uint": "u32",
    "long": "i64",
    "ulong": "u64",
    "half": "f16",
    "bfloat": "bf16",
    "float": "f32",
}


def element_of(type_name: str) -> str | None:
    """The element type of a Metal scalar, vector or matrix: `packed_half3` gives `f16`."""
    match = re.fullmatch(r"(?:packed_|atomic_)?([a-z]+)(?:\d(?:x\d)?)?", type_name)
    return _METAL.get(match[1]) if match else None


def size_of(type_name: str) -> int | None:
    """The bytes of a Metal scalar, vector or matrix. Three lanes take four, unless packed."""
    if not (element := element_of(type_name)):
        return None
    *columns, lanes = [int(digit) for digit in re.findall(r"\d", type_name)] or [1]
    padding = lanes == 3 and not type_name.startswith("packed_")
    return math.prod(columns) * (lanes + padding) * DTYPES[element].itemsize


def is_integer(element: str) -> bool:
    """Whether the type is a signed or an unsigned integer. `bool` is neither."""
    return element[0] in "iu"


def is_unsigned(element: str) -> bool:
    return element[0] == "u"


def bits_in(element: str) -> int:
    """The width of an element in memory."""
    return 8 * DTYPES[element].itemsize


def integer_dtype(element: str) -> np.dtype[np.integer]:
    """How NumPy stores an element type that is known to be an integer."""
    return np.dtype(DTYPES[element].str)


def encode(element: str, values: ArrayLike) -> Bytes:
    """The bytes of numbers. Floats round to nearest even."""
    with np.errstate(over="ignore", invalid="ignore"):
        if element == "bf16":
            single = np.asarray(values, np.float32).reshape(-1)
            bits = single.view(np.uint32)
            rounded = (bits + (bits >> 16 & 1) + 0x7FFF) >> 16
            return np.where(np.isnan(single), 0x7FC0, rounded).astype(np.uint16).view(np.uint8)
        return np.array(values, DTYPES[element]).reshape(-1).view(np.uint8)


def decode(element: str, data: Bytes | bytes) -> Numbers:
    """The numbers in some bytes. `bf16` comes back as float32."""
    dtype = DTYPES[element]
    values = np.frombuffer(data, dtype, len(data) // dtype.itemsize)
    return (values.astype(np.uint32) << 16).view(np.float32) if element == "bf16" else values


def ulp(element: str, values: Doubles) -> Doubles:
    """The distance from each value to the next float of its type, away from zero."""
    fraction, least = FLOATS[element]
    exponent = np.frexp(np.maximum(np.abs(values), 2.0**least))[1]
    return np.asarray(np.ldexp(1.0, exponent - 1 - fraction), np.float64)
