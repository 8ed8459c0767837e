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

from metal2vulkan.legalize.divergence import find_divergent
from metal2vulkan.spirv.names import LoopControl, MemorySemantics, Op, Scope, StorageClass
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import BOOL, U32, Break, Everyone, If, Loop, Node, Set, Statement, Var


def predicate(module: ModuleTree) -> None:
    """Replaces each `Everyone` by its body, in flow that all threads share."""
    b = Builder(module)
    votes = _Votes(b)
    body = _Predicator(b, module.body, votes).uniform(module.body)
    module.body = votes.preparation() + body
    module.has_everyone = False


class _Votes:
    """Asks whether a condition holds in any thread of the threadgroup.

    Each thread in which it does adds one to a counter in threadgroup memory. The answer is whether
    the counter has changed since the last vote. Resetting it instead would take a third barrier.
    """

    def __init__(self, b: Builder) -> None:
        self.b = b
        self.counter: Node | None = None
        self.last_count = Var(U32)

    def anyone(self, condition: Node) -> Node:
        b = self.b
        if self.counter is None:
            self.counter = b.module.variable(StorageClass.Workgroup, U32)
            b.module.threadgroup_bytes[self.counter] = U32.size
        self._barrier()
        vote = b.select(condition, b.u32(1), 0)
        b.effect(Op.AtomicIAdd, self.counter, b.u32(Scope.Workgroup), b.u32(0), vote, ty=U32)
        self._barrier()
        before, now = b.get(self.last_count), b.load(self.counter)
        b.set(self.last_count, now)
        return b.compare(Op.INotEqual, now, before)

    def preparation(self) -> list[Statement]:
        """What must run before the first vote."""
        b = self.b
        statements: list[Statement] = []
        if self.counter is not None:
            with b.inside(statements):
                b.effect(Op.AtomicStore, self.counter, b.u32(Scope.Workgroup), b.u32(0), b.u32(0))
                b.set(self.last_count, b.u32(0))
        return statements

    def _barrier(self) -> None:
        self.b.control_barrier(Scope.Workgroup, Scope.Workgroup, MemorySemantics.WorkgroupMemory)


class _Predicator:
    def __init__(self, b: Builder, body: list[Statement], votes: _Votes) -> None:
        self.b = b
        self.votes = votes
        self.divergent = find_divergent(body, b.module.uniform)
        self.true = b.bits(BOOL, 1)
        self.collective: set[Statement] = set()
        """The statements that are or hold an `Everyone`."""
        self.breaking: set[Statement] = set()
        """The statements that may leave the loop around them."""
        self._survey(body)

    def _survey(self, body: list[Statement]) -> None:
        """Fills `collective` and `breaking`."""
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

    def uniform(self, body: list[Statement]) -> list[Statement]:
        """Rewrites statements that all threads reach together."""
        result: list[Statement] = []
        with self.b.inside(result):
            for statement in body:
                if statement not in self.collective:
                    result.append(statement)
                elif type(statement) is If and statement.condition not in self.divergent:
                    arms = self.uniform(statement.then), self.uniform(statement.otherwise)
                    result.append(If(statement.condition, *arms))
                elif type(statement) is Loop and statement not in self.divergent:
                    result.append(Loop(self.uniform(statement.body), LoopControl.DontUnroll))
                else:
                    self._collective(statement, self.true, None)
        return result

    def _both(self, mask: Node, condition: Node) -> Node:
        return condition if mask is self.true else self.b.binary(Op.LogicalAnd, mask, condition)

    def _collective(self, statement: Statement, active: Node, alive: Var | None) -> None:
        """Appends a statement that holds an `Everyone`, for all threads to pass through. It takes
        effect in those where `active` holds."""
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
            loop = Loop([], LoopControl.DontUnroll, keeps_values=True)
            b.body.append(loop)
            with b.inside(loop.body):
                mask = b.get(running)
                b.break_if(b.op(Op.LogicalNot, BOOL, self.votes.anyone(mask)))
                self._masked(statement.body, mask, running)

    def _masked(self, body: list[Statement], mask: Node, alive: Var | None) -> None:
        """Appends `body` so that all threads pass through it, and those in `mask` do its work.

        Each run of ordinary statements goes under one `If`. `alive` says whether the thread is
        still in the loop around; a `Break` clears it instead of leaving.
        """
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
        """`statement`, with each `Break` clearing `alive`, and what follows one testing that."""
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
