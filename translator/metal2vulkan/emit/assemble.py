"""Writes a module as canonical bytes: ids count up in the order in which they first appear."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterable
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.contract import ENTRY_POINT
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.legalize.blocks import Layout
from metal2vulkan.legalize.empty_blocks import shorten
from metal2vulkan.legalize.features import NEEDS, OF_TYPE, Needs
from metal2vulkan.legalize.ssa import resolve
from metal2vulkan.spirv.names import (
    OP_CAPABILITY,
    AddressingModel,
    Capability,
    ExecutionMode,
    MemoryModel,
    Op,
    StorageClass,
)
from metal2vulkan.spv.module import ModuleTree, string_words
from metal2vulkan.spv.nodes import ABSENT, F16, F32, F64, NOTHING, Node, Statement, Ty

Words: TypeAlias = list[Node | int]
"""A node stands for its id."""

_MAGIC: Final = 0x07230203
_VERSION: Final = 0x00010600
_FLOAT_CONTROLS: Final = (
    (
        ExecutionMode.SignedZeroInfNanPreserve,
        Capability.SignedZeroInfNanPreserve,
        "shaderSignedZeroInfNanPreserveFloat",
    ),
    (ExecutionMode.RoundingModeRTE, Capability.RoundingModeRTE, "shaderRoundingModeRTEFloat"),
)


class Assembled(NamedTuple):
    spirv: bytes
    features: tuple[str, ...]
    extensions: tuple[str, ...]
    subgroup_operations: tuple[str, ...]
    declared: Collection[Node]
    """The types, constants and variables that were written."""
    words: Words
    """All but the header."""


def _put(words: Words, op: int, *operands: Node | int) -> None:
    words += ((len(operands) + 1) << 16 | op, *operands)


def _code(layout: Layout) -> Words:
    """The function's blocks, without the first label."""
    words: Words = []
    skipped = shorten(layout)
    for block in layout.blocks:
        if block in skipped:
            continue
        if block.index:
            words += (2 << 16 | Op.Label, block)
        for phi in block.phis.values():
            words += ((2 * len(phi.args) + 3) << 16 | Op.Phi, phi.type, phi)
            for value, source in zip(phi.args, block.predecessors, strict=True):
                words += (value, skipped.get(source, source))
        for node in block.nodes:
            if node.live:
                args = node.args
                if node.type is NOTHING:
                    words.append((len(args) + 1) << 16 | node.op)
                else:
                    words += ((len(args) + 3) << 16 | node.op, node.type, node)
                words += args
        if block.merge:
            _put(words, Op.SelectionMerge if block.branch else Op.LoopMerge, *block.merge)
        if block.branch:
            _put(words, Op.BranchConditional, *block.branch.args, *block.targets)
        elif block.targets:
            words += (2 << 16 | Op.Branch, block.targets[0])
        else:
            _put(words, Op.Return if block is layout.exit else Op.Unreachable)
    return words


class _Declarations:
    """Each after what it refers to."""

    def __init__(self) -> None:
        self.seen: dict[Node, None] = {}
        self.globals: Words = []
        self.locals: Words = []
        self.interface: list[Node] = []

    def add(self, node: Node) -> None:
        if node in self.seen or node.op == Op.ExtInstImport:
            return
        if node.op == ABSENT:
            raise UnsupportedError(
                "use of a simdgroup matrix as a vector", "a lane holds two cells"
            )
        self.seen[node] = None
        is_type = type(node) is Ty
        operands = [node, *node.args] if is_type else [node.type, node, *node.args]
        for operand in operands:
            if not isinstance(operand, int) and operand not in self.seen:
                self.add(operand)
        is_local = node.op == Op.Variable and node.args[0] == StorageClass.Function
        _put(self.locals if is_local else self.globals, node.op, *operands)
        if node.op == Op.Variable and not is_local:
            self.interface.append(node)


def assemble(
    module: ModuleTree, body: list[Statement], excluded: Collection[str] = ()
) -> Assembled:
    """A float control whose feature is among `excluded` is left to the driver."""
    layout = Layout(body)
    resolve(module, layout)
    code = _code(layout)
    used = [word for word in dict.fromkeys(code) if not isinstance(word, int)]
    main = Node(Op.Function, NOTHING, [])
    signature = module.type(Op.TypeFunction, NOTHING)
    declarations = _Declarations()
    for node in (signature, *module.kept, *used):
        if node.block is None:
            declarations.add(node)
    declared = declarations.seen

    needs = {need for need, node in module.needs if node is None or node.live or node in declared}
    needs.add(Capability.Shader)
    needs.update(capability for ty, capability in OF_TYPE.items() if ty in declared)
    opcodes = {node.op for node in used}.union(node.op for node in layout.effects)
    needs.update(OP_CAPABILITY[op] for op in opcodes if OP_CAPABILITY.get(op) in NEEDS)
    modes = list(module.modes)
    for mode, capability, feature in _FLOAT_CONTROLS:
        # Metal rounds to half to the nearest even with fast math too. Vulkan may truncate.
        always = (F16,) if mode == ExecutionMode.RoundingModeRTE else ()
        for ty in (F16, F32, F64) if module.float_controls else always:
            if ty in declared and f"{feature}{ty.bits}" not in excluded:
                modes.append([mode, ty.bits])
                needs.update((capability, f"{feature}{ty.bits}"))
    capabilities = sorted(need for need in needs if isinstance(need, int))
    rows = [NEEDS.get(capability, Needs()) for capability in capabilities]

    words: Words = []
    for capability in capabilities:
        _put(words, Op.Capability, capability)
    for extension in _distinct(row.spirv_extension for row in rows):
        _put(words, Op.Extension, *string_words(extension))
    if Op.ExtInst in opcodes:
        _put(words, Op.ExtInstImport, module.glsl, *string_words("GLSL.std.450"))
    physical = Capability.PhysicalStorageBufferAddresses in needs
    addressing = AddressingModel.PhysicalStorageBuffer64 if physical else AddressingModel.Logical
    _put(words, Op.MemoryModel, addressing, MemoryModel.GLSL450)
    name = string_words(ENTRY_POINT)
    _put(words, Op.EntryPoint, module.model, main, *name, *declarations.interface)
    for operands in modes:
        _put(words, Op.ExecutionMode, main, *operands)
    for node, text in module.names.items():
        if node in declared:
            _put(words, Op.Name, node, *string_words(text))
    for op, table in (
        (Op.Decorate, module.decorations),
        (Op.MemberDecorate, module.member_decorations),
    ):
        for node, decorations in table.items():
            if node in declared or (node.live and node.block):
                for decoration in decorations:
                    _put(words, op, node, *decoration)
    words += declarations.globals
    _put(words, Op.Function, NOTHING, main, 0, signature)
    _put(words, Op.Label, layout.blocks[0])
    words += declarations.locals
    words += code
    _put(words, Op.FunctionEnd)

    layout.dissolve()
    named = [need for need in needs if isinstance(need, str)]
    return Assembled(
        _bytes(words),
        _distinct([*named, *(row.feature for row in rows)]),
        _distinct(row.vulkan_extension for row in rows),
        _distinct(row.subgroup_operation for row in rows),
        declared,
        words,
    )


def _distinct(names: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(sorted({name for name in names if name}))


def _bytes(words: Words) -> bytes:
    numbers = dict.fromkeys(words, 0)
    bound = 1
    for word in numbers:
        if isinstance(word, int):
            numbers[word] = word
        else:
            numbers[word] = bound
            bound += 1
    header = (_MAGIC, _VERSION, 0, bound, 0)
    return struct.pack(f"<{len(words) + 5}I", *header, *map(numbers.__getitem__, words))
