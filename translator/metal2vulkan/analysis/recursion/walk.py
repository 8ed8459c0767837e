"""Follows an entry point into every call that its guards allow.

    f(n): if n == 0: return 1        f(x & 1)        n is 0 or 1
          return n * f(n - 1)          f(n - 1)      n is 0, so its own call cannot be reached

Each block is visited once for each call, in order, with the paths that lead to it. A branch gives
each successor the paths on which its condition can hold. What a loop changes is unknown in it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import Final, NamedTuple

from metal2vulkan.analysis.ranges.paths import FALSE, TRUE, CodePath, Shared, join
from metal2vulkan.analysis.ranges.sets import ValueSet, everything, exactly, nothing, of_spans
from metal2vulkan.analysis.ranges.terms import Operation, ValueTerm, is_number, unknown
from metal2vulkan.analysis.recursion.shapes import FunctionShape, shapes_of, written_pointers
from metal2vulkan.contract import SIMD_WIDTH
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block
from metal2vulkan.ir.intrinsics.rows import Transfer
from metal2vulkan.ir.intrinsics.table import IS_DEFINED
from metal2vulkan.ir.ops import Instr, Phi, UnknownCall
from metal2vulkan.ir.shader import Shader
from metal2vulkan.ir.types import CONSTANT, I1, THREAD, Kind
from metal2vulkan.ir.values import Global, Value, bits_of
from metal2vulkan.limits import MAX_INSTRUCTIONS, MAX_RECURSIVE_CALLS
from metal2vulkan.meta import ConstantDeclaration

_MAX_PASSES: Final = 40
"""A loop's counter that still takes new values after so many passes may have any."""
_MAX_CASES: Final = 16
"""An argument with no more values is followed for each by itself, where paths are kept apart."""
_LANE_ROLES: Final = {
    "air.thread_index_in_simdgroup": SIMD_WIDTH,
    "air.thread_index_in_quadgroup": 4,
}
"""The arguments that are always below a small number."""


class Precision(NamedTuple):
    max_paths: int
    """More paths than these are joined. With more than one, loops are followed too."""
    max_steps: int
    """The walk gives up after so much work. A step takes some 10 microseconds."""
    trusts_fast_math: bool = False


@dataclass(eq=False)
class CallTree:
    """One call of a function, and the calls in it that can be reached."""

    calls: dict[Instr, CallTree | None] = field(default_factory=dict)
    """None for a call that is deeper than was promised."""


class TooDeep(Exception):
    """A call can be reached beyond the greatest depth."""


class TooLarge(Exception):
    """The copies, or the work of finding them, would be past a limit. The text says which."""


@dataclass
class _Pass:
    """One pass over the blocks of a function."""

    shape: FunctionShape
    tree: CallTree | None
    """None if the pass is only to find the counters' values, and does not enter calls."""
    counters: Mapping[Phi, ValueSet]
    """The values with which each counter may come round. One that is not listed may have any."""
    came_round: dict[Phi, ValueSet] = field(default_factory=dict)
    """Those that this pass has found."""
    written: set[ValueTerm] = field(default_factory=set)
    """The pointers through which it may have stored."""
    returns: list[tuple[CodePath, Value]] = field(default_factory=list)


class Walk:
    def __init__(self, shader: Shader, precision: Precision, depth: int, is_promised: bool) -> None:
        """A call deeper than `depth` is cut off if that `is_promised`, and else ends the walk."""
        self.stack: list[str] = []
        """The calls in progress. They stay there when the walk gives up."""
        self.was_cut = False
        self._shader = shader
        self._precision = precision
        self._depth = depth
        self._is_promised = is_promised
        self._shared = Shared(precision.trusts_fast_math)
        self._terms = self._shared.terms
        self._entry, self._shapes = shapes_of(shader)
        spaces = (shape.written_spaces(shape.blocks) for shape in self._shapes.values())
        self._callee_spaces = {THREAD}.union(*spaces)
        """The address spaces that a call may store to."""
        everywhere = (
            i for f in (shader.function, *shader.callees.values()) for i in f.instructions()
        )
        self._tracks_memory = not any(type(i) is ops.AddrSpaceCast for i in everywhere)
        """After a cast, a store to one address space could change another."""
        self._copies = self._size = 0
        self._defined: dict[Value, ValueTerm] = {}
        """Whether each function constant has a value."""
        self._open: dict[ValueTerm, ConstantDeclaration] = {}
        self._decisive: set[ValueTerm] = set()
        """The arguments of calls, and the conditions of branches within calls."""

    def run(self, baked: Mapping[Global, Value], defined: Container[int] = ()) -> CallTree:
        """`baked` has the function constants that have values, and `defined` the indices of those
        that count as defined. Raises `TooDeep` or `TooLarge`."""
        shader, tree = self._shader, CallTree()
        if shader.function.name in shader.callees:
            self.stack.append(shader.function.name)
        self._size = self._entry.size
        self._function(self._entry, [self._start(baked, defined)], tree)
        return tree

    def open_constants(self) -> list[ConstantDeclaration]:
        """The function constants without a value on which the calls so far have depended."""
        seen, work = set(self._decisive), list(self._decisive)
        while work:
            new = [arg for arg in work.pop().args if arg not in seen]
            seen.update(new)
            work += new
        return sorted({constant for term, constant in self._open.items() if term in seen})

    def _start(self, baked: Mapping[Global, Value], defined: Container[int]) -> CodePath:
        """The path at the start of the entry point, with its arguments and the globals' values."""
        shader, terms, path = self._shader, self._terms, CodePath(self._shared)
        for argument in shader.entry.inputs:
            param = shader.function.params[argument.position]
            term = path.locals[param] = unknown(param.type)
            if argument.role in _LANE_ROLES and param.type.kind is Kind.Int:
                path.facts[term] = of_spans(param.type.bits, [(0, _LANE_ROLES[argument.role] - 1)])
        for variable in shader.globals.values():
            content = baked.get(variable, variable.initializer)
            if variable in shader.constants and variable not in baked:
                term, self._defined[variable] = unknown(variable.content), unknown(I1)
                self._open[term] = self._open[self._defined[variable]] = shader.constants[variable]
                path.memory.store(terms.of_value(variable), term)
            elif content and variable.type.space == CONSTANT:
                path.memory.store(terms.of_value(variable), terms.of_value(content))
        for variable in baked:
            is_defined = shader.constants[variable].number in defined
            self._defined[variable] = terms.constant(I1, int(is_defined))
        return path

    def _function(self, shape: FunctionShape, paths: list[CodePath], tree: CallTree) -> list[_Pass]:
        """Walks one call. The counters of loops are found for each path by itself."""
        if not shape.counters or self._precision.max_paths == 1:
            return [self._blocks(_Pass(shape, tree, {}), paths)]
        return [self._blocks(_Pass(shape, tree, self._counters(shape, p)), [p]) for p in paths]

    def _counters(self, shape: FunctionShape, path: CodePath) -> dict[Phi, ValueSet]:
        """The values with which the counters come round, found by passes until none is new."""
        values = {phi: nothing(phi.type.bits) for phi in shape.counters}
        passes = 0
        while True:
            found = self._blocks(_Pass(shape, None, values), [path.copy()]).came_round
            grown = {phi: values[phi].union(new) for phi, new in found.items()}
            grown = {phi: each for phi, each in grown.items() if each != values[phi]}
            if not grown:
                return values
            passes += 1
            values |= grown if passes < _MAX_PASSES else {p: everything(p.type.bits) for p in grown}

    def _blocks(self, current: _Pass, paths: list[CodePath]) -> _Pass:
        shape = current.shape
        arriving: defaultdict[Block, list[CodePath]] = defaultdict(list)
        # Only what held at the start is sure to hold at a side entrance.
        for block in shape.side_entrances if paths else ():
            arriving[block] = [join(paths)]
            arriving[block][0].memory.clear()
        arriving[shape.function.blocks[0]] = paths
        for block in shape.blocks:
            paths = self._capped(arriving.pop(block, []))
            if block in shape.loops:
                self._enter_loop(current, block, paths)
            for instr in block.body if paths else ():
                paths = self._instruction(current, instr, paths)
            if shape.gives_result and isinstance(block.end, ops.Return) and block.end.args:
                current.returns += ((path, block.end.args[0]) for path in paths)
            for successor, path in self._edges(block, paths):
                if shape.numbers[successor] <= shape.numbers[block]:
                    _note_counters(current, block, successor, path)
                elif successor not in shape.side_entrances:
                    phis = (phi for phi in successor.phis if phi in shape.needed)
                    path.locals |= {phi: path.term(_incoming(phi, block)) for phi in phis}
                    arriving[successor].append(path)
            self._shared.steps += len(paths) * (1 + len(block.body) // 8)
            if self._shared.steps > self._precision.max_steps:
                raise TooLarge(
                    f"finding its calls takes more than {self._precision.max_steps} steps"
                )
        return current

    def _capped(self, paths: list[CodePath]) -> list[CodePath]:
        return paths if len(paths) <= self._precision.max_paths else [join(paths)]

    def _enter_loop(self, current: _Pass, header: Block, paths: list[CodePath]) -> None:
        """Makes the paths that enter a loop stand for the start of any of its trips."""
        inside = current.shape.loops[header]
        spaces = current.shape.written_spaces(inside)
        if any(not current.shape.calls.isdisjoint(block.body) for block in inside):
            spaces |= self._callee_spaces
        for path in paths:
            path.memory.forget_spaces(spaces)
            for phi in header.phis:
                if phi in current.counters:
                    values = path.values(path.term(phi)).union(current.counters[phi])
                    path.locals[phi] = path.one_of(phi.type, values)
                else:
                    path.locals[phi] = unknown(phi.type)

    def _edges(self, block: Block, paths: list[CodePath]) -> Iterator[tuple[Block, CodePath]]:
        """Each successor with each path that can go to it."""
        end = block.end
        for path in paths if block.successors else ():
            if not end.args or not is_number(end.args[0].type):
                yield from ((successor, path.copy()) for successor in block.successors)
                continue
            term = path.term(end.args[0])
            if self.stack:
                self._decisive.add(term)
            choices = _cases(end) if isinstance(end, ops.Switch) else (TRUE, FALSE)
            for successor, values in zip(block.successors, choices, strict=True):
                yield from ((successor, then) for then in path.copy().assume(term, values))

    def _instruction(self, current: _Pass, instr: Instr, paths: list[CodePath]) -> list[CodePath]:
        """The paths after an instruction. A pure one is left until its term is asked for."""
        shape = current.shape
        if isinstance(instr, UnknownCall) and instr in shape.calls:
            self._call(current, instr, paths)
        elif instr in shape.stores:
            for path in paths:
                current.written.update(_store(instr, path))
        elif instr not in shape.needed:
            pass
        elif isinstance(instr, ops.Select) and instr.args[0].type is I1:
            return self._capped([then for path in paths for then in _select(instr, path)])
        elif isinstance(instr, ops.Load) and self._tracks_memory:
            for path in paths:
                pointer = path.term(instr.args[0])
                path.locals[instr] = path.memory.load(self._terms, pointer, instr.type)
        elif term := self._same_on_all_paths(instr):
            for path in paths:
                path.locals[instr] = term
        return paths

    def _same_on_all_paths(self, instr: Instr) -> ValueTerm | None:
        if isinstance(instr, ops.Call) and instr.callee.intrinsic.name == IS_DEFINED:
            return self._defined.get(instr.args[0])
        return ValueTerm(Operation.Object, instr.type) if isinstance(instr, ops.Alloca) else None

    def _call(self, current: _Pass, call: UnknownCall, paths: list[CodePath]) -> None:
        """Walks the callee, and tells the paths what it may have returned and stored."""
        if not paths:
            return
        if current.tree is None or len(self.stack) >= self._depth:
            if current.tree is not None:
                if not self._is_promised:
                    raise TooDeep
                current.tree.calls[call], self.was_cut = None, True
            for path in paths:
                path.memory.forget_spaces(self._callee_spaces)
            return
        shape = self._shapes[call.symbol or ""]
        tree = current.tree.calls[call] = current.tree.calls.get(call) or self._new_copy(shape)
        entering = [self._bound(shape, call, path) for path in paths]
        for param in shape.function.params:
            entering = self._by_cases(entering, param)
        self.stack.append(shape.function.name)
        passes = self._function(shape, entering, tree)
        self.stack.pop()
        written = set().union(*(each.written for each in passes))
        current.written |= written
        returns = [pair for each in passes for pair in each.returns if is_number(call.type)]
        results = [path.values(path.term(value)) for path, value in returns]
        for path in paths:
            for pointer in written if path.memory else ():
                path.memory.forget(pointer)
            if results and (values := reduce(ValueSet.union, results)).spans:
                path.locals[call] = path.one_of(call.type, values)

    def _new_copy(self, shape: FunctionShape) -> CallTree:
        self._copies += 1
        self._size += shape.size
        if self._copies > MAX_RECURSIVE_CALLS:
            raise TooLarge(f"unrolling it takes more than {MAX_RECURSIVE_CALLS} copies")
        if self._size > MAX_INSTRUCTIONS:
            raise TooLarge(f"unrolling it gives more than {MAX_INSTRUCTIONS} instructions")
        return CallTree()

    def _bound(self, shape: FunctionShape, call: UnknownCall, caller: CodePath) -> CodePath:
        """A caller's path at the start of the callee."""
        terms = [caller.term(arg) for arg in call.args]
        path = caller.copy()
        path.locals = dict(zip(shape.function.params, terms, strict=True))
        self._decisive.update(terms)
        # An argument's term grows with each call, so its values are noted while they are at hand.
        for term in _numbers_in([*terms, *path.memory.values()]):
            path.facts[term] = path.values(term)
        return path

    def _by_cases(self, paths: list[CodePath], param: Value) -> list[CodePath]:
        """A path for each value of an integer parameter, if those are few."""
        if param.type.kind is not Kind.Int or param.type.wide:
            return paths
        sets = [path.values(path.term(param)) for path in paths]
        sizes = [values.size for values in sets]
        if max(sizes, default=0) > _MAX_CASES or sum(sizes) > self._precision.max_paths:
            return paths
        return [
            then
            for path, values in zip(paths, sets, strict=True)
            for n in values.members()
            for then in path.copy().assume(path.term(param), exactly(values.width, n))
        ]


def _store(instr: Instr, path: CodePath) -> list[ValueTerm]:
    """Changes a path's memory as an instruction may, and gives the pointers that it wrote to."""
    pointers = [path.term(operand) for operand in written_pointers(instr)]
    is_copy = isinstance(instr, ops.Call) and instr.callee.effects.transfer is Transfer.Copy
    for pointer in pointers:
        if isinstance(instr, ops.Store):
            path.memory.store(pointer, path.term(instr.args[0]))
        elif is_copy and (size := bits_of(instr.args[2])) is not None:
            path.memory.copy_bytes(pointer, path.term(instr.args[1]), size)
        else:
            path.memory.forget(pointer)
    return pointers


def _numbers_in(terms: Iterable[ValueTerm]) -> Iterator[ValueTerm]:
    """The numbers among these terms and their members, as far as they are computed."""
    for term in terms:
        if term.operation is Operation.Members:
            yield from _numbers_in(term.args)
        elif term.args and is_number(term.type):
            yield term


def _incoming(phi: Phi, source: Block) -> Value:
    return phi.args[phi.sources.index(source)]


def _note_counters(current: _Pass, latch: Block, header: Block, path: CodePath) -> None:
    for phi in filter(current.counters.__contains__, header.phis):
        values = path.values(path.term(_incoming(phi, latch)))
        current.came_round[phi] = values.union(current.came_round.get(phi, values))


def _cases(switch: ops.Switch) -> list[ValueSet]:
    """The values that lead to each successor of a switch."""
    width = switch.args[0].type.bits
    ends = [-1, *sorted(switch.cases), 1 << width]
    others = of_spans(width, [(below + 1, above - 1) for below, above in pairwise(ends)])
    return [others, *(exactly(width, case) for case in switch.cases)]


def _select(select: ops.Select, path: CodePath) -> Iterator[CodePath]:
    """A select forks the path as a branch does."""
    condition = path.term(select.args[0])
    for values, chosen in zip((TRUE, FALSE), select.args[1:], strict=True):
        for then in path.copy().assume(condition, values):
            then.locals[select] = then.term(chosen)
            yield then
