"""Finds the roots that each pointer may have, by iterating over the function to a fixed point.

    %p = select %c, @a, @b                      %p: {a, b} at 0
    %q = getelementptr %p + %i * 4 + 8    ->    %q: {a, b} at 8 + 4k
    store %q, %slot                             bytes 0 to 8 of slot hold {a, b}

Pointers are followed through memory that the shader owns, and through integers. One that is read
from a buffer, or made from any other integer, has the root `Address`.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd
from typing import Final

from metal2vulkan.analysis.pointers.contents import Contents
from metal2vulkan.analysis.pointers.facts import Fact, PointerFacts
from metal2vulkan.analysis.pointers.roots import ANY_SPACE, Root
from metal2vulkan.analysis.pointers.sources import Sources
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Function
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.ops import Instr, IntOp
from metal2vulkan.ir.shader import Enabled
from metal2vulkan.ir.types import CONSTANT, DEVICE, Kind, Type
from metal2vulkan.ir.values import Const, Global, Value, bits_of

_BUFFER_ALIGNMENT: Final = 256
"""Without device addresses, a buffer counts as starting at a multiple of this. So the bits of an
address below it follow from the offset alone."""
_ALIGNMENT_MODULI: Final = (2, 4, 8, 16)
_FLOATS: Final = (Kind.Float, Kind.BFloat)
_ARITHMETIC: Final = (ops.IntArithmetic, ops.FloatArithmetic)
_MERGES: Final = (ops.Phi, ops.Select, ops.AddrSpaceCast)
"""Their result is one of their operands, offset and all."""
_NO_ADDRESS: Final = (ops.IntCompare, ops.FloatCompare, ops.Branch, ops.Switch, ops.Return)
_NO_FEEDBACK: Final = {ops.GetElementPtr, ops.Alloca, ops.Select}
"""With only these, no fact depends on a later one, and one round finds them all."""


def find_pointer_roots(function: Function, inputs: Iterable[Enabled]) -> PointerFacts:
    return _Solver(function, inputs).solve()


def _is_copy(instr: Instr) -> bool:
    return type(instr) is ops.Call and instr.callee.effects.transfer is Transfer.Copy


def _moves_pointer(instr: Instr) -> bool:
    """Whether `instr` gives a pointer, stores one, or may copy one or turn it into an integer."""
    if type(instr) is ops.Store:
        return instr.args[0].type.holds_pointer
    return instr.type.holds_pointer or type(instr) is ops.PtrToInt or _is_copy(instr)


def _is_alignment_test(instr: ops.IntBinary) -> bool:
    """Whether `instr` keeps only the low bits of an address, as `address & 15` does."""
    if instr.op is IntOp.And:
        return any(0 < (bits_of(arg) or 0) < _BUFFER_ALIGNMENT for arg in instr.args)
    return instr.op is IntOp.URem and bits_of(instr.args[1]) in _ALIGNMENT_MODULI


def _data_operands(instr: Instr) -> Sequence[Value]:
    """All operands but the condition of a select."""
    return instr.args[1:] if isinstance(instr, ops.Select) else instr.args


class _Solver:
    def __init__(self, function: Function, inputs: Iterable[Enabled]) -> None:
        self.sources = Sources()
        self.contents = Contents(self.sources.address)
        self.facts: dict[Value, Fact] = {}
        self.instrs = function.instructions()
        self.pointer_instrs = [instr for instr in self.instrs if _moves_pointer(instr)]
        self.kinds = set(map(type, self.pointer_instrs))
        self.changed = False
        self.follows_integers = False
        """Whether an integer may hold bits of a pointer. Until one does, rounds skip arithmetic."""
        by_position = {enabled.argument.position: enabled for enabled in inputs}
        for param in function.params:
            if param.type.holds_pointer:
                root = self.sources.of_param(param, by_position.get(param.index))
                self.facts[param] = _start_of(root)

    def solve(self) -> PointerFacts:
        self._run_round()
        if not self.kinds <= _NO_FEEDBACK:
            while self.changed or self._assume_address():
                self._run_round()
        # A global or a constant that is only loaded from, stored to or compared has no fact yet.
        facts = self.facts
        for instr in self.instrs:
            for arg in instr.args:
                if arg.type.holds_pointer and arg not in facts and (fact := self._fact(arg)):
                    facts[arg] = fact
        return PointerFacts(self.sources, facts, self.contents.stores_address)

    def _run_round(self) -> None:
        """Visits each instruction once, and sets `changed` if anything was learnt."""
        contents, facts = self.contents, self.facts
        additions, pieces = contents.additions, contents.pieces.size
        self.changed = False
        for instr in self.instrs if self.follows_integers else self.pointer_instrs:
            fact = self._transfer(instr)
            if fact is not None:
                known = facts.get(instr)
                if known is not None:
                    fact = known.join(fact)
                if fact != known:
                    facts[instr] = fact
                    self.changed = True
        if contents.additions > additions:  # An integer load may now read a stored pointer.
            self.changed = self.follows_integers = True
        self.changed |= contents.pieces.size > pieces

    def _fact(self, value: Value) -> Fact | None:
        """What is known of `value` so far. A global gets its root when it is first asked about."""
        fact = self.facts.get(value)
        if fact is None and value.type.holds_pointer:
            if isinstance(value, Global):
                fact = self.facts[value] = _start_of(self.sources.of_global(value))
            elif isinstance(value, Const):
                if isinstance(value.value, tuple):
                    return self._union(value.value, value.type)
                fact = self.facts[value] = _start_of(self.sources.null)
        return fact

    def _transfer(self, instr: Instr) -> Fact | None:
        """The fact of the result, from what is known of the operands. A store or a copy has no
        result, and adds to `contents` instead."""
        args = instr.args
        if self.contents.pieces.values:
            self.contents.pieces.follow(instr)
        if isinstance(instr, _ARITHMETIC) and self.facts.keys().isdisjoint(args):
            return None
        if type(instr) is ops.GetElementPtr:
            base = self._fact(args[0])
            if base is None:
                return None
            return Fact(base.roots, gcd(base.stride, *instr.scales), base.offset + instr.offset)
        if type(instr) is ops.Load:
            return self._load(instr)
        if type(instr) is ops.Store:
            place, stored = self._fact(args[1]), self._fact(args[0])
            if place is not None:
                self.contents.store(args[0], stored, place)
            return None
        if _is_copy(instr):
            target, source = self._fact(args[0]), self._fact(args[1])
            if target is not None and source is not None:
                self.contents.copy(target, source, bits_of(args[2]))
            return None
        if instr.type.holds_pointer:
            if type(instr) is ops.Alloca:
                return self.facts.get(instr) or _start_of(self.sources.of_alloca(instr))
            if type(instr) is ops.Call:
                return self.facts.get(instr) or _start_of(self.sources.of_call(instr))
        if instr.type.is_pointer and isinstance(instr, _MERGES):
            merged = None
            for arg in _data_operands(instr):
                fact = self._fact(arg)
                merged = merged.join(fact) if merged else fact
            return merged
        if type(instr) is ops.IntToPtr and (bits := self._fact(args[0])):
            return self._from_bits(bits.roots | self.contents.pieces.roots, instr.type)
        if type(instr) is ops.PtrToInt:
            self.follows_integers = True
        return self._union(args, instr.type) if self._passes_address_on(instr) else None

    def _load(self, load: ops.Load) -> Fact | None:
        place = self._fact(load.args[0])
        if place is None or load.type.scalar.kind in _FLOATS:
            return None
        roots = self.contents.load(load, place)
        if roots and not load.type.holds_pointer:
            self.follows_integers = True
        return self._from_bits(roots, load.type)

    def _passes_address_on(self, instr: Instr) -> bool:
        """Whether the result may depend on where the objects behind the operands lie."""
        if instr.type.holds_pointer or isinstance(instr, ops.PtrToInt):
            return True
        if isinstance(instr, ops.IntBinary):
            is_distance = instr.op is IntOp.Sub and all(arg in self.facts for arg in instr.args)
            return not (is_distance or _is_alignment_test(instr))
        if isinstance(instr, ops.ExtractValue):  # A member that is no pointer, beside one that is.
            return not instr.args[0].type.holds_pointer
        if isinstance(instr, ops.Call):
            return instr.type.scalar.kind is Kind.Int and not instr.callee.effects.atomic
        return not isinstance(instr, _NO_ADDRESS)

    def _union(self, values: Iterable[Value], type: Type) -> Fact | None:
        """The fact of a value of `type` that is made from the bits of `values`."""
        facts = [fact for value in values if (fact := self._fact(value))]
        if not facts:
            return None
        return self._from_bits(frozenset().union(*(fact.roots for fact in facts)), type)

    def _from_bits(self, roots: frozenset[Root], type: Type) -> Fact | None:
        """The fact of a value whose bits come from pointers into `roots`. Its offset is unknown. If
        it is a pointer, it may be null, and cannot point into another address space."""
        if type.is_pointer:
            roots = frozenset(root for root in roots if self._may_lie_in(root, type.space))
            if roots:
                roots |= {self.sources.null}
        return Fact(roots, 1, 0) if roots else None

    def _may_lie_in(self, root: Root, space: int) -> bool:
        if root is self.sources.address:
            return space in (DEVICE, CONSTANT)
        return root.space in (space, ANY_SPACE) or ops.AddrSpaceCast in self.kinds

    def _assume_address(self) -> bool:
        """Once nothing changes: gives the root `Address` to the first pointer that may come from no
        known object. Says whether there was one.

        It takes one at a time, because that one may be what the later ones are computed from.
        """
        address = self.sources.address
        for instr in self.pointer_instrs:
            fact = self.facts.get(instr)
            if fact is not None:
                if (
                    isinstance(instr, ops.IntToPtr)
                    and address not in fact.roots
                    and self._may_lie_in(address, instr.type.space)
                    and self._may_be_plain_integer(instr)
                ):
                    self.facts[instr] = Fact(fact.roots | {address}, 1, 0)
                    return True
            elif instr.type.holds_pointer and not isinstance(instr, ops.Phi):
                roots = {self.sources.null}
                if not instr.type.is_pointer or instr.type.space in (DEVICE, CONSTANT):
                    roots.add(address)
                elif isinstance(instr, ops.IntToPtr):
                    raise UnsupportedError("pointer from an integer", f"{instr.type}")
                self.facts[instr] = Fact(frozenset(roots), 1, 0)
                return True
        return False

    def _may_be_plain_integer(self, cast: ops.IntToPtr) -> bool:
        """Whether, through a phi or a select, the operand may be an integer that no pointer
        gave."""
        pending: list[Instr] = [cast]
        seen: set[Value] = {cast}
        while pending:
            step = pending.pop()
            for arg in _data_operands(step):
                if arg not in self.facts:
                    if isinstance(step, ops.Phi | ops.Select) and not isinstance(arg, Const):
                        return True
                elif isinstance(arg, Instr) and not arg.type.holds_pointer and arg not in seen:
                    seen.add(arg)
                    pending.append(arg)
        return False


def _start_of(root: Root) -> Fact:
    return Fact(frozenset((root,)), 0, 0)
