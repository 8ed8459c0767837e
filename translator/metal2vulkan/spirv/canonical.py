"""Renumbers ids, so that modules which differ only in their numbering become equal."""

from __future__ import annotations

from metal2vulkan.spirv.binary import Instruction, Module, assemble, parse
from metal2vulkan.spirv.grammar import operands


def canonicalize(module: Module) -> Module:
    numbers: dict[int, int] = {}
    instructions = []
    for (opcode, old), layout in zip(module.instructions, operands(module), strict=True):
        words = list(old)
        for operand in layout:
            if operand.kind.startswith("Id"):
                words[operand.start] = numbers.setdefault(old[operand.start], len(numbers) + 1)
        instructions.append(Instruction(opcode, tuple(words)))
    return module._replace(bound=len(numbers) + 1, instructions=instructions)


def canonicalize_spirv_bytes(spv: bytes) -> bytes:
    """Any module with its ids numbered from 1 in order of appearance, and no other change."""
    return assemble(canonicalize(parse(spv)))
