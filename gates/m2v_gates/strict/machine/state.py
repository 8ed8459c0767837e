"""The state of a run, and how a handler reads its row.

A register holds one scalar for each lane of a subgroup, as 64 bits of which the unused ones are
zero. An invocation's *slot* is its subgroup's number times the subgroup size, plus its lane. Its
*thread* number is its slot plus `STRICT.workgroup`, and is unique in the launch.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import IntEnum
from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, inline, native, primitive
from m2v_gates.reference.runtime.state import I64, scramble, shift_right
from m2v_gates.strict.rules import Freedom

MAX_LANES: Final = 64


class Column(IntEnum):
    """The 64-bit fields of a row. Those from `Allowed` on belong to one run."""

    Handler = 0
    Result = 1
    A = 2
    B = 3
    C = 4
    D = 5
    Width = 6
    """The bits of the operands."""
    ResultWidth = 7
    Allowed = 8
    """The freedoms that the run may take in this row."""
    Taken = 9
    """Those that it took. The next fields describe the first time."""
    Thread = 10
    RaceCause = 11
    OtherThread = 12
    OtherRow = 13
    """The address of the row that this one raced with, or 0 if that is not known."""


ROW_BYTES: Final = 8 * len(Column)


class Preset(IntEnum):
    """The first registers, which say where an invocation is. Extents take three each."""

    WorkgroupId = 0
    WorkgroupCount = 3
    LocalId = 6
    LocalIndex = 9
    Lane = 10
    SubgroupId = 11
    SubgroupSize = 12
    SubgroupCount = 13
    FirstFree = 14


class Pause(IntEnum):
    """Why a subgroup has stopped running."""

    Running = 0
    AtBarrier = 1
    Finished = 2
    Breached = 3
    AtPoll = 4


class StrictState(NativeStruct):
    # The launch.
    program: int
    """The address of the first row."""
    register_files: int
    register_file_bytes: int
    """Of one subgroup."""
    lanes: int
    subgroups: int
    present: int
    """The address of a mask for each subgroup, of the lanes that hold an invocation."""
    groups_x: int
    groups_y: int
    groups_z: int
    regions: int
    clocks: int
    """The address of the threads' clocks, or 0 if the module never synchronizes."""
    doomed: int
    """How many reads are known to race with a later write."""
    replays: int
    """Whether those reads were found by an earlier run, and so give undefined values in this."""
    tangles: int
    """The address of a record for each subgroup, or 0 if lanes meet at every merge block."""
    polls_workgroup: int
    """Whether they meet only in flow that is uniform in the workgroup, not just the subgroup."""

    # How the device behaves. A set of float widths is the sum of its members, such as 16 + 32.
    backward: int
    """Whether workgroups, subgroups and lanes take their turns from last to first."""
    seed: int
    """Of undefined values and of errors. With 0, undefined values have every bit set."""
    may_flush: int
    must_flush: int
    may_truncate: int
    must_truncate: int
    may_lose_sign: int

    # The workgroup that is running.
    workgroup: int
    """The thread number of its slot 0."""
    untouched: int
    """Whether none of its subgroups has had a turn yet."""
    clock: int
    met: int
    """The clock when all its invocations last met at a barrier."""
    fuel: int

    # The subgroup that is running.
    first_slot: int
    registers: int
    row: int
    next_row: int
    count: int
    """Of its active lanes."""
    mask: int
    lane: int
    """The one that a handler is working on."""
    earliest: int
    """The lowest row at which any other lane waits."""
    pause: int
    breach: int
    culprit: int
    """The thread that caused the breach."""
    instance: int
    """Tells apart the loop iterations in which it can reach one barrier."""


STRICT: Final = StrictState()
ACTIVE: Final = NativeArray[int]("i8", MAX_LANES)
"""The active lanes, in the order in which they act."""

operation: Callable[..., int] = primitive("operation", "-> int")
"""Stands for the function that a handler is `specialized` with."""


@inline
def field(column: int) -> int:
    return I64[STRICT.row + 8 * column]


@inline
def register(column: int) -> int:
    """The address of lane 0 of the register that a field of this row names."""
    return STRICT.registers + 8 * STRICT.lanes * field(column)


@inline
def ones(width: int) -> int:
    return shift_right(-1, 64 - width)


@inline
def signed(bits: int, width: int) -> int:
    return bits << 64 - width >> 64 - width


@inline
def thread() -> int:
    return STRICT.workgroup + STRICT.first_slot + STRICT.lane


@inline
def is_whole_subgroup() -> bool:
    """Whether all its invocations are active."""
    return STRICT.mask == I64[STRICT.present + 8 * (STRICT.first_slot // STRICT.lanes)]


@inline
def may(freedom: int) -> bool:
    return field(Column.Allowed) & freedom != 0


@native
def takes(freedom: int) -> bool:
    """Whether the run takes a freedom in this row. Ask only where that changes a value."""
    if not may(freedom):
        return False
    if field(Column.Taken) == 0:
        I64[STRICT.row + 8 * Column.Thread] = thread()
    I64[STRICT.row + 8 * Column.Taken] |= freedom
    return True


@inline
def arbitrary(salt: int) -> int:
    """The bits of an undefined value. They do not depend on what the run has done so far."""
    if STRICT.seed == 0:
        return -1
    return scramble(scramble(STRICT.seed + (STRICT.row - STRICT.program << 32) + thread()) + salt)


@native
def undefined_result(usual: int) -> int:
    """An undefined result. `usual` is what a forgiving device gives."""
    return arbitrary(0) if takes(Freedom.UndefinedResult) else usual


@native
def breach(rule: int) -> None:
    """Ends the run. Only the first breach is kept."""
    if STRICT.pause != Pause.Breached:
        STRICT.pause = Pause.Breached
        STRICT.breach = rule
        STRICT.culprit = thread()
