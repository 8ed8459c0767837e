"""The notation for an intrinsic's operands and result, and the test of a call against it.

    (T, T, int?) -> T where T = real[N]

A type is a kind of scalar from `KINDS`. `KIND[3]` is a vector of three, and `KIND[*]` a vector of
any length. `KIND[N]` is a scalar or a vector, and every `N` of a signature is the same number of
lanes: up to four, or any number if the intrinsic is elementwise.

| also | means |
|---|---|
| `T` | the same type wherever it stands, of those that follow `where T =` |
| `lane` | the type of one lane of `T` |
| `A|B` | either |
| `{A; B}` | a struct |
| `A?` | an operand that may be missing. It is taken if the next operand fits it. |
| `name: A` | an operand that the handler finds with `call.operand("name")` |
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Final, NamedTuple

from metal2vulkan.ir.types import (
    BFLOAT,
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    VOID,
    Kind,
    Type,
)


def _one_of(*types: Type) -> Callable[[Type], bool]:
    return types.__contains__


_INTEGERS: Final = (I8, I16, I32, I64)
_REALS: Final = (HALF, BFLOAT, FLOAT)

KINDS: Final[dict[str, Callable[[Type], bool]]] = {
    **{type.name: _one_of(type) for type in (VOID, *_INTEGERS, *_REALS, DOUBLE)},
    "bool": _one_of(I1),
    "int": _one_of(*_INTEGERS),
    "bits": lambda type: type.kind is Kind.Int and type.bits <= 64,
    "fp": _one_of(HALF, FLOAT),
    "real": _one_of(*_REALS),
    "real64": _one_of(*_REALS, DOUBLE),
    "number": _one_of(I1, *_INTEGERS, *_REALS, DOUBLE),
    "texel": _one_of(I16, I32, HALF, FLOAT),
    "ptr": lambda type: type.is_pointer,
    "matrix": lambda type: type.is_matrix,
    "any": lambda type: type is not VOID,
}
"""`int` is one of Metal's integers, and `bits` an integer of any width up to 64."""

_SIGNATURE: Final = re.compile(r"\((.*)\) -> (.*?)(?: where T = (.*))?")


class Parameter(NamedTuple):
    name: str
    pattern: str
    optional: bool


class ParsedSignature(NamedTuple):
    parameters: tuple[Parameter, ...]
    result: str
    domain: str
    """The types that `T` may stand for."""


@cache
def parse(text: str) -> ParsedSignature:
    parts = _SIGNATURE.fullmatch(text)
    if parts is None:
        raise ValueError(f"not a signature: {text}")
    parameters = []
    for word in filter(None, parts[1].split(", ")):
        name, _, pattern = word.rpartition(": ")
        parameters.append(Parameter(name, pattern.removesuffix("?"), pattern.endswith("?")))
    return ParsedSignature(tuple(parameters), parts[2], parts[3] or "")


def match(
    text: str, result: Type, operands: Sequence[Type], elementwise: bool
) -> dict[str, int] | None:
    """The position of each named operand if the types fit the signature `text`, else None."""
    signature = parse(text)
    matcher = _Matcher(signature.domain, elementwise)
    positions = {}
    taken = 0
    for name, pattern, optional in signature.parameters:
        if taken < len(operands) and matcher.fits(pattern, operands[taken]):
            if name:
                positions[name] = taken
            taken += 1
        elif not optional:
            return None
    fits = taken == len(operands) and matcher.fits(signature.result, result)
    return positions if fits and matcher.lanes_agree() else None


class _Matcher:
    """Tests the types of one call, and remembers what `T` and `N` have turned out to be."""

    def __init__(self, domain: str, elementwise: bool) -> None:
        self.domain = domain
        self.elementwise = elementwise
        self.t: Type | None = None
        self.n: int | None = None
        self.lanes: set[Type] = set()
        """The types that stood for `lane`, which may come before `T`."""

    def fits(self, pattern: str, type: Type) -> bool:
        return any(self._fits(choice, type) for choice in pattern.split("|"))

    def lanes_agree(self) -> bool:
        return all(self.t is not None and lane is self.t.scalar for lane in self.lanes)

    def _fits(self, pattern: str, type: Type) -> bool:
        if pattern == "T":
            if self.t is None and self.fits(self.domain, type):
                self.t = type
            return type is self.t
        if pattern == "lane":
            self.lanes.add(type)
            return True
        if pattern.startswith("{"):
            members = pattern[1:-1].split("; ")
            return len(members) == len(type.members) and all(map(self._fits, members, type.members))
        kind, _, lanes = pattern.removesuffix("]").partition("[")
        if not lanes:
            return KINDS[kind](type)
        return KINDS[kind](type.scalar) and self._has_lanes(lanes, type)

    def _has_lanes(self, lanes: str, type: Type) -> bool:
        if lanes == "*":
            return not type.is_matrix
        if type.wide and not self.elementwise:
            return False
        count = type.count if type.kind is Kind.Vector else 0  # `<1 x float>` is no `float`.
        if lanes != "N":
            return count == int(lanes)
        if self.n is None:
            self.n = count
        return count == self.n
