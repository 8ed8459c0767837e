"""Declares the memory of a kernel.

A window is the `WINDOW` bytes of an object that one thread accesses. In a writable object each
thread has its own, so there is no race. In a read-only one, all threads share the same.
"""

from __future__ import annotations

from typing import Final

from m2v_gates.generator.module import (
    CONSTANT,
    DEVICE,
    THREAD,
    THREADGROUP,
    KernelParameter,
    buffer,
    pointer_type,
)
from m2v_gates.generator.writer import I32, BoundedPointer, IntValue, Writer

WINDOW: Final = 32
ALIGN: Final = 16
TOO_MANY_ROOTS: Final = 9
"""One more than the objects that a pointer may point into in the first tiers."""
_SHARED_OFFSETS: Final = (0, 0, 0, 256, 256, 512, 16, 4)


class Objects:
    """Declares objects, and writes the code that sets up their windows."""

    def __init__(self, w: Writer, threadgroup: int, threads: int) -> None:
        self.w = w
        self.threadgroup = threadgroup
        self.threads = threads
        self.parameters: list[KernelParameter] = []
        self.settings: list[str] = []
        """Lines of the sidecar's run."""

    def bind(self, size: int, space: int = DEVICE, *, writable: bool = True) -> str:
        """Adds a buffer of `size` random bytes, and gives its name."""
        slot = len(self.parameters)
        self.parameters.append(buffer(f"b{slot}", slot, space, writable=writable))
        self._fill(slot, size)
        return f"%b{slot}"

    def shared(self, size: int) -> str:
        """Adds threadgroup memory, static or given by the host, and gives its name."""
        if self.w.rng.random() < 0.5:
            name = f"@s{len(self.w.declarations)}"
            content = f"[{-(-size // 4)} x i32] undef"
            self.w.declarations[f"{name} = internal addrspace(3) global {content}, align 16"] = None
            return name
        slot = len(self.parameters)
        self.parameters.append(buffer(f"b{slot}", slot, THREADGROUP, writable=True))
        self.settings.append(f"threadgroup_bytes.{slot} = {size + -size % ALIGN}")
        return f"%b{slot}"

    def window(self, space: int, *, writable: bool, tables: bool = True) -> BoundedPointer:
        """Adds an object in `space`, and gives a pointer to the thread's window in it.

        With `tables`, a constant one may be a global variable, and not a buffer.
        """
        w = self.w
        if space == THREAD:
            name = w.let(f"alloca [{WINDOW // 4} x i32], align {ALIGN}")
            return self._initialized(BoundedPointer(name, space, True, ALIGN, WINDOW, name))
        if space == THREADGROUP:
            root = self.shared(WINDOW * self.threadgroup)
            return self._initialized(self._thread_window(root, space, "%local"))
        if not writable:
            table = tables and space == CONSTANT and w.rng.random() < 0.4
            root = self._table() if table else self.bind(WINDOW, space, writable=False)
            return BoundedPointer(root, space, False, ALIGN, WINDOW, root)
        return self._thread_window(self.bind(WINDOW * self.threads), space, "%thread")

    def windows_in_one_buffer(self, space: int, *, writable: bool) -> list[BoundedPointer]:
        """Adds two arguments that are bound to one buffer, and gives the same window through each.

        The second may start further on, and may be read-only where the first is not.
        """
        w = self.w
        offset = w.rng.choice(_SHARED_OFFSETS)
        start = offset + -offset % ALIGN
        first = self.bind(
            start + WINDOW * (self.threads if writable else 1), space, writable=writable
        )
        slot, may_write = len(self.parameters), writable and w.rng.random() < 0.6
        self.parameters.append(buffer(f"b{slot}", slot, space, writable=may_write))
        self.settings.append(f"buffers.{slot} = {{ same_as = {slot - 1}, offset = {offset} }}")
        windows = []
        for name, skip, can_write in (
            (first, start, writable),
            (f"%b{slot}", start - offset, may_write),
        ):
            name = (
                w.let(f"getelementptr i8, {pointer_type(space)} {name}, i32 {skip}")
                if skip
                else name
            )
            name = self._thread_window(name, space, "%thread").name if writable else name
            windows.append(BoundedPointer(name, space, can_write, ALIGN, WINDOW, first))
        return windows

    def indirect(self) -> BoundedPointer:
        """A device window that is reached through an argument buffer."""
        slot = len(self.parameters)
        argument_buffer = buffer(f"b{slot}", slot, CONSTANT, writable=False, role="indirect_buffer")
        self.parameters.append(argument_buffer)
        self.settings.append(f"buffers.{slot} = {{ fields = [{{ pointer = {1000 + slot} }}] }}")
        self._fill(1000 + slot, WINDOW * self.threads)
        root = self.w.let(
            f"load {pointer_type(DEVICE)}, {argument_buffer.type} %{argument_buffer.name}, align 8"
        )
        return self._thread_window(root, DEVICE, "%thread")

    def element(self, root: str, space: int, size: int, index: IntValue) -> str:
        """The type and the name of a pointer into an array of `size`-byte elements."""
        type = pointer_type(space)
        return f"{type} {self.w.let(f'getelementptr [{size} x i8], {type} {root}, {index}')}"

    def _thread_window(self, root: str, space: int, index: str) -> BoundedPointer:
        name = self.element(root, space, WINDOW, IntValue(I32, index)).rpartition(" ")[2]
        return BoundedPointer(name, space, True, ALIGN, WINDOW, root)

    def _fill(self, slot: int, size: int) -> None:
        source = f'random = "bits", seed = {self.w.rng.getrandbits(16)}'
        self.settings.append(f'buffers.{slot} = {{ type = "u8", count = {size}, {source} }}')

    def _table(self) -> str:
        w = self.w
        name, bits = f"@t{len(w.declarations)}", w.rng.choice((8, 16, 32, 64))
        count = 8 * WINDOW // bits
        items = ", ".join(f"i{bits} {w.rng.getrandbits(bits)}" for _ in range(count))
        content = f"[{count} x i{bits}] [{items}]"
        w.declarations[f"{name} = internal addrspace(2) constant {content}, align 16"] = None
        return name

    def _initialized(self, window: BoundedPointer) -> BoundedPointer:
        w, count = self.w, WINDOW // 4
        words = ", ".join(f"i32 {w.rng.getrandbits(32)}" for _ in range(count))
        w.do(f"store [{count} x i32] [{words}], {window}, align {ALIGN}")
        return window
