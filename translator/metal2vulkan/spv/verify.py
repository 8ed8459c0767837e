"""Checks the rules of the SPIR-V tree, which stand at the top of `metal2vulkan.spv`."""

from __future__ import annotations

from collections.abc import Iterator

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.spirv.names import Decoration, Op
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import (
    BOOL,
    HANDLE_TYPES,
    WRITES,
    Break,
    Everyone,
    Get,
    If,
    Loop,
    Node,
    Set,
    Statement,
    Var,
    is_declaration,
)
from metal2vulkan.spv.printer import TreePrinter
from metal2vulkan.spv.typing_rules import is_well_typed


def verify_body(module: ModuleTree) -> list[str]:
    """A message for each rule that the structured body breaks."""
    checker = _BodyChecker(module)
    checker.visit(module.body)
    if not checker.faults:
        return []
    printer = TreePrinter(module)
    printer.body()  # The values get the numbers that they have in a listing.
    return [_message(fault, statement, printer) for fault, statement in checker.faults]


def _message(fault: str, statement: Statement, printer: TreePrinter) -> str:
    origin = printer.module.origins.get(statement) if isinstance(statement, Node) else None
    return f"{fault}: {printer.statement(statement)}" + (f"; from AIR: {origin}" if origin else "")


class _BodyChecker:
    """Walks the statements in order, and tracks what a thread may have computed on its way."""

    def __init__(self, module: ModuleTree) -> None:
        self.module = module
        self.faults: list[tuple[str, Statement]] = []
        self.placed: set[Node] = set()
        self.defined: dict[Node | Var, None] = {}
        """The results and variables that some path to this point has given a value, in order."""
        self.at_breaks: list[dict[Node | Var, None]] = []
        """For each loop around this point: what is defined only on paths that have left it."""

    def visit(self, body: list[Statement]) -> bool:
        """Checks `body`, and says whether control can reach its end."""
        for statement in body:
            if isinstance(statement, Node):
                self._node(statement)
            elif isinstance(statement, Set):
                self._use(statement.value, statement)
                if statement.value.type is not statement.var.type:
                    self.faults.append(("wrong types", statement))
                self.defined[statement.var] = None
            elif isinstance(statement, Break):
                if not self.at_breaks:
                    self.faults.append(("a break stands outside every loop", statement))
                return False
            elif isinstance(statement, Loop):
                self.at_breaks.append({})
                self.visit(statement.body)
                self.defined |= self.at_breaks.pop()
            elif isinstance(statement, Everyone):
                if not self.module.has_everyone:
                    self.faults.append(("the module does not say that it has one", statement))
                self.defined[statement.active] = None
                self.visit(statement.body)
            elif not self._if(statement):
                return False
        return True

    def _node(self, node: Node) -> None:
        if node in self.placed:
            self.faults.append(("a node stands in two places", node))
        if isinstance(node, Get) and node.var not in self.defined:
            self.faults.append(("no path sets the variable before it is read", node))
        for arg in node.args:
            if isinstance(arg, Node):
                self._use(arg, node)
        if not is_well_typed(node):
            self.faults.append(("wrong types", node))
        if node.op in WRITES and self._is_read_only(node.args[0]):
            self.faults.append(("a write to a NonWritable variable", node))
        self.placed.add(node)
        self.defined[node] = None

    def _is_read_only(self, pointer: Node | int) -> bool:
        while isinstance(pointer, Node) and pointer.op == Op.AccessChain:
            pointer = pointer.args[0]
        decorations = self.module.decorations.get(pointer, ()) if isinstance(pointer, Node) else ()
        return (Decoration.NonWritable,) in decorations

    def _use(self, operand: Node, user: Statement) -> None:
        if operand not in self.defined and not is_declaration(operand):
            self.faults.append(("no path computes an operand before it is used", user))

    def _if(self, statement: If) -> bool:
        """Checks each arm without what the other defines. Says whether either reaches the end."""
        self._use(statement.condition, statement)
        if statement.condition.type is not BOOL:
            self.faults.append(("wrong types", statement))
        after: dict[Node | Var, None] = {}
        reaches_end = False
        for arm in (statement.then, statement.otherwise):
            known = len(self.defined)
            falls_through = self.visit(arm)
            reaches_end |= falls_through
            added = after if falls_through or not self.at_breaks else self.at_breaks[-1]
            while len(self.defined) > known:
                added[self.defined.popitem()[0]] = None
        self.defined |= after
        return reaches_end


def verify_graph(module: ModuleTree, graph: FlowGraph) -> list[str]:
    """A message for each rule that the graph's blocks or live nodes break."""
    if broken := [f"block {block.index}: {fault}" for fault, block in _edge_faults(graph)]:
        return broken
    faults = list(_node_faults(graph))
    if not faults:
        return []
    printer = TreePrinter(module)
    printer.graph(graph)
    return [_message(fault, node, printer) for fault, node in faults]


def _edge_faults(graph: FlowGraph) -> Iterator[tuple[str, BasicBlock]]:
    sources: dict[BasicBlock, list[BasicBlock]] = {block: [] for block in graph.blocks}
    known = {*graph.blocks, None}
    for block in graph.blocks:
        if not known.issuperset((*block.targets, block.merge, block.latch)):
            yield "it names a block that is not in the function", block
            return
        for target in block.targets:
            sources[target].append(block)
        if len(set(block.targets)) != 2 if block.branch else len(block.targets) > 1:
            yield "its branch does not fit its targets", block
    joins = {join for block in graph.blocks for join in (block.merge, block.latch)}
    for block in graph.blocks:
        if len(sources[block]) > 1 and block not in joins and not block.latch:
            yield "paths join in it, and it is no merge block, loop header or latch", block
        if sorted(block.predecessors, key=id) != sorted(sources[block], key=id):
            yield "its predecessors are not the blocks that branch to it", block
        for phi in block.phis:
            if len(phi.args) != len(block.predecessors):
                yield "a phi does not have one value for each predecessor", block


def _node_faults(graph: FlowGraph) -> Iterator[tuple[str, Node]]:
    """Dominance is worked out afresh, since the blocks' own ranges are what is being checked."""
    numbers = {block: n for n, block in enumerate(graph.blocks)}
    dominance = Dominance([[numbers[target] for target in block.targets] for block in numbers])
    # A place is a block's number and a position in it.
    places: dict[Node, tuple[int, int]] = {}
    for block, number in numbers.items():
        for position, node in enumerate([*block.phis, *block.nodes, *filter(None, [block.branch])]):
            if node in places:
                yield "a node stands in two places", node
            if node.live:
                places[node] = number, position
    for node, (use, used_at) in places.items():
        if not is_well_typed(node):
            yield "wrong types", node
        is_phi = node.op == Op.Phi
        if is_phi and node.type.op in HANDLE_TYPES:
            yield "a phi of a pointer, an image or a sampler", node
        for n, arg in enumerate(node.args):
            if isinstance(arg, int):
                continue
            if arg not in places:
                if not is_declaration(arg):
                    yield f"operand {n} is no live node of the function", node
                continue
            home, defined_at = places[arg]
            if is_phi:
                in_scope = dominance.dominates(home, numbers[graph.blocks[use].predecessors[n]])
            else:
                in_scope = defined_at < used_at if home == use else dominance.dominates(home, use)
            if not in_scope:
                yield f"the definition of operand {n} does not dominate its use", node
