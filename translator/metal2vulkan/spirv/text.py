"""The disassembler. spirv-as turns its text back into the same words."""

from __future__ import annotations

import struct
from typing import Final

from metal2vulkan.spirv.binary import Instruction, decode_string, parse
from metal2vulkan.spirv.grammar import Number, Operand, operands, opname
from metal2vulkan.spirv.names import Op

_FLOATS: Final = {16: ("<e", 10), 32: ("<f", 23), 64: ("<d", 52)}
"""By width: the format for `struct`, and the bits of the fraction."""


def _float_text(bits: int, width: int) -> str:
    """Decimal for normal numbers. The rest in hexadecimal, which keeps a NaN's payload."""
    code, fraction_bits = _FLOATS[width]
    stored = bits.to_bytes(width // 8, "little")
    value: float = struct.unpack(code, stored)[0]
    top = (1 << width - 1 - fraction_bits) - 1
    exponent = bits >> fraction_bits & top
    if exponent == top:
        digits = -(-fraction_bits // 4)
        fraction = bits % (1 << fraction_bits) << 4 * digits - fraction_bits
        mantissa = f"1.{fraction:0{digits}x}".rstrip("0").rstrip(".")
        return f"{'-' if bits >> width - 1 else ''}0x{mantissa}p+{top // 2 + 1}"
    if exponent == 0 and value:
        mantissa, _, power = value.hex().partition("p")
        if width == 64:  # Python leaves a subnormal double without its leading one.
            mantissa, _, power = (value * 2.0**64).hex().partition("p")
            power = str(int(power) - 64)
        return f"{mantissa.rstrip('0').rstrip('.')}p{power}"
    if width == 32:
        short = f"{value:.6g}"
        return short if struct.pack(code, float(short)) == stored else f"{value:.9g}"
    return repr(value).removesuffix(".0")


def _number_text(words: tuple[int, ...], number: Number) -> str | None:
    if not 0 < number.width <= 64 or number.kind == "encoded":
        return None
    data = struct.pack(f"<{len(words)}I", *words)
    value = int.from_bytes(data, "little", signed=number.kind == "signed")
    if number.kind == "signed":
        return str(value) if value >> number.width - 1 in (0, -1) else None
    if value >> number.width:
        return None
    if number.kind == "float":
        return _float_text(value, number.width) if number.width in _FLOATS else None
    return str(value)


def _operand_text(opcode: int, operand: Operand, words: tuple[int, ...]) -> str | None:
    """None where only the raw words can say it."""
    if operand.kind.startswith("Id"):
        return f"%{words[0]}"
    if operand.name is not None:
        return operand.name
    if operand.number is not None:
        return _number_text(words, operand.number)
    if operand.kind == "LiteralFloat":
        return _float_text(words[0], 32)
    if operand.kind == "LiteralString":
        text = decode_string(words)
        is_source = opcode in (Op.Source, Op.SourceContinued, Op.String)
        if not all(c.isprintable() or (is_source and c in "\t\n") for c in text):
            return None
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
    return str(words[0]) if operand.kind.startswith("Literal") else None


def _line(instruction: Instruction, layout: list[Operand]) -> str:
    opcode, all_words = instruction
    parts = [opname(opcode)]
    raw = False  # After one raw word, spirv-as takes nothing but ids and raw words reliably.
    for operand in layout:
        words = all_words[operand.start : operand.end]
        text = _operand_text(opcode, operand, words)
        if operand.kind == "IdResult":
            parts.insert(0, f"{text} =")
        elif text is None or (raw and not operand.kind.startswith("Id")):
            raw = True
            parts += (f"!{word:#x}" for word in words)
        else:
            parts.append(text)
    return " ".join(parts)


def disassemble(spv: bytes) -> str:
    """Any module as text: three lines of comment, then one line for each instruction."""
    module = parse(spv)
    version = f"{module.version >> 16 & 0xFF}.{module.version >> 8 & 0xFF}"
    lines = ["; SPIR-V", f"; Version: {version}", f"; Bound: {module.bound}"]
    lines += map(_line, module.instructions, operands(module))
    return "\n".join(lines) + "\n"
