"""Says what each word of an instruction is, by Khronos's grammar in `grammar.json`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from typing import Any, Final, NamedTuple

from metal2vulkan.spirv.binary import Module, decode_string, malformed
from metal2vulkan.spirv.names import Op

_PAIRS: Final = {
    "PairLiteralIntegerIdRef": ("LiteralContextDependentNumber", "IdRef"),
    "PairIdRefLiteralInteger": ("IdRef", "LiteralInteger"),
    "PairIdRefIdRef": ("IdRef", "IdRef"),
}


class Number(NamedTuple):
    """A scalar type, as far as its literals depend on it."""

    width: int
    kind: str
    """`signed`, `unsigned`, `float`, or `encoded` for a float that is not IEEE 754's."""


class Operand(NamedTuple):
    """The words `start:end` of an instruction's operands."""

    kind: str
    """As the grammar names it. The kinds of id all start with `Id`."""
    start: int
    end: int
    name: str | None = None
    """Of an enumerant, a mask or a nested instruction, if the grammar has one."""
    number: Number | None = None
    """The type of a `LiteralContextDependentNumber`."""


class _Tables(NamedTuple):
    """Rows by number, where a row is a name followed by operand kinds."""

    instructions: dict[int, list[str]]
    values: dict[str, dict[int, list[str]]]
    masks: dict[str, dict[int, list[str]]]


@cache
def _grammar() -> tuple[_Tables, dict[str, _Tables]]:
    """The core tables, and those of each extended instruction set."""
    import json

    def numbered(pairs: list[tuple[str, Any]]) -> dict[Any, Any]:
        return {int(key) if key.isdigit() else key: value for key, value in pairs}

    with open(os.path.join(os.path.dirname(__file__), "grammar.json"), "rb") as file:
        stored = json.load(file, object_pairs_hook=numbered)
    core = _Tables(**stored["core"])
    extended = {
        name: _Tables(own["instructions"], core.values | own["values"], core.masks | own["masks"])
        for name, own in stored["extended"].items()
    }
    return core, extended


def _row(opcode: int) -> list[str]:
    row = _grammar()[0].instructions.get(opcode)
    if row is None:
        raise malformed(f"unknown opcode {opcode}")
    return row


def opname(opcode: int) -> str:
    """`OpIAdd` for 128."""
    return _row(opcode)[0]


def _enumerant(tables: _Tables, kind: str, word: int) -> tuple[str | None, list[str]]:
    """The name of a value or a mask, and the kinds of the operands that it brings along."""
    if kind in tables.values:
        rows = [tables.values[kind].get(word)]
    else:
        bits = [1 << n for n in range(word.bit_length()) if word >> n & 1] or [0]
        rows = [tables.masks[kind].get(bit) for bit in bits]
    known = [row for row in rows if row]
    name = "|".join(row[0] for row in known) if len(known) == len(rows) else None
    return name, [parameter for row in known for parameter in row[1:]]


def _string_end(words: tuple[int, ...], start: int) -> int:
    """Past the word with the terminator, or past the instruction if there is none."""
    ends = (i for i in range(start, len(words)) if 0 in words[i].to_bytes(4))
    return next(ends, len(words)) + 1


class _Reader:
    """Remembers the earlier instructions on which the layout of later ones depends."""

    def __init__(self) -> None:
        self.core, self.extended = _grammar()
        self.numbers: dict[int, Number] = {}
        """By the id of a scalar type, and of every value of that type."""
        self.imports: dict[int, _Tables | None] = {}

    def read(self, opcode: int, words: tuple[int, ...]) -> list[Operand]:
        title, *kinds = _row(opcode)
        pending = kinds[::-1]
        tables = self.core
        found: list[Operand] = []
        start = 0
        while start < len(words):
            if not pending:
                raise malformed(f"{title} has too many operands")
            kind = pending[-1].rstrip("?*")
            if not pending[-1].endswith("*"):
                pending.pop()
            if kind in _PAIRS:
                pending += reversed(_PAIRS[kind])
                continue
            end, name, number = start + 1, None, None
            if kind == "LiteralString":
                end = _string_end(words, start)
            elif kind == "LiteralContextDependentNumber":
                if (number := self.numbers.get(words[0])) is None:
                    raise malformed(f"{title} needs a scalar type")
                end = start + max(1, -(-number.width // 32))
            elif kind == "LiteralSpecConstantOpInteger":
                name, *nested = _row(words[start])
                name = name.removeprefix("Op")
                pending = [k for k in reversed(nested) if not k.startswith("IdResult")]
            elif kind == "LiteralExtInstInteger":
                imported = self.imports.get(words[start - 1])
                if imported and (row := imported.instructions.get(words[start])):
                    tables, name, pending = imported, row[0], row[:0:-1]
            elif kind in tables.values or kind in tables.masks:
                name, parameters = _enumerant(tables, kind, words[start])
                pending += reversed(parameters)
            found.append(Operand(kind, start, end, name, number))
            start = end
        if start > len(words) or any(kind[-1] not in "?*" for kind in pending):
            raise malformed(f"{title} has too few operands")
        self._remember(opcode, words, kinds)
        return found

    def _remember(self, opcode: int, words: tuple[int, ...], kinds: list[str]) -> None:
        if opcode == Op.TypeInt:
            self.numbers[words[0]] = Number(words[1], "signed" if words[2] else "unsigned")
        elif opcode == Op.TypeFloat:
            self.numbers[words[0]] = Number(words[1], "encoded" if words[2:] else "float")
        elif opcode == Op.ExtInstImport:
            self.imports[words[0]] = self.extended.get(decode_string(words[1:]))
        elif kinds[:2] == ["IdResultType", "IdResult"] and words[0] in self.numbers:
            self.numbers[words[1]] = self.numbers[words[0]]


def operands(module: Module) -> Iterator[list[Operand]]:
    """The operands of each instruction in turn."""
    reader = _Reader()
    return (reader.read(opcode, words) for opcode, words in module.instructions)
