"""Delta debugging: applies each simplification at all its sites, then at each half of them and so
on, and keeps the candidates that still fail."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypeAlias

from m2v_gates.reduction.edits import Simplification, edits
from m2v_gates.reduction.program import TextProgram
from m2v_gates.reduction.tidying import tidy, without_unused

Fails: TypeAlias = Callable[[Sequence[str]], Sequence[bool]]
"""Whether each of some modules shows the failure."""


class Reducer:
    """Shrinks a program. `best` always shows the failure, and does not depend on `at_once`, the
    number of candidates that are tried in parallel."""

    def __init__(self, program: TextProgram, entry: str, fails: Fails, at_once: int) -> None:
        self.best = program
        self.tried = 0
        self._entry = entry
        self._fails = fails
        self._at_once = at_once
        self._passed: set[int] = set()

    def steps(self) -> Iterator[TextProgram]:
        """Yields `best` after each round, until no edit of a single site keeps the failure."""
        tidied = tuple(tidy(function, thoroughly=True) for function in self.best.functions)
        # If tidying loses the failure, it lies in dead code, and only edits may remove any.
        thoroughly = (
            self._keep_first_failing([without_unused(replace(self.best, functions=tidied))])
            is not None
        )
        simplifications = edits(self._entry, thoroughly=thoroughly)
        # Every edit is tried on large chunks before any on small ones, which gain little each.
        parts = 1
        while True:
            before, finest = self.best, True
            for edit in simplifications:
                length = -(-len(edit.sites(self.best)) // parts)
                finest &= length <= 1
                yield from self._try_in_chunks(edit, length)
            if finest and self.best is before:
                return
            parts *= 1 if finest else 2

    def _try_in_chunks(self, edit: Simplification, length: int) -> Iterator[TextProgram]:
        """Tries `edit` on `length` sites at a time, last first since users follow their values."""
        sites = edit.sites(self.best)
        waiting = list(sites)[::-1]
        while waiting:
            starts = islice(range(0, len(waiting), length), self._at_once)
            chunks = [{key: sites[key] for key in waiting[at : at + length]} for at in starts]
            taken = self._keep_first_failing([edit.apply(self.best, chunk) for chunk in chunks])
            del waiting[: length * (len(chunks) if taken is None else taken + 1)]
            if taken is not None:
                sites = edit.sites(self.best)
                waiting = [key for key in waiting if key in sites]
            yield self.best

    def _keep_first_failing(self, candidates: Sequence[TextProgram]) -> int | None:
        """Makes the first candidate that shows the failure the best, and gives its index."""
        texts = {index: str(candidate) for index, candidate in enumerate(candidates)}
        texts = {index: text for index, text in texts.items() if hash(text) not in self._passed}
        self.tried += len(texts)
        verdicts = dict(zip(texts, self._fails(list(texts.values())), strict=True))
        self._passed.update(hash(texts[index]) for index in texts if not verdicts[index])
        taken = next((index for index in texts if verdicts[index]), None)
        if taken is not None:
            self.best = candidates[taken]
        return taken
