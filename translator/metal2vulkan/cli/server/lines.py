"""Splits the input into lines, and never holds more of one than a request may have."""

from __future__ import annotations

from collections.abc import Iterator

from metal2vulkan import limits
from metal2vulkan.cli.server.outline import LineOutline
from metal2vulkan.cli.streams import read_chunks


def read_lines(fd: int) -> Iterator[bytes | LineOutline]:
    """Each line without its newline, or only the outline of one that is too long."""
    line = _Line()
    for chunk in read_chunks(fd):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line.add(end)
            yield line.take()
        line.add(rest)
    yield line.take()


class _Line:
    """The line that is being read."""

    def __init__(self) -> None:
        self._text = bytearray()
        self._outline: LineOutline | None = None

    def add(self, piece: bytes) -> None:
        if self._outline is None and len(self._text) + len(piece) > limits.MAX_REQUEST_BYTES:
            self._outline = LineOutline(self._text)
            self._text = bytearray()
        if self._outline is None:
            self._text += piece
        else:
            self._outline.add(piece)

    def take(self) -> bytes | LineOutline:
        line = self._outline or bytes(self._text)
        self._text, self._outline = bytearray(), None
        return line
