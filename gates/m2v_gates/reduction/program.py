"""A module as LLVM's text, split into functions, blocks and instructions that can be removed.

Every value and block has a name, so nothing is ever renumbered. All the classes are immutable.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Final

from m2v_gates.reference.syntax import closing, split

if TYPE_CHECKING:
    from llvmlite.binding import ContextRef, ModuleRef, ValueRef

IDENTIFIER: Final = r'(?:"[^"]*"|[-\w$.]+)'
_LOCAL: Final = re.compile(rf'%{IDENTIFIER}|@?"[^"]*"')
"""Strings are matched too, so that nothing inside one is taken for a name."""
_TARGET: Final = re.compile(rf"label (%{IDENTIFIER})")
_CALLEE: Final = re.compile(rf" (@{IDENTIFIER})\(")
_ATTACHMENTS: Final = re.compile(r"(, ![\w.]+ !\d+)+$")


@dataclass(frozen=True)
class TextInstruction:
    name: str
    """Unique in the module. One with no result has a name too, which is never printed."""
    type: str
    text: str
    """Its text from the opcode on, without the result's name."""

    @cached_property
    def opcode(self) -> str:
        return re.sub(r"^(must|no)?tail ", "", self.text).partition(" ")[0]

    @property
    def callee(self) -> str | None:
        """Of a direct call: the function's name, with its `@`."""
        match = _CALLEE.search(self.text) if self.opcode == "call" else None
        return match[1] if match else None

    @cached_property
    def uses(self) -> tuple[str, ...]:
        return tuple(word for word in _LOCAL.findall(self.text) if word[0] == "%")

    @property
    def targets(self) -> list[str]:
        return _TARGET.findall(self.text)

    @property
    def incoming(self) -> list[tuple[str, str]]:
        """Of a phi: each value with its block."""
        entries = split(self.text[self._first_incoming() :])
        return [(value, block) for value, block in (split(entry[1:-1]) for entry in entries)]

    def with_incoming(self, incoming: list[tuple[str, str]]) -> TextInstruction:
        entries = ", ".join(f"[ {value}, {block} ]" for value, block in incoming)
        return replace(self, text=self.text[: self._first_incoming()] + entries)

    def renamed(self, names: Mapping[str, str]) -> TextInstruction:
        if names.keys().isdisjoint(self.uses):
            return self
        return replace(self, text=rename(self.text, names))

    def _first_incoming(self) -> int:
        return self.text.index(self.type, len("phi")) + len(self.type) + 1

    def __str__(self) -> str:
        return f"  {self.text}" if self.type == "void" else f"  {self.name} = {self.text}"


@dataclass(frozen=True)
class TextFunction:
    name: str
    opening: str
    """The header up to the parameter list. `closing` is what follows that list."""
    parameters: tuple[TextInstruction, ...]
    """Their `text` is the type with its attributes."""
    closing: str
    result: str
    blocks: Mapping[str, tuple[TextInstruction, ...]]
    """By label, the entry first. Each ends with its terminator."""

    @property
    def instructions(self) -> Iterator[TextInstruction]:
        return (instruction for block in self.blocks.values() for instruction in block)

    def mapped(self, change: Callable[[TextInstruction], TextInstruction | None]) -> TextFunction:
        """Applies `change` to each instruction, and drops those for which it gives None."""
        blocks = {
            label: tuple(filter(None, map(change, block))) for label, block in self.blocks.items()
        }
        return replace(self, blocks=blocks)

    def __str__(self) -> str:
        parameters = ", ".join(f"{each.text} {each.name}" for each in self.parameters)
        lines = [f"{self.opening}({parameters}){self.closing}"]
        for label, block in self.blocks.items():
            lines += [f"{label[1:]}:", *map(str, block)]
        return "\n".join([*lines, "}"])


@dataclass(frozen=True)
class TextProgram:
    functions: tuple[TextFunction, ...]
    lines: tuple[str, ...]
    """The rest of the module: types, globals, declarations, attributes and metadata."""

    @property
    def size(self) -> int:
        """The number of instructions."""
        return sum(len(block) for each in self.functions for block in each.blocks.values())

    def __str__(self) -> str:
        return "\n".join([*self.lines, *map(str, self.functions)]) + "\n"


def rename(text: str, names: Mapping[str, str]) -> str:
    return _LOCAL.sub(lambda match: names.get(match[0], match[0]), text)


def printed(data: bytes) -> str:
    """Bitcode or text as LLVM prints it. Raises `RuntimeError` unless it verifies."""
    import llvmlite.binding as llvm

    with llvm.create_context() as context, _parse(data, context) as module:
        module.verify()
        return re.sub(r'(?m)^(;.*|source_filename = "<string>")\n', "", str(module)).strip() + "\n"


def read_program(data: bytes) -> TextProgram:
    """Reads bitcode or text, and names every value. Raises `RuntimeError` if LLVM refuses it."""
    import llvmlite.binding as llvm

    with llvm.create_context() as context, _parse(data, context) as module:
        module.verify()
        defined = [function for function in module.functions if not function.is_declaration]
        count = 0
        for function in defined:
            values = [*function.arguments]
            for block in function.blocks:
                values += [block, *(i for i in block.instructions if _type(i) != "void")]
            for value in values:
                value.name = ""  # LLVM would add a suffix to a name that is still taken
            for value in values:
                value.name = f"v{(count := count + 1)}"
        head, *parts = str(module).split("\ndefine ")
        functions, lines = [], head.split("\n")
        for function, part in zip(defined, parts, strict=True):
            body, _, rest = part.partition("\n}\n")
            functions.append(_function(function, f"define {body}"))
            lines += rest.split("\n")
    return TextProgram(tuple(functions), tuple(line for line in lines if line and line[0] != ";"))


def _parse(data: bytes, context: ContextRef) -> ModuleRef:
    import llvmlite.binding as llvm

    if b"\0" in data:
        return llvm.parse_bitcode(data, context)
    return llvm.parse_assembly(data.decode(errors="replace"), context)


def _type(value: ValueRef) -> str:
    """A value's type as an operand has it. On its own, LLVM prints a named struct's members too."""
    return str(value.type).partition(" = type ")[0]


def _function(function: ValueRef, text: str) -> TextFunction:
    header, *lines = re.sub(r"\n(    (?!#dbg)|  (?=\]))", " ", text).split("\n")
    name = re.search(rf"@{IDENTIFIER}", header)
    assert name is not None
    end = closing(header, name.end())
    parameters = tuple(
        TextInstruction(f"%{argument.name}", _type(argument), given.rpartition(" ")[0])
        for argument, given in zip(
            function.arguments, split(header[name.end() + 1 : end - 1]), strict=True
        )
    )
    texts = (_ATTACHMENTS.sub("", line[2:]) for line in lines if re.match(r"  \S", line))
    blocks = {}
    for block in function.blocks:
        blocks[f"%{block.name}"] = tuple(
            TextInstruction(f"%{each.name}", _type(each), next(texts).partition(" = ")[2])
            if each.name
            else TextInstruction(f"{block.name}/{index}", "void", next(texts))
            for index, each in enumerate(block.instructions)
        )
    result = str(next(iter(function.global_value_type.elements))).partition(" = type ")[0]
    return TextFunction(name[0], header[: name.end()], parameters, header[end:], result, blocks)
