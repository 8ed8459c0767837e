"""Makes the control flow around each `Everyone` uniform across the threadgroup.

    if c:                       if c: a
        a                       everyone (active = c)
        everyone         ->     if c: b
        b

    loop:                       alive = true
        a                       loop:
        if c: break                 if no thread is alive: break
        everyone         ->         if alive: a; if c: alive = false
                                    everyone (active = alive)

A barrier in divergent flow validates, and silently gives wrong results. Flow that is uniform
already, or holds no `Everyone`, stays as it is.
"""

from __future__ import annotations

from collections.abc import Callable

from metal2vulkan.legalize.divergence import divergent
from metal2vulkan.spirv.names import LoopControl, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.nodes import BOOL, Break, Everyone, If, Loop, Node, Set, Statement, Var


def make_uniform(
    b: Builder, body: list[Statement], anyone: Callable[[Node], Node]
) -> list[Statement]:
    """`anyone` is a vote of the whole threadgroup."""
    return _Predicator(b, body, anyone).nested(body)


class _Predicator:
    def __init__(self, b: Builder, body: list[Statement], anyone: Callable[[Node], Node]) -> None:
        self.b = b
        self.anyone = anyone
        self.divergent = divergent(body, b.module.uniform)
        self.true = b.bits(BOOL, 1)
        self.collective: set[Statement] = set()
        """The statements that are or hold an `Everyone`."""
        self.breaking: set[Statement] = set()
        """The statements that may leave the loop around them."""
        self._survey(body)

    def _survey(self, body: list[Statement]) -> None:
        for statement in body:
            if type(statement) is Everyone:
                self.collective.add(statement)
            elif type(statement) is Break:
                self.breaking.add(statement)
            elif isinstance(statement, If | Loop):
                is_if = isinstance(statement, If)
                inner = (
                    statement.then + statement.otherwise
                    if isinstance(statement, If)
                    else statement.body
                )
                self._survey(inner)
                if not self.collective.isdisjoint(inner):
                    self.collective.add(statement)
                if is_if and not self.breaking.isdisjoint(inner):
                    self.breaking.add(statement)

    def nested(self, body: list[Statement]) -> list[Statement]:
        """For statements that all threads reach together."""
        result: list[Statement] = []
        with self.b.inside(result):
            for statement in body:
                if statement not in self.collective:
                    result.append(statement)
                elif type(statement) is If and statement.condition not in self.divergent:
                    arms = self.nested(statement.then), self.nested(statement.otherwise)
                    result.append(If(statement.condition, *arms))
                elif type(statement) is Loop and statement not in self.divergent:
                    result.append(Loop(self.nested(statement.body), LoopControl.DontUnroll))
                else:
                    self._collective(statement, self.true, None)
        return result

    def _both(self, mask: Node, condition: Node) -> Node:
        return condition if mask is self.true else self.b.binary(Op.LogicalAnd, mask, condition)

    def _collective(self, statement: Statement, active: Node, alive: Var | None) -> None:
        b = self.b
        if type(statement) is Everyone:
            b.set(statement.active, active)
            b.body += statement.body
        elif type(statement) is If:
            negation = b.op(Op.LogicalNot, BOOL, statement.condition)
            masks = self._both(active, statement.condition), self._both(active, negation)
            self._masked(statement.then, masks[0], alive)
            self._masked(statement.otherwise, masks[1], alive)
        else:
            assert type(statement) is Loop
            running = b.var(active)
            loop = Loop([], LoopControl.DontUnroll, carries=True)
            b.body.append(loop)
            with b.inside(loop.body):
                mask = b.get(running)
                b.break_if(b.op(Op.LogicalNot, BOOL, self.anyone(mask)))
                self._masked(statement.body, mask, running)

    def _masked(self, body: list[Statement], mask: Node, alive: Var | None) -> None:
        """All threads pass, and those in `mask` do the work. `alive` stands for the loop around."""
        b = self.b
        active = mask
        run: list[Statement] | None = None
        for statement in body:
            if statement in self.collective:
                run = None
                self._collective(statement, active, alive)
            else:
                if run is None:
                    run = b.branch(active).then
                run.append(self._without_breaks(statement, alive))
            if statement in self.breaking:
                assert alive is not None
                run = None
                active = self._both(mask, b.get(alive))

    def _without_breaks(self, statement: Statement, alive: Var | None) -> Statement:
        if statement not in self.breaking:
            return statement
        assert alive is not None
        if type(statement) is not If:
            return Set(alive, self.b.bits(BOOL, 0))
        arms: tuple[list[Statement], list[Statement]] = [], []
        for arm, source in zip(arms, (statement.then, statement.otherwise), strict=True):
            run = arm
            for inner in source:
                run.append(self._without_breaks(inner, alive))
                if inner in self.breaking:
                    with self.b.inside(arm):
                        run = self.b.branch(self.b.get(alive)).then
        return If(statement.condition, *arms)
