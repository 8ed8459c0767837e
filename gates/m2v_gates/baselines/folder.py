"""The folder of baselines, as texts by their paths. It is read under a lock, and replaced whole."""

from __future__ import annotations

import ctypes
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final

from m2v_gates.baselines.index import INDEX, LOWERINGS
from m2v_gates.baselines.ledger import COLUMNS
from m2v_gates.baselines.needs import NEEDS
from m2v_gates.errors import GateError
from m2v_gates.storage import digest, locked, read_text

DISASSEMBLY: Final = ".spvasm"
REFLECTION: Final = ".reflection.json"
_AT_FDCWD: Final = -100
_EXCHANGE: Final = 2
"""Linux's `AT_FDCWD` and `RENAME_EXCHANGE`, for `renameat2`."""


def read_folder(folder: Path) -> dict[str, str]:
    if not folder.parent.is_dir():
        return {}
    with locked(folder.parent, shared=True):
        return _read_files(folder)


def replace_folder(folder: Path, new: Mapping[str, str], replacing: str) -> None:
    """Put new files in the place of those whose digest is `replacing`.

    They are built beside the folder and swapped in, so a kill or a full disk leaves the old or
    the new ones, whole. Files of other kinds in the folder are kept.
    """
    staging = folder.with_name(f".{folder.name}.new")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(folder.parent):
            old = _read_files(folder)
            if old == new:
                return
            if (digest(old) if old else "") != replacing:
                raise GateError(f"another refresh changed {folder} meanwhile; nothing was written")
            shutil.rmtree(staging, ignore_errors=True)
            try:
                _stage(folder, staging, old, new)
                _swap(staging, folder)
            finally:
                shutil.rmtree(staging, ignore_errors=True)
    except OSError as error:
        raise GateError(f"cannot write {folder}, which is left as it was: {error}") from None


def is_ledger(name: str) -> bool:
    return "/" not in name and name != INDEX


def _backup_of(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.old")


def _read_files(folder: Path) -> dict[str, str]:
    if not folder.exists():
        folder = _backup_of(folder)  # where a kill between the two renames of `_swap` left them
    elif not folder.is_dir():
        raise GateError(f"{folder} is a file, not a folder of baselines")
    return {
        path.relative_to(folder).as_posix(): read_text(path) for path in _baseline_files(folder)
    }


def _baseline_files(folder: Path) -> Iterator[Path]:
    yield from folder.glob(INDEX)
    yield from folder.glob(f"{LOWERINGS}/*.json")
    for kind in (*COLUMNS, NEEDS):
        yield from folder.glob(f"*.{kind}.txt")
    for suffix in (DISASSEMBLY, REFLECTION):
        yield from folder.glob(f"*/**/*{suffix}")


def _stage(folder: Path, staging: Path, old: Mapping[str, str], new: Mapping[str, str]) -> None:
    """Copy the folder to `staging`, and turn the files `old` into the files `new` there."""
    if not folder.exists() and _backup_of(folder).exists():
        _backup_of(folder).rename(folder)
    folder.mkdir(exist_ok=True)
    shutil.copytree(folder, staging, symlinks=True)
    for name in old.keys() - new.keys():
        (staging / name).unlink()
        for parent in Path(name).parents[:-1]:
            if not any((staging / parent).iterdir()):
                (staging / parent).rmdir()
    for name, text in new.items():
        if old.get(name) != text:
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).unlink(missing_ok=True)
            (staging / name).write_text(text, encoding="utf-8")


def _swap(staging: Path, folder: Path) -> None:
    """Exchange two folders: in one step where the system can, else in two."""
    libc, one, other = ctypes.CDLL(None), os.fsencode(staging), os.fsencode(folder)
    if hasattr(libc, "renameat2") and not libc.renameat2(
        _AT_FDCWD, one, _AT_FDCWD, other, _EXCHANGE
    ):
        return
    aside = _backup_of(folder)
    shutil.rmtree(aside, ignore_errors=True)
    folder.rename(aside)
    staging.rename(folder)
    shutil.rmtree(aside)
