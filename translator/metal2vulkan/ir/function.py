"""Basic blocks, and the function that they make up."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import final

from metal2vulkan.ir.ops import Instr, Phi, Return, Terminator
from metal2vulkan.ir.types import Type
from metal2vulkan.ir.values import Param, Value


@final
class Block:
    __slots__ = ("body", "end", "name", "phis", "successors")

    def __init__(self, name: str = "") -> None:
        self.name = name
        """Its label in the AIR."""
        self.phis: list[Phi] = []
        self.body: list[Instr] = []
        self.end: Terminator = Return([])
        self.successors: list[Block] = []

    def rename_predecessor(self, old: Block, new: Block) -> None:
        """Tells the phis that control now comes from `new`."""
        for phi in self.phis:
            phi.sources = [new if source is old else source for source in phi.sources]

    def hand_over_end(self, heir: Block) -> None:
        """Gives `heir` this block's terminator and successors. The caller ends this one anew."""
        heir.end, heir.successors = self.end, self.successors
        for successor in heir.successors:
            successor.rename_predecessor(self, heir)


@final
class Function:
    def __init__(self, name: str, params: list[Param], result: Type, blocks: list[Block]) -> None:
        self.name = name
        self.params = params
        self.result = result
        self.blocks = blocks

    def instructions(self) -> list[Instr]:
        """Every phi, instruction and terminator, in order."""
        found: list[Instr] = []
        for block in self.blocks:
            found += block.phis
            found += block.body
            found.append(block.end)
        return found

    def predecessors(self) -> dict[Block, list[Block]]:
        """For each block, the source of each edge that leads to it."""
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                found[successor].append(block)
        return found

    def drop_stale_phi_operands(self) -> None:
        """Removes each phi's values for edges that are gone."""
        for block, sources in self.predecessors().items():
            for phi in block.phis:
                pairs = zip(phi.args, phi.sources, strict=True)
                kept = [(arg, source) for arg, source in pairs if source in sources]
                phi.args, phi.sources = [arg for arg, _ in kept], [source for _, source in kept]

    def successor_numbers(self) -> list[list[int]]:
        """The control-flow graph, with each block as its position in `blocks`."""
        numbers = {block: n for n, block in enumerate(self.blocks)}
        return [[numbers[successor] for successor in block.successors] for block in self.blocks]

    def replace(self, replacements: Mapping[Value, Value]) -> None:
        """Deletes each instruction that has a replacement, and makes its users take that."""
        if not replacements:
            return
        replaced = replacements.keys()
        for block in self.blocks:
            block.phis = [phi for phi in block.phis if phi not in replacements]
            block.body = [instr for instr in block.body if instr not in replacements]
        for instr in self.instructions():
            if not replaced.isdisjoint(instr.args):
                instr.args = [resolve(arg, replacements) for arg in instr.args]


def resolve(value: Value, replacements: Mapping[Value, Value]) -> Value:
    """What takes the place of `value`. A replacement may itself have been replaced."""
    while value in replacements:
        value = replacements[value]
    return value


def reached_blocks(
    starts: Iterable[Block],
    steps: Callable[[Block], list[Block]] = lambda block: block.successors,
    stops: Callable[[Block], bool] = lambda block: False,
) -> set[Block]:
    """`starts` and the blocks that `steps` leads to from there, up to but without `stops`."""
    seen: set[Block] = set()
    pending = list(starts)
    while pending:
        if (block := pending.pop()) not in seen and not stops(block):
            seen.add(block)
            pending += steps(block)
    return seen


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
