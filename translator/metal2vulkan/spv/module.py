"""A module: its function's body, and what it declares outside the function."""

from __future__ import annotations

import struct
from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple, TypeAlias

from metal2vulkan.spirv.names import Decoration, ExecutionModel, Op, StorageClass
from metal2vulkan.spv.nodes import BOOL, NOTHING, U32, Constant, Node, Statement, Ty, Var, Words

Decorations: TypeAlias = tuple[tuple[int, ...], ...]
"""Each is a decoration and its literals."""

THREADGROUP_ALIGNMENT: Final = 16
"""A driver may pad each threadgroup variable to this."""

_FLOAT_FORMATS: Final = {16: "<e", 32: "<f", 64: "<d"}


def float_bits(value: float, width: int) -> int:
    return int.from_bytes(struct.pack(_FLOAT_FORMATS[width], value), "little")


def float_value(bits: int, width: int) -> float:
    value: float = struct.unpack(_FLOAT_FORMATS[width], bits.to_bytes(width // 8, "little"))[0]
    return value


def _literal(ty: Ty, bits: int) -> Words:
    return [bits & 0xFFFFFFFF, bits >> 32] if ty.bits == 64 else [bits]


class Surplus(NamedTuple):
    """The invocations that fill a workgroup up to whole subgroups. They are no threads of Metal's,
    and the function's statements stand under `If(is_thread)`."""

    is_thread: Node
    """It holds in at least one invocation."""
    is_absent: Node
    """A specialization constant: whether every invocation is a thread."""


class ModuleTree:
    """The module being built. Declaring costs nothing: only what the function uses is written."""

    def __init__(self) -> None:
        self.body: list[Statement] = []
        self.has_everyone = False
        """Whether an `Everyone` stands in the body."""
        self.has_many_barriers = False
        """Whether simdgroups are emulated. A loop that holds barriers must then not be unrolled."""
        self.workgroup_size: Node | None = None
        """Of a kernel: the constant that is its `WorkgroupSize`."""
        self.surplus: Surplus | None = None
        self.thread_index: Node | None = None
        """Of a kernel on subgroups: `[[thread_index_in_threadgroup]]`."""
        self.quad_lane: Node | None = None
        """Of a fragment function: `[[thread_index_in_quadgroup]]`."""
        self.model: int = ExecutionModel.GLCompute
        self.modes: list[Words] = []
        """Each is an execution mode and its operands."""
        self.glsl = Node(Op.ExtInstImport, NOTHING, [])
        self.kept: list[Node] = []
        """Declarations that are written even when nothing uses them."""
        self.uniform: set[Node] = set()
        """The variables and device addresses whose memory is the same for every thread of a
        threadgroup, and never changes."""
        self.only_stored: set[Ty] = set()
        """Narrow integers that are only loaded, converted and stored, and so need no more than
        their storage feature."""
        self.names: dict[Node, str] = {}
        self.phi_variables: dict[Node, Var] = {}
        """The `Var` that each phi was made for."""
        self.replacements: list[Mapping[Node, Sequence[Node]]] = []
        """For each pass that replaced a type, the parts that hold each old value."""
        self.notes: list[str] = []
        """Each is written as an `OpModuleProcessed`."""
        self.decorations: dict[Node, Decorations] = {}
        self.member_decorations: dict[Node, Decorations] = {}
        """Each is a member's index, a decoration and its literals."""
        self.needs: list[tuple[int | str, Node | None]] = []
        """What `require` was called with."""
        self.need_origins: dict[int, str] = {}
        """By position in `needs`: the argument that has it or, when traced, the instruction."""
        self.threadgroup_bytes: dict[Node, int] = {}
        """The part of each threadgroup variable's size that the host cannot change."""
        self.buffer_reach: dict[Node, tuple[int, int]] = {}
        """For each view of a buffer, its Metal index and how many bytes the view reaches."""
        self.origins: dict[Node, str] = {}
        """When traced: the instruction of the IR that each node comes from."""
        self.specializations: dict[int, Node] = {}
        self.float_controls = False
        """Whether signed zeros, infinities and NaN must be preserved."""
        self._constants: dict[tuple[Ty, int], Constant] = {}
        self._interned: dict[tuple[object, ...], Node] = {}
        self._types: dict[tuple[object, ...], Ty] = {}
        self._builtins: dict[tuple[int, int], Node] = {}
        self.signature = self.type(Op.TypeFunction, NOTHING)
        """The type of the module's one function."""

    def require(self, need: int | str, node: Node | None = None) -> None:
        """Asks for a capability, or for a Vulkan feature by name; with `node`, only if that is
        written. Capabilities of scalar types and of opcodes follow by themselves."""
        self.needs.append((need, node))

    def attribute_needs(self, start: int, origin: str) -> None:
        """Takes `origin` as the cause of the needs from position `start` on that have none."""
        for position in range(start, len(self.needs)):
            self.need_origins.setdefault(position, origin)

    def decorate(self, node: Node, *decoration: int) -> None:
        self.decorations[node] = (*self.decorations.get(node, ()), decoration)

    def type(
        self, op: int, *args: Node | int, decorations: Decorations = (), members: Decorations = ()
    ) -> Ty:
        """A type that is no scalar or vector."""
        key = (op, args, decorations, members)
        ty = self._types.get(key)
        if ty is None:
            ty = self._types[key] = Ty(op, list(args))
            if decorations:
                self.decorations[ty] = decorations
            if members:
                self.member_decorations[ty] = members
        return ty

    def pointer(self, storage: int, pointee: Ty) -> Ty:
        return self.type(Op.TypePointer, storage, pointee)

    def array(self, element: Ty, length: int | Node) -> Ty:
        count = self.constant(U32, length) if isinstance(length, int) else length
        return self.type(Op.TypeArray, element, count)

    def constant(self, ty: Ty, bits: int) -> Constant:
        """`bits`, cut to the width, in every lane."""
        found = self._constants.get((ty, bits))
        if found is None:
            cut = bits & ((1 << ty.bits) - 1)
            if cut != bits:
                found = self.constant(ty, cut)
            elif ty.lanes > 1:
                lanes: Words = [self.constant(ty.scalar, bits)] * ty.lanes
                found = Constant(Op.ConstantComposite, ty, lanes, bits)
            elif ty is BOOL:
                found = Constant(Op.ConstantTrue if bits else Op.ConstantFalse, ty, [], bits)
            else:
                found = Constant(Op.Constant, ty, _literal(ty, bits), bits)
            self._constants[ty, bits] = found
        return found

    def zero(self, ty: Ty) -> Node:
        return self.constant(ty, 0) if ty.bits else self.declare(Op.ConstantNull, ty)

    def composite(self, ty: Ty, members: Sequence[Node]) -> Node:
        """A constant vector or array."""
        first = members[0]
        if ty.bits and isinstance(first, Constant) and all(m is first for m in members):
            return self.constant(ty, first.bits)
        return self.declare(Op.ConstantComposite, ty, *members)

    def declare(self, op: int, ty: Ty, *args: Node | int) -> Node:
        """Any other constant, such as an `OpSpecConstantOp`."""
        key = (op, ty, args)
        if key not in self._interned:
            self._interned[key] = Node(op, ty, list(args))
        return self._interned[key]

    def specialization(self, spec_id: int, ty: Ty, default: int) -> Node:
        if spec_id not in self.specializations:
            if ty is BOOL:
                node = Node(Op.SpecConstantTrue if default else Op.SpecConstantFalse, ty, [])
            else:
                node = Node(Op.SpecConstant, ty, _literal(ty, default))
            self.decorate(node, Decoration.SpecId, spec_id)
            self.specializations[spec_id] = node
        return self.specializations[spec_id]

    def variable(self, storage: int, content: Ty, initializer: Node | None = None) -> Node:
        args: Words = [storage] if initializer is None else [storage, initializer]
        return Node(Op.Variable, self.pointer(storage, content), args)

    def bind(self, variable: Node, descriptor_set: int, binding: int) -> None:
        self.decorate(variable, Decoration.DescriptorSet, descriptor_set)
        self.decorate(variable, Decoration.Binding, binding)

    def buffer(self, storage: int, array: Ty, descriptor_set: int, binding: int) -> Node:
        """A bound variable that holds a struct that holds `array`."""
        # A struct of its own: NVIDIA's driver lets NonWritable spread to all variables of one type.
        block = Ty(Op.TypeStruct, [array])
        self.decorate(block, Decoration.Block)
        self.member_decorations[block] = ((0, Decoration.Offset, 0),)
        variable = self.variable(storage, block)
        self.bind(variable, descriptor_set, binding)
        return variable

    def builtin(self, builtin: int, content: Ty, storage: int = StorageClass.Input) -> Node:
        """The one variable of a built-in."""
        variable = self._builtins.get((builtin, storage))
        if variable is None:
            variable = self._builtins[builtin, storage] = self.variable(storage, content)
            self.decorate(variable, Decoration.BuiltIn, builtin)
            flat = self.model == ExecutionModel.Fragment and storage == StorageClass.Input
            if flat and content.scalar.op == Op.TypeInt:
                self.decorate(variable, Decoration.Flat)
        return variable
