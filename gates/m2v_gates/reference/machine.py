"""Compiles an entry point, lays out its memory and runs it once."""

from __future__ import annotations

import ctypes
import functools
import mmap
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from m2v_gates.reference import air
from m2v_gates.reference.instrument import SLOT_BYTES, Instrumented
from m2v_gates.reference.intrinsics.rules import UNSUPPORTED
from m2v_gates.reference.launch import Buffer, Constant, Launch, LaunchError
from m2v_gates.reference.narrowing import narrow_matrices
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.runtime import jit, memory, state, threads
from m2v_gates.reference.runtime.memory import Space, pointer_to
from m2v_gates.reference.runtime.native import compiled
from m2v_gates.reference.runtime.state import Event, RunFault, S
from m2v_gates.reference.scalars import DTYPES, FLOATS, Bytes, Mask, encode
from m2v_gates.reference.signature import EntryArgument, Signature, read_signature

FUEL: Final = 50_000_000
"""How many blocks one run may execute, over all its threads."""

_FAULTS: Final = {
    RunFault.OutOfBounds: (Reason.OutOfBounds, "{thread} reaches byte {offset} of {object}"),
    RunFault.Misaligned: (Reason.Undefined, "{thread} is misaligned at byte {offset} of {object}"),
    RunFault.ReadOnly: (Reason.Undefined, "{thread} stores to {object}, which cannot be written"),
    RunFault.Collision: (
        Reason.Race,
        "threads store different values to byte {offset} of {object}",
    ),
    RunFault.DivergentBarrier: (Reason.Undefined, "not all threads reach the same barrier"),
    RunFault.DivergentMatrix: (Reason.Undefined, "a matrix operation has inactive lanes"),
    RunFault.Unreachable: (Reason.Undefined, "{thread} reaches `unreachable` or a trap"),
    RunFault.OutOfFuel: (Reason.Timeout, "it is still running after {fuel} blocks"),
}
_RANDOM_BYTES: Final = np.random.default_rng(0).integers(0, 256, memory.SCRATCH_BYTES, np.uint8)


@dataclass(frozen=True)
class RunMode:
    """What a run does where Metal leaves it free. The fields are those of `RunState`."""

    backward: bool = False
    junk: int = 0
    direction: int = 0
    seed: int = 0


class CompiledEntry:
    """An entry point as machine code."""

    def __init__(self, data: bytes | str, entry: str | None = None) -> None:
        if not state.SUPPORTED:
            raise Inconclusive(Reason.Unsupported, "the reference runs on x86-64 and AArch64 only")
        self.module = air.PrintedModule(data)
        self.signature: Signature = read_signature(self.module, entry)
        self.rewrite()
        try:
            self.source = Instrumented(self.module, self.signature.function)
            jit.link([*self.source.callees, compiled(threads.run_grid), compiled(threads.fiber)])
            self.code = jit.MachineCode(self.source.text)
        except (RuntimeError, ValueError) as error:
            raise Inconclusive(Reason.Unsupported, str(error).strip()) from None
        table = self.code.engine.get_global_value_address("m2v.objects")
        cells = np.frombuffer(ctypes.string_at(table, 16 * len(self.source.objects)), np.int64)
        self.initial = [
            np.frombuffer(ctypes.string_at(address, size) if address else bytes(size), np.uint8)
            for size, address in cells.reshape(-1, 2).tolist()
        ]
        # Unoptimized code keeps every value on the stack.
        per_value = 320 if "<64 x" in self.source.text else 64
        frames = per_value * self.source.text.count(" = ") + 32768
        self.stack_stride = (1 << frames.bit_length()) + 320

    def rewrite(self) -> None:
        """Changes the module before it is compiled, but not what it computes."""
        narrow_matrices(self.module)


@dataclass(eq=False)
class MemoryObject:
    """One object in memory."""

    name: str
    space: Space
    initial: Bytes
    defined: bool = False
    data: Bytes = field(init=False)
    stamps: NDArray[np.int64] = field(init=False)

    def __post_init__(self) -> None:
        self.data = np.empty(len(self.initial) + 8, np.uint8)[:-8]
        self.data[:] = self.initial


@dataclass(frozen=True, eq=False)
class BoundBuffer:
    """A buffer whose contents are results."""

    number: int
    buffer: Buffer
    argument: EntryArgument | None


@dataclass(frozen=True, eq=False)
class MachineRun:
    data: Mapping[int, Bytes]
    """The buffers that were stored to, by key."""
    events: Event
    raced: str
    """The object of the last racy read."""
    steps: int


@functools.cache
def _arena(size: int, purpose: str) -> NDArray[np.int64]:
    """Memory that is reused from run to run. Its pages cost nothing until they are touched."""
    return np.frombuffer(mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS), np.int64)


def _reserve(size: int, purpose: str) -> NDArray[np.int64]:
    return _arena(1 << max(size, 1 << 24).bit_length(), purpose)


class Machine:
    """A program with its function constants applied, and the memory and threads of one launch."""

    def __init__(self, program: CompiledEntry, launch: Launch, groups: list[int], fuel: int = FUEL):
        """`groups` has the number of threads in each threadgroup."""
        self.program = program
        self.launch = launch
        self.fuel = fuel
        self.regions = [
            MemoryObject(air.source_name(item.name), item.space, initial)
            for item, initial in zip(program.source.objects, program.initial, strict=True)
        ]
        self.bound: dict[int, BoundBuffer] = {}
        self.coverage = np.zeros(program.source.blocks, np.uint8)
        self.relations = np.zeros(3 * program.source.comparisons, np.uint8)
        self.results = 0
        """The pointer where thread 0 stores its return value, `SLOT_BYTES` for each member."""
        self.overrun: tuple[int, int] | None = None
        """The key of the buffer that a run went beyond, and the offset."""
        self._starts = np.cumsum([0, *groups], dtype=np.int64)
        parameters = program.module.functions[program.signature.function].parameters
        self._arguments = np.zeros((sum(groups), len(parameters), SLOT_BYTES), np.uint8)
        self._buffer_arguments: dict[int, int] = {}
        self._globals = {item.name: n for n, item in enumerate(program.source.objects)}
        self._loaded = 0
        self._apply(launch.constants)

    def _apply(self, values: Mapping[int, Constant]) -> None:
        for constant in self.program.signature.constants:
            if constant.index in values:
                region = self.regions[self._globals[constant.variable]]
                data = _constant_bytes(values[constant.index], constant.element)
                if len(data) != constant.lanes * DTYPES[constant.element].itemsize:
                    raise LaunchError(f"constant {constant.index} has {constant.lanes} lanes")
                region.data[: len(data)] = data
                region.defined = True
        if self.program.source.initializers:
            self._execute("m2v.initialize", RunMode(), np.array([0, 1], np.int64))

    def value(self, item: Any) -> int:
        """A number in metadata, or that of a global which the static initializer has set."""
        if isinstance(item, air.MetadataSymbol):
            return int.from_bytes(self.regions[self._globals[item.name]].data[:4], "little")
        return int(item)

    def enabled(self, argument: EntryArgument) -> bool:
        return argument.predicate is None or self.value(argument.predicate) != 0

    def add(self, name: str, space: Space, initial: Bytes) -> int:
        """A new object, and the pointer to it."""
        self.regions.append(MemoryObject(name, space, initial))
        return pointer_to(len(self.regions) - 1)

    def bind(self, key: int, buffer: Buffer, argument: EntryArgument | None = None) -> int:
        """The pointer to a buffer, which will be among the outputs under this key."""
        if key not in self.bound:
            label = f" `{argument.name}`" if argument and argument.name else ""
            self.add(f"buffer {key}{label} ({len(buffer.data)} bytes)", Space.Device, buffer.data)
            self.bound[key] = BoundBuffer(len(self.regions) - 1, buffer, argument)
        return pointer_to(self.bound[key].number)

    def set(self, argument: EntryArgument, values: NDArray[Any]) -> None:
        """Give an argument a row of values for each thread, or one row for all."""
        rows = np.ascontiguousarray(values).view(np.uint8)
        self._arguments[:, argument.index, : rows.shape[-1]] = rows

    def set_buffer(self, argument: EntryArgument, key: int) -> None:
        self.bind(key, self.launch.buffers[key], argument)
        self._buffer_arguments[argument.index] = key

    def run(self, mode: RunMode) -> MachineRun:
        """Raises `Inconclusive` at a fault."""
        self._load()
        # Buffers move with the junk, so that a result that depends on an address varies.
        pointers = {key: pointer_to(b.number) for key, b in self.bound.items()}
        for key in self.launch.buffers.keys() & pointers.keys():
            pointers[key] += mode.junk * 0x143_2110_0000
        for key, bound in self.bound.items():
            memory.BASE[bound.number] = pointers[key]
            data = self.regions[bound.number].data
            data[:] = bound.buffer.data
            for pointer in bound.buffer.pointers:
                address = pointers[pointer.target] + pointer.target_offset
                data[pointer.offset : pointer.offset + 8] = encode("u64", address)
        for index, key in self._buffer_arguments.items():
            self._arguments.view(np.int64)[:, index, 0] = pointers[key]
        self._execute("m2v.main", mode, self._starts)
        dirty = {k: b.number for k, b in self.bound.items() if memory.DIRTY[b.number]}
        return MachineRun(
            {key: self.regions[number].data.copy() for key, number in dirty.items()},
            Event(S.events),
            self.regions[S.raced_object].name,
            self.fuel - S.fuel,
        )

    def reach(self, key: int) -> int:
        """How far into a buffer the last run went."""
        return memory.REACH[self.bound[key].number]

    def stores(self, key: int) -> tuple[Mask, NDArray[np.int64]]:
        """For each byte within reach, whether the last run stored to it, and as which format."""
        stamps = self.regions[self.bound[key].number].stamps[: self.reach(key)]
        written = stamps >> memory.CLOCK_SHIFT >= S.run_start
        return written, np.where(written, stamps >> memory.FORMAT_SHIFT & 3, 0)

    def _load(self) -> None:
        """Tell the runtime about the objects, unless it knows them already."""
        if _current == [self] and self._loaded == len(self.regions):
            return
        _current[:] = [self]
        self._loaded = S.objects = count = len(self.regions)
        if count > state.MAX_OBJECTS:
            raise Inconclusive(Reason.Unsupported, f"{count} variables")
        stamps = _reserve(8 * sum(len(region.data) for region in self.regions), "stamps")
        private = used = 0
        rows = []
        for number, region in enumerate(self.regions):
            size = len(region.data)
            if region.space is Space.Thread:
                address, private = private, private + size + -size % 16
            else:
                address = region.data.ctypes.data
            region.stamps = stamps[used : used + size]
            length = 1 << 40 if region.space is Space.Absent else size
            rows.append((pointer_to(number), length, region.space, region.defined, address, used))
            used += size
        tables = memory.BASE, memory.SIZE, memory.SPACE, memory.DEFINED, memory.DATA, memory.STAMPS
        for table, column in zip(tables, zip(*rows, strict=True), strict=True):
            table.array[:count] = column
        memory.STAMPS.array[:count] = stamps.ctypes.data + 8 * memory.STAMPS.array[:count]
        S.private_stride = private
        S.privates = _reserve(private * state.MAX_THREADS, "thread memory").ctypes.data
        S.stack_stride = self.program.stack_stride
        S.stacks = _reserve(S.stack_stride * state.MAX_THREADS, "stacks").ctypes.data
        S.fiber_entry = jit.address(threads.fiber)
        S.coverage, S.relations = self.coverage.ctypes.data, self.relations.ctypes.data
        S.arguments, S.argument_stride = self._arguments.ctypes.data, self._arguments.strides[0]

    def _execute(self, function: str, mode: RunMode, starts: NDArray[np.int64]) -> None:
        self._load()
        memory.DIRTY.array[: S.objects] = memory.REACH.array[: S.objects] = 0
        if mode.junk != S.junk:
            memory.POISON.array[:] = (0, 255, _RANDOM_BYTES)[mode.junk]
        S.backward, S.junk, S.direction, S.seed = (
            mode.backward,
            mode.junk,
            mode.direction,
            mode.seed,
        )
        S.events = S.fault = S.draws = S.raced_object = 0
        S.fuel = self.fuel
        S.initializing = function == "m2v.initialize"
        S.results, S.result_stride = self.results, SLOT_BYTES * len(self.program.source.results)
        S.entry = self.program.code.engine.get_function_address(function)
        S.groups, S.group_starts = len(starts) - 1, starts.ctypes.data
        jit.call(threads.run_grid)
        if S.fault == RunFault.Unsupported:
            raise Inconclusive(Reason.Unsupported, UNSUPPORTED[S.fault_subject])
        if S.fault == RunFault.OutOfBounds:
            keys = [key for key, bound in self.bound.items() if bound.number == S.fault_subject]
            self.overrun = (keys[0], S.fault_offset) if keys else None
        if S.fault:
            reason, text = _FAULTS[RunFault(S.fault)]
            group = int(np.searchsorted(starts, S.first_thread))
            detail = text.format(
                thread=f"thread {S.thread} of threadgroup {group}",
                object=self.regions[S.fault_subject].name,
                offset=S.fault_offset,
                fuel=self.fuel,
            )
            raise Inconclusive(reason, detail)


_current: Final[list[Machine]] = []


def _constant_bytes(value: Any, element: str) -> Bytes:
    if isinstance(value, bytes):
        return np.frombuffer(value, np.uint8)
    lanes = value if isinstance(value, tuple | list) else [value]
    if element in FLOATS:
        return encode(element, lanes)
    bits = 8 * DTYPES[element].itemsize
    return encode(f"u{bits}", [int(lane) % (1 << bits) for lane in lanes])
