"""An index of the structured body: where each statement stands, and which ones hold barriers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import final

from metal2vulkan.spv.nodes import Break, Everyone, Get, If, Loop, Node, Set, Statement, Var


@final
class Place:
    """One list of statements: the function's body, an arm of an `If`, or the body of a `Loop`."""

    __slots__ = ("body", "has_collective_loop", "owner", "parent")

    def __init__(
        self, body: list[Statement], owner: If | Loop | None, parent: Place | None
    ) -> None:
        self.body = body
        self.owner = owner
        self.parent = parent
        """Where the owner stands."""
        self.has_collective_loop = False
        """Whether a loop that holds an `Everyone` stands in it, at any depth."""

    def outwards(self) -> Iterator[Place]:
        """This place, and then each one around it."""
        place: Place | None = self
        while place:
            yield place
            place = place.parent


class Outline:
    """The statements inside an `Everyone` are not indexed."""

    def __init__(self, body: list[Statement]) -> None:
        self.place: dict[Statement, Place] = {}
        self.arms: dict[If, tuple[Place, Place]] = {}
        self.collective: dict[Statement, None] = {}
        """The statements that are or hold an `Everyone`, inner ones first."""
        self.waiting: set[Statement] = set()
        """Those that are or hold one that `is_barrier`."""
        self.breaking: set[Statement] = set()
        """The statements that may leave the loop around them."""
        self.breaks: dict[Loop, list[Break]] = {}
        self.sets: dict[Var, list[Set]] = {}
        self.gets: dict[Var, list[Get]] = {}
        self.top = Place(body, None, None)
        self._add(self.top, [])

    def _add(self, place: Place, breaks: list[Break]) -> None:
        """Indexes the statements of `place`. `breaks` collects those of the loop around it."""
        self.place.update(dict.fromkeys(place.body, place))
        for statement in place.body:
            if type(statement) is Node:
                continue
            if type(statement) is Set:
                self.sets.setdefault(statement.var, []).append(statement)
            elif type(statement) is Get:
                self.gets.setdefault(statement.var, []).append(statement)
            elif type(statement) is Everyone:
                self.collective[statement] = None
                if statement.is_barrier:
                    self.waiting.add(statement)
            elif type(statement) is Break:
                self.breaking.add(statement)
                breaks.append(statement)
            elif isinstance(statement, If | Loop):
                self._add_construct(statement, place, breaks)

    def _add_construct(self, statement: If | Loop, place: Place, breaks: list[Break]) -> None:
        known_breaks, known_collective = len(breaks), len(self.collective)
        known_waiting = len(self.waiting)
        if isinstance(statement, If):
            then = Place(statement.then, statement, place)
            self.arms[statement] = then, Place(statement.otherwise, statement, place)
            for arm in self.arms[statement]:
                self._add(arm, breaks)
                place.has_collective_loop |= arm.has_collective_loop
        else:
            self._add(
                Place(statement.body, statement, place), self.breaks.setdefault(statement, [])
            )
        if len(breaks) > known_breaks:
            self.breaking.add(statement)
        if len(self.waiting) > known_waiting:
            self.waiting.add(statement)
        if len(self.collective) > known_collective:
            self.collective[statement] = None
            place.has_collective_loop |= isinstance(statement, Loop)
