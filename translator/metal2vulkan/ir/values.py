"""The values that no instruction computes: constants, parameters and globals."""

from __future__ import annotations

from typing import final

from metal2vulkan.ir.types import Type


class Value:
    """Anything that can be an operand. Values compare by identity."""

    __slots__ = ("type",)
    type: Type


@final
class Const(Value):
    """`value` is the bits of a scalar, the members of anything else, 0 for all zeros, or None for
    undef and poison."""

    __slots__ = ("value",)

    def __init__(self, type: Type, value: int | tuple[Value, ...] | None) -> None:
        self.type = type
        self.value = value

    def member(self, index: int) -> Value:
        if isinstance(self.value, tuple):
            return self.value[index]
        return Const(self.type.member(index)[0], self.value)


@final
class Param(Value):
    __slots__ = ("index", "may_alias", "name")

    def __init__(self, type: Type, name: str, index: int, may_alias: bool) -> None:
        self.type = type
        self.name = name
        self.index = index
        self.may_alias = may_alias
        """False if the compiler promises that no other parameter points to the same memory."""


@final
class Global(Value):
    """The address of a global variable."""

    __slots__ = ("content", "initializer", "name")

    def __init__(self, type: Type, name: str, content: Type) -> None:
        self.type = type
        self.name = name
        self.content = content
        self.initializer: Value | None = None
        """None when another module defines it."""


def bits_of(value: Value) -> int | None:
    """The bits of a scalar constant, else None."""
    return value.value if type(value) is Const and type(value.value) is int else None


def signed(bits: int, width: int) -> int:
    """The number that `width` bits stand for in two's complement."""
    return bits - (bits >> (width - 1) << width)
