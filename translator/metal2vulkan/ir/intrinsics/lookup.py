"""Finds the row of the table that a call fits.

    air.simd_sum.s.v2i32    ->    the row `air.simd_sum`, the modifier `s`, the type suffix `v2i32`

Every word of the name must be accounted for. One that is not may change what the call means.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from metal2vulkan.ir.intrinsics import signatures
from metal2vulkan.ir.intrinsics.rows import ROUNDINGS, SIGNS, Effects, Intrinsic, Modifier
from metal2vulkan.ir.intrinsics.table import INTRINSICS
from metal2vulkan.ir.types import Kind, Type

_SCALAR: Final = r"(?:v\d+)?(?:i|f|bf)\d+"
_TYPE_SUFFIX: Final = re.compile(rf"({_SCALAR})|(p\d+)(?:{_SCALAR})?", re.ASCII)
"""A pointer's suffix may name what it points to, which LLVM no longer keeps."""
_MODIFIERS: Final = {modifier.value: modifier for modifier in Modifier}
_FLOAT_KIND: Final = "f"
"""With `s` and `u`, the one part of a row's name that can follow a type: `air.convert.s.i32.f`."""
_LETTERS: Final = {Kind.Int: "i", Kind.Float: "f", Kind.BFloat: "bf"}


class Callee(NamedTuple):
    """An intrinsic, in the form in which a module declares it."""

    symbol: str
    """The whole name."""
    intrinsic: Intrinsic
    modifiers: frozenset[Modifier]
    positions: Mapping[str, int]
    """Of the operands that the signature names."""

    @property
    def effects(self) -> Effects:
        return self.intrinsic.effects


class _Name(NamedTuple):
    intrinsic: Intrinsic
    modifiers: frozenset[Modifier]
    suffixes: frozenset[str]


@lru_cache(maxsize=4096)
def find_callee(symbol: str, result: Type, operands: tuple[Type, ...]) -> Callee | None:
    """None unless the name is in the table, and the types fit both its suffixes and a signature."""
    name = _parse(symbol)
    if name is None or not name.suffixes <= set(_suffixes_of((result, *operands))):
        return None
    intrinsic = name.intrinsic
    for signature in intrinsic.signatures:
        positions = signatures.match(signature, result, operands, intrinsic.elementwise)
        if positions is not None:
            return Callee(symbol, intrinsic, name.modifiers, positions)
    return None


def is_known_name(symbol: str) -> bool:
    """Whether some call of `symbol` could have a translation."""
    return _parse(symbol) is not None


def _parse(symbol: str) -> _Name | None:
    words: list[str] = []
    suffixes = set()
    for word in symbol.split("."):
        if suffix := _TYPE_SUFFIX.fullmatch(word):
            suffixes.add(suffix[1] or suffix[2])
        elif suffixes and word not in _MODIFIERS and word != _FLOAT_KIND:
            return None
        else:
            words.append(word)
    found: list[Modifier] = []
    while (intrinsic := INTRINSICS.get(".".join(words))) is None:
        if not words or words[-1] not in _MODIFIERS:
            return None
        found.append(_MODIFIERS[words.pop()])
    modifiers = frozenset(found)
    contradictory = len(modifiers & SIGNS) > 1 or len(modifiers & ROUNDINGS) > 1
    if contradictory or not modifiers <= intrinsic.modifiers:
        return None
    return _Name(intrinsic, modifiers, frozenset(suffixes))


def _suffixes_of(types: Sequence[Type]) -> Iterator[str]:
    """The type suffixes that a declaration with these types may have. A vector can go by its lanes'
    type: `air.gather_depth_2d.f32` gives four floats."""
    for type in types:
        scalar = type.scalar
        if type.is_pointer:
            yield f"p{type.space}"
        elif type.kind is Kind.Struct:
            yield from _suffixes_of(type.members)
        elif scalar.kind in _LETTERS:
            lane = f"{_LETTERS[scalar.kind]}{scalar.bits}"
            yield lane
            if type.kind is Kind.Vector:
                yield f"v{type.count}{lane}"
