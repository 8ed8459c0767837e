"""A folder of entries that any number of processes may use at once, with no locks.

An entry is written under another name and then renamed. It starts with a digest of its key and its
contents, so one that is damaged, cut short or misplaced counts as missing.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from typing import Final, Literal, NamedTuple, TypeAlias

from metal2vulkan import env_vars
from metal2vulkan.errors import OptionError
from metal2vulkan.files import write_atomic

CacheChoice: TypeAlias = str | os.PathLike[str] | Literal[False] | None
"""A folder; False for no cache; or None for the folder that the environment names, if any."""

_DEFAULT_MIB: Final = 1024
_SUBFOLDERS: Final = 64
"""Each gets an equal share of the size, so making room means listing only one of them."""
_DIGEST_BYTES: Final = hashlib.sha256().digest_size
_ENTRY: Final = r"[0-9a-f]{64}\.m2v"
_DRAFT: Final = r"\.[0-9a-f]{16}\.part"
_DRAFT_SECONDS: Final = 3600
"""A draft of this age was left by a process that was killed."""


class DiskCache(NamedTuple):
    """No method raises because of what is on the disk."""

    folder: str
    max_bytes: int

    def load(self, key: bytes) -> bytes | None:
        path = self._path(key)
        with suppress(OSError):
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size > self.max_bytes:
                return None
            with open(path, "rb") as file:
                digest, contents = file.read(_DIGEST_BYTES), file.read()
            if digest == _digest(key, contents):
                with suppress(OSError):  # The cache may be read-only.
                    os.utime(path)
                return contents
        return None

    def save(self, key: bytes, contents: bytes) -> None:
        """Adds an entry, and removes those that were used longest ago if room is short."""
        path, entry = self._path(key), _digest(key, contents) + contents
        room = self.max_bytes // _SUBFOLDERS - len(entry)
        if room < 0:
            return
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with suppress(FileNotFoundError):
                os.unlink(path)  # A link or a pipe in its place would be written through.
            _trim(os.path.dirname(path), room)
            write_atomic(path, entry)

    def is_writable(self) -> bool:
        """Makes the folder if there is none."""
        with suppress(OSError):
            os.makedirs(self.folder, exist_ok=True)
            return os.access(self.folder, os.W_OK | os.X_OK)
        return False

    def _path(self, key: bytes) -> str:
        return os.path.join(self.folder, f"{key[0] % _SUBFOLDERS:02x}", f"{key.hex()}.m2v")


def _digest(key: bytes, contents: bytes) -> bytes:
    return hashlib.sha256(key + contents).digest()


def _trim(folder: str, room: int) -> None:
    """Leaves the newest entries that fit in `room` bytes, and every file that is not ours."""
    entries = []
    for name in os.listdir(folder):
        path = os.path.join(folder, name)
        with suppress(OSError):  # Another process may be doing the same.
            status = os.lstat(path)
            if re.fullmatch(_ENTRY, name):
                entries.append((status.st_mtime_ns, status.st_size, path))
            elif re.fullmatch(_DRAFT, name) and status.st_mtime < time.time() - _DRAFT_SECONDS:
                os.unlink(path)
    for _, size, path in sorted(entries, reverse=True):
        room -= size
        if room < 0:
            with suppress(OSError):
                os.unlink(path)


def choose_cache(choice: CacheChoice) -> DiskCache | None:
    """Call this in the host, since a worker's environment and folder are as old as the worker."""
    folder = env_vars.TRANSLATION_CACHE.get() or False if choice is None else choice
    if folder is False:
        return None
    if not isinstance(folder, str | os.PathLike) or not folder or "\0" in os.fspath(folder):
        raise OptionError("bad option", f"cache takes a folder, not {folder!r}")
    variable = env_vars.TRANSLATION_CACHE_MIB
    size = variable.get() or str(_DEFAULT_MIB)
    if not size.isdecimal():
        raise OptionError("bad option", f"{variable.name}={size} is not a number of MiB")
    return DiskCache(os.path.abspath(folder), int(size) << 20)
