"""Says where each operand of a texture operation is, from the call's name and types.

One name has different operand lists in different versions of AIR, so the types decide.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable
from typing import Any, Final

from m2v_gates.reference.intrinsics.rules import INTS, CallSignature, rule
from m2v_gates.reference.runtime.memory import move
from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, Source, inline
from m2v_gates.reference.syntax import VectorShape, split

_SHAPES: Final = r"(?P<shape>buffer_1d|[123]d|cube)(?P<ms>_ms)?(?P<array>_array)?"


class OperandPlaces(NativeStruct):
    """The call being made. Operands are cells of `INTS` or `REALS`, and cell 0 means none."""

    axes: int
    """Of one layer or face."""
    cube: int
    results: int
    """Lanes."""
    offset_bits: int
    sampler: int
    coordinate: int
    face: int
    layer: int
    reference: int
    gradients: int
    has_offset: int
    offset: int
    explicit: int
    level: int
    min_lod: int
    sample: int
    component: int
    expected: int
    value: int


F: Final = OperandPlaces()
_FIELDS: Final = tuple(OperandPlaces.__annotations__)
_BYTES: Final = 8 * len(_FIELDS)
_ADDRESS: Final = F.address_of(_FIELDS[0])
_FORMS: Final = NativeArray[int]("i8", 8192 * len(_FIELDS))
_numbers: Final = itertools.count()


@inline
def use_form(form: int) -> None:
    move(_ADDRESS, _FORMS.address + form * _BYTES, _BYTES)


@inline
def unsigned_operand(cell: int) -> int:
    return INTS[cell] & 0xFFFFFFFF if cell else 0


@inline
def offset_along(axis: int) -> int:
    if not F.offset or axis >= F.axes or (F.has_offset and not INTS[F.has_offset]):
        return 0
    return INTS[F.offset + axis] << 64 - F.offset_bits >> 64 - F.offset_bits


class OperandParser:
    """Names the operands after the texture, one by one. A `ValueError` means that none fits."""

    def __init__(self, call: CallSignature, match: re.Match[str]) -> None:
        self.match = match
        self.left = [VectorShape.of(type) for type in call.operands[1:]]
        self.cube = match["shape"] == "cube"
        self.axes = 2 if self.cube else int(match["shape"][-2])
        self.form = dict.fromkeys(_FIELDS, 0) | {"axes": self.axes, "cube": int(self.cube)}
        if call.result != "void":
            self.form["results"] = VectorShape.of(split(call.result.strip("{ }"))[0]).lanes
        self._cell = 1

    def next_is(self, kind: str, lanes: int = 1) -> bool:
        """`kind` is `ptr`, `i1`, `int` or `float`."""
        if not self.left or self.left[0].lanes != lanes:
            return False
        scalar = self.left[0].scalar
        found = {"i1": "i1", "half": "float", "float": "float"}.get(scalar, "int")
        return kind == ("ptr" if scalar.startswith("ptr") else found)

    def take(self, name: str | None, kind: str, lanes: int = 1, when: object = True) -> None:
        if not when:
            return
        if not self.next_is(kind, lanes):
            raise ValueError(f"no {name} among the operands")
        if name == "offset":
            self.form["offset_bits"] = self.left[0].bits
        if name:
            self.form[name] = self._cell
        self._cell += self.left.pop(0).lanes

    def texel(self) -> None:
        """The operands that name one texel, up to its layer."""
        self.take("coordinate", "int", self.axes)
        self.take("face", "int", when=self.cube)
        self.take("layer", "int", when=self.match["array"])

    def point(self, compares: bool) -> None:
        """The operands of sampling, up to the value to compare with."""
        self.take("sampler", "ptr")
        self.take(None, "int", when=self.match["kind"] == "depth")
        self.take("coordinate", "float", self.axes + self.cube)
        self.take("layer", "int", when=self.match["array"])
        self.take("reference", "float", when=compares)

    def optional_offset(self) -> None:
        self.take("has_offset", "i1", when=not self.cube)
        self.take("offset", "int", self.axes, when=not self.cube)


def texture_rule(
    operation: str,
    parse: Callable[[OperandParser], Any],
    *,
    converges: bool = False,
    **constants: Any,
) -> Callable[[Source], Source]:
    """A rule whose function takes `form`. `parse` may return more constants."""

    def derive(call: CallSignature, match: re.Match[str]) -> dict[str, Any]:
        operands = OperandParser(call, match)
        more = parse(operands) or {}
        number = next(_numbers)
        _FORMS.array.reshape(-1, len(_FIELDS))[number] = list(operands.form.values())
        return {"form": number, **more}

    pattern = rf"air\.{operation}_(?P<kind>texture|depth)_{_SHAPES}(?P<grad>_grad)?"
    return rule(pattern, flat=True, converges=converges, derive=derive, **constants)
