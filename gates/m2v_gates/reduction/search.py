"""Applies each edit to all its sites, then to halves and so on, and keeps what still fails."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from m2v_gates.reduction.edits import Edit, edits
from m2v_gates.reduction.program import Program
from m2v_gates.reduction.tidying import tidy, without_unused

Fails: TypeAlias = Callable[[Sequence[str]], Sequence[bool]]
"""Whether each of some modules shows the failure."""


class Search:
    """`best` always shows the failure, and does not depend on how many are tried at once."""

    def __init__(self, program: Program, entry: str, fails: Fails, at_once: int) -> None:
        self.best = program
        self.tried = 0
        self._entry = entry
        self._fails = fails
        self._at_once = at_once
        self._passed: set[int] = set()

    def steps(self) -> Iterator[Program]:
        """The best after each round of candidates, until no edit at one site keeps the failure."""
        tidied = tuple(tidy(function, thoroughly=True) for function in self.best.functions)
        # A failure may lie in dead code, which is then removed by edits alone.
        thoroughly = self._take([without_unused(replace(self.best, functions=tidied))]) is not None
        ways = edits(self._entry, thoroughly=thoroughly)
        # All edits are tried boldly before any is tried finely, where each candidate gains little.
        parts = 1
        while True:
            before, finest = self.best, True
            for edit in ways:
                length = -(-len(edit.sites(self.best)) // parts)
                finest &= length <= 1
                yield from self._sweep(edit, length)
            if finest and self.best is before:
                return
            parts *= 1 if finest else 2

    def _sweep(self, edit: Edit, length: int) -> Iterator[Program]:
        """From the last site to the first, since a value's users come after it."""
        sites = edit.sites(self.best)
        waiting = list(sites)[::-1]
        while waiting:
            starts = islice(range(0, len(waiting), length), self._at_once)
            chunks = [{key: sites[key] for key in waiting[at : at + length]} for at in starts]
            taken = self._take([edit.apply(self.best, chunk) for chunk in chunks])
            del waiting[: length * (len(chunks) if taken is None else taken + 1)]
            if taken is not None:
                sites = edit.sites(self.best)
                waiting = [key for key in waiting if key in sites]
            yield self.best

    def _take(self, candidates: Sequence[Program]) -> int | None:
        """Make the first candidate that fails the best, and return its index."""
        texts = {index: str(candidate) for index, candidate in enumerate(candidates)}
        texts = {index: text for index, text in texts.items() if hash(text) not in self._passed}
        self.tried += len(texts)
        verdicts = dict(zip(texts, self._fails(list(texts.values())), strict=True))
        self._passed.update(hash(texts[index]) for index in texts if not verdicts[index])
        taken = next((index for index in texts if verdicts[index]), None)
        if taken is not None:
            self.best = candidates[taken]
        return taken
