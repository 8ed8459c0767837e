"""`native` and `cluster32`: a simdgroup is a subgroup, or 32 consecutive lanes of a wider one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.contract import MAX_SUBGROUP_SIZE, SIMD_WIDTH
from metal2vulkan.lower.simd.lanes import Lanes, Reader, Reduction
from metal2vulkan.options import SimdMode
from metal2vulkan.spirv.names import BuiltIn, Capability, GroupOperation, Op, Scope
from metal2vulkan.spv.nodes import BOOL, U32, Node, Ty, vec

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context

_MAX_CLUSTERS: Final = MAX_SUBGROUP_SIZE // SIMD_WIDTH


class DeviceLanes(Lanes):
    """Lanes that are invocations of one of the device's subgroups."""

    def _group(self, op: int, ty: Ty, *args: Node | int) -> Node:
        node = self.b.op(op, ty, self.b.u32(Scope.Subgroup), *args)
        if ty.bits not in (1, 32):
            self.cx.module.require("shaderSubgroupExtendedTypes", node)
        return node

    def barrier(self, kinds: int, scope: int) -> None:
        """A subgroup's barrier waits only for its active lanes. So it can stand in divergent flow,
        and two simdgroups of one subgroup need not both reach it."""
        self.cx.module.require(Capability.GroupNonUniform)
        self.b.control_barrier(Scope.Subgroup, scope, kinds)


class SubgroupLanes(DeviceLanes):
    def __init__(self, cx: Context) -> None:
        super().__init__(cx)
        self.cluster: Node | None = None
        """Which 32 lanes of the subgroup this simdgroup is, when there can be more."""
        if cx.options.simd is SimdMode.Cluster32:
            with self.b.inside(cx.prologue):
                index = cx.threads.subgroup(BuiltIn.SubgroupLocalInvocationId)
                self.cluster = self.b.shift_right(index, 5)

    def share(self, values: list[Node]) -> Reader:
        def read(n: int, lane: Node) -> Node:
            if self.cluster:
                lane = self.b.add(self.b.mul(self.cluster, SIMD_WIDTH), lane)
            return self._group(Op.GroupNonUniformShuffle, values[n].type, values[n], lane)

        return read

    def _is_active(self, lane: Node) -> Node:
        b = self.b
        bits = b.binary(Op.ShiftRightLogical, self.ballot(b.bits(BOOL, 1)), lane)
        return b.compare(Op.INotEqual, b.binary(Op.BitwiseAnd, bits, 1), 0)

    def shuffle(self, values: list[Node], lane: Node) -> list[Node]:
        read, active = self.share(values), self._is_active(lane)
        return [self.b.select(active, read(n, lane), 0) for n in range(len(values))]

    def ballot(self, condition: Node) -> Node:
        words = self._group(Op.GroupNonUniformBallot, vec(U32, 4), condition)
        if self.cluster:
            return self.b.op(Op.VectorExtractDynamic, U32, words, self.cluster)
        return self.b.lane(words, 0)

    def reduce(self, how: Reduction, value: Node, width: int, operation: int) -> Node:
        b, ty = self.b, value.type
        if width == SIMD_WIDTH and not self.cluster:
            return self._group(how.group_op, ty, operation, value)
        if operation == GroupOperation.Reduce:
            node = self._group(
                how.group_op, ty, GroupOperation.ClusteredReduce, value, b.u32(width)
            )
            self.cx.module.require(Capability.GroupNonUniformClustered, node)
            return node
        # Vulkan has no clustered scan.
        result: Node = b.bits(ty, how.identity)
        if self.cluster and width == SIMD_WIDTH:
            for cluster in range(_MAX_CLUSTERS):
                is_mine = b.compare(Op.IEqual, self.cluster, cluster)
                own = b.select(is_mine, value, b.bits(ty, how.identity))
                result = b.select(is_mine, self._group(how.group_op, ty, operation, own), result)
            return result
        read, first = self.share([value]), b.binary(Op.BitwiseAnd, self.lane, -width)
        stop = b.add(self.lane, int(operation == GroupOperation.InclusiveScan))
        for n in range(width):
            lane = b.add(first, n)
            counts = b.binary(
                Op.LogicalAnd, self._is_active(lane), b.compare(Op.ULessThan, lane, stop)
            )
            result = b.select(counts, how.combine(result, read(0, lane)), result)
        return result
