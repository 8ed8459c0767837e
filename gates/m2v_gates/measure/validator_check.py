"""Checks that the validator accepts a sound module and rejects bad ones, before it is believed."""

from __future__ import annotations

import struct

from m2v_gates.errors import GateError
from metal2vulkan import tools
from metal2vulkan.spirv.names import (
    AddressingModel,
    Capability,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
    Op,
)


def check_validator(validator: tools.Validator) -> None:
    if complaint := validator.check(_empty_kernel(), in_process=True):
        raise GateError(f"the validator {validator.path} rejects a sound module: {complaint}")
    bad = {
        "a function that returns the wrong type": _empty_kernel(result=2),
        "a kernel with no size, which only Vulkan's rules forbid": _empty_kernel(sized=False),
    }
    for fault, module in bad.items():
        if validator.check(module, in_process=True) is None:
            raise GateError(f"the validator {validator.path} accepts {fault}")


def _empty_kernel(result: int = 1, sized: bool = True) -> bytes:
    """Assemble one. Its ids are 1 void, 2 the function's type, 3 the function and 4 its block."""
    instructions = [
        (Op.Capability, Capability.Shader),
        (Op.MemoryModel, AddressingModel.Logical, MemoryModel.GLSL450),
        (Op.EntryPoint, ExecutionModel.GLCompute, 3, int.from_bytes(b"main", "little"), 0),
        *([(Op.ExecutionMode, 3, ExecutionMode.LocalSize, 1, 1, 1)] if sized else []),
        (Op.TypeVoid, 1),
        (Op.TypeFunction, 2, 1),
        (Op.Function, result, 3, 0, 2),
        (Op.Label, 4),
        (Op.Return,),
        (Op.FunctionEnd,),
    ]
    words = [0x07230203, 0x00010600, 0, 5, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"<{len(words)}I", *words)
