"""Putting values together, taking them apart, and reading their bits as another type."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import Final

from m2v_gates.strict.decode.arithmetic import chunks
from m2v_gates.strict.decode.constants import inserted, shuffled
from m2v_gates.strict.decode.frames import CallFrame, Decode, Registers
from m2v_gates.strict.decode.index import Words
from m2v_gates.strict.decode.rows import RowTable
from m2v_gates.strict.machine import integers, memory
from metal2vulkan.spirv.names import Op


def rechunked(rows: RowTable, registers: Sequence[int], width: int, to: int) -> Registers:
    """The same bits as scalars of another width. The first scalar has the lowest bits."""
    if width == to:
        return tuple(registers)
    if width > to:
        return tuple(
            rows.apply(integers.shift_logical, width, whole, rows.constant(shift), to=to)
            for whole in registers
            for shift in range(0, width, to)
        )

    def joined(high: int, low: int) -> int:
        moved = rows.apply(integers.shift_left, to, high, rows.constant(width))
        return rows.apply(integers.bit_or, to, moved, low)

    return tuple(reduce(joined, parts[::-1]) for parts in chunks(tuple(registers), to // width))


def _bitcast(frame: CallFrame, words: Words) -> None:
    """Also the conversions between pointers and integers."""
    rows, source, target = frame.rows, frame.layout(words[2]), frame.types.layouts[words[0]]
    registers = frame.value(words[2])
    if source.opcode == Op.TypePointer:
        mask = rows.constant(memory.ADDRESS_MASK)
        registers = (rows.apply(integers.bit_and, 64, *registers, mask),)
    if source.is_float and source.width == 16:  # Clears what `narrow_to_half` keeps beside it.
        registers = tuple(rows.apply(integers.copy, 16, each) for each in registers)
    if source.count == target.count:
        registers = tuple(
            rows.apply(integers.copy, target.width, each) if target.width < source.width else each
            for each in registers
        )
    else:
        registers = rechunked(rows, registers, source.width, target.width)
    if target.opcode == Op.TypePointer:
        registers = (rows.apply(memory.from_address, 64, *registers),)
    frame.define(words, registers)


def _copy(frame: CallFrame, words: Words) -> None:
    if frame.is_pointer(words[2]):
        frame.define_pointer(words, frame.pointer(words[2]))
    else:
        frame.define(words, frame.value(words[2]))


def _undefined(frame: CallFrame, words: Words) -> None:
    leaves = frame.types.layouts[words[0]].leaves
    frame.define(words, [frame.rows.undefined(leaf.width) for leaf in leaves])


def _construct(frame: CallFrame, words: Words) -> None:
    frame.define(words, [register for part in words[2:] for register in frame.value(part)])


def _extract(frame: CallFrame, words: Words) -> None:
    frame.define(words, frame.value(words[2])[frame.layout(words[2]).select(words[3:])])


def _insert(frame: CallFrame, words: Words) -> None:
    where = frame.layout(words[3]).select(words[4:])
    frame.define(words, inserted(frame.value(words[3]), frame.value(words[2]), where))


def _shuffle(frame: CallFrame, words: Words) -> None:
    undefined = partial(frame.rows.undefined, frame.layout(words[2]).width)
    both = frame.value(words[2]) + frame.value(words[3])
    frame.define(words, shuffled(both, words[4:], undefined))


def _transpose(frame: CallFrame, words: Words) -> None:
    matrix = frame.value(words[2])
    height = len(matrix) // frame.layout(words[2]).length
    frame.define(words, [register for row in range(height) for register in matrix[row::height]])


def _chosen(rows: RowTable, index: int, number: int, new: int, old: int) -> int:
    is_it = rows.apply(integers.equal, 64, index, rows.constant(number))
    return rows.apply(integers.select, 64, is_it, new, old)


def _if_in_range(frame: CallFrame, vector: int, index: int, results: Sequence[int]) -> list[int]:
    rows, layout = frame.rows, frame.layout(vector)
    in_range = rows.apply(integers.unsigned_less, 64, index, rows.constant(layout.count))
    return [rows.apply(integers.defined_if, layout.width, in_range, each) for each in results]


def _extract_dynamic(frame: CallFrame, words: Words) -> None:
    index = frame.scalar(words[3])
    result, *others = frame.value(words[2])
    for number, component in enumerate(others, 1):
        result = _chosen(frame.rows, index, number, component, result)
    frame.define(words, _if_in_range(frame, words[2], index, [result]))


def _insert_dynamic(frame: CallFrame, words: Words) -> None:
    new, index, vector = frame.scalar(words[3]), frame.scalar(words[4]), frame.value(words[2])
    results = [_chosen(frame.rows, index, number, new, old) for number, old in enumerate(vector)]
    frame.define(words, _if_in_range(frame, words[2], index, results))


COMPOSITES: Final[Mapping[int, Decode]] = {
    Op.Bitcast: _bitcast,
    Op.ConvertPtrToU: _bitcast,
    Op.ConvertUToPtr: _bitcast,
    Op.CopyObject: _copy,
    Op.CopyLogical: _copy,
    Op.Undef: _undefined,
    Op.CompositeConstruct: _construct,
    Op.CompositeExtract: _extract,
    Op.CompositeInsert: _insert,
    Op.VectorShuffle: _shuffle,
    Op.Transpose: _transpose,
    Op.VectorExtractDynamic: _extract_dynamic,
    Op.VectorInsertDynamic: _insert_dynamic,
}
