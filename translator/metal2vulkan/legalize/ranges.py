"""Finds the 64-bit integers that provably fit in 32 bits.

    %i = UConvert u64 %word        from 0 to 2^32 - 1
    %q = UDiv %i, %d               the same
    %n = IAdd %q, 1                up to 2^32, which does not fit

A range holds every lane of a value, read as signed. An instruction that may wrap has the whole
range, so nothing here relies on LLVM's `nsw` or `nuw`.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import Final, NamedTuple

from metal2vulkan.spirv.names import Glsl, Op
from metal2vulkan.spv.graph import BasicBlock, FlowGraph
from metal2vulkan.spv.nodes import U64, Constant, Node, operands_of


class Range(NamedTuple):
    least: int
    most: int

    @property
    def size(self) -> int:
        """The greatest absolute value."""
        return max(-self.least, self.most)


_WHOLE: Final = Range(-(1 << 63), (1 << 63) - 1)
_WORDS: Final = {False: Range(0, (1 << 32) - 1), True: Range(-(1 << 31), (1 << 31) - 1)}
"""Unsigned and signed."""
_FLOORS: Final = (0, -(1 << 31), 1 - (1 << 32), _WHOLE.least)
_CEILINGS: Final = (*((1 << bits) - n for bits in (31, 32) for n in (2, 1)), _WHOLE.most)
"""A loop's phi that keeps growing jumps to the next of these, so that the search ends. The
ceilings that end in 2 leave room for a counter's last step."""

_UNIONS: Final = (
    *(Op.Select, Op.CompositeConstruct, Op.CompositeExtract, Op.CompositeInsert),
    Op.VectorShuffle,
)
_PICKS: Final = (Glsl.UMin, Glsl.UMax, Glsl.SMin, Glsl.SMax, Glsl.SClamp)
_BELOW: Final = {
    (Op.SLessThan, True): (0, True),
    (Op.SGreaterThan, True): (1, True),
    (Op.SGreaterThanEqual, False): (0, True),
    (Op.SLessThanEqual, False): (1, True),
    (Op.ULessThan, True): (0, False),
    (Op.UGreaterThan, True): (1, False),
    (Op.UGreaterThanEqual, False): (0, False),
    (Op.ULessThanEqual, False): (1, False),
}
"""For a comparison and its result: which operand is the smaller, and whether with a sign."""


def _around(numbers: Iterable[int]) -> Range:
    """The range of these exact results, or the whole one if any would wrap."""
    numbers = list(numbers)
    found = Range(min(numbers), max(numbers))
    return found if _WHOLE.least <= found.least and found.most <= _WHOLE.most else _WHOLE


def _union(ranges: Iterable[Range]) -> Range:
    return _around(end for each in ranges for end in each)


def _all_ones(x: Range, y: Range) -> Range:
    """Holds `x | y` and `x ^ y`."""
    bits = max(x.most, y.most, ~x.least, ~y.least).bit_length()
    return Range(-(1 << bits) if min(x.least, y.least) < 0 else 0, (1 << bits) - 1)


def _at_most(*bounds: Range) -> Range:
    """Holds a result that, without a sign, is no greater than any of `bounds`."""
    return min((Range(0, each.most) for each in bounds if each.least >= 0), default=_WHOLE)


def _shifted_left(x: Range, count: Range) -> Range:
    is_defined = count.least >= 0 and count.most < 64
    return _around(end << n for end in x for n in count) if is_defined else _WHOLE


def _shifted_right(x: Range, count: Range, signed: bool) -> Range:
    if count.least < 0 or count.most > 63:
        count = Range(0, 63)
    ends = x if signed or x.least >= 0 else (0, (1 << 64) - 1)
    return _around(end >> n for end in ends for n in count)


def _signed_quotient(x: Range, y: Range) -> Range:
    return _at_most(x) if min(x.least, y.least) >= 0 else _around((-x.size, x.size))


_RULES: Final[dict[int, Callable[[Range, Range], Range]]] = {
    Op.IAdd: lambda x, y: _around((x.least + y.least, x.most + y.most)),
    Op.ISub: lambda x, y: _around((x.least - y.most, x.most - y.least)),
    Op.IMul: lambda x, y: _around(a * b for a in x for b in y),
    Op.UDiv: lambda x, y: _at_most(x),
    Op.SDiv: _signed_quotient,
    Op.UMod: _at_most,
    Op.BitwiseAnd: _at_most,
    Op.BitwiseOr: _all_ones,
    Op.BitwiseXor: _all_ones,
    Op.ShiftLeftLogical: _shifted_left,
    Op.ShiftRightLogical: lambda x, y: _shifted_right(x, y, signed=False),
    Op.ShiftRightArithmetic: lambda x, y: _shifted_right(x, y, signed=True),
}


def _greatest(value: Node) -> int:
    """Of an integer of up to 32 bits, read as unsigned, as far as its own instruction shows."""
    most = (1 << value.type.bits) - 1
    if isinstance(value, Constant):
        return value.bits
    if value.op == Op.UConvert:
        return min(most, (1 << operands_of(value)[0].type.bits) - 1)
    if len(value.args) == 2 and isinstance(constant := value.args[1], Constant):
        if value.op in (Op.BitwiseAnd, Op.UMod):
            return constant.bits
        if value.op == Op.ShiftRightLogical and constant.bits < value.type.bits:
            return most >> constant.bits
    return most


def _extension(source: Node, signed: bool) -> Range:
    most, sign = _greatest(source), 1 << source.type.bits - 1
    return Range(-sign, sign - 1) if signed and most >= sign else Range(0, most)


class Ranges:
    """The range of each 64-bit integer of a graph. One that is added later has the whole range."""

    def __init__(self, graph: FlowGraph) -> None:
        self._known: dict[Node, Range] = {}
        self._headers = {block.merge: block for block in graph.blocks if block.merge}
        self._tests = {
            block: list(self._tests_before(block.latch)) for block in graph.blocks if block.latch
        }
        """For each loop's header: the comparisons that hold when the loop repeats."""
        nodes = [n for b in graph.blocks for n in b.phis + b.nodes if n.type.scalar is U64]
        self._solve(nodes)

    def __getitem__(self, value: Node) -> Range:
        if value in self._known:
            return self._known[value]
        if isinstance(value, Constant):
            number = value.bits - (value.bits >> 63 << 64)
            return Range(number, number)
        if value.op == Op.ConstantComposite:
            return _union(self[lane] for lane in operands_of(value))
        return _WHOLE if value.type.scalar is U64 else Range(0, _greatest(value))

    def fits(self, value: Node, signed: bool) -> bool:
        """Whether extending the low word, with or without its sign, gives the value."""
        found, word = self[value], _WORDS[signed]
        return word.least <= found.least and found.most <= word.most

    def _tests_before(self, latch: BasicBlock) -> Iterator[tuple[Node, Node, bool]]:
        """Each `x < y`, with or without a sign, that was found to hold on every way from a loop's
        header to its latch."""
        block, header = latch, latch.targets[0]
        while block is not header and block.predecessors:
            if len(block.predecessors) > 1:
                # It is an inner loop's header or a merge block. Skip to before the paths part.
                block = block.predecessors[0] if block.latch else self._headers[block]
                continue
            (source,) = block.predecessors
            if source.branch:
                test, holds = operands_of(source.branch)[0], source.targets[0] is block
                if test.op == Op.LogicalNot:
                    test, holds = operands_of(test)[0], not holds
                if (test.op, holds) in _BELOW:
                    smaller, signed = _BELOW[test.op, holds]
                    yield operands_of(test)[smaller], operands_of(test)[1 - smaller], signed
            block = source

    def _solve(self, nodes: list[Node]) -> None:
        """Grows the ranges until they hold. A node is first seen after its operands, except for
        those that come round a loop."""
        users: dict[Node, list[Node]] = defaultdict(list)
        for node in nodes:
            tests = self._tests.get(node.block, ()) if node.op == Op.Phi and node.block else ()
            for operand in (*operands_of(node), *(bound for _, bound, _ in tests)):
                users[operand].append(node)
        work, self._unseen = deque(nodes), set(nodes)
        while work:
            node = work.popleft()
            found, old = self._evaluate(node), self._known.get(node)
            self._unseen.discard(node)
            if old is not None:
                found = _union((old, found))
                if found != old and node.op == Op.Phi:
                    found = Range(
                        next(floor for floor in _FLOORS if floor <= found.least),
                        next(ceiling for ceiling in _CEILINGS if ceiling >= found.most),
                    )
            if found != old:
                self._known[node] = found
                work += [user for user in users[node] if user not in self._unseen]

    def _evaluate(self, node: Node) -> Range:
        op, operands = node.op, operands_of(node)
        if op in _RULES:
            return _RULES[op](self[operands[0]], self[operands[1]])
        if op in (Op.UConvert, Op.SConvert):
            return _extension(operands[0], op == Op.SConvert)
        if op in _UNIONS or (op == Op.ExtInst and node.args[1] in _PICKS):
            return _union(self[each] for each in operands if each.type.scalar is U64)
        if op == Op.Phi:
            return self._phi(node, operands)
        return _WHOLE

    def _phi(self, phi: Node, values: list[Node]) -> Range:
        if phi.block not in self._tests:
            return _union(self[value] for value in values)
        start, repeated = values
        if repeated in self._unseen:
            return self[start]
        least, most = self[repeated]
        for smaller, bound, signed in self._tests[phi.block]:
            if smaller is repeated and (signed or self[bound].least >= 0):
                most = max(least, min(most, self[bound].most - 1))
        return _union((self[start], Range(least, most)))
