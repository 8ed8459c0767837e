"""The types of a tensor's elements, and conversions between them."""

from __future__ import annotations

from typing import Final, NamedTuple

from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.builder import FunctionBuilder
from metal2vulkan.ir.ops import FloatResize, IntToFloat
from metal2vulkan.ir.types import BFLOAT, FLOAT, HALF, I8, I16, I32, Kind, Type, vector
from metal2vulkan.ir.values import Value


class Element(NamedTuple):
    type: Type
    signed: bool = True

    @property
    def is_integer(self) -> bool:
        return self.type.kind is Kind.Int


_ELEMENTS: Final = (
    (0x10000020, ("f32",), Element(FLOAT)),
    (0x10000010, ("f16",), Element(HALF)),
    (0x90000010, ("b16", "bf"), Element(BFLOAT)),
    (0x20000008, ("i8",), Element(I8)),
    (0x20000010, ("i16",), Element(I16)),
    (0x20000020, ("i32",), Element(I32)),
    (0x00000008, ("ui8",), Element(I8, signed=False)),
    (0x00000010, ("ui16",), Element(I16, signed=False)),
    (0x00000020, ("ui32",), Element(I32, signed=False)),
)
"""Each type's code among a call's operands, and its spellings in a function's name."""
_BY_NAME: Final = {name: element for _, names, element in _ELEMENTS for name in names}
_BY_CODE: Final = {code: element for code, _, element in _ELEMENTS}


def element_by_code(code: int) -> Element:
    if code not in _BY_CODE:
        raise UnsupportedError("unsupported element type of a tensor", f"{code:#x}")
    return _BY_CODE[code]


def element_by_name(name: str) -> Element:
    if name not in _BY_NAME:
        raise UnsupportedError("unsupported element type of a tensor", name)
    return _BY_NAME[name]


def convert(b: FunctionBuilder, value: Value, source: Element, target: Element) -> Value:
    """A scalar or a vector of `source` elements as `target` elements."""

    def shaped(scalar: Type) -> Type:
        return vector(scalar, value.type.count) if value.type.kind is Kind.Vector else scalar

    if source.type is target.type:
        return value
    if target.is_integer:
        if not source.is_integer:
            raise UnsupportedError("tensor operation from floats to integers")
        return b.resize(value, shaped(target.type), source.signed)
    if source.is_integer:
        value = b.put(IntToFloat(shaped(FLOAT), [value], source.signed))
    elif source.type is not FLOAT:
        value = b.put(FloatResize(shaped(FLOAT), [value]))
    return value if target.type is FLOAT else b.put(FloatResize(shaped(target.type), [value]))
