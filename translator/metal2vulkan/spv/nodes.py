"""SPIR-V instructions as objects, and the structured statements that hold them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Final, TypeAlias, final

from metal2vulkan.spirv.names import Op, StorageClass

if TYPE_CHECKING:
    from metal2vulkan.spv.graph import BasicBlock
    from metal2vulkan.target import Target


class Node:
    """One instruction. An int among `args` is a literal word."""

    __slots__ = ("args", "block", "live", "op", "type")

    def __init__(self, op: int, type: Ty, args: list[Node | int], live: bool = False) -> None:
        self.op = op
        self.type = type
        self.args = args
        self.live = live
        """In the structured form: whether it has an effect. In the graph: whether it has one, or
        something live uses it."""
        self.block: BasicBlock | None = None
        """Its place in the graph. It stays None for a type, a constant or a variable."""


def operands_of(node: Node) -> list[Node]:
    """Its arguments, without the literal words."""
    return [arg for arg in node.args if isinstance(arg, Node)]


Words: TypeAlias = list[Node | int]
"""Words of a module before ids are numbered: a node stands for its id."""

Number: TypeAlias = int | float
"""The value of a constant. `float` alone would allow an int to be converted, as mypyc does, and
that loses the low bits of a 64-bit integer."""


@final
class Ty(Node):
    """A SPIR-V type. Scalars and vectors are shared by all modules; `is` compares them."""

    __slots__ = ("bits", "is_float", "lanes", "scalar", "size")

    def __init__(self, op: int, args: list[Node | int], bits: int = 0) -> None:
        super().__init__(op, self, args)
        self.bits = bits
        """Of one lane. A bool has 1."""
        self.size = bits // 8
        """Bytes of all lanes."""
        self.lanes = 1
        self.scalar = self
        self.is_float = op == Op.TypeFloat

    def like(self, scalar: Ty) -> Ty:
        """As many lanes as this type has, of `scalar`."""
        return vec(scalar, self.lanes)


def is_unshared(pointer_type: Ty) -> bool:
    """Whether it points into memory that is one thread's own."""
    return pointer_type.args[0] in (StorageClass.Function, StorageClass.Private)


@cache
def vec(scalar: Ty, lanes: int) -> Ty:
    """The vector type of so many lanes. One lane gives the scalar itself."""
    if lanes == 1:
        return scalar
    result = Ty(Op.TypeVector, [scalar, lanes], scalar.bits)
    result.size = scalar.size * lanes
    result.lanes = lanes
    result.scalar = scalar
    result.is_float = scalar.is_float
    return result


NOTHING: Final = Ty(Op.TypeVoid, [])
"""The type of an instruction that has no result."""
BOOL: Final = Ty(Op.TypeBool, [], 1)
U8: Final = Ty(Op.TypeInt, [8, 0], 8)
U16: Final = Ty(Op.TypeInt, [16, 0], 16)
U32: Final = Ty(Op.TypeInt, [32, 0], 32)
U64: Final = Ty(Op.TypeInt, [64, 0], 64)
S32: Final = Ty(Op.TypeInt, [32, 1], 32)
"""For images and stage interfaces only. Elsewhere the operation says whether there is a sign."""
F16: Final = Ty(Op.TypeFloat, [16], 16)
F32: Final = Ty(Op.TypeFloat, [32], 32)
F64: Final = Ty(Op.TypeFloat, [64], 64)
UINT: Final = {8: U8, 16: U16, 32: U32, 64: U64}
_TYPE_FEATURES: Final = {
    U8: "shaderInt8",
    U16: "shaderInt16",
    U64: "shaderInt64",
    F16: "shaderFloat16",
}


def lacking_types(target: Target) -> list[Ty]:
    """The scalars that the device does not have, and that `legalize.types` replaces."""
    return [ty for ty, feature in _TYPE_FEATURES.items() if not target.has(feature)]


@final
class Constant(Node):
    """A scalar constant, or a vector with that scalar in every lane."""

    __slots__ = ("bits",)

    def __init__(self, op: int, type: Ty, args: list[Node | int], bits: int) -> None:
        super().__init__(op, type, args)
        self.bits = bits


@final
class Var:
    """A mutable value, which `legalize.ssa` turns into phis. To carry a value from one trip of a
    loop to the next, it must also be set before the loop."""

    __slots__ = ("type",)

    def __init__(self, type: Ty) -> None:
        self.type = type


GET: Final = -1
"""The opcode of a `Get`."""
ABSENT: Final = -2
"""The opcode of an element of a simdgroup matrix that no lane holds. Code may carry one along, but
a module in which one matters is refused."""

HANDLE_TYPES: Final = (Op.TypePointer, Op.TypeImage, Op.TypeSampler, Op.TypeSampledImage)
"""The opcodes of the types that no phi may have."""
WRITES: Final = (Op.Store, *range(Op.AtomicStore, Op.AtomicXor + 1))
"""The opcodes that write through a pointer. The range is every atomic instruction but the load."""

_DECLARATIONS: Final = frozenset(
    (
        *(Op.Constant, Op.ConstantTrue, Op.ConstantFalse, Op.ConstantComposite, Op.ConstantNull),
        *(Op.SpecConstant, Op.SpecConstantTrue, Op.SpecConstantFalse, Op.SpecConstantComposite),
        *(Op.SpecConstantOp, Op.Variable, Op.ExtInstImport, ABSENT),
    )
)


def is_declaration(node: Node) -> bool:
    """Whether the operand `node` stands in no body, and so can be used anywhere."""
    return node.op in _DECLARATIONS


@final
class Get(Node):
    """What `var` holds at this point."""

    __slots__ = ("source", "var")

    def __init__(self, var: Var) -> None:
        super().__init__(GET, var.type, [])
        self.var = var
        self.source: Node | None = None
        """In the graph: the value of an earlier `Set` in the same block, if there is one."""


@final
class Set:
    __slots__ = ("value", "var")

    def __init__(self, var: Var, value: Node) -> None:
        self.var = var
        self.value = value


@final
class If:
    __slots__ = ("condition", "otherwise", "then")

    def __init__(self, condition: Node, then: list[Statement], otherwise: list[Statement]) -> None:
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


@final
class Loop:
    """Repeats until a `Break`."""

    __slots__ = ("body", "control", "keeps_values")

    def __init__(self, body: list[Statement], control: int = 0, keeps_values: bool = False) -> None:
        self.body = body
        self.control = control
        """SPIR-V's loop control."""
        self.keeps_values = keeps_values
        """Whether a thread may sit out further trips after its last one. What it computed on that
        trip must then still be there after the loop."""


@final
class Break:
    """Leaves the innermost loop."""


@final
class Everyone:
    """Statements that each thread of the threadgroup runs, even one whose control flow does not
    lead here. `active` says whether it does. No result of theirs is used outside.
    `legalize.predicate` removes these."""

    __slots__ = ("active", "body", "is_barrier")

    def __init__(self, active: Var, body: list[Statement], is_barrier: bool) -> None:
        self.active = active
        self.body = body
        self.is_barrier = is_barrier
        """Whether it is a threadgroup barrier of the shader, and not one that stands in for a
        simdgroup's."""


Statement: TypeAlias = Node | Set | If | Loop | Break | Everyone
