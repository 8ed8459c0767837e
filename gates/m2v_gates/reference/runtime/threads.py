"""The scheduler: it runs each thread as a fiber, and keeps the lanes of a simdgroup together.

A lane runs until it reaches a *site*: a simdgroup operation, a barrier, or a point where lanes
reconverge. When all have stopped, the lanes at the lowest site go on, and they are the active lanes
there. `convergence` gives the order of sites. Those in a deeper call of a recursive function come
first, so the lanes that make a call together finish it before any other goes on.

Lanes pass values in an *exchange*: each calls `offer`, then `exchange`, and then reads any other
lane's value with `offered`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from m2v_gates.reference.runtime.barriers import WAITING_AT, may_release
from m2v_gates.reference.runtime.calls import CALL_DEPTH, MAX_CALL_DEPTH
from m2v_gates.reference.runtime.memory import DATA, SIZE, SPACE, Space
from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import (
    FRAME_BYTES,
    I64,
    MAX_THREADS,
    RETURN_SLOT,
    STACK_POINTERS,
    STATE,
    SYNCED,
    U8,
    RunFault,
    fill_undefined,
    halt,
    switch,
)

LANES: Final = 32
SITE_STEP: Final = 8
"""Sites are multiples of this. The low bits say what kind of site it is."""
_EXCHANGE: Final = 1
_BARRIER: Final = 2
_LOCKSTEP: Final = 4
_DONE: Final = 1 << 40
"""The site of a thread that has returned, which is after all others."""
_DEPTH_SHIFT: Final = 30
"""From this bit on, a site at which a lane waits counts the calls that it could still make."""

OFFER_WORDS: Final = 4
"""How many words a lane can pass in one exchange."""
_WAITING: Final = NativeArray[int]("i8", MAX_THREADS)
"""The site at which each thread is waiting."""
_OFFERS: Final = NativeArray[int]("i8", MAX_THREADS * OFFER_WORDS)
_EXCHANGED: Final = NativeArray[int]("i8", LANES * OFFER_WORDS)
"""A copy of the offers of the last exchange, since a lane that goes on may offer again."""

_invoke: Callable[[int, int, int], None] = primitive(
    "m2v.invoke",
    "int int int -> None",
    "%f = inttoptr i64 %a to ptr",
    "call void %f(i64 %b, i64 %c)",
)


@inline
def own_lane() -> int:
    return STATE.thread & (LANES - 1)


@inline
def offer(word: int, value: int) -> None:
    """Sets a word that the other lanes see after the next `exchange`."""
    _OFFERS[STATE.thread * OFFER_WORDS + word] = value


@inline
def offered(lane: int, word: int) -> int:
    """A word that a lane offered for the last `exchange`."""
    return _EXCHANGED[lane * OFFER_WORDS + word]


@inline
def _wait(site: int) -> None:
    room = MAX_CALL_DEPTH - CALL_DEPTH[STATE.thread] if 0 < site < _DONE else 0
    _WAITING[STATE.thread] = site | room << _DEPTH_SHIFT
    switch(STATE.thread, MAX_THREADS)


@native
def exchange() -> None:
    """Waits for the lanes that reach `STATE.site` with this one, and sets `STATE.active`."""
    site = STATE.site
    _wait(site | _EXCHANGE)
    STATE.site = site


@inline
def exchange_with_all() -> None:
    """An `exchange` that halts the run unless all 32 lanes take part."""
    exchange()
    if STATE.active != (1 << LANES) - 1:
        halt(RunFault.DivergentMatrix, 0, 0)


@native
def keep_step() -> None:
    """Waits for the lanes that reach `STATE.site` with this one, before an access in lockstep."""
    _wait(STATE.site | _EXCHANGE | _LOCKSTEP)


@native
def barrier() -> None:
    """Waits for every thread of the threadgroup that has not returned."""
    _wait(STATE.site | _BARRIER)


@native
def interleave() -> None:
    """In some runs, lets the simdgroup's other lanes go on before this one does.

    Without it each lane would do all its atomic operations in a row. Where the lanes do equal work,
    no order of lanes would then show that the result depends on how they interleave.
    """
    if STATE.interleaves:
        site = STATE.site
        _wait(0)
        STATE.site = site


@native
def join(site: int) -> None:
    """Waits for the lanes at lower sites to catch up. Site 0 does nothing."""
    if site:
        _wait(site)


@inline
def spend(blocks: int) -> None:
    """Halts a run that has used up its fuel."""
    STATE.fuel -= blocks
    if STATE.fuel < 0:
        halt(RunFault.OutOfFuel, 0, 0)


@native
def enter_block(number: int) -> None:
    """Records that a block runs."""
    U8[STATE.coverage + number] = 1
    spend(1)


@native
def fiber() -> None:
    """The life of one thread. It never returns: its last act is to yield to the scheduler."""
    number = STATE.first_thread + STATE.thread
    fill_undefined(STATE.private, STATE.frames)
    _invoke(
        STATE.entry,
        STATE.arguments + number * STATE.argument_stride,
        STATE.results + number * STATE.result_stride,
    )
    _wait(_DONE)


@inline
def _turn(index: int, count: int) -> int:
    """Which of `count` things has the turn of this number, in the run's order."""
    turn = count - 1 - index if STATE.backward else index
    return (turn + STATE.rotation) % count if STATE.rotation else turn


@inline
def _next_site(first: int, count: int) -> int:
    """The lowest site of these lanes. But lanes on their way to a return go before a barrier."""
    site = _DONE
    returning = _DONE
    for lane in range(count):
        waiting = _WAITING[first + lane]
        site = min(site, waiting)
        if waiting & _LOCKSTEP:
            returning = min(returning, waiting)
    return returning if site & _BARRIER and returning != _DONE else site


@native
def _run_simdgroup(first: int, count: int) -> int:
    """Runs `count` threads from `first` on to a threadgroup barrier or to their end.

    Returns the site of the barrier, or `_DONE`.
    """
    live = 0
    for lane in range(count):
        live |= (_WAITING[first + lane] != _DONE) << lane
    active = live
    while True:
        for index in range(count):
            lane = _turn(index, count)
            if active >> lane & 1:
                STATE.thread = first + lane
                STATE.private = STATE.privates + STATE.thread * STATE.private_stride
                switch(MAX_THREADS, STATE.thread)
                if STATE.fault:
                    return _DONE
        site = _next_site(first, count)
        active = 0
        live = 0
        for lane in range(count):
            active |= (_WAITING[first + lane] == site) << lane
            live |= (_WAITING[first + lane] != _DONE) << lane
        if site & _BARRIER and active != live:
            STATE.fault = RunFault.DivergentBarrier
        if site == _DONE or site & _BARRIER:
            return site
        if site & _EXCHANGE:
            STATE.active = active
            STATE.clock += 1
            for lane in range(count):
                if active >> lane & 1:
                    SYNCED[first + lane] = STATE.clock
            for word in range(count * OFFER_WORDS):
                _EXCHANGED[word] = _OFFERS[first * OFFER_WORDS + word]


@native
def _run_threadgroup(count: int) -> None:
    """Runs the simdgroups in turn from one barrier to the next, until all threads have returned."""
    STATE.clock += 1
    STATE.group_start = STATE.clock
    STATE.group_threads = count
    STATE.last_barrier = STATE.clock
    for number in range(STATE.objects):
        if SPACE[number] == Space.Threadgroup:
            fill_undefined(DATA[number], SIZE[number])
    for thread in range(count):
        _WAITING[thread] = 0
        CALL_DEPTH[thread] = 0
        STACK_POINTERS[thread] = STATE.stacks + (thread + 1) * STATE.stack_stride - FRAME_BYTES
        I64[STACK_POINTERS[thread] + RETURN_SLOT] = STATE.fiber_entry
    simdgroups = (count + LANES - 1) // LANES
    while True:
        waiting = 0
        for index in range(simdgroups):
            first = _turn(index, simdgroups) * LANES
            site = _run_simdgroup(first, min(LANES, count - first))
            if STATE.fault:
                return
            WAITING_AT[first // LANES] = site // SITE_STEP
            waiting |= (site != _DONE) << first // LANES
        if not may_release(waiting):
            STATE.fault = RunFault.DivergentBarrier
        if STATE.fault or not waiting:
            return
        STATE.clock += 1
        STATE.last_barrier = STATE.clock


@native
def run_grid() -> None:
    """Runs the threadgroups one after another, up to the first fault."""
    STATE.run_start = STATE.clock + 1
    for index in range(STATE.groups):
        starts = STATE.group_starts + 8 * _turn(index, STATE.groups)
        STATE.first_thread = I64[starts]
        _run_threadgroup(I64[starts + 8] - STATE.first_thread)
        if STATE.fault:
            return
