"""Values for function constants and the members of buffers.

Shaders keep modes and counts in their parameters, as floats too. So scalars are often small whole
numbers, or numbers that the function itself compares with.
"""

from __future__ import annotations

import re
import struct
from typing import Final

import numpy as np

from m2v_gates.inputs.graphics.choices import SeededChoices
from m2v_gates.inputs.graphics.textures import HEIGHT, WIDTH
from m2v_gates.inputs.plan import PlanValue
from m2v_gates.reference.graphics.stages import CompiledShader
from m2v_gates.reference.launch import Constant
from m2v_gates.reference.scalars import FLOATS, is_unsigned
from m2v_gates.reference.signature import BUFFER_ROLES, BufferField, EntryArgument

_LARGEST: Final = 64
"""The largest compared number that is tried as a value: a parameter may be a loop's count."""
_MODES: Final = 32
"""A `switch` may look at a parameter less some number, so every one up to this is tried."""
_MAX_CASE: Final = 1 << 15
_CYCLE: Final = 251
"""The values of a long array repeat after this many."""
_IS_DEFINED: Final = re.compile(r"air\.is_function_constant_defined")
_COMPARISON: Final = re.compile(r"^(?:\S+ = [fi]cmp|switch) .*", re.MULTILINE)
_LITERAL: Final = re.compile(r"(?<= )(?:0xH?[0-9A-F]+|-?\d[\d.e+-]*)(?=[,>)]|$)")


def _number(literal: str) -> float:
    """The value of a literal as LLVM prints it: a decimal, or the bits of a half or a double."""
    if not literal.startswith("0x"):
        return float(literal)
    raw = bytes.fromhex(literal.lstrip("0").lstrip("xH").zfill(4 if "H" in literal else 16))
    return float(struct.unpack(">e" if "H" in literal else ">d", raw)[0])


class ParameterValues:
    """Chooses parameter values for one shader, from the numbers that it compares with."""

    def __init__(self, shader: CompiledShader) -> None:
        self._shader = shader
        lines = _COMPARISON.findall(shader.text)
        numbers = {_number(literal) for line in lines for literal in _LITERAL.findall(line)}
        compared = sorted(number for number in numbers if abs(number) <= _LARGEST)
        has_switch = any(line.startswith("switch ") for line in lines)
        self._compared = compared or [1.0]
        switches = (line for line in lines if line.startswith("switch "))
        cases = sorted({_number(case) for line in switches for case in _LITERAL.findall(line)})
        self._far_cases = cases if cases and _LARGEST < cases[-1] < _MAX_CASE else []
        """The cases of all switches, if some are too large to be tried otherwise."""
        self._modes = sorted({*compared, *range(_MODES if has_switch else 1)})

    def _scalar(self, element: str, choices: SeededChoices) -> float:
        """One value: a mode, a number at or beside a compared one, or a small random number."""
        generator = choices.next_generator()
        draw = generator.random()
        if element == "bool":
            return draw < 0.5
        if choices.sweep is not None and generator.random() < 0.5:
            value = self._modes[choices.sweep % len(self._modes)]
        elif draw < 0.3:
            value = generator.choice(self._compared) + generator.choice((0, 0, 0, 1, -1))
        elif draw < 0.55:
            value = generator.integers(0, 5)
        elif element in FLOATS:
            value = generator.uniform(0, 1) if draw < 0.85 else generator.uniform(-2, 2)
        else:
            value = generator.integers(1, 4) if draw < 0.8 else generator.choice((WIDTH, HEIGHT))
        if element in FLOATS:
            return float(value)
        return int(abs(value) if is_unsigned(element) else value)

    def _values(self, item: BufferField, by_reference: bool, choices: SeededChoices) -> PlanValue:
        """The value of one member. `by_reference` says that the buffer holds a single struct."""
        if by_reference and len(item.offsets) == 1:
            return self._scalar(item.element, choices)
        generator = choices.next_generator()
        if item.element not in FLOATS:
            if by_reference and len(item.offsets) == 2 and generator.random() < 0.5:
                return WIDTH, HEIGHT
            return generator.integers(0, 2 if item.element == "bool" else 4, _CYCLE)
        low, high = ((0, 1), (0, 1), (-1, 1), (-2, 2))[generator.integers(4)]
        if generator.random() < 0.4:
            # Bounds and the stops of a gradient must ascend.
            return np.sort(generator.uniform(low, high, len(item.offsets) if by_reference else 16))
        return generator.uniform(low, high, _CYCLE)

    def of_buffer(self, argument: EntryArgument, choices: SeededChoices) -> dict[str, PlanValue]:
        """A value for each member of a buffer, named as a `LaunchPlan` takes it."""
        by_reference = bool(argument.buffer_size)
        values: dict[str, PlanValue] = {}
        for item in argument.fields:
            name = f"{argument.name}.{item.name}"
            if not item.indirect:
                made_up = np.asarray(self._values(item, by_reference, choices))
                values[name] = choices.restraint(name).apply(made_up)
            elif item.indirect.role in BUFFER_ROLES:
                values |= self.of_buffer(item.indirect, choices)
        if argument.open_end:
            values |= self.of_buffer(argument.open_end[1], choices)
        return values

    def constants(self, choices: SeededChoices) -> dict[int, Constant]:
        """Values for the function constants. If the module asks whether one is defined, some are
        not."""
        asks = any(map(_IS_DEFINED.match, self._shader.module.functions))
        values: dict[int, Constant] = {}
        for constant in self._shader.signature.constants:
            lanes = tuple(self._scalar(constant.element, choices) for _ in range(constant.lanes))
            if constant.element in FLOATS:
                lanes = tuple(round(lane * 16) / 16 for lane in lanes)
            elif self._far_cases and constant.element in ("i32", "u32") and constant.lanes == 1:
                generator = choices.next_generator()  # It may be an enum, such as a pixel format.
                if generator.random() < 0.5:
                    lanes = (abs(int(generator.choice(self._far_cases))),)
            lanes = tuple(choices.restraint(f"constant {constant.index}").apply(lanes).tolist())
            if not asks or choices.next_generator().random() < 0.85:
                values[constant.index] = lanes if constant.lanes > 1 else lanes[0]
        return values
