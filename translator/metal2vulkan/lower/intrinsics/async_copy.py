"""Simdgroup async copies. The active lanes share the work at once, and the wait is a barrier."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Final

from metal2vulkan.analysis.uses import transfer_granule
from metal2vulkan.ir.ops import Call
from metal2vulkan.lower.intrinsics.bulk import piece_type
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide
from metal2vulkan.lower.values import Lowered
from metal2vulkan.spirv.names import Glsl, MemorySemantics, Op, Scope
from metal2vulkan.spv.nodes import BOOL, U32, U64, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler


def _wait(cx: Context, call: Call) -> None:
    memories = MemorySemantics.WorkgroupMemory | MemorySemantics.UniformMemory
    cx.lanes.barrier(memories, Scope.Subgroup)


@contextmanager
def _own_share(cx: Context, total: Node) -> Iterator[Node]:
    """A loop over this lane's part of `total` pieces."""
    b = cx.b
    active = cx.lanes.ballot(b.bits(BOOL, 1))
    below = b.add(b.binary(Op.ShiftLeftLogical, b.u32(1), cx.lanes.lane), -1)
    rank = b.op(Op.BitCount, U32, b.binary(Op.BitwiseAnd, active, below))
    with b.count(rank, total, b.op(Op.BitCount, U32, active)) as index:
        yield index


def _pieces(
    cx: Context, call: Call, target: LoweredPointer, source: LoweredPointer
) -> tuple[Ty, Node]:
    """The type in which the copy moves its bytes, and how many such pieces make an element."""
    ty = piece_type(cx, transfer_granule(call, cx.program.pointers), target, source)
    size = cx.b.resize(cx.node(call.args[0]), U32)
    return ty, cx.b.shift_right(size, ty.size.bit_length() - 1)


def _event(cx: Context, call: Call, bits: int) -> Lowered:
    return cx.memory.decode(cx.b.bits(U64, bits), call)


def _copy_1d(cx: Context, call: Call) -> Lowered:
    b, memory = cx.b, cx.memory
    target, source = cx.pointer(call.args[2]), cx.pointer(call.args[3])
    ty, per_element = _pieces(cx, call, target, source)
    with _own_share(cx, b.mul(b.resize(cx.node(call.args[4]), U32), per_element)) as index:
        value = memory.load(memory.advance(source, index, ty.size), ty, ty.size)
        memory.store(memory.advance(target, index, ty.size), value, ty.size)
    return _event(cx, call, 1)


def _copy_2d(cx: Context, call: Call) -> Lowered:
    """Element (x, y) of the target's tile is element (x, y) + offset of the source's. Outside the
    source's tile that is zero, or, when clamping, the nearest element."""
    b, memory, args = cx.b, cx.memory, call.args
    ty, per_element = _pieces(cx, call, cx.pointer(args[2]), cx.pointer(args[6]))
    tile, source_tile, offset, clamps = (b.resize(cx.node(args[n]), U32) for n in (5, 9, 10, 11))
    width, height = b.lanes(tile)

    def address(operand: int, position: Node, piece: Node) -> LoweredPointer:
        base = cx.pointer(args[operand])
        wide = U64 if is_wide(base.roots) else U32
        per_row, stride = (b.resize(cx.node(arg), wide) for arg in args[operand + 1 : operand + 3])
        x, y = b.lanes(b.resize(position, wide))
        element = b.add(b.mul(y, per_row), b.mul(x, stride))
        index = b.add(b.mul(element, b.resize(per_element, wide)), b.resize(piece, wide))
        return memory.advance(base, index, ty.size)

    with _own_share(cx, b.mul(b.mul(width, height), per_element)) as index:
        element, piece = (b.binary(op, index, per_element) for op in (Op.UDiv, Op.UMod))
        position = b.vector([b.binary(op, element, width) for op in (Op.UMod, Op.UDiv)])
        wanted = b.add(position, offset)
        above = b.ext(Glsl.SMax, tile.type, wanted, b.bits(tile.type, 0))
        nearest = b.ext(Glsl.SMin, tile.type, above, b.add(source_tile, -1))
        origin = b.select(b.compare(Op.INotEqual, clamps, 0), nearest, wanted)
        value = b.choose(
            b.op(Op.All, BOOL, b.compare(Op.ULessThan, origin, source_tile)),
            lambda: memory.load(address(6, origin, piece), ty, ty.size),
            lambda: b.bits(ty, 0),
        )
        memory.store(address(2, position, piece), value, ty.size)
    return _event(cx, call, 1)


def _is_null(cx: Context, call: Call) -> Node:
    return cx.b.compare(Op.IEqual, cx.memory.encode(cx.pointer(call.args[0])), 0)


HANDLERS: Final[dict[str, Handler]] = {
    "air.simdgroup_async_copy_1d": _copy_1d,
    "air.simdgroup_async_copy_2d": _copy_2d,
    "air.wait_simdgroup_events": _wait,
    "air.get_null_simdgroup_event": lambda cx, call: _event(cx, call, 0),
    "air.is_null_simdgroup_event": _is_null,
}
