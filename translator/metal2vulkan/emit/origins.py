"""Says which instruction of the IR each encoded instruction comes from."""

from __future__ import annotations

from collections.abc import Mapping

from metal2vulkan.spv.nodes import NOTHING, Node, Words


def origins_of(words: Words, texts: Mapping[Node, str]) -> tuple[str | None, ...]:
    """For each instruction in `words`, the text of its node, if that has one."""
    # An instruction with no result does not name its node, and is known by what it does.
    effects = {(node.op, *node.args): text for node, text in texts.items() if node.type is NOTHING}
    origins = []
    at = 0
    while at < len(words):
        head = words[at]
        assert isinstance(head, int)
        opcode, length = head & 0xFFFF, head >> 16
        operands = words[at + 1 : at + length]
        result = operands[1] if len(operands) > 1 else None
        if isinstance(result, Node) and result.op == opcode:
            origins.append(texts.get(result))
        else:
            origins.append(effects.get((opcode, *operands)))
        at += length
    return tuple(origins)
