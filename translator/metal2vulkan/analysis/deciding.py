"""Finds the open function constants on which a refusal depends, and names them in the error.

Nothing here runs until there is an error.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Final, NamedTuple

from metal2vulkan.analysis.dominance import Dominance
from metal2vulkan.analysis.unconditional import blocks_that_run_once
from metal2vulkan.errors import DecidingConstant, UnsupportedError
from metal2vulkan.ir import ops
from metal2vulkan.ir.function import Block, Function, reached_blocks
from metal2vulkan.ir.ops import Instr, IntOp
from metal2vulkan.ir.shader import Shader
from metal2vulkan.ir.types import CONSTANT, I1, VOID
from metal2vulkan.ir.values import Const, Global, Value, bits_of
from metal2vulkan.meta import Argument, Symbol

_MAX_NESTING: Final = 32
"""How many `&&` and `||` of one condition are looked into."""


def name_constants(
    error: UnsupportedError, constants: Collection[DecidingConstant], why: str = ""
) -> None:
    """Puts the constants on the error and in its message, after the words `why`."""
    if constants:
        error.constants = tuple(constants)
        advice = f"{why}give the function constants that decide it: "
        advice += ", ".join(map(str, constants))
        error.detail = f"{error.detail}; {advice}" if error.detail else advice


class Deciders:
    """Adds to the errors of one shader the constants that could remove their causes."""

    def __init__(self, shader: Shader, content: Callable[[Symbol], Value]) -> None:
        self.content = content
        """Gives what the static initializer leaves in a global, or else the global itself."""
        self._function = shader.function
        self._names = {constant.number: constant.name for constant in shader.constants.values()}
        self._blamed: list[UnsupportedError] = []

    def blame_globals(self, error: UnsupportedError, symbols: Iterable[Symbol]) -> UnsupportedError:
        """Names the constants from which the static initializer computes these globals."""
        sources = _Dependence(self._function).sources(map(self.content, symbols))
        return self._name(error, sources.constants)

    def blame_predicates(
        self, error: UnsupportedError, arguments: Iterable[Argument]
    ) -> UnsupportedError:
        """Names the constants that say whether these arguments are enabled."""
        return self.blame_globals(error, [a.predicate for a in arguments if a.predicate])

    def blame_operands(
        self, error: UnsupportedError, instrs: Collection[Instr]
    ) -> UnsupportedError:
        """Names the constants that make the operands of these instructions constant, or else those
        that turn the instructions off."""
        sources = _Dependence(self._function).sources(arg for i in instrs for arg in i.args)
        if sources.varies:
            return self.blame(error, instrs=instrs)
        return self._name(error, sources.constants)

    def blame(
        self,
        error: UnsupportedError,
        arguments: Iterable[Argument] = (),
        instrs: Collection[Instr] = (),
    ) -> UnsupportedError:
        """Names the constants that turn off these arguments and instructions, if all can be."""
        dependence = _Dependence(self._function)
        each = [
            dependence.sources([self.content(a.predicate)] if a.predicate else []).constants
            for a in arguments
        ]
        each += [dependence.avoiding(instrs)] if instrs else []
        constants = set().union(*each) if all(each) else set()
        return self._name(error, constants, "it can be turned off, so ")

    @contextmanager
    def about(self, argument: Argument) -> Iterator[None]:
        """Takes this argument as the cause of what the block refuses."""
        try:
            yield
        except UnsupportedError as error:
            self.blame(error, [argument])
            raise

    def _name(self, error: UnsupportedError, indices: set[int], why: str = "") -> UnsupportedError:
        """The first to catch an error knows its cause best, so later calls leave it as it is."""
        if error not in self._blamed:
            constants = [DecidingConstant(index, self._names[index]) for index in sorted(indices)]
            name_constants(error, constants, why)
        self._blamed.append(error)
        return error


class _Sources(NamedTuple):
    """What a value is computed from."""

    constants: set[int]
    varies: bool
    """It also depends on something that is known only at run time."""


class _Choice(NamedTuple):
    """The successors that function constants can force a block to take."""

    constants: set[int]
    successors: list[Block]


class _Dependence:
    def __init__(self, function: Function) -> None:
        self._blocks = blocks = function.blocks
        self._predecessors = function.predecessors()
        self._block_of = {i: block for block in blocks for i in (*block.phis, *block.body)}
        parents = Dominance(function.successor_numbers()).parents
        self._dominator = {blocks[child]: blocks[parent] for child, parent in parents.items()}
        self._unconditional = blocks_that_run_once(blocks)
        self._stores: dict[Value, list[Instr]] = {}
        for instr in self._block_of:
            is_copy = isinstance(instr, ops.Call) and instr.type is VOID and bool(instr.args)
            if is_copy or isinstance(instr, ops.Store):
                target = instr.args[0 if is_copy else 1]
                self._stores.setdefault(ops.base_pointer(target), []).append(instr)

    def sources(self, values: Iterable[Value]) -> _Sources:
        constants: set[int] = set()
        varies = False
        pending, seen = list(values), set[Value]()
        while pending:
            if (value := pending.pop()) in seen or isinstance(value, Const):
                continue
            seen.add(value)
            if isinstance(value, ops.SpecConstant | ops.IsDefined):
                constants.add(value.index)
            elif isinstance(value, Global) and value.type.space == CONSTANT:
                for store in self._stores.get(value, ()):
                    pending += store.args
                    pending += self._tests(self._block_of[store], self._unconditional)
            elif isinstance(value, ops.Phi) and (block := self._block_of.get(value)):
                pending += value.args
                pending += self._tests(block, {self._dominator[block]})
            elif isinstance(value, Instr) and value.args:
                pending += value.args
            else:
                varies = True
        return _Sources(constants, varies)

    def _tests(self, block: Block, starts: Collection[Block]) -> list[Value]:
        """What the branches test on the ways from the nearest of `starts` to `block`."""

        def before(each: Block) -> list[Block]:
            return [] if each in starts else self._predecessors[each]

        return [test for each in reached_blocks(before(block), before) for test in each.end.args]

    def _forcing(self, test: Value, outcome: bool, depth: int = 0) -> set[int]:
        """The constants that can give `test` this outcome in every thread, as `hooked` can make
        `hooked && i < n` false."""
        sources = self.sources([test])
        if not sources.varies:
            return sources.constants
        parts: list[Value] = []
        match test:
            case ops.IntBinary(op=op) if op is (IntOp.Or if outcome else IntOp.And):
                parts = test.args
            case ops.Select(args=[first, then, otherwise]):
                if bits_of(then if outcome else otherwise) == outcome:
                    parts = [first, otherwise if outcome else then]
        if test.type is not I1 or depth == _MAX_NESTING:
            return set()
        return set().union(*(self._forcing(part, outcome, depth + 1) for part in parts))

    def _choice(self, block: Block) -> _Choice:
        if len(block.successors) < 2:
            return _Choice(set(), [])
        test = block.end.args[0]
        if isinstance(block.end, ops.Switch):
            sources = self.sources([test])
            is_decided = sources.constants and not sources.varies
            return _Choice(sources.constants, block.successors if is_decided else [])
        forcing = [self._forcing(test, outcome) for outcome in (True, False)]
        forced = [to for to, constants in zip(block.successors, forcing, strict=True) if constants]
        return _Choice(set().union(*forcing), forced)

    def avoiding(self, instrs: Collection[Instr]) -> set[int]:
        """The constants that can keep every thread from these instructions. Empty if none can."""
        wanted = set(instrs)
        targets = {b for b in self._blocks if not wanted.isdisjoint((*b.phis, *b.body, b.end))}
        leading = reached_blocks(targets, self._predecessors.__getitem__)
        choices = {block: self._choice(block) for block in leading - targets}
        # From these blocks a thread may get to a target, whatever the constants are.
        doomed, pending = set(targets), list(targets)
        while pending:
            for block in self._predecessors[pending.pop()]:
                if block not in doomed and doomed.issuperset(choices[block].successors):
                    doomed.add(block)
                    pending.append(block)
        if self._blocks[0] in doomed:
            return set()
        constants: set[int] = set()
        for block in reached_blocks(self._blocks[:1], stops=doomed.__contains__) & leading:
            if len({(to in leading, to in doomed) for to in block.successors}) > 1:
                constants |= choices[block].constants
        return constants
