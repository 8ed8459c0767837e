"""Factors that lie in the registers of a simdgroup's lanes.

For each k, every lane picks the slots that would hold that k if it were the holder, and then reads
the picks of the lanes that really are. Slots are picked by selects and not by an index, so that the
driver can keep them in registers.
"""

from __future__ import annotations

from typing import NamedTuple

from metal2vulkan.ir.intrinsics.table import READ_LANE
from metal2vulkan.ir.values import Value
from metal2vulkan.passes.tensors.cooperative import Cooperative
from metal2vulkan.passes.tensors.elements import convert
from metal2vulkan.passes.tensors.layouts import HALF_BLOCK, QUAD, LaneLayout
from metal2vulkan.passes.tensors.product import Accumulators, Factor


class Held(NamedTuple):
    """Each method gives the factor for the 16 values of k in one `block`. `result` is the layout of
    the sums."""

    tensor: Cooperative
    layout: LaneLayout
    storage: Value
    is_swapped: bool
    """Whether the layout's rows are the factor's columns."""

    def rows(self, sums: Accumulators, result: LaneLayout, block: int) -> Factor:
        b, layout = sums.b, self.layout

        if self.is_swapped:
            pick_row = self._row_picker(sums, block)
            holders = [layout.holder(result.row(row)) for row in range(result.rows)]

            def from_row(k: Value) -> list[Value]:
                picked, cells = pick_row(k), []
                for row, (grid_column, cell) in enumerate(holders):
                    quad = self._read(picked[row // 2], k, grid_column)
                    cells.append(b.choose(cell, [b.lane(quad, n) for n in range(QUAD)]))
                return [b.splat(cell, 0, QUAD) for cell in cells]

            return from_row

        pick_column, (own_row, _) = self._column_picker(sums, block), result.grid_place()

        def from_column(k: Value) -> list[Value]:
            grid_column, cell = layout.holder(k)
            read = [self._read(part, own_row, grid_column) for part in pick_column(cell)]
            return [b.splat(read[row // QUAD], row % QUAD, QUAD) for row in range(result.rows)]

        return from_column

    def quads(self, sums: Accumulators, result: LaneLayout, block: int) -> Factor:
        b, layout = sums.b, self.layout

        if not self.is_swapped:
            pick_row, (_, own_column) = self._row_picker(sums, block), result.grid_place()
            return lambda k: [self._read(quad, k, own_column) for quad in pick_row(k)]

        pick_column = self._column_picker(sums, block)
        wanted = [result.column(0, cell) for cell in range(QUAD)]
        in_upper_half = [b.is_index(row, HALF_BLOCK) for row in wanted]

        def from_column(k: Value) -> list[Value]:
            grid_column, cell = layout.holder(k)
            picked = pick_column(cell)
            cells: list[list[Value]] = [[] for _ in range(result.quads)]
            for row, is_upper in zip(wanted, in_upper_half, strict=True):
                read = [self._read(part, row, grid_column) for part in picked]
                for quad, found in enumerate(cells):
                    part, upper = read[2 * quad // QUAD], 2 * quad % QUAD
                    found.append(b.select(is_upper, b.lane(part, upper), b.lane(part, upper + 1)))
            return [b.vector(found) for found in cells]

        return from_column

    def _quad(self, sums: Accumulators, row: int, quad: int) -> Value:
        cells = self.tensor.load_quad(self.storage, row, quad)
        return convert(sums.b, cells, self.tensor.element, sums.element)

    def _row_picker(self, sums: Accumulators, block: int) -> Factor:
        """Where k runs down the layout: from k to this lane's quads in k's half of the block."""
        b = sums.b
        pairs = [
            (self._quad(sums, 2 * block, quad), self._quad(sums, 2 * block + 1, quad))
            for quad in range(self.layout.quads)
        ]

        def pick(k: Value) -> list[Value]:
            is_upper = b.is_index(k, HALF_BLOCK)
            return [b.select(is_upper, upper, lower) for upper, lower in pairs]

        return pick

    def _column_picker(self, sums: Accumulators, block: int) -> Factor:
        """Where k runs across the layout: from a cell of a quad to that cell in each of this lane's
        rows, as vectors of up to four rows."""
        b = sums.b
        quads = [self._quad(sums, row, block) for row in range(self.layout.rows)]
        parts = [
            [b.vector([b.lane(q, cell) for q in quads[n : n + QUAD]]) for cell in range(QUAD)]
            for n in range(0, len(quads), QUAD)
        ]
        return lambda cell: [b.choose(cell, choices) for choices in parts]

    def _read(self, value: Value, grid_row: Value, grid_column: Value) -> Value:
        """`value` as another lane has it. Only the low three bits of `grid_row` count."""
        lane = self.layout.lane_at(grid_row, grid_column)
        return self.layout.call.b.call(READ_LANE, value.type, value, lane)
