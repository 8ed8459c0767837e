"""Values, blocks and functions.

The rules, which `ir.verify` checks:

- The form is SSA, with every call to a defined function inlined.
- A function lists only reachable blocks, in reverse postorder: a value comes before its uses,
  phis excepted.
- A block is its phis, its body and one terminator. A phi has one value for each predecessor.
- A constant expression is an ordinary instruction at the top of the entry block.

`Instr.op` is LLVM's opcode, and `detail` holds what is not an operand:

| op | args | detail |
|---|---|---|
| `fadd`, `fsub`, `fmul`, `fdiv`, `frem`, `fneg` | operands | its fast-math flags |
| `icmp`, `fcmp` | operands | the predicate |
| `gep` | base, indices | the constant byte offset, and the byte scale of each index |
| `load`, `store` | [value,] pointer | the alignment |
| `alloca` | | the type allocated |
| `extractvalue`, `insertvalue` | aggregate [, value] | the path of indices |
| `shufflevector` | two vectors | the mask, with -1 for poison |
| `call` | arguments | the callee's name |
| `phi` | values | their predecessors |
| `constant`, `defined` | | the index of a function constant that is not baked |
| `br` | [condition] | the name of the loop's unrolling hint, or None |
| `switch` | selector | the case values; the block's first successor is the default |
| `ret` | [value] | (`unreachable` is a `ret` with no value) |

In place of their volatile flag, `llvm.memcpy`, `memmove` and `memset` take the alignments of their
first two operands.
"""

from __future__ import annotations

from typing import Any, Final, final

from metal2vulkan.ir.types import VOID, Type

INDIRECT: Final = "air.<indirect>"
"""The callee of a call through a pointer. A function constant may yet remove the call."""


class Value:
    __slots__ = ("type",)
    type: Type


@final
class Const(Value):
    """`value` is the bits of a scalar, the members of anything else, 0 for all zeros, or None for
    undef and poison."""

    __slots__ = ("value",)

    def __init__(self, type: Type, value: int | tuple[Value, ...] | None) -> None:
        self.type = type
        self.value = value

    def member(self, index: int) -> Value:
        if isinstance(self.value, tuple):
            return self.value[index]
        return Const(self.type.member(index)[0], self.value)


@final
class Param(Value):
    __slots__ = ("index", "may_alias")

    def __init__(self, type: Type, index: int, may_alias: bool) -> None:
        self.type = type
        self.index = index
        self.may_alias = may_alias


@final
class Global(Value):
    """The address of a global variable."""

    __slots__ = ("content", "initializer", "name")

    def __init__(self, type: Type, name: str, content: Type) -> None:
        self.type = type
        self.name = name
        self.content = content
        self.initializer: Value | None = None
        """None when another module defines it."""


@final
class Instr(Value):
    __slots__ = ("args", "detail", "op")

    def __init__(self, op: str, type: Type, args: list[Value], detail: Any = None) -> None:
        self.op = op
        self.type = type
        self.args = args
        self.detail = detail


@final
class Block:
    __slots__ = ("body", "end", "phis", "successors")

    def __init__(self) -> None:
        self.phis: list[Instr] = []
        self.body: list[Instr] = []
        self.end = Instr("ret", VOID, [])
        self.successors: list[Block] = []


@final
class Function:
    def __init__(self, name: str, params: list[Param], result: Type, blocks: list[Block]) -> None:
        self.name = name
        self.params = params
        self.result = result
        self.blocks = blocks

    def dissolve(self) -> None:
        """Cuts the cycles of references, so that no value waits for the garbage collector."""
        for block in self.blocks:
            block.successors = []
            for phi in block.phis:
                phi.args, phi.detail = [], None


def reverse_postorder(entry: Block) -> list[Block]:
    """The blocks that `entry` reaches. A branch's first successor comes first."""
    order = []
    seen = {entry}
    stack = [(entry, reversed(entry.successors))]
    while stack:
        for successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, reversed(successor.successors)))
                break
        else:
            order.append(stack.pop()[0])
    order.reverse()
    return order


def bits_of(value: Value) -> int | None:
    """The bits of a scalar constant, else None."""
    return value.value if type(value) is Const and type(value.value) is int else None


def signed(bits: int, width: int) -> int:
    return bits - (bits >> (width - 1) << width)
