"""Which thread holds which cell of a tile, and in which of its slots.

A cell is named by its number in the tile as that is held, the innermost dimension counting fastest.
Kernels rely on the layout of a matrix that one simdgroup holds in whole blocks of 16 by 16. Any
other layout is the GPU's to choose. Here it differs between runs, so that relying on it shows.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.intrinsics.rules import unsupported
from m2v_gates.reference.intrinsics.tensors.elements import load_integer
from m2v_gates.reference.intrinsics.tensors.views import DESTINATION, LEFT, RIGHT, cell_pointer
from m2v_gates.reference.runtime.native import NativeStruct, inline, native
from m2v_gates.reference.runtime.state import STATE, RunFault, halt
from m2v_gates.reference.runtime.threads import LANES, exchange_with_all, join

NO_CELL: Final = -1
_BLOCK: Final = 16
_MAX_SLOTS: Final = (1 << 16) - 2
_BAD_TILE: Final = unsupported("a tensor operation on a tile that is empty, dynamic or too large")
_BAD_SCOPE: Final = unsupported("a tensor operation for neither one thread nor whole simdgroups")


class HeldTile(NativeStruct):
    columns: int
    """The extent of dimension 0."""
    rows: int
    """Those of all other dimensions, multiplied."""
    width: int
    height: int
    """The extents of dimensions 1 and 2."""
    threads: int
    """How many share it."""
    slots: int
    """How many each of those has."""
    is_in_blocks: int
    is_transposed: int


TILE: Final = HeldTile()
"""The tile that `set_matrix` or `set_image` described last. Other threads overwrite it."""


@native
def _set_tile(columns: int, width: int, height: int, depth: int, threads: int) -> None:
    if threads != 1 and (threads < LANES or threads % LANES):
        halt(RunFault.Unsupported, _BAD_SCOPE, 0)
    if min(min(columns, width), min(height, depth)) < 1:
        halt(RunFault.Unsupported, _BAD_TILE, 0)
    if float(columns) * width * height * depth > _MAX_SLOTS * threads:
        halt(RunFault.Unsupported, _BAD_TILE, 0)
    TILE.columns = columns
    TILE.rows = width * height * depth
    TILE.width = width
    TILE.height = height
    TILE.threads = threads
    TILE.slots = (columns * TILE.rows + threads - 1) // threads
    TILE.is_in_blocks = False


@native
def set_matrix(role: int, m: int, n: int, k: int, is_transposed: bool, threads: int) -> None:
    """Describes one operand of the product of an m by k matrix with a k by n matrix."""
    rows = k if role == RIGHT else m
    columns = k if role == LEFT else n
    if is_transposed:
        _set_tile(rows, columns, 1, 1, threads)
    else:
        _set_tile(columns, rows, 1, 1, threads)
    TILE.is_in_blocks = threads == LANES and (rows | columns) % _BLOCK == 0
    TILE.is_transposed = is_transposed


@native
def set_image(descriptor: int, threads: int) -> None:
    """Describes the destination of a convolution: channels, width, height and batch."""
    channels = load_integer(descriptor, 4)
    width = load_integer(descriptor + 4, 4)
    height = load_integer(descriptor + 8, 4)
    _set_tile(channels, width, height, load_integer(descriptor + 12, 4), threads)


@inline
def _apple10_cell(lane: int, slot: int) -> int:
    """A lane has four neighbours in each of two rows of a block. Blocks follow each other."""
    block = slot >> 3
    across = TILE.columns // _BLOCK
    row = block // across * _BLOCK + 8 * (slot >> 2 & 1) + 4 * (lane >> 4) + (lane >> 1 & 3)
    column = block % across * _BLOCK + (lane & 8) + 4 * (lane & 1) + (slot & 3)
    return row * TILE.columns + column


@inline
def _apple9_cell(lane: int, slot: int) -> int:
    """A lane has two neighbours in each quarter of a block. The blocks' upper halves come first.

    That is so for the matrix that is multiplied, even if its transpose is what is held.
    """
    blocks = TILE.slots >> 3
    block = (slot >> 2) % blocks
    across = (TILE.rows if TILE.is_transposed else TILE.columns) // _BLOCK
    row = block // across * _BLOCK + 8 * ((slot >> 2) // blocks) + 4 * (lane >> 4) + (lane >> 1 & 3)
    column = block % across * _BLOCK + 4 * (slot & 2) + (lane >> 1 & 4) + 2 * (lane & 1)
    column += slot & 1
    return column * TILE.columns + row if TILE.is_transposed else row * TILE.columns + column


@native
def cell_in(thread: int, slot: int) -> int:
    """The cell in a slot of a thread of the threadgroup, or `NO_CELL`."""
    if slot >= TILE.slots:
        return NO_CELL
    rank = thread % TILE.threads
    if TILE.is_in_blocks:
        return _apple9_cell(rank, slot) if STATE.has_apple9_layout else _apple10_cell(rank, slot)
    cell = slot * TILE.threads + (TILE.threads - 1 - rank if STATE.backward else rank)
    if cell >= TILE.columns * TILE.rows:
        return NO_CELL
    return cell % TILE.rows * TILE.columns + cell // TILE.rows if STATE.backward else cell


@native
def coordinate_of(cell: int, dimension: int) -> int:
    row = cell // TILE.columns
    if dimension < 2:
        return row % TILE.width if dimension else cell % TILE.columns
    return row // TILE.width % TILE.height if dimension == 2 else row // TILE.width // TILE.height


@native
def in_destination(cell: int) -> int:
    """The pointer to a cell in the view that is open as the destination, or 0 if it is outside."""
    x = coordinate_of(cell, 0)
    y = coordinate_of(cell, 1)
    return cell_pointer(DESTINATION, x, y, coordinate_of(cell, 2), coordinate_of(cell, 3))


@native
def meet(threads: int) -> None:
    """Waits for the lanes of this simdgroup, if they share an operation. All must come.

    Simdgroups that share one do not wait for each other, so it orders no access between them.
    """
    if threads > LANES and threads != STATE.group_threads:
        halt(RunFault.TensorScope, 0, threads)
    if threads != 1:
        exchange_with_all()
    else:  # The other lanes may still need the operands of an earlier product.
        site = STATE.site
        join(site)
        STATE.site = site
