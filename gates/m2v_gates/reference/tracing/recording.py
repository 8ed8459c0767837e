"""A kernel that records, in each run, where its accesses go and what its comparisons see.

    %v = load i32, ptr %p        ->    call void @trace.access.p0(ptr %p, i64 7, i64 4)
                                       %v = load i32, ptr %p

It computes the same as a plain `Kernel`, and numbers its blocks alike.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final

from m2v_gates.reference.air import PrintedFunction
from m2v_gates.reference.executor import Kernel
from m2v_gates.reference.intrinsics.rules import rule
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.runtime.memory import BASE, OBJECT_SHIFT
from m2v_gates.reference.runtime.native import NativeArray, NativeStruct, native
from m2v_gates.reference.runtime.state import STATE, shift_right
from m2v_gates.reference.scalars import Int64s
from m2v_gates.reference.syntax import take_type
from m2v_gates.reference.tracing.flow import DependenceGraph, FlowAccess, FlowBlock, FlowNode

DIVISIONS: Final = ("udiv", "sdiv", "urem", "srem")
SHIFTS: Final = ("shl", "lshr", "ashr")

_CAPACITY: Final = 1 << 16
"""The most blocks, accesses, comparisons and spans."""
_INTEGERS: Final = ("i8", "i16", "i32", "i64")
_ACCESS, _OBJECT, _LOW, _HIGH, _STEP, _SIZE, _NEXT, _WORDS = range(8)
"""The words of a span. The spans of one access are a linked list."""


class _Progress(NativeStruct):
    spans: int
    """How many there are. AccessSpan 0 stands for none."""
    accesses: int
    access: int
    """The number of the last one."""
    block: int


_PROGRESS: Final = _Progress()
_ENTRIES: Final = NativeArray[int]("i8", _CAPACITY)
_FIRST_SPAN: Final = NativeArray[int]("i8", _CAPACITY)
_SPANS: Final = NativeArray[int]("i8", _WORDS * _CAPACITY)
_CLOSEST: Final = NativeArray[int]("i8", 3 * _CAPACITY)
"""For each comparison: whether it ran, and the two operands that were nearest to each other."""


@rule(r"trace\.block")
@native
def _record_block(number: int) -> None:
    _ENTRIES[number] += 1
    _PROGRESS.block = number


@rule(r"trace\.compare")
@native
def _record_comparison(x: int, y: int, number: int) -> None:
    at = 3 * number
    if not _CLOSEST[at] or abs(x - y) < abs(_CLOSEST[at + 1] - _CLOSEST[at + 2]):
        _CLOSEST[at] = 1
        _CLOSEST[at + 1] = x
        _CLOSEST[at + 2] = y


@rule(r"trace\.access")
@native
def _record_access(pointer: int, access: int, size: int) -> None:
    _PROGRESS.access = access
    _PROGRESS.accesses += 1
    number = shift_right(pointer, OBJECT_SHIFT)
    if number >= STATE.objects:
        return
    offset = pointer - BASE[number]
    at = _FIRST_SPAN[access]
    while at and _SPANS[at + _OBJECT] != number:
        at = _SPANS[at + _NEXT]
    if not at:
        if _PROGRESS.spans == _CAPACITY:
            return
        at = _WORDS * _PROGRESS.spans
        _PROGRESS.spans += 1
        _SPANS[at + _ACCESS] = access
        _SPANS[at + _OBJECT] = number
        _SPANS[at + _LOW] = offset
        _SPANS[at + _HIGH] = offset
        _SPANS[at + _STEP] = 0
        _SPANS[at + _NEXT] = _FIRST_SPAN[access]
        _FIRST_SPAN[access] = at
    step = _SPANS[at + _STEP]
    distance = abs(offset - _SPANS[at + _LOW])
    while step:  # Euclid's algorithm.
        rest = distance % step
        distance = step
        step = rest
    _SPANS[at + _STEP] = distance
    _SPANS[at + _SIZE] = size
    _SPANS[at + _LOW] = min(_SPANS[at + _LOW], offset)
    _SPANS[at + _HIGH] = max(_SPANS[at + _HIGH], offset)


@dataclass(frozen=True)
class AccessSpan:
    """Where one access went in one object, over all its executions."""

    access: FlowAccess
    object: int
    low: int
    high: int
    """The least and the greatest offset."""
    step: int
    """The greatest common divisor of the offsets' differences."""
    size: int

    def overlaps(self, other: AccessSpan) -> bool:
        return self.low < other.high + other.size and other.low < self.high + self.size


@dataclass(frozen=True, eq=False)
class Trace:
    """What a run did, up to its end or its fault."""

    entries: Int64s
    """How often each block of the flow was entered."""
    spans: dict[FlowNode, list[AccessSpan]]
    """A load from a variable that was copied from elsewhere also has a span in the original."""
    stores: dict[int, list[AccessSpan]]
    """By object."""
    compared: dict[FlowNode, tuple[int, int]]
    """The closest operands of each integer comparison, as signed numbers. A division compares its
    divisor with 0, a shift its count with 0, and a switch its value with 0."""
    accesses: int
    last_access: FlowNode | None
    last_block: FlowBlock

    def ran(self, block: FlowBlock) -> bool:
        return bool(self.entries[block.number])


class TracedKernel(Kernel):
    """Call `start_trace` before a run, and `trace` after it."""

    def rewrite(self) -> None:
        super().rewrite()
        self.flow = DependenceGraph(self.module, self.signature.function)
        self._accesses: list[FlowAccess] = []
        self._comparisons: list[FlowNode] = []
        for (function, label), block in self.flow.by_label.items():
            phis = [node for node in block.nodes if node.opcode == "phi"]
            lines = [node.line for node in phis]
            lines.append(self._call("trace.block", f"i64 {block.number}"))
            for node in block.nodes[len(phis) :]:
                lines += [*self._recording(node), node.line]
            self.module.functions[function].blocks[label] = lines
        if max(len(self.flow.blocks), len(self._accesses), len(self._comparisons)) > _CAPACITY:
            raise Inconclusive(Reason.Unsupported, "too many instructions to trace")

    def _call(self, name: str, *arguments: str) -> str:
        parameters = [(take_type(argument)[0], "") for argument in arguments]
        self.module.functions[name] = PrintedFunction("void", parameters)
        return f"call void @{name}({', '.join(arguments)})"

    def _recording(self, node: FlowNode) -> Iterator[str]:
        """The calls that go before an instruction."""
        for access in node.accesses:
            size = f"i64 {self.flow.layouts[access.type or 'i8'].size}"
            if node.callee.startswith("llvm.mem") and node.operands[2].startswith("i64"):
                size = f"i64 {node.operands[2].split()[-1]}"
            space = re.sub(r"\D", "", take_type(access.pointer)[0]) or 0
            number = f"i64 {len(self._accesses)}"
            yield self._call(f"trace.access.p{space}", access.pointer, number, size)
            self._accesses.append(access)
        type, left, right = _compared(node)
        if type in _INTEGERS and "%" in left + right:
            number = f"i64 {len(self._comparisons)}"
            yield self._call(f"trace.compare.s.{type}", f"{type} {left}", f"{type} {right}", number)
            self._comparisons.append(node)

    def start_trace(self) -> None:
        _ENTRIES.array[: len(self.flow.blocks)] = 0
        _FIRST_SPAN.array[: len(self._accesses)] = 0
        _CLOSEST.array[: 3 * len(self._comparisons)] = 0
        _PROGRESS.spans, _PROGRESS.access = 1, -1
        _PROGRESS.accesses = _PROGRESS.block = 0

    def trace(self) -> Trace:
        """What the runs since `start_trace` did, taken together."""
        rows = _SPANS.array[_WORDS : _WORDS * _PROGRESS.spans].reshape(-1, _WORDS).tolist()
        found = [AccessSpan(self._accesses[row[_ACCESS]], *row[_OBJECT:_NEXT]) for row in rows]
        spans: defaultdict[FlowNode, list[AccessSpan]] = defaultdict(list)
        stores: defaultdict[int, list[AccessSpan]] = defaultdict(list)
        for span in found:
            spans[span.access.node].append(span)
            if span.access.stores:
                stores[span.object].append(span)
        for original in list(_originals(found, spans)):
            spans[original.access.node].append(original)
        closest = _CLOSEST.array[: 3 * len(self._comparisons)].reshape(-1, 3).tolist()
        return Trace(
            _ENTRIES.array[: len(self.flow.blocks)].copy(),
            dict(spans),
            dict(stores),
            {n: (x, y) for n, (ran, x, y) in zip(self._comparisons, closest, strict=True) if ran},
            _PROGRESS.accesses,
            self._accesses[_PROGRESS.access].node if _PROGRESS.access >= 0 else None,
            self.flow.blocks[_PROGRESS.block],
        )


def _compared(node: FlowNode) -> tuple[str, str, str]:
    """The type and the two values that `Trace.compared` is about. No type for other nodes."""
    if node.opcode == "icmp":
        return *take_type(node.operands[0].partition(" ")[2]), node.operands[1]
    if node.opcode in DIVISIONS or node.opcode in SHIFTS:
        return take_type(node.operands[0])[0], node.operands[1], "0"
    if node.opcode == "switch":
        return *take_type(node.operands[0]), "0"
    return "", "", ""


def _originals(
    found: list[AccessSpan], spans: dict[FlowNode, list[AccessSpan]]
) -> Iterator[AccessSpan]:
    """For each load from a copy, the span that it would have in what was copied."""
    copies: defaultdict[int, list[tuple[AccessSpan, AccessSpan]]] = defaultdict(list)
    for node, own in spans.items():
        if node.callee.startswith("llvm.mem") and len(own) == len(node.accesses) == 2:
            target, source = own
            if target.low == target.high and target.object != source.object:
                copies[target.object].append((target, source))
    for span in found:
        work = [span] if span.access.loads and span.access.type else []
        for copy in work:
            for target, source in copies.get(copy.object, ()):
                if len(work) <= len(copies) and target.low <= copy.low < target.low + target.size:
                    low, high = copy.low + source.low, copy.high + source.high
                    moved = replace(copy, low=low - target.low, high=high - target.low)
                    work.append(replace(moved, object=source.object, step=source.step or copy.step))
        yield from work[1:]
