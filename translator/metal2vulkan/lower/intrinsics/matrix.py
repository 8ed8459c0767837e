"""8x8 simdgroup matrices.

Each lane holds two neighbouring cells of a row. With the bits of its number written `edcba`, the
row is `ecb` and the first column is `da0`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, NamedTuple

from metal2vulkan.ir.values import Instr, Value
from metal2vulkan.lower.floats import narrow, widen
from metal2vulkan.lower.memory.pointers import LoweredPointer, is_wide
from metal2vulkan.lower.values import MATRIX_CELLS, held_as
from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.nodes import F32, U32, U64, Node, vec

if TYPE_CHECKING:
    from metal2vulkan.lower.context import Context, Handler

_PAIR: Final = vec(F32, MATRIX_CELLS)


class _Place(NamedTuple):
    row: Node
    column: Node
    along_row: list[Node]
    """The four lanes that hold this lane's row."""
    down_columns: list[Node]
    """The eight lanes that hold its two columns."""


def _place(cx: Context) -> _Place:
    if __name__ not in cx.families:
        b, lane = cx.b, cx.lanes.lane

        def bits(value: Node, mask: int) -> Node:
            return b.binary(Op.BitwiseAnd, value, mask)

        with b.inside(cx.prologue):
            row = b.add(bits(b.shift_right(lane, 1), 3), bits(b.shift_right(lane, 2), 4))
            column = b.add(b.mul(bits(lane, 1), 2), bits(b.shift_right(lane, 1), 4))
            same_row, same_columns = bits(lane, 0b10110), bits(lane, 0b01001)
            cx.families[__name__] = _Place(
                row,
                column,
                [b.add(same_row, k & 1 | k >> 1 << 3) for k in range(4)],
                [b.add(same_columns, (k & 3) << 1 | k >> 2 << 4) for k in range(8)],
            )
    place: _Place = cx.families[__name__]
    return place


def _multiply(cx: Context, instr: Instr) -> Node:
    """In single precision, rounded once at the end."""
    b, place = cx.b, _place(cx)
    left, right, *addend = (widen(cx, cx.node(arg), arg.type.scalar) for arg in instr.args)
    total = addend[0] if addend else b.bits(_PAIR, 0)
    read = cx.lanes.share([left, right])
    for pair, lane in enumerate(place.along_row):
        cells = read(0, lane)
        for n in range(MATRIX_CELLS):
            factor = b.op(Op.VectorShuffle, _PAIR, cells, cells, n, n)
            total = b.ext(Glsl.Fma, _PAIR, factor, read(1, place.down_columns[2 * pair + n]), total)
    return narrow(cx, total, instr.type.scalar)


def _value(cx: Context, instr: Instr) -> Node:
    (scalar,) = instr.args
    if scalar.type is instr.type.scalar:
        return cx.node(scalar)
    return narrow(cx, widen(cx, cx.node(scalar), scalar.type), instr.type.scalar)


def _filled(cx: Context, instr: Instr) -> Node:
    return cx.b.vector([_value(cx, instr)] * MATRIX_CELLS)


def _diagonal(cx: Context, instr: Instr) -> Node:
    b, place, value = cx.b, _place(cx), _value(cx, instr)
    columns = (b.add(place.column, n) for n in range(MATRIX_CELLS))
    return b.vector([b.select(b.compare(Op.IEqual, place.row, c), value, 0) for c in columns])


def _addresses(cx: Context, args: list[Value], size: int) -> list[LoweredPointer]:
    """Of this lane's cells. The operands are (pointer, elements per row, origin, transpose) or,
    from AIR 2.8, (pointer, extent, stride, origin)."""
    b, place, base = cx.b, _place(cx), cx.pointer(args[0])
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
        x, y = b.resize(b.add(place.column, n), ty), b.resize(place.row, ty)
        if transpose:
            x, y = b.select(transpose, y, x), b.select(transpose, x, y)
        index = b.add(b.mul(b.add(x, left), strides[0]), b.mul(b.add(y, top), strides[1]))
        pointers.append(cx.memory.advance(base, index, size))
    return pointers


def _load(cx: Context, instr: Instr) -> Node:
    cell = held_as(instr.type).scalar
    pointers = _addresses(cx, instr.args, cell.size)
    return cx.b.vector([cx.memory.load(pointer, cell, cell.size) for pointer in pointers])


def _store(cx: Context, instr: Instr) -> None:
    cells = cx.b.lanes(cx.node(instr.args[0]))
    size = cells[0].type.size
    for pointer, cell in zip(_addresses(cx, instr.args[1:], size), cells, strict=True):
        cx.memory.store(pointer, cell, size)


TABLE: Final[dict[str, Handler]] = {
    "air.simdgroup_matrix_8x8_multiply_accumulate": _multiply,
    "air.simdgroup_matrix_8x8_multiply": _multiply,
    "air.simdgroup_matrix_8x8_init_filled": _filled,
    "air.simdgroup_matrix_8x8_init_diag": _diagonal,
    "air.simdgroup_matrix_8x8_load": _load,
    "air.simdgroup_matrix_8x8_store": _store,
}
