"""How the cost grows with each dimension of the input."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Final

from devtools.benchmarks.measuring import METAL2VULKAN, Cost, Figure, run
from devtools.samples import kernels, library_of, module_of
from metal2vulkan import Entry


def _kernel(lines: list[str]) -> bytes:
    return module_of({"scaled": "\n".join(lines)}).encode()


def instructions(count: int) -> bytes:
    lines = ["%v0 = add i32 %x, 1"]
    for n in range(1, count):
        operation = ("mul", "xor", "add")[n % 3]
        lines.append(f"%v{n} = {operation} i32 %v{n - 1}, {'%x' if n % 2 else n % 97 + 2}")
    return _kernel([*lines, f"%y = add i32 %v{count - 1}, %i"])


def blocks(count: int) -> bytes:
    """One conditional store after another."""
    lines = []
    for n in range(count // 2):
        lines += [
            f"%c{n} = icmp ugt i32 %x, {n}",
            f"br i1 %c{n}, label %then{n}, label %join{n}",
            f"then{n}: store volatile i32 {n}, ptr addrspace(1) %p",
            f"br label %join{n}",
            f"join{n}:",
        ]
    return _kernel([*lines, "%y = add i32 %x, 1"])


def nested_branches(depth: int) -> bytes:
    lines = []
    for n in range(depth):
        lines += [f"%c{n} = icmp ugt i32 %x, {n}", f"br i1 %c{n}, label %in{n}, label %out{n}"]
        lines.append(f"in{n}: store volatile i32 {n}, ptr addrspace(1) %p")
    for n in reversed(range(depth)):
        lines += [f"br label %out{n}", f"out{n}: store volatile i32 {n}, ptr addrspace(1) %p"]
    return _kernel([*lines, "%y = add i32 %x, 1"])


def nested_loops(depth: int) -> bytes:
    lines = []
    for n in range(depth):
        lines += [f"br label %head{n}", f"head{n}: store volatile i32 {n}, ptr addrspace(1) %p"]
    for n in reversed(range(depth)):
        lines += [
            f"%v{n} = load volatile i32, ptr addrspace(1) %p",
            f"%c{n} = icmp ult i32 %v{n}, %x",
            f"br i1 %c{n}, label %head{n}, label %out{n}",
            f"out{n}:",
        ]
    return _kernel([*lines, "%y = add i32 %x, 1"])


def pointer_phis(count: int) -> bytes:
    """A loop that hands its pointers round, against the order in which they are written. Only the
    last starts half a word further on, which the analysis must carry to all the others."""
    lines = ["br label %before", "before: %other = getelementptr i16, ptr addrspace(1) %p, i32 1"]
    lines += ["br label %loop", "loop:", "%n = phi i32 [ 0, %before ], [ %y, %loop ]"]
    for n in range(count):
        start, following = "%other" if n == count - 1 else "%p", (n + 1) % count
        lines.append(f"%p{n} = phi ptr addrspace(1) [ {start}, %before ], [ %p{following}, %loop ]")
    lines += ["store volatile i16 1, ptr addrspace(1) %p0", "%y = add i32 %n, 1"]
    lines += ["%go = icmp ult i32 %y, %x", "br i1 %go, label %loop, label %after", "after:"]
    return _kernel(lines)


def _names(count: int) -> list[str]:
    return [f"kernel{n}" for n in range(count)]


SHAPES: Final[dict[str, tuple[Callable[[int], bytes], int]]] = {
    "instructions": (instructions, 15_000),
    "blocks": (blocks, 400),
    "nested branches": (nested_branches, 25),
    "nested loops": (nested_loops, 20),
    "pointer phis in a cycle": (pointer_phis, 1_000),
    "entry points of a module": (lambda count: kernels(*_names(count)).encode(), 100),
    "entry points of a metallib": (lambda count: library_of(*_names(count)), 100),
}


def _cost(data: bytes, scratch: Path, *flags: str) -> Cost:
    (scratch / "input").write_bytes(data)
    command = (METAL2VULKAN, scratch / "input", "--all", "-o", scratch / "scaled", "-j", 1, *flags)
    return min(run(*command) for _ in range(3))


def scaling(sample: Sequence[Entry], scratch: Path) -> Iterator[Figure]:
    """The whole command, on an input and on one ten times as large: the best of three runs."""
    for name, (generate, size) in SHAPES.items():
        small, large = (_cost(generate(count), scratch) for count in (size, 10 * size))
        unvalidated = _cost(generate(10 * size), scratch, "--no-validate")
        yield Figure(f"{10 * size} {name}", large.seconds, "s")
        yield Figure("  without spirv-val", unvalidated.seconds, "s")
        yield Figure(f"  time over that of {size}", large.seconds / small.seconds, "x", 15)
        yield Figure(f"  memory over that of {size}", large.peak_mib / small.peak_mib, "x", 15)
