"""Blocks, branches, phis and calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Final

from m2v_gates.strict.decode.arithmetic import ARITHMETIC
from m2v_gates.strict.decode.composites import COMPOSITES
from m2v_gates.strict.decode.extended import EXTENDED
from m2v_gates.strict.decode.frames import CallFrame, Decode, Registers
from m2v_gates.strict.decode.images import IMAGES
from m2v_gates.strict.decode.index import IndexedBlock, IndexedFunction, Words
from m2v_gates.strict.decode.pointers import POINTERS
from m2v_gates.strict.decode.rows import RowLabel
from m2v_gates.strict.decode.subgroups import SUBGROUPS
from m2v_gates.strict.decode.synchronization import SYNCHRONIZATION
from m2v_gates.strict.decode.variables import local_variable
from m2v_gates.strict.machine import integers, lanes, scheduler, tangles
from m2v_gates.strict.rules import NotModelled
from metal2vulkan.spirv import opname
from metal2vulkan.spirv.names import Op


def _call(frame: CallFrame, words: Words) -> None:
    function = frame.decoding.index.functions[words[2]]
    callee = CallFrame(frame.decoding, frame.instance)
    for parameter, argument in zip(function.parameters, words[3:], strict=True):
        typed = frame.type_id(argument), parameter
        if frame.is_pointer(argument):
            callee.define_pointer(typed, frame.pointer(argument))
        else:
            callee.define(typed, frame.value(argument))
    frame.define(words, [frame.rows.fresh() for _ in range(frame.types.layouts[words[0]].count)])
    FunctionRows(callee, function, frame.value(words[1])).add()


_INSTRUCTIONS: Final[Mapping[int, Decode]] = {
    **ARITHMETIC,
    **COMPOSITES,
    **EXTENDED,
    **IMAGES,
    **POINTERS,
    **SUBGROUPS,
    **SYNCHRONIZATION,
    Op.Variable: local_variable,
    Op.FunctionCall: _call,
}


def _post_order(start: int, successors: Callable[[int], Iterable[int]]) -> list[int]:
    seen, order = {start}, []
    stack = [(start, iter(successors(start)))]
    while stack:
        label = next((each for each in stack[-1][1] if each not in seen), None)
        if label is None:
            order.append(stack.pop()[0])
        else:
            seen.add(label)
            stack.append((label, iter(successors(label))))
    return order


class FunctionRows:
    """Adds the rows of one call of a function. Those that follow are where it returns to."""

    def __init__(self, frame: CallFrame, function: IndexedFunction, results: Registers) -> None:
        self._frame = frame
        self._rows = frame.rows
        self._blocks = function.blocks
        self._results = results
        self._labels = {label: RowLabel() for label in function.blocks}
        self._trips = {label: RowLabel() for label in function.blocks}
        """Where a back edge goes: past the rows that run once, on the way into a loop."""
        self._end = RowLabel()
        start = next(iter(function.blocks))
        structured = _post_order(start, self._structural_successors)[::-1]
        self._order = {label: number for number, label in enumerate(structured)}
        self._reachable = set(_post_order(start, self._successors))
        self._counters = self._loop_counters(structured)
        self._follows_tangles = frame.decoding.uniform_scope is not None
        merges = (self._blocks[label].merge for label in self._reachable if self._follows_tangles)
        self._entered = {merge: self._rows.fresh() for merge in merges if merge is not None}
        """By merge block, the register in which `tangles.enter` notes the flow at its header."""

    def _successors(self, label: int) -> Sequence[int]:
        block = self._blocks[label]
        _, opcode, words = block.body[-1]
        match opcode:
            case Op.Branch:
                return words
            case Op.BranchConditional:
                return words[1:3]
            case Op.Switch:
                return [words[1], *(target for _, target in block.cases)]
        return ()

    def _structural_successors(self, label: int) -> list[int]:
        """What a search visits first comes last in the order: a construct's merge block."""
        block = self._blocks[label]
        structural = [each for each in (block.merge, block.continue_target) if each is not None]
        return [*structural, *reversed(self._successors(label))]

    def _loop_counters(self, structured: list[int]) -> dict[int, int]:
        """A register for each loop that may hold a barrier, by the label of its header."""
        waits = [
            any(each.opcode in (Op.ControlBarrier, Op.FunctionCall) for each in block.body)
            for block in map(self._blocks.__getitem__, structured)
        ]
        return {
            label: self._rows.fresh()
            for label, block in self._blocks.items()
            if block.continue_target and block.merge and label in self._order
            if any(waits[self._order[label] : self._order[block.merge]])
        }

    def add(self) -> None:
        frame, rows = self._frame, self._rows
        outer_instances: dict[int | None, int] = {}
        for label in self._order:
            block = self._blocks[label]
            frame.instance = outer_instances.get(label, frame.instance)
            if label not in self._reachable:
                continue
            rows.place(self._labels[label])
            if label in self._entered:
                rows.add(tangles.merge, self._entered[label])
            if block.merge in self._entered and block.continue_target:
                rows.add(tangles.enter, self._entered[block.merge])
            rows.place(self._trips[label])
            if counter := self._counters.get(label):
                outer_instances[block.merge], frame.instance = frame.instance, counter
                rows.add(lanes.unary, counter, operation=integers.mixed, result=counter)
            self._add_block(label, block)
        rows.place(self._end)

    def _add_block(self, label: int, block: IndexedBlock) -> None:
        frame, rows = self._frame, self._rows
        frame.pending_acquires.clear()
        for rows.position, opcode, words in block.body[:-1]:
            if opcode not in _INSTRUCTIONS:
                raise NotModelled(opname(opcode))
            _INSTRUCTIONS[opcode](frame, words)
            if frame.pending_acquires and opcode != Op.MemoryBarrier:
                frame.pending_acquires.clear()
        rows.position, opcode, words = block.body[-1]
        if block.merge in self._entered and not block.continue_target:
            rows.add(tangles.enter, self._entered[block.merge])
        match opcode:
            case Op.Branch:
                self._leave(label, words[0])
            case Op.BranchConditional:
                if_true, if_false = RowLabel(), RowLabel()
                self._branch(frame.scalar(words[0]), if_true, if_false)
                for edge, target in (if_true, words[1]), (if_false, words[2]):
                    rows.place(edge)
                    self._leave(label, target)
            case Op.Switch:
                self._switch(label, words)
            case Op.Return | Op.ReturnValue:
                returned = frame.value(words[0]) if words else ()
                for source, result in zip(returned, self._results, strict=True):
                    rows.copy(source, result)
                rows.jump(self._end)
            case Op.Unreachable:
                rows.add(scheduler.unreachable)
            case _:
                raise NotModelled(opname(opcode))

    def _branch(self, condition: int, if_true: RowLabel, if_false: RowLabel) -> None:
        if self._follows_tangles:
            self._rows.add(tangles.part, condition)
        self._rows.branch(condition, if_true, if_false)

    def _switch(self, label: int, words: Words) -> None:
        rows, selector = self._rows, self._frame.scalar(words[0])
        width = self._frame.layout(words[0]).width
        for value, target in self._blocks[label].cases:
            matches = rows.apply(integers.equal, 64, selector, rows.constant(value % (1 << width)))
            taken, other = RowLabel(), RowLabel()
            self._branch(matches, taken, other)
            rows.place(taken)
            self._leave(label, target)
            rows.place(other)
        self._leave(label, words[1])

    def _leave(self, label: int, target: int) -> None:
        """Goes from one block to another, and gives the phis there their values, all at once."""
        frame, rows = self._frame, self._rows
        moves: dict[int, int] = {}
        for _, _, words in self._blocks[target].phis:
            if words[1] not in frame.values:
                count = frame.types.layouts[words[0]].count
                frame.define(words, [rows.fresh() for _ in range(count)])
            incoming = words[2 + 2 * words[3::2].index(label)]
            moves.update(zip(frame.values[words[1]], frame.value(incoming), strict=True))
        moves = {phi: source for phi, source in moves.items() if phi != source}
        saved = {old: rows.copy(old, rows.fresh()) for old in moves.values() if old in moves}
        for phi, source in moves.items():
            rows.copy(saved.get(source, source), phi)
        is_forward = self._order[target] > self._order[label]
        if target in self._counters and is_forward:
            counter = self._counters[target]
            rows.add(lanes.unary, frame.instance, operation=integers.invert, result=counter)
        rows.jump((self._labels if is_forward else self._trips)[target])
