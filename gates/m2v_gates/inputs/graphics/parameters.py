"""Values for function constants and the members of buffers.

Shaders keep modes and counts in their parameters, as floats too. So scalars are often small whole
numbers, or numbers that the function itself compares with.
"""

from __future__ import annotations

import re
import struct
from typing import Any, Final

import numpy as np

from m2v_gates.inputs.graphics.dice import SeededChoices
from m2v_gates.inputs.graphics.textures import HEIGHT, WIDTH
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.launch import Constant
from m2v_gates.reference.scalars import FLOATS
from m2v_gates.reference.signature import BufferField, EntryArgument

_LARGEST: Final = 64
_MODES: Final = 32
"""A `switch` may look at a parameter less some number, so every one up to this is tried."""
_CYCLE: Final = 251
"""The values of a long array repeat after this many."""
_COMPARISON: Final = re.compile(r"^(?:\S+ = [fi]cmp|switch) .*", re.MULTILINE)
_LITERAL: Final = re.compile(r"(?<= )(?:0xH?[0-9A-F]+|-?\d[\d.e+-]*)(?=[,>)]|$)")


def _number(literal: str) -> float:
    if not literal.startswith("0x"):
        return float(literal)
    raw = bytes.fromhex(literal.lstrip("0").lstrip("xH").zfill(4 if "H" in literal else 16))
    return float(struct.unpack(">e" if "H" in literal else ">d", raw)[0])


class ParameterValues:
    def __init__(self, shader: CompiledShader) -> None:
        self._shader = shader
        lines = _COMPARISON.findall(shader.text)
        numbers = {_number(literal) for line in lines for literal in _LITERAL.findall(line)}
        compared = sorted(number for number in numbers if abs(number) <= _LARGEST)
        self._compared = compared or [1.0]
        self._modes = sorted({*compared, *range(_MODES if "switch " in shader.text else 1)})

    def _scalar(self, element: str, dice: SeededChoices) -> float:
        generator = dice.roll()
        kind = generator.random()
        if element == "bool":
            return kind < 0.5
        if dice.sweep is not None and generator.random() < 0.5:
            value = self._modes[dice.sweep % len(self._modes)]
        elif kind < 0.3:
            value = generator.choice(self._compared) + generator.choice((0, 0, 0, 1, -1))
        elif kind < 0.55:
            value = generator.integers(0, 5)
        elif element in FLOATS:
            value = generator.uniform(0, 1) if kind < 0.85 else generator.uniform(-2, 2)
        else:
            value = generator.integers(1, 4) if kind < 0.8 else generator.choice((WIDTH, HEIGHT))
        if element in FLOATS:
            return float(value)
        return int(abs(value) if element[0] == "u" else value)

    def _values(self, item: BufferField, single: bool, dice: SeededChoices) -> Any:
        if single and len(item.offsets) == 1:
            return self._scalar(item.element, dice)
        generator = dice.roll()
        if item.element not in FLOATS:
            if single and len(item.offsets) == 2 and generator.random() < 0.5:
                return WIDTH, HEIGHT
            return generator.integers(0, 2 if item.element == "bool" else 4, _CYCLE)
        low, high = ((0, 1), (0, 1), (-1, 1), (-2, 2))[generator.integers(4)]
        if generator.random() < 0.4:
            # Bounds and the stops of a gradient must ascend.
            return np.sort(generator.uniform(low, high, len(item.offsets) if single else 16))
        return generator.uniform(low, high, _CYCLE)

    def of_buffer(self, argument: EntryArgument, dice: SeededChoices) -> dict[str, Any]:
        """The values of a `LaunchPlan`."""
        single = bool(argument.get("buffer_size"))
        return {
            f"{argument.name}.{item.name}": self._values(item, single, dice)
            for item in argument.fields
            if not item.indirect
        }

    def constants(self, dice: SeededChoices) -> dict[int, Constant]:
        """Where the module asks whether a constant is defined, it sometimes is not."""
        asks = any("is_function_constant_defined" in name for name in self._shader.module.functions)
        values: dict[int, Constant] = {}
        for constant in self._shader.signature.constants:
            lanes = tuple(self._scalar(constant.element, dice) for _ in range(constant.lanes))
            if constant.element in FLOATS:
                lanes = tuple(round(lane * 16) / 16 for lane in lanes)
            if not asks or dice.roll().random() < 0.85:
                values[constant.index] = lanes if constant.lanes > 1 else lanes[0]
        return values
