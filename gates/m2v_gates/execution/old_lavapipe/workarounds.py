"""Rewrites a module so that it computes the same, but avoids three faults of Mesa 22's lavapipe.

`hidden` is a zero from a buffer, which the compiler cannot know. No rewrite takes away a freedom
that Vulkan gives a driver.

The driver runs 8 lanes at a time, and goes on computing for a lane that has left a loop. So a value
that is used after its loop comes from the slowest lane's last iteration. Stores are masked, and the
one at a hidden index keeps the array from becoming a value again:

    loop { t = b[n]; ... }    ->    loop { t = b[n]; slot[hidden] = slot[0] = t; ... }
    use(t)                          use(slot[0])

It folds `x + 0` to `x` and `x * 0` to 0, though the module asks to keep the sign of zero:

    x + 0.0                   ->    x + (hidden == 0 ? 0.0 : -0.0)

It pads each row of a threadgroup to a multiple of 8 lanes. The spare lanes load zeros, but keep a
loop going, so one that steps by a loaded value runs into the cap. Every later loop then runs once.
They also get zero from an atomic operation, so a branch keeps them out:

    main() { ... }            ->    main() { if (atomicOr(one, 0) == 1) { ... } }
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Final

import numpy as np

from m2v_gates.execution.old_lavapipe.editing import EditedFunction, EntryWrapper, edited_functions
from m2v_gates.execution.trials import Trial
from m2v_gates.runner.interface import read_interface
from m2v_gates.runner.patching import AddedBuffer, ModulePatch
from metal2vulkan.spirv import Instruction
from metal2vulkan.spirv.names import Capability, ExecutionMode, Op, StorageClass

_FOLDED: Final = (Op.FAdd, Op.FSub, Op.FMul, Op.ExtInst)
_NEEDED_CAPABILITIES: Final = {
    (Op.TypeInt, 8): Capability.Int8,
    (Op.TypeInt, 16): Capability.Int16,
    (Op.TypeFloat, 16): Capability.Float16,
}
"""Without its capability, such a number may be in a buffer, but not in a function's variable."""


def with_workarounds(trial: Trial) -> Trial | None:
    """The trial with its module rewritten, or None if it has nothing that these faults touch."""
    patch = ModulePatch(trial.spirv)
    buffer = patch.add_buffer(trial.reflection, trial.launch.buffers)
    storable, zeros = _storable_types(patch), _preserved_zeros(patch)
    functions = edited_functions(patch, trial.spirv)
    for function in functions:
        hidden = _load_hidden(patch, function, buffer)
        _store_values_that_leave_loops(patch, function, hidden, storable)
        _hide_zeros(patch, function, hidden, zeros)
    patch.code = [instruction for function in functions for instruction in function.edited()]
    is_changed = any(function.replacements for function in functions)
    has_loops = any(opcode == Op.LoopMerge for opcode, _ in patch.code)
    if has_loops and read_interface(trial.reflection).stage == "kernel":
        _keep_spare_lanes_out(patch, buffer)
    elif not is_changed:
        return None
    return trial.patched(patch, buffer, np.array([0, 1], np.uint32))


def _keep_spare_lanes_out(patch: ModulePatch, buffer: AddedBuffer) -> None:
    main, code, one = EntryWrapper(patch), patch.code, patch.constant(1)
    operands = patch.element(code, buffer, one), *patch.atomic_operands(), patch.constant(0)
    loaded = patch.value(code, Op.AtomicOr, patch.word, *operands)
    with main.ending_with_if(patch.value(code, Op.IEqual, patch.type(Op.TypeBool), loaded, one)):
        main.call()


def _load_hidden(patch: ModulePatch, function: EditedFunction, buffer: AddedBuffer) -> int:
    code = function.before[next(iter(function.blocks.values())).body]
    return patch.value(code, Op.Load, patch.word, patch.element(code, buffer, patch.constant(0)))


def _store_values_that_leave_loops(
    patch: ModulePatch, function: EditedFunction, hidden: int, storable: set[int]
) -> None:
    loops, storage = function.enclosing_loops(), StorageClass.Function
    leaving = defaultdict(list)
    for use in function.uses:
        defined = function.definitions.get(use.value)
        if defined and loops[defined[1]] - loops[use.block]:
            leaving[use.value].append(use)
    zero, two = patch.constant(0), patch.constant(2)
    variables: list[Instruction] = []
    for value, uses in leaving.items():
        position, label = function.definitions[value]
        if (type := function.code[position].operands[0]) not in storable:
            continue
        array = patch.type(Op.TypePointer, storage, patch.type(Op.TypeArray, type, two))
        element = patch.type(Op.TypePointer, storage, type)
        slot = patch.value(variables, Op.Variable, array, storage)
        code = function.before[max(position + 1, function.blocks[label].body)]
        for index in (zero, hidden):
            pointer = patch.value(code, Op.AccessChain, element, slot, index)
            code.append(Instruction(Op.Store, (pointer, value)))
        for use in uses:
            code = function.code_for(use)
            pointer = patch.value(code, Op.AccessChain, element, slot, zero)
            loaded = patch.value(code, Op.Load, type, pointer)
            function.replacements[use.position][use.word] = loaded
    function.before[function.starts[0] + 1][:0] = variables


def _hide_zeros(
    patch: ModulePatch, function: EditedFunction, hidden: int, zeros: Mapping[int, int]
) -> None:
    boolean, zero = patch.type(Op.TypeBool), patch.constant(0)
    for use in function.uses:
        if use.value in zeros and function.code[use.position].opcode in _FOLDED:
            code, type = function.code_for(use), zeros[use.value]
            always = patch.value(code, Op.IEqual, boolean, hidden, zero)
            other = patch.value(code, Op.FNegate, type, use.value)
            same = patch.value(code, Op.Select, type, always, use.value, other)
            function.replacements[use.position][use.word] = same


def _with_vectors(patch: ModulePatch, scalars: set[int]) -> set[int]:
    return scalars | {words[0] for words in patch.declared(Op.TypeVector) if words[1] in scalars}


def _storable_types(patch: ModulePatch) -> set[int]:
    """The scalar and vector types that a function's variable may have."""
    capabilities = {None, *(words[0] for words in patch.declared(Op.Capability))}
    scalars = {
        words[0]
        for opcode in (Op.TypeBool, Op.TypeInt, Op.TypeFloat)
        for words in patch.declared(opcode)
        if opcode == Op.TypeBool or _NEEDED_CAPABILITIES.get((opcode, words[1])) in capabilities
    }
    return _with_vectors(patch, scalars)


def _preserved_zeros(patch: ModulePatch) -> dict[int, int]:
    """The type of each float constant with a lane of +0, where the module keeps signed zeros."""
    modes = patch.declared(Op.ExecutionMode)
    widths = {mode[2] for mode in modes if mode[1] == ExecutionMode.SignedZeroInfNanPreserve}
    floats = _with_vectors(patch, {w[0] for w in patch.declared(Op.TypeFloat) if w[1] in widths})
    zeros: dict[int, int] = {}
    for opcode, words in patch.declarations:
        is_zero = opcode in (Op.Constant, Op.ConstantNull) and not any(words[2:])
        has_zero = opcode == Op.ConstantComposite and any(lane in zeros for lane in words[2:])
        if (is_zero or has_zero) and words[0] in floats:
            zeros[words[1]] = words[0]
    return zeros
