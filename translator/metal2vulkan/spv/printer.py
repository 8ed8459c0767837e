"""The SPIR-V tree as text, for people, in either of its forms."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from metal2vulkan.spirv import names, opname
from metal2vulkan.spirv.names import Decoration, Op
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree, float_value
from metal2vulkan.spv.nodes import (
    ABSENT,
    BOOL,
    NOTHING,
    Constant,
    Everyone,
    Get,
    If,
    Loop,
    Node,
    Set,
    Statement,
    Ty,
    Var,
    is_declaration,
)


@cache
def _words(enumeration: type) -> dict[int, str]:
    """The name of each number in one of the classes of `spirv.names`."""
    return {n: name for name, n in reversed([*vars(enumeration).items()]) if isinstance(n, int)}


def _operation(opcode: int) -> str:
    return opname(opcode).removeprefix("Op")


class TreePrinter:
    """Numbers results (`%1`), mutable values (`v1`) and declarations (`@1`) as it meets them."""

    def __init__(self, module: ModuleTree) -> None:
        self.module = module
        self._results: dict[Node, str] = {}
        self._variables: dict[Var, str] = {}
        self._declarations: dict[Node, str] = {}
        self._declaration_lines: list[str] = []

    def body(self) -> str:
        """The structured form."""
        return self._listing(list(self._statements(self.module.body, "")))

    def graph(self, graph: FlowGraph) -> str:
        return self._listing([line for block in graph.blocks for line in self._block(block, graph)])

    def statement(self, statement: Statement) -> str:
        """One line: of a compound statement, only its head."""
        if isinstance(statement, Node):
            return self._instruction(statement)
        if isinstance(statement, Set):
            return f"{self._variable(statement.var)} := {self._operand(statement.value)}"
        if isinstance(statement, If):
            return f"if {self._operand(statement.condition)}:"
        if isinstance(statement, Loop):
            hints = [_words(names.LoopControl)[statement.control]] if statement.control else []
            return " ".join(["loop", *hints, *["keeping values"] * statement.keeps_values]) + ":"
        if isinstance(statement, Everyone):
            return f"everyone (active in {self._variable(statement.active)}):"
        return "break"

    def _listing(self, lines: list[str]) -> str:
        return "".join(f"{line}\n" for line in (*self._declaration_lines, *lines))

    def _statements(self, body: list[Statement], indent: str) -> Iterator[str]:
        origin = None
        for statement in body:
            line = indent + self.statement(statement)
            if isinstance(statement, Node) and self.module.origins.get(statement, origin) != origin:
                origin = self.module.origins[statement]
                line = f"{line:60} ; {origin}"
            yield line
            if isinstance(statement, If):
                yield from self._statements(statement.then, indent + "  ")
                if statement.otherwise:
                    yield f"{indent}else:"
                    yield from self._statements(statement.otherwise, indent + "  ")
            elif isinstance(statement, Loop | Everyone):
                yield from self._statements(statement.body, indent + "  ")

    def _block(self, block: BasicBlock, graph: FlowGraph) -> Iterator[str]:
        roles = (("merge", block.merge), ("latch", block.latch))
        header = ", ".join(f"{role} b{other.index}" for role, other in roles if other)
        yield f"b{block.index}:" + (f" ({header})" if header else "")
        for node in block.phis + block.nodes:
            yield f"  {self._instruction(node)}" + ("" if node.live else "  ; dead")
        targets = ", ".join(f"b{target.index}" for target in block.targets)
        if block.branch:
            yield f"  branch {self._operand(block.branch.args[0])} -> {targets}"
        elif targets:
            yield f"  branch -> {targets}"
        elif not block.kills:
            yield "  return" if block is graph.exit else "  unreachable"

    def _instruction(self, node: Node) -> str:
        if node.type is NOTHING:
            return self._right_side(node)
        name, text = self._name_of(node), self._right_side(node)
        return f"{name}: {self._type(node.type)} = {text}{self._decorations(node)}"

    def _right_side(self, node: Node) -> str:
        if isinstance(node, Get):
            return self._variable(node.var)
        operation, args = _operation(node.op), node.args
        if node.op == Op.ExtInst and isinstance(args[1], int):
            operation, args = f"Glsl.{_words(names.Glsl)[args[1]]}", args[2:]
        elif node.op == Op.SpecConstantOp and args and isinstance(args[0], int):
            operation, args = f"{operation} {_operation(args[0])}", args[1:]
        elif node.op == Op.Variable:
            args = args[1:]  # Its type shows the storage class.
        operands = [self._operand(arg) for arg in args]
        if node.op == Op.Phi and node.block:
            sources = (block.index for block in node.block.predecessors)
            operands = list(map("[{}, b{}]".format, operands, sources))
        return f"{operation} {', '.join(operands)}".rstrip()

    def _decorations(self, node: Node) -> str:
        text = ""
        for decoration, *literals in self.module.decorations.get(node, ()):
            if decoration == Decoration.BuiltIn:
                text += f" [{_words(names.BuiltIn)[literals[0]]}]"
            else:
                text += f" [{' '.join([_words(Decoration)[decoration], *map(str, literals)])}]"
        return text

    def _name_of(self, node: Node) -> str:
        table, sigil = (self._declarations, "@") if is_declaration(node) else (self._results, "%")
        return table.setdefault(node, f"{sigil}{len(table) + 1}")

    def _variable(self, var: Var) -> str:
        return self._variables.setdefault(var, f"v{len(self._variables) + 1}")

    def _operand(self, arg: Node | int) -> str:
        if isinstance(arg, int):
            return str(arg)
        if isinstance(arg, Ty):
            return self._type(arg)
        if isinstance(arg, Constant):
            ty = arg.type
            if ty.scalar is BOOL:
                return str(bool(arg.bits)).lower()
            return f"{self._type(ty)} {float_value(arg.bits, ty.bits) if ty.is_float else arg.bits}"
        if arg.op == ABSENT:
            return "absent"
        is_new = is_declaration(arg) and arg not in self._declarations
        name = self._name_of(arg)
        if is_new:
            line = self._instruction(arg)  # This lists what it refers to, first.
            self._declaration_lines.append(line)
        return name

    def _type(self, ty: Ty) -> str:
        if ty.lanes > 1:
            return f"{self._type(ty.scalar)}x{ty.lanes}"
        if ty.bits:
            letter = "f" if ty.is_float else "s" if ty.args[1:] == [1] else "u"
            return "bool" if ty is BOOL else f"{letter}{ty.bits}"
        operands = [self._operand(arg) for arg in ty.args]
        if ty.op == Op.TypePointer and isinstance(ty.args[0], int):
            operands[0] = _words(names.StorageClass)[ty.args[0]]
        return f"{_operation(ty.op).removeprefix('Type')}({', '.join(operands)})"
