"""Starts a module's uninitialized variables at a pattern that is not zero.

    %v = OpVariable %pointer Function     ->     %v = OpVariable %pointer Function %fill

They start undefined, so a sound module computes the same. Lavapipe starts them at zero, which
hides a dropped store of zero that a GPU would show.
"""

from __future__ import annotations

from itertools import count
from typing import Final

from metal2vulkan import spirv
from metal2vulkan.spirv import Instruction
from metal2vulkan.spirv.names import Op, StorageClass

_FILL_PATTERN: Final = 0x4B4B4B4B
"""Finite and far from zero as a float of any width, and positive as an integer."""
_MAX_ELEMENTS: Final = 256
"""Filling a longer array costs lavapipe more time than the kernel."""


def fill_uninitialized(module_bytes: bytes) -> bytes:
    """Give an initializer to each function or private variable that has none."""
    module = spirv.parse(module_bytes)
    ids = count(module.bound)
    fills: dict[int, int] = {}
    """The id of each fill constant, by its type and by the type of a pointer to that."""
    lengths: dict[int, int] = {}
    sizes: dict[int, int] = {}
    code: list[Instruction] = []
    changed = False

    def define(kind: int, size: int, opcode: int, *operands: int) -> None:
        fills[kind], sizes[kind] = next(ids), size
        code.append(Instruction(opcode, (kind, fills[kind], *operands)))

    for instruction in module.instructions:
        opcode, words = instruction
        code.append(instruction)
        match opcode:
            case Op.Constant:
                lengths[words[1]] = words[2]
            case Op.TypeBool:
                define(words[0], 1, Op.ConstantTrue)
            case Op.TypeInt | Op.TypeFloat:
                literal = (
                    [_FILL_PATTERN] * 2 if words[1] == 64 else [_FILL_PATTERN % (1 << words[1])]
                )
                define(words[0], 1, Op.Constant, *literal)
            case Op.TypeVector | Op.TypeArray if words[1] in fills:
                length = words[2] if opcode == Op.TypeVector else lengths.get(words[2], 0)
                if 0 < (size := length * sizes[words[1]]) <= _MAX_ELEMENTS:
                    define(words[0], size, Op.ConstantComposite, *[fills[words[1]]] * length)
            case Op.TypePointer if words[2] in fills and _is_private(words[1]):
                fills[words[0]] = fills[words[2]]
            case Op.Variable if len(words) == 3 and words[0] in fills:
                code[-1] = Instruction(opcode, (*words, fills[words[0]]))
                changed = True
    if not changed:
        return module_bytes
    return spirv.assemble(
        module._replace(bound=next(ids), instructions=_without_unused(code, module.bound))
    )


def _is_private(storage: int) -> bool:
    return storage in (StorageClass.Function, StorageClass.Private)


def _without_unused(code: list[Instruction], first: int) -> list[Instruction]:
    """Drops the new constants that nothing uses: one of 8 or 16 bits would need a capability."""
    used = {words[3] for opcode, words in code if opcode == Op.Variable and len(words) > 3}
    kept = []
    for instruction in reversed(code):
        opcode, words = instruction
        if opcode in (Op.Constant, Op.ConstantTrue, Op.ConstantComposite) and words[1] >= first:
            if words[1] not in used:
                continue
            if opcode == Op.ConstantComposite:
                used.add(words[2])
        kept.append(instruction)
    return kept[::-1]
