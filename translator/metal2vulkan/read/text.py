"""The lexical level of LLVM's printed form."""

from __future__ import annotations

import re
from typing import Final

from metal2vulkan.errors import InputError

_ESCAPE: Final = re.compile(rb"\\(\\|[0-9A-Fa-f]{2})")
# What may hold a comma: a struct, a constant vector or array, or operands in brackets.
_NESTING: Final = re.compile(r"[{(<\[](?!\d)")
_BRACKET: Final = re.compile(r"[<(\[{]|[>)\]}]")
_TOKEN: Final = re.compile(r'[-\w$.%@!"#+]+|\S')


class Strings:
    """Takes quoted text out of a module, so that no name can look like syntax.

    @"a, b" = global [1 x i8] c"("    ->    @"0" = global [1 x i8] c"1"
    """

    def __init__(self, text: str) -> None:
        parts = text.split('"')
        numbers = {quoted: str(n) for n, quoted in enumerate(dict.fromkeys(parts[1::2]))}
        parts[1::2] = map(numbers.__getitem__, parts[1::2])
        self.text = '"'.join(parts)
        self._numbers = numbers
        self._quoted = list(numbers)

    def token(self, quoted: str) -> str:
        """What stands for `"quoted"` in `text`."""
        return f'"{self._numbers.get(quoted)}"'

    def data(self, token: str) -> bytes:
        """The bytes of a token such as `c"1"`."""
        raw = self._quoted[int(token[2:-1])].encode()
        return _ESCAPE.sub(lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), raw)

    def name(self, token: str) -> str:
        """The text of `@name`, `@"0"` or `!"0"`."""
        if token[1] != '"':
            return token[1:]
        quoted = self._quoted[int(token[2:-1])]
        return self.data(token).decode(errors="replace") if "\\" in quoted else quoted


def fields(text: str) -> list[str]:
    """Splits at the commas that no bracket encloses."""
    if _NESTING.search(text) is None:
        return text.split(", ")
    result = [""]
    depth = start = 0
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in "<([{":
            if depth == 0:
                first, *others = text[start : bracket.start()].split(", ")
                result[-1] += first
                result += others
                start = bracket.start()
            depth += 1
        else:
            depth -= 1
            if depth == 0:
                result[-1] += text[start : bracket.end()]
                start = bracket.end()
    first, *others = text[start:].split(", ")
    result[-1] += first
    return result + others


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text
        self._rest = ["", *reversed(_TOKEN.findall(text))]

    def peek(self) -> str:
        """The next token; empty at the end."""
        return self._rest[-1]

    def take(self) -> str:
        if len(self._rest) == 1:
            raise InputError("unreadable IR", self.text[:200])
        return self._rest.pop()

    def accept(self, token: str) -> bool:
        found = self._rest[-1] == token
        if found:
            self._rest.pop()
        return found

    def skip_word(self) -> None:
        """Passes one flag or attribute, with its operands."""
        if self.take() == "align":
            self.take()
        depth = int(self.accept("("))
        while depth:
            depth += {"(": 1, ")": -1}.get(self.take(), 0)
