"""Reads a file from front to back, however large, with a megabyte of it in memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import IO, Final

CHUNK_BYTES: Final = 1 << 20


class Cursor:
    """A position in a stream that only moves forward. Given the stream's `size`, it may seek."""

    def __init__(self, stream: IO[bytes], size: int | None = None) -> None:
        self.position = 0
        self._stream = stream
        self._size = size
        self._chunk = b""
        self._used = 0
        """The bytes of `_chunk` that lie before `position`."""

    def peek(self, count: int) -> bytes:
        """The next bytes, without moving. They are fewer only at the end."""
        while len(self._chunk) - self._used < count and self._read_more():
            pass
        return self._chunk[self._used : self._used + count]

    def read(self, count: int, /) -> bytes:
        data = self.peek(count)
        self._move(len(data))
        return data

    def chunks(self, count: int) -> Iterator[bytes]:
        """Reads up to `count` bytes, a few at a time."""
        while data := self.read(min(count, CHUNK_BYTES)):
            count -= len(data)
            yield data

    def skip(self, count: int) -> int:
        """Moves on by up to `count` bytes, and returns by how many."""
        if self._size is None or self._used + count <= len(self._chunk):
            return sum(map(len, self.chunks(count)))
        count = min(count, self._size - self.position)
        self.position = self._stream.seek(self.position + count)
        self._chunk, self._used = b"", 0
        return count

    def advance_to(self, mark: bytes) -> bool:
        """Moves to the next occurrence of `mark`. False if there is none."""
        while (found := self._chunk.find(mark, self._used)) < 0:
            self._move(max(0, len(self._chunk) - self._used - len(mark)))
            if not self._read_more():
                return False
        self._move(found - self._used)
        return True

    def _move(self, count: int) -> None:
        self.position += count
        self._used += count

    def _read_more(self) -> bool:
        more = self._stream.read(CHUNK_BYTES)
        self._chunk, self._used = self._chunk[self._used :] + more, 0
        return bool(more)
