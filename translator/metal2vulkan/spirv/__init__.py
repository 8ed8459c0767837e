"""SPIR-V itself: its numbers, its binary form and its text. Nothing here knows about AIR."""

from metal2vulkan.spirv.binary import Instruction, Module, assemble, decode_string, parse
from metal2vulkan.spirv.canonical import canonicalize_spirv_bytes
from metal2vulkan.spirv.constants import specialize_function_constants
from metal2vulkan.spirv.grammar import Operand, operands, opname
from metal2vulkan.spirv.text import disassemble

__all__ = [
    "Instruction",
    "Module",
    "Operand",
    "assemble",
    "canonicalize_spirv_bytes",
    "decode_string",
    "disassemble",
    "operands",
    "opname",
    "parse",
    "specialize_function_constants",
]
