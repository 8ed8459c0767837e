"""Moves a module's large constant tables to buffers.

Lavapipe fills a table with one store for each element. With LLVM 15, compiling 8,192 of those takes
minutes.

    %table = OpVariable Private %values           %table = a buffer with a word for each value
    %p = OpAccessChain %table %i            ->    %p = OpAccessChain %table 0 %i
    %x = OpLoad uchar %p                          %x = OpUConvert uchar (OpLoad uint %p)

A table stays unless it is a flat array of integers of up to 32 bits or of floats, and is only read.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final

import numpy as np

from m2v_gates.execution.old_lavapipe.editing import EditedFunction, edited_functions
from m2v_gates.execution.trials import Trial
from m2v_gates.runner.patching import AddedBuffer, ModulePatch
from metal2vulkan.spirv import Instruction
from metal2vulkan.spirv.names import Op, StorageClass

_MOST_ELEMENTS: Final = 1024
"""A table of this length still compiles in seconds."""


def with_tables_in_buffers(trial: Trial) -> Trial:
    """The trial with its module rewritten, or the trial itself if it has no such table."""
    patch = ModulePatch(trial.spirv)
    for table, values, conversion in list(_large_tables(patch)):
        patch = ModulePatch(trial.spirv)
        functions = edited_functions(patch, trial.spirv)
        if all(_only_reads(function, table) for function in functions):
            buffer = patch.add_buffer(trial.reflection, trial.launch.buffers)
            for function in functions:
                _read_from_buffer(patch, function, table, buffer, conversion)
            patch.code = [each for function in functions for each in function.edited()]
            trial = trial.patched(patch, buffer, np.array(values, np.uint32))
    return trial


def _large_tables(patch: ModulePatch) -> Iterator[tuple[int, list[int], int]]:
    """Each table's variable, its values, and the opcode that makes an element of a word."""
    conversions = {
        words[0]: Op.UConvert if words[1] < 32 else Op.Bitcast
        for words in patch.declared(Op.TypeInt)
        if words[1] <= 32
    }
    conversions |= {
        words[0]: Op.Bitcast for words in patch.declared(Op.TypeFloat) if words[1] == 32
    }
    conversions[patch.word] = Op.CopyObject
    numbers = {words[1]: words for words in patch.declared(Op.Constant) if words[0] in conversions}
    arrays = {
        words[1]: [numbers[element] for element in words[2:]]
        for words in patch.declared(Op.ConstantComposite)
        if len(words[2:]) > _MOST_ELEMENTS and numbers.keys() >= set(words[2:])
    }
    for _, variable, storage, *initializer in patch.declared(Op.Variable):
        if storage == StorageClass.Private and initializer and initializer[0] in arrays:
            elements = arrays[initializer[0]]
            yield variable, [bits for _, _, bits in elements], conversions[elements[0][0]]


def _only_reads(function: EditedFunction, table: int) -> bool:
    chains = function.users({table})
    is_indexed = all(e.opcode == Op.AccessChain and len(e.operands) == 4 for e in chains.values())
    return is_indexed and all(
        user.opcode == Op.Load
        for user in function.users({chain.operands[1] for chain in chains.values()}).values()
    )


def _read_from_buffer(
    patch: ModulePatch, function: EditedFunction, table: int, buffer: AddedBuffer, conversion: int
) -> None:
    """The table's variable stays, unused."""
    indices = {}
    for position, (_, (_, pointer, _, index)) in function.users({table}).items():
        indices[pointer] = index
        function.substitutes[position] = []
    for position, (_, (type, result, pointer, *_)) in function.users(indices).items():
        code = function.substitutes[position] = []
        word = patch.value(code, Op.Load, patch.word, patch.element(code, buffer, indices[pointer]))
        code.append(Instruction(conversion, (type, result, word)))
