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

A uniform loop under a divergent condition, as after an early return, keeps its shape. One vote
decides whether to enter it, and the threads that are masked off count its trips too:

    if c:                       if any thread has c:
        for i in range(n):          for i in range(n):
            a            ->             if c: a
            everyone                    everyone (active = c)
"""

from __future__ import annotations

from metal2vulkan.legalize.divergence import find_divergent
from metal2vulkan.legalize.hoisting import Hoisting
from metal2vulkan.legalize.outline import Outline, Place
from metal2vulkan.legalize.votes import votes_for
from metal2vulkan.spirv.names import LoopControl, Op
from metal2vulkan.spv.builder import Builder
from metal2vulkan.spv.module import ModuleTree
from metal2vulkan.spv.nodes import BOOL, Break, Everyone, If, Loop, Node, Set, Statement, Var


def predicate(module: ModuleTree) -> None:
    """Replaces each `Everyone` by its body, in flow that all threads share."""
    predicator = _Predicator(module)
    body = predicator.together(module.body, predicator.true)
    module.body = predicator.votes.preparation() + body
    module.has_everyone = False


class _Predicator:
    """A *mask* says which threads do the work. All threads pass through what it appends."""

    def __init__(self, module: ModuleTree) -> None:
        self.b = Builder(module)
        self.surplus = module.surplus
        self.votes = votes_for(self.b)
        self.true: Node = module.constant(BOOL, 1)
        self.outline = Outline(module.body)
        self.divergent = find_divergent(self.outline, module.uniform, self.outline.collective)
        self.entered: set[Place] = set()
        """The arms of divergent `If`s that keep their shape, behind one vote."""
        self.hoisting = Hoisting(self.outline, self.divergent, self.entered)
        self.voted: set[If] = set()
        """The uniform `If`s whose condition the masked threads cannot compute."""
        self._plan(module.body, False)

    def _plan(self, body: list[Statement], is_masked: bool) -> None:
        """Fills `entered` and `voted`, and hoists conditions, for what `together` will append."""
        outline = self.outline
        for statement in body:
            if type(statement) is Loop:
                if statement in outline.collective and statement not in self.divergent:
                    self._plan(statement.body, is_masked)
            elif type(statement) is If and (
                statement in outline.collective or (is_masked and statement in outline.breaking)
            ):
                splits = statement.condition in self.divergent
                if is_masked and not splits and not self.hoisting.hoist(statement.condition):
                    self.voted.add(statement)
                for arm in outline.arms[statement]:
                    if not splits:
                        self._plan(arm.body, is_masked)
                    elif arm.has_collective_loop or self._excludes_surplus(statement.condition):
                        self.entered.add(arm)
                        self._plan(arm.body, True)

    def _excludes_surplus(self, condition: Node) -> bool:
        return self.surplus is not None and condition is self.surplus.is_thread

    def together(self, body: list[Statement], mask: Node) -> list[Statement]:
        """Rewrites statements that the threads of `mask` all reach. There is at least one."""
        b, hoisted, is_masked = self.b, self.hoisting.hoisted, mask is not self.true
        collective, breaking = self.outline.collective, self.outline.breaking
        result: list[Statement] = []
        run: list[Statement] | None = None  # The arm of `If(mask)` at the end of `result`.
        with b.inside(result):
            for statement in body:
                if statement in hoisted and isinstance(statement, Node):
                    # It uses nothing of the run. Ending the run could part a pointer from its use.
                    result.insert(len(result) - (run is not None), statement)
                elif (
                    statement in collective
                    or statement in hoisted
                    or (is_masked and statement in breaking)
                ):
                    run = None
                    self._steer(statement, mask)
                elif not is_masked:
                    result.append(statement)
                elif run is None:
                    run = b.branch(mask).then
                    run.append(statement)
                else:
                    run.append(statement)
        return result

    def _steer(self, statement: Statement, mask: Node) -> None:
        """Appends one statement of `together` that every thread runs."""
        b = self.b
        if type(statement) is If and statement.condition in self.divergent:
            for arm, active in self._arms(statement, mask):
                if arm not in self.entered:
                    self._masked(arm.body, active, None)
                elif self._excludes_surplus(statement.condition):
                    b.body += self.together(arm.body, active)
                else:
                    b.branch(self.votes.anyone(active)).then += self.together(arm.body, active)
        elif type(statement) is If:
            condition = statement.condition
            if statement in self.voted:
                condition = self._broadcast(condition, mask)
            arms = self.together(statement.then, mask), self.together(statement.otherwise, mask)
            b.body.append(If(condition, *arms))
        elif type(statement) is Loop and statement not in self.divergent:
            rolled = b.module.has_many_barriers
            control = LoopControl.DontUnroll if rolled else statement.control
            b.body.append(Loop(self.together(statement.body, mask), control))
        elif isinstance(statement, Set | Break):
            b.body.append(statement)
        else:
            self._collective(statement, mask, None)

    def _broadcast(self, condition: Node, mask: Node) -> Node:
        """For every thread, a condition on which the threads of `mask` agree."""

        def vote() -> Node:
            return self.votes.anyone(self._both(mask, condition))

        if self.surplus is not None and mask is self.surplus.is_thread:
            return self.b.choose(self.surplus.is_absent, lambda: condition, vote)
        return vote()

    def _both(self, mask: Node, condition: Node) -> Node:
        return condition if mask is self.true else self.b.binary(Op.LogicalAnd, mask, condition)

    def _arms(self, statement: If, mask: Node) -> list[tuple[Place, Node]]:
        """Each arm and its mask. One without barriers comes first: a barrier waits until the
        threads that return have done so."""
        then, otherwise = self.outline.arms[statement]
        negation = self.b.op(Op.LogicalNot, BOOL, statement.condition)
        arms = [
            (then, self._both(mask, statement.condition)),
            (otherwise, self._both(mask, negation)),
        ]
        outline = self.outline
        waits = outline.waiting if statement in outline.waiting else outline.collective.keys()
        return arms[::-1] if waits.isdisjoint(otherwise.body) else arms

    def _collective(self, statement: Statement, active: Node, alive: Var | None) -> None:
        """Appends a statement that holds an `Everyone`, for all threads to pass through. It takes
        effect in those where `active` holds, of which there may be none."""
        b = self.b
        if type(statement) is Everyone:
            b.set(statement.active, active)
            b.body += statement.body
        elif type(statement) is If:
            for arm, mask in self._arms(statement, active):
                self._masked(arm.body, mask, alive)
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
            if statement in self.outline.collective:
                run = None
                self._collective(statement, active, alive)
            else:
                if run is None:
                    run = b.branch(active).then
                run.append(self._without_breaks(statement, alive))
            if statement in self.outline.breaking:
                assert alive is not None
                run = None
                active = self._both(mask, b.get(alive))

    def _without_breaks(self, statement: Statement, alive: Var | None) -> Statement:
        """`statement`, with each `Break` clearing `alive`, and what follows one testing that."""
        if statement not in self.outline.breaking:
            return statement
        assert alive is not None
        if type(statement) is not If:
            return Set(alive, self.b.bits(BOOL, 0))
        arms: tuple[list[Statement], list[Statement]] = [], []
        for arm, source in zip(arms, (statement.then, statement.otherwise), strict=True):
            run = arm
            for inner in source:
                run.append(self._without_breaks(inner, alive))
                if inner in self.outline.breaking:
                    with self.b.inside(arm):
                        run = self.b.branch(self.b.get(alive)).then
        return If(statement.condition, *arms)
