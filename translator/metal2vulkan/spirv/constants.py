"""Bakes function constants into a module that left them as specialization constants."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Final

from metal2vulkan import contract
from metal2vulkan.errors import OptionError
from metal2vulkan.spirv.binary import Instruction, Module, assemble, decode_string, malformed, parse
from metal2vulkan.spirv.canonical import canonicalize
from metal2vulkan.spirv.names import Decoration, Op
from metal2vulkan.spirv.scalars import scalar_bits, width_of

if TYPE_CHECKING:
    from metal2vulkan.options import ConstantValue

_LANES: Final = 4
_ID: Final = "[0-9]{1,10}"
_SPECIALIZABLE: Final = (Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse)


def _scalar_types(module: Module) -> dict[int, str]:
    """`bool`, `i32`, `f16` and so on, for each scalar specialization constant."""
    types: dict[int, str] = {}
    bfloats = set()
    constants = {}
    for opcode, words in module.instructions:
        if opcode == Op.TypeBool:
            types[words[0]] = "bool"
        elif opcode in (Op.TypeInt, Op.TypeFloat) and words[1] in (8, 16, 32, 64):
            types[words[0]] = f"{'i' if opcode == Op.TypeInt else 'f'}{words[1]}"
        elif opcode == Op.Name and decode_string(words[1:]) == "bfloat":
            bfloats.add(words[0])
        elif opcode in _SPECIALIZABLE and words[0] in types:
            constants[words[1]] = "bf16" if words[1] in bfloats else types[words[0]]
    return constants


def _notes(module: Module, form: str, value: str) -> dict[int, str]:
    """What the module's notes of this form say of each id. `value` is a regular expression."""
    pattern = re.compile(form.format(f"({_ID})", f"({value})"))
    notes = (decode_string(words) for op, words in module.instructions if op == Op.ModuleProcessed)
    return {int(found[1]): found[2] for found in map(pattern.fullmatch, notes) if found}


def _lane_bits(value: ConstantValue, lane: int, scalar: str) -> int:
    if isinstance(value, bytes):
        size = width_of(scalar) // 8
        if len(value) < (lane + 1) * size:
            raise ValueError(f"{len(value)} bytes are too few")
        return int.from_bytes(value[lane * size : (lane + 1) * size], "little")
    lanes = value if isinstance(value, tuple | list) else (value,)
    if not lane < len(lanes) <= _LANES:
        raise ValueError(f"{value!r} has the wrong number of lanes")
    return scalar_bits(lanes[lane], scalar)


def _constant(words: tuple[int, ...], scalar: str, bits: int) -> Instruction:
    if scalar == "bool":
        return Instruction(Op.ConstantTrue if bits else Op.ConstantFalse, words[:2])
    literal = (bits & 0xFFFFFFFF, bits >> 32)[: 2 if width_of(scalar) == 64 else 1]
    return Instruction(Op.Constant, words[:2] + literal)


def _is_spec_id(instruction: Instruction) -> bool:
    return instruction.opcode == Op.Decorate and instruction.operands[1] == Decoration.SpecId


def specialize_function_constants(
    spv: bytes, values: Mapping[int, ConstantValue] | Iterable[tuple[int, ConstantValue]]
) -> bytes:
    """The module with each (index, value) fixed and marked as defined.

    The other constants stay specialization constants. As in Metal, a value for a constant that
    the module does not use is ignored.
    """
    module = canonicalize(parse(spv))
    given: dict[int, tuple[int, int, ConstantValue]] = {}
    for index, value in dict(values).items():
        if not (isinstance(index, int) and 0 <= index < contract.LOCAL_SIZE_ID):
            raise OptionError("bad function constant", f"index {index!r}")
        given[contract.defined_id(index)] = (index, 0, True)
        given |= {contract.lane_id(index, lane): (index, lane, value) for lane in range(_LANES)}
    scalars = _scalar_types(module)
    contract_ids = _notes(module, contract.DENSE_ID_NOTE, _ID)
    held = _notes(module, contract.HELD_TYPE_NOTE, "i8|i16|i64|f16")
    low_words = {contract.high_word_id(id): id for id, scalar in held.items() if scalar == "i64"}
    baked = {}
    for _, (target, _, spec_id) in filter(_is_spec_id, module.instructions):
        contract_id = int(contract_ids.get(spec_id, spec_id))
        lane_id = low_words.get(contract_id, contract_id)
        if lane_id in given:
            index, lane, value = given[lane_id]
            if target not in scalars:
                raise malformed(f"specialization id {spec_id} is not on a scalar constant")
            scalar = "bf16" if scalars[target] == "bf16" else held.get(lane_id, scalars[target])
            try:
                bits = _lane_bits(value, lane, scalar)
            except (ValueError, OverflowError) as error:
                raise OptionError("bad function constant", f"index {index}: {error}") from None
            baked[target] = bits >> 32 if contract_id in low_words else bits
    instructions = []
    for instruction in module.instructions:
        opcode, words = instruction
        if opcode in _SPECIALIZABLE and words[1] in baked:
            instructions.append(_constant(words, scalars[words[1]], baked[words[1]]))
        elif not (_is_spec_id(instruction) and words[0] in baked):
            instructions.append(instruction)
    return assemble(canonicalize(module._replace(instructions=instructions)))
