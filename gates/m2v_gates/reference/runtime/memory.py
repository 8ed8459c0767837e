"""Memory in which every access is checked for bounds, alignment and races.

A kernel never sees a real address. Its pointers hold an object's number in their top bits, so each
access is checked against the object that the pointer came from.

Every byte that threads share has a *stamp*: a shadow word that says which thread stored to it last,
and when. A load that no barrier or simdgroup operation orders after that store is a race, and gives
an undefined value. A store that races with an earlier load needs no check of its own: in the run
with the threads in reverse order, the store comes first.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Final

from m2v_gates.reference.runtime.floats import F32, decode
from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import (
    I64,
    MAX_OBJECTS,
    MAX_THREADS,
    STATE,
    SYNCED,
    U8,
    Event,
    RunFault,
    fill_undefined,
    halt,
    shift_right,
    undefined,
)
from m2v_gates.reference.runtime.taint import is_in_doubt, spoil


class Space(IntEnum):
    """Where an object lives. All but `Absent` are AIR's address spaces."""

    Thread = 0
    Device = 1
    Constant = 2
    Threadgroup = 3
    Absent = 4
    """A disabled argument. A load from it is undefined but is no fault, since compilers hoist loads
    above the test that guards them."""


OBJECT_SHIFT: Final = 44
"""The bits of a pointer from this one up are its object's number."""

# One entry for each object, by number.
BASE: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The pointer to each object's first byte."""
SIZE: Final = NativeArray[int]("i8", MAX_OBJECTS)
SPACE: Final = NativeArray[int]("i8", MAX_OBJECTS)
DATA: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The real address; for thread memory, the offset in a thread's arena."""
STAMPS: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The real address of its stamps."""
REACH: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""The end of the highest access in this run."""
DIRTY: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""Whether this run has stored to it."""
RACED: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""Whether a load from it has raced with a store in this run."""
DEFINED: Final = NativeArray[int]("i8", MAX_OBJECTS)
"""Whether it is a function constant that has a value."""

SCRATCH_BYTES: Final = 1 << 16
STORE_BUFFER: Final = NativeArray[int]("u1", SCRATCH_BYTES + 8)
"""The bytes that `commit` stores."""
_UNDEFINED_LOAD: Final = NativeArray[int]("u1", SCRATCH_BYTES + 8)
"""What a load reads in place of memory whose contents are undefined."""
UNDEF_BYTES: Final = NativeArray[int]("u1", SCRATCH_BYTES)
"""The bytes of `undef` in this run."""

# A stamp, from its low bits: the thread, three flags, the float format, two flags, and the clock.
_CHANGED: Final = 1 << 10
"""The byte got a new value. A store of the value that was there already races with nothing."""
ATOMIC: Final = 1 << 11
"""The store was atomic, so it does not race with other atomic accesses."""
_TORN: Final = 1 << 12
"""Unordered stores left different values in threadgroup memory. Even after a barrier, which of
them a load sees is undefined."""
FORMAT_SHIFT: Final = 13
_LOADED: Final = 1 << 15
"""Some thread has loaded the byte since."""
_CONTESTED: Final = 1 << 16
"""Two simdgroups tore it. The other one's store may land at any time up to the next barrier, so no
store before that mends it."""
CLOCK_SHIFT: Final = 17

move: Callable[[int, int, int], int] = primitive("memmove", "int int int -> int")


def pointer_to(number: int) -> int:
    """The pointer to the first byte of an object.

    It lies in the middle of the object's range, so that an index that is far out of bounds still
    names that object. It is at no round distance from other objects, so that none is hit by chance.
    """
    return (number << OBJECT_SHIFT) + (1 << OBJECT_SHIFT - 1) + number * 0x1234000


@inline
def _locate(pointer: int, size: int, align: int) -> int:
    """The number of the object that an access is to. Halts if it is out of bounds or misaligned."""
    number = shift_right(pointer, OBJECT_SHIFT)
    if number >= STATE.objects:
        halt(RunFault.OutOfBounds, 0, 0)
    offset = pointer - BASE[number]
    if offset < 0 or size < 0 or offset > SIZE[number] - size:
        halt(RunFault.OutOfBounds, number, offset)
    if offset & (align - 1):
        halt(RunFault.Misaligned, number, offset)
    REACH[number] = max(REACH[number], offset + size)
    return number


@inline
def _is_unordered(stamp: int, space: int) -> bool:
    """Whether nothing orders the store that left this stamp before the running thread.

    - A store by an earlier threadgroup of this run is unordered, in device memory.
    - A store before the last barrier, or by this thread, is ordered.
    - A store by a lane of this simdgroup is ordered once both have been in a simdgroup operation
      since.
    """
    time = stamp >> CLOCK_SHIFT
    if time < STATE.group_start:
        return time >= STATE.run_start and space == Space.Device
    writer = stamp & (MAX_THREADS - 1)
    if time < STATE.last_barrier or writer == STATE.thread:
        return False
    return writer >> 5 != STATE.thread >> 5 or time >= min(SYNCED[writer], SYNCED[STATE.thread])


@native
def _is_racy_read(number: int, offset: int, size: int, flags: int) -> bool:
    """Whether a load races with the last store to any of its bytes. If so, that is recorded.

    Stores whose stamps have any of `flags` are passed over.
    """
    last = 0
    for byte in range(offset, offset + size):
        stamp = I64[STAMPS[number] + 8 * byte]
        if stamp != last and stamp & _CHANGED and not stamp & flags:
            torn = stamp & _TORN and stamp >> CLOCK_SHIFT >= STATE.group_start
            if torn or _is_unordered(stamp, SPACE[number]):
                STATE.events |= Event.RacyRead
                STATE.raced_object = number
                RACED[number] = 1
                return True
        last = stamp
        I64[STAMPS[number] + 8 * byte] = stamp | _LOADED
    return False


@inline
def _overwrites_blindly(stamp: int) -> bool:
    """Whether a store to a buffer replaces another thread's, which nobody has loaded.

    Only a barrier that names device memory orders two such stores. A kernel that has none was not
    written for a launch in which its threads' results overlap.
    """
    if STATE.orders_stores or stamp & _LOADED or stamp >> CLOCK_SHIFT < STATE.run_start:
        return False
    return stamp & (MAX_THREADS - 1) != STATE.thread


@inline
def _read(pointer: int, size: int, align: int, flags: int) -> int:
    number = _locate(pointer, size, align)
    offset = pointer - BASE[number]
    if SPACE[number] == Space.Thread:
        return STATE.private + DATA[number] + offset
    if SPACE[number] == Space.Absent or (
        DIRTY[number] and _is_racy_read(number, offset, size, flags) and not STATE.races_see_stores
    ):
        fill_undefined(_UNDEFINED_LOAD.address, size)
        return _UNDEFINED_LOAD.address
    return DATA[number] + offset


@native
def read(pointer: int, size: int, align: int) -> int:
    """Checks a load, and returns the real address to load from."""
    return _read(pointer, size, align, 0)


@native
def read_atomically(pointer: int, size: int) -> int:
    """As `read`, for a load that does not race with atomic stores."""
    STATE.events |= Event.Atomic
    return _read(pointer, size, size, ATOMIC)


@native
def thread_address(pointer: int, size: int, align: int) -> int:
    """Checks a store to thread memory, and returns the real address to store to."""
    number = _locate(pointer, size, align)
    if SPACE[number] != Space.Thread:
        halt(RunFault.ReadOnly, number, 0)
    return STATE.private + DATA[number] + pointer - BASE[number]


@inline
def _stores_nan(byte: int, fmt: int) -> bool:
    """Whether this byte of `STORE_BUFFER` is part of a NaN. `fmt` is 0 for what is no float."""
    size = 4 if fmt == F32 else 2
    x = decode(bits_at(STORE_BUFFER.address + (byte & -size), size), fmt)
    return fmt != 0 and x != x


@native
def commit(pointer: int, size: int, align: int, flags: int) -> None:
    """Checks a store, and copies its bytes from `STORE_BUFFER` to memory. `flags` go in the stamps.

    Unordered stores to one byte are no fault if they store the same value. If they differ, as two
    NaNs may, that is a fault in device memory, and makes the byte undefined in threadgroup memory.
    """
    number = _locate(pointer, size, align)
    offset = pointer - BASE[number]
    space = SPACE[number]
    if space == Space.Thread:
        move(STATE.private + DATA[number] + offset, STORE_BUFFER.address, size)
        return
    if space == Space.Constant and STATE.initializing:
        move(DATA[number] + offset, STORE_BUFFER.address, size)
        return
    if space != Space.Device and space != Space.Threadgroup:
        halt(RunFault.ReadOnly, number, offset)
    if STATE.helpers and U8[STATE.helpers + STATE.first_thread + STATE.thread]:
        return  # A helper thread's stores have no effect.
    if space == Space.Device and is_in_doubt(STATE.thread) and not flags & ATOMIC:
        spoil(STORE_BUFFER.address, size)
    DIRTY[number] = 1
    data = DATA[number] + offset
    stamps = STAMPS[number] + 8 * offset
    mine = STATE.clock << CLOCK_SHIFT | flags | STATE.thread
    last = -1
    unordered = False
    for byte in range(size):
        old = I64[stamps + 8 * byte]
        if old != last:
            unordered = _is_unordered(old, space) or (
                space == Space.Device and _overwrites_blindly(old)
            )
            last = old
        # Fresh threadgroup memory is undefined, and a store may equal it only by chance.
        fresh = space == Space.Threadgroup and old >> CLOCK_SHIFT < STATE.group_start
        new = mine | _CHANGED if fresh or U8[data + byte] != STORE_BUFFER[byte] else mine
        if unordered:
            new |= _CHANGED if _stores_nan(byte, flags >> FORMAT_SHIFT & 3) else 0
            if new & _CHANGED and not old & flags & ATOMIC:
                if space == Space.Device:
                    halt(RunFault.Collision, number, offset + byte)
                new |= _TORN
                new |= _CONTESTED if (old & (MAX_THREADS - 1)) >> 5 != STATE.thread >> 5 else 0
            new |= old & (_CHANGED | _TORN | _CONTESTED)
        elif old >> CLOCK_SHIFT >= STATE.last_barrier:
            is_anothers = old & (MAX_THREADS - 1) != STATE.thread
            if space == Space.Threadgroup and is_anothers and new & _CHANGED and not old & _LOADED:
                STATE.events |= Event.Overwrite
            new |= old & (_CHANGED | _TORN | _CONTESTED if old & _CONTESTED else _CHANGED)
        I64[stamps + 8 * byte] = new
        U8[data + byte] = STORE_BUFFER[byte]


@native
def fill_store_buffer(pointer: int, size: int) -> None:
    """Loads the bytes at a pointer into `STORE_BUFFER`."""
    move(STORE_BUFFER.address, read(pointer, size, 1), size)


@native
def check_alignment(pointer: int, align: int) -> None:
    """Halts unless a pointer into an object has the alignment that a copy or a fill states."""
    number = shift_right(pointer, OBJECT_SHIFT)
    if 0 < number < STATE.objects and pointer - BASE[number] & (align - 1):
        halt(RunFault.Misaligned, number, pointer - BASE[number])


@native
def copy(target: int, source: int, size: int) -> None:
    """A checked `memcpy`."""
    while size:
        part = size if 0 < size < SCRATCH_BYTES else SCRATCH_BYTES
        fill_store_buffer(source, part)
        commit(target, part, 1, 0)
        target += part
        source += part
        size -= part


@native
def fill(target: int, value: int, size: int) -> None:
    """A checked `memset`."""
    while size:
        part = size if 0 < size < SCRATCH_BYTES else SCRATCH_BYTES
        for byte in range(part):
            STORE_BUFFER[byte] = value
        commit(target, part, 1, 0)
        target += part
        size -= part


@inline
def bits_at(address: int, size: int) -> int:
    """Reads up to 8 bytes at a real address, as an unsigned number."""
    bits = 0
    for byte in range(size):
        bits |= U8[address + byte] << 8 * byte
    return bits


@inline
def store_bits(pointer: int, size: int, bits: int, flags: int) -> None:
    """A checked store of up to 8 bytes, which must be aligned to their size. `flags` is 0 for a
    plain store of an integer, and may hold `ATOMIC` and a float format at `FORMAT_SHIFT`."""
    I64[STORE_BUFFER.address] = bits
    commit(pointer, size, size, flags)


@native
def check_index(index: int, count: int) -> int:
    """The index if it is in a vector of `count` lanes, or else one that changes from run to run."""
    return index if 0 <= index < count else shift_right(undefined(Event.Range), 1) % count
