"""Turns the structured body into a graph in SSA form. SPIR-V has no mutable values, and wants each
definition to dominate its uses.

    if c: set v, a                 %r = phi (a, then), (b, else)
    else: set v, b         ->      use %r
    use (get v)

It starts from the nodes that have an effect, and marks their operands as live, and theirs in turn.
Where an operand is a `Get`, it walks back through the blocks to the `Set` that gave the value, and
adds a phi wherever paths with different values join. So only live values get phis.

A result that does not dominate its use is looked up in the same way, as a variable with one `Set`.
A phi takes zero on a path that passes no definition. By the tree's rules, no thread that comes that
way uses the value.
"""

from __future__ import annotations

from bisect import bisect_left
from operator import attrgetter
from typing import Final, TypeAlias

from metal2vulkan.legalize.blocks import Construct, Layout
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import GET, Get, Node, Var

_Subject: TypeAlias = Node | Var
"""What is being looked up: a variable, or a result that does not dominate its use."""

_WORTH_A_SEARCH: Final = 8
"""Among fewer siblings than this, walking back one at a time is as fast."""


def construct_ssa(module: ModuleTree) -> FlowGraph:
    """The module's function as a graph. Nodes that are not live are still in it, unchanged."""
    layout = Layout(module.body)
    _PhiBuilder(module, layout).run()
    return layout.graph


class _PhiBuilder:
    def __init__(self, module: ModuleTree, layout: Layout) -> None:
        self.module = module
        self.layout = layout
        self.phis: dict[tuple[BasicBlock, _Subject, int], Node] = {}
        self.unfilled: list[tuple[Node, _Subject, int]] = []
        """The phis that have no operands yet. Filling them later lets a loop's phi find itself."""

    def run(self) -> None:
        """Marks every live node, and replaces each of its operands that is not in scope."""
        work = list(self.layout.effects)
        while work or self.unfilled:
            if not work:
                work.append(self._fill(*self.unfilled.pop()))
                continue
            node = work.pop()
            block = node.block
            assert block is not None
            args = node.args
            for position, arg in enumerate(args):
                if isinstance(arg, int) or (home := arg.block) is None:
                    continue
                if node.op != Op.Phi and (
                    arg.op == GET or not home.index <= block.index <= home.last_dominated
                ):
                    arg = args[position] = self._in_scope(arg, block)
                if not arg.live and arg.block is not None:
                    arg.live = True
                    work.append(arg)

    def _in_scope(self, value: Node, block: BasicBlock) -> Node:
        """A node that holds `value`, is no `Get`, and dominates `block`."""
        while (home := value.block) is not None:
            if not home.index <= block.index <= home.last_dominated:
                found, _ = self._on_entry(value, self._search_limit(home, block), block)
                if found is not value:
                    return found
            if not isinstance(value, Get):
                break
            if value.source is not None:
                value, block = value.source, home
            elif setting := self.layout.setting_blocks.get(value.var):
                limit = self._search_limit(self.layout.blocks[setting[0]], home)
                value, block = self._on_entry(value.var, limit, home)
            else:  # Every `Set` of it stands in code that cannot be reached.
                return self.module.zero(value.type)
        return value

    def _search_limit(self, definition: BasicBlock, use: BasicBlock) -> int:
        """The number of the block at which the walk back from `use` can stop: on entry to it, and
        to any block before it, there is no value yet.

        That is the block of the first definition. But after a loop that `keeps_values`, a use may
        see what an earlier trip defined, so the walk must go on through the loop's header.
        """
        keeping_loop = self.layout.keeping_loop
        limit = definition.index
        header = keeping_loop[limit]
        while header is not None and not header.index <= use.index <= header.last_dominated:
            limit = header.index - 1
            header = keeping_loop[header.index]
        return limit

    def _on_exit(self, subject: _Subject, block: BasicBlock) -> Node | None:
        """The value of `subject` at the end of `block`, if that is known without walking back."""
        if isinstance(subject, Var):
            return self.layout.last_set[block.index].get(subject)
        home = subject.block
        assert home is not None
        return subject if home.index <= block.index <= home.last_dominated else None

    def _on_entry(
        self, subject: _Subject, limit: int, block: BasicBlock
    ) -> tuple[Node, BasicBlock]:
        """The value of `subject` at the start of `block`, and the block where the walk found it.

        The value is what was set there, so it may itself be a `Get`, or out of scope.
        """
        if isinstance(subject, Var):
            definitions = self.layout.setting_blocks[subject]
        else:
            assert subject.block is not None
            definitions = [subject.block.index]
        constructs = self.layout.constructs
        while block.index > limit and block.predecessors:
            previous = block.predecessors[0]
            if (construct := constructs.get(block)) is not None:
                earlier = bisect_left(definitions, construct.first)
                if earlier == len(definitions) or definitions[earlier] > construct.last:
                    previous = _skip(construct, definitions[earlier - 1] if earlier else 0)
                elif len(block.predecessors) > 1:  # It is defined inside, so the paths may differ.
                    return self._phi(subject, limit, block), block
            block = previous
            if (found := self._on_exit(subject, block)) is not None:
                return found, block
        return self.module.zero(subject.type), block

    def _phi(self, subject: _Subject, limit: int, block: BasicBlock) -> Node:
        """The phi of `subject` in `block`. A new one has no operands yet."""
        phi = self.phis.get((block, subject, limit))
        if phi is None:
            phi = self.phis[block, subject, limit] = Node(Op.Phi, subject.type, [], True)
            phi.block = block
            block.phis.append(phi)
            if isinstance(subject, Var):
                self.module.phi_variables[phi] = subject
            self.unfilled.append((phi, subject, limit))
        return phi

    def _fill(self, phi: Node, subject: _Subject, limit: int) -> Node:
        """Gives `phi` the value of `subject` at the end of each predecessor, and returns it."""
        assert phi.block is not None
        for block in phi.block.predecessors:
            value = self._on_exit(subject, block)
            if value is None:
                value, block = self._on_entry(subject, limit, block)
            phi.args.append(self._in_scope(value, block))
        return phi


def _skip(construct: Construct, last_definition: int) -> BasicBlock:
    """Where a walk goes on after a construct that holds no definition.

    It also passes at once over the earlier constructs of the same list that hold none. Walking past
    them one by one would take quadratic time in a long function.
    """
    siblings = construct.siblings
    if len(siblings) < _WORTH_A_SEARCH:
        return construct.before
    return siblings[bisect_left(siblings, last_definition, key=attrgetter("index"))]
