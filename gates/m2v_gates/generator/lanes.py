"""Writes what threads do together: barriers, and simdgroup and quad operations."""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from typing import Final

from m2v_gates.generator.module import DEVICE, THREADGROUP
from m2v_gates.generator.objects import Objects
from m2v_gates.generator.writer import I1, I16, I32, I64, IntType, IntValue, Writer

_GROUPS: Final = {"simd": 32, "quad": 4}
_REDUCTIONS: Final = (
    *("sum", "product", "min", "max", "and", "or", "xor", "broadcast_first"),
    *("prefix_inclusive_sum", "prefix_exclusive_sum", "prefix_exclusive_product"),
)
_MOVES: Final = ("", "_xor", "_up", "_down", "_rotate_up", "_rotate_down")
_LOCAL: Final = IntValue(I32, "%local")


def _operate(w: Writer, name: str, x: IntValue, *more: IntValue, sign: str = "") -> IntValue:
    full = f"air.{name}.{sign or w.rng.choice('su')}.{x.type.suffix}"
    return IntValue(x.type, w.call(x.type, full, x, *more))


def _data(w: Writer) -> IntValue:
    return w.operand(IntType(w.rng.choice((8, 16, 32, 32)), w.rng.choice((1, 1, 1, 2, 3))))


def active_lanes_operation(w: Writer) -> None:
    """Writes an operation that is defined for any set of active lanes, and depends on that set."""
    group, draw = w.rng.choice(("simd", "simd", "quad")), w.rng.random()
    if draw < 0.6:
        w.observe(_operate(w, f"{group}_{w.rng.choice(_REDUCTIONS)}", _data(w)))
    elif draw < 0.7:
        w.observe(IntValue(I64, w.call(I64, "air.simd_ballot.i64", w.condition())))
    elif draw < 0.85:
        vote = f"air.{group}_{w.rng.choice(('any', 'all'))}"
        w.observe(IntValue(I1, w.call(I1, vote, w.condition())))
    else:
        lane = w.resize(w.binary("urem", _LOCAL, _GROUPS[group]), 16)
        w.observe(_operate(w, f"{group}_shuffle", _data(w), _operate(w, f"{group}_max", lane)))


def any_lanes_operation(w: Writer) -> None:
    """Writes an operation whose result is the same whichever lanes are active.

    It is for irreducible cycles, in which it is not defined where lanes reconverge.
    """
    x = _data(w)
    most = _operate(w, "simd_or", x)
    w.observe(w.binary("and", most, x))


def whole_simdgroup_operation(w: Writer) -> None:
    """Writes a shuffle that needs every lane of the simdgroup to be active."""
    group, width = w.rng.choice(list(_GROUPS.items()))
    move, x = w.rng.choice(_MOVES), _data(w)
    amount = IntValue(I16, str(w.rng.randrange(width))) if move else w.resize(w.below(width), 16)
    if move in ("_up", "_down") and w.rng.random() < 0.5:
        modulo = IntValue(I16, str(width))
        name = f"{group}_shuffle_and_fill{move}"
        w.observe(_operate(w, name, x, w.operand(x.type), amount, modulo))
    else:
        w.observe(_operate(w, f"{group}_shuffle{move}", x, amount))


def leaving_threads(w: Writer) -> IntValue:
    """A condition that holds for some threads: scattered ones, the last few or a simdgroup."""
    match w.rng.choice(("scattered", "last", "simdgroup")):
        case "scattered":
            return w.value(I1, f"icmp eq {w.below(6)}, 0")
        case "last":
            return w.value(I1, f"icmp uge {_LOCAL}, {w.rng.choice((3, 11, 19, 32, 37, 64))}")
        case _:
            return w.value(I1, f"icmp eq {w.binary('lshr', _LOCAL, 5)}, {w.rng.randrange(3)}")


class SlotPhase(Enum):
    """What threads may do to the slots of a `BarrierExchange` without a race."""

    Storing = auto()
    Loading = auto()
    """Only between the two barriers of an exchange."""


class BarrierExchange:
    """An array with one narrow slot for each thread, for passing values across a barrier."""

    def __init__(self, objects: Objects, *, simdgroup: bool, returns_early: bool) -> None:
        self._objects = objects
        rng = objects.w.rng
        self._type = IntType(rng.choice((8, 16, 24, 32)))
        self._space = rng.choice((THREADGROUP, THREADGROUP, DEVICE))
        if simdgroup and returns_early:
            # A simdgroup barrier orders nothing for a lane that has returned. Lockstep does.
            self._space = THREADGROUP
        self._is_for_simdgroup = simdgroup
        self._barrier = "air.simdgroup.barrier" if simdgroup else "air.wg.barrier"
        self._reach = 32 if simdgroup else objects.threadgroup
        if self._space == DEVICE:
            self._index = IntValue(I32, "%thread")
            self._root = objects.bind(self._type.size * objects.threads)
        else:
            self._index = _LOCAL
            self._root = objects.shared(self._type.size * objects.threadgroup)
        if returns_early:
            self.store()  # Others may load the slot of a thread that returns at once.

    def store(self) -> None:
        """Each thread stores to its slot."""
        w = self._objects.w
        w.do(f"store {w.resize(w.block.digest, self._type.bits)}, {self._slot(self._index)}")

    def load(self) -> None:
        """Each thread loads a random thread's slot."""
        w, type = self._objects.w, self._type
        first = w.binary("sub", self._index, w.binary("urem", _LOCAL, self._reach))
        other = self._slot(w.binary("add", first, w.below(self._reach)))
        w.observe(w.value(type, f"load {type}, {other}"))

    def exchange(self, may_return: Callable[[SlotPhase], None]) -> None:
        """Each thread stores to its slot, waits at a barrier, and loads a random thread's.

        `may_return` is called between the steps. A thread that has returned leaves its last value.
        """
        self.store()
        may_return(SlotPhase.Storing)
        self._wait()
        may_return(SlotPhase.Loading)
        self.load()
        may_return(SlotPhase.Loading)
        self._wait()

    def last_access(self, phase: SlotPhase) -> None:
        """Writes the access that a thread may make on its way out, before the others' next barrier.

        A simdgroup barrier does not wait for a lane in another arm of a branch, so there is none.
        """
        if not self._is_for_simdgroup:
            (self.load if phase is SlotPhase.Loading else self.store)()

    def _slot(self, index: IntValue) -> str:
        """The pointer operand and the alignment of an access to a slot."""
        size = self._type.size
        place = self._objects.element(self._root, self._space, size, index)
        return f"{place}, align {1 if size == 3 else size}"

    def _wait(self) -> None:
        flags = 1 if self._space == DEVICE else 2
        self._objects.w.call("void", self._barrier, f"i32 {flags}", "i32 1")
