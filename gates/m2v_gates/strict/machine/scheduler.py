"""Runs a dispatch: workgroups one after another, and each subgroup until it meets a barrier.

Rows are in structured order: a merge block comes after all the blocks of its construct. Lanes that
part at a branch wait at their targets, and those at the lowest row run next. So they meet again
at the merge block. `tangles` says which of them a device need not have brought together.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import I64
from m2v_gates.strict.machine.ordering import LAST_TICK
from m2v_gates.strict.machine.state import (
    ACTIVE,
    MAX_LANES,
    ROW_BYTES,
    STRICT,
    Column,
    Pause,
    Preset,
    breach,
    field,
    is_whole_subgroup,
    register,
)
from m2v_gates.strict.machine.tangles import close_poll, leaves_poll, start_workgroup
from m2v_gates.strict.rules import Breach

_NOWHERE: Final = (1 << 63) - 1
_ROW_OVERHEAD: Final = 4
"""What a row costs in fuel besides one for each active lane."""
_WAITING: Final = NativeArray[int]("i8", MAX_LANES)
"""The row at which each lane of the running subgroup waits, or `_NOWHERE`."""

call_address: Callable[[int], None] = primitive(
    "call_address", "int -> None", "%f = inttoptr i64 %a to ptr", "call void %f()"
)


@inline
def _target(column: int) -> int:
    return STRICT.program + ROW_BYTES * field(column)


@native
def _resume_earliest() -> None:
    """Activates the lanes that wait at the lowest row. None may be active."""
    first = _NOWHERE
    for lane in range(STRICT.lanes):
        first = min(first, _WAITING[lane])
    if first == _NOWHERE:
        STRICT.pause = Pause.Finished
        return
    count = 0
    mask = 0
    second = _NOWHERE
    for turn in range(STRICT.lanes):
        lane = STRICT.lanes - 1 - turn if STRICT.backward else turn
        if _WAITING[lane] == first:
            _WAITING[lane] = _NOWHERE
            ACTIVE[count] = lane
            count += 1
            mask |= 1 << lane
        second = min(second, _WAITING[lane])
    STRICT.next_row = first
    STRICT.earliest = second
    STRICT.count = count
    STRICT.mask = mask
    STRICT.lane = ACTIVE[0]


@inline
def _go(target: int) -> None:
    if target < STRICT.earliest:
        STRICT.next_row = target
    else:
        for n in range(STRICT.count):
            _WAITING[ACTIVE[n]] = target
        _resume_earliest()


@native
def jump() -> None:
    """Goes to row A."""
    _go(_target(Column.A))


@native
def branch() -> None:
    """Goes to row B where register A is true, and else to row C."""
    condition = register(Column.A)
    taken = 0
    for n in range(STRICT.count):
        taken += I64[condition + 8 * ACTIVE[n]]
    if taken in (0, STRICT.count):
        _go(_target(Column.B if taken else Column.C))
        return
    for n in range(STRICT.count):
        _WAITING[ACTIVE[n]] = _target(Column.B if I64[condition + 8 * ACTIVE[n]] else Column.C)
    _resume_earliest()


@native
def finish() -> None:
    """Ends the active invocations."""
    _resume_earliest()


@native
def unreachable() -> None:
    breach(Breach.Unreachable)


@native
def wait_for_workgroup() -> None:
    """Stops at a barrier. Register A tells apart its dynamic instances."""
    if not is_whole_subgroup():
        breach(Breach.DivergentBarrier)
    else:
        STRICT.instance = I64[register(Column.A) + 8 * ACTIVE[0]]
        STRICT.pause = Pause.AtBarrier


@native
def _run_subgroup(number: int, start: int) -> None:
    """Runs all the invocations of a subgroup from row `start`, until they pause."""
    STRICT.first_slot = number * STRICT.lanes
    STRICT.registers = STRICT.register_files + number * STRICT.register_file_bytes
    STRICT.pause = Pause.Running
    for lane in range(STRICT.lanes):
        _WAITING[lane] = start if I64[STRICT.present + 8 * number] >> lane & 1 else _NOWHERE
    _resume_earliest()
    while STRICT.pause == Pause.Running:
        row = STRICT.next_row
        STRICT.row = row
        STRICT.next_row = row + ROW_BYTES
        STRICT.fuel -= STRICT.count + _ROW_OVERHEAD
        call_address(I64[row])
        if STRICT.fuel < 0 or STRICT.clock >= LAST_TICK:
            breach(Breach.Endless)


@native
def _run_to_barrier(start: int) -> int:
    """Runs the workgroup from row `start`. Returns the row of the barrier at which it then waits,
    or 0 if it has ended."""
    barrier = -1
    instance = 0
    poll = 0
    while True:
        for turn in range(STRICT.subgroups):
            number = STRICT.subgroups - 1 - turn if STRICT.backward else turn
            if poll and not leaves_poll(number, poll):
                continue
            _run_subgroup(number, poll + ROW_BYTES if poll else start)
            STRICT.untouched = False
            if STRICT.pause == Pause.Breached:
                return 0
            if STRICT.pause == Pause.AtPoll:
                continue
            reached = STRICT.row if STRICT.pause == Pause.AtBarrier else 0
            if barrier < 0:
                barrier = reached
                instance = STRICT.instance
            elif reached != barrier or (reached and STRICT.instance != instance):
                STRICT.row = reached or barrier
                breach(Breach.DivergentBarrier)
                return 0
        poll = close_poll() if STRICT.tangles else 0
        if poll == 0:
            break
    return barrier


@native
def _run_workgroup() -> None:
    STRICT.untouched = True
    if STRICT.tangles:
        start_workgroup()
    barrier = _run_to_barrier(STRICT.program)
    while barrier:
        STRICT.clock += 1
        STRICT.met = STRICT.clock
        barrier = _run_to_barrier(barrier + ROW_BYTES)


@inline
def _preset(number: int, value: int) -> None:
    """Sets a register in every lane of the workgroup."""
    for subgroup in range(STRICT.subgroups):
        start = STRICT.register_files + subgroup * STRICT.register_file_bytes
        for lane in range(STRICT.lanes):
            I64[start + 8 * (number * STRICT.lanes + lane)] = value


@native
def run_dispatch() -> None:
    total = STRICT.groups_x * STRICT.groups_y * STRICT.groups_z
    for turn in range(total):
        group = total - 1 - turn if STRICT.backward else turn
        _preset(Preset.WorkgroupId, group % STRICT.groups_x)
        _preset(Preset.WorkgroupId + 1, group // STRICT.groups_x % STRICT.groups_y)
        _preset(Preset.WorkgroupId + 2, group // STRICT.groups_x // STRICT.groups_y)
        _run_workgroup()
        if STRICT.pause == Pause.Breached:
            return
        STRICT.workgroup += STRICT.subgroups * STRICT.lanes
