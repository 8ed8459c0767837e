"""Writes a module as canonical bytes: ids count up in the order in which they first appear."""

from __future__ import annotations

import struct
from typing import Final

from metal2vulkan.contract import ENTRY_POINT
from metal2vulkan.legalize.declarations import Declared
from metal2vulkan.legalize.requirements import Requirements
from metal2vulkan.spirv.binary import MAGIC
from metal2vulkan.spirv.names import AddressingModel, Capability, MemoryModel, Op, StorageClass
from metal2vulkan.spv.graph import FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import NOTHING, Node, Ty, Words

_STAGE_INTERFACE: Final = (StorageClass.Input, StorageClass.Output)


def write_words(
    module: ModuleTree, graph: FlowGraph, declared: Declared, requirements: Requirements
) -> Words:
    """All of the module but its header, in the order of SPIR-V's sections."""
    main = Node(Op.Function, NOTHING, [])
    variables = [node for node in declared if node.op == Op.Variable]
    local = dict.fromkeys(node for node in variables if node.args[0] == StorageClass.Function)
    words: Words = []
    _put_requirements(words, module, requirements)
    interface = [variable for variable in variables if variable not in local]
    if requirements.spirv_version < (1, 4):
        interface = [variable for variable in interface if variable.args[0] in _STAGE_INTERFACE]
    put(words, Op.EntryPoint, module.model, main, *string_words(ENTRY_POINT), *interface)
    for operands in module.modes:
        put(words, Op.ExecutionMode, main, *operands)
    _put_annotations(words, module, declared)
    for node in declared:
        if type(node) is Ty:
            put(words, node.op, node, *node.args)
        elif node not in local:
            put(words, node.op, node.type, node, *node.args)
    put(words, Op.Function, NOTHING, main, 0, module.signature)
    put(words, Op.Label, graph.blocks[0])
    for node in local:
        put(words, node.op, node.type, node, *node.args)
    _put_code(words, graph)
    put(words, Op.FunctionEnd)
    return words


def to_bytes(words: Words, version: tuple[int, int] = (1, 6), first: Words | None = None) -> bytes:
    """Numbers the ids, and packs the words behind a header of this SPIR-V version.

    Ids keep the numbers that they have in `first`, the same module before names were added.
    """
    numbers = dict.fromkeys(first + words if first else words, 0)
    bound = 1
    for word in numbers:
        if isinstance(word, int):
            numbers[word] = word
        else:
            numbers[word] = bound
            bound += 1
    header = (MAGIC, version[0] << 16 | version[1] << 8, 0, bound, 0)
    return struct.pack(f"<{len(words) + 5}I", *header, *map(numbers.__getitem__, words))


def put(words: Words, op: int, *operands: Node | int) -> None:
    words += ((len(operands) + 1) << 16 | op, *operands)


def string_words(text: str) -> tuple[int, ...]:
    data = text.encode()
    data += bytes(4 - len(data) % 4)
    return struct.unpack(f"<{len(data) // 4}I", data)


def _put_requirements(words: Words, module: ModuleTree, requirements: Requirements) -> None:
    for capability in requirements.capabilities:
        put(words, Op.Capability, capability)
    for extension in requirements.spirv_extensions:
        put(words, Op.Extension, *string_words(extension))
    if requirements.uses_glsl:
        put(words, Op.ExtInstImport, module.glsl, *string_words("GLSL.std.450"))
    physical = Capability.PhysicalStorageBufferAddresses in requirements.capabilities
    addressing = AddressingModel.PhysicalStorageBuffer64 if physical else AddressingModel.Logical
    put(words, Op.MemoryModel, addressing, MemoryModel.GLSL450)


def _put_annotations(words: Words, module: ModuleTree, declared: Declared) -> None:
    """The notes, and the names and the decorations of whatever is written."""
    for node, text in module.names.items():
        if node in declared:
            put(words, Op.Name, node, *string_words(text))
    for text in module.notes:
        put(words, Op.ModuleProcessed, *string_words(text))
    for op, table in (
        (Op.Decorate, module.decorations),
        (Op.MemberDecorate, module.member_decorations),
    ):
        for node, decorations in table.items():
            if node in declared or (node.live and node.block):
                for decoration in decorations:
                    put(words, op, node, *decoration)


def _put_code(words: Words, graph: FlowGraph) -> None:
    """The blocks, without the first one's label. The common instructions avoid a call of `put`."""
    for block in graph.blocks:
        if block.index:
            words += (2 << 16 | Op.Label, block)
        for phi in block.phis:
            words += ((2 * len(phi.args) + 3) << 16 | Op.Phi, phi.type, phi)
            for pair in zip(phi.args, block.predecessors, strict=True):
                words += pair
        for node in block.nodes:
            args = node.args
            if node.type is NOTHING:
                words.append((len(args) + 1) << 16 | node.op)
            else:
                words += ((len(args) + 3) << 16 | node.op, node.type, node)
            words += args
        if block.merge and block.latch:
            put(words, Op.LoopMerge, block.merge, block.latch, block.control)
        elif block.merge:
            put(words, Op.SelectionMerge, block.merge, 0)
        if block.branch:
            put(words, Op.BranchConditional, *block.branch.args, *block.targets)
        elif block.targets:
            words += (2 << 16 | Op.Branch, block.targets[0])
        elif not block.kills:
            put(words, Op.Return if block is graph.exit else Op.Unreachable)
