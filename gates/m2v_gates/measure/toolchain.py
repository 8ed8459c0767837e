"""Identifies the tools behind a run, for its report and for the keys of the cache."""

from __future__ import annotations

import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Final

from m2v_gates.dependencies import required_files
from m2v_gates.errors import GateError
from m2v_gates.measure import executing
from m2v_gates.measure.validator_check import check_validator
from m2v_gates.storage import digest
from metal2vulkan import tools
from metal2vulkan.errors import ValidatorError

_TRANSLATING: Final = "m2v_gates.measure.translating"
_JUDGING: Final = "m2v_gates.execution.judging"


def llvm_version() -> str:
    import llvmlite.binding

    return ".".join(map(str, llvmlite.binding.llvm_version_info))


def identify_tools() -> dict[str, str]:
    """Name this process's LLVM and validator, and check that the validator works.

    `translator` and `judge` are digests of all the source that a translation and a verdict depend
    on. `installation` changes with Python and with the validator's file.
    """
    try:
        validator = tools.require_validator()
        name = validator.version()
        check_validator(validator)
    except ValidatorError as error:
        raise GateError(f"no working validator: {error}") from None
    llvm = llvm_version()
    program = os.stat(validator.path)
    translator = _source_digest(_TRANSLATING)
    # `executing` counts without its imports. They lead to the translator's passes, which reach a
    # verdict only through modules, and each cached verdict has the digests of its own.
    judge = digest(_source_digest(_JUDGING), Path(executing.__file__).read_bytes())
    return {
        "llvm": llvm,
        "validator": name,
        "installation": digest(validator.path, program.st_size, program.st_mtime_ns, sys.version),
        "translator": digest(translator, llvm),
        "judge": digest(judge, llvm, version("numpy")),
    }


def _source_digest(module: str) -> str:
    files = required_files(module)
    return digest(list(files), *(path.read_bytes() for path in files.values()))
