"""Random kernels that each compute one integer idiom, in one of the many ways to spell it.

Each also divides two floats, which makes NVIDIA's compiler look for idioms.
"""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Final, NamedTuple

_SWAPPED: Final = {"lt": "gt", "gt": "lt", "le": "ge", "ge": "le", "eq": "eq", "ne": "ne"}
_NEGATED: Final = {"lt": "ge", "ge": "lt", "gt": "le", "le": "gt", "eq": "ne", "ne": "eq"}
_WIDTHS: Final = (8, 16, 32, 64)
_KERNEL: Final = """\
; AIR written for this project.
target triple = "air64_v26-apple-macosx14.0.0"

define void @{name}(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %f, i32 %i) {{
b0:
  %pa = getelementptr [2 x {type}], ptr addrspace(1) %in, i32 %i, i32 0
  %pb = getelementptr [2 x {type}], ptr addrspace(1) %in, i32 %i, i32 1
  %a = load {type}, ptr addrspace(1) %pa
  %b = load {type}, ptr addrspace(1) %pb
{body}
  %po = getelementptr {result_type}, ptr addrspace(1) %out, i32 %i
  store {result_type} {result}, ptr addrspace(1) %po
  %pf = getelementptr float, ptr addrspace(1) %f, i32 %i
  %divisor = load float, ptr addrspace(1) %pf
  %quotient = fdiv fast float 1.0, %divisor
  store float %quotient, ptr addrspace(1) %pf
  ret void
}}
{declarations}
!air.kernel = !{{!0}}
!0 = !{{ptr @{name}, !{{}}, !{{!1, !2, !3, !4}}}}
!1 = !{{i32 0, !"air.buffer", !"air.location_index", i32 0, i32 1, !"air.read_write"}}
!2 = !{{i32 1, !"air.buffer", !"air.location_index", i32 1, i32 1, !"air.read"}}
!3 = !{{i32 2, !"air.buffer", !"air.location_index", i32 2, i32 1, !"air.read_write"}}
!4 = !{{i32 3, !"air.thread_position_in_grid"}}
"""


class Term(NamedTuple):
    text: str
    bits: int


class IdiomKernel(NamedTuple):
    idiom: str
    text: str
    sidecar: str
    """A launch in which each pair of edge values has a thread."""


class _Speller:
    """Writes instructions. Where there are several ways to say a thing, it draws one."""

    def __init__(self, draw: Random, lanes: int) -> None:
        self.draw, self.lanes = draw, lanes
        self.lines: list[str] = []
        self.declarations: set[str] = set()
        self.block = "b0"

    def type(self, bits: int) -> str:
        return f"i{bits}" if self.lanes == 1 else f"<{self.lanes} x i{bits}>"

    def typed(self, x: Term) -> str:
        return f"{self.type(x.bits)} {x.text}"

    def emit(self, text: str, bits: int) -> Term:
        self.lines.append(f"  %v{len(self.lines)} = {text}")
        return Term(f"%v{len(self.lines) - 1}", bits)

    def term(self, x: Term | int, bits: int) -> Term:
        if isinstance(x, Term):
            return x
        number = (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)
        return Term(str(number) if self.lanes == 1 else f"splat (i{bits} {number})", bits)

    def op(self, op: str, x: Term | int, y: Term | int) -> Term:
        bits = next(each.bits for each in (x, y) if isinstance(each, Term))
        if op in ("add", "mul", "and", "or") and self.draw.random() < 0.5:
            x, y = y, x
        return self.emit(f"{op} {self.typed(self.term(x, bits))}, {self.term(y, bits).text}", bits)

    def resize(self, x: Term, bits: int, sign: str = "u") -> Term:
        cast = "trunc" if bits < x.bits else "zext" if sign == "u" else "sext"
        return (
            x if bits == x.bits else self.emit(f"{cast} {self.typed(x)} to {self.type(bits)}", bits)
        )

    def test(self, relation: str, x: Term, other: Term | int, sign: str = "u") -> Term:
        y, is_negated = self.term(other, x.bits), self.draw.random() < 0.2
        if self.draw.random() < 0.4:
            x, y, relation = y, x, _SWAPPED[relation]
        relation = _NEGATED[relation] if is_negated else relation
        predicate = relation if relation in ("eq", "ne") else sign + relation
        holds = self.emit(f"icmp {predicate} {self.typed(x)}, {y.text}", 1)
        return self.op("xor", holds, -1) if is_negated else holds

    def choose(self, test: Term, first: Term | int, second: Term | int, bits: int) -> Term:
        yes, no, way = self.term(first, bits), self.term(second, bits), self.draw.random()
        if way < 0.5 and second == 0 and first in (1, -1):
            return self.resize(test, bits, "u" if first == 1 else "s")
        if way < 0.2 and first == -1:
            return self.op("or", no, self.resize(test, bits, "s"))
        if way < 0.2 and first == 0:
            return self.op("and", no, self.op("add", self.resize(test, bits), -1))
        if way < 0.7 or self.lanes > 1:
            return self.emit(f"select {', '.join(map(self.typed, (test, yes, no)))}", bits)
        before, arm, self.block = self.block, f"a{len(self.lines)}", f"b{len(self.lines)}"
        self.lines.append(f"  br i1 {test.text}, label %{arm}, label %{self.block}")
        self.lines.append(f"{arm}:\n  br label %{self.block}\n{self.block}:")
        return self.emit(f"phi i{bits} [{yes.text}, %{arm}], [{no.text}, %{before}]", bits)

    def bound(self, relation: str, x: Term, y: Term | int, sign: str = "u") -> Term:
        """The minimum for `lt`, and the maximum for `gt`."""
        return self.choose(self.test(relation, x, y, sign), x, y, x.bits)

    def call(self, name: str, result: str, x: Term, y: Term) -> Term:
        suffix = f"{f'v{self.lanes}' * (self.lanes > 1)}i{x.bits}"
        function = f"{result} @llvm.{name.format(suffix)}.{suffix}"
        self.declarations.add(f"declare {function}({self.type(x.bits)}, {self.type(x.bits)})")
        return self.emit(f"call {function}({self.typed(x)}, {self.typed(y)})", x.bits)


def _floored_difference(s: _Speller, a: Term, b: Term | int) -> Term:
    difference = s.op("sub", a, b) if isinstance(b, Term) else s.op("add", a, -b)
    return s.choose(s.test(s.draw.choice(("lt", "le")), a, b), 0, difference, a.bits)


def _capped_sum(s: _Speller, a: Term, b: Term | int) -> Term:
    total = s.op("add", a, b)
    room = s.op("xor", b, -1) if isinstance(b, Term) else ~b
    wraps = s.test("lt", total, a) if s.draw.random() < 0.5 else s.test("gt", a, room)
    return s.choose(wraps, -1, total, a.bits)


def _step(s: _Speller, a: Term, _: Term | int) -> Term:
    end, step = s.draw.choice(((0, -1), (-1, 1)))
    if s.draw.random() < 0.5:
        return s.choose(s.test("eq", a, end), end, s.op("add", a, step), a.bits)
    return s.op("add", a, s.choose(s.test("ne", a, end), step, 0, a.bits))


def _by_a_bound(s: _Speller, a: Term, b: Term | int) -> Term:
    room = s.op("xor", b, -1) if isinstance(b, Term) else ~b
    way = s.draw.randrange(3)
    if way == 0:
        return s.op("sub", s.bound("gt", a, b), b)
    return (
        s.op("sub", a, s.bound("lt", a, b)) if way == 1 else s.op("add", s.bound("lt", a, room), b)
    )


def _widened(s: _Speller, op: str, a: Term, b: Term | int, sign: str) -> Term:
    bits = s.draw.choice([n for n in _WIDTHS if n > a.bits] or [64])
    return s.op(op, s.resize(a, bits, sign), s.resize(s.term(b, a.bits), bits, sign))


def _clamped(s: _Speller, a: Term, b: Term | int) -> Term:
    sign = s.draw.choice("us")
    low = -(2 ** (a.bits - 1)) if sign == "s" else 0
    wide = _widened(s, s.draw.choice(("add", "sub")), a, b, sign)
    clamped = s.bound("gt", s.bound("lt", wide, low + 2**a.bits - 1, "s"), low, "s")
    return s.resize(clamped, s.draw.choice((a.bits, wide.bits)))


def _three_way(s: _Speller, a: Term, b: Term | int) -> Term:
    sign, bits = s.draw.choice("us"), s.draw.choice((a.bits, 32))
    below, way = s.test("lt", a, b, sign), s.draw.randrange(3)
    if way == 0:
        return s.choose(s.test("eq", a, b), 0, s.choose(below, -1, 1, bits), bits)
    above = s.choose(s.test(s.draw.choice(("gt", "ne")), a, b, sign), 1, 0, bits)
    if way == 1:
        return s.choose(below, -1, above, bits)
    return s.op("sub", above, s.choose(below, 1, 0, bits))


def _overflow(s: _Speller, a: Term, b: Term | int) -> Term:
    way, divisor = s.draw.randrange(4), s.op("or", s.term(b, a.bits), 1)
    if way == 0:
        test = s.test("gt", _widened(s, "mul", a, b, "u"), 2**a.bits - 1)
    elif way == 1:
        biased = s.op("add", _widened(s, "add", a, b, "s"), 2 ** (a.bits - 1))
        test = s.test("gt", biased, 2**a.bits - 1)
    elif way == 2:
        test = s.test("gt", a, s.op("udiv", -1, divisor))
    else:
        test = s.test("ne", s.op("udiv", s.op("mul", a, divisor), divisor), a)
    return s.choose(test, 7, a, a.bits)


def _intrinsic(s: _Speller, a: Term, other: Term | int) -> Term:
    sign, b, own = s.draw.choice("us"), s.term(other, a.bits), s.type(a.bits)
    name = s.draw.choice(("add.sat", "sub.sat", "cmp.{}", "add", "sub", "mul"))
    if "." in name:
        return s.call(sign + name, own, a, b)
    pair = f"{{{own}, {s.type(1)}}}"
    both = s.call(f"{sign}{name}.with.overflow", pair, a, b)
    value, flag = (s.emit(f"extractvalue {pair} {both.text}, {n}", (a.bits, 1)[n]) for n in (0, 1))
    return s.choose(flag, s.draw.choice((0, -1)), value, a.bits)


_IDIOMS: Final[tuple[Callable[[_Speller, Term, Term | int], Term], ...]] = (
    *(_floored_difference, _capped_sum, _step, _by_a_bound),
    *(_clamped, _three_way, _overflow, _intrinsic),
)


def idiom_kernel(seed: int) -> IdiomKernel:
    draw = Random(seed)
    s, bits = _Speller(draw, draw.choice((1, 1, 1, 2))), draw.choice(_WIDTHS)
    a, b = Term("%a", bits), Term("%b", bits)
    if draw.random() < 0.2:  # As in C, where bytes and shorts are promoted first.
        a, b = (s.resize(x, max(bits, 32)) for x in (a, b))
    if draw.random() < 0.3:
        a = s.op(*draw.choice((("add", a, b), ("lshr", a, 1), ("and", a, 255), ("ashr", a, 3))))
    idiom = _IDIOMS[seed % len(_IDIOMS)]
    result = idiom(s, a, b if draw.random() < 0.7 else draw.choice((1, 5, 100)))
    if draw.random() < 0.3:
        result = s.resize(result, draw.choice(_WIDTHS))
    text = _KERNEL.format(
        name=f"idiom_{seed}",
        type=s.type(bits),
        body="\n".join(s.lines),
        result_type=s.type(result.bits),
        result=result.text,
        declarations="\n".join(sorted(s.declarations)),
    )
    return IdiomKernel(idiom.__name__.strip("_"), text, _sidecar(bits, result.bits, s.lanes))


def _sidecar(bits: int, result_bits: int, lanes: int) -> str:
    least, root = -(2 ** (bits - 1)), 2 ** (bits // 2)
    edges = (0, 1, 2, 5, 6, 100, 101, 127, root, root + 3, -least - 1, least, -100, -6, -2, -1)
    values = [x for a in edges for b in edges for x in (a,) * lanes + (b,) * lanes]
    threads = len(edges) ** 2
    return (
        f"[[run]]\nthreadgroup = {threads}\n"
        f'buffers.0 = {{ type = "i{result_bits}", count = {threads * lanes} }}\n'
        f'buffers.1 = {{ type = "i{bits}", values = {values} }}\n'
        f'buffers.2 = {{ type = "f32", values = {[2.0] * threads} }}\n'
    )
