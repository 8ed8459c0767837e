"""SPV_KHR_maximal_reconvergence in a finished module, for validators that do not know it."""

from __future__ import annotations

import struct
from collections import defaultdict
from typing import Final

from metal2vulkan.errors import InputError
from metal2vulkan.spirv.binary import Instruction, Module, assemble, parse
from metal2vulkan.spirv.grammar import operands
from metal2vulkan.spirv.names import (
    AddressingModel,
    Capability,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
    Op,
)

_EXTENSION: Final = Instruction(
    Op.Extension, struct.unpack("<8I", b"SPV_KHR_maximal_reconvergence\0\0\0")
)


def _request(function: int) -> Instruction:
    return Instruction(Op.ExecutionMode, (function, ExecutionMode.MaximallyReconvergesKHR))


def smallest_module() -> bytes:
    """A valid kernel that asks for the mode and does nothing."""
    void, signature, main, label = range(1, 5)
    name = struct.unpack("<2I", b"main\0\0\0\0")
    instructions = [
        Instruction(Op.Capability, (Capability.Shader,)),
        _EXTENSION,
        Instruction(Op.MemoryModel, (AddressingModel.Logical, MemoryModel.GLSL450)),
        Instruction(Op.EntryPoint, (ExecutionModel.GLCompute, main, *name)),
        Instruction(Op.ExecutionMode, (main, ExecutionMode.LocalSize, 1, 1, 1)),
        _request(main),
        Instruction(Op.TypeVoid, (void,)),
        Instruction(Op.TypeFunction, (signature, void)),
        Instruction(Op.Function, (void, main, 0, signature)),
        Instruction(Op.Label, (label,)),
        Instruction(Op.Return, ()),
        Instruction(Op.FunctionEnd, ()),
    ]
    return assemble(Module(0x00010600, 0, label + 1, instructions))


def without_request(spirv: bytes) -> bytes | None:
    """The module without the extension and the mode. None unless it has one entry point, which
    asks for the mode, and both instructions stand among those of their own kind."""
    try:
        module = parse(spirv)
    except InputError:
        return None
    code = module.instructions
    entries = [words[1:2] for opcode, words in code if opcode == Op.EntryPoint]
    if len(entries) != 1 or not entries[0]:
        return None
    kept = list(code)
    for wanted, predecessors in (
        (_EXTENSION, (Op.Capability, Op.Extension)),
        (_request(*entries[0]), (Op.EntryPoint, Op.ExecutionMode, Op.ExecutionModeId)),
    ):
        if wanted not in code or code[code.index(wanted) - 1].opcode not in predecessors:
            return None
        kept.remove(wanted)
    return assemble(module._replace(instructions=kept))


def broken_rule(spirv: bytes) -> str | None:
    """Which of the extension's rules a module breaks that is valid without it, if any."""
    module = parse(spirv)
    predecessors: defaultdict[int, set[int]] = defaultdict(set)
    joins: set[int] = set()
    block = 0
    for (opcode, words), places in zip(module.instructions, operands(module), strict=True):
        targets: tuple[int, ...] = ()
        if opcode == Op.Label:
            (block,) = words
        elif opcode == Op.LoopMerge:
            joins.update((block, *words[:2]))
        elif opcode == Op.SelectionMerge:
            joins.add(words[0])
        elif opcode == Op.Switch:
            targets = tuple(words[place.start] for place in places[1::2])
            joins.update(targets)
        elif opcode == Op.Branch:
            targets = words
        elif opcode == Op.BranchConditional:
            targets = words[1:3]
            if words[1] == words[2]:
                return f"with maximal reconvergence, the two targets of block %{block} must differ"
        for target in targets:
            predecessors[target].add(block)
    for block, sources in predecessors.items():
        if len(sources) > 1 and block not in joins:
            return (
                f"with maximal reconvergence, paths must not join at block %{block}: it is no "
                "merge block, loop header, continue target or target of a switch"
            )
    return None
