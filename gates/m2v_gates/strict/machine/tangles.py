"""Which lanes a device must have together, if the module does not ask for maximal reconvergence.

A *tangle* is the invocations that run one dynamic instance of an instruction. Those that take the
same path stay in one. Those that part are promised to meet only at the merge block of a construct
that a whole *group* entered in uniform flow, and leaves by that block. The group is the workgroup,
or with `SubgroupUniformControlFlowKHR` the subgroup.

The scheduler brings lanes together at every merge block all the same. But each lane carries a hash
of its path since flow was last uniform, and an operation between lanes sees only those with its
own. To find out what the whole workgroup does, its subgroups pause for a *poll*: at each branch in
uniform flow, and at each merge block where flow may become uniform again.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.reference.runtime.native import inline, native
from m2v_gates.reference.runtime.state import I64, scramble
from m2v_gates.strict.machine.state import (
    ACTIVE,
    MAX_LANES,
    STRICT,
    Column,
    Pause,
    field,
    is_whole_subgroup,
    register,
    takes,
)
from m2v_gates.strict.rules import Freedom

# The words of a subgroup's record.
_IS_SPLIT: Final = 0
"""Whether its group's flow is not uniform."""
_POLL: Final = 1
"""The row at which it waits for a poll, or 0."""
_VOTE: Final = 2
_HAS_MISSED: Final = 3
"""Whether any word from `_MISSED` on is set."""
_PATHS: Final = 4
_LAST_BARRIERS: Final = _PATHS + MAX_LANES
"""The time of each lane's last control barrier."""
_MISSED: Final = _LAST_BARRIERS + MAX_LANES
"""For each pair of lanes that were apart at their last barrier: 1 more than the time at which they
were last together at one."""
RECORD_WORDS: Final = _MISSED + MAX_LANES * MAX_LANES


@inline
def _of(subgroup: int, word: int) -> int:
    return STRICT.tangles + 8 * (RECORD_WORDS * subgroup + word)


@inline
def _own(word: int) -> int:
    return _of(STRICT.first_slot // STRICT.lanes, word)


@inline
def path(lane: int) -> int:
    return I64[_own(_PATHS + lane)]


@inline
def _unite(subgroup: int) -> None:
    if I64[_of(subgroup, _IS_SPLIT)]:
        I64[_of(subgroup, _IS_SPLIT)] = False
        for lane in range(STRICT.lanes):
            I64[_of(subgroup, _PATHS + lane)] = 0


@native
def start_workgroup() -> None:
    for subgroup in range(STRICT.subgroups):
        _unite(subgroup)
        if I64[_of(subgroup, _HAS_MISSED)]:
            for word in range(_HAS_MISSED, RECORD_WORDS):
                I64[_of(subgroup, word)] = 0


@native
def has_several() -> bool:
    """Whether the active lanes are in more than one tangle."""
    if STRICT.tangles and I64[_own(_IS_SPLIT)]:
        first = path(ACTIVE[0])
        for n in range(1, STRICT.count):
            if path(ACTIVE[n]) != first:
                return True
    return False


@inline
def _poll(vote: int) -> None:
    """Makes flow uniform if the whole group casts this vote in this row, and else split."""
    if STRICT.polls_workgroup:
        I64[_own(_POLL)] = STRICT.row
        I64[_own(_VOTE)] = vote
        STRICT.pause = Pause.AtPoll
    else:
        _unite(STRICT.first_slot // STRICT.lanes)


@native
def close_poll() -> int:
    """Decides the poll at the lowest row, and returns that row. It is 0 if no subgroup waits."""
    row = 0
    for subgroup in range(STRICT.subgroups):
        waits_at = I64[_of(subgroup, _POLL)]
        if waits_at and (row == 0 or waits_at < row):
            row = waits_at
    is_unanimous = True
    for subgroup in range(STRICT.subgroups):
        if I64[_of(subgroup, _POLL)] != row or I64[_of(subgroup, _VOTE)] != I64[_of(0, _VOTE)]:
            is_unanimous = False
    for subgroup in range(STRICT.subgroups if row else 0):
        if is_unanimous:
            _unite(subgroup)
        elif I64[_of(subgroup, _POLL)] == row:
            I64[_of(subgroup, _IS_SPLIT)] = True
    return row


@inline
def leaves_poll(subgroup: int, row: int) -> bool:
    """Whether a subgroup waited for the poll at `row`. It then waits no longer."""
    if I64[_of(subgroup, _POLL)] != row:
        return False
    I64[_of(subgroup, _POLL)] = 0
    return True


@native
def enter() -> None:
    """Notes in register A whether a construct is entered in uniform flow."""
    if STRICT.tangles:
        I64[register(Column.A)] = not I64[_own(_IS_SPLIT)]


@native
def part() -> None:
    """Comes before a branch on register A."""
    if STRICT.tangles == 0:
        return
    condition = register(Column.A)
    taken = 0
    for n in range(STRICT.count):
        taken += I64[condition + 8 * ACTIVE[n]]
    if 0 < taken < STRICT.count:
        I64[_own(_IS_SPLIT)] = True
        for n in range(STRICT.count):
            lane = ACTIVE[n]
            I64[_own(_PATHS + lane)] = scramble(path(lane) + 1 + I64[condition + 8 * lane])
    elif not I64[_own(_IS_SPLIT)]:
        _poll(taken > 0)


@native
def merge() -> None:
    """Starts a merge block. Register A is what `enter` noted of its construct."""
    if STRICT.tangles and I64[_own(_IS_SPLIT)] and I64[register(Column.A)] and is_whole_subgroup():
        _poll(0)


@native
def pass_barrier() -> None:
    """Follows the wait at a control barrier. Field A says whether that was for the workgroup."""
    if STRICT.tangles == 0:
        return
    if field(Column.A):
        _unite(STRICT.first_slot // STRICT.lanes)
    STRICT.lane = ACTIVE[0]
    are_apart = has_several() and takes(Freedom.Apart)
    if are_apart or I64[_own(_HAS_MISSED)]:
        I64[_own(_HAS_MISSED)] = are_apart or not is_whole_subgroup()
        for n in range(STRICT.count):
            for m in range(STRICT.count):
                missed = _own(_MISSED + MAX_LANES * ACTIVE[n] + ACTIVE[m])
                if not are_apart or path(ACTIVE[n]) == path(ACTIVE[m]):
                    I64[missed] = 0
                elif I64[missed] == 0:
                    I64[missed] = I64[_own(_LAST_BARRIERS + ACTIVE[n])] + 1
    for n in range(STRICT.count):
        I64[_own(_LAST_BARRIERS + ACTIVE[n])] = STRICT.clock


@inline
def has_missed(other: int, time: int) -> bool:
    """Whether the current lane and lane `other` have been apart at each barrier since `time`."""
    missed = I64[_own(_MISSED + MAX_LANES * STRICT.lane + other)]
    return missed != 0 and time >= missed - 1
