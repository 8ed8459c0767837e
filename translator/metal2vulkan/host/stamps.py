"""Tells that a file has changed, without reading it."""

from __future__ import annotations

import os
import time
from typing import Final, NamedTuple

_SECOND: Final = 10**9
_FINE_TICK: Final = _SECOND // 50
_COARSE_TICK: Final = 2 * _SECOND
"""That of FAT, the coarsest of the file systems that record no fractions of a second."""


class Stamp(NamedTuple):
    """What every write to a file, or its replacement, changes. Times are in nanoseconds."""

    inode: int
    size: int
    modified: int
    changed: int
    """Unlike `modified`, no program can set it back."""

    @classmethod
    def of(cls, status: os.stat_result) -> Stamp:
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def is_settled(self) -> bool:
        """False if the last change is so recent that another could still get the same times."""
        tick = _FINE_TICK if self.changed % _SECOND else _COARSE_TICK
        return abs(time.time_ns() - self.changed) > tick
