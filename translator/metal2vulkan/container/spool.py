"""Keeps what is unpacked from an archive in a temporary file, and so out of memory.

The file has no name. It goes with the last entry that lies in it, or with the process.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO

from metal2vulkan.errors import InputError


class Spool:
    """A temporary file that only grows. It is made when it is first needed."""

    def __init__(self) -> None:
        self.size = 0

    @cached_property
    def file(self) -> IO[bytes]:
        from tempfile import TemporaryFile

        file = TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def append(self, chunks: Iterable[bytes]) -> int:
        """Returns how many bytes it has added."""
        start = self.size
        for chunk in chunks:
            try:
                while chunk:
                    written = os.pwrite(self.file.fileno(), chunk, self.size)
                    self.size, chunk = self.size + written, chunk[written:]
            except OSError as error:
                detail = f"{error.strerror}; TMPDIR names the folder for temporary files"
                raise InputError("cannot unpack the archive", detail) from None
        return self.size - start


@dataclass(frozen=True, slots=True)
class SpooledBytes:
    """A range of a spool. It pickles as its bytes, since no other process can open the file."""

    spool: Spool = field(repr=False)
    offset: int
    size: int

    def __bytes__(self) -> bytes:
        return os.pread(self.spool.file.fileno(), self.size, self.offset)

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        return bytes, (bytes(self),)
