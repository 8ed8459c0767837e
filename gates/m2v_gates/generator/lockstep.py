"""Writes exchanges in which the lanes of a simdgroup pass values through memory with no barrier.

Apple's GPUs run each instruction in all of a simdgroup's active lanes at once, so a load sees
every store that comes before it in the program. That leaves two kinds of race, and an exchange has
neither: no two lanes store to one element in one instruction, and no two accesses stand in
different arms of a branch.
"""

from __future__ import annotations

from contextlib import ExitStack
from typing import Final

from m2v_gates.generator.module import DEVICE, THREADGROUP, pointer_type
from m2v_gates.generator.objects import Objects
from m2v_gates.generator.writer import I1, I32, IntType, IntValue

LANES: Final = 32
_CELLS: Final = 2 * LANES
"""Each simdgroup has room for this many cells, so that `lane + k` needs no bound."""
_PATTERNS: Final = (
    *("store load", "store load", "load store", "store store", "store store load"),
    *("load store load", "store load store load", "load load store"),
)
_LOCAL: Final = IntValue(I32, "%local")


class LockstepArray:
    """An array in which each simdgroup has its own part, and each lane a cell of a few elements.

    It is in threadgroup memory, or else `volatile` and in device memory.
    """

    def __init__(self, objects: Objects, lane: IntValue) -> None:
        """Declares and fills the array. It must be called in the entry block."""
        self._w = w = objects.w
        self._lane = lane
        self._type = IntType(w.rng.choice((8, 16, 32, 32, 32, 64)))
        self._cell = w.rng.choice((1, 1, 1, 2, 4))
        self._space = w.rng.choice((THREADGROUP, THREADGROUP, THREADGROUP, DEVICE))
        self._volatile_odds = 1 if self._space == DEVICE else w.rng.choice((0, 0, 0, 0.5, 1))
        simdgroups, length = -(-objects.threadgroup // LANES), _CELLS * self._cell
        size = simdgroups * length * self._type.size
        part = w.binary("lshr", _LOCAL, 5) if simdgroups > 1 else None
        if self._space == DEVICE:
            self._root = objects.bind(size * objects.threads // objects.threadgroup)
            first = w.binary("mul", IntValue(I32, "%group"), simdgroups)
            part = w.binary("add", first, part) if part else first
        else:
            self._root = objects.shared(size)
        self._start = w.binary("mul", part, length) if part else None
        if self._space == THREADGROUP:
            self._fill(objects.threadgroup % LANES or LANES)

    def exchange(self) -> None:
        """Writes a few accesses, perhaps in a loop. Each may be for some of the lanes only."""
        w, rng = self._w, self._w.rng
        with ExitStack() as nested:
            if rng.random() < 0.2:
                nested.enter_context(w.only_if(self._some_lanes()))
            turn = None
            if rng.random() < 0.35:
                turns = w.below(3) if rng.random() < 0.4 else IntValue(I32, str(rng.randint(1, 2)))
                turn = nested.enter_context(w.loop(turns))
            for access in rng.choice(_PATTERNS).split():
                with ExitStack() as guard:
                    if rng.random() < 0.25:
                        guard.enter_context(w.only_if(self._some_lanes()))
                    (self._store if access == "store" else self._load)(turn)

    def observe_cell(self) -> None:
        """Folds the lane's own cell into the digest, so that the order of stores shows."""
        for element in range(self._cell):
            self._load_from(self._in_cell(self._lane, element))

    def _fill(self, lanes: int) -> None:
        """Gives every element a value. Each simdgroup has at least so many `lanes`."""
        w = self._w
        with ExitStack() as guard:
            if lanes < LANES:
                guard.enter_context(w.only_if(w.value(I1, f"icmp ult {self._lane}, {lanes}")))
            with w.loop(IntValue(I32, str(_CELLS * self._cell // lanes - 1))) as turn:
                self._store_to(w.binary("add", w.binary("mul", turn, lanes), self._lane))
        if w.rng.random() < 0.5:
            w.call("void", "air.wg.barrier", "i32 2", "i32 1")

    def _some_lanes(self) -> IntValue:
        w = self._w
        if w.rng.random() < 0.4:
            return w.condition()
        test = w.rng.choice(("ult", "ult", "uge"))
        return w.value(I1, f"icmp {test} {self._lane}, {w.rng.choice((1, 4, 16, 21))}")

    def _store(self, turn: IntValue | None) -> None:
        w = self._w
        if w.rng.random() < 0.15:  # One lane, for all the others to load.
            with w.only_if(w.value(I1, f"icmp eq {self._lane}, {w.rng.randrange(16)}")):
                self._store_to(IntValue(I32, "0"))
        else:
            self._store_to(self._distinct_index(turn))

    def _load(self, turn: IntValue | None) -> None:
        w, draw = self._w, self._w.rng.random()
        if draw < 0.15:
            self._load_from(IntValue(I32, "0"))
        elif draw < 0.3:
            self._load_from(w.below(LANES * self._cell))
        else:
            self._load_from(self._distinct_index(turn))

    def _distinct_index(self, turn: IntValue | None) -> IntValue:
        """An index that differs from lane to lane. `turn` counts the turns of a loop around it.

        It may run past a cell into the next, as `4 * lane + 5` does.
        """
        w, rng, lane = self._w, self._w.rng, self._lane
        step: IntValue | int = rng.choice((1, 1, 2, 4, 16))
        if rng.random() < 0.3:  # One that is the same in all lanes, but not known beforehand.
            step = w.binary("add", turn or IntValue(I32, "%group"), 1)
        match rng.choice(("own", "own", "next", "next", "xor", "mirror", "rotated", "hashed")):
            case "next":
                lane = w.binary("add", lane, step)
            case "xor":
                lane = w.binary("xor", lane, step)
            case "mirror":
                lane = w.binary("sub", IntValue(I32, str(LANES - 1)), lane)
            case "rotated":
                lane = w.binary("and", w.binary("add", lane, step), LANES - 1)
            case "hashed":
                lane = w.binary("and", w.scrambled(w.binary("xor", lane, step)), LANES - 1)
        return self._in_cell(lane, rng.randrange(2 * self._cell) if self._cell > 1 else 0)

    def _in_cell(self, cell: IntValue, element: int) -> IntValue:
        index = self._w.binary("mul", cell, self._cell) if self._cell > 1 else cell
        return self._w.binary("add", index, element) if element else index

    def _place(self, index: IntValue) -> str:
        """The pointer operand and the alignment of an access to an element."""
        w, pointer = self._w, pointer_type(self._space)
        index = w.binary("add", self._start, index) if self._start else index
        index = w.resize(index, w.rng.choice((32, 64)))
        name = w.let(f"getelementptr inbounds {self._type}, {pointer} {self._root}, {index}")
        return f"{pointer} {name}, align {self._type.size}"

    def _volatile(self) -> str:
        return "volatile " * (self._w.rng.random() < self._volatile_odds)

    def _load_from(self, index: IntValue) -> None:
        w, type = self._w, self._type
        w.observe(w.value(type, f"load {self._volatile()}{type}, {self._place(index)}"))

    def _store_to(self, index: IntValue) -> None:
        w = self._w
        w.block.digest = w.scrambled(w.binary("add", w.block.digest, 1))
        value = w.resize(w.binary("lshr", w.block.digest, 8), self._type.bits)
        w.do(f"store {self._volatile()}{value}, {self._place(index)}")
