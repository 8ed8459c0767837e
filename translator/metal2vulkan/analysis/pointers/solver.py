"""Finds the roots that each pointer may have.

    %p = select %c, @a, @b            %p: {a, b} at 0
    %q = gep %p, %i (8, 4)     ->     %q: {a, b} at 8 + 4k
    store %q, %slot                   bytes 0 to 8 of slot hold {a, b}

Pointers are followed through memory that the shader owns and through integers. One that is read
from a buffer, or made from any other integer, has the root `Address`.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Final

from metal2vulkan.analysis.pointers.facts import Fact, Span
from metal2vulkan.analysis.pointers.pieces import Pieces
from metal2vulkan.analysis.pointers.roots import Root, RootKind, in_order
from metal2vulkan.analysis.pointers.sources import Sources
from metal2vulkan.analysis.uses import COPIES, record_uses
from metal2vulkan.errors import UnsupportedError
from metal2vulkan.ir.interface import Enabled
from metal2vulkan.ir.printer import Printer
from metal2vulkan.ir.types import CONSTANT, DEVICE, Kind, Type
from metal2vulkan.ir.values import Const, Function, Global, Instr, Value, bits_of
from metal2vulkan.passes.null_loads import drop_idle_null_loads

_EXTERNAL: Final = (RootKind.Buffer, RootKind.Address)
_ANY_LENGTH: Final = 1 << 32
_MAX_SPANS: Final = 64


def _owned(place: Fact) -> list[Root]:
    return [root for root in place.roots if root.kind not in _EXTERNAL]


class PointerFacts:
    def __init__(self, function: Function, inputs: Iterable[Enabled]) -> None:
        self.sources = Sources()
        self.roots = self.sources.roots
        self.facts: dict[Value, Fact] = {}
        self.calls: dict[str, None] = {}
        """The name of every function that is called."""
        self.needs_addresses = ""
        """Why the shader depends on where its buffers are, if it does."""
        self.shares_buffers = False
        """Whether threads pass data to each other through device memory."""
        self._held: dict[Root, dict[Span, frozenset[Root]]] = {}
        self._pieces = Pieces()
        self._changed = False
        self._casts_spaces = False
        self._follows_integers = False
        by_position = {enabled.argument.position: enabled for enabled in inputs}
        for param in function.params:
            if param.type.holds_pointer:
                self._start(param, self.sources.of_param(param, by_position.get(param.index)))
        instrs = [i for block in function.blocks for i in (*block.phis, *block.body)]
        self._solve(instrs)
        record_uses(self, instrs)
        if self.sources.null.accesses:
            drop_idle_null_loads(self, function, instrs)

    def roots_of(self, value: Value) -> tuple[Root, ...]:
        fact = self.fact(value)
        return in_order(fact.roots) if fact else ()

    def describe(self, printer: Printer) -> str:
        lines = [
            f"root {root.number}: {root.kind.name} {printer.operand(root.source)}"
            for root in self.roots
            if root.source
        ]
        for value, name in printer.names.items():
            if fact := self.facts.get(value):
                roots = ", ".join(str(root.number) for root in in_order(fact.roots))
                lines.append(f"{name}: {{{roots}}} at {fact.offset} + {fact.stride}k")
        return "\n".join(lines) + "\n"

    def fact(self, value: Value) -> Fact | None:
        fact = self.facts.get(value)
        if fact is None and value.type.holds_pointer:
            if isinstance(value, Global):
                return self._start(value, self.sources.of_global(value))
            if isinstance(value, Const):
                if isinstance(value.value, tuple):
                    return self._union(value.value, value.type)
                return self._start(value, self.sources.null)
        return fact

    def _start(self, value: Value, root: Root) -> Fact:
        fact = self.facts[value] = Fact(frozenset((root,)), 0, 0)
        return fact

    def _solve(self, instrs: list[Instr]) -> None:
        chosen = [
            i
            for i in instrs
            if i.type.holds_pointer
            or (i.op == "store" and i.args[0].type.holds_pointer)
            or i.op == "ptrtoint"
            or (i.op == "call" and i.detail.startswith(COPIES))
        ]
        self._casts_spaces = any(i.op == "addrspacecast" for i in chosen)
        settles_at_once = all(i.op in ("gep", "alloca", "select") for i in chosen)
        while True:
            self._changed, pieces = False, self._pieces.size
            for instr in instrs if self._follows_integers else chosen:
                self._visit(instr)
            self._changed |= self._pieces.size > pieces
            if settles_at_once or not (self._changed or self._assume_addresses(chosen)):
                break

    def _assume_addresses(self, instrs: list[Instr]) -> bool:
        """Gives a root to the first pointer that none has reached, on all paths or on some."""
        address = self.sources.address
        for instr in instrs:
            fact = self.facts.get(instr)
            from_bits = instr.op == "inttoptr" and self._fits(address, instr.type.space)
            if from_bits and fact and address not in fact.roots and self._merges_other(instr):
                self.facts[instr] = Fact(fact.roots | {address}, 1, 0)
                return True
            unreached = instr.type.holds_pointer and instr not in self.facts
            if unreached and instr.op != "phi":
                roots = {self.sources.null}
                if not instr.type.is_pointer or instr.type.space in (DEVICE, CONSTANT):
                    roots.add(address)
                elif instr.op == "inttoptr":
                    raise UnsupportedError("pointer from an integer", f"{instr.type}")
                self.facts[instr] = Fact(frozenset(roots), 1, 0)
                return True
        return False

    def _merges_other(self, instr: Instr) -> bool:
        """Whether the integer behind `instr` may also be one that no pointer gave."""
        pending, seen = [instr], {instr}
        while pending:
            step = pending.pop()
            for arg in step.args[step.op == "select" :]:
                if arg not in self.facts:
                    if step.op in ("phi", "select") and not isinstance(arg, Const):
                        return True
                elif isinstance(arg, Instr) and not arg.type.holds_pointer and arg not in seen:
                    seen.add(arg)
                    pending.append(arg)
        return False

    def _visit(self, instr: Instr) -> None:
        fact = self._transfer(instr)
        if fact is not None:
            known = self.facts.get(instr)
            if known is not None:
                fact = known.join(fact)
            if fact != known:
                self.facts[instr] = fact
                self._changed = True

    def _transfer(self, instr: Instr) -> Fact | None:
        op, args = instr.op, instr.args
        if self._pieces.values:
            self._pieces.follow(instr)
        if op == "gep":
            base = self.fact(args[0])
            if base is None:
                return None
            offset, *scales = instr.detail
            return Fact(base.roots, gcd(base.stride, *scales), base.offset + offset)
        if op == "load":
            return self._load(instr)
        if op == "store":
            self._store(self.fact(args[1]), args[0])
            return None
        if op == "call" and instr.detail.startswith(COPIES):
            self._copy(instr)
            return None
        if op in ("alloca", "call") and instr.type.holds_pointer:
            if instr in self.facts:
                return None
            make = self.sources.of_alloca if op == "alloca" else self.sources.of_call
            return Fact(frozenset((make(instr),)), 0, 0)
        if instr.type.is_pointer and op in ("phi", "select", "addrspacecast"):
            merged = None
            for arg in args[op == "select" :]:
                fact = self.fact(arg)
                merged = merged.join(fact) if merged else fact
            return merged
        if op == "inttoptr" and (bits := self.fact(args[0])):
            return self._unpacked(bits.roots | self._pieces.roots, instr.type)
        if op == "ptrtoint":
            self._follows_integers = True
        return self._union(args, instr.type) if self._carries_bits(instr) else None

    def _carries_bits(self, instr: Instr) -> bool:
        """False where the result does not depend on where a buffer lies."""
        if instr.type.holds_pointer or instr.op == "ptrtoint":
            return True
        if instr.op == "extractvalue" and instr.args[0].type.holds_pointer:
            return False
        if instr.op == "and" and any((bits_of(arg) or 256) < 256 for arg in instr.args):
            return False  # An alignment test.
        if instr.op == "urem" and (bits_of(instr.args[1]) or 3) in (2, 4, 8, 16):
            return False
        if instr.op == "sub" and all(arg in self.facts for arg in instr.args):
            return False
        if instr.op == "call":
            return instr.type.scalar.kind is Kind.Int and not instr.detail.startswith("air.atomic")
        return instr.op not in ("icmp", "fcmp")

    def _union(self, values: Iterable[Value], type: Type) -> Fact | None:
        facts = [fact for value in values if (fact := self.fact(value))]
        return self._unpacked(frozenset().union(*(fact.roots for fact in facts)), type)

    def _unpacked(self, roots: frozenset[Root], type: Type) -> Fact | None:
        """The fact of a value that is made of bits. As a pointer, it may be null."""
        if type.is_pointer:
            roots = frozenset(root for root in roots if self._fits(root, type.space))
            if roots:
                roots |= {self.sources.null}
        return Fact(roots, 1, 0) if roots else None

    def _fits(self, root: Root, space: int) -> bool:
        if root is self.sources.address:
            return space in (DEVICE, CONSTANT)
        return root.space in (space, -1) or self._casts_spaces

    def _load(self, instr: Instr) -> Fact | None:
        place = self.fact(instr.args[0])
        type = instr.type
        if place is None or (type.scalar.kind in (Kind.Float, Kind.BFloat)):
            return None
        span = Span(place.stride, place.offset, type.size)
        found: set[Root] = set()
        for root in place.roots:
            if type.holds_pointer:
                found.update(self._stored_outside(root, span))
            if self._pieces.lie_in(root, span):
                self._pieces.values.add(instr)
                found.update(self._pieces.roots if type.holds_pointer else ())
            for held, roots in self._held.get(root, {}).items():
                if not held.overlaps(span):
                    continue
                if type.holds_pointer:
                    found |= roots
                elif type.scalar.bits not in (8, 16, 32) or not (held.stride or span.stride):
                    found |= roots - {self.sources.address}
                elif passed_over := roots - {self.sources.address}:
                    self._pieces.roots |= passed_over
                    self._pieces.values.add(instr)
        if found and not type.holds_pointer:
            self._follows_integers = True
        return self._unpacked(frozenset(found), type)

    def _stored_outside(self, root: Root, span: Span) -> list[Root]:
        """What the host put there."""
        if root.kind is RootKind.Disabled:
            return [root]
        # An index into a member does not leave that member.
        first = Span(0, span.offset % root.period if root.period else span.offset, span.size)
        handles = [h for at, size, h in root.handles if first.overlaps(Span(0, at, size))]
        for handle in handles:
            handle.repeats |= root.period > 0 and first != span
        covered = len(handles) == 1 and span.size == 8
        return (
            [*handles, self.sources.address] if root.kind in _EXTERNAL and not covered else handles
        )

    def _hold(self, root: Root, span: Span, roots: frozenset[Root]) -> None:
        if root.kind in _EXTERNAL:
            if any(stored.kind is RootKind.Buffer for stored in roots):
                self.needs_addresses = "a buffer's address is stored in a buffer"
            return
        held = self._held.setdefault(root, {})
        if not roots <= held.get(span, frozenset()):
            held[span] = roots.union(held.get(span, ()))
            self._changed = self._follows_integers = True

    def _store(self, place: Fact | None, value: Value) -> None:
        fact = self.fact(value)
        if place is None:
            return
        span = Span(place.stride, place.offset, value.type.size)
        if fact:
            for root in place.roots:
                self._hold(root, span, fact.roots)
        if value in self._pieces.values:
            self._pieces.put(_owned(place), span)

    def _copy(self, instr: Instr) -> None:
        target, source = self.fact(instr.args[0]), self.fact(instr.args[1])
        if target is None or source is None:
            return
        length = bits_of(instr.args[2])
        span = Span(source.stride, source.offset, _ANY_LENGTH if length is None else length)
        whole = Span(target.stride, target.offset, span.size)
        for origin in source.roots:
            if self._pieces.lie_in(origin, span):
                self._pieces.put(_owned(target), whole)
            moved = [(whole, frozenset((self.sources.address,)))] * (origin.kind in _EXTERNAL)
            for at, size, handle in origin.handles:
                if span.overlaps(Span(0, at, size)):
                    detail = handle.argument.name if handle.argument else ""
                    raise UnsupportedError("copy of a texture or sampler's bytes", detail)
            for held, roots in self._held.get(origin, {}).items():
                if held.overlaps(span):
                    stride = gcd(held.stride, source.stride, target.stride)
                    start = held.offset - source.offset + target.offset
                    # The bound ends copies that go round in a circle, moving a span each time.
                    exact = len(self._held[origin]) < _MAX_SPANS
                    moved.append((Span(stride, start, held.size) if exact else whole, roots))
            for root in target.roots:
                for where, roots in moved:
                    self._hold(root, where, roots)
