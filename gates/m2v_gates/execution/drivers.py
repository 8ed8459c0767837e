"""The judge's device: how it is opened, and what is recorded about its driver."""

from __future__ import annotations

import os
import struct
from functools import cache
from typing import Final

import numpy as np

from m2v_gates.execution.helper_loads import helpers_load_zeros
from m2v_gates.runner import Device, Launch, open_device, run_kernel
from m2v_gates.runner.extensions import NEWEST_VULKAN
from m2v_gates.verdicts import JudgeSettings
from metal2vulkan import spirv
from metal2vulkan.spirv.names import (
    AddressingModel,
    Capability,
    Decoration,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
    Op,
    Scope,
    StorageClass,
)

_PROBED_ITERATIONS: Final = 70_000

# Compiling is nearly all of a run, and no module runs twice: so no optimizer and no shader cache.
# Each core has a worker of its own, so no threads either.
_LAVAPIPE_DEFAULTS: Final = {
    "GALLIVM_PERF": "nopt",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "LP_NUM_THREADS": "0",
}


def judge_device(settings: JudgeSettings, vulkan: tuple[int, int] = NEWEST_VULKAN) -> Device:
    """Open the device that the settings choose, as a host of this version of Vulkan would."""
    for name, value in _LAVAPIPE_DEFAULTS.items():
        os.environ.setdefault(name, value)
    validation = bool(settings.get("validation_layer"))
    return open_device(settings.get("device"), validation=validation, vulkan=vulkan)


@cache
def describe(device: Device) -> str:
    """The device's name and driver, with the faults that a probe finds."""
    cap = loop_cap(device)
    faults = ["helper threads load zeros"] * helpers_load_zeros(device)
    faults += [f"ends loops after {cap} iterations"] * bool(cap)
    return ", ".join([str(device.facts), *faults])


@cache
def loop_cap(device: Device) -> int | None:
    """Probe for the iterations after which the driver silently ends a loop, as old lavapipes do."""
    place = {"set": 0, "binding": 0}
    counter = {"kind": "Buffer", "metal_index": 0, "descriptor": place}
    launch = Launch({0: np.array([_PROBED_ITERATIONS], np.uint32)}, groups=1)
    reflection = {"stage": "kernel", "bindings": [counter]}
    left = int(run_kernel(_countdown_kernel(), reflection, launch, device=device).buffers[0][0])
    return _PROBED_ITERATIONS - left if left else None


def _countdown_kernel() -> bytes:
    """Assemble `while (atomicSub(counter, 1) != 1);`, without the translator that is under test."""
    void, function, boolean, word, block, block_pointer, word_pointer = range(1, 8)
    zero, one, scope, buffer, main, start, counter, loop, old, last, end, bound = range(8, 20)
    storage = StorageClass.StorageBuffer
    code = [
        (Op.Capability, Capability.Shader),
        (Op.MemoryModel, AddressingModel.Logical, MemoryModel.GLSL450),
        (Op.EntryPoint, ExecutionModel.GLCompute, main, *struct.unpack("<2I", b"main\0\0\0\0")),
        (Op.ExecutionMode, main, ExecutionMode.LocalSize, 1, 1, 1),
        (Op.Decorate, block, Decoration.Block),
        (Op.MemberDecorate, block, 0, Decoration.Offset, 0),
        (Op.Decorate, buffer, Decoration.DescriptorSet, 0),
        (Op.Decorate, buffer, Decoration.Binding, 0),
        (Op.TypeVoid, void),
        (Op.TypeFunction, function, void),
        (Op.TypeBool, boolean),
        (Op.TypeInt, word, 32, 0),
        (Op.TypeStruct, block, word),
        (Op.TypePointer, block_pointer, storage, block),
        (Op.TypePointer, word_pointer, storage, word),
        (Op.Constant, word, zero, 0),
        (Op.Constant, word, one, 1),
        (Op.Constant, word, scope, Scope.Device),
        (Op.Variable, block_pointer, buffer, storage),
        (Op.Function, void, main, 0, function),
        (Op.Label, start),
        (Op.AccessChain, word_pointer, counter, buffer, zero),
        (Op.Branch, loop),
        (Op.Label, loop),
        (Op.AtomicISub, word, old, counter, scope, zero, one),
        (Op.IEqual, boolean, last, old, one),
        (Op.LoopMerge, end, loop, 0),
        (Op.BranchConditional, last, end, loop),
        (Op.Label, end),
        (Op.Return,),
        (Op.FunctionEnd,),
    ]
    instructions = [spirv.Instruction(words[0], words[1:]) for words in code]
    return spirv.assemble(spirv.Module(0x10300, 0, bound, instructions))
