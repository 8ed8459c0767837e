"""Runs each thread as a fiber, and keeps the lanes of a simdgroup together.

A lane runs until it reaches a site: a simdgroup operation, a barrier, or a point where lanes join.
When all have stopped, the lanes at the earliest site go on, and they are the active lanes there.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Final

from m2v_gates.reference.runtime.memory import DATA, SIZE, SPACE, Space
from m2v_gates.reference.runtime.native import NativeArray, inline, native, primitive
from m2v_gates.reference.runtime.state import (
    FRAME_BYTES,
    I64,
    MAX_THREADS,
    RETURN_SLOT,
    STACK_POINTERS,
    SYNCED,
    U8,
    RunFault,
    S,
    fill_undefined,
    halt,
    switch,
)

LANES: Final = 32
SITE_STEP: Final = 4
"""Sites are multiples of this; the low bits say what a lane waits for."""
_EXCHANGE: Final = 1
_BARRIER: Final = 2
_DONE: Final = 1 << 40

OFFER_WORDS: Final = 4
_WAITING: Final = NativeArray[int]("i8", MAX_THREADS)
_OFFERS: Final = NativeArray[int]("i8", MAX_THREADS * OFFER_WORDS)
_EXCHANGED: Final = NativeArray[int]("i8", LANES * OFFER_WORDS)

_invoke: Callable[[int, int, int], None] = primitive(
    "m2v.invoke",
    "int int int -> None",
    "%f = inttoptr i64 %a to ptr",
    "call void %f(i64 %b, i64 %c)",
)


@inline
def own_lane() -> int:
    return S.thread & (LANES - 1)


@inline
def offer(word: int, value: int) -> None:
    """Set a word that the other lanes see after the next `exchange`."""
    _OFFERS[S.thread * OFFER_WORDS + word] = value


@inline
def offered(lane: int, word: int) -> int:
    return _EXCHANGED[lane * OFFER_WORDS + word]


@inline
def _wait(site: int) -> None:
    _WAITING[S.thread] = site
    switch(S.thread, MAX_THREADS)


@native
def exchange() -> None:
    """Wait for the lanes that reach `S.site` with this one. They are then in `S.active`."""
    site = S.site
    _wait(site | _EXCHANGE)
    S.site = site


@native
def barrier() -> None:
    _wait(S.site | _BARRIER)


@native
def join(site: int) -> None:
    """Let the lanes at earlier sites catch up. Site 0 does nothing."""
    if site:
        _wait(site)


@native
def enter_block(number: int) -> None:
    U8[S.coverage + number] = 1
    S.fuel -= 1
    if S.fuel < 0:
        halt(RunFault.OutOfFuel, 0, 0)


@native
def fiber() -> None:
    number = S.first_thread + S.thread
    fill_undefined(S.private, S.private_stride)
    _invoke(S.entry, S.arguments + number * S.argument_stride, S.results + number * S.result_stride)
    _wait(_DONE)


@inline
def _turn(index: int, count: int) -> int:
    return count - 1 - index if S.backward else index


@native
def _run_simdgroup(first: int, count: int) -> int:
    """Run up to the next threadgroup barrier, and return its site."""
    live = 0
    for lane in range(count):
        live |= (_WAITING[first + lane] != _DONE) << lane
    active = live
    while True:
        for index in range(count):
            lane = _turn(index, count)
            if active >> lane & 1:
                S.thread = first + lane
                S.private = S.privates + S.thread * S.private_stride
                switch(MAX_THREADS, S.thread)
                if S.fault:
                    return _DONE
        site = _DONE
        for lane in range(count):
            site = min(site, _WAITING[first + lane])
        active = 0
        live = 0
        for lane in range(count):
            active |= (_WAITING[first + lane] == site) << lane
            live |= (_WAITING[first + lane] != _DONE) << lane
        if site & _BARRIER and active != live:
            S.fault = RunFault.DivergentBarrier
        if site == _DONE or site & _BARRIER:
            return site
        if site & _EXCHANGE:
            S.active = active
            S.clock += 1
            for lane in range(count):
                if active >> lane & 1:
                    SYNCED[first + lane] = S.clock
            for word in range(count * OFFER_WORDS):
                _EXCHANGED[word] = _OFFERS[first * OFFER_WORDS + word]


@native
def _run_threadgroup(count: int) -> None:
    S.clock += 1
    S.group_start = S.clock
    S.last_barrier = S.clock
    for number in range(S.objects):
        if SPACE[number] == Space.Threadgroup:
            fill_undefined(DATA[number], SIZE[number])
    for thread in range(count):
        _WAITING[thread] = 0
        STACK_POINTERS[thread] = S.stacks + (thread + 1) * S.stack_stride - FRAME_BYTES
        I64[STACK_POINTERS[thread] + RETURN_SLOT] = S.fiber_entry
    simdgroups = (count + LANES - 1) // LANES
    while True:
        reached = _DONE
        for index in range(simdgroups):
            first = _turn(index, simdgroups) * LANES
            site = _run_simdgroup(first, min(LANES, count - first))
            if site != _DONE and reached != _DONE and site != reached:
                S.fault = RunFault.DivergentBarrier
            if S.fault:
                return
            reached = min(reached, site)
        if reached == _DONE:
            return
        S.clock += 1
        S.last_barrier = S.clock


@native
def run_grid() -> None:
    S.run_start = S.clock + 1
    for index in range(S.groups):
        starts = S.group_starts + 8 * _turn(index, S.groups)
        S.first_thread = I64[starts]
        _run_threadgroup(I64[starts + 8] - S.first_thread)
        if S.fault:
            return
