"""Finds the values and loops of a finished module's functions, and collects edits to their code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from m2v_gates.runner.patching import ModulePatch, split_before
from metal2vulkan import spirv
from metal2vulkan.spirv import Instruction, Operand
from metal2vulkan.spirv.names import Op

_Layouts = Mapping[Instruction, list[Operand]]


def edited_functions(patch: ModulePatch, module_bytes: bytes) -> list[EditedFunction]:
    """The functions of a patch that was made from these bytes, and whose code is unchanged."""
    module = spirv.parse(module_bytes)
    layouts = dict(zip(module.instructions, spirv.operands(module), strict=True))
    return [EditedFunction(code, layouts) for code in split_before(patch.code, Op.Function)]


class EditedBlock(NamedTuple):
    """Positions in a function's code."""

    body: int
    """Of the first instruction after the label, the phis and the variables."""
    branch: int
    """Of the merge instruction, or of the terminator if there is none."""
    terminator: int


class Use(NamedTuple):
    value: int
    position: int
    """Of the instruction that has the value as an operand."""
    word: int
    block: int
    """The label of the block that must supply it: for a phi, the predecessor."""


class EditedFunction:
    """One function's code, and edits to it that name positions in the original."""

    def __init__(self, code: list[Instruction], layouts: _Layouts) -> None:
        self.code = code
        self.blocks: dict[int, EditedBlock] = {}
        self.definitions: dict[int, tuple[int, int]] = {}
        """The position and the block of each value."""
        self.uses: list[Use] = []
        self.before: defaultdict[int, list[Instruction]] = defaultdict(list)
        """The code to insert before a position."""
        self.substitutes: dict[int, list[Instruction]] = {}
        """The code that takes the place of the instruction at a position."""
        self.replacements: defaultdict[int, dict[int, int]] = defaultdict(dict)
        """New operands, by position and word."""
        self.starts = [n for n, each in enumerate(code) if each.opcode == Op.Label]
        for start, end in zip(self.starts, [*self.starts[1:], len(code) - 1], strict=True):
            self._read_block(start, end, layouts)

    def _read_block(self, start: int, end: int, layouts: _Layouts) -> None:
        label, body = self.code[start].operands[0], start + 1
        for position in range(start + 1, end):
            opcode, words = instruction = self.code[position]
            if opcode in (Op.Phi, Op.Variable):
                body = position + 1
            for operand in layouts[instruction]:
                word = operand.start
                if operand.kind == "IdResult":
                    self.definitions[words[word]] = position, label
                elif operand.kind == "IdRef":
                    block = words[word | 1] if opcode == Op.Phi else label
                    self.uses.append(Use(words[word], position, word, block))
        has_merge = self.code[end - 2].opcode in (Op.LoopMerge, Op.SelectionMerge)
        self.blocks[label] = EditedBlock(body, end - 1 - has_merge, end - 1)

    def users(self, values: Container[int]) -> dict[int, Instruction]:
        """The instructions that have one of these values as an operand, by position."""
        return {use.position: self.code[use.position] for use in self.uses if use.value in values}

    def enclosing_loops(self) -> Mapping[int, set[int]]:
        """The headers of the loops that each block is in."""
        successors = defaultdict(list)
        for use in self.uses:
            if use.value in self.blocks and use.position == self.blocks[use.block].terminator:
                successors[use.block].append(use.value)
        loops: dict[int, set[int]] = {label: set() for label in self.blocks}
        for header, block in self.blocks.items():
            opcode, words = self.code[block.branch]
            work = [header] if opcode == Op.LoopMerge else []
            while work:
                if (label := work.pop()) != words[0] and header not in loops[label]:
                    loops[label].add(header)
                    work += successors[label]
        return loops

    def code_for(self, use: Use) -> list[Instruction]:
        """Where to append the code that computes a new operand for a use."""
        is_phi, branch = self.code[use.position].opcode == Op.Phi, self.blocks[use.block].branch
        return self.before[branch if is_phi else min(use.position, branch)]

    def edited(self) -> Iterator[Instruction]:
        for position, (opcode, words) in enumerate(self.code):
            yield from self.before.get(position, ())
            new = self.replacements.get(position, {})
            own = Instruction(opcode, tuple(new.get(n, word) for n, word in enumerate(words)))
            yield from self.substitutes.get(position, (own,))


class EntryWrapper:
    """Writes a new entry function at the end of a patch's code. `call` runs the old one."""

    def __init__(self, patch: ModulePatch) -> None:
        self._patch, self._old, self._void = patch, patch.new_id(), patch.type(Op.TypeVoid)
        for position, (opcode, words) in enumerate(patch.code):
            if opcode == Op.Function and words[1] == patch.entry_function:
                patch.code[position] = Instruction(opcode, (words[0], self._old, *words[2:]))
        self.first_block = patch.new_id()
        signature = patch.type(Op.TypeFunction, self._void)
        self.do(Op.Function, self._void, patch.entry_function, 0, signature)
        self.do(Op.Label, self.first_block)

    def do(self, opcode: int, *operands: int) -> None:
        self._patch.code.append(Instruction(opcode, operands))

    def call(self) -> None:
        self.do(Op.FunctionCall, self._void, self._patch.new_id(), self._old)

    @contextmanager
    def ending_with_if(self, condition: int) -> Iterator[None]:
        """What is written within runs only if `condition` holds. The function ends after it."""
        then, end = self._patch.new_id(), self._patch.new_id()
        self.do(Op.SelectionMerge, end, 0)
        self.do(Op.BranchConditional, condition, then, end)
        self.do(Op.Label, then)
        yield
        self.do(Op.Branch, end)
        self.do(Op.Label, end)
        self.do(Op.Return)
        self.do(Op.FunctionEnd)
