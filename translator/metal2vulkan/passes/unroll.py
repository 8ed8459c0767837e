"""Unrolls the loops that AIR wants unrolled, where that is too much work to leave to a driver.

    loop (unroll full):             a
        a                    ->     a
        if ++i == 2: break

A driver usually gets AIR's hint and does this itself. But NVIDIA's compiler takes from ten seconds
to minutes to unroll an attention kernel or a large GEMM, and a second or two over the same code
written out. Unrolling only the inner loops gains nothing, so a function has all of them unrolled
or none. A loop stays if its trips are not constant, or if it can be left before the end of one.

A kernel that multiplies tensors in registers is the exception: only the loops around a product are
unrolled. NVIDIA's compiler does the others as quickly, but left with these too, its code for a
quantized GEMM takes twice as long.
"""

from __future__ import annotations

from typing import Final

from metal2vulkan.analysis.trips import count_trips
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.intrinsics.table import READ_LANE
from metal2vulkan.ir.ops import Call, Unroll
from metal2vulkan.ir.tree import Code, Fork, Goto, Guard, Item, Leave, Repeat, Tree

GROWTH: Final = range(5_000, 150_000)
"""By how many instructions a function must grow. Below that the driver takes a few seconds at most,
and a short module is quicker to translate and to validate. Above it the module would be huge."""

_CALL: Final = 10
"""How many instructions a call of an intrinsic counts as."""


def unroll_loops(tree: Tree) -> None:
    """Sets the `trips` of the loops, which lowering then writes out."""
    plan = _Plan(only_around_products=False)
    is_due = plan.size(tree.body) - plan.rolled_size in GROWTH
    if plan.products:
        plan = _Plan(only_around_products=True)
        is_due = plan.size(tree.body) - plan.rolled_size < GROWTH.stop
    if is_due:
        for items, position, loop in plan.loops:
            items[position] = loop


class _Plan:
    def __init__(self, only_around_products: bool) -> None:
        self.only_around_products = only_around_products
        self.products = 0
        """Counts the blocks that read a factor from another lane."""
        self.loops: list[tuple[list[Item], int, Repeat]] = []
        """Each loop that can be unrolled, with its trips, after its place in the tree."""
        self.rolled_size = 0

    def size(self, items: list[Item]) -> int:
        """The number of instructions in `items` once they are unrolled."""
        size = 0
        for position, item in enumerate(items):
            if type(item) is Code:
                calls = [instr.callee.symbol for instr in item.block.body if type(instr) is Call]
                self.products += READ_LANE in calls
                own = len(item.block.body) + (_CALL - 1) * len(calls)
                size += own
                self.rolled_size += own
            elif type(item) is Fork:
                size += self.size(item.then) + self.size(item.otherwise)
            elif type(item) is Guard:
                size += self.size(item.body)
            elif type(item) is Repeat:
                before, body = self.products, self.size(item.body)
                is_wanted = self.products > before or not self.only_around_products
                if trips := is_wanted and item.unroll is Unroll.Full and _trips(item):
                    self.loops.append((items, position, item._replace(trips=trips)))
                size += body * (trips or 1)
        return size


def _trips(loop: Repeat) -> int | None:
    match loop.body:
        case [Goto(), Code(header), *middle, Fork(Block() as latch, then, otherwise)]:
            match then, otherwise:
                case ([Goto(), Leave()], [Goto()]) | ([Goto()], [Goto(), Leave()]):
                    return None if _leaves(middle) else count_trips(header, latch, _leaves(then))
    return None


def _leaves(items: list[Item]) -> bool:
    """Whether one of `items` may end the loop that they stand in."""
    return any(
        type(item) is Leave
        or (type(item) is Fork and _leaves(item.then + item.otherwise))
        or (type(item) is Guard and _leaves(item.body))
        for item in items
    )
