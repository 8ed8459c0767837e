"""Small faults planted in a module, of the kinds that translators ship."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Final

from metal2vulkan import spirv
from metal2vulkan.spirv import Instruction, Module
from metal2vulkan.spirv.names import Op


class MutantKind(StrEnum):
    Swap = "operands swapped"
    Offset = "offset changed"
    Comparison = "comparison changed"
    Store = "store dropped"


@dataclass(frozen=True)
class Mutant:
    kind: MutantKind
    site: int
    """The position of the instruction in the module."""
    change: str
    spirv: bytes


def _comparisons(order: str, equality: str) -> tuple[int, ...]:
    """The six comparisons of one operand type: the four orderings, then equal and not equal."""
    names = ("LessThan", "LessThanEqual", "GreaterThan", "GreaterThanEqual")
    orders = (getattr(Op, order + name) for name in names)
    return (*orders, getattr(Op, f"{equality}Equal"), getattr(Op, f"{equality}NotEqual"))


_FAMILIES: Final = [
    _comparisons(*prefixes)
    for prefixes in (("S", "I"), ("U", "I"), ("FOrd", "FOrd"), ("FUnord", "FUnord"))
]
_COMPARISONS: Final = {opcode: family for family in _FAMILIES for opcode in family}
_SWAPPABLE: Final = frozenset(
    {
        *(Op.ISub, Op.UDiv, Op.SDiv, Op.UMod, Op.SRem, Op.SMod, Op.FSub, Op.FDiv, Op.FRem, Op.FMod),
        *(Op.ShiftLeftLogical, Op.ShiftRightLogical, Op.ShiftRightArithmetic, Op.Select),
        *(opcode for family in _FAMILIES for opcode in family[:4]),
    }
)
_CHAINS: Final = (Op.AccessChain, Op.InBoundsAccessChain, Op.PtrAccessChain)


def _kinds(instruction: Instruction) -> Iterator[MutantKind]:
    """The kinds of fault that can be planted in an instruction."""
    opcode, words = instruction
    if opcode in _SWAPPABLE and words[-1] != words[-2]:
        yield MutantKind.Swap
    if opcode in _CHAINS and len(words) > 3:
        yield MutantKind.Offset
    if opcode in _COMPARISONS:
        yield MutantKind.Comparison
    if opcode in (Op.Store, Op.AtomicStore):
        yield MutantKind.Store


def mutants(module_bytes: bytes, generator: random.Random) -> Iterator[Mutant]:
    """One mutant for each site and kind, in a uniformly random order. Not all of them validate."""
    module = spirv.parse(module_bytes)
    code = module.instructions
    sites = [(at, kind) for at, instruction in enumerate(code) for kind in _kinds(instruction)]
    generator.shuffle(sites)
    for at, kind in sites:
        opcode, words = code[at]
        change, changed = spirv.opname(opcode), list(code)
        match kind:
            case MutantKind.Swap:
                changed[at] = Instruction(opcode, (*words[:-2], words[-1], words[-2]))
            case MutantKind.Comparison:
                other = generator.choice([o for o in _COMPARISONS[opcode] if o != opcode])
                changed[at] = Instruction(other, words)
                change += f" to {spirv.opname(other)}"
            case MutantKind.Store:
                del changed[at]
            case MutantKind.Offset:
                changed = _next_element(module, at)
        mutated = module._replace(bound=module.bound + 2, instructions=changed)
        yield Mutant(kind, at, change, spirv.assemble(mutated))


def _next_element(module: Module, at: int) -> list[Instruction]:
    """The module's instructions, with one added to the last index of an access chain."""
    code = list(module.instructions)
    opcode, words = code[at]
    constant, moved = module.bound, module.bound + 1
    index = next(
        instruction
        for instruction, parts in zip(code, spirv.operands(module), strict=True)
        if parts[1:] and parts[1].kind == "IdResult" and instruction.operands[1] == words[-1]
    )
    integer = index.operands[0]
    width = next(w[1] for op, w in code if op == Op.TypeInt and w[0] == integer)
    if index.opcode == Op.Constant:
        value = (index.operands[2] + 1) % (1 << min(width, 32))
        code[at] = Instruction(opcode, (*words[:-1], constant))
    else:
        value = 1
        code[at : at + 1] = [
            Instruction(Op.IAdd, (integer, moved, words[-1], constant)),
            Instruction(opcode, (*words[:-1], moved)),
        ]
    literal = (value, 0) if width == 64 else (value,)
    functions = next(n for n, instruction in enumerate(code) if instruction.opcode == Op.Function)
    code.insert(functions, Instruction(Op.Constant, (integer, constant, *literal)))
    return code
