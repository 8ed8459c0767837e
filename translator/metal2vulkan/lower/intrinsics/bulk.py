"""`memcpy`, `memmove` and `memset`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Final

from metal2vulkan.analysis.pointers.roots import RootKind
from metal2vulkan.analysis.uses import bulk_granule
from metal2vulkan.ir.values import Instr
from metal2vulkan.lower.memory.objects import cell_of
from metal2vulkan.lower.memory.pointers import LoweredPointer
from metal2vulkan.spirv.names import Op
from metal2vulkan.spv.nodes import U32, UINT, Constant, Node, Ty

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_UNROLLED: Final = 16


def piece_type(cx: Context, granule: int, *pointers: LoweredPointer) -> Ty:
    """What to move at a time: words, or the cells of the objects involved."""
    cells = [
        cell_of(root).size
        for pointer in pointers
        for root in pointer.roots
        if root.kind in (RootKind.Thread, RootKind.Threadgroup, RootKind.Table)
    ]
    return UINT[8 * min(granule, max(cells, default=4))]


def _pieces(cx: Context, instr: Instr) -> tuple[Ty, Node]:
    """Their type and their number."""
    granule = bulk_granule(cx.program.pointers, instr)
    pointers = [cx.pointer(arg) for arg in instr.args[:2] if arg.type.is_pointer]
    ty = piece_type(cx, granule, *pointers)
    length = cx.b.resize(cx.node(instr.args[2]), U32)
    return ty, cx.b.shift_right(length, ty.size.bit_length() - 1)


def _repeat(cx: Context, count: Node, step: Callable[[Node], None]) -> None:
    if isinstance(count, Constant) and count.bits <= _UNROLLED:
        for n in range(count.bits):
            step(cx.b.u32(n))
    else:
        with cx.b.count(cx.b.u32(0), count) as index:
            step(index)


def _copy(cx: Context, instr: Instr) -> None:
    b, memory = cx.b, cx.memory
    target, source = cx.pointer(instr.args[0]), cx.pointer(instr.args[1])
    ty, count = _pieces(cx, instr)
    backwards = None
    if "memmove" in instr.detail and not set(target.roots).isdisjoint(source.roots):
        backwards = memory.compare(Op.UGreaterThan, target, source)

    def step(index: Node) -> None:
        if backwards is not None:
            index = b.select(backwards, b.binary(Op.ISub, b.add(count, -1), index), index)
        value = memory.load(memory.advance(source, index, ty.size), ty, ty.size)
        memory.store(memory.advance(target, index, ty.size), value, ty.size)

    _repeat(cx, count, step)


def _fill(cx: Context, instr: Instr) -> None:
    memory, target = cx.memory, cx.pointer(instr.args[0])
    ty, count = _pieces(cx, instr)
    value = cx.b.mul(cx.b.resize(cx.node(instr.args[1]), ty), int.from_bytes(b"\1" * ty.size))
    _repeat(cx, count, lambda n: memory.store(memory.advance(target, n, ty.size), value, ty.size))


TABLE: Final[dict[str, Handler]] = {
    "llvm.memcpy": _copy,
    "llvm.memmove": _copy,
    "llvm.memset": _fill,
}
