"""Writes pointer arithmetic, and memory accesses of any width and alignment.

Each stays within one of the thread's windows (see `objects`), so no two threads race.
"""

from __future__ import annotations

from dataclasses import replace
from math import gcd
from typing import Final

from m2v_gates.generator.arithmetic import WIDTHS
from m2v_gates.generator.module import CONSTANT, DEVICE, THREAD, THREADGROUP
from m2v_gates.generator.objects import ALIGN, WINDOW
from m2v_gates.generator.writer import I1, I32, I64, BoundedPointer, IntType, IntValue, Writer

_FLOATS: Final = {16: ("half", "bfloat"), 32: ("float",)}
_ATOMICS: Final = ("add.u", "sub.s", "min.s", "max.u", "and.u", "or.u", "xor.u", "xchg")
_ARRAY_LENGTH: Final = 3


def random_guarantees(w: Writer) -> BoundedPointer:
    """A nameless pointer whose fields say what each input of a phi or select must guarantee."""
    like = w.rng.choice(w.block.pointers)
    return replace(like, name="", align=w.rng.choice((1, 2, 4, 8, 16)), room=16, root=None)


def pointer_meeting(w: Writer, wanted: BoundedPointer) -> BoundedPointer:
    """A random pointer that guarantees all that `wanted` does."""
    base = w.rng.choice([p for p in w.block.pointers if _meets(p, wanted)])
    return _advanced(w, base, wanted.room, wanted.align) if w.rng.random() < 0.6 else base


def _meets(p: BoundedPointer, wanted: BoundedPointer) -> bool:
    enough = p.room >= wanted.room and p.align >= wanted.align and p.writable >= wanted.writable
    return enough and p.space == wanted.space and wanted.root in (None, p.root)


def _advanced(w: Writer, base: BoundedPointer, room: int, align: int) -> BoundedPointer:
    """Moves `base` forward by a random offset that leaves `room` bytes and keeps `align`."""
    rng = w.rng
    step = rng.choice([n for n in (1, 2, 3, 4, 6, 8, 12, 16) if n % align == 0])
    most = rng.randint(0, (base.room - room) // step)
    index = w.below(most + 1) if most and rng.random() < 0.6 else IntValue(I32, str(most))
    offset = step if index.name.startswith("%") else most * step
    element = f"i{8 * step}" if step in (1, 2, 4, 8) else f"[{step} x i8]"
    name = base.name
    if rng.random() < 0.2:  # From the far end, backwards.
        name = w.let(f"getelementptr inbounds {element}, {base}, i64 {most}")
        index = w.binary("sub", index, most)
        index = w.value(I64, f"sext {index} to i64") if rng.random() < 0.5 else index
    else:
        index = w.resize(index, rng.choice((16, 32, 64, 64)))
    name = w.let(f"getelementptr inbounds {element}, {base.type} {name}, {index}")
    moved = replace(base, name=name, align=gcd(base.align, offset), room=base.room - most * step)
    w.block.pointers.append(moved)
    return moved


def _access_pointer(w: Writer, size: int, *, writable: bool) -> BoundedPointer:
    """A pointer for an access of `size` bytes. It is mostly a recent one, and naturally aligned."""
    usable = [p for p in w.block.pointers if p.room >= size and p.writable >= writable]
    base = w.rng.choice(usable[-3:] if w.rng.random() < 0.6 else usable)
    align = gcd(size, base.align) if w.rng.random() < 0.7 else 1
    return _advanced(w, base, size, align) if w.rng.random() < 0.7 else base


def _stored_type(w: Writer) -> tuple[IntType, str]:
    """A random integer type, and the type to access memory with: the same, or floats as wide."""
    rng, draw = w.rng, w.rng.random()
    if draw < 0.35:
        type = IntType(
            bits := rng.choice(WIDTHS), rng.choice((2, 3, 3, 4) if bits > 16 else (2, 3, 4, 8))
        )
    else:
        type = IntType(rng.choice((24, 40, 48, 56) if draw < 0.5 else WIDTHS))
    floats = _FLOATS.get(type.bits) if rng.random() < 0.3 else None
    return type, type.spelled(rng.choice(floats)) if floats else str(type)


def load(w: Writer) -> None:
    type, stored = _stored_type(w)
    p = _access_pointer(w, type.size, writable=False)
    x = w.let(f"load {stored}, {p}, align {p.align}")
    w.observe(
        IntValue(type, x)
        if stored == str(type)
        else w.value(type, f"bitcast {stored} {x} to {type}")
    )


def store(w: Writer) -> None:
    type, stored = _stored_type(w)
    p, x = _access_pointer(w, type.size, writable=True), w.operand(type)
    if stored != str(type):
        # A normal number: Metal need not keep the bits of a NaN or of a denormal.
        top = 1 << type.bits - 3
        x = w.binary("or", w.binary("and", x, ~(2 * top)), top)
        x = IntValue(type, w.let(f"bitcast {x} to {stored}"))
    w.do(f"store {stored} {x.name}, {p}, align {p.align}")


def _length(w: Writer, most: int) -> IntValue:
    return w.resize(w.below(most + 1), 64) if w.rng.random() < 0.3 else IntValue(I64, str(most))


def copy(w: Writer) -> None:
    most = w.rng.choice((1, 2, 3, 4, 6, 8, 12, 13, 16))
    source, target = (
        _access_pointer(w, most, writable=False),
        _access_pointer(w, most, writable=True),
    )
    apart = source.space != target.space or (source.root and target.root not in (None, source.root))
    name = f"llvm.{'memcpy' if apart else 'memmove'}.p{target.space}.p{source.space}.i64"
    _call_memory_intrinsic(w, name, target, source, _length(w, most))


def fill(w: Writer) -> None:
    most = w.rng.randint(1, 16)
    target = _access_pointer(w, most, writable=True)
    byte = w.operand(IntType(8)) if w.rng.random() < 0.6 else IntValue(IntType(8), "0")
    _call_memory_intrinsic(w, f"llvm.memset.p{target.space}.i64", target, byte, _length(w, most))


def _call_memory_intrinsic(w: Writer, name: str, *operands: BoundedPointer | IntValue) -> None:
    w.declarations[f"declare void @{name}({', '.join(str(x.type) for x in operands)}, i1)"] = None
    given = (
        f"{x.type} align {x.align} {x.name}" if isinstance(x, BoundedPointer) else str(x)
        for x in operands
    )
    w.do(f"call void @{name}({', '.join(given)}, i1 false)")


def merge(w: Writer, wanted: BoundedPointer, choices: list[BoundedPointer]) -> None:
    """Selects one of `choices`, and loads through it."""
    chosen = choices[0]
    index = w.below(len(choices))
    for number, other in enumerate(choices[1:]):
        test = w.value(I1, f"icmp eq {index}, {number}")
        chosen = replace(wanted, name=w.let(f"select {test}, {other}, {chosen}"))
    w.block.pointers.append(chosen)
    w.observe(w.value(I32, f"load i32, {chosen}, align {chosen.align}"))


def select(w: Writer) -> None:
    wanted = random_guarantees(w)
    merge(w, wanted, [pointer_meeting(w, wanted) for _ in range(w.rng.randint(2, 3))])


def compare(w: Writer) -> None:
    """Subtracts or orders two pointers into one object, or tests any two for equality."""
    p = w.rng.choice(w.block.pointers)
    draw = w.rng.random()
    if p.root and draw < 0.6:
        q = pointer_meeting(w, replace(p, align=1, room=1))
        if draw < 0.2:
            x, y = (w.value(I64, f"ptrtoint {each} to i64") for each in (p, q))
            w.observe(w.binary("sub", x, y))
            return
        test = f"{w.rng.choice(('ult', 'ule', 'ugt', 'uge'))} {p}, {q.name}"
    else:
        q = pointer_meeting(w, replace(p, align=1, room=1, root=None))
        maybe = w.let(f"select {w.condition()}, {q}, {q.type} null")
        test = f"{w.rng.choice(('eq', 'ne'))} {q.type} {maybe}, {w.rng.choice((p.name, 'null'))}"
    w.observe(w.value(I1, f"icmp {test}"))


def compare_windows(w: Writer, windows: list[BoundedPointer]) -> None:
    """Compares or subtracts pointers that come from two arguments in one buffer."""
    p, q = (_advanced(w, window, 1, 1) if w.rng.random() < 0.5 else window for window in windows)
    if w.rng.random() < 0.25:
        x, y = (w.value(I64, f"ptrtoint {each} to i64") for each in (p, q))
        w.observe(w.binary("sub", x, y))
    else:
        test = w.rng.choice(("eq", "ne", "eq", "ne", "ult", "ule", "ugt", "uge"))
        w.observe(w.value(I1, f"icmp {test} {p}, {q.name}"))


def through_integer(w: Writer) -> None:
    """Turns a pointer into an integer, adds to that, and loads through the result."""
    base = w.rng.choice(w.block.pointers)
    offset = w.rng.randrange(base.room)
    address = w.binary("add", w.value(I64, f"ptrtoint {base} to i64"), offset)
    name = w.let(f"inttoptr {address} to {base.type}")
    moved = replace(base, name=name, align=gcd(base.align, offset), room=base.room - offset)
    w.block.pointers.append(moved)
    w.observe(w.value(IntType(8), f"load i8, {moved}, align 1"))


def atomic(w: Writer) -> None:
    """Writes an atomic update. No other thread touches its bytes, so the old value is known."""
    spaces = sorted({p.space for p in w.block.pointers if p.writable} - {THREAD, CONSTANT})
    if spaces:
        p = pointer_meeting(w, BoundedPointer("", w.rng.choice(spaces), True, 4, 4))
        where, scope = {DEVICE: ("global", 2), THREADGROUP: ("local", 1)}[p.space]
        name = f"air.atomic.{where}.{w.rng.choice(_ATOMICS)}.i32"
        old = w.call(I32, name, p, w.operand(I32), "i32 0", f"i32 {scope}", "i1 true")
        w.observe(IntValue(I32, old))


def observe_window(w: Writer, window: BoundedPointer) -> None:
    """Folds all the bytes of a window into the digest."""
    type = IntType(32, WINDOW // 4)
    w.observe(w.value(type, f"load {type}, {window}, align {ALIGN}"))


class PointerArray:
    """An array of { i32, pointer } in thread memory, accessed at indices known only at run time."""

    def __init__(self, w: Writer) -> None:
        self._w = w
        self._guarantees = random_guarantees(w)
        self._item = f"{{ i32, {self._guarantees.type} }}"
        self._name = w.let(f"alloca [{_ARRAY_LENGTH} x {self._item}], align 8")
        for index in range(_ARRAY_LENGTH):
            self._put(IntValue(I32, str(index)))

    def use(self) -> None:
        """Perhaps stores or copies an element, then loads one and loads through its pointer."""
        w = self._w
        draw = w.rng.random()
        if draw < 0.4:
            self._put(w.below(_ARRAY_LENGTH))
        elif draw < 0.6:
            items = (
                self._member(IntValue(I32, str(n)), 0)
                for n in w.rng.sample(range(_ARRAY_LENGTH), 2)
            )
            places = (BoundedPointer(name, THREAD, True, 8, 16) for name in items)
            _call_memory_intrinsic(w, "llvm.memcpy.p0.p0.i64", *places, IntValue(I64, "16"))
        index = w.below(_ARRAY_LENGTH)
        w.observe(w.value(I32, f"load i32, ptr {self._member(index, 0)}, align 8"))
        kept = w.let(f"load {self._guarantees.type}, ptr {self._member(index, 1)}, align 8")
        merge(w, self._guarantees, [replace(self._guarantees, name=kept)])

    def _put(self, index: IntValue) -> None:
        w = self._w
        w.do(f"store {w.block.digest}, ptr {self._member(index, 0)}, align 8")
        w.do(f"store {pointer_meeting(w, self._guarantees)}, ptr {self._member(index, 1)}, align 8")

    def _member(self, index: IntValue, number: int) -> str:
        return self._w.let(f"getelementptr {self._item}, ptr {self._name}, {index}, i32 {number}")
