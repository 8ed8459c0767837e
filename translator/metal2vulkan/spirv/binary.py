"""The binary form: a header of five words, then instructions that state their own length."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Final, NamedTuple

from metal2vulkan.errors import InputError

MAGIC: Final = 0x07230203
_HEADER_WORDS: Final = 5


class Instruction(NamedTuple):
    opcode: int
    operands: tuple[int, ...]
    """Every word after the first."""


class Module(NamedTuple):
    version: int
    generator: int
    bound: int
    instructions: list[Instruction]
    schema: int = 0
    big_endian: bool = False


def malformed(detail: str) -> InputError:
    return InputError("malformed SPIR-V", detail)


def parse(spirv: bytes) -> Module:
    """Splits a module of either byte order into instructions."""
    if not isinstance(spirv, bytes | bytearray | memoryview):
        raise malformed(f"expected bytes, not {type(spirv).__name__}")
    big_endian = spirv[:4] == MAGIC.to_bytes(4, "big")
    if not big_endian and spirv[:4] != MAGIC.to_bytes(4, "little"):
        raise malformed("it does not start with the magic number")
    count, spare = divmod(len(spirv), 4)
    if spare or count < _HEADER_WORDS:
        raise malformed(f"it is truncated, at {len(spirv)} bytes")
    words = struct.unpack(f"{'>' if big_endian else '<'}{count}I", spirv)
    instructions = []
    position = _HEADER_WORDS
    while position < count:
        end = position + (words[position] >> 16)
        if not position < end <= count:
            raise malformed(f"the instruction at word {position} has a bad length")
        instructions.append(Instruction(words[position] & 0xFFFF, words[position + 1 : end]))
        position = end
    return Module(words[1], words[2], words[3], instructions, words[4], big_endian)


def assemble(module: Module) -> bytes:
    """The inverse of `parse`."""
    words = [MAGIC, module.version, module.generator, module.bound, module.schema]
    for opcode, operands in module.instructions:
        words.append((len(operands) + 1) << 16 | opcode)
        words += operands
    return struct.pack(f"{'>' if module.big_endian else '<'}{len(words)}I", *words)


def decode_string(words: Sequence[int]) -> str:
    """The literal string that `words` start with."""
    data = struct.pack(f"<{len(words)}I", *words)
    return data.partition(b"\0")[0].decode(errors="surrogateescape")
