"""Holds the replies that the host has not read yet.

A host may write all its requests before it reads. If the server stopped reading until its replies
were taken, each would wait for the other. So replies wait here: in memory, and then on disk.
"""

from __future__ import annotations

import os
import select
import threading
from collections import deque
from typing import Final

from metal2vulkan.container.spool import Spool, SpooledBytes
from metal2vulkan.errors import InputError

_MAX_MEMORY_BYTES: Final = 1 << 24
_JOINED_BYTES: Final = 1 << 16
_LAST_LINE_SECONDS: Final = 0.5


class Outbox:
    """Any thread may `put` lines. One thread runs `deliver`, which writes them whole, in order."""

    def __init__(self, fd: int) -> None:
        self._fd = fd
        self._changed = threading.Condition()
        self._waiting: deque[bytes | SpooledBytes] = deque()
        self._memory_bytes = 0
        self._spool = Spool()
        self._is_closed = False
        self._writing = threading.Lock()

    def put(self, line: bytes) -> None:
        with self._changed:
            spooled = None if self._has_room() else self._spooled(line)
            if spooled is None:
                self._changed.wait_for(self._has_room)
                self._memory_bytes += len(line)
            if not self._is_closed:
                self._waiting.append(spooled or line)
                self._changed.notify_all()

    def close(self) -> None:
        """Lets `deliver` return once it has written what is here."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def abandon(self) -> None:
        """Drops what is here and what comes, and gives the line being written a moment to end."""
        with self._changed:
            self._waiting.clear()
            self._is_closed = True
        self._writing.acquire(timeout=_LAST_LINE_SECONDS)

    def deliver(self) -> None:
        while (line := self._take()) is not None:
            unsent = memoryview(bytes(line))
            with self._writing:
                while unsent:
                    try:
                        unsent = unsent[os.write(self._fd, unsent) :]
                    except BlockingIOError:
                        select.select([], [self._fd], [])

    def _has_room(self) -> bool:
        return self._memory_bytes < _MAX_MEMORY_BYTES

    def _spooled(self, line: bytes) -> SpooledBytes | None:
        """The line on disk, or None if there is no room there either.

        It takes in the lines just before it, so that many short ones need few objects.
        """
        start = self._spool.size
        try:
            self._spool.append([line])
        except InputError:
            return None
        last = self._waiting[-1] if self._waiting else None
        if (
            isinstance(last, SpooledBytes)
            and (last.spool, last.offset + last.size) == (self._spool, start)
            and last.size < _JOINED_BYTES
        ):
            start = last.offset
            self._waiting.pop()
        return SpooledBytes(self._spool, start, self._spool.size - start)

    def _take(self) -> bytes | SpooledBytes | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if not self._waiting:
                return None
            line = self._waiting.popleft()
            if isinstance(line, bytes):
                self._memory_bytes -= len(line)
                self._changed.notify_all()
            elif line.spool is self._spool:
                self._spool = Spool()  # The old file goes when its last line has been written.
            return line
