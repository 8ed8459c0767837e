"""8x8 simdgroup matrices.

Each lane holds two neighbouring cells of a row. With the bits of its number written `edcba`, the
row is `ecb` and the first column is `da0`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from metal2vulkan.ir.ops import Call
from metal2vulkan.ir.types import MATRIX_CELLS
from metal2vulkan.ir.values import Value
from metal2vulkan.lower.floats import narrow, widen
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide
from metal2vulkan.lower.simd.lanes import MatrixLayout
from metal2vulkan.lower.values import held_as
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.nodes import F32, U32, U64, Node, vec

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_PAIR: Final = vec(F32, MATRIX_CELLS)


def _layout(cx: Context) -> MatrixLayout:
    b, lanes = cx.b, cx.lanes
    if lanes.matrix_layout is None:
        lane = lanes.lane

        def bits(value: Node, mask: int) -> Node:
            return b.binary(Op.BitwiseAnd, value, mask)

        with b.inside(cx.prologue):
            row = b.add(bits(b.shift_right(lane, 1), 3), bits(b.shift_right(lane, 2), 4))
            column = b.add(b.mul(bits(lane, 1), 2), bits(b.shift_right(lane, 1), 4))
            same_row, same_columns = bits(lane, 0b10110), bits(lane, 0b01001)
            lanes.matrix_layout = MatrixLayout(
                row,
                column,
                [b.add(same_row, k & 1 | k >> 1 << 3) for k in range(4)],
                [b.add(same_columns, (k & 3) << 1 | k >> 2 << 4) for k in range(8)],
            )
    return lanes.matrix_layout


def _multiply(cx: Context, call: Call) -> Node:
    """Multiplies in single precision, and rounds once at the end."""
    b, layout = cx.b, _layout(cx)
    left, right, *addend = (widen(cx, cx.node(arg), arg.type.scalar) for arg in call.args)
    total = addend[0] if addend else b.bits(_PAIR, 0)
    read = cx.lanes.share([left, right])
    for pair, lane in enumerate(layout.along_row):
        cells = read(0, lane)
        for n in range(MATRIX_CELLS):
            factor = b.op(Op.VectorShuffle, _PAIR, cells, cells, n, n)
            total = b.ext(
                Glsl.Fma, _PAIR, factor, read(1, layout.down_columns[2 * pair + n]), total
            )
    return narrow(cx, total, call.type.scalar)


def _value(cx: Context, call: Call) -> Node:
    (scalar,) = call.args
    if scalar.type is call.type.scalar:
        return cx.node(scalar)
    return narrow(cx, widen(cx, cx.node(scalar), scalar.type), call.type.scalar)


def _filled(cx: Context, call: Call) -> Node:
    return cx.b.vector([_value(cx, call)] * MATRIX_CELLS)


def _diagonal(cx: Context, call: Call) -> Node:
    b, layout, value = cx.b, _layout(cx), _value(cx, call)
    cells = []
    for n in range(MATRIX_CELLS):
        cells.append(b.select(b.compare(Op.IEqual, layout.row, b.add(layout.column, n)), value, 0))
    return b.vector(cells)


def _addresses(cx: Context, args: list[Value], size: int) -> list[LoweredPointer]:
    """The addresses of this lane's cells. The operands are (pointer, elements per row, origin,
    transpose) or, from AIR 2.8, (pointer, extent, stride, origin)."""
    b, layout, base = cx.b, _layout(cx), cx.pointer(args[0])
    ty = U64 if is_wide(base.roots) else U32
    first, second, third = (cx.node(arg) for arg in args[1:])
    transpose = third if third.type.lanes == 1 else None
    if transpose:
        strides, origin = [b.bits(ty, 1), b.resize(first, ty)], second
    else:
        strides, origin = b.lanes(b.resize(second, ty)), third
    left, top = b.lanes(b.resize(origin, ty))
    pointers = []
    for n in range(MATRIX_CELLS):
        x, y = b.resize(b.add(layout.column, n), ty), b.resize(layout.row, ty)
        if transpose:
            x, y = b.select(transpose, y, x), b.select(transpose, x, y)
        index = b.add(b.mul(b.add(x, left), strides[0]), b.mul(b.add(y, top), strides[1]))
        pointers.append(cx.memory.advance(base, index, size))
    return pointers


def _load(cx: Context, call: Call) -> Node:
    cell = held_as(call.type).scalar
    pointers = _addresses(cx, call.args, cell.size)
    return cx.b.vector([cx.memory.load(pointer, cell, cell.size) for pointer in pointers])


def _store(cx: Context, call: Call) -> None:
    cells = cx.b.lanes(cx.node(call.args[0]))
    size = cells[0].type.size
    for pointer, cell in zip(_addresses(cx, call.args[1:], size), cells, strict=True):
        cx.memory.store(pointer, cell, size)


HANDLERS: Final[dict[str, Handler]] = {
    "air.simdgroup_matrix_8x8_multiply_accumulate": _multiply,
    "air.simdgroup_matrix_8x8_multiply": _multiply,
    "air.simdgroup_matrix_8x8_init_filled": _filled,
    "air.simdgroup_matrix_8x8_init_diag": _diagonal,
    "air.simdgroup_matrix_8x8_load": _load,
    "air.simdgroup_matrix_8x8_store": _store,
}
