"""Checked memory.

A kernel never sees a real address. Its pointers hold an object's number in their top bits, so each
access is checked against the object that the pointer came from. Every shared byte has a stamp that
says which thread wrote it last, and when. A read that is not ordered after that write gives an
undefined value; runs in both directions turn a write after a read into that case too.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import (
    I64,
    MAX_OBJECTS,
    MAX_THREADS,
    SYNCED,
    U8,
    Event,
    RunFault,
    S,
    fill_undefined,
    halt,
    shift_right,
    undefined,
)


class Space(IntEnum):
    Thread = 0
    Device = 1
    Constant = 2
    Threadgroup = 3
    Absent = 4
    """A disabled argument: compilers hoist loads above the test that guards it."""


OBJECT_SHIFT: Final = 44
BASE: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The pointer to each object's first byte."""
SIZE: Final = NativeArray[int]("i8", MAX_OBJECTS)
SPACE: Final = NativeArray[int]("i8", MAX_OBJECTS)
DATA: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The real address; for thread memory, the offset in a thread's arena."""
STAMPS: Final = NativeArray[int]("i8", MAX_OBJECTS)
REACH: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The end of the highest access."""
DIRTY: Final = NativeArray[int]("i8", MAX_OBJECTS)
DEFINED: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""Whether a function constant has a value."""

SCRATCH_BYTES: Final = 1 << 16
STAGE: Final = NativeArray[int]("u1", SCRATCH_BYTES + 8)
"""The bytes that `commit` stores."""
JUNK: Final = NativeArray[int]("u1", SCRATCH_BYTES + 8)
POISON: Final = NativeArray[int]("u1", SCRATCH_BYTES)
"""The bytes of `undef` in this run."""

# A stamp, from its low bits: the thread, three flags, the float format stored, and the clock.
_CHANGED: Final = 1 << 10
ATOMIC: Final = 1 << 11
_TORN: Final = 1 << 12
FORMAT_SHIFT: Final = 13
CLOCK_SHIFT: Final = 16

move: Callable[[int, int, int], int] = primitive("memmove", "int int int -> int")


def pointer_to(number: int) -> int:
    """Far from both ends of the object's range, and at no round distance from other objects."""
    return (number << OBJECT_SHIFT) + (1 << OBJECT_SHIFT - 1) + number * 0x1234000


@inline
def _locate(pointer: int, size: int, align: int) -> int:
    number = shift_right(pointer, OBJECT_SHIFT)
    if number >= S.objects:
        halt(RunFault.OutOfBounds, 0, 0)
    offset = pointer - BASE[number]
    if offset < 0 or size < 0 or offset > SIZE[number] - size:
        halt(RunFault.OutOfBounds, number, offset)
    if offset & (align - 1):
        halt(RunFault.Misaligned, number, offset)
    REACH[number] = max(REACH[number], offset + size)
    return number


@inline
def _unordered(stamp: int, space: int) -> bool:
    """Whether the running thread might have come before the write that left this stamp."""
    time = stamp >> CLOCK_SHIFT
    if time < S.group_start:
        return time >= S.run_start and space == Space.Device
    writer = stamp & (MAX_THREADS - 1)
    if time < S.last_barrier or writer == S.thread:
        return False
    return writer >> 5 != S.thread >> 5 or time >= min(SYNCED[writer], SYNCED[S.thread])


@native
def _racy(number: int, offset: int, size: int, flags: int) -> bool:
    last = 0
    for byte in range(offset, offset + size):
        stamp = I64[STAMPS[number] + 8 * byte]
        if stamp != last and stamp & _CHANGED and not stamp & flags:
            torn = stamp & _TORN and stamp >> CLOCK_SHIFT >= S.group_start
            if torn or _unordered(stamp, SPACE[number]):
                S.events |= Event.RacyRead
                S.raced_object = number
                return True
        last = stamp
    return False


@inline
def _read(pointer: int, size: int, align: int, flags: int) -> int:
    number = _locate(pointer, size, align)
    offset = pointer - BASE[number]
    if SPACE[number] == Space.Thread:
        return S.private + DATA[number] + offset
    if SPACE[number] == Space.Absent or (DIRTY[number] and _racy(number, offset, size, flags)):
        fill_undefined(JUNK.address, size)
        return JUNK.address
    return DATA[number] + offset


@native
def read(pointer: int, size: int, align: int) -> int:
    """The real address to load from."""
    return _read(pointer, size, align, 0)


@native
def read_atomically(pointer: int, size: int) -> int:
    S.events |= Event.Atomic
    return _read(pointer, size, size, ATOMIC)


@native
def own(pointer: int, size: int, align: int) -> int:
    """The real address to store to, in thread memory."""
    number = _locate(pointer, size, align)
    if SPACE[number] != Space.Thread:
        halt(RunFault.ReadOnly, number, 0)
    return S.private + DATA[number] + pointer - BASE[number]


@native
def commit(pointer: int, size: int, align: int, flags: int) -> None:
    """Store the bytes in `STAGE`. Unordered stores may overlap if they agree."""
    number = _locate(pointer, size, align)
    offset = pointer - BASE[number]
    space = SPACE[number]
    if space == Space.Thread:
        move(S.private + DATA[number] + offset, STAGE.address, size)
        return
    if space == Space.Constant and S.initializing:
        move(DATA[number] + offset, STAGE.address, size)
        return
    if space != Space.Device and space != Space.Threadgroup:
        halt(RunFault.ReadOnly, number, offset)
    if S.helpers and U8[S.helpers + S.first_thread + S.thread]:
        return
    DIRTY[number] = 1
    data = DATA[number] + offset
    stamps = STAMPS[number] + 8 * offset
    mine = S.clock << CLOCK_SHIFT | flags | S.thread
    last = -1
    unordered = False
    for byte in range(size):
        old = I64[stamps + 8 * byte]
        if old != last:
            unordered = _unordered(old, space)
            last = old
        # Fresh threadgroup memory holds junk, which a store may equal by chance.
        fresh = space == Space.Threadgroup and old >> CLOCK_SHIFT < S.group_start
        new = mine | _CHANGED if fresh or U8[data + byte] != STAGE[byte] else mine
        if unordered:
            if new & _CHANGED and not old & flags & ATOMIC:
                if space == Space.Device:
                    halt(RunFault.Collision, number, offset + byte)
                new |= _TORN
            new |= old & (_CHANGED | _TORN)
        elif old >> CLOCK_SHIFT >= S.last_barrier:
            new |= old & _CHANGED
        I64[stamps + 8 * byte] = new
        U8[data + byte] = STAGE[byte]


@native
def stage(pointer: int, size: int) -> None:
    move(STAGE.address, read(pointer, size, 1), size)


@native
def copy(target: int, source: int, size: int) -> None:
    while size:
        part = size if 0 < size < SCRATCH_BYTES else SCRATCH_BYTES
        stage(source, part)
        commit(target, part, 1, 0)
        target += part
        source += part
        size -= part


@native
def fill(target: int, value: int, size: int) -> None:
    while size:
        part = size if 0 < size < SCRATCH_BYTES else SCRATCH_BYTES
        for byte in range(part):
            STAGE[byte] = value
        commit(target, part, 1, 0)
        target += part
        size -= part


@inline
def bits_at(address: int, size: int) -> int:
    """Up to 8 bytes at a real address."""
    bits = 0
    for byte in range(size):
        bits |= U8[address + byte] << 8 * byte
    return bits


@inline
def store_bits(pointer: int, size: int, bits: int, flags: int) -> None:
    I64[STAGE.address] = bits
    commit(pointer, size, size, flags)


@native
def check_index(index: int, count: int) -> int:
    """A vector's lane, or any lane when it is out of range."""
    return index if 0 <= index < count else shift_right(undefined(Event.Range), 1) % count
