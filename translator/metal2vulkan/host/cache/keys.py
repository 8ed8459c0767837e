"""The key of a job: a digest of everything that its result depends on."""

from __future__ import annotations

import hashlib
import os
import struct
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Final

from metal2vulkan import __version__
from metal2vulkan.container.entry import Entry
from metal2vulkan.host.cache import IMPORTED
from metal2vulkan.host.stamps import Stamp

if TYPE_CHECKING:
    from metal2vulkan.host.cascade import Job

_PACKAGE: Final = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))


def key_of(job: Job) -> bytes | None:
    """None if a part of the job cannot be told apart from others, or a file cannot be read."""
    module, validator = job.module, job.validator
    function = (module.name, module.kind) if isinstance(module, Entry) else job.entry
    try:
        programs = (validator.path, validator.library) if validator else ()
        judges = [Stamp.of(os.stat(path)) for path in programs if path]
        asked = (function, job.stage, job.options, job.tiers, job.observer.verify)
        text = _spelled((_translator(), judges, module.in_metallib, asked))
    except (OSError, TypeError):
        return None
    return hashlib.sha256(text.encode() + b"\0" + module.stored()).digest()


def _spelled(value: object) -> str:
    """Text that differs between any two values that could translate differently.

    Equality is too lax (True == 1, 0.0 == -0.0, and a given threadgroup size equals the default,
    which shrinks to fit), and so is `repr`, which shows every NaN alike.
    """
    if isinstance(value, float):
        parts = [struct.pack("<d", value).hex()]
    elif isinstance(value, str | bytes | int | Enum | None):
        parts = [ascii(value)]
    elif isinstance(value, tuple | list):
        parts = list(map(_spelled, value))
    elif isinstance(value, set | frozenset):
        parts = sorted(map(_spelled, value))
    elif isinstance(value, Mapping):
        parts = list(map(_spelled, value.items()))
    elif is_dataclass(value):
        parts = [_spelled(getattr(value, field.name)) for field in fields(value)]
    else:
        raise TypeError(type(value).__name__)
    return f"{type(value).__name__}({','.join(parts)})"


@cache
def _translator() -> str:
    """A digest of the code, which changes in a checkout while the version stays, and of LLVM."""
    llvmlite = find_spec("llvmlite")  # This does not import it.
    llvm = Stamp.of(os.stat(llvmlite.origin)) if llvmlite and llvmlite.origin else None
    digest = hashlib.sha256(_spelled((__version__, sys.version, llvm)).encode())
    for path in sorted(_package_files()):
        with open(path, "rb") as file:
            contents = file.read()
        digest.update(_spelled((path.removeprefix(_PACKAGE), len(contents))).encode() + contents)
    return digest.hexdigest()


def _package_files() -> Iterator[str]:
    for folder, inner, names in os.walk(_PACKAGE):
        inner[:] = (name for name in inner if name != "__pycache__")
        yield from (os.path.join(folder, name) for name in names if name.endswith((".py", ".json")))


def code_has_changed() -> bool:
    """Whether the package was edited or upgraded since this process began to import it.

    The process may then be running a mixture of two versions, which no key describes.
    """
    try:
        changes = [os.stat(path).st_ctime_ns for path in _package_files()]
    except OSError:
        return True
    now = time.time_ns()
    return any(IMPORTED <= changed <= now for changed in changes)
