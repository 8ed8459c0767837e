"""Vulkan's memory model: which accesses of two invocations are ordered.

An access of thread t happens before one of thread u if, in this order,

1. t *releases* that kind of memory, with a scope that includes u;
2. t *publishes* its releases, by arriving at a control barrier or by an atomic write;
3. u *observes* that, by leaving the barrier or by an atomic read;
4. u *acquires* that kind of memory, with a scope that includes t.

Each thread keeps the time of these four steps for each `MemoryKind` and `Reach`. Nothing else
orders threads: not the order in which they run here, and not sharing a subgroup.

One thread can act for its workgroup. What it has acquired from the workgroup, it publishes to the
device with its own releases. What it has acquired from the device, the next barrier passes on.

An access leaves a *stamp*: its time, its variable's alias class, its flags and its thread.
"""

from __future__ import annotations

from enum import IntEnum
from typing import Final

from m2v_gates.reference.runtime.native import inline, native
from m2v_gates.reference.runtime.state import I64
from m2v_gates.strict.machine.state import ACTIVE, STRICT, Column, field, thread
from m2v_gates.strict.machine.tangles import has_missed
from m2v_gates.strict.rules import RaceCause


class Reach(IntEnum):
    """A scope, or the least one that includes two threads."""

    Invocation = 0
    Subgroup = 1
    Workgroup = 2
    Device = 3


class MemoryKind(IntEnum):
    """What a barrier's semantics can name."""

    Workgroup = 0
    Buffer = 1
    Image = 2


_RELEASED: Final = 0
_PUBLISHED: Final = 1
_OBSERVED: Final = 2
_ACQUIRED: Final = 3
_KINDS: Final = len(MemoryKind)
CLOCK_BYTES: Final = 8 * 4 * _KINDS * Reach.Device
"""Of one thread."""

_NOBODY: Final = 0
"""No invocation has this thread number. Its clock holds, for each kind of memory, the time of the
running workgroup's first acquire from the device, and that workgroup's number."""

THREAD_MASK: Final = (1 << 26) - 1
STAMP_COHERENT: Final = 1 << 26
STAMP_REPEATED: Final = 1 << 27
"""The access stored the value that was there already, or others did so after it."""
ATOMIC_SHIFT: Final = 28
"""Of two bits with an atomic's scope. A plain access has `Reach.Invocation`."""
ALIAS_SHIFT: Final = 30
TIME_SHIFT: Final = 38
LAST_TICK: Final = (1 << 63 - TIME_SHIFT) - 1


@inline
def _clock(step: int, owner: int, kind: int, reach: int) -> int:
    """The address of the time at which a thread last took a step."""
    return STRICT.clocks + CLOCK_BYTES * owner + 8 * (4 * (_KINDS * (reach - 1) + kind) + step)


@inline
def _carry(source: int, target: int, kinds: int, widest: int) -> None:
    """Takes the step `target` in the current lane, for all that `source` has covered."""
    for reach in range(Reach.Subgroup, widest + 1):
        for kind in range(_KINDS):
            if kinds >> kind & 1:
                place = _clock(target, thread(), kind, reach)
                I64[place] = max(I64[place], I64[_clock(source, thread(), kind, reach)])


@inline
def _set(step: int, time: int, kinds: int, widest: int) -> None:
    for reach in range(Reach.Subgroup, widest + 1):
        for kind in range(_KINDS):
            if kinds >> kind & 1:
                place = _clock(step, thread(), kind, reach)
                I64[place] = max(I64[place], time)


@inline
def _publish_for_workgroup(kind: int) -> None:
    """Publishes to the device what the current lane has acquired from its workgroup."""
    own = thread()
    released = I64[_clock(_RELEASED, own, kind, Reach.Device)]
    is_latest = released == I64[_clock(_RELEASED, own, kind, Reach.Workgroup)]
    published = I64[_clock(_PUBLISHED, own, kind, Reach.Device)]
    if is_latest and published < I64[_clock(_PUBLISHED, own, kind, Reach.Workgroup)]:
        acquired = I64[_clock(_ACQUIRED, own, kind, Reach.Workgroup)]
        for other in range(STRICT.workgroup, STRICT.workgroup + STRICT.subgroups * STRICT.lanes):
            time = min(acquired, I64[_clock(_PUBLISHED, other, kind, Reach.Workgroup)])
            place = _clock(_PUBLISHED, other, kind, Reach.Device)
            I64[place] = max(I64[place], time)


@inline
def _acquire_through_workgroup(kind: int) -> None:
    """Notes an acquire from the device by an active lane, or shares in one before the barrier."""
    time = _clock(_ACQUIRED, _NOBODY, kind, Reach.Device)
    workgroup = _clock(_ACQUIRED, _NOBODY, kind, Reach.Workgroup)
    is_noted = I64[workgroup] == STRICT.workgroup
    if is_noted or field(Column.B) == Reach.Device:
        for n in range(STRICT.count):
            STRICT.lane = ACTIVE[n]
            own = _clock(_ACQUIRED, thread(), kind, Reach.Device)
            if is_noted and I64[time] < STRICT.met:
                I64[own] = max(I64[own], I64[time])
            elif I64[own] and not is_noted:
                I64[time] = I64[own]
                I64[workgroup] = STRICT.workgroup


@native
def publish(widest: int) -> None:
    if widest == Reach.Device:
        for kind in range(_KINDS):
            _publish_for_workgroup(kind)
    _carry(_RELEASED, _PUBLISHED, -1, widest)


@native
def observe(time: int, widest: int) -> None:
    _set(_OBSERVED, time, -1, widest)


@native
def release() -> None:
    """Releases the kinds of memory in the mask A, with scope B."""
    STRICT.clock += 1
    for n in range(STRICT.count):
        STRICT.lane = ACTIVE[n]
        _set(_RELEASED, STRICT.clock, field(Column.A), field(Column.B))


@native
def acquire() -> None:
    """Acquires the kinds of memory in the mask A, with scope B."""
    for n in range(STRICT.count):
        STRICT.lane = ACTIVE[n]
        _carry(_OBSERVED, _ACQUIRED, field(Column.A), field(Column.B))
    for kind in range(_KINDS):
        if field(Column.A) >> kind & 1 and field(Column.B) >= Reach.Workgroup:
            _acquire_through_workgroup(kind)


@native
def arrive() -> None:
    """Arrives at a control barrier with execution scope A."""
    for n in range(STRICT.count):
        STRICT.lane = ACTIVE[n]
        publish(field(Column.A))


@native
def depart() -> None:
    """Leaves a control barrier with execution scope A."""
    time = STRICT.met if field(Column.A) == Reach.Workgroup else STRICT.clock
    for n in range(STRICT.count):
        STRICT.lane = ACTIVE[n]
        observe(time, field(Column.A))


@inline
def distance(stamp: int) -> int:
    """The least scope that includes the current thread and that of a stamp."""
    slot = (stamp & THREAD_MASK) - STRICT.workgroup - STRICT.first_slot
    if 0 <= slot < STRICT.lanes:
        return Reach.Invocation if slot == STRICT.lane else Reach.Subgroup
    return Reach.Workgroup if stamp & THREAD_MASK >= STRICT.workgroup else Reach.Device


@inline
def race_cause(earlier: int, now: int, kind: int) -> int:
    """Why two accesses are not ordered, as a `RaceCause`. It is 0 if they are, or need not be."""
    reach = distance(earlier)
    # Each workgroup has its own workgroup memory, so a stamp of an earlier one means nothing.
    if earlier == 0 or (reach == Reach.Device and kind == MemoryKind.Workgroup):
        return 0
    if (earlier ^ now) >> ALIAS_SHIFT & 0xFF:
        return RaceCause.NotAliased
    atomic = min(earlier >> ATOMIC_SHIFT & 3, now >> ATOMIC_SHIFT & 3)
    if reach <= atomic:
        return 0
    until = 0
    if STRICT.clocks:
        published = I64[_clock(_PUBLISHED, earlier & THREAD_MASK, kind, reach)]
        until = min(published, I64[_clock(_ACQUIRED, thread(), kind, reach)])
    if earlier >> TIME_SHIFT >= until:
        return RaceCause.AtomicScope if atomic else RaceCause.NoBarrier
    if STRICT.tangles and reach == Reach.Subgroup:
        lane = (earlier & THREAD_MASK) - STRICT.workgroup - STRICT.first_slot
        if has_missed(lane, earlier >> TIME_SHIFT):
            return RaceCause.Apart
    return 0 if earlier & now & STAMP_COHERENT else RaceCause.NotCoherent
