"""Records on each root how it is accessed, so that its views can be chosen before lowering."""

from __future__ import annotations

from math import gcd
from typing import TYPE_CHECKING, Final

from metal2vulkan.analysis.pointers.facts import Fact
from metal2vulkan.analysis.pointers.roots import RootKind
from metal2vulkan.ir.types import CONSTANT, DEVICE, I8, I32, VOID, Kind, Type
from metal2vulkan.ir.values import Instr, Value, bits_of

if TYPE_CHECKING:
    from metal2vulkan.analysis.pointers.solver import PointerFacts

COPIES: Final = ("llvm.memcpy.", "llvm.memmove.")
FILLS: Final = ("llvm.memset.",)
_BULK: Final = (*COPIES, *FILLS)
_NO_ACCESS: Final = ("air.wait_simdgroup_events", "air.is_", "llvm.invariant.", "llvm.objectsize")


def bulk_granule(facts: PointerFacts, instr: Instr) -> int:
    """The bytes, up to 8, that a copy or fill can move at a time."""
    granule = gcd(8, _known_factor(instr.args[2]))
    for arg, stated in zip(instr.args[:2], instr.args[3:], strict=True):
        if arg.type.is_pointer and (fact := facts.fact(arg)):
            granule = min(granule, _proven(arg, fact, bits_of(stated) or 1))
    return granule


def _known_factor(value: Value, depth: int = 4) -> int:
    if (bits := bits_of(value)) is not None:
        return bits
    if not isinstance(value, Instr) or not depth:
        return 1
    if value.op in ("zext", "sext"):
        return _known_factor(value.args[0], depth - 1)
    if value.op == "shl":
        return 1 << min(bits_of(value.args[1]) or 0, 3)
    if value.op == "mul":
        return _known_factor(value.args[0], depth - 1) * _known_factor(value.args[1], depth - 1)
    return 1


def record_uses(facts: PointerFacts, instrs: list[Instr]) -> None:
    for instr in instrs:
        op = instr.op
        if op == "load":
            instr.detail = _access(facts, instr.args[0], instr.type, instr.detail, False)
        elif op == "store":
            instr.detail = _access(facts, instr.args[1], instr.args[0].type, instr.detail, True)
        elif op == "call":
            facts.calls[instr.detail] = None
            facts.shares_buffers |= _orders_device_memory(instr)
            for position, arg in enumerate(instr.args):
                if arg.type.is_pointer:
                    _passed(facts, instr, position)
        elif op == "icmp" and instr.args[0].type.is_pointer:
            facts.fact(instr.args[0])
            facts.fact(instr.args[1])
        elif op == "sub" and instr.args[0] in facts.facts:
            _difference(facts, instr)


def _orders_device_memory(call: Instr) -> bool:
    name: str = call.detail
    if name.endswith((".barrier", ".fence")) and call.args:
        flags = bits_of(call.args[0])
        return flags is None or flags & 1 == 1
    return name.startswith(("air.atomic.global.", "air.wait_simdgroup_events"))


def _access(facts: PointerFacts, pointer: Value, type: Type, align: int, writes: bool) -> int:
    """Gives the alignment, raised to what is proven."""
    fact = facts.fact(pointer)
    assert fact is not None
    align = _proven(pointer, fact, align)
    for root in fact.roots:
        root.written |= writes
        if root.kind is not RootKind.Buffer:
            root.accesses[type, align] = None
    return align


def _proven(pointer: Value, fact: Fact, stated: int) -> int:
    """A buffer may start anywhere, so its offsets prove nothing."""
    return stated if pointer.type.space in (DEVICE, CONSTANT) else max(stated, fact.align)


def _passed(facts: PointerFacts, instr: Instr, position: int) -> None:
    """What an intrinsic does through one of its pointers."""
    name, pointer = instr.detail, instr.args[position]
    roots = facts.roots_of(pointer)
    if name.startswith(_NO_ACCESS) or all(root.kind is RootKind.Handle for root in roots):
        return
    if name.startswith(_BULK) or "async_copy" in name:
        is_bulk = name.startswith(_BULK)
        granule = bulk_granule(facts, instr) if is_bulk else async_granule(instr)
        for root in roots:
            root.granule = min(root.granule, granule)
            root.written |= position == (0 if is_bulk else 2)
        return
    values = [instr.type, *(arg.type for arg in instr.args if not arg.type.is_pointer), I8]
    type = I32 if "frexp" in name else next(value for value in values if value is not VOID)
    is_atomic = name.startswith("air.atomic.") and position == 0
    if "matrix" in name or type.kind is Kind.Struct:
        type = type.element if type.kind is Kind.Vector else I32
    for root in roots:
        root.atomic |= is_atomic
    _access(facts, pointer, type, type.scalar.size, "load" not in name)


def async_granule(instr: Instr) -> int:
    """The same for an async copy, which takes its element's size and alignment first."""
    return gcd(8, *(bits_of(arg) or 1 for arg in instr.args[:2]))


def _difference(facts: PointerFacts, instr: Instr) -> None:
    a, b = (
        {root for root in facts.roots_of(arg) if root.kind is RootKind.Buffer} for arg in instr.args
    )
    if a and b and a.isdisjoint(b):
        facts.needs_addresses = "the distance between two buffers is taken"
