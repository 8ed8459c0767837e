"""Names the ids of stored disassembly, so that a small change of a module is a small diff.

    %41 = OpLoad %15 %40            %load_5c1d = OpLoad %u32 %accesschain_e07a
    %42 = OpIAdd %15 %41 %22   ->   %iadd_9b20 = OpIAdd %u32 %load_5c1d %u32_7

One new instruction changes every later number. A name instead depends on what its instruction is,
and on its neighbours only as far as it takes to tell it from others. It depends on no earlier text,
so two branches that arrive at one module store the same file.

Modules have their ids numbered in order of appearance. So `with_numbers` restores the exact text
from any names, and spirv-as gives the same bytes for both.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final
from zlib import crc32

_NAMED: Final = "; Ids: named"
"""In the place of the line with the bound, which changes with almost every edit."""
_BOUND: Final = re.compile(r"^; Bound: \d+$", re.MULTILINE)
_STRING: Final = r'"(?:[^"\\]|\\.)*"'
_ID_OR_STRING: Final = re.compile(rf"(%\w+|{_STRING})", re.DOTALL)
_INSTRUCTION: Final = re.compile(rf'(?:{_STRING}|[^"\n])+', re.DOTALL)
_WORD: Final = re.compile(rf"{_STRING}|\S+", re.DOTALL)
_MAX_DESCRIPTION: Final = 48
_MAX_DEPTH: Final = 4
"""Enough to get from a sum, through a load and its address, to the offset in an unrolled loop.

A change can rename its users this many steps away.
"""


def with_names(text: str) -> str:
    """The disassembly with names for its ids. Text that they could not restore stays as it is."""
    if not _BOUND.search(text):
        return text
    named = _BOUND.sub(_NAMED, _renamed(text, _names(_definitions(text))), 1)
    return named if with_numbers(named) == text else text


def with_numbers(text: str) -> str:
    """The inverse of `with_names`. Text with numbered ids stays as it is."""
    head, is_named, rest = text.partition(f"\n{_NAMED}\n")
    if not is_named:
        return text
    ids = dict.fromkeys(word for word in _ID_OR_STRING.findall(rest) if word[0] == "%")
    numbers = {name: f"%{number}" for number, name in enumerate(ids, 1)}
    return f"{head}\n; Bound: {len(numbers) + 1}\n{_renamed(rest, numbers)}"


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return "".join([names.get(part, part) for part in _ID_OR_STRING.split(text)])


@dataclass
class _Definition:
    """An instruction, with what the module says of its result."""

    result: str
    """Empty if it has none."""
    words: Sequence[str]
    """The opcode and the operands."""
    is_global: bool
    decorations: list[Sequence[str]] = field(default_factory=list)


def _definitions(text: str) -> list[_Definition]:
    """The types, constants and variables of a module, and the instructions of its functions."""
    found: list[_Definition] = []
    decorations: dict[str, list[Sequence[str]]] = defaultdict(list)
    is_global = True
    for words in filter(None, map(_WORD.findall, _INSTRUCTION.findall(text))):
        result, words = (words[0], words[2:]) if words[1:2] == ["="] and words[2:] else ("", words)
        is_global &= words[0] != "OpFunction"
        if result or not is_global:
            found.append(_Definition(result, words, is_global, decorations[result]))
        elif words[0] in ("OpDecorate", "OpMemberDecorate") and words[2:]:
            decorations[words[1]].append(words[2:])
    return found


def _names(definitions: Sequence[_Definition]) -> dict[str, str]:
    """Name each result. A global is described, and any other is its opcode and a hash."""
    described: dict[str, str] = {}
    shapes = []
    for each in definitions:
        if each.is_global:
            described[each.result] = _description(each, described)
            shapes.append(_hash(described[each.result]))
        else:
            shapes.append(_hash(*_masked(each.words, described)))
    names = {}
    taken: Counter[str] = Counter()
    for each, shape, key in zip(definitions, shapes, _keys(definitions, shapes), strict=True):
        name = described[each.result] if each.is_global else _identifier(each.words[0][2:].lower())
        if key != shape or not each.is_global:
            name += f"_{key & 0xFFFF:04x}"
        taken[name] += 1
        names[each.result] = f"%{name}" if taken[name] == 1 else f"%{name}__{taken[name]}"
    return names


def _keys(definitions: Sequence[_Definition], shapes: Sequence[int]) -> list[int]:
    """Give each instruction a key of its own, which depends on as little as it can.

    That is its shape, if no other has it. Else the shapes of its operands are mixed in, then those
    of theirs, and so on. If a twin is left even then, its place among those of its shape decides.
    """
    places = {each.result: n for n, each in enumerate(definitions) if not each.is_global}
    operands = [[places[word] for word in each.words if word in places] for each in definitions]
    keys: dict[int, int] = {}
    mixed = shapes
    for _ in range(_MAX_DEPTH + 1):
        counts = Counter(mixed)
        keys = {n: key for n, key in enumerate(mixed) if counts[key] == 1} | keys
        mixed = [_hash(shapes[n], *(mixed[m] for m in used)) for n, used in enumerate(operands)]
    seen: Counter[int] = Counter()
    for n, shape in enumerate(shapes):
        seen[shape] += 1
        keys.setdefault(n, _hash(shape, "twin", seen[shape]))
    return [keys[n] for n in range(len(shapes))]


def _masked(words: Sequence[str], described: Mapping[str, str]) -> list[str]:
    """An instruction's words, with each global described and every other id blanked."""
    return [described.get(word, "id") if word[0] == "%" else word for word in words]


def _description(definition: _Definition, described: Mapping[str, str]) -> str:
    """Say what a type, a constant or a variable is, as in `v4f32`, `u32_7` or `Binding_2`."""
    words = _masked(definition.words, described)
    for decoration in definition.decorations:
        match decoration:
            case ["BuiltIn", name]:
                return _identifier(name)
            case ["Binding" | "SpecId" as kind, number]:
                return _identifier(kind, number)
            case ["Location", number]:
                return _identifier(words[-1], number)
    match words:
        case ["OpTypeInt", width, signed]:
            return _identifier(("u" if signed == "0" else "i") + width)
        case ["OpTypeFloat", width]:
            return _identifier(f"f{width}")
        case ["OpTypeVector", lane, count]:
            return _identifier(f"v{count}{lane}")
        case ["OpTypePointer" | "OpConstant" | "OpConstantComposite", *operands]:
            return _identifier(*operands)
        case ["OpExtInstImport", title]:
            return _identifier(title.strip('"'))
        case ["OpVariable", pointer, *_]:
            return _identifier("var", pointer)
    return _identifier(re.sub("^Op(Type|Constant)?", "", words[0]).lower(), *words[1:])


def _identifier(*parts: str) -> str:
    """Join words into a name that spirv-as accepts. A long one ends in a hash of the rest."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", "_".join(parts).replace("-", "n"))
    if len(name) > _MAX_DESCRIPTION:
        return f"{name[: _MAX_DESCRIPTION - 5].rstrip('_')}_{_hash(name) % 0x10000:04x}"
    return name


def _hash(*parts: object) -> int:
    return crc32(repr(parts).encode())
