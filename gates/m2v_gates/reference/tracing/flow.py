"""A module's instructions as a graph of data flow and control dependence.

Calls are followed without context: a parameter uses the arguments of every call of its function.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from m2v_gates.reference.air import PrintedModule
from m2v_gates.reference.convergence import reverse_postorder
from m2v_gates.reference.instrument.instructions import CALLEE
from m2v_gates.reference.syntax import NAME, closing, split, take_type
from m2v_gates.reference.tracing.layouts import MemoryLayouts

PARAMETER: Final = "parameter"
"""The opcode of the node that stands for a function's parameter."""

_LOCAL: Final = re.compile(f"%{NAME}")
_LABEL: Final = re.compile(f"label %({NAME})")
_INCOMING: Final = re.compile(rf", %({NAME}) \]")
_FLAGS: Final = re.compile(r"(?:(?:volatile|inbounds|nuw|nusw|nsw|exact|samesign) )*")
_CONSTANT_POINTER: Final = re.compile(r"(?:getelementptr|inttoptr|bitcast|addrspacecast) .*")
_HINTS: Final = ("llvm.lifetime", "llvm.invariant", "air.is_function_constant_defined")
"""Intrinsics that take a pointer and touch no memory."""
_TENSOR_CALL: Final = re.compile(r"__tensorops_impl_|air\.\w+_tensor\b")
_TENSOR_QUERY: Final = re.compile("_elements?(?:_pointer)?$|_data_size$")
_TENSOR_OPERAND: Final = "[96 x i8]"
"""Covers a view, a descriptor or an array of indices."""
_BITS_OF: Final = {"float": "i32", "half": "i16", "bfloat": "i16"}
_EXIT: Final = ""


@dataclass(eq=False)
class FlowBlock:
    number: int
    nodes: list[FlowNode] = field(default_factory=list)
    successors: list[FlowBlock] = field(default_factory=list)
    guards: list[FlowNode] = field(default_factory=list)
    """The branches that decide whether it runs, and in an entry block the calls of its function."""


@dataclass(eq=False)
class FlowNode:
    """An instruction or a parameter."""

    block: FlowBlock
    opcode: str
    operands: list[str]
    """The text of each, and for a call that of each argument."""
    line: str = ""
    callee: str = ""
    uses: list[FlowNode] = field(default_factory=list)
    """The nodes that its value comes from. Of a store, those that the stored value comes from."""
    address: list[FlowNode] = field(default_factory=list)
    """Of an access, the nodes that say where it goes."""
    choosers: list[FlowNode] = field(default_factory=list)
    """Of a phi, the branches that choose among its values."""
    accesses: list[FlowAccess] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class FlowAccess:
    """One pointer through which a node loads or stores."""

    node: FlowNode
    pointer: str
    """With its type."""
    loads: bool
    stores: bool
    type: str = ""
    """Of the value. Empty for an intrinsic that does not say, such as a copy."""


class DependenceGraph:
    """The graph of an entry point and of all that it calls."""

    def __init__(self, module: PrintedModule, entry: str) -> None:
        self.layouts = MemoryLayouts(module)
        self.blocks: list[FlowBlock] = []
        self.by_label: dict[tuple[str, str], FlowBlock] = {}
        """By function and label."""
        self._module = module
        self._values: dict[str, dict[str, FlowNode]] = {}
        calls = {name: CALLEE.findall(function.text) for name, function in module.functions.items()}
        names = [name for name in reverse_postorder(calls, entry) if module.functions[name].blocks]
        for name in names:
            self._add_function(name)
        for (name, _), block in self.by_label.items():
            for node in block.nodes:
                self._connect(name, node)
        self.parameters = self._parameters(entry)
        """Those of the entry point."""
        shifts = (n for n in self.nodes if n.opcode in ("ashr", "lshr") and n.operands[1] == "32")
        self.packed = {node for shift in shifts for node in shift.uses}
        """The values whose upper 32 bits are taken out, which suggests two numbers in one word."""

    @property
    def nodes(self) -> Iterator[FlowNode]:
        return (node for block in self.blocks for node in block.nodes)

    def stride(self, access: FlowAccess) -> int | None:
        """The size of the elements that an access picks among with a variable index.

        None if its address has no variable part, and 1 if the size does not show.
        """
        work, seen, stride = list(access.node.address[:1]), set(), None
        while work:
            node = work.pop()
            if node in seen:
                continue
            seen.add(node)
            if node.opcode == "getelementptr":
                if size := self._indexed_size(node):
                    return size
                work += node.uses[:1]
            elif node.opcode in ("bitcast", "addrspacecast", PARAMETER):
                work += node.uses
            elif node.opcode in ("phi", "select"):
                work += node.uses
                stride = 1
        return stride

    def meant_type(self, access: FlowAccess) -> str:
        """Its type, or that of floats if it moves a float's bits as an integer.

        Compilers do so to copy a float or to mask it. The address then still counts floats.
        """
        sources = access.node.address
        while sources and sources[0].opcode == "bitcast":
            sources = sources[0].uses
        counted = sources[0].operands[0] if sources else ""
        return counted if _BITS_OF.get(counted) == access.type else access.type

    def _indexed_size(self, node: FlowNode) -> int:
        """The size that the last variable index of a `getelementptr` counts in, or 0."""
        type, size = node.operands[0], 0
        for depth, index in enumerate(node.operands[2:]):
            value = index.rpartition(" ")[2]
            if depth:
                members = self.layouts[type].members
                type = members[int(value) if len(members) > 1 else 0]
            size = self.layouts[type].size if value.startswith("%") else size
        return size

    def _parameters(self, name: str) -> list[FlowNode]:
        return [self._values[name][value] for _, value in self._module.functions[name].parameters]

    def _add_function(self, name: str) -> None:
        function = self._module.functions[name]
        blocks = {label: FlowBlock(len(self.blocks) + n) for n, label in enumerate(function.blocks)}
        first = next(iter(blocks.values()))
        values = {value: FlowNode(first, PARAMETER, [type]) for type, value in function.parameters}
        successors = {label: _LABEL.findall(lines[-1]) for label, lines in function.blocks.items()}
        for label, block in blocks.items():
            self.by_label[name, label] = block
            block.successors = [blocks[target] for target in successors[label]]
            for line in function.blocks[label]:
                result, _, text = line.partition(" = ") if line[0] == "%" else ("", "", line)
                block.nodes.append(
                    values.setdefault(result or f"{len(values)}", _node(block, text))
                )
                block.nodes[-1].line = line
        for label, guard in _control_dependences(successors):
            blocks[label].guards.append(blocks[guard].nodes[-1])
        self.blocks += blocks.values()
        self._values[name] = values

    def _connect(self, function: str, node: FlowNode) -> None:
        """Fills in what a node uses, and its accesses."""
        values = self._values[function]

        def nodes_in(*texts: str) -> list[FlowNode]:
            names = (name for text in texts for name in _LOCAL.findall(text))
            return [values[name] for name in names if name in values]

        operands = node.operands
        if node.opcode in ("load", "store"):
            is_load = node.opcode == "load"
            type = take_type(operands[0])[0]
            node.accesses = [FlowAccess(node, operands[1], is_load, not is_load, type)]
            node.uses, node.address = nodes_in(operands[0]), nodes_in(operands[1])
        elif node.callee in self._values:
            for parameter, argument in zip(self._parameters(node.callee), operands, strict=False):
                parameter.uses += nodes_in(argument)
            inside = [block for (name, _), block in self.by_label.items() if name == node.callee]
            node.uses = [block.nodes[-1] for block in inside if block.nodes[-1].opcode == "ret"]
            for block in inside:
                if all(guard.callee for guard in block.guards):
                    block.guards.append(node)
        else:
            node.uses = nodes_in(*operands)
            if _TENSOR_CALL.match(node.callee):
                node.accesses = list(_tensor_accesses(node))
                node.address = [*node.uses, node]  # What it loads says where its elements are.
            elif node.callee and not node.callee.startswith(_HINTS):
                node.accesses = list(self._intrinsic_accesses(node))
                node.address = node.uses if node.accesses else []
            if node.opcode == "phi":
                sources = [self.by_label[function, label] for label in _INCOMING.findall(node.line)]
                node.choosers = [n for block in sources for n in (block.nodes[-1], *block.guards)]

    def _intrinsic_accesses(self, node: FlowNode) -> Iterator[FlowAccess]:
        result = self._module.functions[node.callee].result
        is_copy = node.callee.startswith(("llvm.memcpy", "llvm.memmove"))
        for number, argument in enumerate(node.operands):
            if argument.startswith("ptr") and (pointer := _without_attributes(argument)):
                loads = number == 1 if is_copy else result != "void"
                stores = not loads or ("atomic" in node.callee and ".load." not in node.callee)
                element = re.sub(r"<64 x (\w+)>", r"\1", result)
                yield FlowAccess(node, pointer, loads, stores, "" if result == "void" else element)


def _tensor_accesses(node: FlowNode) -> Iterator[FlowAccess]:
    """A call on tensors is taken to load and store all that it is given in thread memory."""
    for argument in () if _TENSOR_QUERY.search(node.callee) else node.operands:
        if take_type(argument)[0] == "ptr" and (pointer := _without_attributes(argument)):
            yield FlowAccess(node, pointer, True, True, _TENSOR_OPERAND)


def _node(block: FlowBlock, text: str) -> FlowNode:
    opcode, _, rest = text.removeprefix("tail ").removeprefix("notail ").partition(" ")
    if opcode == "call" and (call := CALLEE.match(f"call {rest}")):
        start = call.end() - len("call (")
        return FlowNode(
            block, opcode, split(rest[start + 1 : closing(rest, start) - 1]), callee=call[1]
        )
    return FlowNode(block, opcode, split(_FLAGS.sub("", rest, count=1)))


def _without_attributes(argument: str) -> str | None:
    """A pointer argument as type and value. None for `null` and the like."""
    type, rest = take_type(argument)
    value = constant[0] if (constant := _CONSTANT_POINTER.search(rest)) else rest.split()[-1]
    return f"{type} {value}" if constant or value[0] in "%@" else None


def _control_dependences(successors: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Each block with each branch that decides whether it runs, from the post-dominator tree."""
    predecessors: defaultdict[str, list[str]] = defaultdict(list)
    for label, targets in successors.items():
        for target in targets or [_EXIT]:
            predecessors[target].append(label)
    order = {label: n for n, label in enumerate(reverse_postorder(predecessors, _EXIT))}
    parent = {_EXIT: _EXIT}
    changed = True
    while changed:  # The iteration of Cooper, Harvey and Kennedy.
        changed = False
        for label in list(order)[1:]:
            common, *others = (t for t in successors[label] or [_EXIT] if t in parent)
            for other in others:
                while common != other:
                    if order[common] > order[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            changed |= parent.get(label) != common
            parent[label] = common
    for label, targets in successors.items():
        for target in dict.fromkeys(targets):
            while label in parent and target in parent and target not in (parent[label], _EXIT):
                yield target, label
                target = parent[target]
