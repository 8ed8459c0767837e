"""The quads of a fragment function, in subgroups of any size.

Metal's quad functions count helper threads in. Vulkan keeps helpers active only for its own quad
instructions, so neither a shuffle nor a ballot will do. Without a ballot, nothing says which lanes
are active. So all four run each exchange, in an `Everyone`, and those that Metal would have
inactive put in a value that changes nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from metal2vulkan.lower.simd.lanes import Lanes, Reader, Reduction
from metal2vulkan.lower.simd.subgroups import DeviceLanes, SubgroupLanes
from metal2vulkan.options import Stage
from metal2vulkan.spirv.names import GroupOperation, Op, StorageClass
from metal2vulkan.spv.nodes import Constant, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

QUAD_WIDTH: Final = 4


class QuadLanes(DeviceLanes):
    """Lanes are numbered within the quad."""

    width = QUAD_WIDTH

    def __init__(self, cx: Context) -> None:
        super().__init__(cx)
        self.mode = None

    def _takes(self, ty: Ty) -> bool:
        """Where derivatives stand in for the quad instructions, they move only words."""
        has_quads = self.cx.options.target.has_subgroup_operation("quad", Stage.Fragment)
        return super()._takes(ty) and (has_quads or ty.bits in (1, 32))

    def _together(self, value: Node, idle: int, exchange: Callable[[Node], Node]) -> Node:
        """`exchange(value)`, run by the whole quad. A lane that is not active puts in the bits
        `idle`. The result goes through a variable, since no other may leave an `Everyone`."""
        b, module = self.b, self.cx.module
        result = module.variable(StorageClass.Private, value.type, module.zero(value.type))
        with b.everyone() as active:
            b.store(result, exchange(b.select(active, value, b.bits(value.type, idle))))
        return b.load(result)

    def _broadcast(self, value: Node, lane: int) -> Node:
        return self._move(Op.GroupNonUniformQuadBroadcast, value, self.b.u32(lane))

    def _swap(self, value: Node, mask: int) -> Node:
        return self._move(Op.GroupNonUniformQuadSwap, value, self.b.u32(mask - 1))

    def swap(self, value: Node, mask: int) -> Node:
        """The value of the lane whose number differs in the bits of `mask`, from 1 to 3."""
        return self._together(value, 0, lambda own: self._swap(own, mask))

    def share(self, values: list[Node]) -> Reader:
        b = self.b

        def read(n: int, lane: Node) -> Node:
            def pick(own: Node) -> Node:
                if isinstance(lane, Constant):
                    return self._broadcast(own, lane.bits)
                # A broadcast reads the same lane for the whole quad.
                picked = self._broadcast(own, 0)
                for other in range(1, QUAD_WIDTH):
                    is_wanted = b.compare(Op.IEqual, lane, other)
                    picked = b.select(is_wanted, self._broadcast(own, other), picked)
                return picked

            return self._together(values[n], 0, pick)

        return read

    def shuffle(self, values: list[Node], lane: Node) -> list[Node]:
        read = self.share(values)
        return [read(n, lane) for n in range(len(values))]

    def ballot(self, condition: Node) -> Node:
        return self._ballot_by_reduction(condition)

    def reduce(self, how: Reduction, value: Node, width: int, operation: int) -> Node:
        b = self.b

        def total(own: Node) -> Node:
            row = how.combine(own, self._swap(own, 1))
            return how.combine(row, self._swap(row, 2))

        def prefix(own: Node) -> Node:
            count = QUAD_WIDTH - (operation == GroupOperation.ExclusiveScan)
            stop = b.add(self.lane, int(operation == GroupOperation.InclusiveScan))
            result: Node = b.bits(own.type, how.identity)
            for lane in range(count):
                longer = how.combine(result, self._broadcast(own, lane))
                result = b.select(b.compare(Op.UGreaterThan, stop, lane), longer, result)
            return result

        exchange = total if operation == GroupOperation.Reduce else prefix
        return self._together(value, how.identity, exchange)


class FragmentLanes(SubgroupLanes):
    """The simdgroups of a fragment function, with its quads."""

    def for_width(self, width: int) -> Lanes:
        return QuadLanes(self.cx) if width == QUAD_WIDTH else self
