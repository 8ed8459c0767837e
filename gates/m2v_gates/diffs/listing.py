"""A module's disassembly, cut into the three parts that are compared in different ways."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Final, NamedTuple

_TOKEN: Final = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')
_VECTOR: Final = r"%v\d+([uif]\d+|bool)"


class Line(NamedTuple):
    """One instruction of a disassembly."""

    result: str
    """Its id, or nothing."""
    words: tuple[str, ...]
    """The opcode and the operands."""

    @property
    def is_type_or_constant(self) -> bool:
        """Whether it declares something that matters only where it is used."""
        return self.words[0].startswith(("OpType", "OpConstant", "OpUndef", "OpExtInstImport"))

    def renamed(self, names: Mapping[str, str]) -> Line:
        words = tuple(names.get(word, word) for word in self.words)
        return Line(names.get(self.result, self.result), words)

    def __str__(self) -> str:
        return " ".join((self.result, "=", *self.words) if self.result else self.words)


class Listing:
    """A disassembly as `statements`, `globals` (types, constants, variables) and `code`."""

    def __init__(self, disassembly: str) -> None:
        self.statements: list[Line] = []
        """Capabilities, modes and decorations: what has no id and stands before the functions."""
        self.globals: list[Line] = []
        self.code: list[Line] = []
        self.decorations: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        for text in disassembly.splitlines():
            words = tuple(_TOKEN.findall(text))
            if not words or text.startswith("; Bound"):
                continue
            has_result = len(words) > 2 and words[1] == "="
            line = Line(words[0], words[2:]) if has_result else Line("", words)
            if self.code or line.words[0] == "OpFunction":
                self.code.append(line)
            else:
                (self.globals if has_result else self.statements).append(line)
                if words[0] in ("OpDecorate", "OpMemberDecorate") and len(words) > 2:
                    self.decorations[words[1]].append(words[2:])

    def decorations_of(self, line: Line) -> Hashable:
        return frozenset(self.decorations.get(line.result, ()))

    def structural_keys(self, *, decorated: bool) -> list[Hashable]:
        """For each global, a key that depends on what it is made of and on no id."""
        keys: dict[str, Hashable] = {}
        for line in self.globals:
            parts = tuple(keys.get(word, "%" if word[0] == "%" else word) for word in line.words)
            keys[line.result] = hash((repr(parts), decorated and self.decorations_of(line)))
        return [keys[line.result] for line in self.globals]

    def descriptive_names(self) -> dict[str, str]:
        """Names that say what a simple type or a constant is, as in `%v4f32` and `%u32_7`."""
        names: dict[str, str] = {}
        for line in self.globals:
            match [names.get(word, word) for word in line.words]:
                case ["OpTypeVoid" | "OpTypeBool" as opcode]:
                    name = opcode.removeprefix("OpType").lower()
                case ["OpTypeInt", width, signed]:
                    name = f"{'u' if signed == '0' else 'i'}{width}"
                case ["OpTypeFloat", width]:
                    name = f"f{width}"
                case ["OpTypeVector", lane, count]:
                    name = f"v{count}{lane[1:]}"
                case ["OpTypePointer", storage, pointee] if line.words[2] in names:
                    name = f"{storage}_{pointee[1:]}"
                case ["OpConstant", kind, value]:
                    name = f"{kind[1:]}_{value}"
                case ["OpConstantComposite", kind, *lanes] if re.fullmatch(_VECTOR, kind) and (
                    names.keys() >= {*line.words[1:]}
                ):
                    values = [lane[1:].rpartition("_")[2] for lane in lanes]
                    name = "_".join([kind[1:], *(values[:1] if len({*values}) == 1 else values)])
                case ["OpConstantTrue" | "OpConstantFalse" as opcode, _]:
                    name = opcode.removeprefix("OpConstant").lower()
                case ["OpConstantNull" | "OpUndef" as opcode, kind] if line.words[1] in names:
                    name = f"{kind[1:]}_{'undef' if opcode == 'OpUndef' else 'null'}"
                case ["OpExtInstImport", title]:
                    name = title.strip('"')
                case _:
                    continue
            names[line.result] = f"%{name}"
        return names
