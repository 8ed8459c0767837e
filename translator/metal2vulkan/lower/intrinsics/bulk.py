"""`memcpy`, `memmove` and `memset`."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd
from typing import TYPE_CHECKING, Final

from metal2vulkan.analysis.ordering import DEVICE_FLAG, THREADGROUP_FLAG
from metal2vulkan.analysis.pointers.roots import HANDLE_BYTES, RootKind
from metal2vulkan.analysis.uses import transfer_granule
from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.values import bits_of
from metal2vulkan.lower.intrinsics.barriers import order_lanes
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide, moved
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import U32, U64, UINT, Constant, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_UNROLLED: Final = 16


def piece_type(cx: Context, granule: int, *pointers: LoweredPointer) -> Ty:
    """What to move at a time: words, or the cells of the objects involved."""
    cells = [
        cx.memory.cell_size(root)
        for pointer in pointers
        for root in pointer.roots
        if root.kind in (RootKind.Thread, RootKind.Threadgroup, RootKind.Table)
    ]
    return UINT[8 * min(granule, max(cells, default=4))]


def _pieces(cx: Context, call: Call) -> tuple[Ty, Node]:
    """The type in which the call moves its bytes, and how many such pieces there are."""
    granule = transfer_granule(call, cx.program.pointers)
    pointers = [cx.pointer(arg) for arg in call.args[:2] if arg.type.is_pointer]
    ty = piece_type(cx, granule, *pointers)
    is_long = cx.options.large_buffers and all(is_wide(pointer.roots) for pointer in pointers)
    length = cx.b.resize(cx.node(call.args[2]), U64 if is_long else U32)
    return ty, cx.b.shift_right(length, ty.size.bit_length() - 1)


def _repeat(cx: Context, count: Node, step: Callable[[Node], None]) -> None:
    if isinstance(count, Constant) and count.bits <= _UNROLLED:
        for n in range(count.bits):
            step(cx.b.bits(count.type, n))
    else:
        with cx.b.count(cx.b.bits(count.type, 0), count) as index:
            step(index)


def _copy(cx: Context, call: Call) -> None:
    b, memory = cx.b, cx.memory
    target, source = cx.pointer(call.args[0]), cx.pointer(call.args[1])
    ty, count = _pieces(cx, call)
    backwards = None
    if call.callee.effects.overlaps and not set(target.roots).isdisjoint(source.roots):
        backwards = memory.compare(Op.UGreaterThan, target, source)

    def step(index: Node) -> None:
        if backwards is not None:
            index = b.select(backwards, b.binary(Op.ISub, b.add(count, -1), index), index)
        value = memory.load(memory.advance(source, index, ty.size), ty, ty.size)
        if call in cx.program.uses.lockstep.in_copies:
            order_lanes(cx, THREADGROUP_FLAG | DEVICE_FLAG)
        memory.store(memory.advance(target, index, ty.size), value, ty.size)

    _repeat(cx, count, step)
    if any(root.handles for root in cx.program.pointers.of(call.args[1]).roots):
        _copy_handles(cx, call)


def _copy_handles(cx: Context, call: Call) -> None:
    """Gives each texture and sampler that was copied from an argument buffer the bits that stand
    for its descriptor."""
    target, source, length = call.args[:3]
    facts = cx.program.pointers
    first, align = -facts.of(source).offset % HANDLE_BYTES, transfer_granule(call, facts)
    for at in range(first, bits_of(length) or 0, HANDLE_BYTES):
        if bits := cx.memory.handle_at(moved(cx.pointer(source), at), source, at):
            cx.memory.store(moved(cx.pointer(target), at), bits, gcd(align, at))


def _fill(cx: Context, call: Call) -> None:
    memory, target = cx.memory, cx.pointer(call.args[0])
    ty, count = _pieces(cx, call)
    value = cx.b.mul(cx.b.resize(cx.node(call.args[1]), ty), int.from_bytes(b"\1" * ty.size))
    _repeat(cx, count, lambda n: memory.store(memory.advance(target, n, ty.size), value, ty.size))


HANDLERS: Final[dict[str, Handler]] = {
    "llvm.memcpy": _copy,
    "llvm.memcpy.inline": _copy,
    "llvm.memmove": _copy,
    "llvm.memset": _fill,
    "llvm.memset.inline": _fill,
}
