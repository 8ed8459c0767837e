"""Identifies the tools behind a run, and refuses a validator that cannot be believed."""

from __future__ import annotations

import os
import struct
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Final

import m2v_gates
import metal2vulkan
from m2v_gates.errors import GateError
from m2v_gates.storage import digest
from metal2vulkan import tools
from metal2vulkan.errors import ValidatorError
from metal2vulkan.spirv.names import (
    AddressingModel,
    Capability,
    ExecutionMode,
    ExecutionModel,
    MemoryModel,
    Op,
)

_TRANSLATOR: Final = Path(metal2vulkan.__file__).parent
_HARNESS: Final = Path(m2v_gates.__file__).parent
_JUDGE_PARTS: Final = ("execution", "inputs", "reference", "runner", "verdicts.py")
_SHARED_WITH_JUDGE: Final = ("contract.py", "dispatch.py")
"""What the judge takes from the translator besides modules."""


def llvm_version() -> str:
    import llvmlite.binding

    return ".".join(map(str, llvmlite.binding.llvm_version_info))


def identify_tools() -> dict[str, str]:
    """A worker's tools. `translator` and `judge` are digests of their source and what it uses."""
    try:
        validator = tools.require_validator()
        name = validator.version()
        _test_validator(validator)
    except ValidatorError as error:
        raise GateError(f"no working validator: {error}") from None
    llvm = llvm_version()
    program = os.stat(validator.path)
    translator = _source_digest([_TRANSLATOR, _HARNESS / "measure"])
    judge = _source_digest(
        [_HARNESS / part for part in (*_JUDGE_PARTS, "measure/executing.py")]
        + [_TRANSLATOR / part for part in _SHARED_WITH_JUDGE]
    )
    return {
        "llvm": llvm,
        "validator": name,
        "installation": digest(validator.path, program.st_size, program.st_mtime_ns, sys.version),
        "translator": digest(translator, llvm),
        "judge": digest(judge, llvm, version("numpy")),
    }


def _source_digest(roots: Iterable[Path]) -> str:
    parts: list[str | bytes] = []
    for root in roots:
        for file in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if "__pycache__" not in file.parts and file.is_file():
                parts += [file.relative_to(root).as_posix(), file.read_bytes()]
    return digest(*parts)


def _test_validator(validator: tools.Validator) -> None:
    if complaint := validator.check(_canary(), in_process=True):
        raise GateError(f"the validator {validator.path} rejects a sound module: {complaint}")
    bad = {
        "a function that returns the wrong type": _canary(result=2),
        "a kernel with no size, which only Vulkan's rules forbid": _canary(sized=False),
    }
    for fault, module in bad.items():
        if validator.check(module, in_process=True) is None:
            raise GateError(f"the validator {validator.path} accepts {fault}")


def _canary(result: int = 1, sized: bool = True) -> bytes:
    """An empty kernel. Its ids are 1 void, 2 the function's type, 3 the function, 4 its block."""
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
