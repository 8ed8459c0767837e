"""Marks what is live, and adds the phis that variables and out-of-scope results need.

    if c: set v, a                 %r = phi (a, then), (b, else)
    else: set v, b         ->      use %r
    use (get v)

Phis are made on demand, by walking back from a live use. A result that does not dominate its use
is looked up like a variable with one `Set`. Where a path never passes the definition, the program
does not use the value, and the phi takes zero.
"""

from __future__ import annotations

from bisect import bisect_left
from operator import attrgetter

from metal2vulkan.legalize.blocks import BasicBlock, Layout
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import GET, Get, Node, Var


def _latest(spine: list[BasicBlock], last_set: int, before: BasicBlock) -> BasicBlock:
    """Passes at once over all the constructs before `before` that lie after the last `Set`."""
    if len(spine) < 8:
        return before
    return spine[bisect_left(spine, last_set, key=attrgetter("index"))]


class _Resolver:
    def __init__(self, module: ModuleTree, layout: Layout) -> None:
        self.module = module
        self.layout = layout
        self.open_phis: list[tuple[Node, Node | Var, int]] = []

    def run(self) -> None:
        work = list(self.layout.effects)
        while work or self.open_phis:
            if not work:
                work.append(self._fill(*self.open_phis.pop()))
                continue
            node = work.pop()
            block = node.block
            assert block is not None
            args = node.args
            for position, arg in enumerate(args):
                if isinstance(arg, int) or (home := arg.block) is None:
                    continue
                if node.op != Op.Phi and (
                    arg.op == GET or not home.index <= block.index <= home.last
                ):
                    arg = args[position] = self._reach(arg, block)
                if not arg.live and arg.block is not None:
                    arg.live = True
                    work.append(arg)

    def _reach(self, value: Node, block: BasicBlock) -> Node:
        """What stands for `value` in `block`."""
        while (home := value.block) is not None:
            if not home.index <= block.index <= home.last:
                found, _ = self._on_entry(value, self._floor(home, block), block)
                if found is not value:
                    return found
            if not isinstance(value, Get):
                break
            if value.source is not None:
                value, block = value.source, home
            elif sets := self.layout.sets.get(value.var):
                floor = self._floor(self.layout.blocks[sets[0]], home)
                value, block = self._on_entry(value.var, floor, home)
            else:
                return self.module.zero(value.type)
        return value

    def _floor(self, definition: BasicBlock, use: BasicBlock) -> int:
        """Up to this index, no block holds the value on entry."""
        floor = definition.index
        loop = definition.carrier
        while loop is not None and not loop.index <= use.index <= loop.last:
            floor = loop.index - 1
            loop = loop.carrier
        return floor

    def _on_exit(self, key: Node | Var, block: BasicBlock) -> Node | None:
        if isinstance(key, Var):
            return block.holds.get(key)
        home = key.block
        assert home is not None
        return key if home.index <= block.index <= home.last else None

    def _on_entry(self, key: Node | Var, floor: int, block: BasicBlock) -> tuple[Node, BasicBlock]:
        """The value, and a block in which it is to be understood."""
        if isinstance(key, Var):
            sets = self.layout.sets[key]
        else:
            assert key.block is not None
            sets = [key.block.index]
        while block.index > floor and block.predecessors:
            previous = block.predecessors[0]
            if block.bypass is not None:
                before, first, last = block.bypass
                position = bisect_left(sets, first)
                if position == len(sets) or sets[position] > last:
                    previous = _latest(block.spine, sets[position - 1] if position else 0, before)
                elif len(block.predecessors) > 1:
                    return self._phi(key, floor, block), block
            block = previous
            if (found := self._on_exit(key, block)) is not None:
                return found, block
        return self.module.zero(key.type), block

    def _phi(self, key: Node | Var, floor: int, block: BasicBlock) -> Node:
        phi = block.phis.get((key, floor))
        if phi is None:
            phi = block.phis[key, floor] = Node(Op.Phi, key.type, [], True)
            phi.block = block
            self.open_phis.append((phi, key, floor))
        return phi

    def _fill(self, phi: Node, key: Node | Var, floor: int) -> Node:
        """Gives the phi one value for each predecessor, in their order."""
        assert phi.block is not None
        for block in phi.block.predecessors:
            value = self._on_exit(key, block)
            if value is None:
                value, block = self._on_entry(key, floor, block)
            phi.args.append(self._reach(value, block))
        return phi


def resolve(module: ModuleTree, layout: Layout) -> None:
    _Resolver(module, layout).run()
