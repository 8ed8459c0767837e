"""Barriers and atomics."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Final

from m2v_gates.reference.runtime.native import NativeSource
from m2v_gates.strict.decode.frames import CallFrame, Decode
from m2v_gates.strict.decode.index import Words
from m2v_gates.strict.decode.pointers import note_access
from m2v_gates.strict.machine import floats, integers, memory, ordering, scheduler, tangles
from m2v_gates.strict.machine.ordering import MemoryKind, Reach
from metal2vulkan.spirv.names import MemorySemantics, Op, Scope

_REACHES: Final[Mapping[int, Reach]] = {
    Scope.Invocation: Reach.Invocation,
    Scope.Subgroup: Reach.Subgroup,
    Scope.Workgroup: Reach.Workgroup,
    Scope.QueueFamily: Reach.Device,
    Scope.Device: Reach.Device,
}
_KINDS: Final = {
    MemorySemantics.WorkgroupMemory: MemoryKind.Workgroup,
    MemorySemantics.UniformMemory: MemoryKind.Buffer,
    MemorySemantics.ImageMemory: MemoryKind.Image,
}
_BOTH_WAYS: Final = MemorySemantics.AcquireRelease | MemorySemantics.SequentiallyConsistent
_RELEASES: Final = MemorySemantics.Release | _BOTH_WAYS
_ACQUIRES: Final = MemorySemantics.Acquire | _BOTH_WAYS

_UPDATES: Final[Mapping[int, NativeSource]] = {
    Op.AtomicExchange: integers.second,
    Op.AtomicIAdd: integers.add,
    Op.AtomicISub: integers.subtract,
    Op.AtomicSMin: integers.signed_min,
    Op.AtomicUMin: integers.unsigned_min,
    Op.AtomicSMax: integers.signed_max,
    Op.AtomicUMax: integers.unsigned_max,
    Op.AtomicAnd: integers.bit_and,
    Op.AtomicOr: integers.bit_or,
    Op.AtomicXor: integers.bit_xor,
    Op.AtomicIIncrement: integers.add,
    Op.AtomicIDecrement: integers.subtract,
    Op.AtomicFAddEXT: floats.add,
    Op.AtomicFMinEXT: floats.least_number,
    Op.AtomicFMaxEXT: floats.greatest_number,
}


class _Fence:
    """The ordering that a scope and some semantics ask for."""

    def __init__(self, frame: CallFrame, scope: int, semantics: int) -> None:
        self._frame = frame
        self.reach = _REACHES[frame.globals.number(scope)]
        bits = frame.globals.number(semantics)
        kinds = sum(1 << kind for bit, kind in _KINDS.items() if bits & bit)
        self.released = kinds if bits & _RELEASES else 0
        self.acquired = kinds if bits & _ACQUIRES else 0
        frame.decoding.synchronizes |= bool(self.released or self.acquired)

    def release(self) -> None:
        if self.released:
            self._frame.rows.add(ordering.release, self.released, self.reach)

    def acquire(self) -> None:
        if self.acquired:
            self._frame.rows.add(ordering.acquire, self.acquired, self.reach)


def _memory_barrier(frame: CallFrame, words: Words) -> None:
    fence = _Fence(frame, *words)
    fence.acquire()
    fence.release()
    frame.pending_acquires.append((fence.acquired, fence.reach))


def _control_barrier(frame: CallFrame, words: Words) -> None:
    """GLSL's `memoryBarrier(); barrier();` counts as one barrier with the semantics of both."""
    rows, fence = frame.rows, _Fence(frame, *words[1:])
    reach = _REACHES[frame.globals.number(words[0])]
    frame.decoding.synchronizes = True
    fence.release()
    rows.add(ordering.arrive, reach)
    if reach == Reach.Workgroup:
        rows.add(scheduler.wait_for_workgroup, frame.instance)
    if frame.decoding.uniform_scope is not None and reach >= Reach.Subgroup:
        rows.add(tangles.pass_barrier, reach == Reach.Workgroup)
    rows.add(ordering.depart, reach)
    fence.acquire()
    for kinds, scope in frame.pending_acquires:
        rows.add(ordering.acquire, kinds, scope)


def _atomic(
    frame: CallFrame,
    handler: NativeSource,
    where: Words,
    value: int = 0,
    expected: int = 0,
    operation: NativeSource | None = None,
) -> int:
    """`where` is the pointer, the scope and the semantics. Returns the register of the result."""
    rows, pointer, fence = frame.rows, frame.pointer(where[0]), _Fence(frame, *where[1:])
    width = pointer.pointee.width
    note_access(frame, pointer, width, writes=handler is not memory.atomic_load)
    operands = frame.whole(pointer), value, expected, fence.reach
    fence.release()
    result = rows.add(handler, *operands, operation=operation, result=rows.fresh(), width=width)
    fence.acquire()
    return result


def _load(frame: CallFrame, words: Words) -> None:
    frame.define(words, [_atomic(frame, memory.atomic_load, words[2:5])])


def _store(frame: CallFrame, words: Words) -> None:
    _atomic(frame, memory.atomic_store, words[:3], frame.scalar(words[3]))


def _update(operation: NativeSource, frame: CallFrame, words: Words) -> None:
    value = frame.scalar(words[5]) if len(words) > 5 else frame.rows.constant(1)
    frame.define(words, [_atomic(frame, memory.atomic_update, words[2:5], value, 0, operation)])


def _compare_exchange(frame: CallFrame, words: Words) -> None:
    operands = frame.scalar(words[6]), frame.scalar(words[7]), integers.second
    frame.define(words, [_atomic(frame, memory.atomic_update, words[2:5], *operands)])


SYNCHRONIZATION: Final[Mapping[int, Decode]] = {
    **{opcode: partial(_update, operation) for opcode, operation in _UPDATES.items()},
    Op.MemoryBarrier: _memory_barrier,
    Op.ControlBarrier: _control_barrier,
    Op.AtomicLoad: _load,
    Op.AtomicStore: _store,
    Op.AtomicCompareExchange: _compare_exchange,
}
