"""Finds the `id` of a request that cannot be parsed, since it is too long or is damaged.

{"air": "QkPA3jUU...", "id": 7}        has the outline        {"air": ?, "id": 7}
"""

from __future__ import annotations

import json
import re
from contextlib import suppress
from typing import Final

_MAX_STRING_BYTES: Final = 1 << 12
_MAX_OUTLINE_BYTES: Final = 1 << 20
_PIECE_BYTES: Final = 1 << 16

_STRING_BODY: Final = rb'(?:[^"\\]++|\\.)*+'
_BODY: Final = re.compile(_STRING_BODY, re.DOTALL)
_TOKEN: Final = re.compile(
    rb'"id"\s*:\s*(?P<id>"%b"|[-+.\w]+(?=[\s,}]))|"%b"|(?P<opening>[\[{]+)|(?P<closing>[\]}]+)'
    % (_STRING_BODY, _STRING_BODY),
    re.DOTALL,
)


class LineOutline:
    """JSON text without its long strings, taken in pieces. What comes after 1 MiB is dropped."""

    def __init__(self, start: bytes | bytearray) -> None:
        self._text = bytearray()
        self._string: bytes | None = None
        """The start of the string that is open."""
        self._escape = b""
        """A backslash at the end of the last piece."""
        for offset in range(0, len(start), _PIECE_BYTES):
            self.add(bytes(start[offset : offset + _PIECE_BYTES]))

    def add(self, piece: bytes) -> None:
        piece, self._escape, position = self._escape + piece, b"", 0
        while position < len(piece) and len(self._text) < _MAX_OUTLINE_BYTES:
            if self._string is None:
                quote = piece.find(b'"', position)
                end = len(piece) if quote < 0 else quote
                self._text += re.sub(rb"\s+", b" ", piece[position:end])
                self._string = None if quote < 0 else b""
            else:
                body = _BODY.match(piece, position)
                assert body  # It may be empty.
                end = body.end()
                string = (self._string + body[0])[:_MAX_STRING_BYTES]
                if piece.startswith(b'"', end):
                    self._text += b'"%b"' % string if len(string) < _MAX_STRING_BYTES else b"?"
                    self._string = None
                else:
                    self._string, self._escape = string, piece[end:]
            position = end + 1

    def id(self) -> str:
        """The outermost object's `id` as JSON, if that is a string or a number. Else `null`."""
        depth = 0
        for token in _TOKEN.finditer(self._text):
            if token["id"] and depth == 1:
                with suppress(ValueError):
                    return json.dumps(json.loads(token["id"].decode()), allow_nan=False)
                break
            depth += len(token["opening"] or b"") - len(token["closing"] or b"")
        return "null"
