"""Adds `OpName` and `OpMemberName` to a written module."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final, NamedTuple

from metal2vulkan.emit.encode import put, string_words
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import Node, Words

_LONGEST: Final = 1000
"""Characters. An instruction holds less than 256 KiB, and GLSL's identifiers end at 1024."""
_BEFORE_NAMES: Final = frozenset(
    (
        *(Op.Capability, Op.Extension, Op.ExtInstImport, Op.MemoryModel),
        *(Op.EntryPoint, Op.ExecutionMode, Op.ExecutionModeId, Op.Name),
    )
)


class DebugNames(NamedTuple):
    """Names as the AIR has them: any bytes, of any length."""

    function: str
    nodes: Mapping[Node, str]
    members: Mapping[Node, tuple[str, ...]]
    """Of each struct, in order."""


def with_debug_names(words: Words, names: DebugNames) -> Words:
    """`words`, with a name for each of `names` that they define."""
    added: Words = []
    for node in dict.fromkeys(word for word in words if isinstance(word, Node)):
        if text := names.function if node.op == Op.Function else names.nodes.get(node):
            put(added, Op.Name, node, *string_words(_printable(text)))
        for index, member in enumerate(names.members.get(node, ())):
            put(added, Op.MemberName, node, index, *string_words(_printable(member)))
    at = 0
    while isinstance(head := words[at], int) and head & 0xFFFF in _BEFORE_NAMES:
        at += head >> 16
    return [*words[:at], *added, *words[at:]]


def _printable(text: str) -> str:
    """`text` with each byte of a control character or of broken UTF-8 as `\\xNN`. A zero byte would
    end the string early, and a line break could pass for code in a listing."""

    def escaped(character: str) -> str:
        return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))

    return "".join(c if c.isprintable() else escaped(c) for c in text[:_LONGEST])[:_LONGEST]
