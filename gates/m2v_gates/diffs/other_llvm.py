"""Lets workers translate with the llvmlite, and so the LLVM, of another environment."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from m2v_gates.errors import GateError


def find_llvmlite(environment: Path) -> Path:
    """The package in a virtual environment, or in a folder that `pip install --target` filled."""
    for pattern in ("llvmlite/binding", "lib/python*/site-packages/llvmlite/binding"):
        for found in sorted(environment.glob(pattern)):
            return found.parent.resolve()
    raise GateError(
        f"{environment} holds no llvmlite: `pip install --target {environment} llvmlite==VERSION` "
        "puts one there"
    )


@contextmanager
def workers_using(llvmlite: Path | None) -> Iterator[None]:
    """Make the workers that start in the block import this llvmlite. None is the installed one.

    Workers copy this process's `sys.path`. Only a link to the package goes there, so that the other
    environment's translator and libraries stay out.
    """
    if llvmlite is None:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="m2v-llvmlite-") as folder:
        Path(folder, llvmlite.name).symlink_to(llvmlite)
        sys.path.insert(0, folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
