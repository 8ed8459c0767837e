"""Which cases of a corpus a run takes."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache

from m2v_gates.corpus.cases import Case
from m2v_gates.corpus.profiles import profile_of, without_profile
from m2v_gates.corpus.sampling import sample_order
from m2v_gates.errors import GateError

Predicate = Callable[[str], bool]


@dataclass(frozen=True)
class Selection:
    full: bool = False
    """Every case, not only the samples."""
    keyword: str = ""
    cases: Sequence[str] = ()
    families: Sequence[str] = ()
    shard: tuple[int, int] | None = None
    """Part I of N, counted from 1."""
    draw: tuple[int, int] | None = None
    """So many of the cases, spread over their families, and the seed that chooses them."""
    profile: str | None = None
    """Only the cases under the profile of this name. If it is empty, only those under none."""

    @property
    def is_filtered(self) -> bool:
        return bool(self.keyword or self.cases or self.families or self.draw)

    def admits(self, case_id: str) -> bool:
        """Whether `-k`, `--case` and `--profile` let this id through."""
        if self.profile is not None and profile_of(case_id) != self.profile:
            return case_id in self.cases and not self.profile
        spelled = without_profile(case_id) if self.profile else case_id
        if self.cases and case_id not in self.cases and spelled not in self.cases:
            return False
        return not self.keyword or _parse(self.keyword)(spelled.casefold())

    def _takes(self, case: Case) -> bool:
        """`--full` goes beyond the sample of a profile only if that or the case is named."""
        is_named = self.profile or self.cases or not profile_of(case.id)
        return case.sampled or (self.full and bool(is_named))

    def choose(self, corpus: Sequence[Case], recorded: Iterable[str] = ()) -> list[Case]:
        """The cases of all shards together.

        Choosing nothing is an error, unless `-k` or `--case` names a `recorded` id that has left
        the corpus.
        """
        named = [
            case
            for case in corpus
            if self.admits(case.id) and (not self.families or case.family in self.families)
        ]
        chosen = [case for case in named if self._takes(case)]
        is_by_id = (self.keyword or self.cases) and not self.families
        gone = set(filter(self.admits, recorded if is_by_id else ())) - {case.id for case in named}
        if named and not (chosen or gone):
            raise GateError("empty selection: the cases that match are outside the sample (--full)")
        if not (chosen or gone):
            why = f"none of {len(corpus)} cases matches" if corpus else "the corpus has no case"
            raise GateError(f"empty selection: {why}")
        found = gone | {case.id for case in chosen}
        if (
            unknown := set(self.cases)
            - found
            - set(map(without_profile, found if self.profile else ()))
        ):
            raise GateError(f"the selection has no case {min(unknown)}")
        if unknown := set(self.families) - {case.family for case in corpus}:
            raise GateError(f"the corpus has no family {min(unknown)}")
        return _drawn(chosen, *self.draw) if self.draw else chosen

    def shard_of(self, chosen: Sequence[Case]) -> list[Case]:
        """This shard's cases, dealt out in the order of their ids."""
        index, count = self.shard or (1, 1)
        return sorted(chosen, key=lambda case: case.id)[index - 1 :: count]


def _drawn(cases: Sequence[Case], count: int, seed: int) -> list[Case]:
    """A sample across sources, in which each source's families count as families of their own."""
    families = {f"{seed} {case.id}": f"{case.id.partition('/')[0]} {case.family}" for case in cases}
    ranks = sample_order(families)
    return [case for case in cases if ranks[f"{seed} {case.id}"] < count]


@cache
def _parse(expression: str) -> Predicate:
    """Compile a `-k` expression: words with `and`, `or`, `not` and parentheses, as in pytest."""
    tokens = re.findall(r"[()]|[^\s()]+", expression)[::-1]
    malformed = GateError(f"-k {expression!r} is not words joined by and, or, not and parentheses")

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def joined(word: str, combine: Callable[..., bool], part: Callable[[], Predicate]) -> Predicate:
        parts = [part()]
        while accept(word):
            parts.append(part())
        return parts[0] if len(parts) == 1 else lambda text: combine(p(text) for p in parts)

    def disjunction() -> Predicate:
        return joined("or", any, lambda: joined("and", all, operand))

    def operand() -> Predicate:
        if accept("not"):
            negated = operand()
            return lambda text: not negated(text)
        if accept("("):
            inner = disjunction()
            if not accept(")"):
                raise malformed
            return inner
        if not tokens or tokens[-1] in ("and", "or", ")"):
            raise malformed
        word = tokens.pop().casefold()
        return lambda text: word in text

    predicate = disjunction()
    if tokens:
        raise malformed
    return predicate
