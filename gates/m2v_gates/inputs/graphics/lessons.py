"""Learns from a launch's fault which inputs to restrain.

A fault says which thread overran which object, and where. An input is to blame if restraining it
changes that, and it is found by bisection:

    thread 0 reaches byte 53120 of `bones`     restrain the attribute `joints`
    thread 2 reaches byte 88 of `corners`      no input changes this: draw only vertex ids below 11
    thread 1 reaches byte 24 of `corners`      below 3
    no fault
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Final

from m2v_gates.inputs.graphics.restraints import Restraint, Restraints
from m2v_gates.reference.result import Inconclusive, Reason
from m2v_gates.reference.scalars import Mask

_MAX_STEPS: Final = 24
_TRIANGLE: Final = 3
_USUAL_COUNTS: Final = (6, 4, 3, 2, 1)
"""The vertices to draw, in turn, where a fault does not say which vertex has it."""


@dataclass(frozen=True, eq=False)
class RunEnding:
    """How one run of a launch ended."""

    fault: Inconclusive | None
    blocks: Mask
    """For each block, whether it ran before that."""
    labels: list[str]
    """Of the launch's made-up inputs."""
    vertex: int | None = None
    instance: int | None = None
    """With `vertex`, the ids of the thread that faulted, in a vertex function. Where no thread is
    known they are the highest that were drawn."""
    knows_thread: bool = True

    def ends_like(self, other: RunEnding) -> bool:
        return str(self.fault) == str(other.fault)


Step = tuple[Restraints, RunEnding]


class Lesson:
    """The search for the restraints under which one launch has no fault."""

    def __init__(self, attempt: Callable[[Restraints], RunEnding | None]) -> None:
        """`attempt` runs the launch. It gives None once the search may run no more."""
        self._attempt = attempt

    def learn(self, restraints: Restraints) -> Restraints | None:
        """Adds to the restraints until the fault is gone, and then drops those not needed."""
        last = self._attempt(restraints)
        for _ in range(_MAX_STEPS):
            if last and not last.fault:
                return self._relaxed(restraints)
            if not last or not (step := self._best_step(restraints, last)):
                return None
            restraints, last = step
        return None

    def _best_step(self, restraints: Restraints, last: RunEnding) -> Step | None:
        """The mildest step that changes the fault. One that only steers around the faulting code,
        and so would leave it untested, comes last."""
        detour = None
        for stricter, outcome in self._steps(restraints, last):
            is_on_ids = stricter.inputs == restraints.inputs
            if is_on_ids or outcome.fault or not (last.blocks & ~outcome.blocks).any():
                return stricter, outcome
            detour = detour or (stricter, outcome)
        return detour

    def _steps(self, restraints: Restraints, last: RunEnding) -> Iterator[Step]:
        """Each single further restraint that changes the fault, the mildest first."""

        def on_inputs(*kinds: Restraint) -> Iterator[Step]:
            for kind in kinds:
                labels = [label for label in last.labels if restraints.on(label) < kind]
                yield from self._culprits(restraints, last, labels, kind)

        def on_ids(stricter: Restraints) -> Iterator[Step]:
            outcome = self._attempt(stricter)
            if outcome and not (last.knows_thread and outcome.ends_like(last)):
                yield stricter, outcome

        assert last.fault
        vertices = last.vertex or 0
        if not last.knows_thread:
            vertices = next((count for count in _USUAL_COUNTS if count <= vertices), 0)
        if last.fault.reason is Reason.Undefined and last.knows_thread:
            yield from on_inputs(Restraint.Aligned)
        yield from on_inputs(Restraint.Small, Restraint.Binary)
        if last.instance:
            yield from on_ids(replace(restraints, instances=last.instance))
        if vertices >= _TRIANGLE:
            yield from on_ids(replace(restraints, vertices=vertices))
        yield from on_inputs(Restraint.One, Restraint.Zero)
        if 0 < vertices < _TRIANGLE:
            yield from on_ids(replace(restraints, vertices=vertices))

    def _culprits(
        self, restraints: Restraints, last: RunEnding, labels: list[str], kind: Restraint
    ) -> Iterator[Step]:
        """Each of these inputs that changes the fault under a restraint, by bisection.

        Where only several together do, as when two overrun a loop's fuel, they make one step.
        """
        stricter = restraints.but(labels, kind)
        outcome = self._attempt(stricter) if labels else None
        if not outcome or outcome.ends_like(last):
            return
        half, found = len(labels) // 2, False
        for part in (labels[:half], labels[half:]) if half else ():
            for step in self._culprits(restraints, last, part, kind):
                found = True
                yield step
        if not found:
            yield stricter, outcome

    def _relaxed(self, restraints: Restraints) -> Restraints:
        """Without each restraint that a later one has made needless."""
        loosenings: list[Callable[[Restraints], Restraints]] = [
            lambda r: replace(r, vertices=None),
            lambda r: replace(r, instances=None),
        ]
        for loosen in loosenings:
            restraints = self._if_sound(loosen(restraints), restraints)
        for label in list(restraints.inputs):
            restraints = self._if_sound(restraints.but([label], Restraint.Free), restraints)
        return restraints

    def _if_sound(self, looser: Restraints, otherwise: Restraints) -> Restraints:
        outcome = self._attempt(looser) if looser != otherwise else None
        return looser if outcome and not outcome.fault else otherwise
